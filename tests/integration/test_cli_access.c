/* How the plugin finds a cluster, and credentials for metal-api. */
#include "base/file.h"
#include "base/format/base64.h"
#include "tests/support/harness.h"
#include "tests/support/plugin.h"
#include "tests/support/record_checks.h"

static void a_cluster_answers_to_each_of_its_names_and_so_does_its_record(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    NEW_SHOOT(world, "alpha2");
    const struct strings names =
        STRINGS("alpha", shoot->namespace, shoot->id, TEXT(world, "%s/alpha", shoot->namespace));
    FOR_EACH (name, names)
        assert_contains(RUN_PLUGIN(world, STRINGS("plan", *name)).output, shoot->network);
    start_controller(world, "");
    delete_shoot(shoot);
    await_torn_down(shoot);
    delete_object(world, shoot->cluster);
    FOR_EACH (name, names)
        assert_contains(RUN_PLUGIN(world, STRINGS("plan", *name)).output, shoot->network);
    assert_contains(
        RUN_PLUGIN(world, STRINGS("plan", kube_name(await_record(shoot, "Done")))).output,
        shoot->network);
}

static void a_mistyped_or_ambiguous_name_gets_help_and_no_guess(struct world *world)
{
    NEW_SHOOT(world, "alpha");
    struct outcome outcome = run_plugin(world, "plan alhpa");
    assert_status(outcome, 1);
    assert_contains(outcome.errors, "did you mean \"alpha\"");
    patch_shoot(NEW_SHOOT(world, "beta"), "{metadata: {uid: alpha}}");
    outcome = run_plugin(world, "plan alpha");
    assert_status(outcome, 1);
    assert_contains(outcome.errors, "several clusters");
}

/* An operator who may read everything that `plan` needs but Secrets. */
static const char *kubeconfig_without_secrets(struct world *world)
{

    apply_objects(
        world,
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: no-secrets, namespace: "
        "default}}\n---\n"
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "
        "no-secrets},\n"
        " rules: [{apiGroups: [extensions.gardener.cloud, cluster.x-k8s.io, "
        "infrastructure.cluster.x-k8s.io, metal-teardown.dev], resources: ['*'], "
        "verbs: [get, list]}]}\n---\n"
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: "
        "no-secrets},\n"
        " roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: no-secrets},\n"
        " subjects: [{kind: ServiceAccount, name: no-secrets, namespace: default}]}");
    const char *token = text_trim(
        world->arena,
        run_kubectl(world, STRINGS("create", "token", "no-secrets", "--namespace=default")).output);
    return write_scratch_file(
        world,
        TEXT(world,
             "{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],\n"
             " clusters: [{name: c, cluster: {server: '%s', certificate-authority: '%s'}}],\n"
             " users: [{name: u, user: {token: '%s'}}]}",
             kube_client_server(world->admin), cluster_file(world, "ca.crt"), token));
}

static struct outcome plan_as(struct world *world, const char *kubeconfig,
                              struct strings environment)
{
    return RUN_PLUGIN(world, STRINGS("plan", "alpha"), .kubeconfig = kubeconfig,
                      .environment = environment);
}

static void own_credentials_stand_in_for_a_secret_that_cannot_be_read(struct world *world)
{
    const char *ca = NULL, *url = serve_metal(world, world->mock, SERVE_HTTPS);
    const struct shoot *shoot = NEW_SHOOT(world, "alpha", .endpoint = url);
    const char *kubeconfig = kubeconfig_without_secrets(world);
    MUST(file_read(world->arena, cluster_file(world, "ca.crt"), 1 << 20, &ca, &err));
    const char *config =
        TEXT(world, "METALCTL_CONFIG=%s",
             write_scratch_file(world, TEXT(world,
                                            "current: prod\r\ncontexts:\r\n  prod:\r\n    url: "
                                            "%s/\r\n    certificate_authority_data: %s\r\n",
                                            url, base64_encode(world->arena, ca))));
    const char *login = write_scratch_file(
        world, "{contexts: [{name: cloudctl-prod, context: {user: me}}],\n"
               " users: [{name: me, user: {auth-provider: {config: {id-token: login-token}}}}]}");
    mock_set_token(world->mock, "login-token", MOCK_ROLE_VIEW);

    EVENTUALLY(text_contains(plan_as(world, kubeconfig, (struct strings){0}).errors,
                             "neither METAL_API_* nor metalctl"));
    assert_contains(plan_as(world, kubeconfig,
                            STRINGS(config, "METALCTL_HMAC=" MOCK_VIEW_KEY,
                                    "METALCTL_HMAC_AUTH_TYPE=Metal-View"))
                        .output,
                    shoot->address);
    const struct outcome outcome =
        plan_as(world, kubeconfig, STRINGS(config, TEXT(world, "METALCTL_KUBECONFIG=%s", login)));
    assert_status(outcome, 0);
    assert_contains(outcome.output, shoot->address);
    assert_lacks(outcome.errors, "login-token");
}

static void own_credentials_go_to_their_own_url_only(struct world *world)
{
    const struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *key = "METAL_API_HMAC=" MOCK_ADMIN_KEY;
    delete_object(world, shoot->secret);
    const char *other = serve_metal(world, world->mock, SERVE_HTTP);
    assert_contains(
        plan_as(world, NULL, STRINGS(key, TEXT(world, "METAL_API_URL=%s", other))).output,
        "yours are for");
    assert_int_equal(mock_read_stats(world->mock).requests, 0);
    const struct outcome outcome =
        plan_as(world, NULL, STRINGS(key, TEXT(world, "METAL_API_URL=%s", world->metal_url)));
    assert_contains(outcome.output, shoot->address);
    assert_contains(outcome.output, "cloudprovider was not found");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_cluster_answers_to_each_of_its_names_and_so_does_its_record),
        WORLD_TEST(a_mistyped_or_ambiguous_name_gets_help_and_no_guess),
        WORLD_TEST(own_credentials_stand_in_for_a_secret_that_cannot_be_read),
        WORLD_TEST(own_credentials_go_to_their_own_url_only),
    };
    return RUN_WORLD_TESTS(tests);
}

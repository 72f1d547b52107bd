/* What works in kubectl works in the plugin: its flags, its names and its credential plugins. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/capi.h"
#include "tests/support/garden.h"
#include "tests/support/harness.h"
#include "tests/support/home.h"
#include "tests/support/id_token.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"
#include "tests/support/record_checks.h"
#include "tests/support/relay.h"

#define AS_ADMIN "--as jo --as-uid 7 --as-group system:masters"

static const char *admin_token(struct world *world)
{
    const struct home cluster = {world->arena, required_env("TEST_CLUSTER")};
    return text_trim(world->arena, home_read(cluster, "token"));
}

static struct outcome run_with(struct world *world, const char *kubeconfig, const char *arguments)
{
    return RUN_PLUGIN(world, text_split(world->arena, arguments, ' '), .kubeconfig = kubeconfig);
}

static const char *cluster_id(struct world *world, const char *name)
{
    const struct outcome outcome = run_plugin(world, TEXT(world, "explain %s -o json", name));
    return text_is_empty(outcome.output)
               ? outcome.errors
               : json_string(parse_yaml(world, outcome.output), "clusterID");
}

static void a_cluster_answers_to_each_type_that_kubectl_takes(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    NEW_SHOOT(world, "beta");
    const struct strings types =
        STRINGS("infra", "infrastructure", "infrastructures", "Infrastructure",
                "infrastructure.extensions", "infrastructure.extensions.gardener.cloud",
                "Infrastructure.v1alpha1.extensions.gardener.cloud");
    FOR_EACH (type, types) {
        const char *name = TEXT(world, "%s/alpha", *type);
        assert_status(run_kubectl(world, STRINGS("get", name, "-n", shoot->namespace)), 0);
        assert_string_equal(cluster_id(world, TEXT(world, "%s -n%s", name, shoot->namespace)),
                            shoot->id);
    }
    const struct strings names =
        STRINGS("infrastructure/alpha", "shoot/alpha -n=garden-test",
                "alpha -n default --all-namespaces", TEXT(world, "ns/%s", shoot->namespace),
                TEXT(world, "cluster.extensions.gardener.cloud/%s", shoot->namespace));
    FOR_EACH (name, names)
        assert_string_equal(cluster_id(world, *name), shoot->id);
    const struct strings wrong =
        STRINGS("metalstackcluster/alpha", "infrastructure.example.com/alpha", "cluster/alpha",
                "infra/alpha -n default", "infra/", TEXT(world, "infra/%s", shoot->id));
    FOR_EACH (name, wrong)
        assert_contains(cluster_id(world, *name), "no cluster or Teardown record is called");
    assert_contains(cluster_id(world, "infra/alhpa"), "did you mean \"infra/alpha\"");
    assert_string_equal(run_plugin(world, "__complete explain infra/a").output,
                        "infra/alpha\n:4\n");

    start_controller(world, "");
    delete_shoot(shoot);
    await_torn_down(shoot);
    delete_object(world, shoot->cluster);
    const char *record = kube_name(await_record(shoot, "Done"));
    assert_string_equal(cluster_id(world, "infra/alpha"), shoot->id);
    assert_string_equal(cluster_id(world, TEXT(world, "teardown.metal-teardown.dev/%s", record)),
                        shoot->id);
}

static void a_type_tells_namesakes_apart_and_a_key_beats_it(struct world *world)
{
    const struct shoot *shoot = NEW_SHOOT(world, "web");
    const struct capi_cluster *capi =
        NEW_CAPI_CLUSTER(world, "web", .namespace = "infra", .cluster_name = "prod");
    assert_string_equal(cluster_id(world, "infrastructure/web"), shoot->id);
    assert_string_equal(cluster_id(world, "metalstackclusters/web"), capi->id);
    assert_string_equal(cluster_id(world, "cl/prod"), capi->id);
    assert_string_equal(cluster_id(world, "cluster.cluster.x-k8s.io/prod"), capi->id);
    assert_string_equal(cluster_id(world, "infra/web"), capi->id);
    assert_string_equal(cluster_id(world, TEXT(world, "infra/web -n %s", shoot->namespace)),
                        shoot->id);
    NEW_CAPI_CLUSTER(world, "web");
    assert_contains(cluster_id(world, "metalstackcluster/web"), "several clusters");
}

static void impersonation_reaches_every_site_and_garden_and_the_advice(struct world *world)
{
    become_a_garden(world);
    const char *uid = add_garden_shoot(world, "far", "seedName: seed-1");
    const struct shoot *shoot = unattended_deletion(world, "alpha");
    const char *config = kubeconfig_of(world, TEXT(world, "token: %s", admin_token(world)));
    assert_contains(run_plugin(world, "list --as nobody").errors, "User \"nobody\" cannot list");
    const char *errors =
        run_with(world, config,
                 TEXT(world, "whois %s --site y --garden x --garden-kubeconfig %s --as nobody",
                      shoot->address, config))
            .errors;
    const struct strings sources =
        STRINGS("site y: ", "garden x: ", TEXT(world, "garden %s: ", config));
    FOR_EACH (source, sources) {
        assert_contains(errors, *source);
        assert_contains(text_split(world->arena, strstr(errors, *source), '\n').items[0],
                        "\"nobody\"");
    }

    assert_contains(run_plugin(world, "explain alpha --request-timeout 90 " AS_ADMIN).output,
                    AS_ADMIN " --request-timeout 1m30s");
    assert_string_equal(cluster_id(world, "shoots.core.gardener.cloud/far -n garden-far"), uid);
    assert_contains(run_plugin(world, "explain shoot/far " AS_ADMIN).output,
                    "--context seed-1 " AS_ADMIN);
    stop_being_a_garden(world);
}

static void a_token_is_for_one_context_and_is_never_printed(struct world *world)
{
    const struct shoot *shoot = unattended_deletion(world, "alpha");
    const char *config = kubeconfig_of(world, "token: wrong"), *token = admin_token(world);
    struct outcome outcome =
        run_with(world, config, TEXT(world, "explain alpha --token %s", token));
    assert_contains(outcome.output, "--token TOKEN");
    assert_lacks(outcome.output, token);

    const char *whois = TEXT(world, "whois %s --site x --site y --token %s", shoot->address, token);
    outcome = run_with(world, config, whois);
    assert_status(outcome, 2);
    assert_contains(outcome.errors, "say with --context which");
    outcome = run_with(world, config, TEXT(world, "%s --context x --garden y", whois));
    assert_contains(outcome.output, shoot->id);
    assert_lacks(outcome.errors, "site x");
    assert_contains(outcome.errors, "site y");
    assert_contains(outcome.errors, "HTTP 401");
}

static void flags_alone_reach_a_server(struct world *world)
{
    NEW_SHOOT(world, "alpha");
    const char *empty = write_scratch_file(world, "");
    const char *list = TEXT(world, "list --all -s %s --client-certificate %s --client-key %s",
                            kube_client_server(world->admin), cluster_file(world, "client.crt"),
                            cluster_file(world, "client.key"));
    const char *trusting =
        TEXT(world, "%s --certificate-authority %s", list, cluster_file(world, "ca.crt"));
    assert_contains(run_with(world, empty, trusting).output, "alpha");
    assert_contains(
        run_with(world, empty, TEXT(world, "%s --insecure-skip-tls-verify", list)).output, "alpha");
    assert_contains(run_with(world, empty, list).errors, "certificate");
    assert_contains(
        run_with(world, empty, TEXT(world, "%s --tls-server-name other.invalid", trusting)).errors,
        "other.invalid");
}

static void the_request_timeout_takes_kubectls_forms(struct world *world)
{
    const struct strings good = STRINGS("0", "0s", "25", "1m30s", "1.5h", "87600h", "");
    FOR_EACH (form, good)
        assert_status(RUN_PLUGIN(world, STRINGS("list", "--request-timeout", *form)), 0);
    const struct strings bad = STRINGS("1.5", "5d", "soon", "-1");
    FOR_EACH (form, bad)
        assert_status(RUN_PLUGIN(world, STRINGS("list", "--request-timeout", *form)), 2);

    struct relay *relay = relay_start(world->arena, kube_client_server(world->admin));
    relay_freeze(relay);
    const struct outcome outcome =
        run_plugin(world, TEXT(world, "list --request-timeout=200ms --user admin -s https://%s",
                               relay_address(relay)));
    assert_status(outcome, 1);
    assert_contains(outcome.errors, "200ms");
}

static void completion_offers_what_the_kubeconfig_names(struct world *world)
{
    const struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *config = kubeconfig_of(world, "");
    const char *const cases[][2] = {
        {TEXT(world, "list --kubeconfig %s --context=", config), "x\ny\n:4\n"},
        {TEXT(world, "audit --kubeconfig %s --site y", config), "y\n:4\n"},
        {"list --cluster t", "test\n:4\n"},
        {"--user=ad", "admin\n:4\n"},
        {"list -n sh", TEXT(world, "%s\n:4\n", shoot->namespace)},
        {"list --client-key=", ":0\n"},
        {"list --token=", ":4\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(run_plugin(world, TEXT(world, "__complete %s", cases[i][0])).output,
                            cases[i][1]);
}

static void an_expired_login_says_so(struct world *world)
{
    const struct outcome outcome = run_with(
        world,
        kubeconfig_of(world,
                      "auth-provider: {name: oidc, config: {id-token: " ID_TOKEN_EXPIRED "}}"),
        "list");
    assert_status(outcome, 1);
    assert_contains(outcome.errors, "log in again");
    assert_lacks(outcome.errors, "s3cret");
}

static void whois_warns_of_a_broken_metalctl_file(struct world *world)
{
    const struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *path = write_scratch_file(world, "contexts: [");
    const struct outcome outcome =
        RUN_PLUGIN(world, STRINGS("whois", shoot->address, "--metalctl-config", path));
    assert_status(outcome, 0);
    assert_contains(outcome.errors, path);
}

/* What `arguments` print on a terminal of their own, where `typed` answers the login's prompt. */
static const char *on_a_terminal(struct world *world, const char *arguments, const char *typed)
{
    const char *script = write_scratch_file(
        world, "trap 'sleep 0.1; echo tidied up >&2; exit 1' INT\n"
               "if [ -t 0 ]; then exit 9; fi\n"
               "printf 'Password: ' >/dev/tty; read -r token </dev/tty\n"
               "printf '{\"apiVersion\":\"client.authentication.k8s.io/v1\",\"kind\":"
               "\"ExecCredential\",\"status\":{\"token\":\"%s\"}}' \"$token\"\n");
    const char *config = kubeconfig_of(
        world, TEXT(world,
                    "exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, "
                    "command: sh, args: ['%s']}",
                    script));
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    assert_int_equal(fcntl(terminal, F_SETFL, O_NONBLOCK), 0);
    const char *line =
        TEXT(world, "exec setsid -cw %s %s --kubeconfig %s <%s",
             built_program(world->arena, "kubectl-teardown"), arguments, config, ptsname(terminal));
    struct process *plugin = process_start(
        world->arena, (struct command){.path = "sh", .arguments = STRINGS("-c", line)});
    char shown[64];
    EVENTUALLY(read(terminal, shown, sizeof(shown)) > 0);
    assert_int_equal(write(terminal, typed, strlen(typed)), strlen(typed));
    const int status = process_wait(plugin);
    close(terminal);
    return TEXT(world, "%s%sstatus %d", process_output(plugin), process_errors(plugin), status);
}

static void a_login_may_prompt_on_the_terminal_once_and_ctrl_c_ends_it(struct world *world)
{
    const struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *twice = TEXT(world, "whois %s --site x --garden x", shoot->address);
    assert_contains(on_a_terminal(world, twice, TEXT(world, "%s\n", admin_token(world))),
                    shoot->id);
    const char *interrupted = on_a_terminal(world, "list", "\003");
    assert_contains(interrupted, "tidied up");
    assert_contains(interrupted, "cancelled\nstatus 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_cluster_answers_to_each_type_that_kubectl_takes),
        WORLD_TEST(a_type_tells_namesakes_apart_and_a_key_beats_it),
        WORLD_TEST(impersonation_reaches_every_site_and_garden_and_the_advice),
        WORLD_TEST(a_token_is_for_one_context_and_is_never_printed),
        WORLD_TEST(flags_alone_reach_a_server),
        WORLD_TEST(the_request_timeout_takes_kubectls_forms),
        WORLD_TEST(completion_offers_what_the_kubeconfig_names),
        WORLD_TEST(an_expired_login_says_so),
        WORLD_TEST(whois_warns_of_a_broken_metalctl_file),
        WORLD_TEST(a_login_may_prompt_on_the_terminal_once_and_ctrl_c_ends_it),
    };
    return RUN_WORLD_TESTS(tests);
}

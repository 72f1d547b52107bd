/* Starting from the garden. One API server plays garden and seed, under several contexts. */
#include "tests/support/garden.h"
#include "tests/support/harness.h"
#include "tests/support/plugin.h"

/* Its deletion has met an error. Returns its UID. */
static const char *stuck_shoot(struct world *world, const char *namespace, const char *seed)
{
    apply_objects(world, TEXT(world,
                              "{apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: "
                              "{namespace: %s, name: web, finalizers: [example.com/gardener]}, "
                              "spec: {seedName: %s}, status: {lastOperation: {type: Delete, state: "
                              "Error}, lastErrors: [{description: network is busy}]}}",
                              namespace, seed));
    delete_object(world, KUBE_REF(&garden_shoots, namespace, "web"));
    return kube_uid(get_object(world, KUBE_REF(&garden_shoots, namespace, "web")));
}

/* With the further contexts seed-1 and other. */
static struct outcome run(struct world *world, const char *arguments)
{
    const char *more = write_scratch_file(
        world, "contexts: [{name: seed-1, context: {cluster: test, user: admin}},"
               " {name: other, context: {cluster: test, user: admin}}]");
    return RUN_PLUGIN(world, text_split(world->arena, arguments, ' '),
                      .kubeconfig = TEXT(world, "%s:%s", cluster_file(world, "kubeconfig"), more));
}

static const char *field(struct world *world, const char *arguments, const char *path)
{
    return json_string(parse_yaml(world, run(world, TEXT(world, "%s -o json", arguments)).output),
                       path);
}

static void a_seed_knows_the_gardens_names(struct world *world)
{
    const struct shoot *shoot = NEW_SHOOT(world, "web");
    patch_shoot(NEW_SHOOT(world, "db"), "{metadata: {namespace: chosen}}");

    assert_string_equal(field(world, "plan garden-test/web", "clusterID"), shoot->id);
    assert_string_equal(field(world, "explain web -n garden-test", "clusterID"), shoot->id);
    assert_status(run(world, "plan chosen/db"), 0);
    assert_contains(run(world, "plan web -n chosen").errors, "in namespace chosen");
    assert_lacks(run(world, "list --all -n chosen").output, "web");
}

static void explain_goes_on_only_where_that_very_shoot_is(struct world *world)
{
    become_a_garden(world);
    const char *uid = stuck_shoot(world, "garden-far", "seed-1");
    struct shoot *namesake = NEW_SHOOT(world, "web");

    const struct outcome alone = run(world, "explain web -n garden-far");

    assert_status(alone, 3);
    assert_contains(alone.output, "Delete Error");
    assert_contains(alone.output, "network is busy");
    assert_contains(alone.output, "context seed-1: it has no shoot with the UID");
    assert_string_equal(field(world, "explain garden-far/web", "next[0].command"),
                        "kubectl teardown explain garden-far/web --context seed-1");
    assert_contains(run(world, "explain garden-far/wbe").errors, "no Shoot garden-far/wbe");
    const char *recreated = stuck_shoot(world, "garden-test", "seed-9");
    assert_string_equal(field(world, "explain web -n garden-test", "clusterID"), recreated);

    /* The seed now has it, under a name that does not lead there by itself. */
    patch_shoot(namesake, TEXT(world, "{metadata: {uid: %s}}", uid));
    add_static_node_ip(namesake);
    delete_shoot(namesake);
    assert_string_equal(field(world, "explain garden-far/web", "tree.id"), "shoot--test--web/web");
    assert_contains(run(world, "explain garden-far/web").output, "--context seed-1");
    assert_contains(run(world, "explain web -n garden-far --site other").output, "--context other");
    stop_being_a_garden(world);
}

static void list_and_whois_know_the_gardens_shoots(struct world *world)
{
    become_a_garden(world);
    const char *far = stuck_shoot(world, "garden-far", "seed-9");
    const char *near = stuck_shoot(world, "garden-test", "seed-1");
    struct shoot *shoot = NEW_SHOOT(world, "web");
    patch_shoot(shoot, TEXT(world, "{metadata: {uid: %s}}", near));
    mark_shoot_deleted(shoot);
    const char *address =
        ADD_IP(world, .tags = STRINGS(TEXT(world, CLUSTER_ID_KEY "=%s", far),
                                      TEXT(world, CLUSTER_ID_KEY "=%s", near), egress_tag(shoot)));

    const json *rows = json_at(parse_yaml(world, run(world, "list -o json").output), "items");
    const json *claims = json_at(
        parse_yaml(
            world,
            run(world, TEXT(world, "whois %s --garden test --site other -o json", address)).output),
        "matches[0].claims");

    assert_int_equal(json_count(rows), 2);
    assert_string_equal(field(world, "list -n garden-far", "items[0].cause"), "ShootError");
    assert_contains(run(world, "list").output, "seed-9");
    assert_string_equal(json_string(claims, "[0].state"), "Deleting");
    assert_string_equal(json_string(claims, "[0].cluster"), "garden-far/web");
    assert_string_equal(json_string(claims, "[1].site"), "other");
    assert_string_equal(json_string(claims, "[2].garden"), "Absent");
    assert_status(run(world, TEXT(world, "whois %s --garden nowhere", address)), 1);
    stop_being_a_garden(world);
}

/* To them this cluster is a garden and no seed. */
static const char *members_kubeconfig(struct world *world)
{
    apply_objects(
        world,
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: member, namespace: garden-far}}\n"
        "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: Role,"
        " metadata: {name: member, namespace: garden-far},"
        " rules: [{apiGroups: [core.gardener.cloud], resources: [shoots], verbs: [get, list]}]}\n"
        "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding,"
        " metadata: {name: member, namespace: garden-far},"
        " roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: member},"
        " subjects: [{kind: ServiceAccount, name: member, namespace: garden-far}]}");
    const char *token =
        run_kubectl(world, STRINGS("create", "token", "member", "-n", "garden-far")).output;
    return write_scratch_file(
        world,
        TEXT(world,
             "{current-context: c, users: [{name: u, user: {token: '%s'}}],\n"
             " contexts: [{name: c, context: {cluster: c, user: u, namespace: garden-far}}],\n"
             " clusters: [{name: c, cluster: {server: '%s', certificate-authority: '%s'}}]}",
             text_trim(world->arena, token), kube_client_server(world->admin),
             cluster_file(world, "ca.crt")));
}

static void a_projects_member_sees_their_own_shoots(struct world *world)
{
    become_a_garden(world);
    stuck_shoot(world, "garden-far", "seed-9");
    stuck_shoot(world, "garden-test", "seed-1");
    const char *member = members_kubeconfig(world);
    EVENTUALLY(RUN_PLUGIN(world, STRINGS("list"), .kubeconfig = member).status == 0);

    const struct outcome listed = RUN_PLUGIN(world, STRINGS("list"), .kubeconfig = member);
    const struct outcome own = RUN_PLUGIN(world, STRINGS("explain", "web"), .kubeconfig = member);

    assert_contains(listed.output, "garden-far/web");
    assert_lacks(listed.output, "garden-test");
    assert_contains(listed.errors, "those in garden-far");
    assert_status(own, 3);
    assert_contains(own.output, "--context seed-9");
    assert_contains(run(world, "explain web").errors, "garden-far/web, garden-test/web");
    stop_being_a_garden(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_seed_knows_the_gardens_names),
        WORLD_TEST(explain_goes_on_only_where_that_very_shoot_is),
        WORLD_TEST(list_and_whois_know_the_gardens_shoots),
        WORLD_TEST(a_projects_member_sees_their_own_shoots),
    };
    return RUN_WORLD_TESTS(tests);
}

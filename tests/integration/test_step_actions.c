/* scaleDown, sweep, discovery and the workload client, called one turn at a time against the real
 * API server. */
#include "kubeclient/discovery.h"
#include "policy/step.h"
#include "policy/workload.h"
#include "tests/support/meddler.h"
#include "tests/support/refusal.h"
#include "tests/support/scalable.h"

#define HOME "step-actions"
#define IN_HOME "namespace: '${teardown.namespace}'"
#define MAPS "apiVersion: v1, kind: ConfigMap, " IN_HOME
#define OURS MAPS ", labelSelector: 'app=${teardown.name}'"

static const struct step_scope scope = {"alpha", HOME, "id-1", "project", false};
static const struct kube_resource config_maps = {"v1", "ConfigMap", "configmaps", true};
static const struct kube_resource api_services = {"apiregistration.k8s.io/v1", "APIService",
                                                  "apiservices", false};

static void make_home(struct world *world)
{
    apply_objects(world, "{apiVersion: v1, kind: Namespace, metadata: {name: " HOME "}}");
}

static struct step_run new_run(struct world *world, const struct step_action *action,
                               const char *spec)
{
    struct step *step = ARENA_NEW(world->arena, struct step);
    *step = (struct step){.action = action, .spec = parse_yaml(world, TEXT(world, "{%s}", spec))};
    struct policy_problems problems = {0};
    action->check((struct place){world->arena, &problems, "", step->spec}, step, &scope);
    MUST(problems_are_none(problems, &err));
    make_home(world);
    return (struct step_run){.ctx = &world->ctx,
                             .kube = world->admin,
                             .step = step,
                             .scope = &scope,
                             .memory = json_new_object(world->arena)};
}

static struct step_run new_sweep(struct world *world, const char *spec)
{
    clear_objects(world, &config_maps);
    return new_run(world, &sweep_action, spec);
}

static void expect_turn(const struct step_run *run, enum step_progress progress, const char *part)
{
    struct step_result result = {0};
    MUST(run->step->action->run(run, &result, &err));
    assert_contains(result.message, part);
    assert_int_equal(result.progress, progress);
}

static bool turn_succeeds(const struct step_run *run, struct error *err)
{
    struct step_result result;
    return run->step->action->run(run, &result, err);
}

static const char *previewed(const struct step_run *run)
{
    struct step_preview found = {0};
    MUST(run->step->action->preview(run, &found, &err));
    return strings_join(run->ctx->arena, found.lines, "\n");
}

static struct kube_ref add_map(struct world *world, const char *name, const char *app)
{
    apply_objects(world,
                  TEXT(world,
                       "{apiVersion: v1, kind: ConfigMap, data: {colour: red, bulk: '%01000d'},"
                       " metadata: {namespace: " HOME ", name: %s, labels: {app: %s}}}",
                       0, name, app));
    return KUBE_REF(&config_maps, HOME, name);
}

static void a_scale_down_waits_for_the_replicas_and_for_the_new_generation(struct world *world)
{
    struct step_run run =
        new_run(world, &scale_down_action, "kind: StatefulSet, name: store, " IN_HOME);
    const struct kube_ref store = KUBE_REF(&stateful_set_objects, HOME, "store");
    add_scalable(world, store);
    assert_string_equal(previewed(&run), "scale down StatefulSet " HOME "/store");
    assert_int_equal(wanted_replicas(world, store), 2);

    expect_turn(&run, STEP_IS_WAITING, "waiting for 2 replicas");
    assert_int_equal(wanted_replicas(world, store), 0);
    patch_status(world, store, "{replicas: 0}");
    expect_turn(&run, STEP_IS_WAITING, "to observe");
    report_replicas(world, store, 1);
    expect_turn(&run, STEP_IS_WAITING, "waiting for 1 replica of");
    report_replicas(world, store, 0);
    expect_turn(&run, STEP_IS_DONE, "no replicas left");
}

static void a_revert_names_who_did_it_and_the_next_try_scales_again(struct world *world)
{
    struct step_run run =
        new_run(world, &scale_down_action, "kind: Deployment, name: web, " IN_HOME);
    const struct kube_ref web = KUBE_REF(&deployment_objects, HOME, "web");
    add_scalable(world, web);
    expect_turn(&run, STEP_IS_WAITING, "waiting");
    patch_object(world, web, "{spec: {replicas: 3}}");
    expect_turn(&run, STEP_HAS_FAILED, "reverted: integration-test set its replicas to 3");
    expect_turn(&run, STEP_IS_WAITING, "reverted 1 time");
    assert_int_equal(wanted_replicas(world, web), 0);
}

static void a_sweep_reads_pages_of_metadata_and_spares_the_neighbour(struct world *world)
{
    struct step_run run = new_sweep(world, OURS);
    for (int i = 0; i < 210; i++)
        add_map(world, TEXT(world, "ours-%d", i), "alpha");
    const struct kube_ref neighbour = add_map(world, "theirs", "alpha-2");
    struct meddler *meddler = meddler_install(&world->ctx);
    assert_contains(previewed(&run), "delete ConfigMap " HOME "/ours-209");
    assert_true(meddler_count(meddler, "continue=") >= 2);
    /* The last page holds 130 objects, whose data alone would be this much. */
    assert_true(meddler_largest_reply(meddler) < 130000);

    expect_turn(&run, STEP_IS_WAITING, "waiting for 10 ConfigMap objects");
    expect_turn(&run, STEP_IS_DONE, "deleted 210 ConfigMap objects");
    assert_string_equal(previewed(&run), "");
    assert_non_null(find_object(world, neighbour));
}

static void a_sweep_matches_fields_outside_the_metadata(struct world *world)
{
    struct step_run run = new_sweep(world, OURS ", match: {data.colour: red}");
    const struct kube_ref red = add_map(world, "red", "alpha");
    const struct kube_ref plain = add_map(world, "plain", "alpha");
    patch_object(world, plain, "{data: {colour: null}}");
    expect_turn(&run, STEP_IS_DONE, "deleted 1 ConfigMap object");
    assert_null(find_object(world, red));
    assert_non_null(find_object(world, plain));
}

static const char *without_query(struct arena *arena, const char *url)
{
    return text_split(arena, url, '?').items[0];
}

static void a_server_that_ignores_selectors_widens_nothing(struct world *world)
{
    struct step_run run = new_sweep(world, OURS ", name: ours");
    const struct kube_ref ours = add_map(world, "ours", "alpha");
    const struct kube_ref other = add_map(world, "other", "alpha");
    meddler_add(meddler_install(&world->ctx),
                (struct meddling){.url_part = "/configmaps?", .rewrite = without_query});
    expect_turn(&run, STEP_IS_DONE, "deleted 1 ");
    assert_null(find_object(world, ours));
    assert_non_null(find_object(world, other));
}

/* Acts as the neighbour at the last moment before our first write. */
struct interloper {
    struct write_gate gate;
    struct world *world;
    bool recreates, has_acted;
};

static bool take_the_name(struct write_gate *gate, const struct http_request *request,
                          struct error *err)
{
    (void)err;
    struct interloper *interloper = CONTAINER_OF(gate, struct interloper, gate);
    if (interloper->has_acted)
        return true;
    interloper->has_acted = true;
    const struct kube_ref ref = KUBE_REF(&config_maps, HOME, "contested");
    assert_contains(request->body, kube_uid(get_object(interloper->world, ref)));
    if (interloper->recreates)
        delete_object(interloper->world, ref);
    add_map(interloper->world, ref.name, "beta");
    return true;
}

static void an_object_recreated_or_relabelled_after_the_listing_survives(struct world *world)
{
    for (int recreates = 0; recreates <= 1; recreates++) {
        struct step_run run = new_sweep(world, OURS);
        const struct kube_ref contested = add_map(world, "contested", "alpha");
        struct interloper interloper = {{.permits = take_the_name}, world, recreates == 1, false};
        struct context gated = context_for_thread(&world->ctx, world->arena);
        gated.gate = &interloper.gate;
        run.ctx = &gated;
        expect_turn(&run, STEP_IS_DONE, "nothing to do");
        assert_string_equal(kube_label(get_object(world, contested), "app"), "beta");
    }
}

static void a_sweep_names_the_finalizer_that_it_waits_for(struct world *world)
{
    struct step_run run = new_sweep(world, OURS);
    const struct kube_ref held = add_map(world, "held", "alpha");
    patch_object(world, held, "{metadata: {finalizers: [example.org/hold]}}");
    expect_turn(&run, STEP_IS_WAITING, HOME "/held (held by finalizer example.org/hold)");
    expect_turn(&run, STEP_IS_WAITING, "example.org/hold");
    patch_object(world, held, "{metadata: {finalizers: null}}");
    expect_turn(&run, STEP_IS_DONE, "deleted 1 ");
}

static void one_refused_delete_fails_the_sweep_but_saves_no_other(struct world *world)
{
    struct step_run run = new_sweep(world, OURS);
    add_map(world, "first", "alpha");
    const struct kube_ref second = add_map(world, "second", "alpha");
    meddler_add(meddler_install(&world->ctx),
                (struct meddling){.url_part = "/configmaps/first", .status = 403});
    MUST_FAIL(turn_succeeds(&run, &err), ERROR_FORBIDDEN, HOME "/first");
    assert_null(find_object(world, second));
}

static void a_namespace_does_not_tie_a_cluster_scoped_kind(struct world *world)
{
    struct step_run run =
        new_sweep(world, "apiVersion: v1, kind: Namespace, name: " HOME ", " IN_HOME);
    MUST_FAIL(turn_succeeds(&run, &err), ERROR_INVALID, "Namespace is cluster-scoped");
    assert_false(kube_is_deleting(get_object(world, KUBE_REF(&kube_namespaces, NULL, HOME))));
}

static bool is_absent(struct world *world, const char *api_version, const char *kind,
                      struct error *err)
{
    const struct kube_resource *resource = NULL;
    return kube_discover(&world->ctx, world->admin, api_version, kind, &resource, err) &&
           resource == NULL;
}

static void only_a_kind_that_is_served_nowhere_counts_as_not_installed(struct world *world)
{
    MUST(is_absent(world, "nothing.example.org/v1", "Thing", &err));
    MUST(is_absent(world, "apps/v1", "Scale", &err));
    MUST_FAIL(is_absent(world, "apps/v1beta1", "Deployment", &err), ERROR_INVALID, "as apps/v1");
    MUST_FAIL(is_absent(world, "v1", "configmaps", &err), ERROR_INVALID, "spelled ConfigMap");
    meddler_add(meddler_install(&world->ctx),
                (struct meddling){.url_part = "/apis/apps/v1", .status = 404});
    MUST_FAIL(is_absent(world, "apps/v1", "Deployment", &err), ERROR_TRANSIENT, "is registered");
}

static void an_aggregated_api_that_is_down_is_an_error(struct world *world)
{
    struct step_run run =
        new_sweep(world, "apiVersion: down.example.org/v1, kind: Thing, name: a, " IN_HOME);
    expect_turn(&run, STEP_IS_DONE, "is not installed");
    apply_objects(world, "{apiVersion: apiregistration.k8s.io/v1, kind: APIService,"
                         " metadata: {name: v1.down.example.org}, spec: {group: down.example.org,"
                         " version: v1, groupPriorityMinimum: 1, versionPriority: 1,"
                         " service: {namespace: " HOME ", name: absent}}}");
    struct error failure = {0};
    EVENTUALLY(!turn_succeeds(&run, &failure) && failure.http_status == 503);
    delete_object(world, KUBE_REF(&api_services, NULL, "v1.down.example.org"));
    assert_int_equal(failure.kind, ERROR_TRANSIENT);
}

static bool opens(struct world *world, const char *cluster, const char *user, struct error *err)
{
    make_home(world);
    apply_objects(world,
                  TEXT(world,
                       "{apiVersion: v1, kind: Secret, metadata: {namespace: " HOME ", name: a},"
                       " stringData: {config: '{current-context: a,"
                       " contexts: [{name: a, context: {cluster: a, user: a}}],"
                       " clusters: [{name: a, cluster: {server: \"%s\", %s}}],"
                       " users: [{name: a, user: {%s}}]}'}}",
                       kube_client_server(world->admin), cluster, user));
    struct kube_client *client = NULL;
    return workload_open(&world->ctx, world->admin, (struct workload_secret){HOME, "a", "config"},
                         &client, err) &&
           client != NULL;
}

static void a_kubeconfig_from_a_secret_names_no_program_and_no_file(struct world *world)
{
    const char *exec = "exec: {apiVersion: client.authentication.k8s.io/v1, command: /bin/true}";
    const char *token = TEXT(world, "tokenFile: %s", cluster_file(world, "token"));
    const char *ca = TEXT(world, "certificate-authority: %s", cluster_file(world, "ca.crt"));
    const char *key = TEXT(world, "client-key: %s", cluster_file(world, "client.key"));
    const char *crt = TEXT(world, "client-certificate: %s", cluster_file(world, "client.crt"));
    MUST(opens(world, "", "token: a", &err));
    MUST_FAIL(opens(world, "", exec, &err), ERROR_INVALID, "an exec plugin");
    MUST_FAIL(opens(world, "", TEXT(world, "token: a, %s", exec), &err), ERROR_INVALID,
              "an exec plugin");
    MUST_FAIL(opens(world, "", token, &err), ERROR_INVALID, "tokenFile is a file path");
    MUST_FAIL(opens(world, ca, "token: a", &err), ERROR_INVALID, "authority is a file path");
    MUST_FAIL(opens(world, "", key, &err), ERROR_INVALID, "client-key is a file path");
    MUST_FAIL(opens(world, "", crt, &err), ERROR_INVALID, "client-certificate is a file path");
    MUST_FAIL(opens(world, "", "token: \"\"", &err), ERROR_TRANSIENT, "no token");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_scale_down_waits_for_the_replicas_and_for_the_new_generation),
        WORLD_TEST(a_revert_names_who_did_it_and_the_next_try_scales_again),
        WORLD_TEST(a_sweep_reads_pages_of_metadata_and_spares_the_neighbour),
        WORLD_TEST(a_sweep_matches_fields_outside_the_metadata),
        WORLD_TEST(a_server_that_ignores_selectors_widens_nothing),
        WORLD_TEST(an_object_recreated_or_relabelled_after_the_listing_survives),
        WORLD_TEST(a_sweep_names_the_finalizer_that_it_waits_for),
        WORLD_TEST(one_refused_delete_fails_the_sweep_but_saves_no_other),
        WORLD_TEST(a_namespace_does_not_tie_a_cluster_scoped_kind),
        WORLD_TEST(only_a_kind_that_is_served_nowhere_counts_as_not_installed),
        WORLD_TEST(an_aggregated_api_that_is_down_is_an_error),
        WORLD_TEST(a_kubeconfig_from_a_secret_names_no_program_and_no_file),
    };
    return RUN_WORLD_TESTS(tests);
}

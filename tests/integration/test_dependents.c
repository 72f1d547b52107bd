/* The collector of Kubernetes dependents: the built-in rule, and OrphanRules. */
#include "base/net/http.h"
#include "collector/dependents/dependents.h"
#include "policy/orphans/rule.h"
#include "tests/support/examples.h"
#include "tests/support/harness.h"
#include "tests/support/meddler.h"

#define EXAMPLE "config/examples/k3s-node-passwords.yaml"
#define PASSWORD_TYPE "k3s.cattle.io/node-password"
#define QUICK "--collect-interval=100ms"
#define EAGER QUICK " --orphan-min-age=1ms"
#define RULE KUBE_REF(&orphan_rules, NULL, "node-passwords")

static const struct kube_resource nodes = {"v1", "Node", "nodes", false};

static void add_named(struct world *world, const char *kind, const char *name)
{
    apply_objects(world,
                  TEXT(world, "{apiVersion: v1, kind: %s, metadata: {name: %s}}", kind, name));
}

static struct kube_ref add_secret(struct world *world, const char *node, const char *type)
{
    const char *name = TEXT(world, "%s.node-password.k3s", node);
    apply_objects(world, TEXT(world,
                              "{apiVersion: v1, kind: Secret, type: %s, immutable: true,"
                              " metadata: {name: %s, namespace: kube-system},"
                              " stringData: {hash: hush}}",
                              type, name));
    return KUBE_REF(&kube_secrets, "kube-system", name);
}

static struct kube_ref add_webhooks(struct world *world, const char *owner, const char *second)
{
    const char *name = TEXT(world, "firewall-controller-manager-%s", owner);
    const char *common = "admissionReviewVersions: [v1], sideEffects: None, clientConfig";
    apply_objects(world,
                  TEXT(world,
                       "{apiVersion: admissionregistration.k8s.io/v1,"
                       " kind: MutatingWebhookConfiguration, metadata: {name: %s}, webhooks: ["
                       "{name: a.example.org, %s: {service: {name: s, namespace: %s}}},"
                       "{name: b.example.org, %s: {service: {name: s, namespace: %s}}}]}",
                       name, common, owner, common, text_or(second, owner)));
    return KUBE_REF(&mutating_webhook_objects, NULL, name);
}

static void add_rule(struct world *world, const char *changes)
{
    apply_objects(world, read_text(world, EXAMPLE));
    patch_object(world, RULE, TEXT(world, "{spec: %s}", changes));
}

static const char *field(struct world *world, struct kube_ref ref, const char *path)
{
    return json_string(get_object(world, ref), path);
}

static const char *owner_uid(struct world *world, struct kube_ref ref)
{
    return field(world, ref, "metadata.ownerReferences[0].uid");
}

static const char *node_uid(struct world *world, const char *name)
{
    return field(world, KUBE_REF(&nodes, NULL, name), "metadata.uid");
}

static bool rule_says(struct world *world, const char *reason, const char *part)
{
    return text_equal(field(world, RULE, "status.conditions[0].reason"), reason) &&
           text_contains(field(world, RULE, "status.conditions[0].message"), part);
}

static void pass_as_admin(struct world *world, const struct context *ctx)
{
    dependents_pass(&(struct dependents){.kube = world->admin}, ctx);
}

static void only_webhook_configurations_that_are_ours_are_collected(struct world *world)
{
    add_named(world, "Namespace", "living");
    add_named(world, "Namespace", "leaving");
    delete_object(world, KUBE_REF(&kube_namespaces, NULL, "leaving"));
    const struct kube_ref kept[] = {
        add_webhooks(world, "gardener", NULL),     add_webhooks(world, "helm", NULL),
        add_webhooks(world, "argo", NULL),         add_webhooks(world, "owned", NULL),
        add_webhooks(world, "mixed", "elsewhere"), add_webhooks(world, "leaving", NULL)};
    patch_object(world, kept[0], "metadata: {labels: {resources.gardener.cloud/managed-by: g}}");
    patch_object(world, kept[1], "metadata: {annotations: {meta.helm.sh/release-name: r}}");
    patch_object(world, kept[2], "metadata: {annotations: {argocd.argoproj.io/tracking-id: a}}");
    patch_object(
        world, kept[3],
        "metadata: {ownerReferences: [{apiVersion: v1, kind: Node, name: other, uid: u}]}");
    const char *versions[COUNT_OF(kept)];
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        versions[i] = field(world, kept[i], "metadata.resourceVersion");
    const struct kube_ref living = add_webhooks(world, "living", NULL);
    patch_object(world, living,
                 "metadata: {ownerReferences: [{apiVersion: v1, kind: Namespace, name: living, "
                 "uid: earlier}]}");
    const struct kube_ref orphan = add_webhooks(world, "vanished", NULL);

    struct controller_process *dry = start_controller(world, EAGER " --dry-run");
    EVENTUALLY(text_contains(controller_log(dry), "delete MutatingWebhookConfiguration firewall"));
    stop_controller(dry);
    assert_non_null(find_object(world, orphan));
    assert_string_equal(owner_uid(world, living), "earlier");

    struct controller_process *controller = start_controller(world, EAGER);
    EVENTUALLY(
        text_contains(controller_metrics(controller), "dependents_total{action=\"delete\"} 1\n"));
    assert_null(find_object(world, orphan));
    assert_string_equal(owner_uid(world, living),
                        field(world, KUBE_REF(&kube_namespaces, NULL, "living"), "metadata.uid"));
    await_fresh_run(controller, "dependents");
    assert_contains(controller_metrics(controller), "dependents_total{action=\"adopt\"} 1\n");
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        assert_string_equal(field(world, kept[i], "metadata.resourceVersion"), versions[i]);
}

static void the_example_adopts_and_kubernetes_collects(struct world *world)
{
    grant_stated_rules(world, read_text(world, EXAMPLE));
    apply_objects(world, read_text(world, EXAMPLE));
    add_named(world, "Node", "new");
    add_named(world, "Node", "old");
    const struct kube_ref current = add_secret(world, "new", PASSWORD_TYPE),
                          legacy = add_secret(world, "old", "Opaque"),
                          young = add_secret(world, "joining", PASSWORD_TYPE);
    const char *legacy_uid = field(world, legacy, "metadata.uid");
    struct controller_process *controller = start_controller(world, QUICK);
    EVENTUALLY(rule_says(world, "Collecting", ""));
    assert_string_equal(owner_uid(world, current), node_uid(world, "new"));
    assert_string_equal(owner_uid(world, legacy), node_uid(world, "old"));
    assert_string_equal(field(world, legacy, "metadata.uid"), legacy_uid);
    stop_controller(controller);

    const struct command manager = {
        .path = TEXT(world, "%s/kube-controller-manager", required_env("KUBEBUILDER_ASSETS")),
        .arguments = STRINGS("--kubeconfig", cluster_file(world, "kubeconfig"), "--secure-port=0",
                             "--controllers=garbagecollector", "--leader-elect=false",
                             "--kube-api-qps=500")};
    process_start(world->arena, manager);
    delete_object(world, KUBE_REF(&nodes, NULL, "new"));
    EVENTUALLY(find_object(world, current) == NULL);
    assert_non_null(find_object(world, legacy));
    assert_non_null(find_object(world, young));
}

static void a_young_orphan_stays_and_an_old_one_goes(struct world *world)
{
    grant_stated_rules(world, read_text(world, EXAMPLE));
    add_rule(world, "{minAge: 1h}");
    const struct kube_ref orphan = add_secret(world, "gone", PASSWORD_TYPE),
                          held = add_secret(world, "held", PASSWORD_TYPE),
                          legacy = add_secret(world, "untyped", "Opaque");
    patch_object(world, held, "metadata: {finalizers: [example.org/hold]}");
    struct controller_process *controller = start_controller(world, EAGER);
    EVENTUALLY(rule_says(world, "Collecting", ""));
    const char *version = field(world, RULE, "metadata.resourceVersion");
    await_fresh_run(controller, "dependents");
    assert_non_null(find_object(world, orphan));
    assert_string_equal(field(world, RULE, "metadata.resourceVersion"), version);

    patch_object(world, RULE, "spec: {minAge: 300ms}");
    EVENTUALLY(
        text_contains(controller_metrics(controller), "dependents_total{action=\"delete\"} 2\n"));
    assert_null(find_object(world, orphan));
    assert_true(kube_is_deleting(get_object(world, held)));
    await_fresh_run(controller, "dependents");
    const struct strings events =
        STRINGS("get", "events", "-A", "--field-selector",
                TEXT(world, "reason=OrphanDeleted,involvedObject.name=%s", orphan.name));
    assert_contains(run_kubectl(world, events).output, "its Node gone is gone");
    assert_non_null(find_object(world, legacy));
}

static void a_legacy_object_gets_the_labels_unless_it_contradicts_them(struct world *world)
{
    add_rule(world, "{labelSelector: role=password, fieldSelector: null, minAge: 0s}");
    add_named(world, "Node", "bare");
    add_named(world, "Node", "other");
    const struct kube_ref bare = add_secret(world, "bare", "Opaque"),
                          other = add_secret(world, "other", "Opaque");
    patch_object(world, other, "metadata: {labels: {role: different}}");
    pass_as_admin(world, &world->ctx);
    assert_string_equal(field(world, bare, "metadata.labels.role"), "password");
    assert_string_equal(owner_uid(world, bare), node_uid(world, "bare"));
    assert_string_equal(owner_uid(world, other), "");
}

static void a_namespaced_owner_counts_only_in_the_dependents_namespace(struct world *world)
{
    add_rule(world, "{namespace: null, owner: {kind: ConfigMap}, minAge: 0s}");
    apply_objects(
        world,
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: near, namespace: kube-system}}\n---\n"
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: far, namespace: default}}");
    const struct kube_ref near = add_secret(world, "near", PASSWORD_TYPE),
                          far = add_secret(world, "far", PASSWORD_TYPE);
    pass_as_admin(world, &world->ctx);
    assert_string_equal(field(world, near, "metadata.ownerReferences[0].kind"), "ConfigMap");
    assert_null(find_object(world, far));
}

static void the_status_says_what_is_wrong(struct world *world)
{
    add_rule(world, "{minAge: 0s}");
    const struct kube_ref orphan = add_secret(world, "gone", PASSWORD_TYPE);
    start_controller(world, QUICK);
    EVENTUALLY(rule_says(world, "Forbidden", "cannot list resource \"nodes\""));
    patch_object(world, RULE, "spec: {owner: {apiVersion: example.org/v1}}");
    EVENTUALLY(rule_says(world, "UnknownKind", "Node (example.org/v1) is not installed"));
    pass_as_admin(world, &world->ctx);
    assert_non_null(find_object(world, orphan));
    patch_object(world, RULE,
                 "spec: {kind: Node, namespace: null, owner: {apiVersion: v1, kind: Pod}}");
    EVENTUALLY(rule_says(world, "Invalid", "cannot have a namespaced owner"));

    const char *const refused[] = {"namePattern: a", "namePattern: '*.*'", "minAge: 3d"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        struct error err = {0};
        const json *patch = parse_yaml(world, TEXT(world, "spec: {%s}", refused[i]));
        assert_false(kube_merge_patch(&world->ctx, world->admin, RULE, patch, NULL, &err));
        assert_contains(err.message, "must ");
    }
}

/* Changes the cluster at the last moment, just before the first write is sent. */
struct recreating_gate {
    struct write_gate gate;
    struct world *world;
    struct kube_ref secret;
    bool done;
};

static bool recreate(struct write_gate *interface, const struct http_request *request,
                     struct error *err)
{
    (void)err;
    struct recreating_gate *gate = CONTAINER_OF(interface, struct recreating_gate, gate);
    if (request->method == HTTP_DELETE && !gate->done) {
        delete_object(gate->world, gate->secret);
        add_secret(gate->world, "back", PASSWORD_TYPE);
        gate->done = true;
    }
    return true;
}

static void an_object_recreated_between_list_and_delete_survives(struct world *world)
{
    add_rule(world, "{minAge: 0s}");
    struct recreating_gate gate = {.gate = {.permits = recreate},
                                   .world = world,
                                   .secret = add_secret(world, "back", PASSWORD_TYPE)};
    struct context ctx = context_new(world->arena);
    ctx.gate = &gate.gate;
    pass_as_admin(world, &ctx);
    assert_true(gate.done);
    assert_non_null(find_object(world, gate.secret));
}

static void nothing_is_deleted_when_a_list_or_the_direct_read_fails(struct world *world)
{
    add_rule(world, "{minAge: 0s}");
    /* More than a first page of each. */
    for (int i = 0; i < 20; i++) {
        add_named(world, "Node", TEXT(world, "filler-%d", i));
        add_secret(world, TEXT(world, "filler-%d", i), PASSWORD_TYPE);
    }
    const struct kube_ref orphan = add_secret(world, "absent", PASSWORD_TYPE);
    const char *const failing[][2] = {{"/nodes?limit=64&continue=", "list nodes"},
                                      {"node-password&limit=64&continue=", "list secrets"},
                                      {"/nodes/absent", "get Node absent"}};
    for (size_t i = 0; i < COUNT_OF(failing); i++) {
        struct context ctx = context_new(world->arena);
        meddler_add(meddler_install(&ctx),
                    (struct meddling){.url_part = failing[i][0], .status = 500});
        pass_as_admin(world, &ctx);
        assert_true(rule_says(world, "Failed", failing[i][1]));
        assert_non_null(find_object(world, orphan));
    }
    pass_as_admin(world, &world->ctx);
    assert_null(find_object(world, orphan));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(only_webhook_configurations_that_are_ours_are_collected),
        WORLD_TEST(the_example_adopts_and_kubernetes_collects),
        WORLD_TEST(a_young_orphan_stays_and_an_old_one_goes),
        WORLD_TEST(a_legacy_object_gets_the_labels_unless_it_contradicts_them),
        WORLD_TEST(a_namespaced_owner_counts_only_in_the_dependents_namespace),
        WORLD_TEST(the_status_says_what_is_wrong),
        WORLD_TEST(an_object_recreated_between_list_and_delete_survives),
        WORLD_TEST(nothing_is_deleted_when_a_list_or_the_direct_read_fails),
    };
    return RUN_WORLD_TESTS(tests);
}

/* `explain` names what holds a deletion up outside metal-api. Shoots whose namespace keeps
 * something have names that no other test uses. */
#include "base/file.h"
#include "base/format/base64.h"
#include "tests/support/crds.h"
#include "tests/support/harness.h"
#include "tests/support/plugin.h"

#define EXTENSIONS "extensions.gardener.cloud"
#define LEASE "metal-teardown-leader-election"
#define INFRASTRUCTURE_RULE                                                           \
    "{apiGroups: [" EXTENSIONS "], apiVersions: ['*'], resources: [infrastructures]," \
    " operations: [UPDATE]}"

static const struct kube_resource workers = {EXTENSIONS "/v1alpha1", "Worker", "workers", true};
static const struct kube_resource dns_records = {EXTENSIONS "/v1alpha1", "DNSRecord", "dnsrecords",
                                                 true};

/* The tree is a few levels deep. NOLINTNEXTLINE(misc-no-recursion) */
static const json *blocker_below(const json *node, const char *cause)
{
    const json *found = json_at(node, "blocker");
    if (text_equal(json_string(found, "cause"), cause))
        return found;
    JSON_EACH (child, json_at(node, "children"))
        if ((found = blocker_below(child, cause)) != NULL)
            return found;
    return NULL;
}

static const json *find_blocker(const struct shoot *shoot, const char *cause)
{
    const struct outcome explained =
        RUN_PLUGIN(shoot->world, STRINGS("explain", shoot->namespace, "-o", "json"));
    assert_string_equal(explained.errors, "");
    return blocker_below(json_at(parse_yaml(shoot->world, explained.output), "tree"), cause);
}

/* Both forms of output name the holder, and the exit status says blocked. */
static const json *assert_blocked_by(const struct shoot *shoot, const char *cause,
                                     const char *holder)
{
    const struct outcome text = RUN_PLUGIN(shoot->world, STRINGS("explain", shoot->namespace));
    const json *blocker = find_blocker(shoot, cause);
    if (blocker == NULL)
        FAIL_TEST("no %s in:\n%s", cause, text.output);
    assert_status(text, 3);
    assert_contains(text.output, holder);
    assert_string_equal(json_string(blocker, "holder"), holder);
    return blocker;
}

static void add_stuck_extension(const struct shoot *shoot, const struct kube_resource *resource,
                                const char *finalizer)
{
    struct world *world = shoot->world;
    install_crd(world, resource);
    apply_objects(world, TEXT(world,
                              "{apiVersion: %s, kind: %s, metadata: {name: main, namespace: %s,"
                              " finalizers: [%s]}, status: {lastError: {description: no luck}}}",
                              resource->api_version, resource->kind, shoot->namespace, finalizer));
    delete_object(world, KUBE_REF(resource, shoot->namespace, "main"));
}

/* As if our part were over. */
static void remove_infrastructure(const struct shoot *shoot)
{
    delete_shoot(shoot);
    patch_object(shoot->world, shoot->infrastructure, "{metadata: {finalizers: null}}");
}

static void a_failed_shoot_gets_the_garden_side_retry(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);
    set_shoot_operation(shoot, "Delete", "Failed");

    assert_blocked_by(shoot, "ShootFailed", "garden-test/alpha");
    assert_contains(run_plugin(world, "explain alpha").output, "gardener.cloud/operation=retry");

    remove_infrastructure(shoot);
    set_shoot_operation(shoot, "Delete", "Failed");
    assert_blocked_by(shoot, "ShootFailed", "garden-test/alpha");
}

static void a_migration_is_named(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    assert_null(find_blocker(shoot, "Migrating"));

    set_shoot_operation(shoot, "Migrate", "Processing");

    assert_string_equal(json_string(find_blocker(shoot, "Migrating"), "holder"),
                        "garden-test/alpha");
}

static void a_worker_stalls_the_deletion_before_our_turn(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "on-worker");
    mark_shoot_deleted(shoot);
    add_stuck_extension(shoot, &workers, EXTENSIONS "/worker");

    const json *blocker = assert_blocked_by(shoot, "ObjectRemains", EXTENSIONS "/worker");

    assert_string_equal(json_string(blocker, "resource"),
                        "workers." EXTENSIONS "/shoot--test--on-worker/main");
    assert_contains(json_string(blocker, "message"), "no luck");
    assert_true(time_or_zero(json_string(blocker, "since")) > 0);
    assert_null(find_blocker(shoot, "NoController"));
    assert_contains(run_plugin(world, "list").output, json_string(blocker, "resource"));
}

static void a_firewall_object_stalls_the_deletion(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "on-firewall");
    const struct kube_ref firewall = add_firewall_deployment(shoot);
    patch_object(world, firewall, "{metadata: {finalizers: [firewall.metal-stack.io/manager]}}");
    mark_shoot_deleted(shoot);
    assert_null(find_blocker(shoot, "ObjectRemains"));

    delete_object(world, firewall);

    assert_contains(
        json_string(assert_blocked_by(shoot, "ObjectRemains", "firewall.metal-stack.io/manager"),
                    "resource"),
        "firewalldeployments.firewall.metal-stack.io/shoot--test--on-firewall/shoot-firewall");
}

static void an_extension_stalls_the_deletion_after_our_turn(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "on-dns");
    remove_infrastructure(shoot);
    add_stuck_extension(shoot, &dns_records, EXTENSIONS "/dnsrecord");

    assert_blocked_by(shoot, "ObjectRemains", EXTENSIONS "/dnsrecord");
}

static void a_stall_that_only_gardenlet_sees_is_quoted(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "on-cleanup");
    mark_shoot_deleted(shoot);
    set_shoot_operation(shoot, "Delete", "Error");
    patch_shoot(shoot, "{status: {lastErrors: [{description: volumes remain}]}}");

    assert_contains(json_string(assert_blocked_by(shoot, "ObjectRemains", "gardenlet"), "message"),
                    "volumes remain");
}

static void a_terminating_namespace_has_its_conditions_quoted(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "on-namespace");
    const struct kube_ref namespace = KUBE_REF(&kube_namespaces, NULL, shoot->namespace);
    remove_infrastructure(shoot);
    delete_object(world, namespace);
    patch_status(
        world, namespace,
        "{conditions: [{type: NamespaceFinalizersRemaining, status: 'True',"
        " message: example.org/backup in 1 resource instances},"
        " {type: NamespaceDeletionContentFailure, status: 'False', message: all is well}]}");

    const json *blocker = assert_blocked_by(shoot, "NamespaceTerminating", "kubernetes");

    assert_string_equal(json_string(blocker, "resource"), "namespaces/shoot--test--on-namespace");
    assert_contains(json_string(blocker, "message"), "example.org/backup in 1 resource instances");
    assert_lacks(json_string(blocker, "message"), "all is well");
}

static void someone_elses_finalizer_is_named(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_object(world, shoot->infrastructure,
                 "{metadata: {finalizers: [" STOCK_FINALIZER ", example.org/audit]}}");
    assert_null(find_blocker(shoot, "ForeignFinalizer"));

    delete_shoot(shoot);

    assert_blocked_by(shoot, "ForeignFinalizer", "example.org/audit");
}

static void add_webhook(struct world *world, const char *url)
{
    const char *authority = NULL;
    MUST(file_read(world->arena, cluster_file(world, "ca.crt"), YAML_MAX_BYTES, &authority, &err));
    apply_objects(world, TEXT(world,
                              "{apiVersion: admissionregistration.k8s.io/v1,"
                              " kind: ValidatingWebhookConfiguration, metadata: {name: guard},"
                              " webhooks: [{name: guard.example.org, sideEffects: None,"
                              " admissionReviewVersions: [v1beta1], rules: [" INFRASTRUCTURE_RULE
                              "], clientConfig: {url: '%s', caBundle: '%s'}}]}",
                              url, base64_encode(world->arena, authority)));
}

static bool admission_says(const struct shoot *shoot, const char *words)
{
    return text_contains(json_string(find_blocker(shoot, "AdmissionRefused"), "message"), words);
}

static void a_webhook_that_refuses_our_patch_is_named(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);
    const char *before = json_print(world->arena, get_object(world, shoot->infrastructure));
    assert_null(find_blocker(shoot, "AdmissionRefused"));
    assert_string_equal(json_print(world->arena, get_object(world, shoot->infrastructure)), before);

    /* A mock's fault gives the canned answer; v1beta1 does not ask for the request's UID. */
    struct mock *webhook = mock_new(world->arena);
    mock_add_fault(webhook,
                   &(struct mock_fault){.status = 200,
                                        .body = "{\"response\": {\"allowed\": false,"
                                                "\"status\": {\"message\": \"frozen\"}}}"});
    add_webhook(world, TEXT(world, "%s/v1/ip/find", serve_metal(world, webhook, SERVE_HTTPS)));
    EVENTUALLY(admission_says(shoot, "frozen"));
    assert_blocked_by(shoot, "AdmissionRefused", "guard.example.org");

    add_webhook(world, TEXT(world, "https://%s", reserve_address(world->arena)));
    EVENTUALLY(admission_says(shoot, "connection refused"));
    assert_blocked_by(shoot, "AdmissionRefused", "guard.example.org");

    delete_object(world, KUBE_REF(&validating_webhook_objects, NULL, "guard"));
    EVENTUALLY(find_blocker(shoot, "AdmissionRefused") == NULL);
}

static void set_lease(struct world *world, millis renewed)
{
    apply_objects(world, TEXT(world,
                              "{apiVersion: coordination.k8s.io/v1, kind: Lease,"
                              " metadata: {name: " LEASE ", namespace: " CHART_NAMESPACE "},"
                              " spec: {holderIdentity: pod-1, leaseDurationSeconds: 600,"
                              " renewTime: '%s'}}",
                              time_format_micro(world->arena, renewed)));
}

static void a_lease_that_nobody_holds_is_named_while_it_matters(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    assert_null(find_blocker(shoot, "NoController"));
    delete_shoot(shoot);
    assert_blocked_by(shoot, "NoController", LEASE);

    set_lease(world, context_wall(&world->ctx) - HOURS(1));
    assert_contains(
        json_string(assert_blocked_by(shoot, "NoController", CHART_NAMESPACE "/" LEASE), "message"),
        "pod-1");

    set_lease(world, context_wall(&world->ctx));
    assert_status(run_plugin(world, "explain alpha"), 0);
}

static void a_rival_controller_is_named(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    apply_objects(world, "{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: stock,"
                         " labels: {app.kubernetes.io/name: gardener-extension-provider-metal}},"
                         " spec: {containers: [{name: main, image: unused}]}}");
    delete_shoot(shoot);
    patch_status(world, shoot->infrastructure, "{lastOperation: {type: Delete, state: Error}}");

    assert_blocked_by(shoot, "RivalController", "default/stock");
}

/* Returns the kubeconfig of a user who may read only Infrastructures and Clusters. */
static const char *add_onlooker(struct world *world)
{
    apply_objects(world,
                  "{apiVersion: v1, kind: ServiceAccount,"
                  " metadata: {namespace: default, name: onlooker}}\n---\n"
                  "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole,"
                  " metadata: {name: onlooker}, rules: [{apiGroups: [" EXTENSIONS "],"
                  " resources: [infrastructures, clusters], verbs: [get, list]}]}\n---\n"
                  "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding,"
                  " metadata: {name: onlooker}, roleRef: {kind: ClusterRole, name: onlooker,"
                  " apiGroup: rbac.authorization.k8s.io},"
                  " subjects: [{kind: ServiceAccount, namespace: default, name: onlooker}]}");
    EVENTUALLY(user_may(world, "system:serviceaccount:default:onlooker",
                        "{verb: list, group: " EXTENSIONS ", resource: clusters}"));
    const struct outcome token =
        run_kubectl(world, STRINGS("--namespace", "default", "create", "token", "onlooker"));
    assert_status(token, 0);
    const char *admin = NULL;
    MUST(file_read(world->arena, cluster_file(world, "kubeconfig"), YAML_MAX_BYTES, &admin, &err));
    return write_scratch_file(
        world, TEXT(world,
                    "{current-context: c, contexts: [{name: c, context: {cluster: test, user: u}}],"
                    " clusters: %s, users: [{name: u, user: {token: %s}}]}",
                    json_print(world->arena, json_at(parse_yaml(world, admin), "clusters")),
                    text_trim(world->arena, token.output)));
}

static void a_restricted_user_is_told_what_was_not_read_and_shown_the_rest(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_object(world, shoot->infrastructure,
                 "{metadata: {finalizers: [" STOCK_FINALIZER ", example.org/audit]}}");
    delete_shoot(shoot);
    const char *kubeconfig = add_onlooker(world);

    const struct outcome explained =
        RUN_PLUGIN(world, STRINGS("explain", "alpha", "-o", "json"), .kubeconfig = kubeconfig);
    const struct outcome plan =
        RUN_PLUGIN(world, STRINGS("plan", "alpha"), .kubeconfig = kubeconfig);

    assert_status(explained, 3);
    const json *answer = parse_yaml(world, explained.output), *tree = json_at(answer, "tree");
    assert_string_equal(json_string(blocker_below(tree, "ForeignFinalizer"), "holder"),
                        "example.org/audit");
    const struct strings unknowable =
        STRINGS("MissingRight", "AdmissionRefused", "NoController", "RivalController");
    FOR_EACH (cause, unknowable)
        assert_null(blocker_below(tree, *cause));
    const struct strings unread =
        STRINGS("secrets", "workers", "namespaces", "leases", "pods", "admission", "teardowns");
    FOR_EACH (word, unread)
        assert_contains(json_print(world->arena, json_at(answer, "unread")), *word);
    assert_status(plan, 1);
    assert_contains(plan.errors, "cannot plan");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_failed_shoot_gets_the_garden_side_retry),
        WORLD_TEST(a_migration_is_named),
        WORLD_TEST(a_worker_stalls_the_deletion_before_our_turn),
        WORLD_TEST(a_firewall_object_stalls_the_deletion),
        WORLD_TEST(an_extension_stalls_the_deletion_after_our_turn),
        WORLD_TEST(a_stall_that_only_gardenlet_sees_is_quoted),
        WORLD_TEST(a_terminating_namespace_has_its_conditions_quoted),
        WORLD_TEST(someone_elses_finalizer_is_named),
        WORLD_TEST(a_webhook_that_refuses_our_patch_is_named),
        WORLD_TEST(a_lease_that_nobody_holds_is_named_while_it_matters),
        WORLD_TEST(a_rival_controller_is_named),
        WORLD_TEST(a_restricted_user_is_told_what_was_not_read_and_shown_the_rest),
    };
    return RUN_WORLD_TESTS(tests);
}

#include "tests/support/capi.h"

#include "actuator/record/record.h"
#include "kubeclient/list.h"
#include "tests/support/leftovers.h"

#define PROVIDER_TOKEN "token-of-the-provider"
#define CAPI_FINALIZER "cluster.cluster.x-k8s.io"

const struct kube_resource capi_cluster_objects = {"cluster.x-k8s.io/v1beta2", "Cluster",
                                                   "clusters", true};
const struct kube_resource metal_stack_cluster_objects = {
    "infrastructure.cluster.x-k8s.io/v1alpha1", "MetalStackCluster", "metalstackclusters", true};

const struct kube_resource capi_firewall_objects = {"infrastructure.cluster.x-k8s.io/v1alpha1",
                                                    "MetalStackFirewallDeployment",
                                                    "metalstackfirewalldeployments", true};
const struct kube_resource capi_template_objects = {"infrastructure.cluster.x-k8s.io/v1alpha1",
                                                    "MetalStackFirewallTemplate",
                                                    "metalstackfirewalltemplates", true};

const char *capi_service_tag(const struct capi_cluster *cluster, const char *service)
{
    return TEXT(cluster->world, CLUSTER_ID_KEY "/namespace/service=%s/default/%s", cluster->ccm_id,
                service);
}

static void add_metal_resources(struct capi_cluster *cluster)
{
    struct world *world = cluster->world;
    cluster->network = TEXT(world, "nodes-%d-of-%s", cluster->number, cluster->name);
    merge_metal(world, TEXT(world,
                            "networks: [{id: %s, name: %s, prefixes: [10.%d.0.0/22], "
                            "projectid: " TEST_PROJECT ", partitionid: " TEST_PARTITION
                            ", labels: {" CLUSTER_ID_KEY ": %s}}]",
                            cluster->network, cluster->name, cluster->number, cluster->id));
    cluster->address = ADD_IP(world, .tags = STRINGS(capi_service_tag(cluster, "ingress")));
    cluster->control_plane_ip =
        ADD_IP(world, .tags = STRINGS(TEXT(world, CLUSTER_ID_KEY "=%s", cluster->id),
                                      CAPMS_PREFIX "/purpose=control-plane"));
}

static const char *owner_references(const struct capi_cluster *cluster)
{
    return TEXT(cluster->world, "[{apiVersion: %s, kind: Cluster, name: %s, uid: '%s'}]",
                cluster->cluster.resource->api_version, cluster->cluster_name,
                kube_uid(get_object(cluster->world, cluster->cluster)));
}

void own_capi_cluster(const struct capi_cluster *cluster)
{
    patch_object(
        cluster->world, cluster->infrastructure,
        TEXT(cluster->world, "{metadata: {ownerReferences: %s}}", owner_references(cluster)));
}

void refer_to_capi_infrastructure(const struct capi_cluster *cluster)
{
    patch_object(cluster->world, cluster->cluster,
                 TEXT(cluster->world,
                      "spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io,"
                      " kind: MetalStackCluster, name: %s}}",
                      cluster->name));
}

static void apply_both(const struct capi_cluster *cluster, const struct capi_options *options)
{
    struct world *world = cluster->world;
    apply_objects(world,
                  TEXT(world,
                       "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n"
                       "---\n"
                       "apiVersion: %s\n"
                       "kind: Cluster\n"
                       "metadata: {name: %s, namespace: %s, labels: %s,"
                       " finalizers: [" CAPI_FINALIZER "]}\n"
                       "spec: {paused: %s}\n",
                       cluster->namespace, cluster->cluster.resource->api_version,
                       cluster->cluster_name, cluster->namespace, text_or(options->labels, "{}"),
                       options->is_paused ? "true" : "false"));
    apply_objects(world,
                  TEXT(world,
                       "apiVersion: %s\n"
                       "kind: MetalStackCluster\n"
                       "metadata:\n"
                       "  name: %s\n"
                       "  namespace: %s\n"
                       "  labels: {cluster.x-k8s.io/cluster-name: %s}\n"
                       "  annotations: %s\n"
                       "  ownerReferences: %s\n"
                       "  finalizers: [" CAPMS_FINALIZER "]\n"
                       "spec:\n"
                       "  projectID: " TEST_PROJECT "\n"
                       "  partition: " TEST_PARTITION "\n"
                       "  nodeNetworkID: %s\n"
                       "  firewallDeploymentRef: {name: %s}\n"
                       "  controlPlaneEndpoint: {host: %s, port: 443}\n",
                       metal_stack_cluster_objects.api_version, cluster->name, cluster->namespace,
                       cluster->cluster_name, text_or(options->annotations, "{}"),
                       options->is_unowned ? "[]" : owner_references(cluster), cluster->network,
                       cluster->name, cluster->control_plane_ip));
}

struct capi_cluster *new_capi_cluster(struct world *world, struct capi_options options)
{
    const char *namespace = text_or(options.namespace, "team");
    const char *cluster_name = text_or(options.cluster_name, options.name);
    struct kube_resource *kind = ARENA_NEW(world->arena, struct kube_resource);
    *kind = capi_cluster_objects;
    kind->api_version = TEXT(world, "cluster.x-k8s.io/%s", text_or(options.version, "v1beta2"));
    struct capi_cluster *cluster = ARENA_NEW(world->arena, struct capi_cluster);
    *cluster = (struct capi_cluster){
        .world = world,
        .name = options.name,
        .namespace = namespace,
        .cluster_name = cluster_name,
        .id = TEXT(world, "%s.%s", namespace, options.name),
        .ccm_id = TEXT(world, "%s.%s", namespace, cluster_name),
        .number = ++world->shoot_count,
        .cluster = KUBE_REF(kind, namespace, cluster_name),
        .infrastructure = KUBE_REF(&metal_stack_cluster_objects, namespace, options.name),
    };
    add_metal_resources(cluster);
    apply_both(cluster, &options);
    cluster->uid = kube_uid(get_object(world, cluster->infrastructure));
    return cluster;
}

void add_capi_machine(const struct capi_cluster *cluster, const char *id, bool is_firewall)
{
    merge_metal(cluster->world,
                TEXT(cluster->world,
                     "machines: [{id: %s, tags: [" CLUSTER_ID_KEY "=%s, " CAPMS_PREFIX
                     "/cluster-resource=%s], allocation: {role: %s, project: " TEST_PROJECT
                     ", networks: [{networkid: %s, private: true}]}}]",
                     id, cluster->network, cluster->id, is_firewall ? "firewall" : "machine",
                     cluster->network));
}

void add_capi_firewall(const struct capi_cluster *cluster, const char *template)
{
    apply_objects(cluster->world,
                  TEXT(cluster->world,
                       "apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1\n"
                       "kind: MetalStackFirewallTemplate\n"
                       "metadata: {namespace: %s, name: %s}\n"
                       "spec: {image: i, networks: [internet], partition: p, project: p, size: s}\n"
                       "---\n"
                       "apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1\n"
                       "kind: MetalStackFirewallDeployment\n"
                       "metadata: {namespace: %s, name: %s,"
                       " finalizers: [" CAPMS_PREFIX "/firewall-deployment]}\n"
                       "spec: {firewallTemplateRef: {name: %s}}\n",
                       cluster->namespace, template, cluster->namespace, cluster->name, template));
}

void clear_capi_firewalls(struct world *world)
{
    clear_objects(world, &capi_firewall_objects);
    clear_objects(world, &capi_template_objects);
}

struct controller_process *start_capi_controller_as_is(struct world *world, const char *flags)
{
    struct controller_process *controller = launch_controller(
        world, TEXT(world, "--controllers=metalstackcluster,collector %s", flags),
        STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url), "METAL_API_HMAC=" MOCK_ADMIN_KEY,
                "METAL_API_HMAC_AUTH_TYPE=Metal-Admin"));
    await_ready(controller);
    return controller;
}

struct controller_process *start_capi_controller(struct world *world, const char *flags)
{
    use_chart_values(world, CAPI_CHART_VALUES);
    return start_capi_controller_as_is(world, flags);
}

bool has_capi_finalizer(const struct capi_cluster *cluster)
{
    return kube_has_finalizer(find_object(cluster->world, cluster->infrastructure),
                              OUR_CAPI_FINALIZER);
}

void await_capi_finalizer(const struct capi_cluster *cluster)
{
    EVENTUALLY(has_capi_finalizer(cluster));
}

void mark_capi_cluster_deleted(const struct capi_cluster *cluster)
{
    delete_object(cluster->world, cluster->cluster);
}

void delete_capi_infrastructure(const struct capi_cluster *cluster)
{
    delete_object(cluster->world, cluster->infrastructure);
}

void delete_capi_cluster(const struct capi_cluster *cluster)
{
    mark_capi_cluster_deleted(cluster);
    delete_capi_infrastructure(cluster);
}

/* Returns the HTTP status. */
static int free_as_provider(struct world *world, const char *kind, const char *id)
{
    mock_set_token(world->mock, PROVIDER_TOKEN, MOCK_ROLE_ADMIN);
    const struct mock_request request = {.method = "DELETE",
                                         .path = TEXT(world, "/v1/%s/free/%s", kind, id),
                                         .body = "",
                                         .authorization = "Bearer " PROVIDER_TOKEN};
    return mock_handle(world->mock, world->arena, &request, context_wall(&world->ctx)).status;
}

static bool free_node_network(const struct capi_cluster *cluster)
{
    const int status = free_as_provider(cluster->world, "network", cluster->network);
    if (status == 404)
        FAIL_TEST("%s was freed before the provider let go, which wedges it", cluster->network);
    return status == 200;
}

static void remove_finalizer(struct world *world, struct kube_ref ref, const char *finalizer)
{
    const json *object = get_object(world, ref);
    MUST(kube_remove_finalizer(&world->ctx, world->admin, ref.resource, &object, finalizer, &err));
}

void play_provider_deletion(const struct capi_cluster *cluster)
{
    struct world *world = cluster->world;
    const char *address =
        json_string(get_object(world, cluster->infrastructure), "spec.controlPlaneIP");
    const json *ip =
        text_is_empty(address) ? NULL : mock_get(world->mock, world->arena, MOCK_IP, address);
    if (text_equal(json_string(ip, "type"), "ephemeral"))
        assert_int_equal(free_as_provider(world, "ip", address), 200);
    patch_object(world, cluster->infrastructure, "{spec: {controlPlaneIP: null}}");
    EVENTUALLY(free_node_network(cluster));
    patch_object(world, cluster->infrastructure, "{spec: {nodeNetworkID: null}}");
    remove_finalizer(world, cluster->infrastructure, CAPMS_FINALIZER);
}

void await_capi_gone(const struct capi_cluster *cluster)
{
    EVENTUALLY(find_object(cluster->world, cluster->infrastructure) == NULL);
    remove_finalizer(cluster->world, cluster->cluster, CAPI_FINALIZER);
}

void finish_capi_deletion(const struct capi_cluster *cluster)
{
    play_provider_deletion(cluster);
    await_capi_gone(cluster);
}

const json *find_capi_record(const struct capi_cluster *cluster)
{
    const struct source_ref source = {metal_stack_cluster_objects.api_version,
                                      metal_stack_cluster_objects.kind, cluster->namespace,
                                      cluster->name, cluster->uid};
    return find_object(cluster->world, KUBE_REF(&teardown_records, NULL,
                                                record_name(cluster->world->arena, &source)));
}

void await_capi_blocker(const struct capi_cluster *cluster, const char *part)
{
    const millis deadline = check_now() + PATIENCE;
    do {
        JSON_EACH (blocker, json_at(find_capi_record(cluster), "status.blockers"))
            if (text_contains(json_print(cluster->world->arena, blocker), part))
                return;
    } while (check_pause(deadline));
    FAIL_TEST("%s was never blocked by \"%s\"", cluster->name, part);
}

const char *capi_events(const struct capi_cluster *cluster, const char *reason)
{
    static const struct kube_resource events = {"v1", "Event", "events", true};
    struct world *world = cluster->world;
    struct kube_query query = {
        .resource = &events, .field_selector = TEXT(world, "involvedObject.uid=%s", cluster->uid)};
    struct strings messages = {0};
    struct kube_listing *listing = kube_list(&world->ctx, world->admin, query);
    for (const json *event; (event = kube_list_next(listing)) != NULL;)
        if (reason == NULL || text_equal(json_string(event, "reason"), reason))
            VECTOR_PUSH(world->arena, messages,
                        text_copy(world->arena, json_string(event, "message")));
    MUST(kube_list_finish(listing, &err));
    return strings_join(world->arena, messages, "\n");
}

void assert_capi_lost_nothing(const struct capi_cluster *cluster)
{
    struct world *world = cluster->world;
    assert_true(has_ip(world, cluster->address) && has_ip(world, cluster->control_plane_ip));
    assert_true(has_network(world, cluster->network));
    assert_int_equal(writes_naming(world, cluster->address), 0);
    assert_int_equal(writes_naming(world, cluster->control_plane_ip), 0);
    assert_int_equal(writes_naming(world, cluster->network), 0);
}

void await_capi_pass(struct world *world)
{
    static int count;
    for (int i = 0; i < 2; i++) {
        struct record record = ended_record(world, TEXT(world, "capi-witness-%d", ++count));
        record.target.source.api_version = metal_stack_cluster_objects.api_version;
        record.target.source.kind = metal_stack_cluster_objects.kind;
        store_record(world, record);
        const struct kube_ref ref =
            KUBE_REF(&teardown_records, NULL, record_name(world->arena, &record.target.source));
        EVENTUALLY(text_equal(json_string(get_object(world, ref), "status.phase"), "Done"));
    }
}

void allow_capi_sweeps(struct world *world)
{
    use_chart_values(world, CAPI_CHART_VALUES ",rbac.extraRules[0].apiGroups[0]=,"
                                              "rbac.extraRules[0].resources={configmaps},"
                                              "rbac.extraRules[0].verbs={list,delete}");
}

#include "tests/support/shoot.h"

#define EXTENSION_API "metal.provider.extensions.gardener.cloud/v1alpha1"

static const char *now(const struct shoot *shoot)
{
    return time_format(shoot->world->arena, context_wall(&shoot->world->ctx));
}

static void apply_namespace(const struct shoot *shoot, const char *credentials)
{
    apply_objects(shoot->world, TEXT(shoot->world,
                                     "apiVersion: v1\n"
                                     "kind: Namespace\n"
                                     "metadata: {name: %s, labels: {gardener.cloud/role: shoot}}\n"
                                     "---\n"
                                     "apiVersion: v1\n"
                                     "kind: Secret\n"
                                     "metadata: {name: cloudprovider, namespace: %s}\n"
                                     "stringData: %s\n",
                                     shoot->namespace, shoot->namespace, credentials));
}

static void apply_cluster(const struct shoot *shoot, const char *endpoint)
{
    apply_objects(shoot->world,
                  TEXT(shoot->world,
                       "apiVersion: extensions.gardener.cloud/v1alpha1\n"
                       "kind: Cluster\n"
                       "metadata: {name: %s}\n"
                       "spec:\n"
                       "  cloudProfile:\n"
                       "    apiVersion: core.gardener.cloud/v1beta1\n"
                       "    kind: CloudProfile\n"
                       "    spec:\n"
                       "      providerConfig:\n"
                       "        apiVersion: " EXTENSION_API "\n"
                       "        kind: CloudProfileConfig\n"
                       "        metalControlPlanes:\n"
                       "          test: {endpoint: '%s', partitions: {" TEST_PARTITION ": {}}}\n"
                       "  seed: {apiVersion: core.gardener.cloud/v1beta1, kind: Seed}\n"
                       "  shoot:\n"
                       "    apiVersion: core.gardener.cloud/v1beta1\n"
                       "    kind: Shoot\n"
                       "    metadata: {name: %s, namespace: garden-test, uid: %s}\n"
                       "    spec:\n"
                       "      networking: {nodes: %s}\n"
                       "      provider:\n"
                       "        infrastructureConfig:\n"
                       "          {projectID: " TEST_PROJECT ", partitionID: " TEST_PARTITION "}\n"
                       "    status:\n"
                       "      technicalID: %s\n"
                       "      lastOperation: {type: Reconcile, state: Succeeded}\n",
                       shoot->namespace, endpoint, shoot->name, shoot->id,
                       text_or(shoot->node_cidr, "null"), shoot->namespace));
}

static void apply_infrastructure(struct shoot *shoot, const struct shoot_options *options,
                                 const char *metadata)
{
    struct world *world = shoot->world;
    apply_objects(world,
                  TEXT(world,
                       "apiVersion: extensions.gardener.cloud/v1alpha1\n"
                       "kind: Infrastructure\n"
                       "metadata:\n"
                       "  name: %s\n"
                       "  namespace: %s\n"
                       "  %s\n"
                       "spec:\n"
                       "  type: %s\n"
                       "  class: %s\n"
                       "  region: test\n"
                       "  secretRef: {name: cloudprovider, namespace: %s}\n"
                       "  providerConfig:\n"
                       "    apiVersion: " EXTENSION_API "\n"
                       "    kind: InfrastructureConfig\n"
                       "    projectID: " TEST_PROJECT "\n"
                       "    partitionID: " TEST_PARTITION "\n",
                       shoot->name, shoot->namespace, metadata, text_or(options->type, "metal"),
                       text_or(options->class, "null"), shoot->namespace));
    shoot->uid = kube_uid(get_object(world, shoot->infrastructure));
}

static const char *request_annotations(const struct shoot *shoot, const char *operation)
{
    return TEXT(shoot->world,
                "annotations: {gardener.cloud/operation: %s, gardener.cloud/timestamp: '%s'}",
                operation, now(shoot));
}

void deploy_infrastructure(struct shoot *shoot, const char *operation)
{
    apply_infrastructure(shoot, &(struct shoot_options){0}, request_annotations(shoot, operation));
}

/* The stock finalizer and status are in place before a running controller has a reason to act. */
static void apply_ready_infrastructure(struct shoot *shoot, const struct shoot_options *options)
{
    struct world *world = shoot->world;
    apply_infrastructure(shoot, options, "finalizers: [" STOCK_FINALIZER "]");
    patch_status(
        world, shoot->infrastructure,
        TEXT(world,
             "{observedGeneration: 1, nodesCIDR: %s, lastOperation: {type: Create,"
             " state: Succeeded, progress: 100, description: ready, lastUpdateTime: '%s'}}",
             shoot->node_cidr, now(shoot)));
}

static void apply_webhooks(const struct shoot *shoot, struct kube_ref ref)
{
    apply_objects(shoot->world,
                  TEXT(shoot->world,
                       "apiVersion: admissionregistration.k8s.io/v1\n"
                       "kind: %s\n"
                       "metadata: {name: %s}\n"
                       "webhooks:\n"
                       "- name: firewall.metal-stack.io\n"
                       "  admissionReviewVersions: [v1]\n"
                       "  sideEffects: None\n"
                       "  clientConfig:\n"
                       "    service: {name: firewall-controller-manager, namespace: %s}\n",
                       ref.resource->kind, ref.name, shoot->namespace));
}

static void add_node_network(const struct shoot *shoot)
{
    merge_metal(shoot->world,
                TEXT(shoot->world,
                     "networks: [{id: %s, name: %s, prefixes: [%s], projectid: " TEST_PROJECT
                     ", partitionid: " TEST_PARTITION ", labels: {" CLUSTER_ID_KEY ": %s}}]",
                     shoot->network, shoot->name, shoot->node_cidr, shoot->id));
}

struct shoot *name_shoot(struct world *world, const char *name)
{
    int number = ++world->shoot_count;
    const char *namespace = TEXT(world, "shoot--test--%s", name);
    const char *webhooks = TEXT(world, "firewall-controller-manager-%s", namespace);
    struct shoot *shoot = ARENA_NEW(world->arena, struct shoot);
    *shoot = (struct shoot){
        .world = world,
        .name = name,
        .namespace = namespace,
        .id = TEXT(world, "c1a55e5d-0000-4000-8000-%012d", number),
        .number = number,
        .network = TEXT(world, "nodes-of-%s", name),
        .node_cidr = TEXT(world, "10.%d.0.0/22", number),
        .infrastructure = KUBE_REF(&infrastructure_objects, namespace, name),
        .cluster = KUBE_REF(&cluster_objects, NULL, namespace),
        .secret = KUBE_REF(&kube_secrets, namespace, "cloudprovider"),
        .mutating_webhooks = KUBE_REF(&mutating_webhook_objects, NULL, webhooks),
        .validating_webhooks = KUBE_REF(&validating_webhook_objects, NULL, webhooks),
    };
    return shoot;
}

struct shoot *new_shoot(struct world *world, struct shoot_options options)
{
    struct shoot *shoot = name_shoot(world, options.name);
    if (options.is_new) {
        shoot->network = shoot->node_cidr = NULL;
    } else {
        add_node_network(shoot);
        shoot->address = ADD_IP(world, .tags = STRINGS(service_tag(shoot, "ingress")));
    }

    apply_namespace(shoot, text_or(options.credentials, "{metalAPIHMac: " MOCK_ADMIN_KEY "}"));
    apply_cluster(shoot, text_or(options.endpoint, world->metal_url));
    if (options.is_new)
        apply_infrastructure(shoot, &options, request_annotations(shoot, "reconcile"));
    else
        apply_ready_infrastructure(shoot, &options);
    if (!options.without_webhooks) {
        apply_webhooks(shoot, shoot->mutating_webhooks);
        apply_webhooks(shoot, shoot->validating_webhooks);
    }
    return shoot;
}

void patch_shoot(const struct shoot *shoot, const char *patch)
{
    patch_object(shoot->world, shoot->cluster, TEXT(shoot->world, "{spec: {shoot: %s}}", patch));
}

void set_shoot_operation(const struct shoot *shoot, const char *type, const char *state)
{
    patch_shoot(
        shoot, TEXT(shoot->world, "{status: {lastOperation: {type: %s, state: %s}}}", type, state));
}

void request_operation(const struct shoot *shoot, const char *operation)
{
    patch_object(shoot->world, shoot->infrastructure,
                 TEXT(shoot->world, "{metadata: {%s}}", request_annotations(shoot, operation)));
}

void set_egress_rules(const struct shoot *shoot, const char *rules)
{
    patch_object(
        shoot->world, shoot->infrastructure,
        TEXT(shoot->world, "{spec: {providerConfig: {firewall: {egressRules: %s}}}}", rules));
}

struct kube_ref add_firewall_deployment(const struct shoot *shoot)
{
    static const struct kube_resource deployments = {
        "firewall.metal-stack.io/v2", "FirewallDeployment", "firewalldeployments", true};
    struct kube_ref ref = KUBE_REF(&deployments, shoot->namespace, "shoot-firewall");
    apply_objects(shoot->world,
                  TEXT(shoot->world,
                       "apiVersion: firewall.metal-stack.io/v2\n"
                       "kind: FirewallDeployment\n"
                       "metadata: {name: shoot-firewall, namespace: %s}\n"
                       "spec:\n"
                       "  autoUpdate: {machineImage: true}\n"
                       "  template:\n"
                       "    spec: {image: a, networks: [a], partition: a, project: a, size: a}\n",
                       shoot->namespace));
    return ref;
}

void mark_shoot_deleted(const struct shoot *shoot)
{
    patch_shoot(shoot, TEXT(shoot->world,
                            "{metadata: {deletionTimestamp: '%s'},"
                            " status: {lastOperation: {type: Delete, state: Processing}}}",
                            now(shoot)));
}

void delete_infrastructure(const struct shoot *shoot)
{
    delete_object(shoot->world, shoot->infrastructure);
}

void delete_shoot(const struct shoot *shoot)
{
    mark_shoot_deleted(shoot);
    delete_infrastructure(shoot);
}

void force_delete_shoot(const struct shoot *shoot)
{
    patch_shoot(shoot,
                "{metadata: {annotations: {confirmation.gardener.cloud/force-deletion: 'true'}}}");
    delete_shoot(shoot);
}

const char *service_tag(const struct shoot *shoot, const char *service)
{
    return TEXT(shoot->world, CLUSTER_ID_KEY "/namespace/service=%s/default/%s", shoot->id,
                service);
}

const char *egress_tag(const struct shoot *shoot)
{
    return TEXT(shoot->world, CLUSTER_ID_KEY "/egress=%s", shoot->id);
}

const char *add_static_node_ip(const struct shoot *shoot)
{
    struct world *world = shoot->world;
    return ADD_IP(world, .is_static = true, .network = shoot->network,
                  .address = TEXT(world, "10.%d.0.%d", shoot->number, ++world->address_count));
}

void add_machine(const struct shoot *shoot, const char *id)
{
    merge_metal(shoot->world, TEXT(shoot->world,
                                   "machines: [{id: %s, tags: [" CLUSTER_ID_KEY
                                   "=%s], allocation: {project: " TEST_PROJECT
                                   ", networks: [{networkid: %s, private: true}]}}]",
                                   id, shoot->id, shoot->network));
}

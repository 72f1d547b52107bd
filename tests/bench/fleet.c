#include "tests/bench/fleet.h"

#include <string.h>

#include "kubeclient/watch.h"

#define EXTENSION_API "metal.provider.extensions.gardener.cloud/v1alpha1"
#define MACHINE_TYPE                                                                           \
    "{\"name\":\"c1-xlarge-x86\",\"cpu\":\"24\",\"gpu\":\"0\",\"memory\":\"96Gi\",\"usable\":" \
    "true,"                                                                                    \
    "\"storage\":{\"class\":\"standard\",\"size\":\"960G\",\"type\":\"default\"}}"

static const char *external_network(struct world *world, int number)
{
    const char *id = TEXT(world, "external-%d", number);
    if (!has_network(world, id))
        merge_metal(world,
                    TEXT(world, "networks: [{id: %s, prefixes: [%d.0.0.0/8]}]", id, 100 + number));
    return id;
}

static const char *next_address(struct world *world, int network)
{
    const int number = world->address_count++;
    return TEXT(world, "%d.%d.%d.%d", 100 + network, number / 62500, number / 250 % 250,
                1 + number % 250);
}

static const char *add_external_ip(struct world *world, int project, int network, const char *tag,
                                   bool is_static)
{
    return ADD_IP(world, .tags = STRINGS(tag), .is_static = is_static,
                  .address = next_address(world, network),
                  .network = external_network(world, network),
                  .project = TEXT(world, "project-%d", project));
}

const char *add_foreign_ips(struct world *world, int count)
{
    const char *network = external_network(world, 0), *address = NULL;
    for (int i = 0; i < count; i++) {
        SCOPED_ARENA(arena);
        json *state = json_new_object(arena);
        json *ip = json_append_object(json_ensure_array(state, "ips"));
        const char *tag = text_format(
            arena, CLUSTER_ID_KEY "/namespace/service=f0e1a9e5-0000-4000-8000-%012d/default/a", i);
        address = next_address(world, 0);
        json_set_string(ip, "ipaddress", address);
        json_set_string(ip, "networkid", network);
        json_set_string(ip, "projectid", "project-0");
        json_set_string(ip, "name", "metallb-abcde");
        json_set_string(ip, "description", "allocated for a service of type LoadBalancer");
        json_set_strings(ip, "tags", STRINGS(tag));
        MUST(mock_merge(world->mock, state, &err));
    }
    return address;
}

/* Returns the egress rules. Without them, a controller that reconciles the shoot before its status
 * is there would untag the addresses. */
static const char *add_to_metal(struct world *world, const struct shoot *shoot,
                                struct fleet_options options)
{
    const int project = shoot->number % options.projects;
    const int network = options.has_one_network ? 0 : project;
    merge_metal(world, TEXT(world,
                            "networks: [{id: %s, prefixes: [%s], projectid: project-%d, "
                            "partitionid: " TEST_PARTITION ", labels: {" CLUSTER_ID_KEY ": %s}}]",
                            shoot->network, shoot->node_cidr, project, shoot->id));
    for (int i = 0; i < options.service_ips; i++)
        add_external_ip(world, project, network, service_tag(shoot, TEXT(world, "service-%d", i)),
                        false);
    struct strings rules = {0};
    for (int i = 0; i < options.egress_ips; i++) {
        const char *address = add_external_ip(world, project, network, egress_tag(shoot), true);
        VECTOR_PUSH(world->arena, rules,
                    TEXT(world, "{networkID: external-%d, ips: [%s]}", network, address));
    }
    return strings_join(world->arena, rules, ", ");
}

static void create(struct world *world, struct kube_ref ref, json *object)
{
    json_set_string(object, "apiVersion", ref.resource->api_version);
    json_set_string(object, "kind", ref.resource->kind);
    json_set_string(object, "metadata.name", ref.name);
    ref.metadata_only = true;
    MUST(kube_create(&world->ctx, world->admin, ref, object, NULL, &err));
}

/* The bulk is many small values, as in a real CloudProfile. They cost far more than one long one.
 */
static void add_cluster(struct world *world, const struct shoot *shoot, int bytes)
{
    json *cluster = parse_yaml(
        world, TEXT(world,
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
                    "    metadata: {name: %s, namespace: garden-bench, uid: %s}\n"
                    "    spec: {networking: {nodes: %s}}\n"
                    "    status:\n"
                    "      technicalID: %s\n"
                    "      lastOperation: {type: Reconcile, state: Succeeded}\n",
                    world->metal_url, shoot->name, shoot->id, shoot->node_cidr, shoot->namespace));
    const json *machine_type = parse_yaml(world, MACHINE_TYPE);
    json *types = json_ensure_array(cluster, "spec.cloudProfile.spec.machineTypes");
    for (size_t size = strlen(json_print(world->arena, cluster)); size < (size_t)bytes;
         size += sizeof MACHINE_TYPE)
        json_append_copy(types, machine_type);
    create(world, shoot->cluster, cluster);
}

static void add_infrastructure(struct world *world, const struct shoot *shoot,
                               const char *egress_rules, struct fleet_options options)
{
    create(
        world, shoot->infrastructure,
        parse_yaml(world, TEXT(world,
                               "metadata: {%s}\n"
                               "spec:\n"
                               "  type: metal\n"
                               "  region: test\n"
                               "  secretRef: {name: cloudprovider, namespace: %s}\n"
                               "  providerConfig:\n"
                               "    apiVersion: " EXTENSION_API "\n"
                               "    kind: InfrastructureConfig\n"
                               "    projectID: project-%d\n"
                               "    partitionID: " TEST_PARTITION "\n"
                               "    firewall: {egressRules: [%s]}\n",
                               options.is_new ? "annotations: {gardener.cloud/operation: reconcile}"
                                              : "finalizers: [" STOCK_FINALIZER "]",
                               shoot->namespace, shoot->number % options.projects, egress_rules)));
    if (!options.is_new)
        patch_status(world, shoot->infrastructure,
                     TEXT(world,
                          "{observedGeneration: 1, nodesCIDR: %s, lastOperation: {type: Create, "
                          "state: Succeeded, progress: 100, description: ready, "
                          "lastUpdateTime: '%s'}}",
                          shoot->node_cidr, time_format(world->arena, context_wall(&world->ctx))));
}

static void add_webhooks(struct world *world, const struct shoot *shoot, struct kube_ref ref)
{
    create(
        world, ref,
        parse_yaml(world, TEXT(world,
                               "webhooks:\n"
                               "- name: firewall.metal-stack.io\n"
                               "  admissionReviewVersions: [v1]\n"
                               "  sideEffects: None\n"
                               "  clientConfig:\n"
                               "    service: {name: firewall-controller-manager, namespace: %s}\n",
                               shoot->namespace)));
}

static void add_to_seed(const struct shoot *shoot, const char *egress_rules,
                        struct fleet_options options)
{
    SCOPED_CONTEXT(ctx, &shoot->world->ctx);
    struct world scratch = *shoot->world;
    scratch.arena = ctx.arena;
    scratch.ctx = ctx;
    create(&scratch, KUBE_REF(&kube_namespaces, NULL, shoot->namespace),
           parse_yaml(&scratch, "metadata: {labels: {gardener.cloud/role: shoot}}"));
    add_cluster(&scratch, shoot, options.cluster_bytes);
    if (!options.is_bare) {
        create(&scratch, shoot->secret,
               parse_yaml(&scratch, "stringData: {metalAPIHMac: " MOCK_ADMIN_KEY "}"));
        add_webhooks(&scratch, shoot, shoot->mutating_webhooks);
        add_webhooks(&scratch, shoot, shoot->validating_webhooks);
    }
    add_infrastructure(&scratch, shoot, egress_rules, options);
}

struct fleet add_fleet(struct world *world, int count, struct fleet_options options)
{
    struct fleet fleet = {0};
    for (int i = 0; i < count; i++) {
        struct shoot *shoot = name_shoot(world, TEXT(world, "s%d", world->shoot_count));
        shoot->node_cidr = TEXT(world, "10.%d.%d.0/24", shoot->number / 256, shoot->number % 256);
        add_to_seed(shoot, options.is_bare ? "" : add_to_metal(world, shoot, options), options);
        VECTOR_PUSH(world->arena, fleet, shoot);
    }
    return fleet;
}

double time_deletion(struct world *world, struct fleet fleet)
{
    SCOPED_CONTEXT(ctx, &world->ctx);
    const struct kube_query query = {.resource = &infrastructure_objects, .metadata_only = true};
    struct kube_listing *listing = kube_list(&ctx, world->admin, query);
    while (kube_list_next(listing) != NULL)
        continue;
    MUST(kube_list_finish(listing, &err));
    struct kube_watch *watch =
        kube_watch_new(&ctx, world->admin, query, kube_list_version(listing), MINUTES(2));
    MUST(kube_watch_open(watch, &err));

    const millis began = check_now();
    FOR_EACH (shoot, fleet)
        MUST(kube_delete(&ctx, world->admin, (*shoot)->infrastructure,
                         (struct kube_delete_options){.lingers = true}, &err));
    for (size_t gone = 0; gone < fleet.count;) {
        struct watch_event event = {0};
        MUST(kube_watch_next(watch, ctx.arena, &event, &err));
        if (event.object == NULL)
            FAIL_TEST("only %zu of %zu Infrastructures went", gone, fleet.count);
        gone += event.type == WATCH_DELETED;
    }
    return (double)(check_now() - began);
}

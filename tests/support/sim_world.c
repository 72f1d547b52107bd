/* Random projects, and what the neighbours do to them. */
#include <string.h>

#include "tests/support/sim_model.h"

#define ID_KEY "cluster.metal-stack.io/id"
#define KEEP_MARK "metal-teardown.dev/keep"

/* SplitMix64. */
int sim_below(struct sim *sim, int limit)
{
    uint64_t value = sim->random += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (int)((value ^ (value >> 31)) % (uint64_t)limit);
}

bool sim_chance(struct sim *sim, int percent)
{
    return sim_below(sim, 100) < percent;
}

void sim_note(struct sim *sim, const char *event)
{
    if (sim->failure == NULL)
        fprintf(sim->log, "%8lld %s\n", (long long)(sim->now - sim->began), event);
}

void sim_count(struct sim *sim, enum sim_count count)
{
    sim->totals->of[count]++;
    SIM_NOTE(sim, "    %s", sim_count_name(count));
}

void sim_fail(struct sim *sim, const char *cause)
{
    if (sim->failure == NULL)
        sim->failure = cause;
}

static void store(struct sim *sim, const char *list, const json *object)
{
    SCOPED_ARENA(arena);
    json *state = json_new_object(arena);
    json_append_copy(json_ensure_array(state, list), object);
    SIM_NOTE(sim, "set %s", json_print(arena, object));
    struct error err;
    if (!mock_merge(sim->mock, state, &err))
        SIM_FAIL(sim, "the mock refused the world: %s", err.message);
}

static void note_race(struct sim_access *access)
{
    for (int cluster = 0; cluster < SIM_DYING; cluster++)
        access->looks[cluster].raced = true;
    access->write_raced = true;
}

static void store_ip(struct sim *sim, const struct sim_ip *ip)
{
    SCOPED_ARENA(arena);
    json *object = json_new_object(arena);
    json_set_string(object, "ipaddress", ip->address);
    json_set_string(object, "networkid", ip->network != NULL ? ip->network->id : SIM_INTERNET);
    json_set_string(object, "projectid", ip->other_project ? SIM_PROJECT "2" : SIM_PROJECT);
    json_set_string(object, "type", ip->is_static ? "static" : "ephemeral");
    json *tags = json_ensure_array(object, "tags");
    for (int bit = 0; bit < SIM_TAGS; bit++)
        if (ip->tags & (1U << bit))
            json_append_string(tags, sim->tag_texts[bit]);
    store(sim, "ips", object);
}

static void store_network(struct sim *sim, const struct sim_network *network)
{
    SCOPED_ARENA(arena);
    json *object = json_new_object(arena);
    json_set_string(object, "id", network->id);
    json_set_string(object, "projectid", network->other_project ? SIM_PROJECT "2" : SIM_PROJECT);
    json_set_string(object, "partitionid", network->other_partition ? "there" : SIM_PARTITION);
    json_set_bool(object, "shared", network->shared);
    json_set_bool(object, "underlay", network->underlay);
    if (network->is_newer)
        json_set_string(object, "created", time_format(arena, sim->now + SECONDS(1)));
    for (int family = 0; family <= network->dual_stack; family++)
        json_append_string(json_ensure_array(object, "prefixes"), network->prefixes[family]);
    json *labels = json_ensure_object(object, "labels");
    if (network->label != SIM_NOBODY)
        json_put_string(labels, ID_KEY, sim->clusters[network->label].id);
    if (network->keep)
        json_put_string(labels, KEEP_MARK, "");
    store(sim, "networks", object);
}

static void name_clusters(struct sim *sim)
{
    const char *ids[SIM_CLUSTERS] = {"c1", "c10", "c", "C1", "xc1", "c1.c1"};
    const int shift = sim_below(sim, SIM_CLUSTERS);
    const char **text = sim->tag_texts;
    for (int cluster = 0; cluster < SIM_CLUSTERS; cluster++) {
        const char *id = sim->clusters[cluster].id = ids[(cluster + shift) % SIM_CLUSTERS];
        *text++ = text_format(sim->arena, ID_KEY "/namespace/service=%s/c1/c10", id);
        *text++ = text_format(sim->arena, ID_KEY "/namespace/service=%s/default/web", id);
        *text++ = text_format(sim->arena, ID_KEY "%s=%s", sim_chance(sim, 70) ? "/egress" : "", id);
    }
    *text++ = KEEP_MARK;
    *text++ = "metal-teardown.dev/kep=true";
    *text++ = "machine.metal-stack.io/id=elsewhere";
    *text++ = text_format(sim->arena, ID_KEY "entity=%s", sim->clusters[0].id);
    *text++ = text_format(sim->arena, "note=" ID_KEY "=%s", sim->clusters[1].id);
    *text = "metal-teardown.devil/keep=true";
}

static unsigned one_of(struct sim *sim, unsigned bits)
{
    for (;;) {
        const unsigned bit = 1U << sim_below(sim, SIM_TAGS);
        if (bits & bit)
            return bit;
    }
}

#define DYING_CLAIMS ((1U << (SIM_DYING * SIM_SPELLINGS)) - 1)
#define LIVE_CLAIMS (SIM_ANY_CLAIM & ~DYING_CLAIMS)

/* Each of these has that chance in a hundred of getting on the address. */
static void allocate_ip(struct sim *sim, struct sim_ip *ip, int dying_claim, int live_claim)
{
    const struct {
        unsigned bits;
        int percent;
    } draws[] = {
        {DYING_CLAIMS, dying_claim}, {DYING_CLAIMS, dying_claim / 2},
        {LIVE_CLAIMS, live_claim},   {SIM_KEEP_MARKS, 7},
        {SIM_MACHINE_TAG, 7},        {SIM_PLAIN_TAGS, 30},
    };
    ip->tags = 0;
    for (size_t i = 0; i < COUNT_OF(draws); i++)
        if (sim_chance(sim, draws[i].percent))
            ip->tags |= one_of(sim, draws[i].bits);
    ip->exists = true;
    ip->is_static = sim_chance(sim, 15);
    ip->other_project = sim_chance(sim, 8);
    store_ip(sim, ip);
}

static void build_network(struct sim *sim, int index)
{
    struct sim_network *network = &sim->networks[index];
    network->id = text_format(sim->arena, "net-%d", index);
    network->prefixes[0] = text_format(sim->arena, "10.0.%d.0/24", index);
    network->prefixes[1] = text_format(sim->arena, "2001:db8:%d::/64", index + 1);
    network->access.writer = network->label = SIM_NOBODY;
    network->dual_stack = sim_chance(sim, 50);
    network->exists = sim_chance(sim, index < SIM_DYING ? 90 : 40);
    if (!network->exists)
        return;
    if (sim_chance(sim, index < SIM_DYING ? 70 : 25))
        network->label = sim_chance(sim, 80) ? index % SIM_DYING : sim_below(sim, SIM_CLUSTERS);
    network->shared = sim_chance(sim, 15);
    network->keep = sim_chance(sim, 7);
    network->other_project = sim_chance(sim, 5);
    network->other_partition = sim_chance(sim, 5);
    network->underlay = sim_chance(sim, 3);
    network->has_live_user = sim_chance(sim, 7);
    if (network->label != SIM_NOBODY && !network->other_project)
        sim->clusters[network->label].had_labelled_network = true;
    store_network(sim, network);
}

static void build_ip(struct sim *sim, int index)
{
    struct sim_ip *ip = &sim->ips[index];
    ip->access.writer = SIM_NOBODY;
    if (index < SIM_PUBLIC_ADDRESSES) {
        ip->address =
            text_format(sim->arena, index % 4 ? "203.0.113.%d" : "2001:db8::%d", index + 1);
        if (sim_chance(sim, 85))
            allocate_ip(sim, ip, 80, 20);
        return;
    }
    const int network = (index - SIM_PUBLIC_ADDRESSES) / SIM_ADDRESSES_PER_NETWORK;
    ip->network = &sim->networks[network];
    ip->address = ip->network->dual_stack && sim_chance(sim, 60)
                      ? text_format(sim->arena, "2001:db8:%d::%d", network + 1, index)
                      : text_format(sim->arena, "10.0.%d.%d", network, index);
    if (ip->network->exists && sim_chance(sim, 30))
        allocate_ip(sim, ip, 40, 8);
}

/* Every cluster may have one, so that some stay for good under a look-alike id. */
static void build_machine(struct sim *sim, struct sim_cluster *cluster)
{
    SCOPED_ARENA(arena);
    const bool other_project = sim_chance(sim, 20);
    const char *key = sim_chance(sim, 50)
                          ? ID_KEY
                          : "metal-stack.infrastructure.cluster.x-k8s.io/cluster-resource";
    json *machine = json_new_object(arena);
    json_set_string(machine, "id", text_format(arena, "machine-%s", cluster->id));
    json_set_string(machine, "allocation.project", other_project ? SIM_PROJECT "2" : SIM_PROJECT);
    json_set_strings(machine, "tags", STRINGS(text_format(arena, "%s=%s", key, cluster->id)));
    cluster->has_machine = !other_project;
    store(sim, "machines", machine);
}

void sim_build(struct sim *sim)
{
    name_clusters(sim);
    json *internet = json_new_object(sim->arena);
    json_set_string(internet, "id", SIM_INTERNET);
    json_set_strings(internet, "prefixes", STRINGS("203.0.113.0/24", "2001:db8::/64"));
    store(sim, "networks", internet);
    for (int i = 0; i < SIM_NETWORKS; i++)
        build_network(sim, i);
    for (int i = 0; i < SIM_ADDRESSES; i++)
        build_ip(sim, i);
    for (int i = 0; i < SIM_CLUSTERS; i++)
        if (sim_chance(sim, 40))
            build_machine(sim, &sim->clusters[i]);
}

void sim_remove_machine(struct sim *sim, int cluster)
{
    if (!sim->clusters[cluster].has_machine)
        return;
    const char *id = text_format(sim->arena, "machine-%s", sim->clusters[cluster].id);
    sim->clusters[cluster].has_machine = false;
    mock_remove(sim->mock, MOCK_MACHINE, id);
    SIM_NOTE(sim, "%s leaves", id);
}

static void change_ip(struct sim *sim, struct sim_ip *ip)
{
    if (sim_chance(sim, 15))
        ip->is_static = true;
    else
        ip->tags ^= one_of(sim, LIVE_CLAIMS | SIM_KEEP_MARKS | SIM_MACHINE_TAG | SIM_PLAIN_TAGS);
    store_ip(sim, ip);
}

void sim_disturb_ip(struct sim *sim, struct sim_ip *ip)
{
    struct sim_network *network = ip->network;
    if (ip->stranded || (network != NULL && (!network->exists || network->half_freed)))
        return;
    sim->totals->of[SIM_NEIGHBOUR_CHANGES]++;
    note_race(&ip->access);
    if (ip->exists && sim_chance(sim, 70)) {
        change_ip(sim, ip);
        return;
    }
    if (ip->exists) {
        mock_remove(sim->mock, MOCK_IP, ip->address);
        SIM_NOTE(sim, "a neighbour frees %s", ip->address);
        ip->exists = false;
        ip->was_freed = true;
        if (sim_chance(sim, 40))
            return;
    }
    sim->totals->of[SIM_REALLOCATIONS] += ip->was_freed;
    if (network != NULL)
        note_race(&network->access);
    allocate_ip(sim, ip, 0, 50);
}

/* Marks it to be kept, or takes over the prefixes of one that has gone. */
void sim_disturb_network(struct sim *sim, struct sim_network *network)
{
    if (network->half_freed || (network->exists && network->is_newer))
        return;
    sim->totals->of[SIM_NEIGHBOUR_CHANGES]++;
    if (network->exists)
        network->keep = true;
    else
        *network = (struct sim_network){.id = text_format(sim->arena, "%s-next", network->id),
                                        .prefixes = {network->prefixes[0], network->prefixes[1]},
                                        .label = SIM_NOBODY,
                                        .exists = true,
                                        .dual_stack = network->dual_stack,
                                        .is_newer = true,
                                        .access.writer = SIM_NOBODY};
    store_network(sim, network);
}

struct sim_request sim_request_of(struct sim *sim, int cluster, const struct http_request *http)
{
    SCOPED_ARENA(arena);
    struct sim_request request = {.cluster = cluster,
                                  .writes = http->method != HTTP_GET &&
                                            !text_has_suffix(http->url, "/find"),
                                  .frees_ip = text_contains(http->url, "/ip/free/")};
    const char *id = text_replace(arena, strrchr(http->url, '/') + 1, "%3A", ":");
    json *body = NULL;
    struct error err;
    if (request.writes && http->body != NULL &&
        json_parse(arena, http->body, strlen(http->body), &body, &err))
        id = text_or(json_string(body, "ipaddress"), id);
    if (text_equal(id, SIM_INTERNET))
        request.pool = &sim->internet;
    for (struct sim_ip *ip = sim->ips; ip < sim->ips + SIM_ADDRESSES; ip++)
        if (text_equal(ip->address, id)) {
            request.id = ip->address;
            request.access = &ip->access;
            request.ip = ip;
            request.pool = sim_pool_of(sim, ip);
        }
    for (struct sim_network *net = sim->networks; net < sim->networks + SIM_NETWORKS; net++)
        if (text_equal(net->id, id)) {
            request.id = net->id;
            request.access = &net->access;
            request.network = net;
            request.pool = &net->pool;
        }
    return request;
}

struct sim_pool *sim_pool_of(struct sim *sim, const struct sim_ip *ip)
{
    return ip->network != NULL ? &ip->network->pool : &sim->internet;
}

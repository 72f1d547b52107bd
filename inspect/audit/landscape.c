#include "inspect/audit/landscape.h"

#include <strings.h>

#include "actuator/rules/tags.h"
#include "base/map.h"

struct reading {
    struct arena *arena;
    struct metal_client *metal;
    struct landscape_query query;
    struct landscape *landscape;
    struct map projects, networks; /* as sets of ids */
    struct metal_ip_filter theirs, lodgers;
};

static void reading_done(struct reading *reading)
{
    map_done(&reading->projects);
    map_done(&reading->networks);
}

static void note_unread(struct reading *reading, const struct error *err)
{
    strings_add(reading->arena, &reading->landscape->unread,
                text_copy(reading->arena, err->message));
}

/* A spreadsheet may have changed the case. */
static const char *find_project(struct strings known, const char *id)
{
    if (strings_contain(known, id))
        return id;
    FOR_EACH (one, known)
        if (strcasecmp(*one, id) == 0)
            return *one;
    return NULL;
}

static bool read_projects(struct reading *reading, struct error *err)
{
    struct arena *arena = reading->arena;
    struct strings known = {0}, *projects = &reading->landscape->projects;
    if (!metal_read_project_ids(metal_list_projects(reading->metal), arena, &known, err))
        return false;
    FOR_EACH (id, reading->query.projects) {
        const char *found = find_project(known, *id);
        if (found == NULL) {
            *projects = strings_copy(arena, STRINGS(*id));
            return FAIL(err, ERROR_NOT_FOUND, "%s has no project \"%s\"",
                        reading->landscape->endpoint, *id);
        }
        strings_add(arena, projects, found);
    }
    if (reading->query.projects.count == 0)
        *projects = known;
    FOR_EACH (id, *projects)
        map_put(&reading->projects, *id, reading);
    return true;
}

/* With all projects, also what a deleted project has left. */
static bool is_wanted(const struct reading *reading, const char *project)
{
    return reading->query.projects.count == 0 || map_get(&reading->projects, project) != NULL;
}

/* Every filter is a table scan, so for two projects one wide list is already cheaper. */
static const char *project_filter(const struct reading *reading)
{
    return reading->query.projects.count == 1 ? reading->landscape->projects.items[0] : NULL;
}

static bool is_theirs(struct metal_ip_filter *filter, const struct metal_ip *ip)
{
    return is_wanted(CONTAINER_OF(filter, struct reading, theirs), ip->project_id);
}

static bool is_lodger(struct metal_ip_filter *filter, const struct metal_ip *ip)
{
    const struct reading *reading = CONTAINER_OF(filter, struct reading, lodgers);
    return !is_wanted(reading, ip->project_id) &&
           map_get(&reading->networks, ip->network_id) != NULL;
}

static void add_network(struct reading *reading, const struct metal_network *network)
{
    if (is_wanted(reading, network->project_id) &&
        map_put(&reading->networks, network->id, reading) == NULL)
        VECTOR_PUSH(reading->arena, reading->landscape->networks, *network);
}

/* Returns the prefix, if a half-freed network has failed the list. */
static const char *find_networks(struct reading *reading, struct metal_query query)
{
    struct metal_networks found = {0};
    struct error err;
    const char *lost = NULL;
    if (!metal_read_networks(metal_find(reading->metal, METAL_NETWORK_FIND, query), reading->arena,
                             &found, &err)) {
        lost = metal_lost_prefix(reading->arena, &err);
        if (lost == NULL)
            note_unread(reading, &err);
    }
    FOR_EACH (network, found)
        add_network(reading, network);
    return lost;
}

static void note_broken(struct reading *reading, struct broken_network broken)
{
    if (broken.prefix == NULL)
        return;
    FOR_EACH (known, reading->landscape->broken)
        if (text_equal(known->prefix, broken.prefix)) {
            known->id = text_or(known->id, broken.id);
            known->cluster_id = text_or(known->cluster_id, broken.cluster_id);
            return;
        }
    VECTOR_PUSH(reading->arena, reading->landscape->broken, broken);
}

static void get_network(struct reading *reading, const char *id, const char *project)
{
    struct metal_network network;
    struct error err;
    if (metal_read_network(metal_get_network(reading->metal, id), reading->arena, &network, &err)) {
        add_network(reading, &network);
        return;
    }
    const char *lost = metal_lost_prefix(reading->arena, &err);
    note_broken(reading, (struct broken_network){lost, project, id, NULL});
    if (lost == NULL && err.kind != ERROR_NOT_FOUND)
        note_unread(reading, &err);
}

/* What points at a project's networks. */
struct leads {
    struct map cluster_ids, network_ids;
};

static void leads_done(struct leads *leads)
{
    map_done(&leads->cluster_ids);
    map_done(&leads->network_ids);
}

static void add_leads(struct leads *leads, struct strings cluster_ids, struct strings network_ids)
{
    FOR_EACH (id, cluster_ids)
        map_put(&leads->cluster_ids, *id, leads);
    FOR_EACH (id, network_ids)
        map_put(&leads->network_ids, *id, leads);
}

static void find_networks_one_by_one(struct reading *reading, const char *project)
{
    struct arena *arena = reading->arena;
    CLEANUP(leads_done) struct leads leads = {0};
    FOR_EACH (ip, reading->landscape->ips)
        if (text_equal(ip->project_id, project))
            add_leads(&leads, tags_claimants(arena, ip->tags), STRINGS(ip->network_id));
    FOR_EACH (machine, reading->landscape->machines)
        if (text_equal(machine->project_id, project))
            add_leads(&leads, machine_claimants(arena, machine), machine->network_ids);
    FOR_EACH (record, reading->query.records)
        if (text_equal(record->target.project_id, project))
            add_leads(&leads, target_ids(arena, &record->target), (struct strings){0});
    MAP_EACH (id, &leads.cluster_ids) {
        const struct metal_query query = {.project = project, .label = {CLUSTER_ID_KEY, id->key}};
        note_broken(reading,
                    (struct broken_network){find_networks(reading, query), project, NULL, id->key});
    }
    MAP_EACH (id, &leads.network_ids)
        if (map_get(&reading->networks, id->key) == NULL)
            get_network(reading, id->key, project);
}

static void go_around_broken_networks(struct reading *reading, const char *first_lost)
{
    struct landscape *landscape = reading->landscape;
    FOR_EACH (project, landscape->projects) {
        const char *lost = project_filter(reading) != NULL
                               ? first_lost
                               : find_networks(reading, (struct metal_query){.project = *project});
        if (lost == NULL)
            continue;
        note_broken(reading, (struct broken_network){.prefix = lost, .project_id = *project});
        find_networks_one_by_one(reading, *project);
        strings_add(reading->arena, &landscape->missed,
                    text_format(reading->arena,
                                "the half-freed network %s fails the list of project %s; missed "
                                "are its empty networks whose cluster has no address, machine or "
                                "record",
                                lost, *project));
    }
    if (reading->query.projects.count > 0)
        return;
    note_broken(reading, (struct broken_network){.prefix = first_lost, .project_id = ""});
    strings_add(reading->arena, &landscape->missed,
                "networks were listed by project, so those of no project were not checked for "
                "stranded addresses");
}

static void read_machines(struct reading *reading)
{
    struct metal_machines found = {0};
    struct error err;
    if (!metal_read_machines(FIND_MACHINES(reading->metal, .project = project_filter(reading)),
                             reading->arena, &found, &err))
        note_unread(reading, &err);
    FOR_EACH (machine, found)
        if (!text_is_empty(machine->project_id) && is_wanted(reading, machine->project_id))
            VECTOR_PUSH(reading->arena, reading->landscape->machines, *machine);
}

/* Those with fewer rows than IPAM counts, and by how many. */
static size_t find_strandings(struct reading *reading)
{
    struct landscape *landscape = reading->landscape;
    CLEANUP(map_done) struct map by_id = {0};
    landscape->strandings.count = 0;
    FOR_EACH (network, landscape->networks) {
        int64_t in_use = 0;
        if (!network->private_super && metal_network_addresses_in_use(network, &in_use))
            VECTOR_PUSH(reading->arena, landscape->strandings, (struct stranding){network, in_use});
    }
    FOR_EACH (stranding, landscape->strandings)
        map_put(&by_id, stranding->network->id, stranding);
    const struct metal_ips lists[] = {landscape->ips, landscape->lodgers};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        FOR_EACH (ip, lists[i]) {
            struct stranding *stranding = map_get(&by_id, ip->network_id);
            if (stranding != NULL)
                stranding->count--;
        }
    size_t kept = 0;
    FOR_EACH (stranding, landscape->strandings)
        if (stranding->count > 0)
            landscape->strandings.items[kept++] = *stranding;
    landscape->strandings.count = kept;
    return kept;
}

/* An address that was freed between the two lists only seems stranded, so IPAM is asked again. */
static void count_again(struct reading *reading, struct stranding *stranding)
{
    struct metal_network now;
    struct error err;
    int64_t before = 0, after = 0;
    if (!metal_read_network(metal_get_network(reading->metal, stranding->network->id),
                            reading->arena, &now, &err)) {
        stranding->count = 0;
        if (err.kind != ERROR_NOT_FOUND)
            note_unread(reading, &err);
    } else if (metal_network_addresses_in_use(stranding->network, &before) &&
               metal_network_addresses_in_use(&now, &after) && after < before) {
        stranding->count -= before - after;
    }
}

static void read_strandings(struct reading *reading)
{
    struct landscape *landscape = reading->landscape;
    struct error err;
    if (landscape->unread.count > 0 || find_strandings(reading) == 0)
        return;
    if (reading->query.projects.count > 0 &&
        !metal_read_ips(FIND_IPS(reading->metal, .project = NULL), reading->arena,
                        &reading->lodgers, &landscape->lodgers, &err)) {
        note_unread(reading, &err);
        landscape->strandings.count = 0;
        return;
    }
    find_strandings(reading);
    FOR_EACH (stranding, landscape->strandings)
        count_again(reading, stranding);
}

bool landscape_read(struct metal_client *metal, struct landscape_query query,
                    struct landscape *landscape, struct error *err)
{
    CLEANUP(reading_done)
    struct reading reading = {.arena = metal_client_context(metal)->arena,
                              .metal = metal,
                              .query = query,
                              .landscape = landscape,
                              .theirs = {is_theirs},
                              .lodgers = {is_lodger}};
    struct error trouble;
    *landscape = (struct landscape){.endpoint = endpoint_url(metal_client_visit(metal))};
    if (!read_projects(&reading, err))
        return false;
    const char *project = project_filter(&reading);
    query.progress("Listing networks");
    const char *lost = find_networks(&reading, (struct metal_query){.project = project});
    query.progress("Listing addresses");
    if (!metal_read_ips(FIND_IPS(metal, .project = project), reading.arena, &reading.theirs,
                        &landscape->ips, &trouble))
        note_unread(&reading, &trouble);
    /* After the addresses, so that a new machine's do not seem to have lost it. */
    query.progress("Listing machines");
    read_machines(&reading);
    if (lost != NULL) {
        query.progress("Listing networks around a half-freed one");
        go_around_broken_networks(&reading, lost);
    }
    read_strandings(&reading);
    return true;
}

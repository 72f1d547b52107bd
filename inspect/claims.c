#include "inspect/claims.h"

#include <arpa/inet.h>
#include <string.h>

#include "actuator/rules/tags.h"
#include "base/map.h"
#include "metalclient/api.h"

#define IPV4_BITS 32
#define IPV6_BITS 128

bool query_parse(struct arena *arena, const char *text, struct query *query, struct error *err)
{
    const bool is_ipv6 = text_contains(text, ":");
    const bool is_dotted = text_contains(text, ".") && text[strspn(text, "0123456789.")] == '\0';
    const char *slash = strchr(text, '/');
    *query = (struct query){QUERY_NETWORK_ID, text};
    if (!is_ipv6 && !is_dotted && slash == NULL)
        return true;

    const int family = is_ipv6 ? AF_INET6 : AF_INET;
    struct in6_addr bytes;
    char address[INET6_ADDRSTRLEN];
    int64_t bits = 0;
    if (inet_pton(family, text_slice(arena, text, strcspn(text, "/")), &bytes) != 1 ||
        inet_ntop(family, &bytes, address, sizeof(address)) == NULL ||
        (slash != NULL && (!text_to_integer(slash + 1, &bits) || bits < 0 ||
                           bits > (is_ipv6 ? IPV6_BITS : IPV4_BITS))))
        return FAIL(err, ERROR_INVALID, "\"%s\" is not a valid address or CIDR", text);
    *query = slash != NULL
                 ? (struct query){QUERY_PREFIX, text_format(arena, "%s/%d", address, (int)bits)}
                 : (struct query){QUERY_ADDRESS, text_copy(arena, address)};
    return true;
}

const char *claimant_state(const struct entry *entry)
{
    if (entry == NULL || entry_is_a_cleanup(entry))
        return "Unknown";
    return entry->is_gone ? "Deleted" : standing_is_live(entry->standing) ? "Live" : "Deleting";
}

const char *claimant_verdict(const struct claimant *claimant)
{
    if (claimant->shoot != NULL && (claimant->entry == NULL || claimant->entry->is_gone))
        return claimant->shoot_is_deleting ? "Deleting" : "Live";
    return claimant_state(claimant->entry);
}

struct search {
    struct site *site;
    struct arena *arena;
    struct roster roster;
    struct map by_id;
    struct query query;
    struct {
        VECTOR_OF(struct cluster);
    } clusters;
    struct lookup found;
};

static void note_unread(struct search *search, const char *what, const char *why)
{
    strings_add(search->arena, &search->site->unread,
                text_format(search->arena, "could not read %s: %s", what, why));
}

static void resolve_clusters(struct search *search)
{
    FOR_EACH (entry, search->roster) {
        if (entry->provider == NULL)
            continue;
        struct cluster cluster;
        struct error err;
        if (!provider_resolve(entry->provider, search->site->ctx, entry->key, &cluster, &err)) {
            if (err.kind != ERROR_NOT_FOUND)
                note_unread(search, entry->key, err.message);
        } else if (search->query.kind != QUERY_PROJECT ||
                   text_equal(cluster.target.project_id, search->query.text)) {
            VECTOR_PUSH(search->arena, search->clusters, cluster);
        }
    }
}

/* A cluster that is here wins over the records of earlier ones, and a newer record over an older.
 * Where two sites have it, the one on which it lives wins. */
static bool says_more(const struct entry *entry, const struct entry *known)
{
    if (known->is_gone)
        return !entry->is_gone || entry->since > known->since;
    return !entry->is_gone && entry->standing == STANDING_LIVE && known->standing != STANDING_LIVE;
}

static void index_ids(struct search *search)
{
    FOR_EACH (entry, search->roster)
        FOR_EACH (id, entry->ids) {
            const struct entry *known = map_get(&search->by_id, *id);
            if (!entry_is_a_cleanup(entry) && (known == NULL || says_more(entry, known)))
                map_put(&search->by_id, *id, entry);
        }
}

static void add_claimant(struct search *search, struct match *match, const char *id, const char *by)
{
    if (text_is_empty(id))
        return;
    const struct entry *entry = map_get(&search->by_id, id);
    FOR_EACH (known, match->claimants)
        if (text_equal(known->id, id))
            return;
    VECTOR_PUSH(search->arena, match->claimants,
                (struct claimant){.id = id, .by = by, .entry = entry});
}

static void add_address(struct search *search, const char *endpoint, const struct metal_ip *ip)
{
    struct match match = {.endpoint = endpoint, .ip = ip};
    const struct strings ids = tags_claimants(search->arena, ip->tags);
    FOR_EACH (id, ids)
        add_claimant(search, &match, *id, "tag");
    VECTOR_PUSH(search->arena, search->found.matches, match);
}

/* A node's address has only a machine tag. The machine's tags name the cluster, or else the node
 * network, whose label does. */
static void add_machine(struct search *search, struct metal_client *client, struct match *match,
                        const struct metal_machine *machine)
{
    struct arena *arena = search->arena;
    const struct strings ids = machine_claimants(arena, machine);
    VECTOR_PUSH(arena, match->machines, *machine);
    FOR_EACH (id, ids)
        add_claimant(search, match, *id, "machine");
    if (ids.count > 0)
        return;
    const struct strings network_ids = tags_claimants(arena, machine->tags);
    FOR_EACH (id, network_ids) {
        struct metal_network network;
        struct error err;
        if (metal_read_network(metal_get_network(client, *id), arena, &network, &err))
            add_claimant(search, match, metal_network_label(&network, CLUSTER_ID_KEY), "machine");
        else
            note_unread(search, "the machine's network", err.message);
    }
}

static void add_machines(struct search *search, struct metal_client *client, struct match *match)
{
    struct metal_machines found = {0};
    struct error err;
    match->machine_ids = ip_machine_ids(search->arena, match->ip);
    match->machines_are_unread =
        match->machine_ids.count > 0 &&
        !metal_read_machines(FIND_MACHINES(client, .network = match->ip->network_id), search->arena,
                             &found, &err);
    if (match->machines_are_unread)
        note_unread(search, "the address's machine", err.message);
    FOR_EACH (machine, found)
        if (strings_contain(match->machine_ids, machine->id) &&
            strings_contain(machine->network_ids, match->ip->network_id))
            add_machine(search, client, match, machine);
}

static void add_network(struct search *search, const char *endpoint,
                        const struct metal_network *network)
{
    struct match match = {.endpoint = endpoint, .network = network};
    add_claimant(search, &match, metal_network_label(network, CLUSTER_ID_KEY), "label");
    FOR_EACH (cluster, search->clusters) {
        const struct target *target = &cluster->target;
        if (!text_equal(target->project_id, network->project_id) ||
            !text_equal(target->partition_id, network->partition_id))
            continue;
        FOR_EACH (prefix, network->prefixes)
            if (strings_contain(target->node_cidrs, *prefix))
                add_claimant(search, &match, target->cluster_id, "node CIDR");
    }
    VECTOR_PUSH(search->arena, search->found.matches, match);
}

/* One half-freed network fails a find by project. The others can still be found by their label. */
static struct metal_networks find_networks_by_known_ids(struct search *search,
                                                        struct metal_client *client)
{
    struct strings ids = {0};
    FOR_EACH (match, search->found.matches)
        FOR_EACH (claimant, match->claimants)
            strings_add(search->arena, &ids, claimant->id);
    FOR_EACH (entry, search->roster)
        FOR_EACH (id, entry->ids)
            strings_add(search->arena, &ids, *id);
    struct metal_networks networks = {0};
    struct error err;
    FOR_EACH (id, ids) {
        const struct metal_label label = {CLUSTER_ID_KEY, *id};
        if (!metal_read_networks(
                FIND_NETWORKS(client, .project = search->query.text, .label = label), search->arena,
                &networks, &err))
            note_unread(search, text_format(search->arena, "the networks of %s", *id), err.message);
    }
    return networks;
}

static bool ask_project(struct search *search, struct metal_client *client, const char *endpoint,
                        struct error *err)
{
    struct arena *arena = search->arena;
    const char *project = search->query.text;
    struct metal_ips ips = {0};
    struct metal_networks networks = {0};
    if (!metal_read_ips(FIND_IPS(client, .project = project), arena, NULL, &ips, err))
        return false;
    FOR_EACH (ip, ips)
        if (text_equal(ip->project_id, project))
            add_address(search, endpoint, ip);
    if (!metal_read_networks(FIND_NETWORKS(client, .project = project), arena, &networks, err)) {
        if (metal_lost_prefix(arena, err) == NULL)
            return false;
        note_unread(search,
                    "all networks, since one is half-freed; only those labelled with an id that is "
                    "known here or claims an address are shown",
                    err->message);
        networks = find_networks_by_known_ids(search, client);
    }
    FOR_EACH (network, networks)
        if (text_equal(network->project_id, project))
            add_network(search, endpoint, network);
    return true;
}

/* True if metal-api answered, whether it has the resource or not. */
static bool ask(struct search *search, struct metal_access access, struct error *err)
{
    struct arena *arena = search->arena;
    const char *text = search->query.text;
    struct metal_client *client = NULL;
    if (!actuator_connect(&search->site->actuator, search->site->ctx, access, &client, err))
        return false;
    if (search->query.kind == QUERY_PROJECT) {
        if (!ask_project(search, client, access.endpoint, err))
            return false;
        VECTOR_PUSH(arena, search->found.answered, access);
    } else if (search->query.kind == QUERY_ADDRESS) {
        struct metal_ip *ip = ARENA_NEW(arena, struct metal_ip);
        if (!metal_read_ip(metal_get_ip(client, text), arena, ip, err))
            return err->kind == ERROR_NOT_FOUND;
        add_address(search, access.endpoint, ip);
        add_machines(search, client, &search->found.matches.items[search->found.matches.count - 1]);
    } else if (search->query.kind == QUERY_NETWORK_ID) {
        struct metal_network *network = ARENA_NEW(arena, struct metal_network);
        if (!metal_read_network(metal_get_network(client, text), arena, network, err))
            return err->kind == ERROR_NOT_FOUND;
        add_network(search, access.endpoint, network);
    } else {
        struct metal_networks networks = {0};
        if (!metal_read_networks(FIND_NETWORKS(client, .prefix = text), arena, &networks, err))
            return false;
        FOR_EACH (network, networks)
            if (strings_contain(network->prefixes, text))
                add_network(search, access.endpoint, network);
    }
    return true;
}

static bool has_credentials(const struct metal_access *access)
{
    return !text_is_empty(access->hmac_key) || !text_is_empty(access->token);
}

/* Tries its clusters' distinct credentials in turn, until one is not refused. */
static bool ask_endpoint(struct search *search, const char *endpoint, struct error *err)
{
    struct strings tried = {0};
    error_set(err, ERROR_INVALID, "no cluster's credentials for it can be read");
    FOR_EACH (cluster, search->clusters) {
        const struct metal_access *access = &cluster->access;
        const char *credential = text_or(access->hmac_key, access->token);
        if (!text_equal(access->endpoint, endpoint) || !has_credentials(access) ||
            strings_contain(tried, credential))
            continue;
        strings_add(search->arena, &tried, credential);
        if (ask(search, *access, err))
            return true;
        if (err->kind != ERROR_UNAUTHENTICATED && err->kind != ERROR_FORBIDDEN)
            return false;
    }
    return false;
}

static void find_mentions(struct search *search, const struct entry *entry)
{
    const struct query query = search->query;
    FOR_EACH (resource, entry->record->state.ledger.resources) {
        bool is_meant = text_equal(resource->id, query.text) ||
                        (query.kind == QUERY_PREFIX &&
                         strings_contain(entry->record->target.node_cidrs, query.text));
        FOR_EACH (match, search->found.matches)
            is_meant |= match->network != NULL && text_equal(match->network->id, resource->id);
        if (is_meant && resource->kind == (query.kind == QUERY_ADDRESS ? ITEM_IP : ITEM_NETWORK))
            VECTOR_PUSH(search->arena, search->found.mentions, (struct mention){entry, resource});
    }
}

struct lookup lookup_run(struct site *site, struct roster roster, struct query query)
{
    struct search search = {.site = site,
                            .arena = site->ctx->arena,
                            .roster = roster,
                            .query = query,
                            .found.query = query};
    index_ids(&search);
    const struct metal_access own = site->actuator.own_access;
    const bool has_own = !text_is_empty(own.endpoint);
    if (site->actuator.own_access_problem != NULL)
        note_unread(&search, "your own credentials", site->actuator.own_access_problem);
    if (!has_own || query.kind != QUERY_ADDRESS)
        resolve_clusters(&search);

    struct strings endpoints = {0};
    strings_add(search.arena, &endpoints, own.endpoint);
    FOR_EACH (cluster, search.clusters)
        if (!has_own)
            strings_add(search.arena, &endpoints, cluster->access.endpoint);
    search.found.is_complete = endpoints.count > 0;
    if (endpoints.count == 0)
        note_unread(&search, "metal-api",
                    "no cluster here leads to one; set METAL_API_URL and METAL_API_HMAC");
    FOR_EACH (endpoint, endpoints) {
        struct error err;
        if (has_own ? ask(&search, own, &err) : ask_endpoint(&search, *endpoint, &err))
            continue;
        search.found.is_complete = false;
        note_unread(&search, *endpoint, err.message);
    }
    FOR_EACH (entry, roster)
        if (entry->record != NULL && query.kind != QUERY_PROJECT)
            find_mentions(&search, entry);
    map_done(&search.by_id);
    return search.found;
}

const struct metal_machine *match_machine(const struct match *match, const char *id)
{
    FOR_EACH (machine, match->machines)
        if (text_equal(machine->id, id))
            return machine;
    return NULL;
}

bool lookup_check_found(const struct lookup *lookup, struct error *err)
{
    if (lookup->matches.count > 0)
        return true;
    if (!lookup->is_complete)
        return FAIL(err, ERROR_UNREACHABLE, "cannot tell whether metal-api has %s",
                    lookup->query.text);
    return lookup->mentions.count > 0 ||
           FAIL(err, ERROR_NOT_FOUND, "neither metal-api nor a record knows %s",
                lookup->query.text);
}

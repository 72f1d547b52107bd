/* /v1/network, with IPAM's view of each prefix. */
#include <inttypes.h>
#include <stdlib.h>

#include "tests/mock/model.h"

#define RELEASE_FAILED "error releasing child prefix in ipam: "

struct ranges {
    VECTOR_OF(struct prefix);
};

static struct records search(const struct operation *op, enum mock_kind kind, struct strings terms)
{
    return table_search(&op->mock->tables[kind], op->arena, terms);
}

/* IPAM knows prefixes, not networks: one that was released may since belong to another. */
static const struct record *holder_of(const struct operation *op, const struct record *network,
                                      const struct network_prefix *prefix)
{
    if (!prefix->released)
        return network;
    struct records holders =
        search(op, MOCK_NETWORK, STRINGS(filter_holder_term(op->arena, prefix->range.cidr)));
    return holders.count == 0 ? NULL : holders.items[0];
}

/* Rows and stranded addresses. A network's only prefix of a family has all of that family. */
static size_t addresses_in(const struct operation *op, const struct record *holder,
                           const struct prefix *range)
{
    size_t siblings = 0, count = 0;
    FOR_EACH (prefix, holder->prefixes)
        siblings += prefix->range.family == range->family;
    const char *term = filter_usage_term(op->arena, holder->id, range->family);
    const enum mock_kind kinds[] = {MOCK_IP, MOCK_STRANDED};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (siblings == 1) {
            count += table_count(&op->mock->tables[kinds[i]], term);
            continue;
        }
        struct records addresses = search(op, kinds[i], STRINGS(term));
        FOR_EACH (address, addresses)
            count += prefix_contains(range, (*address)->address);
    }
    return count;
}

/* Sets *usage to NULL if the network has no prefix of this family. */
static bool measure(const struct operation *op, const struct record *network, enum family family,
                    const char **usage, struct mock_reply *refusal)
{
    uint64_t available = 0, used = 0;
    FOR_EACH (prefix, network->prefixes) {
        if (prefix->range.family != family)
            continue;
        const struct record *holder = holder_of(op, network, prefix);
        const char *cidr = prefix->range.cidr, *why = ipam_read_failure(op->ipam);
        if (why != NULL || holder == NULL) {
            *refusal = reply_error(
                op->arena, 422, "prefix usage for cidr:%s not found %s", cidr,
                text_or(why,
                        text_format(op->arena, "not_found: NotFound prefix %s not found", cidr)));
            return false;
        }
        address_number span = prefix->range.last - prefix->range.first;
        available += span >= INT32_MAX ? INT32_MAX : (uint64_t)span + 1;
        used += (family == FAMILY_IPV4 ? 2U : 1U) + addresses_in(op, holder, &prefix->range);
    }
    *usage = available == 0 ? NULL
                            : text_format(op->arena,
                                          "{\"available_ips\":%" PRIu64 ",\"used_ips\":%" PRIu64
                                          ",\"available_prefixes\":0,\"used_prefixes\":0}",
                                          available, used);
    return true;
}

static void print_with_usage(struct buffer *out, const struct record *network, const char *ipv4,
                             const char *ipv6)
{
    buffer_append(out, network->text, network->length - 1);
    buffer_format(out, ",\"usage\":%s,\"consumption\":{",
                  text_or(ipv4, "{\"available_ips\":0,\"used_ips\":0,"
                                "\"available_prefixes\":0,\"used_prefixes\":0}"));
    buffer_format(out, "\"ipv4\":%s,\"ipv6\":%s}}", text_or(ipv4, "null"), text_or(ipv6, "null"));
}

static bool print_network(const struct operation *op, struct buffer *out,
                          const struct record *network, struct mock_reply *refusal)
{
    const char *ipv4 = NULL, *ipv6 = NULL;
    if (!measure(op, network, FAMILY_IPV4, &ipv4, refusal) ||
        !measure(op, network, FAMILY_IPV6, &ipv6, refusal))
        return false;
    print_with_usage(out, network, ipv4, ipv6);
    return true;
}

static struct mock_reply reply_network(const struct operation *op, int status,
                                       const struct record *network)
{
    SCOPED_BUFFER(body);
    struct mock_reply refusal;
    return print_network(op, &body, network, &refusal) ? reply_buffer(op->arena, status, &body)
                                                       : refusal;
}

struct mock_reply networks_get(const struct operation *op)
{
    const struct record *network = table_get(&op->mock->tables[MOCK_NETWORK], op->id);
    return network == NULL ? reply_not_found(op, "network", op->id)
                           : reply_network(op, 200, network);
}

struct mock_reply networks_find(const struct operation *op)
{
    struct records found = {0};
    struct mock_reply refusal;
    if (!operation_search(op, MOCK_NETWORK, NULL, &found, &refusal))
        return refusal;
    SCOPED_BUFFER(body);
    buffer_add(&body, "[");
    FOR_EACH (network, found) {
        if (network != found.items)
            buffer_add(&body, ",");
        if (!print_network(op, &body, *network, &refusal))
            return refusal;
    }
    buffer_add(&body, "]");
    return reply_buffer(op->arena, 200, &body);
}

/* Replaces the holder's record. */
static void mark_released(const struct operation *op, const struct record *holder, const char *cidr)
{
    json *network = object_json(op->arena, holder);
    json_append_string(json_ensure_array(network, "released_prefixes"), cidr);
    struct draft draft;
    struct error err;
    if (!object_draft(op->mock, op->arena, MOCK_NETWORK, network, &draft, &err))
        abort();
    object_commit(op->mock, &draft);
}

static bool release_prefix(const struct operation *op, const struct record *network,
                           const struct network_prefix *prefix, struct mock_reply *refusal)
{
    const char *cidr = prefix->range.cidr;
    const struct record *holder = holder_of(op, network, prefix);
    size_t used = holder == NULL ? 0 : addresses_in(op, holder, &prefix->range);
    const char *why = NULL;
    if (op->ipam != MOCK_IPAM_UP)
        why = ipam_read_failure(op->ipam);
    else if (holder == NULL)
        why = text_format(op->arena, "not_found: NotFound prefix:%s not found: no rows", cidr);
    else if (text_is_empty(holder->parent_id))
        why = text_format(op->arena, "invalid_argument: prefix %s is no child prefix", cidr);
    else if (used == 1 && prefix->range.family == FAMILY_IPV6)
        why = text_format(op->arena,
                          "invalid_argument: unable to delete child prefix:\"%s\" :prefix %s has "
                          "ips, delete prefix not possible",
                          cidr, cidr);
    else if (used > 0)
        why = text_format(op->arena, "invalid_argument: prefix %s has ips, deletion not possible",
                          cidr);
    else
        mark_released(op, holder, cidr);
    if (why != NULL)
        *refusal = reply_error(op->arena, 422, RELEASE_FAILED "%s", why);
    return why == NULL;
}

/* Prefix by prefix with no way back: this is how a network ends up half freed. */
struct mock_reply networks_free(const struct operation *op)
{
    const struct table *networks = &op->mock->tables[MOCK_NETWORK];
    struct record *network = table_get(networks, op->id);
    if (network == NULL)
        return reply_not_found(op, "network", op->id);
    for (size_t i = 0; i < network->prefixes.count; i++) {
        struct mock_reply refusal;
        if (!release_prefix(op, network, &network->prefixes.items[i], &refusal))
            return refusal;
        network = table_get(networks, op->id);
    }
    SCOPED_BUFFER(body);
    print_with_usage(&body, network, NULL, NULL);
    object_remove(op->mock, MOCK_NETWORK, network);
    return reply_buffer(op->arena, 200, &body);
}

static int compare_starts(const void *left, const void *right)
{
    const struct prefix *one = left, *other = right;
    return (one->first > other->first) - (one->first < other->first);
}

static struct ranges taken_ranges(const struct operation *op, const struct record *parent,
                                  enum family family)
{
    struct ranges taken = {0};
    struct records children =
        search(op, MOCK_NETWORK, STRINGS(filter_term(op->arena, "parentnetworkid", parent->id)));
    FOR_EACH (child, children)
        FOR_EACH (prefix, (*child)->prefixes)
            if (!prefix->released && prefix->range.family == family)
                VECTOR_PUSH(op->arena, taken, prefix->range);
    if (taken.count > 1)
        qsort(taken.items, taken.count, sizeof *taken.items, compare_starts);
    return taken;
}

/* The lowest free child prefix, or NULL. */
static const char *carve(const struct operation *op, const struct record *parent,
                         enum family family, int64_t length)
{
    if (length < 1 || length > family_bits(family))
        return NULL;
    address_number span = family_span(family, (int)length);
    struct ranges taken = taken_ranges(op, parent, family);
    FOR_EACH (prefix, parent->prefixes) {
        const struct prefix *pool = &prefix->range;
        address_number first = pool->first;
        FOR_EACH (range, taken)
            if (range->first <= first + span && range->last >= first)
                first = (range->last | span) + 1;
        if (pool->family == family && first >= pool->first && first + span <= pool->last)
            return text_format(op->arena, "%s/%" PRId64,
                               address_format(op->arena, (struct address){family, first}), length);
    }
    return NULL;
}

static int64_t child_length(const struct operation *op, const struct record *parent,
                            enum family family)
{
    const char *name = family_name(family);
    int64_t length = json_integer(json_member(op->body, "length"), name);
    if (length == 0)
        length =
            json_integer(json_at(object_json(op->arena, parent), "defaultchildprefixlength"), name);
    if (length == 0)
        length = family == FAMILY_IPV4 ? 22 : 64;
    return length;
}

/* One for each wanted family, in the order in which the parent lists them. */
static bool carve_prefixes(const struct operation *op, const struct record *parent,
                           struct strings *cidrs)
{
    const char *wanted = json_string(op->body, "addressfamily");
    bool carved[] = {[FAMILY_IPV4] = false, [FAMILY_IPV6] = false};
    FOR_EACH (prefix, parent->prefixes) {
        enum family family = prefix->range.family;
        if (carved[family] || !(text_is_empty(wanted) || text_equal(wanted, family_name(family))))
            continue;
        carved[family] = true;
        const char *cidr = carve(op, parent, family, child_length(op, parent, family));
        if (cidr == NULL)
            return false;
        VECTOR_PUSH(op->arena, *cidrs, cidr);
    }
    return cidrs->count > 0;
}

struct mock_reply networks_allocate(const struct operation *op)
{
    const char *partition = json_string(op->body, "partitionid");
    if (text_is_empty(partition) || text_is_empty(json_string(op->body, "projectid")))
        return reply_error(op->arena, 400, "partitionid and projectid should not be empty");
    struct mock_reply refusal;
    if (!operation_check_project(op, &refusal))
        return refusal;
    struct records parents =
        search(op, MOCK_NETWORK,
               STRINGS("privatesuper=true", filter_term(op->arena, "partitionid", partition)));
    if (parents.count == 0)
        return reply_error(op->arena, 400, "no supernetwork found in partition %s", partition);
    const struct record *parent = parents.items[0];
    if (op->ipam != MOCK_IPAM_UP && parent->prefixes.count > 0) {
        const char *pool = parent->prefixes.items[0].range.cidr;
        return reply_error(op->arena, 422,
                           "cannot allocate free child prefix in ipam: error creating new prefix "
                           "from:%s in ipam: %s",
                           pool, ipam_acquire_failure(op->arena, op->ipam, pool));
    }
    struct strings cidrs = {0};
    if (!carve_prefixes(op, parent, &cidrs))
        return reply_error(op->arena, 422, "no prefix found in network %s", parent->id);

    const char *id = NULL;
    do
        id = object_new_id(op->mock, op->arena);
    while (table_get(&op->mock->tables[MOCK_NETWORK], id) != NULL);
    json *network = json_new_object(op->arena);
    operation_take(op, network,
                   STRINGS("name", "description", "partitionid", "projectid", "labels", "shared",
                           "nat", "destinationprefixes"));
    json_set_string(network, "id", id);
    json_set_string(network, "parentnetworkid", parent->id);
    json_set_strings(network, "prefixes", cidrs);
    json_set_integer(network, "vrf", (int64_t)op->mock->ids_issued);
    json_set_string(network, "created", time_format(op->arena, op->now));
    const struct record *stored = operation_store(op, MOCK_NETWORK, network, &refusal);
    return stored == NULL ? refusal : reply_network(op, 201, stored);
}

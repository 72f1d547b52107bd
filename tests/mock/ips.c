/* /v1/ip */
#include <stdlib.h>
#include <string.h>

#include "tests/mock/model.h"

static struct record *ip_at(const struct operation *op, const char *address)
{
    return table_get(&op->mock->tables[MOCK_IP], address);
}

static const struct network_prefix *prefix_around(const struct record *network,
                                                  struct address address)
{
    if (network == NULL)
        return NULL;
    FOR_EACH (prefix, network->prefixes)
        if (prefix_contains(&prefix->range, address))
            return prefix;
    return NULL;
}

static const struct network_prefix *prefix_of(const struct operation *op, const struct record *ip)
{
    return prefix_around(table_get(&op->mock->tables[MOCK_NETWORK], ip->network_id), ip->address);
}

struct mock_reply ips_find(const struct operation *op)
{
    struct records found = {0}, inside = {0};
    struct mock_reply refusal;
    if (!operation_search(op, MOCK_IP, NULL, &found, &refusal))
        return refusal;
    const json *cidr = json_member(op->body, "networkprefix");
    if (op->ignores_filter || !json_is_string(cidr))
        return reply_records(op->arena, found);
    FOR_EACH (ip, found) {
        const struct network_prefix *prefix = prefix_of(op, *ip);
        if (prefix != NULL && text_equal(prefix->range.cidr, json_string(cidr, "")))
            VECTOR_PUSH(op->arena, inside, *ip);
    }
    return reply_records(op->arena, inside);
}

struct mock_reply ips_get(const struct operation *op)
{
    const struct record *ip = ip_at(op, op->id);
    return ip == NULL ? reply_not_found(op, "ip", op->id) : reply_text(op->arena, 200, ip->text);
}

static bool is_ip_type(const char *type)
{
    return text_equal(type, "static") || text_equal(type, "ephemeral");
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Tags are stored sorted and without repeats. */
static struct mock_reply store(const struct operation *op, json *changes, int status)
{
    struct strings given = {0}, tags = {0};
    struct error err;
    if (!json_read_strings(op->arena, changes, "tags", &given, &err))
        return reply_error(op->arena, 400, "%s", err.message);
    FOR_EACH (tag, given)
        strings_add(op->arena, &tags, *tag);
    if (tags.count > 1)
        qsort((void *)tags.items, tags.count, sizeof *tags.items, compare_texts);
    json_set_strings(changes, "tags", tags);
    struct mock_reply refusal;
    const struct record *ip = operation_store(op, MOCK_IP, changes, &refusal);
    return ip == NULL ? refusal : reply_text(op->arena, status, ip->text);
}

struct mock_reply ips_update(const struct operation *op)
{
    const char *address = json_string(op->body, "ipaddress");
    const char *type = json_string(op->body, "type");
    const struct record *ip = ip_at(op, address);
    if (ip == NULL)
        return reply_not_found(op, "ip", address);
    json *changes = object_json(op->arena, ip);
    if (text_equal(type, "ephemeral") && text_equal(json_string(changes, "type"), "static"))
        return reply_error(op->arena, 400, "cannot change type of ip address from static to %s",
                           type);
    operation_take(op, changes, STRINGS("ipaddress", "name", "description", "tags"));
    if (is_ip_type(type))
        json_set_string(changes, "type", type);
    return store(op, changes, 200);
}

static const char *go_time(struct arena *arena, const char *time)
{
    return text_replace(arena, text_replace(arena, time, "T", " "), "Z", " +0000 +00:00");
}

static const char *go_quoted(struct arena *arena, struct strings texts)
{
    json *list = json_new_array(arena);
    FOR_EACH (text, texts)
        json_append_string(list, *text);
    struct strings quoted = {0};
    JSON_EACH (text, list)
        VECTOR_PUSH(arena, quoted, json_print(arena, text));
    return strings_join(arena, quoted, " ");
}

/* As Go prints a struct with %q. */
static const char *printed_row(struct arena *arena, const struct record *ip, const char *cidr)
{
    const json *row = object_json(arena, ip);
    return text_format(
        arena, "{%s [%s] %s}",
        go_quoted(arena,
                  STRINGS(ip->id, json_string(row, "allocationuuid"), cidr,
                          json_string(row, "name"), json_string(row, "description"),
                          json_string(row, "projectid"), ip->network_id, json_string(row, "type"))),
        go_quoted(arena, json_strings(arena, row, "tags")),
        go_quoted(arena, STRINGS(go_time(arena, json_string(row, "created")),
                                 go_time(arena, json_string(row, "changed")))));
}

static struct mock_reply reply_unreleased(const struct operation *op, const struct record *ip,
                                          const struct network_prefix *prefix)
{
    const char *cidr = prefix == NULL ? "" : prefix->range.cidr;
    const char *row = printed_row(op->arena, ip, cidr);
    const char *why = ipam_read_failure(op->ipam);
    /* To IPAM, a prefix that it cannot read is one that does not exist. */
    if (op->ipam == MOCK_IPAM_DATABASE_DOWN || (why == NULL && prefix != NULL && prefix->released))
        return reply_error(op->arena, 404, "cannot release IP %s: NotFound ip not found", row);
    if (why == NULL)
        why = text_format(op->arena,
                          "invalid_argument: unable to release ip %s:OptimisticLockError: unable "
                          "to update prefix:%s",
                          ip->id, cidr);
    return reply_error(op->arena, 422, "cannot release IP %s: error release ip %s in prefix %s: %s",
                       row, ip->id, cidr, why);
}

struct mock_reply ips_free(const struct operation *op)
{
    struct record *ip = ip_at(op, op->id);
    if (ip == NULL)
        return reply_not_found(op, "ip", op->id);
    if (ip->has_machine_tag)
        return reply_error(op->arena, 400, "ip with machine scope can not be deleted");

    /* The row goes first, whatever IPAM then says. */
    struct mock_reply reply = reply_text(op->arena, 200, ip->text);
    const struct network_prefix *prefix = prefix_of(op, ip);
    if (prefix != NULL && prefix->released) {
        reply = reply_unreleased(op, ip, prefix);
    } else if (op->collides || op->ipam != MOCK_IPAM_UP) {
        json *stranded = json_new_object(op->arena);
        json_set_string(stranded, "ipaddress", ip->id);
        json_set_string(stranded, "networkid", ip->network_id);
        if (operation_store(op, MOCK_STRANDED, stranded, &reply) != NULL)
            reply = reply_unreleased(op, ip, prefix);
    }
    object_remove(op->mock, MOCK_IP, ip);
    return reply;
}

static bool is_taken(const struct operation *op, const char *address)
{
    return ip_at(op, address) != NULL ||
           table_get(&op->mock->tables[MOCK_STRANDED], address) != NULL;
}

/* A prefix's first address is reserved, and in IPv4 so is its last. */
static bool is_usable(const struct prefix *range, address_number number)
{
    return number > range->first && number <= range->last &&
           (number < range->last || range->family == FAMILY_IPV6);
}

/* The lowest one, so that a freed address goes to the very next tenant. */
static const char *next_address(const struct operation *op, const struct record *network)
{
    const char *family = json_string(op->body, "addressfamily");
    if (text_is_empty(family)) {
        family = "IPv6";
        FOR_EACH (prefix, network->prefixes)
            if (prefix->range.family == FAMILY_IPV4)
                family = "IPv4";
    }
    FOR_EACH (prefix, network->prefixes) {
        const struct prefix *range = &prefix->range;
        if (prefix->released || !text_equal(family_name(range->family), family))
            continue;
        if (prefix->taken_below <= range->first)
            prefix->taken_below = range->first + 1;
        for (; is_usable(range, prefix->taken_below); prefix->taken_below++) {
            const char *address =
                address_format(op->arena, (struct address){range->family, prefix->taken_below});
            if (!is_taken(op, address))
                return address;
        }
    }
    return NULL;
}

static bool reach_prefix(const struct operation *op, const struct network_prefix *prefix,
                         struct mock_reply *refusal)
{
    const char *why = ipam_acquire_failure(op->arena, op->ipam, prefix->range.cidr);
    if (why != NULL)
        *refusal = reply_error(op->arena, 422, "cannot allocate ip in prefix %s in ipam: %s",
                               prefix->range.cidr, why);
    return why == NULL;
}

static bool choose_address(const struct operation *op, const struct record *network,
                           const char **chosen, struct mock_reply *refusal)
{
    if (op->id == NULL) {
        if (network->prefixes.count > 0 && !reach_prefix(op, network->prefixes.items, refusal))
            return false;
        *chosen = next_address(op, network);
        if (*chosen == NULL)
            *refusal = reply_error(op->arena, 500,
                                   "Internal cannot allocate free ip in ipam, no ips left");
        return *chosen != NULL;
    }
    struct address address;
    const struct network_prefix *prefix =
        address_parse(op->id, &address) ? prefix_around(network, address) : NULL;
    if (prefix == NULL || prefix->released) {
        *refusal =
            reply_error(op->arena, 422, "specific ip not contained in any of the defined prefixes");
        return false;
    }
    if (!reach_prefix(op, prefix, refusal))
        return false;
    *chosen = address_format(op->arena, address);
    if (is_usable(&prefix->range, address.number) && !is_taken(op, *chosen))
        return true;
    *refusal = reply_error(op->arena, 409, "Conflict ip already allocated");
    return false;
}

struct mock_reply ips_allocate(const struct operation *op)
{
    const char *network_id = json_string(op->body, "networkid");
    const char *machine_id = json_string(op->body, "machineid");
    if (text_is_empty(network_id) || text_is_empty(json_string(op->body, "projectid")))
        return reply_error(op->arena, 400, "networkid and projectid should not be empty");
    const struct record *network = table_get(&op->mock->tables[MOCK_NETWORK], network_id);
    if (network == NULL)
        return reply_not_found(op, "network", network_id);
    const char *address = NULL;
    struct mock_reply refusal;
    if (!operation_check_project(op, &refusal) || !choose_address(op, network, &address, &refusal))
        return refusal;

    json *ip = json_new_object(op->arena);
    operation_take(op, ip, STRINGS("name", "description", "networkid", "projectid", "tags"));
    json_set_string(ip, "ipaddress", address);
    json_set_string(ip, "created", time_format(op->arena, op->now));
    if (is_ip_type(json_string(op->body, "type")))
        operation_take(op, ip, STRINGS("type"));
    if (!text_is_empty(machine_id))
        json_append_string(json_ensure_array(ip, "tags"),
                           text_format(op->arena, MACHINE_TAG "=%s", machine_id));
    return store(op, ip, 201);
}

/* /v1/ip */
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

static struct mock_reply store(const struct operation *op, json *changes, int status)
{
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
    if (text_equal(type, "ephemeral") &&
        text_equal(json_string(object_json(op->arena, ip), "type"), "static"))
        return reply_error(op->arena, 400, "cannot change type of ip address from static to %s",
                           type);
    json *changes = json_new_object(op->arena);
    operation_take(op, changes, STRINGS("ipaddress", "name", "description", "tags"));
    if (is_ip_type(type))
        json_set_string(changes, "type", type);
    return store(op, changes, 200);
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
    if (op->fails_in_ipam) {
        json *stranded = json_new_object(op->arena);
        json_set_string(stranded, "ipaddress", ip->id);
        json_set_string(stranded, "networkid", ip->network_id);
        if (operation_store(op, MOCK_STRANDED, stranded, &reply) != NULL)
            reply = reply_error(op->arena, 422,
                                "unable to release ip %s: OptimisticLockError: updating prefix did "
                                "not effect any row",
                                ip->id);
    } else if (prefix != NULL && prefix->released) {
        reply = reply_error(op->arena, 404, "NotFound prefix:%s not found", prefix->range.cidr);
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

static bool choose_address(const struct operation *op, const struct record *network,
                           const char **chosen, struct mock_reply *refusal)
{
    if (op->id == NULL) {
        *chosen = next_address(op, network);
        if (*chosen == NULL)
            *refusal = reply_error(op->arena, 422, "no ips left in network %s", network->id);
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
    if (!choose_address(op, network, &address, &refusal))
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

#include "metalclient/metal.h"

static bool read_text(struct arena *arena, const json *value, const char *path,
                      enum json_presence presence, const char **text, struct error *err)
{
    if (!json_read_string(value, path, presence, text, err))
        return false;
    *text = text_copy(arena, *text);
    return true;
}

millis metal_creation_time(const char *text)
{
    const millis time = time_or_zero(text);
    return time > 0 ? time : 0; /* Go's zero time lies before 1970 */
}

static bool read_created(const json *value, millis *created, struct error *err)
{
    const char *text = NULL;
    if (!json_read_string(value, "created", JSON_OPTIONAL, &text, err))
        return false;
    *created = metal_creation_time(text);
    return true;
}

bool metal_ip_decode_claims(struct arena *arena, const json *value, struct metal_ip *ip,
                            struct error *err)
{
    *ip = (struct metal_ip){0};
    if (!read_text(arena, value, "ipaddress", JSON_REQUIRED, &ip->address, err))
        return false;
    return (read_text(arena, value, "networkid", JSON_REQUIRED, &ip->network_id, err) &&
            read_text(arena, value, "projectid", JSON_REQUIRED, &ip->project_id, err) &&
            json_read_strings(arena, value, "tags", &ip->tags, err)) ||
           WRAP(err, "IP %s", ip->address);
}

bool metal_ip_decode(struct arena *arena, const json *value, struct metal_ip *ip, struct error *err)
{
    const char *type = NULL;
    if (!metal_ip_decode_claims(arena, value, ip, err))
        return false;
    if (!read_text(arena, value, "allocationuuid", JSON_OPTIONAL, &ip->allocation_uuid, err) ||
        !read_text(arena, value, "name", JSON_OPTIONAL, &ip->name, err) ||
        !json_read_string(value, "type", JSON_REQUIRED, &type, err) ||
        !read_created(value, &ip->created, err))
        return WRAP(err, "IP %s", ip->address);
    ip->is_static = text_equal(type, "static");
    return ip->is_static || text_equal(type, "ephemeral") ||
           FAIL(err, ERROR_MALFORMED, "IP %s: type \"%s\" is neither static nor ephemeral",
                ip->address, type);
}

void metal_ip_encode(const struct metal_ip *ip, json *object)
{
    json_set_string(object, "ipaddress", ip->address);
    json_set_string(object, "allocationuuid", ip->allocation_uuid);
    json_set_string(object, "name", ip->name);
    json_set_string(object, "networkid", ip->network_id);
    json_set_string(object, "projectid", ip->project_id);
    json_set_string(object, "type", ip->is_static ? "static" : "ephemeral");
    json_set_strings(object, "tags", ip->tags);
    json_set_time_micro(object, "created", ip->created);
}

struct metal_ip metal_ip_copy(struct arena *arena, const struct metal_ip *ip)
{
    struct metal_ip copy = *ip;
    copy.address = text_copy(arena, ip->address);
    copy.allocation_uuid = text_copy(arena, ip->allocation_uuid);
    copy.name = text_copy(arena, ip->name);
    copy.network_id = text_copy(arena, ip->network_id);
    copy.project_id = text_copy(arena, ip->project_id);
    copy.tags = strings_copy(arena, ip->tags);
    return copy;
}

static bool read_labels(struct arena *arena, const json *value, struct metal_labels *labels,
                        struct error *err)
{
    if (!json_read_object(value, "labels", JSON_OPTIONAL, &value, err))
        return false;
    JSON_EACH (label, value) {
        if (!json_is_string(label))
            return FAIL(err, ERROR_MALFORMED, "label %s is not a string", json_name(label));
        VECTOR_PUSH(arena, *labels,
                    (struct metal_label){text_copy(arena, json_name(label)),
                                         text_copy(arena, json_string(label, ""))});
    }
    return true;
}

bool metal_network_decode(struct arena *arena, const json *value, struct metal_network *network,
                          struct error *err)
{
    *network = (struct metal_network){0};
    if (!read_text(arena, value, "id", JSON_REQUIRED, &network->id, err))
        return false;
    return (read_text(arena, value, "name", JSON_OPTIONAL, &network->name, err) &&
            read_text(arena, value, "projectid", JSON_OPTIONAL, &network->project_id, err) &&
            read_text(arena, value, "partitionid", JSON_OPTIONAL, &network->partition_id, err) &&
            read_text(arena, value, "parentnetworkid", JSON_OPTIONAL, &network->parent_id, err) &&
            json_read_strings(arena, value, "prefixes", &network->prefixes, err) &&
            read_labels(arena, value, &network->labels, err) &&
            json_read_bool(value, "shared", &network->shared, err) &&
            json_read_bool(value, "privatesuper", &network->private_super, err) &&
            json_read_bool(value, "underlay", &network->underlay, err) &&
            json_read_integer(value, "consumption.ipv4.used_ips", JSON_OPTIONAL,
                              &network->used_ipv4, err) &&
            json_read_integer(value, "consumption.ipv6.used_ips", JSON_OPTIONAL,
                              &network->used_ipv6, err) &&
            read_created(value, &network->created, err)) ||
           WRAP(err, "network %s", network->id);
}

void metal_network_encode(const struct metal_network *network, json *object)
{
    json_set_string(object, "id", network->id);
    json_set_string(object, "name", network->name);
    json_set_string(object, "projectid", network->project_id);
    json_set_string(object, "partitionid", network->partition_id);
    json_set_string(object, "parentnetworkid", network->parent_id);
    json_set_strings(object, "prefixes", network->prefixes);
    FOR_EACH (label, network->labels)
        json_put_string(json_ensure_object(object, "labels"), label->key, label->value);
    json_set_bool(object, "shared", network->shared);
    json_set_bool(object, "privatesuper", network->private_super);
    json_set_bool(object, "underlay", network->underlay);
    json_set_integer(object, "consumption.ipv4.used_ips", network->used_ipv4);
    json_set_integer(object, "consumption.ipv6.used_ips", network->used_ipv6);
    json_set_time_micro(object, "created", network->created);
}

const char *metal_network_label(const struct metal_network *network, const char *key)
{
    FOR_EACH (label, network->labels)
        if (text_equal(label->key, key))
            return label->value;
    return NULL;
}

bool metal_network_addresses_in_use(const struct metal_network *network, int64_t *count)
{
    /* IPAM reserves the network address of each prefix, and the broadcast address in IPv4. */
    int64_t empty_ipv4 = 0, empty_ipv6 = 0;
    FOR_EACH (prefix, network->prefixes) {
        if (text_contains(*prefix, ":"))
            empty_ipv6 += 1;
        else
            empty_ipv4 += 2;
    }
    *count = network->used_ipv4 - empty_ipv4 + network->used_ipv6 - empty_ipv6;
    return network->prefixes.count > 0 && network->used_ipv4 >= empty_ipv4 &&
           network->used_ipv6 >= empty_ipv6;
}

static bool read_networks(struct arena *arena, const json *value, struct metal_machine *machine,
                          struct error *err)
{
    if (!json_read_array(value, "allocation.networks", JSON_OPTIONAL, &value, err))
        return false;
    JSON_EACH (network, value) {
        const char *id = NULL;
        if (!read_text(arena, network, "networkid", JSON_REQUIRED, &id, err))
            return false;
        strings_add(arena, &machine->network_ids, id);
        JSON_EACH (address, json_at(network, "ips"))
            strings_add(arena, &machine->addresses, text_copy(arena, json_string(address, "")));
    }
    return true;
}

bool metal_machine_decode(struct arena *arena, const json *value, struct metal_machine *machine,
                          struct error *err)
{
    *machine = (struct metal_machine){
        .name = text_copy(arena, json_string(value, "allocation.name")),
        .allocation_uuid = text_copy(arena, json_string(value, "allocation.allocationuuid")),
        .is_firewall = text_equal(json_string(value, "allocation.role"), "firewall"),
        .is_locked = text_equal(json_string(value, "state.value"), "LOCKED"),
    };
    const enum json_presence project =
        json_at(value, "allocation") != NULL ? JSON_REQUIRED : JSON_OPTIONAL;
    if (!read_text(arena, value, "id", JSON_REQUIRED, &machine->id, err))
        return false;
    return (read_text(arena, value, "allocation.project", project, &machine->project_id, err) &&
            json_read_strings(arena, value, "tags", &machine->tags, err) &&
            read_created(json_at(value, "allocation"), &machine->created, err) &&
            read_networks(arena, value, machine, err)) ||
           WRAP(err, "machine %s", machine->id);
}

void metal_machine_encode(const struct metal_machine *machine, json *object)
{
    json_set_string(object, "id", machine->id);
    json_set_strings(object, "tags", machine->tags);
    json_set_string(object, "state.value", machine->is_locked ? "LOCKED" : "");
    if (text_is_empty(machine->project_id))
        return;
    json_set_string(object, "allocation.name", machine->name);
    json_set_string(object, "allocation.project", machine->project_id);
    json_set_string(object, "allocation.role", machine->is_firewall ? "firewall" : "machine");
    FOR_EACH (id, machine->network_ids)
        json_set_string(json_append_object(json_ensure_array(object, "allocation.networks")),
                        "networkid", *id);
}

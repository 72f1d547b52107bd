#include "actuator/rules/inventory.h"

static const char *const source_names[SOURCE_COUNT] = {"machines", "networks", "ips", "neighbours"};

const struct inventory_network *inventory_network(const struct inventory *inventory, const char *id)
{
    FOR_EACH (entry, inventory->networks)
        if (text_equal(entry->network.id, id))
            return entry;
    return NULL;
}

const struct metal_ip *inventory_ip(const struct inventory *inventory, const char *address)
{
    FOR_EACH (ip, inventory->ips)
        if (text_equal(ip->address, address))
            return ip;
    return NULL;
}

struct strings inventory_address_users(const struct inventory *inventory, const char *address)
{
    FOR_EACH (named, inventory->named)
        if (text_equal(named->address, address))
            return named->users;
    return (struct strings){0};
}

void inventory_encode(const struct inventory *inventory, json *object)
{
    json *machines = json_ensure_array(object, "machines");
    FOR_EACH (machine, inventory->machines)
        metal_machine_encode(machine, json_append_object(machines));
    json *networks = json_ensure_array(object, "networks");
    FOR_EACH (entry, inventory->networks) {
        json *network = json_append_object(networks);
        metal_network_encode(&entry->network, network);
        json_set_strings(network, "users", entry->users);
        json_set_nonempty(network, "successor", entry->successor);
        json_set_strings(network, "machineIDs", entry->machine_ids);
        FOR_EACH (machine, entry->strangers)
            metal_machine_encode(machine,
                                 json_append_object(json_ensure_array(network, "strangers")));
    }
    json *ips = json_ensure_array(object, "ips");
    FOR_EACH (ip, inventory->ips)
        metal_ip_encode(ip, json_append_object(ips));
    FOR_EACH (named, inventory->named) {
        json *entry = json_append_object(json_ensure_array(object, "namedAddresses"));
        json_set_string(entry, "address", named->address);
        json_set_strings(entry, "users", named->users);
    }
    FOR_EACH (machine, inventory->allocated_elsewhere)
        metal_machine_encode(machine,
                             json_append_object(json_ensure_array(object, "allocatedElsewhere")));
    if (inventory->unread_machines.count > 0)
        json_set_strings(object, "unreadMachines", inventory->unread_machines);
    json_set_strings(object, "lostPrefixes", inventory->lost_prefixes);
    json_set_bool(object, "sawOwnNetwork", inventory->saw_own_network);
    json_set_bool(object, "mayHaveOwnNetwork", inventory->may_have_own_network);
    for (size_t source = 0; source < SOURCE_COUNT; source++) {
        const struct error *err = &inventory->errors[source];
        if (err->kind == ERROR_NONE)
            continue;
        json *entry =
            json_ensure_object(json_ensure_object(object, "errors"), source_names[source]);
        json_set_string(entry, "kind", error_kind_name(err->kind));
        json_set_string(entry, "message", err->message);
    }
}

static bool decode_machines(struct arena *arena, const json *list, struct metal_machines *machines,
                            struct error *err)
{
    JSON_EACH (item, list) {
        struct metal_machine machine;
        if (!metal_machine_decode(arena, item, &machine, err))
            return WRAP(err, "machines");
        VECTOR_PUSH(arena, *machines, machine);
    }
    return true;
}

static bool decode_named(struct arena *arena, const json *object, struct inventory *inventory,
                         struct error *err)
{
    const json *list = NULL;
    if (!json_read_array(object, "namedAddresses", JSON_OPTIONAL, &list, err))
        return false;
    JSON_EACH (item, list) {
        struct named_address named = {0};
        if (!json_read_string(item, "address", JSON_REQUIRED, &named.address, err) ||
            !json_read_strings(arena, item, "users", &named.users, err))
            return WRAP(err, "namedAddresses");
        named.address = text_copy(arena, named.address);
        VECTOR_PUSH(arena, inventory->named, named);
    }
    return true;
}

static bool decode_networks(struct arena *arena, const json *list, struct inventory *inventory,
                            struct error *err)
{
    JSON_EACH (item, list) {
        struct inventory_network entry = {.successor =
                                              text_copy(arena, json_string(item, "successor"))};
        const json *strangers = NULL;
        if (!metal_network_decode(arena, item, &entry.network, err) ||
            !json_read_array(item, "strangers", JSON_OPTIONAL, &strangers, err) ||
            !decode_machines(arena, strangers, &entry.strangers, err) ||
            !json_read_strings(arena, item, "users", &entry.users, err) ||
            !json_read_strings(arena, item, "machineIDs", &entry.machine_ids, err))
            return WRAP(err, "networks");
        VECTOR_PUSH(arena, inventory->networks, entry);
    }
    return true;
}

bool inventory_decode(struct arena *arena, const json *object, struct inventory *inventory,
                      struct error *err)
{
    const json *machines = NULL, *networks = NULL, *ips = NULL, *errors = NULL, *elsewhere = NULL;
    *inventory = (struct inventory){0};
    if (!json_read_array(object, "machines", JSON_REQUIRED, &machines, err) ||
        !json_read_array(object, "networks", JSON_REQUIRED, &networks, err) ||
        !json_read_array(object, "ips", JSON_REQUIRED, &ips, err) ||
        !json_read_object(object, "errors", JSON_OPTIONAL, &errors, err) ||
        !json_read_strings(arena, object, "lostPrefixes", &inventory->lost_prefixes, err) ||
        !json_read_bool(object, "sawOwnNetwork", &inventory->saw_own_network, err) ||
        !json_read_bool(object, "mayHaveOwnNetwork", &inventory->may_have_own_network, err) ||
        !decode_networks(arena, networks, inventory, err) ||
        !decode_machines(arena, machines, &inventory->machines, err) ||
        !json_read_array(object, "allocatedElsewhere", JSON_OPTIONAL, &elsewhere, err) ||
        !decode_machines(arena, elsewhere, &inventory->allocated_elsewhere, err) ||
        !json_read_strings(arena, object, "unreadMachines", &inventory->unread_machines, err) ||
        !decode_named(arena, object, inventory, err))
        return false;
    JSON_EACH (item, ips) {
        struct metal_ip ip;
        if (!metal_ip_decode(arena, item, &ip, err))
            return WRAP(err, "ips");
        VECTOR_PUSH(arena, inventory->ips, ip);
    }
    for (size_t source = 0; source < SOURCE_COUNT; source++) {
        const json *entry = json_member(errors, source_names[source]);
        if (entry != NULL)
            error_set(&inventory->errors[source], error_kind_from_name(json_string(entry, "kind")),
                      "%s", json_string(entry, "message"));
    }
    return true;
}

#include "providers/gardener/provision/internal.h"

#include "actuator/rules/tags.h"
#include "base/log.h"

#define RULES_PATH "spec.providerConfig.firewall.egressRules"

static const char *egress_tag(const struct provisioning *provisioning)
{
    return text_format(provisioning->ctx->arena, EGRESS_KEY "=%s",
                       provisioning->target->cluster_id);
}

static bool read_rules(struct arena *arena, const json *object, struct egress_changes *wanted,
                       struct error *err)
{
    const json *rules = NULL;
    if (!json_read_array(object, RULES_PATH, JSON_OPTIONAL, &rules, err))
        return false;
    JSON_EACH (rule, rules) {
        const char *network_id = NULL;
        struct strings addresses;
        if (!json_read_string(rule, "networkID", JSON_REQUIRED, &network_id, err) ||
            !json_read_strings(arena, rule, "ips", &addresses, err))
            return WRAP(err, RULES_PATH);
        FOR_EACH (address, addresses)
            VECTOR_PUSH(arena, *wanted, (struct egress_change){*address, network_id});
    }
    return true;
}

static bool check_usable(const struct provisioning *provisioning, const struct metal_ip *ip,
                         const char *network_id, struct error *err)
{
    const char *project_id = provisioning->target->project_id;
    if (!text_equal(ip->project_id, project_id) || !text_equal(ip->network_id, network_id))
        return FAIL(err, ERROR_INVALID, "egress IP %s is not in project %s and network %s",
                    ip->address, project_id, network_id);
    if (strings_contain(ip->tags, egress_tag(provisioning)))
        return true;
    if (!ip->is_static)
        return FAIL(err, ERROR_INVALID, "egress IP %s is not static", ip->address);
    FOR_EACH (tag, ip->tags)
        if (!is_keep_mark(*tag))
            return FAIL(err, ERROR_INVALID, "egress IP %s is already in use: it has the tag %s",
                        ip->address, *tag);
    return true;
}

static bool read_ip(const struct provisioning *provisioning, struct egress_change change,
                    struct metal_call *read, struct metal_ip *ip, struct error *err)
{
    if (metal_read_ip(read, provisioning->ctx->arena, ip, err))
        return change.network_id == NULL || check_usable(provisioning, ip, change.network_id, err);
    if (err->kind == ERROR_NOT_FOUND && change.network_id != NULL)
        error_set(err, ERROR_INVALID, "egress IP %s does not exist", change.address);
    return false;
}

bool egress_plan(const struct provisioning *provisioning, struct egress_changes *changes,
                 struct error *err)
{
    struct arena *arena = provisioning->ctx->arena;
    const char *tag = egress_tag(provisioning), *project_id = provisioning->target->project_id;
    struct egress_changes wanted = {0};
    if (!read_rules(arena, provisioning->resolved->cluster.source.object, &wanted, err)) {
        err->kind = ERROR_INVALID;
        return false;
    }
    struct strings kept = {0}; /* as metal-api spells them */
    FOR_EACH (want, wanted) {
        struct metal_ip ip;
        if (!read_ip(provisioning, *want, metal_get_ip(provisioning->metal, want->address), &ip,
                     err))
            return false;
        strings_add(arena, &kept, ip.address);
        if (!strings_contain(ip.tags, tag))
            VECTOR_PUSH(arena, *changes, (struct egress_change){ip.address, want->network_id});
    }
    struct metal_ips tagged = {0};
    if (!metal_read_ips(FIND_IPS(provisioning->metal, .project = project_id, .tag = tag), arena,
                        NULL, &tagged, err))
        return false;
    FOR_EACH (ip, tagged)
        if (text_equal(ip->project_id, project_id) && strings_contain(ip->tags, tag) &&
            !strings_contain(kept, ip->address))
            VECTOR_PUSH(arena, *changes, (struct egress_change){ip->address, NULL});
    return true;
}

/* The tags are replaced whole, so they are read again just before, under the address's lock. */
static bool apply_change(const struct provisioning *provisioning, struct egress_change change,
                         struct metal_call **read, struct error *err)
{
    const bool adds = change.network_id != NULL;
    const char *tag = egress_tag(provisioning), *verb = adds ? "tag" : "untag";
    CLEANUP(resource_lock_unlock) struct resource_lock lock = {0};
    struct metal_ip ip;
    if (provision_only_logs(provisioning, verb, change.address))
        return true;
    if (!resource_lock_try(provisioning->actuator->locks,
                           endpoint_url(metal_client_visit(provisioning->metal)), change.address,
                           &lock))
        return FAIL(err, ERROR_CONFLICT, "egress IP %s is being changed for another shoot",
                    change.address);
    const struct metal_call *late = *read;
    *read = metal_get_ip(provisioning->metal, change.address);
    if (!read_ip(provisioning, change, *read, &ip, err))
        return err->kind == ERROR_NOT_FOUND;
    if (strings_contain(ip.tags, tag) == adds ||
        !text_equal(ip.project_id, provisioning->target->project_id))
        return true;
    struct strings tags = {0};
    FOR_EACH (other, ip.tags)
        if (!text_equal(*other, tag))
            VECTOR_PUSH(provisioning->ctx->arena, tags, *other);
    if (adds)
        VECTOR_PUSH(provisioning->ctx->arena, tags, tag);
    const millis send_by = metal_call_good_until(*read, late);
    if (!metal_finish(metal_set_ip_tags(provisioning->metal, verb, &ip, tags, send_by), NULL, err))
        return false;
    LOG_INFO("changed an egress address", {"cluster", provisioning->target->cluster_id},
             {"id", change.address}, {"action", verb});
    return true;
}

static bool apply_in_time(const struct provisioning *provisioning, struct egress_change change,
                          struct error *err)
{
    struct metal_call *read = NULL;
    for (int looks = 1; !apply_change(provisioning, change, &read, err); looks++)
        if (err->kind != ERROR_EXPIRED || looks == METAL_MOST_LOOKS)
            return false;
    return true;
}

struct blockers egress_apply(const struct provisioning *provisioning, struct egress_changes changes)
{
    struct arena *arena = provisioning->ctx->arena;
    struct blockers failures = {0};
    struct error err;
    FOR_EACH (change, changes)
        if (!apply_in_time(provisioning, *change, &err))
            VECTOR_PUSH(arena, failures, blocker_from_metal_error(arena, change->address, &err));
    return failures;
}

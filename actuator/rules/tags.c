#include "actuator/rules/tags.h"

#include <string.h>

#define MACHINE_KEY "machine.metal-stack.io/id"

static const char *value_of(const char *tag)
{
    const char *equals = strchr(tag, '=');
    return equals != NULL ? equals + 1 : "";
}

static bool has_key(const char *tag, const char *key)
{
    return text_has_prefix(tag, key) && strcspn(tag, "=") == strlen(key);
}

const char *tag_key(struct arena *arena, const char *tag)
{
    return text_slice(arena, tag, strcspn(tag, "="));
}

bool is_keep_mark(const char *tag)
{
    return text_has_prefix(tag, KEEP_PREFIX);
}

/* False if the tag is not a claim. A claim with no value names nobody, but is still a claim. */
static bool tag_read_claim(const char *tag, struct claim *claim)
{
    if (!has_key(tag, CLUSTER_ID_KEY) && !text_has_prefix(tag, CLUSTER_ID_KEY "/"))
        return false;
    *claim = (struct claim){.id = value_of(tag), .length = strcspn(value_of(tag), "/")};
    return true;
}

static bool is_our_claim(const struct target *target, const char *tag)
{
    struct claim claim;
    return tag_read_claim(tag, &claim) && target_has_id(target, claim.id, claim.length);
}

struct ip_marks ip_marks_of(const struct target *target, const struct metal_ip *ip)
{
    struct ip_marks marks = {0};
    FOR_EACH (tag, ip->tags) {
        if (is_our_claim(target, *tag))
            marks.ours = true;
        else if (!marks.foreign && tag_read_claim(*tag, &marks.first_foreign))
            marks.foreign = true;
        else if (is_keep_mark(*tag))
            marks.keep = *tag;
        else if (text_has_prefix(*tag, MACHINE_KEY)) /* a prefix, as metal-api itself tests it */
            marks.machine_id = value_of(*tag);
    }
    return marks;
}

struct strings tags_without_our_claims(struct arena *arena, const struct target *target,
                                       struct strings tags)
{
    struct strings kept = {0};
    FOR_EACH (tag, tags)
        if (!is_our_claim(target, *tag))
            VECTOR_PUSH(arena, kept, *tag);
    return kept;
}

struct strings tags_claimants(struct arena *arena, struct strings tags)
{
    struct strings ids = {0};
    struct claim claim;
    FOR_EACH (tag, tags)
        if (tag_read_claim(*tag, &claim))
            strings_add(arena, &ids, text_slice(arena, claim.id, claim.length));
    return ids;
}

bool network_has_our_label(const struct target *target, const struct metal_network *network)
{
    const char *id = metal_network_label(network, CLUSTER_ID_KEY);
    return id != NULL && target_has_id(target, id, strlen(id));
}

static bool names_a_machines_cluster(const char *tag)
{
    return has_key(tag, CLUSTER_ID_KEY) || has_key(tag, CLUSTER_RESOURCE_KEY);
}

struct strings machine_claimants(struct arena *arena, const struct metal_machine *machine)
{
    struct strings ids = {0};
    FOR_EACH (tag, machine->tags)
        if (names_a_machines_cluster(*tag) &&
            !strings_contain(machine->network_ids, value_of(*tag)))
            strings_add(arena, &ids, value_of(*tag));
    return ids;
}

struct strings ip_machine_ids(struct arena *arena, const struct metal_ip *ip)
{
    struct strings ids = {0};
    FOR_EACH (tag, ip->tags)
        if (has_key(*tag, MACHINE_KEY))
            strings_add(arena, &ids, value_of(*tag));
    return ids;
}

struct strings target_machine_tags(struct arena *arena, const struct target *target)
{
    struct strings tags = {0};
    const struct strings ids = target_ids(arena, target);
    FOR_EACH (id, ids) {
        VECTOR_PUSH(arena, tags, text_format(arena, CLUSTER_ID_KEY "=%s", *id));
        VECTOR_PUSH(arena, tags, text_format(arena, CLUSTER_RESOURCE_KEY "=%s", *id));
    }
    return tags;
}

bool machine_is_ours(const struct target *target, const struct metal_machine *machine)
{
    if (!text_equal(machine->project_id, target->project_id))
        return false;
    FOR_EACH (tag, machine->tags)
        if (names_a_machines_cluster(*tag) &&
            target_has_id(target, value_of(*tag), strlen(value_of(*tag))))
            return true;
    return false;
}

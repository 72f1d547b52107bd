#include "actuator/rules/target.h"

#include <string.h>

static bool check_id(const char *id, struct error *err)
{
    if (text_is_empty(id))
        return FAIL(err, ERROR_INVALID, "the cluster id is empty");
    return (!text_contains(id, "/") && !text_has_control(id)) ||
           FAIL(err, ERROR_INVALID, "the cluster id holds a slash or a control character");
}

bool target_check(const struct target *target, struct error *err)
{
    FOR_EACH (alias, target->aliases)
        if (!check_id(*alias, err))
            return false;
    return check_id(target->cluster_id, err) &&
           (!text_is_empty(target->project_id) ||
            FAIL(err, ERROR_INVALID, "the project id is empty"));
}

struct strings target_ids(struct arena *arena, const struct target *target)
{
    struct strings ids = {0};
    strings_add(arena, &ids, target->cluster_id);
    FOR_EACH (alias, target->aliases)
        strings_add(arena, &ids, *alias);
    return ids;
}

static bool is_whole_id(const char *ours, const char *id, size_t length)
{
    return !text_is_empty(ours) && strlen(ours) == length && memcmp(ours, id, length) == 0;
}

bool target_has_id(const struct target *target, const char *id, size_t length)
{
    FOR_EACH (alias, target->aliases)
        if (is_whole_id(*alias, id, length))
            return true;
    return is_whole_id(target->cluster_id, id, length);
}

const struct skip *target_skip(const struct target *target, const char *id)
{
    FOR_EACH (skip, target->skips)
        if (text_equal(skip->id, id))
            return skip;
    return NULL;
}

char *target_key(struct arena *arena, const struct target *target)
{
    return text_format(arena, "%s/%s", text_or(target->source.namespace, ""),
                       text_or(target->source.name, ""));
}

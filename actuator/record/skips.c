#include "actuator/record/skips.h"

#include <string.h>

#include "kubeclient/object.h"

/* For all reasons together, since an object's annotations share 256 KiB. */
#define REASON_BYTES ((size_t)32 << 10)

struct skips skips_decode(struct arena *arena, const json *list)
{
    struct skips skips = {0};
    JSON_EACH (entry, list)
        VECTOR_PUSH(arena, skips,
                    (struct skip){text_copy(arena, json_string(entry, "id")),
                                  text_copy(arena, json_string(entry, "reason"))});
    return skips;
}

void skips_encode(struct skips skips, json *list)
{
    FOR_EACH (skip, skips) {
        json *entry = json_append_object(list);
        json_set_string(entry, "id", skip->id);
        json_set_string(entry, "reason", skip->reason);
    }
}

static struct skip *find(struct skips skips, const char *id)
{
    FOR_EACH (skip, skips)
        if (text_equal(skip->id, id))
            return skip;
    return NULL;
}

void skips_put(struct arena *arena, struct skips *skips, struct skip skip)
{
    struct skip *known = find(*skips, skip.id);
    if (known != NULL)
        *known = skip;
    else
        VECTOR_PUSH(arena, *skips, skip);
}

struct skips skips_without(struct arena *arena, struct skips skips, const char *id)
{
    struct skips rest = {0};
    FOR_EACH (skip, skips)
        if (!text_equal(skip->id, id))
            VECTOR_PUSH(arena, rest, *skip);
    return rest;
}

void skips_merge(struct arena *arena, struct skips *skips, struct skips more)
{
    FOR_EACH (skip, more)
        if (find(*skips, skip->id) == NULL)
            VECTOR_PUSH(arena, *skips, *skip);
}

const char *skips_annotation(struct arena *arena, struct skips skips, const char *source_uid,
                             const char *record_uid)
{
    if (skips.count == 0)
        return NULL;
    struct skips brief = {0};
    FOR_EACH (skip, skips)
        VECTOR_PUSH(
            arena, brief,
            (struct skip){skip->id, text_shorten(arena, skip->reason, REASON_BYTES / skips.count)});
    json *copy = json_new_object(arena);
    json_set_string(copy, "source", source_uid);
    json_set_string(copy, "record", record_uid);
    skips_encode(brief, json_ensure_array(copy, "skips"));
    return json_print(arena, copy);
}

struct skips skips_of_lost_record(struct arena *arena, const json *source, const char *record_uid)
{
    const char *text = kube_annotation(source, SKIPS_ANNOTATION);
    struct skips skips = {0};
    json *copy = NULL;
    struct error unreadable;
    if (!json_parse(arena, text, strlen(text), &copy, &unreadable) ||
        !text_equal(json_string(copy, "source"), kube_uid(source)) ||
        text_equal(json_string(copy, "record"), record_uid))
        return skips;
    /* A record would refuse an empty or repeated entry. */
    const struct skips all = skips_decode(arena, json_at(copy, "skips"));
    FOR_EACH (skip, all)
        if (!text_is_empty(skip->id))
            skips_put(arena, &skips, (struct skip){skip->id, text_or(skip->reason, "unknown")});
    return skips;
}

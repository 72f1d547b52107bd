#include "providers/internal.h"

#include "actuator/record/store.h"

uint64_t digest_paths(uint64_t digest, const json *object, struct strings paths)
{
    SCOPED_ARENA(arena);
    FOR_EACH (path, paths)
        digest = text_hash(digest, json_print(arena, json_at(object, *path)));
    return digest;
}

uint64_t digest_outside_metadata(const json *object, const char *own_finalizer,
                                 const char *own_annotation)
{
    uint64_t digest = digest_paths(TEXT_HASH_SEED, object,
                                   STRINGS("metadata.uid", "metadata.generation", "metadata.labels",
                                           "metadata.deletionTimestamp"));
    JSON_EACH (entry, json_at(object, "metadata.annotations"))
        if (!text_equal(json_name(entry), own_annotation) &&
            !text_equal(json_name(entry), STATE_ANNOTATION) &&
            !text_equal(json_name(entry), SKIPS_ANNOTATION))
            digest = text_hash(text_hash(digest, json_name(entry)), json_string(entry, ""));
    JSON_EACH (entry, json_at(object, "metadata.finalizers"))
        if (!text_equal(json_string(entry, ""), own_finalizer))
            digest = text_hash(digest, json_string(entry, ""));
    return digest;
}

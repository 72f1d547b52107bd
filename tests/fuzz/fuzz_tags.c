/* A cluster id, then one tag a line. An untag drops our claims and keeps every other tag in order.
 */
#include "actuator/rules/tags.h"
#include "tests/fuzz/target.h"

/* The rule once more, without the code under test. */
static bool claims_for(struct arena *arena, const char *tag, const char *id)
{
    const char *value = strchr(tag, '=');
    if (value == NULL || strchr(id, '/') != NULL ||
        !(text_has_prefix(tag, CLUSTER_ID_KEY "=") || text_has_prefix(tag, CLUSTER_ID_KEY "/")))
        return false;
    return text_equal(value + 1, id) || text_has_prefix(value + 1, text_format(arena, "%s/", id));
}

void fuzz(struct arena *arena, const char *text, size_t length)
{
    (void)length;
    const struct target target = {.cluster_id = text_or(take_line(arena, &text), "a"),
                                  .project_id = "p"};
    struct metal_ip ip = {0};
    while (*text != '\0') {
        const char *tag = take_line(arena, &text);
        VECTOR_PUSH(arena, ip.tags, tag);
    }
    const struct strings kept = tags_without_our_claims(arena, &target, ip.tags);
    size_t foreign = 0;
    FOR_EACH (tag, ip.tags)
        if (!claims_for(arena, *tag, target.cluster_id)) {
            PROPERTY(foreign < kept.count && text_equal(kept.items[foreign], *tag));
            foreign++;
        }
    PROPERTY(foreign == kept.count);

    const struct ip_marks before = ip_marks_of(&target, &ip);
    PROPERTY(before.ours == (kept.count < ip.tags.count));
    PROPERTY(before.ours == strings_contain(tags_claimants(arena, ip.tags), target.cluster_id));
    ip.tags = kept;
    const struct ip_marks after = ip_marks_of(&target, &ip);
    PROPERTY(!after.ours && after.foreign == before.foreign && after.keep == before.keep);
}

#include "cmd/kubectl-teardown/verbs.h"

#include "inspect/suggest.h"

/* clang-format off */
static const struct verb *const table[] = {
    &verb_list,
    &verb_explain,
    &verb_plan,
    &verb_whois,
    &verb_audit,
    &verb_apply,
    &verb_orphans,
    &verb_retry,
    &verb_release,
    &verb_skip,
    &verb_unskip,
    &verb_abandon,
    &verb_dismiss,
    &verb_restore,
    &verb_snapshot,
    &verb_check,
    &verb_completion,
    &verb_help,
};
/* clang-format on */

struct verbs verbs_all(void)
{
    return (struct verbs){table, COUNT_OF(table)};
}

bool verbs_find(struct arena *arena, const char *name, const struct verb **found, struct error *err)
{
    const struct verbs verbs = verbs_all();
    struct strings names = {0};
    FOR_EACH (verb, verbs) {
        if (text_equal((*verb)->name, name)) {
            *found = *verb;
            return true;
        }
        strings_add(arena, &names, (*verb)->name);
    }
    const char *near = suggest_name(arena, name, names);
    if (near == NULL)
        return FAIL(err, ERROR_INVALID, "unknown verb \"%s\"", name);
    return FAIL(err, ERROR_INVALID, "unknown verb \"%s\"; did you mean \"%s\"?", name, near);
}

#include "policy/internal.h"

bool action_check_known(struct place spec, struct strings known)
{
    JSON_EACH (field, spec.value)
        if (!strings_contain(known, json_name(field)))
            return PLACE_FAIL(place_child(spec, field), "unknown field; there are %s",
                              strings_join(spec.arena, known, ", "));
    return true;
}

bool action_read_text(struct place spec, const struct step_scope *scope, const char *name,
                      enum json_presence presence, const char **text)
{
    const struct place field = place_member(spec, name);
    struct error err;
    if (field.value != NULL && !json_is_string(field.value))
        return PLACE_FAIL(field, "must be a string");
    if (presence == JSON_REQUIRED && text_is_empty(json_string(field.value, "")))
        return PLACE_FAIL(field, "is required");
    return scope_expand(spec.arena, scope, json_string(field.value, ""), text, &err) ||
           place_blame(field, 0, &err);
}

bool action_check_tie(struct place spec, const struct step *step, const struct step_scope *scope,
                      struct strings narrowing)
{
    struct error err;
    return step->in_workload || step->for_one_cluster ||
           scope_check_tie(scope, json_string(spec.value, "namespace"), narrowing, &err) ||
           place_blame(place_member(spec, "namespace"), 0, &err);
}

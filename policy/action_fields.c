#include "policy/internal.h"

bool action_check_known(const json *spec, struct strings known, struct error *err)
{
    SCOPED_ARENA(scratch);
    JSON_EACH (field, spec)
        if (!strings_contain(known, json_name(field)))
            return FAIL(err, ERROR_INVALID, "%s: unknown field; there are %s",
                        text_printable(scratch, json_name(field)),
                        strings_join(scratch, known, ", "));
    return true;
}

bool action_read_text(struct arena *arena, const json *spec, const struct step_scope *scope,
                      const char *field, enum json_presence presence, const char **text,
                      struct error *err)
{
    const json *value = json_at(spec, field);
    if (value != NULL && !json_is_string(value))
        return FAIL(err, ERROR_INVALID, "%s: must be a string", field);
    if (presence == JSON_REQUIRED && text_is_empty(json_string(value, "")))
        return FAIL(err, ERROR_INVALID, "%s: is required", field);
    return scope_expand(arena, scope, json_string(value, ""), text, err) || WRAP(err, "%s", field);
}

bool action_check_tie(const struct step *step, const struct step_scope *scope,
                      struct strings narrowing, struct error *err)
{
    return step->in_workload || step->for_one_cluster ||
           scope_check_tie(scope, json_string(step->spec, "namespace"), narrowing, err) ||
           WRAP(err, "namespace");
}

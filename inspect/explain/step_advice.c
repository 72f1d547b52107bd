#include "inspect/explain/step_advice.h"

#include <string.h>

/* What follows the first `opening`, up to one of `closing`. Empty if there is none. */
static const char *text_after(struct arena *arena, const char *text, const char *opening,
                              const char *closing)
{
    const char *start = strstr(text, opening);
    if (start == NULL)
        return "";
    start += strlen(opening);
    return text_slice(arena, start, strcspn(start, closing));
}

/* The API server names only the first verb that it refused. The step would then fail on the next.
 */
static const char *verbs_for(struct arena *arena, const struct frozen_step *step, const char *verb)
{
    struct strings verbs = {0};
    strings_add(arena, &verbs, verb);
    if (json_at(step->definition, "sweep") != NULL)
        strings_add(arena, &verbs, "delete");
    if (json_at(step->definition, "hooks") != NULL) {
        strings_add(arena, &verbs, "create");
        strings_add(arena, &verbs, "patch");
        strings_add(arena, &verbs, "delete");
    }
    return strings_join(arena, verbs, ", ");
}

/* A Role may grant only what its creator holds. The refusal lists the rest, each as
 * {APIGroups:["apps"], Resources:["deployments"], Verbs:["get" "list"]}. */
static struct strings rules_not_held(struct arena *arena, const char *message)
{
    static const char *const fields[][2] = {{"APIGroups:[", "apiGroups"},
                                            {"Resources:[", "resources"},
                                            {"ResourceNames:[", "resourceNames"},
                                            {"Verbs:[", "verbs"}};
    struct strings rules = {0};
    for (const char *at = message; (at = strstr(at, "{APIGroups:")) != NULL; at++) {
        const char *written = text_after(arena, at, "{", "}");
        struct strings parts = {0};
        if (at[1 + strlen(written)] != '}')
            break;
        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            const char *values = text_after(arena, written, fields[i][0], "]");
            if (!text_is_empty(values))
                strings_add(arena, &parts,
                            text_format(arena, "%s: [%s]", fields[i][1],
                                        strings_join(arena, text_split(arena, values, ' '), ", ")));
        }
        strings_add(arena, &rules, text_format(arena, "{%s}", strings_join(arena, parts, ", ")));
    }
    return rules;
}

struct strings step_missing_rules(struct arena *arena, const struct frozen_step *step)
{
    const char *refusal = strstr(text_or(step->message, ""), " is forbidden: ");
    if (refusal == NULL)
        return (struct strings){0};
    const char *verb = text_after(arena, refusal, "\" cannot ", " ");
    const char *resource = text_after(arena, refusal, " resource \"", "\"");
    struct strings rules = rules_not_held(arena, refusal);
    if (!text_is_empty(verb) && !text_is_empty(resource))
        strings_add(arena, &rules,
                    text_format(arena, "{apiGroups: [\"%s\"], resources: [%s], verbs: [%s]}",
                                text_after(arena, refusal, " API group \"", "\""), resource,
                                verbs_for(arena, step, verb)));
    if (json_at(step->definition, "scaleDown") != NULL && text_equal(verb, "get") &&
        strings_contain(STRINGS("deployments", "statefulsets"), resource))
        strings_add(arena, &rules,
                    text_format(arena,
                                "{apiGroups: [\"apps\"], resources: [%s/scale], verbs: [patch]}",
                                resource));
    return rules;
}

bool step_is_in_workload(const struct frozen_step *step)
{
    JSON_EACH (member, step->definition)
        if (text_equal(json_string(member, "in"), "Workload"))
            return true;
    return false;
}

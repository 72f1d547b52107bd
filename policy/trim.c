#include "policy/trim.h"

#include "policy/hooks/hook.h"

#define MANIFESTS "hooks.manifests"

json *step_trim(struct arena *arena, const json *definition, enum step_phase phase,
                bool for_one_cluster, const struct step_scope *scope, json *memory)
{
    json *kept = json_copy(arena, definition);
    const char *manifests = json_string(definition, MANIFESTS);
    if (text_is_empty(manifests))
        return kept;
    /* What the cluster lacks now, it may have when the step runs. */
    const struct step_scope example = scope_example(scope->shares_namespace);
    const bool is_known = !text_is_empty(scope->id) && !text_is_empty(scope->project);
    SCOPED_ARENA(scratch);
    struct step step;
    struct error err;
    if (step_read(definition, phase, for_one_cluster, is_known ? scope : &example, &step, &err)) {
        json_set_string(kept, MANIFESTS, hooks_trim(scratch, manifests, phase, memory));
    } else {
        json_set_string(kept, MANIFESTS, "");
        json_set_string(kept, STEP_REFUSAL, err.message);
    }
    return kept;
}

const json *step_conceal(struct arena *arena, const json *definition, enum step_phase phase)
{
    const char *manifests = json_string(definition, MANIFESTS);
    const char *concealed = hooks_conceal(arena, manifests, phase);
    if (concealed == manifests)
        return definition;
    json *copy = json_copy(arena, definition);
    json_set_string(copy, MANIFESTS, concealed);
    return copy;
}

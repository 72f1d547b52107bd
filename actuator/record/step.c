#include "actuator/record/step.h"

#define MESSAGE_LIMIT 4096

static const char *const state_names[] = {
    [STEP_PENDING] = "Pending",     [STEP_RUNNING] = "Running", [STEP_FAILING] = "Failing",
    [STEP_SUCCEEDED] = "Succeeded", [STEP_FAILED] = "Failed",   [STEP_MISSED] = "Missed",
    [STEP_SKIPPED] = "Skipped",
};

const char *step_state_name(enum step_state state)
{
    return state_names[state];
}

bool step_is_finished(const struct frozen_step *step)
{
    return step->state != STEP_PENDING && step->state != STEP_RUNNING &&
           step->state != STEP_FAILING;
}

const struct frozen_step *frozen_steps_find(struct frozen_steps steps, const char *id)
{
    FOR_EACH (step, steps)
        if (text_equal(step->id, id))
            return step;
    return NULL;
}

const struct frozen_step *frozen_steps_next(struct frozen_steps steps, enum step_phase phase)
{
    FOR_EACH (step, steps)
        if (step->phase == phase && !step_is_finished(step))
            return step;
    return NULL;
}

const char *step_signature(struct arena *arena, const struct frozen_step *step)
{
    return text_format(arena, "%s %s", step->id, json_print(arena, step->definition));
}

struct frozen_steps frozen_steps_decode(struct arena *arena, const json *list)
{
    struct frozen_steps steps = {0};
    JSON_EACH (entry, list) {
        const json *memory = json_at(entry, "memory");
        VECTOR_PUSH(
            arena, steps,
            (struct frozen_step){
                .id = text_copy(arena, json_string(entry, "id")),
                .phase = text_equal(json_string(entry, "phase"), "PostDelete") ? STEP_POST_DELETE
                                                                               : STEP_PRE_DELETE,
                .for_one_cluster = json_is_true(entry, "forOneCluster"),
                .definition = json_copy(arena, json_at(entry, "definition")),
                .reload = text_copy(arena, json_string(entry, "reload")),
                .state = (enum step_state)names_index(state_names, COUNT_OF(state_names),
                                                      json_string(entry, "state"), STEP_PENDING),
                .message = text_copy(arena, json_string(entry, "message")),
                .started = time_or_zero(json_string(entry, "startedAt")),
                .finished = time_or_zero(json_string(entry, "finishedAt")),
                .memory =
                    json_is_object(memory) ? json_copy(arena, memory) : json_new_object(arena),
                .preview.lines = json_strings(arena, entry, "preview"),
            });
    }
    return steps;
}

void frozen_steps_encode(struct frozen_steps steps, json *list)
{
    SCOPED_ARENA(arena);
    FOR_EACH (step, steps) {
        json *entry = json_append_object(list);
        json_set_string(entry, "id", step->id);
        json_set_string(entry, "phase",
                        step->phase == STEP_POST_DELETE ? "PostDelete" : "PreDelete");
        json_set_bool(entry, "forOneCluster", step->for_one_cluster);
        json_set_copy(entry, "definition", step->definition);
        json_set_nonempty(entry, "reload", step->reload);
        json_set_string(entry, "state", step_state_name(step->state));
        json_set_nonempty(entry, "message", text_shorten(arena, step->message, MESSAGE_LIMIT));
        json_set_time_micro(entry, "startedAt", step->started);
        json_set_time(entry, "finishedAt", step->finished);
        if (json_count(step->memory) > 0)
            json_set_copy(entry, "memory", step->memory);
        if (step->preview.lines.count > 0)
            json_set_strings(entry, "preview", step->preview.lines);
    }
}

struct step_reload step_reload_decode(struct arena *arena, const json *status)
{
    return (struct step_reload){text_copy(arena, json_string(status, "reload.request")),
                                time_or_zero(json_string(status, "reload.at")),
                                text_copy(arena, json_string(status, "reload.message"))};
}

void step_reload_encode(struct step_reload reload, json *status)
{
    SCOPED_ARENA(arena);
    if (text_is_empty(reload.request))
        return;
    json_set_string(status, "reload.request", reload.request);
    json_set_time(status, "reload.at", reload.at);
    json_set_nonempty(status, "reload.message", text_shorten(arena, reload.message, MESSAGE_LIMIT));
}

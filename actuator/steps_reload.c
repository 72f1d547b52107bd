/* Replacing a deletion's unfinished steps by today's. An operator only asks: the attempt does it,
 * so it never happens beside a running step. */
#include "actuator/steps.h"
#include "base/log.h"
#include "kubeclient/object.h"
#include "policy/hooks/hook.h"

/* A skip counts even before the step has ended by it. */
static bool stays(const struct target *target, const struct frozen_step *step)
{
    return step_is_finished(step) || target_skip(target, step->id) != NULL;
}

static const json *action_of(struct arena *arena, const struct frozen_step *step)
{
    json *action = json_copy(arena, step->definition);
    json_remove(action, "timeout");
    json_remove(action, "onFailure");
    /* An older record holds the whole paste. */
    const char *manifests = text_copy(arena, json_string(action, "hooks.manifests"));
    json_set_nonempty(action, "hooks.manifests",
                      hooks_trim(arena, manifests, step->phase, json_new_object(arena)));
    return action;
}

/* A step that has started must not hold its objects while another, now ahead of it, runs. */
static bool is_overtaken(const struct target *target, struct frozen_steps today,
                         const struct frozen_step *old)
{
    if (old->started == 0 || stays(target, old))
        return false;
    FOR_EACH (step, today)
        if (step->phase == old->phase && !stays(target, step))
            return !text_equal(step->id, old->id);
    return false;
}

/* Whether today's step of that id goes on where `old` is. */
static bool goes_on(struct arena *arena, const struct target *target, struct frozen_steps today,
                    const struct frozen_step *old)
{
    const struct frozen_step *fresh = frozen_steps_find(today, old->id);
    return fresh != NULL && !is_overtaken(target, today, old) && old->phase == fresh->phase &&
           old->for_one_cluster == fresh->for_one_cluster &&
           cJSON_Compare(action_of(arena, old), action_of(arena, fresh), true);
}

/* Returns what has changed about the step, or NULL. */
static const char *take_over(const struct context *ctx, const struct record_status *before,
                             const char *request, bool continues, struct frozen_step *fresh)
{
    const struct frozen_step *old = frozen_steps_find(before->steps, fresh->id);
    if (old != NULL && continues) {
        const json *definition = fresh->definition;
        *fresh = *old;
        fresh->definition = definition;
        return cJSON_Compare(definition, old->definition, true) ? NULL : "updated";
    }
    fresh->reload = request;
    if (fresh->phase == STEP_PRE_DELETE && before->phase != PHASE_PRE_DELETE) {
        fresh->state = STEP_MISSED;
        fresh->message = "it was added after the release had begun";
        fresh->finished = context_wall(ctx);
        fresh->is_news = true;
    }
    return old != NULL ? "replaced" : "added";
}

struct blockers steps_reload(struct attempt *attempt, const struct context *ctx)
{
    struct arena *arena = ctx->arena;
    struct record_status *state = &attempt->state;
    const struct cluster *cluster = attempt->cluster;
    const char *request =
        text_printable(arena, kube_annotation(cluster->source.object, RELOAD_ANNOTATION));
    if (text_is_empty(request) || text_equal(request, state->reload.request))
        return (struct blockers){0};
    if (steps_lack_variables(cluster))
        return cluster->blockers;

    struct record_status today = {0};
    struct frozen_steps replaced = {0};
    FOR_EACH (old, state->steps) {
        if (stays(&cluster->target, old))
            VECTOR_PUSH(arena, today.steps, *old);
        else
            VECTOR_PUSH(arena, replaced, *old);
    }
    struct blockers blockers =
        steps_freeze_anew(ctx, attempt->actuator->kube, cluster, replaced, &today);
    if (blockers.count > 0)
        return blockers;

    /* The record forgets a definition only once its objects are gone. */
    struct strings changes = {0}, continuing = {0};
    FOR_EACH (old, state->steps) {
        const struct frozen_step *fresh = frozen_steps_find(today.steps, old->id);
        struct error err;
        if (goes_on(arena, &cluster->target, today.steps, old)) {
            strings_add(arena, &continuing, old->id);
        } else if (!step_withdraw(attempt, ctx, old, &err)) {
            (void)WRAP(&err, "reloading the policies: removing what step %s created", old->id);
            VECTOR_PUSH(arena, blockers, blocker_from_kube_error(arena, old->id, &err));
            return blockers;
        }
        if (fresh == NULL)
            strings_add(arena, &changes, text_format(arena, "removed %s", old->id));
    }
    FOR_EACH (fresh, today.steps) {
        const char *change =
            take_over(ctx, state, request, strings_contain(continuing, fresh->id), fresh);
        if (change != NULL)
            strings_add(arena, &changes, text_format(arena, "%s %s", change, fresh->id));
    }
    state->steps = today.steps;
    state->steps_are_frozen = true;
    state->reload = (struct step_reload){
        request, context_wall(ctx),
        text_or(strings_join(arena, changes, ", "), "no unfinished step has changed")};
    LOG_INFO("reloaded the policies", {"object", target_key(arena, &cluster->target)},
             {"detail", state->reload.message});
    return blockers;
}

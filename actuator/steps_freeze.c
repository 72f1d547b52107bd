#include "actuator/steps.h"

#include <string.h>

#include "base/log.h"
#include "kubeclient/list.h"
#include "kubeclient/object.h"
#include "policy/linger.h"
#include "policy/trim.h"

struct freezing {
    struct arena *arena;
    struct frozen_steps kept, steps;
    size_t bytes;
    const struct step_scope *scope;
};

static void add_steps(struct freezing *freezing, const json *policy, enum step_phase phase)
{
    struct arena *arena = freezing->arena;
    const bool for_one_cluster = !text_is_empty(json_string(policy, "spec.cluster"));
    JSON_EACH (written, json_member(json_at(policy, "spec"), step_phase_key(phase))) {
        const char *id =
            text_format(arena, "%s/%s", kube_name(policy), json_string(written, "name"));
        if (frozen_steps_find(freezing->kept, id) != NULL)
            continue;
        json *memory = json_new_object(arena);
        json *definition =
            step_trim(arena, written, phase, for_one_cluster, freezing->scope, memory);
        const size_t bytes = strlen(json_print(arena, definition));
        if (freezing->bytes + bytes > FROZEN_STEP_BYTES) {
            definition = json_new_object(arena);
            json_set_bool(definition, "tooLarge", true);
            json_set_string(definition, "name", json_string(written, "name"));
            json_set_nonempty(definition, "onFailure", json_string(written, "onFailure"));
        } else {
            freezing->bytes += bytes;
        }
        VECTOR_PUSH(arena, freezing->steps,
                    (struct frozen_step){
                        .id = id,
                        .phase = phase,
                        .for_one_cluster = for_one_cluster,
                        .definition = definition,
                        .memory = memory,
                    });
    }
}

static bool has_step_of(struct arena *arena, struct frozen_steps steps, const json *policy)
{
    FOR_EACH (step, steps)
        if (text_has_prefix(step->id, text_format(arena, "%s/", kube_name(policy))))
            return true;
    return false;
}

struct blockers steps_freeze(const struct context *ctx, struct kube_client *kube,
                             const struct cluster *cluster, struct record_status *state)
{
    return steps_freeze_anew(ctx, kube, cluster, (struct frozen_steps){0}, state);
}

struct blockers steps_freeze_anew(const struct context *ctx, struct kube_client *kube,
                                  const struct cluster *cluster, struct frozen_steps replaced,
                                  struct record_status *state)
{
    struct freezing freezing = {
        .arena = ctx->arena, .kept = state->steps, .scope = &cluster->scope};
    struct blockers blockers = {0};
    struct error err;
    if (state->steps_are_frozen)
        return blockers;
    FOR_EACH (step, freezing.kept) {
        freezing.bytes += strlen(json_print(ctx->arena, step->definition));
        VECTOR_PUSH(ctx->arena, freezing.steps, *step);
    }
    const bool is_known =
        !text_is_empty(cluster->scope.id) && !text_is_empty(cluster->scope.project);
    const millis began = cluster->target.deletion_began;
    struct kube_listing *listing =
        kube_list(ctx, kube, (struct kube_query){.resource = &teardown_policies});
    for (const json *policy; (policy = kube_list_next(listing)) != NULL;) {
        bool applies = false;
        if (!is_known && cluster->blockers.count > 0)
            return cluster->blockers;
        if (!policy_applies(policy, &cluster->for_policies, &applies, &err)) {
            if (has_step_of(ctx->arena, replaced, policy)) {
                (void)WRAP(&err, "reloading policy %s", kube_name(policy));
                VECTOR_PUSH(ctx->arena, blockers, blocker_from_kube_error(ctx->arena, NULL, &err));
                return blockers;
            }
            LOG_WARNING("ignoring a policy", {"policy", kube_name(policy)}, {"error", err.message});
        }
        if (applies && !policy_has_lapsed(policy, began != 0 ? began : context_wall(ctx))) {
            add_steps(&freezing, policy, STEP_PRE_DELETE);
            add_steps(&freezing, policy, STEP_POST_DELETE);
        }
    }
    if (!kube_list_finish(listing, &err) && err.kind != ERROR_NOT_FOUND) {
        VECTOR_PUSH(ctx->arena, blockers, blocker_from_kube_error(ctx->arena, NULL, &err));
        return blockers;
    }
    state->steps = freezing.steps;
    state->steps_are_frozen = true;
    return blockers;
}

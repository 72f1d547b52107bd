#include "actuator/survey.h"

#include "actuator/rules/ownership.h"
#include "actuator/steps.h"
#include "webhooks/webhooks.h"

static void look_for_webhooks(const struct actuator *actuator, const struct context *ctx,
                              struct survey *survey)
{
    const char *namespace = survey->target.webhook_namespace;
    for (size_t i = 0; i < WEBHOOK_KIND_COUNT && !text_is_empty(namespace); i++) {
        struct error unreadable;
        bool exists = false;
        /* The teardown deletes them without looking, so one that cannot be read is still planned.
         */
        if (!webhook_exists(ctx, actuator->kube, &webhook_kinds[i], namespace, &exists,
                            &unreadable) ||
            exists)
            strings_add(ctx->arena, &survey->webhooks,
                        webhook_id(ctx->arena, &webhook_kinds[i], namespace));
    }
}

static void look_at_steps(const struct actuator *actuator, const struct context *ctx,
                          const struct cluster *cluster, struct survey *survey)
{
    const struct blockers unfrozen = steps_freeze(ctx, actuator->kube, cluster, &survey->state);
    if (unfrozen.count > 0 && cluster->blockers.count == 0)
        strings_add(ctx->arena, &survey->unread, blockers_summary(ctx->arena, unfrozen));
    if (!text_is_empty(cluster->scope.id))
        steps_preview(ctx, actuator->kube, cluster, survey->state.steps);
}

struct survey survey_take(const struct actuator *actuator, const struct context *ctx,
                          const struct cluster *cluster)
{
    return survey_take_from(actuator, ctx, cluster, NULL);
}

struct survey survey_take_from(const struct actuator *actuator, const struct context *ctx,
                               const struct cluster *cluster, struct address_lists *lists)
{
    struct cluster recorded = *cluster;
    struct survey survey = {0};
    struct store *store = NULL;
    struct inventory_sources sources = {
        .neighbours = providers_as_neighbours(ctx->arena, actuator->providers)};
    struct error err;
    if (!cluster_open_store(ctx, actuator->kube, &recorded, &survey.state, &store, &err))
        strings_add(ctx->arena, &survey.unread, text_copy(ctx->arena, err.message));
    survey.target = recorded.target;
    look_for_webhooks(actuator, ctx, &survey);
    look_at_steps(actuator, ctx, cluster, &survey);
    const bool lent = actuator_lend_access(actuator, ctx->arena, &recorded);
    /* A Secret that is missing blocks the controller. One that only we may not read does not. */
    FOR_EACH (blocker, (lent ? cluster : &recorded)->blockers) {
        if (lent && blocker->cause != CAUSE_MISSING_CREDENTIALS)
            strings_add(ctx->arena, &survey.unread,
                        text_format(ctx->arena, "%s; using your own metal-api credentials instead",
                                    blocker->message));
        else
            VECTOR_PUSH(ctx->arena, survey.blockers, *blocker);
    }
    if (recorded.blockers.count > 0)
        return survey;
    if (!actuator_connect(actuator, ctx, recorded.access, &sources.metal, &err)) {
        VECTOR_PUSH(ctx->arena, survey.blockers, blocker_from_metal_error(ctx->arena, NULL, &err));
        return survey;
    }
    if (lists != NULL && lists->find(lists, sources.metal, &survey.target, &survey.nearby))
        sources.project_ips = &survey.nearby;
    survey.inventory = inventory_take(ctx, &sources, &survey.target);
    return survey;
}

static void plan_steps(struct arena *arena, const struct survey *survey, enum step_phase phase,
                       struct plan *plan)
{
    FOR_EACH (step, survey->state.steps) {
        if (step->phase != phase)
            continue;
        const struct verdict verdict = step_verdict(arena, &survey->target, step);
        VECTOR_PUSH(arena, plan->items,
                    (struct plan_item){.kind = ITEM_STEP, .id = step->id, .verdict = verdict});
        if (verdict.action == ACTION_RUN && step->state != STEP_PENDING)
            VECTOR_PUSH(arena, plan->blockers, step_blocker(arena, step, survey->state.blockers));
    }
}

struct plan survey_plan(struct arena *arena, const struct survey *survey)
{
    struct plan plan = {0};
    plan_steps(arena, survey, STEP_PRE_DELETE, &plan);
    if (survey->inventory != NULL) {
        const struct plan metal = plan_make(arena, &survey->target, survey->inventory);
        plan.is_complete = metal.is_complete;
        FOR_EACH (item, metal.items)
            VECTOR_PUSH(arena, plan.items, *item);
        FOR_EACH (blocker, metal.blockers)
            VECTOR_PUSH(arena, plan.blockers, *blocker);
    }
    FOR_EACH (blocker, survey->blockers)
        VECTOR_PUSH(arena, plan.blockers, *blocker);
    FOR_EACH (id, survey->webhooks)
        VECTOR_PUSH(arena, plan.items,
                    (struct plan_item){.kind = ITEM_WEBHOOK,
                                       .id = *id,
                                       .verdict = webhook_verdict(arena, &survey->target, *id)});
    plan_steps(arena, survey, STEP_POST_DELETE, &plan);
    return plan;
}

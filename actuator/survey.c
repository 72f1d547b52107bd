#include "actuator/survey.h"

#include "actuator/ownership.h"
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

struct survey survey_take(const struct actuator *actuator, const struct context *ctx,
                          const struct subject *subject)
{
    struct subject recorded = *subject;
    struct survey survey = {0};
    struct journal *journal = NULL;
    struct inventory_sources sources = {.providers = actuator->providers};
    struct error err;
    if (!journal_open(ctx, actuator->kube, &recorded, &survey.state, &journal, &err))
        strings_add(ctx->arena, &survey.unread, text_copy(ctx->arena, err.message));
    survey.target = recorded.target;
    look_for_webhooks(actuator, ctx, &survey);
    const bool lent = actuator_lend_access(actuator, ctx->arena, &recorded);
    /* A Secret that is missing blocks the controller. One that only we may not read does not. */
    FOR_EACH (obstacle, (lent ? subject : &recorded)->obstacles) {
        if (lent && obstacle->cause != CAUSE_MISSING_CREDENTIALS)
            strings_add(ctx->arena, &survey.unread,
                        text_format(ctx->arena, "%s; using your own metal-api credentials instead",
                                    obstacle->message));
        else
            VECTOR_PUSH(ctx->arena, survey.obstacles, *obstacle);
    }
    if (recorded.obstacles.count > 0)
        return survey;
    if (actuator_connect(actuator, ctx, recorded.access, &sources.metal, &err))
        survey.inventory = inventory_take(ctx, &sources, &survey.target);
    else
        VECTOR_PUSH(ctx->arena, survey.obstacles, blocker_from_metal_error(ctx->arena, NULL, &err));
    return survey;
}

struct plan survey_plan(struct arena *arena, const struct survey *survey)
{
    struct plan plan = {0};
    if (survey->inventory != NULL)
        plan = plan_make(arena, &survey->target, survey->inventory);
    FOR_EACH (obstacle, survey->obstacles)
        VECTOR_PUSH(arena, plan.blockers, *obstacle);
    FOR_EACH (id, survey->webhooks)
        VECTOR_PUSH(arena, plan.items,
                    (struct plan_item){.kind = ITEM_WEBHOOK,
                                       .id = *id,
                                       .verdict = webhook_verdict(arena, &survey->target, *id)});
    return plan;
}

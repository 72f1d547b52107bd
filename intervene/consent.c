#include "intervene/consent.h"

#include "actuator/record/record.h"
#include "kubeclient/events.h"
#include "kubeclient/object.h"
#include "webhooks/webhooks.h"

struct step_consent {
    struct write_gate gate;
    struct consent *consent;
    const char *signature; /* NULL for all steps that were not shown */
    bool permits_all;
    struct write_intents writes;
};

static bool may_write(const struct consent *consent, struct error *err)
{
    return consent->leader == NULL || leader_is_held(consent->leader, err);
}

static bool check(struct consent *consent, struct write_intents listed,
                  const struct write_intent *asked, struct error *err)
{
    const char *objection = "that was not in the plan that was shown";
    FOR_EACH (write, listed) {
        if (!text_equal(write->verb, asked->verb) || !text_equal(write->kind, asked->kind) ||
            !text_equal(write->namespace, asked->namespace) ||
            (write->id != NULL && !text_equal(write->id, asked->id)))
            continue;
        if (text_equal(write->allocation, asked->allocation))
            return may_write(consent, err);
        objection = "it has been allocated anew since the plan was shown";
    }
    consent->was_exceeded = true;
    return FAIL(err, ERROR_WRITE_GATED, "%s", objection);
}

static bool permits(struct write_gate *gate, const struct http_request *request, struct error *err)
{
    struct consent *consent = CONTAINER_OF(gate, struct consent, gate);
    return check(consent, consent->writes, &request->intent, err);
}

static bool permits_step(struct write_gate *gate, const struct http_request *request,
                         struct error *err)
{
    const struct step_consent *step = CONTAINER_OF(gate, struct step_consent, gate);
    return step->permits_all ? may_write(step->consent, err)
                             : check(step->consent, step->writes, &request->intent, err);
}

static struct write_gate *gate_for_step(struct write_gate *gate, const char *signature)
{
    struct consent *consent = CONTAINER_OF(gate, struct consent, gate);
    FOR_EACH (step, consent->steps)
        if (text_equal((*step)->signature, signature))
            return &(*step)->gate;
    return &consent->steps.items[0]->gate;
}

static struct step_consent *add_step(struct arena *arena, struct consent *consent)
{
    struct step_consent *step = ARENA_NEW(arena, struct step_consent);
    *step = (struct step_consent){.gate.permits = permits_step, .consent = consent};
    VECTOR_PUSH(arena, consent->steps, step);
    return step;
}

struct consent *consent_new(struct arena *arena, struct write_intents writes)
{
    struct consent *consent = ARENA_NEW(arena, struct consent);
    *consent = (struct consent){.gate = {permits, gate_for_step}, .writes = writes};
    add_step(arena, consent); /* the first permits nothing */
    return consent;
}

struct write_intents consent_writes_of(struct arena *arena, const struct plan *plan)
{
    struct write_intents writes = {0};
    FOR_EACH (item, plan->items)
        if (action_writes_metal(item->verdict.action))
            VECTOR_PUSH(arena, writes,
                        (struct write_intent){action_name(item->verdict.action),
                                              item_kind_name(item->kind), NULL, item->id,
                                              item->ip != NULL ? item->ip->allocation_uuid : NULL});
    return writes;
}

static void add_webhooks(struct arena *arena, struct write_intents *writes, const struct plan *plan,
                         const char *namespace)
{
    FOR_EACH (item, plan->items)
        for (size_t i = 0; i < WEBHOOK_KIND_COUNT && item->verdict.action == ACTION_DELETE; i++)
            if (text_equal(item->id, webhook_id(arena, &webhook_kinds[i], namespace)))
                VECTOR_PUSH(
                    arena, *writes,
                    kube_intent(arena, "delete", webhook_ref(arena, &webhook_kinds[i], namespace)));
}

/* Its record, Events, and the source object's status, annotations and finalizer. The store replaces
 * a record whose target has changed, and files the old one under another name. */
static void add_bookkeeping(struct arena *arena, struct write_intents *writes,
                            const struct cluster *cluster)
{
    const struct kube_ref record =
        KUBE_REF(&teardown_records, NULL, record_name(arena, &cluster->target.source));
    struct kube_ref source = kube_ref_to(cluster->source.resource, cluster->source.object);
    const struct kube_ref any_event = KUBE_REF(&kube_events, source.namespace, NULL);
    VECTOR_PUSH(arena, *writes,
                kube_intent(arena, "create", KUBE_REF(&teardown_records, NULL, NULL)));
    VECTOR_PUSH(arena, *writes, kube_intent(arena, "patch", record));
    VECTOR_PUSH(arena, *writes, kube_intent(arena, "delete", record));
    VECTOR_PUSH(arena, *writes, kube_intent(arena, "create", any_event));
    VECTOR_PUSH(arena, *writes, kube_intent(arena, "patch", any_event));
    VECTOR_PUSH(arena, *writes, kube_intent(arena, "patch", source));
    source.subresource = "status";
    VECTOR_PUSH(arena, *writes, kube_intent(arena, "patch", source));
}

struct consent *consent_to_teardown(struct arena *arena, const struct cluster *cluster,
                                    const struct survey *shown)
{
    const struct plan plan = survey_plan(arena, shown);
    struct consent *consent = consent_new(arena, consent_writes_of(arena, &plan));
    add_webhooks(arena, &consent->writes, &plan, shown->target.webhook_namespace);
    add_bookkeeping(arena, &consent->writes, cluster);
    FOR_EACH (frozen, shown->state.steps) {
        struct step_consent *step = add_step(arena, consent);
        step->signature = step_signature(arena, frozen);
        step->permits_all = json_at(frozen->definition, sweep_action.name) == NULL;
        step->writes = frozen->preview.writes;
    }
    return consent;
}

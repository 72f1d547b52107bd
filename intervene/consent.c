#include "intervene/consent.h"

#include <string.h>

#include "actuator/record/record.h"
#include "base/net/http.h"
#include "kubeclient/events.h"
#include "kubeclient/object.h"
#include "webhooks/webhooks.h"

#define NOT_SHOWN "that was not in the plan that was shown"

struct permission {
    const char *intent;
    const char *allocation;
    bool is_prefix;
};

struct step_consent {
    struct write_gate gate;
    struct consent *consent;
    const char *signature;
    bool permits_all;
    struct strings intents;
};

struct consent {
    struct write_gate gate;
    struct arena *arena;
    struct leader *leader;
    struct {
        VECTOR_OF(struct permission);
    } permissions;
    struct {
        VECTOR_OF(struct step_consent *);
    } steps;
    struct step_consent unshown_step;
    bool was_exceeded;
};

static const struct permission *find_permission(const struct consent *consent, const char *intent)
{
    FOR_EACH (permission, consent->permissions)
        if (permission->is_prefix ? text_has_prefix(intent, permission->intent)
                                  : text_equal(intent, permission->intent))
            return permission;
    return NULL;
}

static bool may_write(const struct consent *consent, struct error *err)
{
    return consent->leader == NULL || leader_is_held(consent->leader, err);
}

static bool permits(struct write_gate *gate, const struct http_request *request, struct error *err)
{
    struct consent *consent = CONTAINER_OF(gate, struct consent, gate);
    const struct permission *permission = find_permission(consent, request->intent);
    if (permission != NULL && text_equal(permission->allocation, request->allocation))
        return may_write(consent, err);
    consent->was_exceeded = true;
    return FAIL(err, ERROR_WRITE_GATED,
                permission == NULL ? NOT_SHOWN
                                   : "it has been allocated anew since the plan was shown");
}

static bool permits_step(struct write_gate *gate, const struct http_request *request,
                         struct error *err)
{
    const struct step_consent *step = CONTAINER_OF(gate, struct step_consent, gate);
    if (step->permits_all || strings_contain(step->intents, request->intent))
        return may_write(step->consent, err);
    step->consent->was_exceeded = true;
    return FAIL(err, ERROR_WRITE_GATED, NOT_SHOWN);
}

static struct write_gate *gate_for_step(struct write_gate *gate, const char *signature)
{
    struct consent *consent = CONTAINER_OF(gate, struct consent, gate);
    FOR_EACH (step, consent->steps)
        if (text_equal((*step)->signature, signature))
            return &(*step)->gate;
    return &consent->unshown_step.gate;
}

struct consent *consent_new(struct arena *arena, struct leader *leader)
{
    struct consent *consent = ARENA_NEW(arena, struct consent);
    *consent = (struct consent){.gate = {.permits = permits, .for_part = gate_for_step},
                                .arena = arena,
                                .leader = leader,
                                .unshown_step = {.gate.permits = permits_step, .consent = consent}};
    return consent;
}

static void permit(struct consent *consent, struct permission permission)
{
    VECTOR_PUSH(consent->arena, consent->permissions, permission);
}

void consent_add_item(struct consent *consent, const struct plan_item *item)
{
    struct arena *arena = consent->arena;
    const enum action action = item->verdict.action;
    if (action_writes_metal(action))
        permit(consent, (struct permission){
                            .intent = metal_intent(arena, action_name(action), item->id),
                            .allocation = item->ip != NULL ? item->ip->allocation_uuid : NULL});
    for (size_t i = 0; i < WEBHOOK_KIND_COUNT && action == ACTION_DELETE; i++) {
        const char *kind = text_format(arena, "%s/", webhook_kinds[i].kind);
        if (text_has_prefix(item->id, kind))
            permit(consent,
                   (struct permission){.intent = kube_intent(arena, "delete",
                                                             KUBE_REF(&webhook_kinds[i], NULL,
                                                                      item->id + strlen(kind)))});
    }
}

void consent_add_step(struct consent *consent, const struct frozen_step *step)
{
    struct step_consent *shown = ARENA_NEW(consent->arena, struct step_consent);
    *shown =
        (struct step_consent){.gate.permits = permits_step,
                              .consent = consent,
                              .signature = step_signature(consent->arena, step),
                              .permits_all = json_at(step->definition, sweep_action.name) == NULL,
                              .intents = step->preview};
    VECTOR_PUSH(consent->arena, consent->steps, shown);
}

void consent_add_bookkeeping(struct consent *consent, const struct cluster *cluster)
{
    struct arena *arena = consent->arena;
    const struct kube_ref record =
        KUBE_REF(&teardown_records, NULL, record_name(arena, &cluster->target.source));
    struct kube_ref source = kube_ref_to(cluster->source.resource, cluster->source.object);
    const struct kube_ref any_event = KUBE_REF(&kube_events, source.namespace, "");
    /* The store replaces a record whose target has changed, and files the old one under a longer
     * name. */
    permit(consent, (struct permission){.intent = kube_intent(arena, "delete", record)});
    permit(consent, (struct permission){kube_intent(arena, "create", record), NULL, true});
    permit(consent, (struct permission){.intent = kube_intent(arena, "patch", record)});
    permit(consent, (struct permission){kube_intent(arena, "create", any_event), NULL, true});
    permit(consent, (struct permission){kube_intent(arena, "patch", any_event), NULL, true});
    permit(consent, (struct permission){.intent = kube_intent(arena, "patch", source)});
    source.subresource = "status";
    permit(consent, (struct permission){.intent = kube_intent(arena, "patch", source)});
}

struct write_gate *consent_gate(struct consent *consent)
{
    return &consent->gate;
}

bool consent_was_exceeded(const struct consent *consent)
{
    return consent->was_exceeded;
}

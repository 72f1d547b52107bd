#include "actuator/rules/blocker.h"

#define SUMMARY_MESSAGES 10

enum {
    MAY_PASS = 1 << 0,
    SKIPPABLE = 1 << 1,
    STOPS_PROVIDER = 1 << 2,
    NOTICE = 1 << 3
};

static const struct {
    const char *name;
    enum cause_topic topic;
    enum cause_end end;
    unsigned traits;
} causes[CAUSE_COUNT] = {
    [CAUSE_MACHINE_ALLOCATED] = {"MachineAllocated", ABOUT_MACHINE, OVER_IF_PLANNED,
                                 MAY_PASS | SKIPPABLE},
    [CAUSE_STATIC_ADDRESS] = {"StaticAddress", ABOUT_ADDRESS, OVER_IF_PLANNED, SKIPPABLE},
    [CAUSE_FOREIGN_ADDRESS] = {"ForeignAddress", ABOUT_ADDRESS, OVER_IF_PLANNED, SKIPPABLE},
    [CAUSE_KEPT_ADDRESS] = {"KeptAddress", ABOUT_ADDRESS, OVER_IF_PLANNED, SKIPPABLE},
    [CAUSE_MACHINE_ADDRESS] = {"MachineAddress", ABOUT_ADDRESS, OVER_IF_PLANNED, SKIPPABLE},
    [CAUSE_STALE_MACHINE_ADDRESS] = {"StaleMachineAddress", ABOUT_ADDRESS, OVER_IF_PLANNED,
                                     MAY_PASS | SKIPPABLE},
    [CAUSE_STRANDED_ADDRESS] = {"StrandedAddress", ABOUT_IPAM, OVER_IF_PLANNED, SKIPPABLE},
    [CAUSE_HALF_FREED_NETWORK] = {"HalfFreedNetwork", ABOUT_NETWORK, OVER_IF_PLANNED, SKIPPABLE},
    [CAUSE_PROVIDER_HOLD] = {"ProviderHold", ABOUT_OBJECT, OVER_IF_PLANNED, MAY_PASS},
    [CAUSE_KEY_REFUSED] = {"KeyRefused", ABOUT_ACCESS, OVER_IF_ALL_READ, 0},
    [CAUSE_ROLE_TOO_WEAK] = {"RoleTooWeak", ABOUT_ACCESS, OVER_IF_NAMED_DONE, 0},
    [CAUSE_CLOCK_SKEW] = {"ClockSkew", ABOUT_ACCESS, OVER_IF_NAMED_DONE, MAY_PASS},
    [CAUSE_METAL_UNREACHABLE] = {"MetalUnreachable", ABOUT_ACCESS, OVER_IF_NAMED_DONE, MAY_PASS},
    [CAUSE_METAL_ERROR] = {"MetalError", ABOUT_REQUEST, OVER_IF_DONE, MAY_PASS},
    [CAUSE_FREES_PAUSED] = {"FreesPaused", ABOUT_OBJECT, OVER_IF_PLANNED, MAY_PASS},
    [CAUSE_NO_PROGRESS] = {"NoProgress", ABOUT_REQUEST, OVER_IF_DONE, MAY_PASS},
    [CAUSE_INVALID_CONFIG] = {"InvalidConfig", ABOUT_OBJECT, OVER_IF_PLANNED, 0},
    [CAUSE_MISSING_CREDENTIALS] = {"MissingCredentials", ABOUT_OBJECT, OVER_IF_ALL_READ, 0},
    [CAUSE_MISSING_CLUSTER] = {"MissingCluster", ABOUT_OBJECT, OVER_IF_READ, MAY_PASS},
    [CAUSE_UNKNOWN_PARTITION] = {"UnknownPartition", ABOUT_PARTITION, OVER_IF_READ, 0},
    [CAUSE_SHOOT_FAILED] = {"ShootFailed", ABOUT_SHOOT, OVER_IF_READ, 0},
    [CAUSE_PAUSED] = {"Paused", ABOUT_OBJECT, OVER_IF_READ, STOPS_PROVIDER},
    [CAUSE_STEP_RUNNING] = {"StepRunning", ABOUT_OBJECT, OVER_NEVER, MAY_PASS},
    [CAUSE_STEP_FAILED] = {"StepFailed", ABOUT_OBJECT, OVER_NEVER, 0},
    [CAUSE_MISSING_RIGHT] = {"MissingRight", ABOUT_OBJECT, OVER_NEVER, 0},
    [CAUSE_KUBERNETES_ERROR] = {"KubernetesError", ABOUT_OBJECT, OVER_NEVER, MAY_PASS},
    [CAUSE_AMBIGUOUS_ID] = {"AmbiguousID", ABOUT_NETWORK, OVER_IF_PLANNED, SKIPPABLE},
    [CAUSE_INTERRUPTED] = {"Interrupted", ABOUT_OBJECT, OVER_ALWAYS, MAY_PASS},
    [CAUSE_NO_OWN_CREDENTIALS] = {"NoOwnCredentials", ABOUT_OBJECT, OVER_IF_PLANNED, 0},
    [CAUSE_MIGRATING] = {"Migrating", ABOUT_OBJECT, OVER_IF_PLANNED, MAY_PASS | NOTICE},
    [CAUSE_OBJECT_REMAINS] = {"ObjectRemains", ABOUT_OBJECT, OVER_IF_PLANNED, MAY_PASS},
    [CAUSE_NAMESPACE_TERMINATING] = {"NamespaceTerminating", ABOUT_OBJECT, OVER_IF_PLANNED,
                                     MAY_PASS},
    [CAUSE_FOREIGN_FINALIZER] = {"ForeignFinalizer", ABOUT_FINALIZER, OVER_IF_PLANNED, 0},
    [CAUSE_ADMISSION_REFUSED] = {"AdmissionRefused", ABOUT_WEBHOOK, OVER_IF_PLANNED, 0},
    [CAUSE_NO_CONTROLLER] = {"NoController", ABOUT_CONTROLLER, OVER_IF_PLANNED, 0},
    [CAUSE_RIVAL_CONTROLLER] = {"RivalController", ABOUT_CONTROLLER, OVER_IF_PLANNED, 0},
    [CAUSE_TEMPLATE_GONE] = {"FirewallTemplateGone", ABOUT_OBJECT, OVER_IF_PLANNED, STOPS_PROVIDER},
    [CAUSE_FIREWALL_REF_UNSET] = {"FirewallRefUnset", ABOUT_OBJECT, OVER_IF_PLANNED,
                                  STOPS_PROVIDER},
    [CAUSE_OWNER_GONE] = {"OwnerGone", ABOUT_OBJECT, OVER_IF_PLANNED, STOPS_PROVIDER},
    [CAUSE_UNPAUSE_MISSED] = {"UnpauseMissed", ABOUT_OBJECT, OVER_IF_PLANNED, STOPS_PROVIDER},
    [CAUSE_NETWORK_IN_USE] = {"NetworkInUse", ABOUT_NETWORK, OVER_IF_PLANNED, STOPS_PROVIDER},
    [CAUSE_STOCK_IN_CHARGE] = {"StockInCharge", ABOUT_CONTROLLER, OVER_IF_PLANNED,
                               MAY_PASS | NOTICE},
    [CAUSE_FINALIZER_STRIPPED] = {"FinalizerStripped", ABOUT_OBJECT, OVER_IF_PLANNED, NOTICE},
};

const char *cause_name(enum cause cause)
{
    return causes[cause].name;
}

enum cause cause_from_name(const char *name)
{
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        if (text_equal(causes[cause].name, name))
            return (enum cause)cause;
    return CAUSE_METAL_ERROR;
}

bool cause_may_pass(enum cause cause)
{
    return (causes[cause].traits & MAY_PASS) != 0;
}

bool cause_can_be_skipped(enum cause cause)
{
    return (causes[cause].traits & SKIPPABLE) != 0;
}

bool cause_stops_provider(enum cause cause)
{
    return (causes[cause].traits & STOPS_PROVIDER) != 0;
}

bool cause_is_notice(enum cause cause)
{
    return (causes[cause].traits & NOTICE) != 0;
}

enum cause_topic cause_topic(enum cause cause)
{
    return causes[cause].topic;
}

enum cause_end cause_end(enum cause cause)
{
    return causes[cause].end;
}

struct blocker blocker_from_error(struct arena *arena, enum cause cause, const char *resource,
                                  const struct error *err)
{
    const bool interrupted = error_is_interruption(err);
    return (struct blocker){.cause = interrupted ? CAUSE_INTERRUPTED : cause,
                            .resource = text_copy(arena, resource),
                            .message = text_copy(arena, err->message)};
}

static enum cause metal_cause(enum error_kind kind)
{
    switch (kind) {
    case ERROR_UNAUTHENTICATED:
        return CAUSE_KEY_REFUSED;
    case ERROR_FORBIDDEN:
        return CAUSE_ROLE_TOO_WEAK;
    case ERROR_CLOCK_SKEW:
        return CAUSE_CLOCK_SKEW;
    case ERROR_UNREACHABLE:
        return CAUSE_METAL_UNREACHABLE;
    case ERROR_INVALID:
        return CAUSE_INVALID_CONFIG;
    default:
        return CAUSE_METAL_ERROR;
    }
}

struct blocker blocker_from_metal_error(struct arena *arena, const char *resource,
                                        const struct error *err)
{
    return blocker_from_error(arena, metal_cause(err->kind), resource, err);
}

/* Whether a message holds the API server's words for what RBAC does not allow. */
static bool denies_a_right(const char *message)
{
    return text_contains(message, " is forbidden: ") &&
           (text_contains(message, "\" cannot ") ||
            text_contains(message, "is attempting to grant RBAC permissions"));
}

struct blocker blocker_from_kube_error(struct arena *arena, const char *resource,
                                       const struct error *err)
{
    /* Admission webhooks and terminating namespaces answer 403 too. */
    const bool lacks_right = err->kind == ERROR_FORBIDDEN && denies_a_right(err->message);
    return blocker_from_error(arena, lacks_right ? CAUSE_MISSING_RIGHT : CAUSE_KUBERNETES_ERROR,
                              resource, err);
}

bool blockers_have(struct blockers blockers, enum cause cause)
{
    FOR_EACH (blocker, blockers)
        if (blocker->cause == cause)
            return true;
    return false;
}

void blockers_date(struct blockers current, struct blockers earlier, millis now)
{
    FOR_EACH (blocker, current) {
        blocker->since = blocker->since != 0 ? blocker->since : now;
        FOR_EACH (old, earlier)
            if (old->cause == blocker->cause && text_equal(old->resource, blocker->resource) &&
                text_equal(old->holder, blocker->holder))
                blocker->since = old->since;
    }
}

char *blockers_summary(struct arena *arena, struct blockers blockers)
{
    struct strings messages = {0};
    for (size_t i = 0; i < blockers.count && i < SUMMARY_MESSAGES; i++)
        strings_add(arena, &messages, text_printable(arena, blockers.items[i].message));
    if (blockers.count > SUMMARY_MESSAGES)
        strings_add(arena, &messages,
                    text_format(arena, "and %zu more", blockers.count - SUMMARY_MESSAGES));
    return strings_join(arena, messages, "; ");
}

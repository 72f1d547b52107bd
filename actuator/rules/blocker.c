#include "actuator/rules/blocker.h"

#define SUMMARY_MESSAGES 10

static const struct {
    const char *name;
    bool may_pass;
} causes[CAUSE_COUNT] = {
    [CAUSE_MACHINE_ALLOCATED] = {"MachineAllocated", true},
    [CAUSE_STATIC_ADDRESS] = {"StaticAddress", false},
    [CAUSE_FOREIGN_ADDRESS] = {"ForeignAddress", false},
    [CAUSE_KEPT_ADDRESS] = {"KeptAddress", false},
    [CAUSE_MACHINE_ADDRESS] = {"MachineAddress", false},
    [CAUSE_STALE_MACHINE_ADDRESS] = {"StaleMachineAddress", true},
    [CAUSE_STRANDED_ADDRESS] = {"StrandedAddress", false},
    [CAUSE_HALF_FREED_NETWORK] = {"HalfFreedNetwork", false},
    [CAUSE_PROVIDER_HOLD] = {"ProviderHold", true},
    [CAUSE_KEY_REFUSED] = {"KeyRefused", false},
    [CAUSE_ROLE_TOO_WEAK] = {"RoleTooWeak", false},
    [CAUSE_CLOCK_SKEW] = {"ClockSkew", true},
    [CAUSE_METAL_UNREACHABLE] = {"MetalUnreachable", true},
    [CAUSE_METAL_ERROR] = {"MetalError", true},
    [CAUSE_FREES_PAUSED] = {"FreesPaused", true},
    [CAUSE_NO_PROGRESS] = {"NoProgress", true},
    [CAUSE_INVALID_CONFIG] = {"InvalidConfig", false},
    [CAUSE_MISSING_CREDENTIALS] = {"MissingCredentials", false},
    [CAUSE_MISSING_CLUSTER] = {"MissingCluster", true},
    [CAUSE_UNKNOWN_PARTITION] = {"UnknownPartition", false},
    [CAUSE_SHOOT_FAILED] = {"ShootFailed", false},
    [CAUSE_PAUSED] = {"Paused", false},
    [CAUSE_STEP_RUNNING] = {"StepRunning", true},
    [CAUSE_STEP_FAILED] = {"StepFailed", false},
    [CAUSE_MISSING_RIGHT] = {"MissingRight", false},
    [CAUSE_KUBERNETES_ERROR] = {"KubernetesError", true},
    [CAUSE_AMBIGUOUS_ID] = {"AmbiguousID", false},
    [CAUSE_INTERRUPTED] = {"Interrupted", true},
    [CAUSE_NO_OWN_CREDENTIALS] = {"NoOwnCredentials", false},
    [CAUSE_MIGRATING] = {"Migrating", true},
    [CAUSE_OBJECT_REMAINS] = {"ObjectRemains", true},
    [CAUSE_NAMESPACE_TERMINATING] = {"NamespaceTerminating", true},
    [CAUSE_FOREIGN_FINALIZER] = {"ForeignFinalizer", false},
    [CAUSE_ADMISSION_REFUSED] = {"AdmissionRefused", false},
    [CAUSE_NO_CONTROLLER] = {"NoController", false},
    [CAUSE_RIVAL_CONTROLLER] = {"RivalController", false},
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
    return causes[cause].may_pass;
}

struct blocker blocker_from_error(struct arena *arena, enum cause cause, const char *resource,
                                  const struct error *err)
{
    const bool interrupted = err->kind == ERROR_CANCELLED || err->kind == ERROR_WRITE_GATED;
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

bool denies_a_right(const char *message)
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

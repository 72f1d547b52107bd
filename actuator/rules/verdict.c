#include "actuator/rules/verdict.h"

#include "base/text.h"

static const char *const kind_names[] = {
    [ITEM_IP] = "ip",           [ITEM_NETWORK] = "network", [ITEM_MACHINE] = "machine",
    [ITEM_WEBHOOK] = "webhook", [ITEM_STEP] = "step",
};

static const char *const action_names[] = {
    [ACTION_NONE] = "none",     [ACTION_KEEP] = "keep",   [ACTION_BLOCKED] = "blocked",
    [ACTION_FREE] = "free",     [ACTION_UNTAG] = "untag", [ACTION_RELEASE] = "release",
    [ACTION_DELETE] = "delete", [ACTION_RUN] = "run",
};

static const char *const reason_names[REASON_COUNT] = {
    [REASON_NOT_OURS] = "NotOurs",
    [REASON_ONLY_OURS] = "OnlyOurs",
    [REASON_UNCLAIMED_IN_OWN_NETWORK] = "UnclaimedInOwnNetwork",
    [REASON_STATIC] = "Static",
    [REASON_KEEP_MARK] = "KeepMark",
    [REASON_SHARED_WITH_CLUSTER] = "SharedWithCluster",
    [REASON_USED_BY_MACHINE] = "UsedByMachine",
    [REASON_OWN_NETWORK] = "OwnNetwork",
    [REASON_NODE_NETWORK] = "NodeNetwork",
    [REASON_NOT_PRIVATE] = "NotPrivate",
    [REASON_OTHER_PARTITION] = "OtherPartition",
    [REASON_OTHER_CLUSTER] = "OtherCluster",
    [REASON_USED_BY_CLUSTER] = "UsedByCluster",
    [REASON_LEFT_TO_COLLECTOR] = "LeftToCollector",
    [REASON_SHARED_NETWORK] = "SharedNetwork",
    [REASON_CREATED_LATER] = "CreatedLater",
    [REASON_HAD_OWN_NETWORK] = "HadOwnNetwork",
    [REASON_NOT_EMPTY] = "NotEmpty",
    [REASON_HALF_FREED] = "HalfFreed",
    [REASON_MACHINE_ALLOCATED] = "MachineAllocated",
    [REASON_MACHINES_FIRST] = "MachinesFirst",
    [REASON_UNREADABLE] = "Unreadable",
    [REASON_SKIPPED] = "Skipped",
    [REASON_HELD_BY_PROVIDER] = "HeldByProvider",
    [REASON_OWN_WEBHOOK] = "OwnWebhook",
    [REASON_POLICY_STEP] = "PolicyStep",
    [REASON_STEP_ENDED] = "StepEnded",
    [REASON_AMBIGUOUS_ID] = "AmbiguousID",
};

const char *item_kind_name(enum item_kind kind)
{
    return kind_names[kind];
}

enum item_kind item_kind_from_name(const char *name)
{
    return (enum item_kind)names_index(kind_names, COUNT_OF(kind_names), name, ITEM_IP);
}

const char *action_name(enum action action)
{
    return action_names[action];
}

enum action action_from_name(const char *name)
{
    return (enum action)names_index(action_names, COUNT_OF(action_names), name, ACTION_NONE);
}

const char *reason_name(enum reason reason)
{
    return reason_names[reason];
}

enum reason reason_from_name(const char *name)
{
    return (enum reason)names_index(reason_names, REASON_COUNT, name, REASON_UNREADABLE);
}

bool action_writes_metal(enum action action)
{
    return action == ACTION_FREE || action == ACTION_UNTAG || action == ACTION_RELEASE;
}

bool verdict_leaves_ours(struct verdict verdict)
{
    if (verdict.action != ACTION_KEEP)
        return verdict.action != ACTION_NONE;
    return verdict.reason == REASON_SKIPPED || verdict.reason == REASON_LEFT_TO_COLLECTOR ||
           verdict.reason == REASON_HELD_BY_PROVIDER || verdict.reason == REASON_AMBIGUOUS_ID;
}

/* The vocabulary of plans. The names are public: they appear in records, metrics and JSON output.
 */
#pragma once

#include <stdbool.h>

enum item_kind {
    ITEM_IP,
    ITEM_NETWORK,
    ITEM_MACHINE,
    ITEM_WEBHOOK,
    ITEM_STEP,
};

enum action {
    ACTION_NONE, /* not ours: it does not appear in the plan */
    ACTION_KEEP,
    ACTION_BLOCKED,
    ACTION_FREE,
    ACTION_UNTAG,
    ACTION_RELEASE,
    ACTION_DELETE,
    ACTION_RUN,
};

enum reason {
    REASON_NOT_OURS,
    REASON_ONLY_OURS,
    REASON_UNCLAIMED_IN_OWN_NETWORK,
    REASON_STATIC,
    REASON_KEEP_MARK,
    REASON_SHARED_WITH_CLUSTER,
    REASON_USED_BY_MACHINE,
    REASON_OWN_NETWORK,
    REASON_NODE_NETWORK,
    REASON_NOT_PRIVATE,
    REASON_OTHER_PARTITION,
    REASON_OTHER_CLUSTER,
    REASON_USED_BY_CLUSTER,
    REASON_LEFT_TO_COLLECTOR,
    REASON_SHARED_NETWORK,
    REASON_CREATED_LATER,
    REASON_HAD_OWN_NETWORK,
    REASON_NOT_EMPTY,
    REASON_HALF_FREED,
    REASON_MACHINE_ALLOCATED,
    REASON_MACHINES_FIRST,
    REASON_UNREADABLE,
    REASON_SKIPPED,
    REASON_HELD_BY_PROVIDER,
    REASON_OWN_WEBHOOK,
    REASON_POLICY_STEP,
    REASON_STEP_ENDED,
    REASON_AMBIGUOUS_ID,
    REASON_COUNT,
};

struct verdict {
    enum action action;
    enum reason reason;
    const char *message;
};

const char *item_kind_name(enum item_kind kind);
enum item_kind item_kind_from_name(const char *name);
const char *action_name(enum action action);
enum action action_from_name(const char *name);
const char *reason_name(enum reason reason);
enum reason reason_from_name(const char *name);

bool action_writes_metal(enum action action);
/* Whether something of ours remains if the teardown ends with this verdict unapplied. */
bool verdict_leaves_ours(struct verdict verdict);

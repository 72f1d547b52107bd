/* When a Machine carries our pre-terminate hook. Pure. */
#pragma once

#include "actuator/record/record.h"
#include "providers/clusterapi/objects.h"

#define HOLD_ANNOTATION "pre-terminate.delete.hook.machine.cluster.x-k8s.io/metal-teardown"
/* How long machines wait for steps that do not start. */
#define HOLD_STALL_LIMIT SECONDS(120)

enum hold_progress {
    HOLD_STEPS_STALLED, /* none runs, though one may be to come */
    HOLD_STEPS_RUNNING,
    HOLD_STEPS_OVER, /* ended, or stuck behind one that has timed out */
};

struct hold_facts {
    struct owner_cluster owner;
    struct metal_stack_cluster cluster; /* all zero if there is none */
    bool is_wanted;                     /* by a policy */
    enum hold_progress progress;        /* these two count only if hold_awaits_steps() */
    millis stalled_for;
};

struct held_machine {
    struct lifecycle life;
    bool has_hook;
};

/* `record` is NULL if there is none. */
enum hold_progress hold_progress_of(const struct record *record, millis now);
/* Whether the pre-delete steps decide. */
bool hold_awaits_steps(const struct hold_facts *facts);
/* Whether the Machine is to have the hook. */
bool hold_decide(const struct hold_facts *facts, const struct held_machine *machine);

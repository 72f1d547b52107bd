/* How operators name one provider's clusters, and what they are advised to do about them. Constant
 * and pure, so that it also serves a record or a snapshot, where no provider is loaded. */
#pragma once

#include "actuator/rules/blocker.h"

#define MOST_SUGGESTIONS 4

enum suggestion_trait {
    SUGGESTION_DESTROYS = 1 << 0,
    SUGGESTION_IN_OUR_TURN = 1 << 1,
    SUGGESTION_IF_LOCKED = 1 << 2,
};

/* `command` is words separated by spaces. The first may be "teardown" (this plugin), "kubectl"
 * (this cluster) or "garden" (kubectl, for another cluster). A word in braces is filled in: see
 * expand() in the plugin's advice.c. */
struct suggestion_template {
    const char *purpose, *command;
    unsigned traits;
};

struct advice_template {
    const char *waiting;
    struct suggestion_template steps[MOST_SUGGESTIONS];
};

struct dialect {
    const char *kind; /* of the source objects */
    /* Of the namespaces that hold one cluster and name it. NULL if clusters share namespaces. */
    const char *namespace_prefix;
    /* The object's name that an id stands for, or NULL. NULL if ids are not made of names. */
    const char *(*name_in_id)(const char *namespace, const char *id);
    /* The manager's own on a source object, which its diagnosis explains. May be NULL. */
    const char *manager_finalizer;
    bool can_pause; /* then a deletion may stand still before it has reached us */
    struct advice_template advice[CAUSE_COUNT]; /* where it has its own; else `waiting` is NULL */
};

#define LOOK(purpose, command) \
    {                          \
        purpose, command, 0    \
    }
#define OURS(purpose, command)                   \
    {                                            \
        purpose, command, SUGGESTION_IN_OUR_TURN \
    }
#define DESTROY(purpose, command)             \
    {                                         \
        purpose, command, SUGGESTION_DESTROYS \
    }

#define RETRY OURS("Once that is mended, try again:", "teardown retry {cluster} --wait")
#define ABANDON                                                         \
    OURS("As a last resort, let go, and leave what remains allocated:", \
         "teardown abandon {cluster} --reason {reason}")
#define SHOW_SOURCE(purpose) LOOK(purpose, "kubectl get {source} -o yaml")

/* The form of advice on a cause: the plugin has it for each, and a provider may have its own. */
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
 * expand() in inspect/explain/advice.c. */
struct suggestion_template {
    const char *purpose, *command;
    unsigned traits;
};

struct advice_template {
    const char *waiting;
    struct suggestion_template steps[MOST_SUGGESTIONS];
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
#define CHECK_HEALTH LOOK("Ask metal-api how it is:", "curl -sS {health}")
#define SHOW_SOURCE(purpose) LOOK(purpose, "kubectl get {source} -o yaml")

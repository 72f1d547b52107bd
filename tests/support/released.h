/* What the released programs wrote and printed, kept in tests/released. Today's may add to it, but
 * may not remove, rename or retype anything. On the test's own thread only. */
#pragma once

#include "tests/support/objects.h"

enum likeness {
    SAME_TYPES,
    SAME_VALUES,
};

const char *released_text(struct world *world, const char *file);
json *released_json(struct world *world, const char *file);

/* `today` has every member and element of `released`, at any depth. `what` is for the message. */
void assert_keeps(struct world *world, const char *what, const json *released, const json *today,
                  enum likeness likeness);
void assert_keeps_file(struct world *world, const char *file, const json *today,
                       enum likeness likeness);

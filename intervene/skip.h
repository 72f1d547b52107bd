/* Leaving one resource or step behind, on the record. */
#pragma once

#include "intervene/deletion.h"

/* Refuses an id that is neither in the plan nor in its way, and a skip that comes too early or too
 * late. The skip is added to the survey too. */
MUST_CHECK bool skip_record(const struct deletion *deletion, struct survey *survey,
                            struct skip skip, struct error *err);

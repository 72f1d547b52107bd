/* One attempt at a teardown, made by the plugin with the controller's own code and under its lease.
 * It does at most what `shown` lists. It refuses if the deletion is no longer due, or no longer in
 * the mode that the operator was told. */
#pragma once

#include "intervene/progress.h"

MUST_CHECK bool attempt_release(struct deletion *deletion, const struct survey *shown,
                                struct progress *progress, struct error *err);
/* After deletion_abandon(). If a controller is active, sets `is_left_to_controller` instead. */
MUST_CHECK bool attempt_force(struct deletion *deletion, const struct survey *shown,
                              struct progress *progress, struct error *err);

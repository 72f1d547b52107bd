/* One attempt at a teardown, made by the plugin with the controller's own code. */
#pragma once

#include "controller/leader.h"
#include "intervene/deletion.h"

/* Does at most what `shown` lists, while `leader` holds the lease, and prints how it ended. Refuses
 * if the deletion is no longer due, or no longer in the mode that the operator was told. */
enum exit_status attempt_here(struct deletion *deletion, struct leader *leader,
                              const struct survey *shown, enum teardown_mode mode,
                              struct error *err);

/* `orphans --release`: the metal release for a cluster id that no object here stands for. */
#pragma once

#include "cmd/kubectl-teardown/verb.h"

enum exit_status orphans_release(const struct invocation *invocation, struct error *err);

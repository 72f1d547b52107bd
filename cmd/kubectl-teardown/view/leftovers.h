/* What `list --leftovers` shows. */
#pragma once

#include "cmd/kubectl-teardown/verb.h"

enum exit_status leftovers_list(const struct invocation *invocation, struct error *err);

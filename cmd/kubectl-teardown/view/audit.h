/* An audit, and what `apply` made of one, as people and programs read them. */
#pragma once

#include "cmd/kubectl-teardown/view/output.h"
#include "intervene/cleanup/cleanup.h"

/* A row at a time, since there may be a hundred thousand. */
void audit_print(const struct invocation *invocation, const struct audit *audit);
void cleanup_print(const struct invocation *invocation, const struct cleanup *cleanup, FILE *out);

/* `plan --all` and `--compare-stock` as text. */
#pragma once

#include "cmd/kubectl-teardown/view/output.h"
#include "inspect/outlook/outlook.h"

/* Unless `is_wide`, only each cluster's first blocker is spelled out. */
void outlooks_print(struct outlooks outlooks, bool with_stock, bool is_wide);
/* Starts with an empty line. */
void stock_comparison_print(const struct stock_comparison *comparison);

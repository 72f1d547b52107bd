/* One pass of one rule: adopts dependents whose owner exists, and deletes orphans.
 *
 * Nothing is written until the lists of both owners and dependents came back whole, and each write
 * follows a direct read of the owner. Runs on its context's thread. */
#pragma once

#include "policy/orphans/rule.h"

struct rule_pass {
    struct kube_client *kube;
    const struct orphan_rule *rule;
    bool dry_run;
    bool with_legacy; /* a failure in that part is only logged */
};

/* Makes the counter's series exist. */
void rule_pass_declare(void);
/* Goes on past a failed write, and reports the first. A kind that is not installed is
 * ERROR_NOT_FOUND, and a rule that cannot work is ERROR_INVALID. Doubts are noted here. */
MUST_CHECK bool rule_pass_run(const struct context *ctx, struct rule_pass pass, struct error *err);

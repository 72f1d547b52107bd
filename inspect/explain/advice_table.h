/* The words of the advice, apart from the code that fills them in. */
#pragma once

#include "actuator/provider.h"
#include "actuator/rules/verdict.h"

/* `type` may be NULL. */
const struct advice_template *advice_template_for_cause(const struct provider_type *type,
                                                        enum cause cause);
const struct advice_template *advice_template_for_denied_step(bool in_workload);
/* For a machine that is in the cluster's network without its tag. */
const struct advice_template *advice_template_for_stranger(void);
/* For a stranded address that is known by itself, and not only by its network's count. */
const struct advice_template *advice_template_for_vanished_address(void);
const struct advice_template *advice_template_for_leftover(enum item_kind kind);

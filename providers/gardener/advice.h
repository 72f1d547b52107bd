/* Advice that holds only for this provider's clusters. */
#pragma once

#include "actuator/advice.h"

extern const struct advice_template gardener_advice[CAUSE_COUNT];

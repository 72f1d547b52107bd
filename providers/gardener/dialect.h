/* The names and the advice that are this provider's own. */
#pragma once

#include "actuator/dialect.h"

extern const struct dialect gardener_dialect;

/* What holds a shoot's deletion up in the parts of gardenlet's flow that are not ours. */
#pragma once

#include "actuator/provider.h"
#include "providers/diagnose.h"

void diagnose_shoot(const struct diagnosis *diagnosis, const struct entry *entry);

/* The Gardener provider: the one controller for Infrastructure objects of type metal. */
#pragma once

#include "actuator/provider.h"

extern const struct provider_type gardener_type;

/* The Cluster API provider: it runs beside metal-stack's own, and gives back what that leaks. */
#pragma once

#include "actuator/provider.h"

extern const struct provider_type clusterapi_type;

/* The /mock/ routes, by which other processes steer a mock. Safe from any thread. */
#pragma once

#include "tests/mock/mock.h"

/* False if the request is not for one of them. */
bool mock_control(struct mock *mock, struct arena *arena, const struct mock_request *request,
                  millis now, struct mock_reply *reply);

/* What a JSON Web Token says of itself. Nothing is verified: that is the server's job. */
#pragma once

#include "base/clock.h"

/* Wall time. 0 if it names none, or is no such token. */
millis jwt_expiry(const char *token);

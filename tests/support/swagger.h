/* Checks requests and replies against metal-api's Swagger file: the route exists, no key is
 * unknown, types and enums fit, and required keys are there. A loaded file is only read, so any
 * thread may use it. Paths are below the base path. */
#pragma once

#include "tests/mock/mock.h"

struct swagger;

/* $UPSTREAM/metal-api.json if UPSTREAM is set, else tests/metal-api-schema.json below the current
 * directory. */
MUST_CHECK bool swagger_load(struct arena *arena, const struct swagger **swagger,
                             struct error *err);
MUST_CHECK bool swagger_check_request(const struct swagger *swagger, const char *method,
                                      const char *path, const char *body, struct error *err);
MUST_CHECK bool swagger_check_reply(const struct swagger *swagger, const char *method,
                                    const char *path, int status, const char *body,
                                    struct error *err);
/* Every request in the mock's log. */
MUST_CHECK bool swagger_check_log(const struct swagger *swagger, struct mock *mock,
                                  struct error *err);

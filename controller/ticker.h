/* A job that runs now and then again at an interval, as a controller with one key and one worker,
 * so that it has the same logs and metrics. */
#pragma once

#include "controller/controller.h"

struct ticker_job {
    /* A failure is logged, and the next run comes at the usual time. */
    bool (*run)(struct ticker_job *job, const struct context *ctx, struct error *err);
};

/* Start and stop it like any controller. */
struct controller *ticker_new(struct arena *arena, const char *name, millis interval,
                              struct ticker_job *job);

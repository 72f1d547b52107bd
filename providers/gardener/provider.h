/* The Gardener provider: the one controller for Infrastructure objects of type metal. */
#pragma once

#include "actuator/teardown.h"

struct gardener;

struct gardener_options {
    int workers; /* 0 for a program that only uses the provider */
    bool ignore_operation_annotation;
};

/* Releasing `arena` joins its threads, so cancel their context first. */
struct gardener *gardener_new(struct arena *arena, const struct actuator *actuator,
                              struct gardener_options options);
struct provider *gardener_provider(struct gardener *gardener);
/* Starts filling the caches. */
void gardener_watch(struct gardener *gardener, const struct context *ctx);
MUST_CHECK bool gardener_has_synced(const struct gardener *gardener, struct error *err);
/* Starts the workers; call once the caches have synced. */
void gardener_work(struct gardener *gardener, const struct context *ctx);
/* Starts an attempt on every object that has work to do. */
void gardener_wake_all(struct gardener *gardener);
/* Joins the workers and the watches. */
void gardener_stop(struct gardener *gardener);

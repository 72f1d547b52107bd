/* What the providers share. */
#pragma once

#include "actuator/provider.h"
#include "base/format/json.h"
#include "controller/controller.h"

/* A provider's work queue, whose workers run teardown_reconcile(). NULL without `options`. */
struct controller *workers_new(struct arena *arena, struct provider *provider,
                               const struct provider_options *options);

/* Hashes of the parts of an object that an attempt depends on, to tell a change that should start
 * one from a write of our own. Pure. */
uint64_t digest_paths(uint64_t digest, const json *object, struct strings paths);
/* Of the UID, generation, labels, deletion, annotations and finalizers, without the store's
 * annotation and the two named here, which may be NULL. */
uint64_t digest_outside_metadata(const json *object, const char *own_finalizer,
                                 const char *own_annotation);

/* Hashes of the parts of an object that an attempt depends on, to tell a change that should start
 * one from a write of our own. Pure. */
#pragma once

#include "base/format/json.h"

uint64_t digest_paths(uint64_t digest, const json *object, struct strings paths);
/* Of the UID, generation, labels, deletion, annotations and finalizers, without the store's
 * annotation and the two named here, which may be NULL. */
uint64_t digest_outside_metadata(const json *object, const char *own_finalizer,
                                 const char *own_annotation);

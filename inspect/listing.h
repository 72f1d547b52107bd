/* The rows of `list`: each cluster with the one cause that best says where its deletion stands.
 * metal-api is never asked. */
#pragma once

#include "inspect/roster.h"

struct listed {
    struct roster rows;
    struct strings warnings;
};

/* All clusters in --namespace, with their headlines: those being deleted or moving, longest first,
 * then the live and then the deleted ones. A garden adds its Shoots on metal-stack. Fails if the
 * cluster can be read neither as a site nor as a garden, or cannot be compared with `last`, which
 * is a watch's previous look or NULL. The deleted ones cost a read of all records, so they may be
 * missing unless `with_deleted`. */
MUST_CHECK bool listing_take(const struct context *ctx, const struct site_options *options,
                             struct kube_client *kube, bool with_deleted, const struct listed *last,
                             struct listed *listed, struct error *err);
/* Pure. The rows of `now` that differ from `last`, which is NULL at the first look. Unless
 * `shows_all`, only those being deleted or moving, each once more as it leaves the list. */
struct roster listing_changes(struct arena *arena, const struct roster *last, struct roster now,
                              bool shows_all);
/* Pure. Fails for a look that could not read what the last one could: those clusters would seem to
 * have gone. */
MUST_CHECK bool listing_check_comparable(struct strings last_unread, struct strings unread,
                                         struct error *err);
/* The standing's name, "Deleted" or "Cleanup". */
const char *listed_state(const struct entry *entry);
/* The public form. */
json *listed_encode(struct arena *arena, const struct entry *entry);

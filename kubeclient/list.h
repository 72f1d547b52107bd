/* Lists in small pages, so that memory does not grow with the cluster. A listing is one
 * consistent snapshot, and belongs to the thread and arena of its context.
 *
 *     struct kube_listing *listing = kube_list(ctx, client, query);
 *     for (const json *item; (item = kube_list_next(listing)) != NULL;)
 *         ...
 *     if (!kube_list_finish(listing, err))
 *         return false; */
#pragma once

#include "kubeclient/rest.h"

struct kube_listing;

struct kube_listing *kube_list(const struct context *ctx, struct kube_client *client,
                               struct kube_query query);
/* NULL at the end and after a failure. An item is valid until the next call. One that is not valid
 * JSON is passed over, and kube_list_finish() then fails with its name. */
const json *kube_list_next(struct kube_listing *listing);
/* Delivers such an item too, as json_salvage() does. */
const json *kube_list_salvage(struct kube_listing *listing, const char **flaw);
/* Whether every item was delivered. An expired continue token is ERROR_EXPIRED, and a kind that is
 * not installed is ERROR_NOT_FOUND. */
MUST_CHECK bool kube_list_finish(const struct kube_listing *listing, struct error *err);
const char *kube_list_version(const struct kube_listing *listing);
/* After a failure: how long the server asked to be left alone, or 0. */
millis kube_list_retry_after(const struct kube_listing *listing);

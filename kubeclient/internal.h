/* Private to kubeclient/. */
#pragma once

#include "base/format/json.h"
#include "kubeclient/client.h"

/* request.c: What rest, list and watch share: paths, credentials, retries, and turning refusals
 * into errors. Everything lives on the context's thread and in its arena.
 *
 * A request is repeated only if the server said that it did not act on it: once after a 401 if
 * there may be newer credentials, and after Retry-After pauses of a few seconds in all. */

struct kube_request {
    const struct kube_resource *resource; /* NULL for discovery */
    const char *accept;                   /* NULL: plain JSON */
    const char *content_type;
    const char *path;                /* with its query */
    struct http_request http;        /* without URL, headers and route */
    struct http_exchange *first_try; /* from kube_request_start(); may be NULL */
};

#define KUBE_ACCEPT_METADATA(kind) "application/json;as=" kind ";g=meta.k8s.io;v=v1"

/* Sends the first try without waiting for it. If it cannot, kube_request_send() will say why. */
void kube_request_start(const struct context *ctx, struct kube_client *client,
                        struct kube_request *request);
/* Succeeds on 2xx: with the whole reply or, if the request streams, with its start. On failure
 * *exchange is the last one made, or NULL.
 *
 * ERROR_NOT_FOUND is always the API server's own word. Only a Status is ever quoted. */
MUST_CHECK bool kube_request_send(const struct context *ctx, struct kube_client *client,
                                  const struct kube_request *request,
                                  struct http_exchange **exchange, struct error *err);
/* The text of a Warning header, which reads: 299 - "quoted text". */
const char *kube_warning_text(struct arena *arena, const char *header);
/* Fills `err` from a Status object, be it a reply or a watch event. */
void kube_status_error(struct arena *arena, const json *status, int code, struct error *err);

/* "/api/v1" or "/apis/group/version". */
MUST_CHECK bool kube_group_path(struct arena *arena, const char *api_version, const char **path,
                                struct error *err);
/* An empty namespace means all of them. */
MUST_CHECK bool kube_collection_path(struct arena *arena, const struct kube_resource *resource,
                                     const char *namespace, const char **path, struct error *err);
/* The collection's path with the query's selectors. */
MUST_CHECK bool kube_query_path(struct arena *arena, const struct kube_query *query,
                                const char **path, struct error *err);
/* Adds a query parameter, unless its value is empty. */
const char *kube_path_with(struct arena *arena, const char *path, const char *name,
                           const char *value);

/* page.c: One page of a list reply, read an item at a time, because a tree takes many times the
 * memory of its text. Pure: it does no I/O and shares nothing. */

struct kube_page {
    const char *version;
    const char *continue_token; /* "" on the last page */
    struct json_reader items;   /* points into the text */
};

/* Anything but a list with items and a version is ERROR_MALFORMED, never an empty page. */
MUST_CHECK bool kube_page_open(struct arena *arena, const char *text, size_t length,
                               struct kube_page *page, struct error *err);

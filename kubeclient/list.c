/* No resourceVersion is sent: with one, the server may ignore the limit and send everything.
 *
 * What bounds memory is a page's bytes, but the server only takes a count. So each page's count
 * follows from the size of the items before it, and a page that still turns out too large is
 * dropped half-way and asked for again in smaller pieces. */
#include "kubeclient/list.h"

#include "kubeclient/internal.h"
#include "kubeclient/object.h"

enum {
    FIRST_PAGE_ITEMS = 16,
    MAX_PAGE_ITEMS = 500,
    PAGE_BYTES_WANTED = 448 * 1024,
    PAGE_BYTES_TOLERATED = 1536 * 1024,
    SHRINK_FACTOR = 8,
};

struct kube_listing {
    struct context ctx;
    struct kube_client *client;
    struct kube_query query;
    const char *path, *version;
    size_t limit;

    struct arena *page_arena, *item_arena;
    struct kube_page page;
    size_t page_bytes, page_items;

    bool complete;
    struct error failure;
    struct error passed_over; /* about the first item that was */
    millis retry_after;
};

static void destroy_page(void *resource)
{
    struct kube_listing *listing = resource;
    arena_unref(listing->item_arena);
    arena_unref(listing->page_arena);
    listing->item_arena = listing->page_arena = NULL;
}

static size_t most_items(const struct kube_listing *listing)
{
    return listing->query.page_size > 0 ? (size_t)listing->query.page_size : MAX_PAGE_ITEMS;
}

static void set_limit(struct kube_listing *listing, size_t items)
{
    size_t most = most_items(listing);
    listing->limit = items > most ? most : items;
    if (listing->limit == 0)
        listing->limit = 1;
}

/* Leaves the exchange unfinished if the page is too large and could be smaller. */
static bool download(struct kube_listing *listing, const char *token,
                     struct http_exchange **exchange, struct error *err)
{
    struct context ctx = context_with_arena(&listing->ctx, listing->page_arena);
    const char *limit = text_format(ctx.arena, "%zu", listing->limit);
    struct kube_request request = {
        .resource = listing->query.resource,
        .path = kube_path_with(ctx.arena, kube_path_with(ctx.arena, listing->path, "limit", limit),
                               "continue", token),
        .http = {.streams = true},
    };
    if (listing->query.metadata_only)
        request.accept = KUBE_ACCEPT_METADATA("PartialObjectMetadataList");
    if (!kube_request_send(&ctx, listing->client, &request, exchange, err)) {
        listing->retry_after = *exchange != NULL ? (*exchange)->retry_after : 0;
        return false;
    }
    while (!(*exchange)->finished &&
           (listing->limit == 1 || (*exchange)->reply.length <= PAGE_BYTES_TOLERATED))
        http_wait(&ctx, *exchange);
    if ((*exchange)->failure.kind == ERROR_NONE)
        return true;
    *err = (*exchange)->failure;
    return false;
}

static bool fetch_page(struct kube_listing *listing, struct error *err)
{
    SCOPED_ARENA(scratch);
    const char *token = text_copy(scratch, listing->page.continue_token);
    struct http_exchange *exchange;
    for (;;) {
        destroy_page(listing);
        listing->page_arena = arena_new();
        if (!download(listing, token, &exchange, err))
            return false;
        if (exchange->finished)
            break;
        set_limit(listing, listing->limit / SHRINK_FACTOR);
    }
    listing->page_bytes = exchange->reply.length;
    listing->page_items = 0;
    if (!kube_page_open(listing->page_arena, buffer_text(&exchange->reply), exchange->reply.length,
                        &listing->page, err))
        return false;
    if (!text_is_empty(token) && text_equal(token, listing->page.continue_token))
        return FAIL(err, ERROR_MALFORMED, "the server sent the same page again");
    if (listing->version == NULL)
        listing->version = text_copy(listing->ctx.arena, listing->page.version);
    return true;
}

/* Growth is gradual, so that a page that had to shrink does not spring straight back. */
static void adapt_limit(struct kube_listing *listing)
{
    if (listing->page_items == 0)
        return;
    size_t fitting = PAGE_BYTES_WANTED * listing->page_items / listing->page_bytes;
    size_t grown = listing->limit * 4;
    set_limit(listing, fitting < grown ? fitting : grown);
}

static bool next_item(struct kube_listing *listing, json **item, const char **flaw,
                      struct error *err)
{
    if (listing->page_arena == NULL && !fetch_page(listing, err))
        return false;
    for (;;) {
        arena_unref(listing->item_arena);
        listing->item_arena = arena_new();
        if (!json_elements_salvage(&listing->page.items, listing->item_arena, item, flaw, err))
            return false;
        if (*item != NULL) {
            const char *name;
            listing->page_items++;
            return json_read_string(*item, "metadata.name", JSON_REQUIRED, &name, err) &&
                   json_read_string(*item, "metadata.namespace", JSON_OPTIONAL, &name, err);
        }
        if (text_is_empty(listing->page.continue_token))
            return true;
        adapt_limit(listing);
        if (!fetch_page(listing, err))
            return false;
    }
}

struct kube_listing *kube_list(const struct context *ctx, struct kube_client *client,
                               struct kube_query query)
{
    struct kube_listing *listing = ARENA_NEW(ctx->arena, struct kube_listing);
    *listing = (struct kube_listing){.ctx = *ctx, .client = client, .query = query};
    arena_adopt(ctx->arena, listing, destroy_page);
    set_limit(listing, FIRST_PAGE_ITEMS);
    if (!kube_query_path(ctx->arena, &query, &listing->path, &listing->failure))
        listing->path = NULL;
    return listing;
}

const json *kube_list_salvage(struct kube_listing *listing, const char **flaw)
{
    if (listing->complete || listing->failure.kind != ERROR_NONE)
        return NULL;
    json *item = NULL;
    struct error failure = {0};
    if (!next_item(listing, &item, flaw, &failure))
        listing->failure = failure;
    else if (item == NULL)
        listing->complete = true;
    else
        return item;
    destroy_page(listing);
    return NULL;
}

const json *kube_list_next(struct kube_listing *listing)
{
    const char *flaw = NULL;
    const json *item;
    while ((item = kube_list_salvage(listing, &flaw)) != NULL && flaw != NULL)
        if (listing->passed_over.kind == ERROR_NONE)
            error_set(&listing->passed_over, ERROR_MALFORMED, "%s cannot be read: %s",
                      kube_key(listing->item_arena, item), flaw);
    return item;
}

bool kube_list_finish(const struct kube_listing *listing, struct error *err)
{
    if (listing->complete && listing->passed_over.kind == ERROR_NONE)
        return true;
    if (listing->complete)
        *err = listing->passed_over;
    else if (listing->failure.kind != ERROR_NONE)
        *err = listing->failure;
    else
        error_set(err, ERROR_INVALID, "not read to its end");
    return WRAP(err, "list %s", listing->query.resource->plural);
}

const char *kube_list_version(const struct kube_listing *listing)
{
    return text_or(listing->version, "");
}

millis kube_list_retry_after(const struct kube_listing *listing)
{
    return listing->retry_after;
}

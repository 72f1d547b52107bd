#include "tests/support/meddler.h"

#include <pthread.h>

struct meddler {
    struct transport interface;
    struct transport *real;
    struct http_exchange *latest; /* NULL unless it is still running */

    pthread_mutex_t lock; /* guards what follows */
    struct arena *arena;
    struct {
        VECTOR_OF(struct meddling);
    } rules;
    size_t rules_used, largest_reply;
    struct strings urls;
};

static void answer(struct http_exchange *exchange, const struct meddling *rule)
{
    exchange->status = rule->status;
    exchange->retry_after = rule->retry_after;
    buffer_add(&exchange->reply, text_or(rule->body, ""));
    if (rule->status == 0)
        error_set(&exchange->failure, ERROR_UNREACHABLE, "connection dropped");
    exchange->finished = true;
    exchange->transport = NULL;
}

static void start(struct transport *interface, struct http_exchange *exchange)
{
    struct meddler *meddler = CONTAINER_OF(interface, struct meddler, interface);
    const char *url = exchange->request.url;
    pthread_mutex_lock(&meddler->lock);
    VECTOR_PUSH(meddler->arena, meddler->urls, text_copy(meddler->arena, url));
    if (meddler->rules_used < meddler->rules.count &&
        text_contains(url, meddler->rules.items[meddler->rules_used].url_part)) {
        const struct meddling *rule = &meddler->rules.items[meddler->rules_used++];
        if (rule->rewrite != NULL)
            exchange->request.url = rule->rewrite(meddler->arena, url);
        else
            answer(exchange, rule);
    }
    pthread_mutex_unlock(&meddler->lock);
    if (exchange->finished)
        return;
    meddler->latest = exchange;
    meddler->real->start(meddler->real, exchange);
}

static void run(struct transport *interface, const struct context *ctx, millis timeout)
{
    struct meddler *meddler = CONTAINER_OF(interface, struct meddler, interface);
    meddler->real->run(meddler->real, ctx, timeout);
    if (meddler->latest == NULL)
        return;
    pthread_mutex_lock(&meddler->lock);
    if (meddler->latest->reply.length > meddler->largest_reply)
        meddler->largest_reply = meddler->latest->reply.length;
    pthread_mutex_unlock(&meddler->lock);
    if (meddler->latest->finished)
        meddler->latest = NULL;
}

static void abort_exchange(struct transport *interface, struct http_exchange *exchange)
{
    struct meddler *meddler = CONTAINER_OF(interface, struct meddler, interface);
    meddler->latest = NULL;
    meddler->real->abort(meddler->real, exchange);
}

struct meddler *meddler_install(struct context *ctx)
{
    SCOPED_ARENA(own);
    arena_keep(ctx->arena, own);
    struct meddler *meddler = ARENA_NEW(ctx->arena, struct meddler);
    meddler->interface = (struct transport){.start = start, .run = run, .abort = abort_exchange};
    meddler->real = ctx->transport;
    meddler->arena = own;
    pthread_mutex_init(&meddler->lock, NULL);
    ctx->transport = &meddler->interface;
    return meddler;
}

void meddler_add(struct meddler *meddler, struct meddling rule)
{
    pthread_mutex_lock(&meddler->lock);
    VECTOR_PUSH(meddler->arena, meddler->rules, rule);
    pthread_mutex_unlock(&meddler->lock);
}

size_t meddler_count(struct meddler *meddler, const char *url_part)
{
    size_t count = 0;
    pthread_mutex_lock(&meddler->lock);
    FOR_EACH (url, meddler->urls)
        count += text_contains(*url, url_part);
    pthread_mutex_unlock(&meddler->lock);
    return count;
}

size_t meddler_largest_reply(struct meddler *meddler)
{
    pthread_mutex_lock(&meddler->lock);
    size_t largest = meddler->largest_reply;
    pthread_mutex_unlock(&meddler->lock);
    return largest;
}

#include "kubeclient/auth/internal.h"

#include <pthread.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"

#define FILE_LIMIT ((size_t)1 << 20)
#define REREAD_AFTER \
    SECONDS(50) /* as client-go; the kubelet replaces a token long before it ends */
#define RENEWAL_POLL 10
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct kube_credentials {
    const struct kube_access *access;

    pthread_mutex_t lock;  /* guards the rest */
    struct arena *storage; /* holds `current`, and is replaced with it */
    struct kube_credential current;
    millis renewed; /* monotonic */
    bool stale, renewing;
};

static bool has_files(const struct kube_user *user)
{
    return user->token_file != NULL || user->certificate.file != NULL || user->key.file != NULL;
}

bool kube_pem_read(struct arena *arena, struct kube_pem pem, const char **text, struct error *err)
{
    *text = pem.text;
    if (pem.file == NULL)
        return true;
    return file_read(arena, pem.file, FILE_LIMIT, text, err) &&
           (text_contains(*text, "-----BEGIN ") ||
            FAIL(err, ERROR_INVALID, "%s holds no PEM text", pem.file));
}

static bool read_token(struct arena *arena, const char *path, const char **token, struct error *err)
{
    const char *text = NULL;
    if (!file_read(arena, path, FILE_LIMIT, &text, err))
        return false;
    if (text_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    text = text_trim(arena, text);
    if (text_is_empty(text))
        return FAIL(err, ERROR_INVALID, "%s is empty", path);
    if (text_has_control(text))
        return FAIL(err, ERROR_INVALID, "%s holds a line break or control character", path);
    *token = text;
    return true;
}

/* A token file that fails leaves `fallback_token` in use, if there is one. */
static bool read_files(struct arena *arena, const struct kube_user *user,
                       const char *fallback_token, struct kube_credential *credential,
                       struct error *err)
{
    *credential = (struct kube_credential){.token = fallback_token};
    if (user->token_file != NULL && !read_token(arena, user->token_file, &credential->token, err)) {
        if (fallback_token == NULL)
            return WRAP(err, "reading the token");
        LOG_WARNING("cannot read the token file; keeping the token in use",
                    {"error", err->message});
    }
    if (!kube_pem_read(arena, user->certificate, &credential->certificate_pem, err))
        return WRAP(err, "reading the client certificate");
    return kube_pem_read(arena, user->key, &credential->key_pem, err) ||
           WRAP(err, "reading the client key");
}

static const char *copy_if_set(struct arena *arena, const char *text)
{
    return text == NULL ? NULL : text_copy(arena, text);
}

static struct kube_credential copy_credential(struct arena *arena, struct kube_credential original)
{
    return (struct kube_credential){
        .token = copy_if_set(arena, original.token),
        .certificate_pem = copy_if_set(arena, original.certificate_pem),
        .key_pem = copy_if_set(arena, original.key_pem),
        .expires = original.expires,
    };
}

static void store(struct kube_credentials *credentials, struct kube_credential credential)
{
    struct arena *storage = arena_new();
    credentials->current = copy_credential(storage, credential);
    arena_unref(credentials->storage);
    credentials->storage = storage;
}

static void destroy(void *resource)
{
    struct kube_credentials *credentials = resource;
    arena_unref(credentials->storage);
    pthread_mutex_destroy(&credentials->lock);
}

bool kube_credentials_open(struct arena *arena, const struct kube_access *access,
                           struct kube_credentials **credentials, struct error *err)
{
    SCOPED_ARENA(scratch);
    struct kube_credential first;
    if (!read_files(scratch, &access->user, access->user.token, &first, err))
        return false;
    struct kube_credentials *opened = ARENA_NEW(arena, struct kube_credentials);
    opened->access = access;
    pthread_mutex_init(&opened->lock, NULL);
    arena_adopt(arena, opened, destroy);
    store(opened, first);
    /* The first request starts the clock on files, and runs a plugin. */
    (void)kube_credentials_forget(opened);
    *credentials = opened;
    return true;
}

enum turn {
    TURN_USE,
    TURN_RENEW,
    TURN_WAIT,
};

/* Copies the current credential, and says what the caller must do about it. */
static enum turn take_turn(const struct context *ctx, struct kube_credentials *credentials,
                           struct kube_credential *credential)
{
    millis now = context_monotonic(ctx), wall = context_wall(ctx);
    enum turn turn = TURN_WAIT;
    pthread_mutex_lock(&credentials->lock);
    if (!credentials->renewing) {
        millis expires = credentials->current.expires;
        credentials->renewing =
            credentials->stale || (expires != 0 && wall >= expires) ||
            (has_files(&credentials->access->user) && now - credentials->renewed >= REREAD_AFTER);
        turn = credentials->renewing ? TURN_RENEW : TURN_USE;
        *credential = copy_credential(ctx->arena, credentials->current);
    }
    pthread_mutex_unlock(&credentials->lock);
    return turn;
}

/* Replaces *credential, which holds the old one. */
static bool fetch(const struct context *ctx, const struct kube_access *access,
                  struct kube_credential *credential, struct error *err)
{
    if (access->user.exec.command != NULL)
        return kube_exec_plugin_run(ctx, access, credential, err);
    struct kube_credential fresh;
    struct error cause;
    if (read_files(ctx->arena, &access->user, credential->token, &fresh, &cause))
        *credential = fresh;
    else
        LOG_WARNING("keeping the credentials in use", {"error", cause.message});
    return true;
}

static bool renew(const struct context *ctx, struct kube_credentials *credentials,
                  struct kube_credential *credential, struct error *err)
{
    bool fetched = fetch(ctx, credentials->access, credential, err);
    millis now = context_monotonic(ctx);
    pthread_mutex_lock(&credentials->lock);
    if (fetched)
        store(credentials, *credential);
    credentials->renewed = now;
    credentials->stale = !fetched;
    credentials->renewing = false;
    pthread_mutex_unlock(&credentials->lock);
    return fetched;
}

bool kube_credentials_get(const struct context *ctx, struct kube_credentials *credentials,
                          struct kube_credential *credential, struct error *err)
{
    const struct kube_user *user = &credentials->access->user;
    if (user->login.expires != 0 && context_wall(ctx) >= user->login.expires)
        return FAIL(err, ERROR_UNAUTHENTICATED,
                    "%s: the OIDC id-token expired at %s; log in again%s", user->login.origin,
                    time_format(ctx->arena, user->login.expires),
                    user->login.is_refreshable ? ", or run any kubectl command to refresh it" : "");
    for (;;) {
        enum turn turn = take_turn(ctx, credentials, credential);
        if (turn != TURN_WAIT)
            return turn == TURN_USE || renew(ctx, credentials, credential, err);
        /* Polling, because a condition variable would not notice a cancellation. */
        if (!context_sleep(ctx, RENEWAL_POLL))
            return FAIL(err, ERROR_CANCELLED, "cancelled while waiting for credentials");
        if (ctx->deadline != 0 && context_monotonic(ctx) >= ctx->deadline)
            return FAIL(err, ERROR_UNREACHABLE, "timed out while waiting for credentials");
    }
}

bool kube_credentials_forget(struct kube_credentials *credentials)
{
    const struct kube_user *user = &credentials->access->user;
    bool renewable = has_files(user) || user->exec.command != NULL;
    pthread_mutex_lock(&credentials->lock);
    credentials->stale = renewable;
    pthread_mutex_unlock(&credentials->lock);
    return renewable;
}

#include "providers/gardener/stock.h"

#include <string.h>

#include "base/log.h"
#include "base/metrics.h"
#include "controller/informer.h"
#include "controller/thread.h"
#include "kubeclient/object.h"

#define INFRASTRUCTURE "infrastructure"
/* An informer reports changed pods, but not that its watch broke or came back. */
#define LOOK_INTERVAL 500

static const struct kube_query stock_pods = {
    .resource = &kube_pods,
    .label_selector = "app.kubernetes.io/name=gardener-extension-provider-metal",
};

static struct metric active_gauge = {
    .name = "metal_teardown_stock_controller_active",
    .help =
        "1 while nothing is written because the stock infrastructure controller may be running.",
    .type = METRIC_GAUGE,
};
static struct metric unknown_gauge = {
    .name = "metal_teardown_stock_controller_unknown",
    .help = "1 while that is only assumed, because the stock extension's pods cannot be watched.",
    .type = METRIC_GAUGE,
};

/* Command and arguments, up to a "--" that ends the flags. */
static struct strings command_line(struct arena *arena, const json *container)
{
    struct strings words = json_strings(arena, container, "command");
    const struct strings arguments = json_strings(arena, container, "args");
    FOR_EACH (argument, arguments)
        VECTOR_PUSH(arena, words, *argument);
    /* An earlier "--" belongs to a wrapper such as tini. */
    bool in_flags = false;
    for (size_t i = 0; i < words.count; i++) {
        if (!text_equal(words.items[i], "--"))
            in_flags = in_flags || text_has_prefix(words.items[i], "--");
        else if (in_flags)
            words.count = i;
    }
    return words;
}

/* The values of a list flag, which adds up when it is repeated. */
static struct strings flag_values(struct arena *arena, struct strings words, const char *flag)
{
    struct strings values = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *list = NULL;
        if (text_equal(words.items[i], flag) && i + 1 < words.count)
            list = words.items[++i];
        else if (text_has_prefix(words.items[i], flag) && words.items[i][strlen(flag)] == '=')
            list = words.items[i] + strlen(flag) + 1;
        const struct strings parts = text_split(arena, list, ',');
        FOR_EACH (part, parts)
            strings_add(arena, &values, *part);
    }
    return values;
}

/* By its name, program or subcommand. */
static bool is_called(const json *container, struct strings words, const char *name)
{
    FOR_EACH (word, words) {
        if (text_has_prefix(*word, "--") && !text_equal(*word, "--"))
            break;
        if (text_contains(*word, name))
            return true;
    }
    return text_contains(json_string(container, "name"), name);
}

enum container_role {
    CONTAINER_UNKNOWN, /* a sidecar, or the extension by another name */
    CONTAINER_HARMLESS,
    CONTAINER_ACTS,
};

static enum container_role role_of(const json *container)
{
    SCOPED_ARENA(arena);
    struct strings checked;
    struct error unreadable;
    if (!json_read_strings(arena, container, "command", &checked, &unreadable) ||
        !json_read_strings(arena, container, "args", &checked, &unreadable))
        return CONTAINER_ACTS;
    const struct strings words = command_line(arena, container);
    if (strings_contain(flag_values(arena, words, "--disable-controllers"), INFRASTRUCTURE))
        return CONTAINER_HARMLESS;
    const struct strings enabled = flag_values(arena, words, "--controllers");
    /* The kubelet may expand a $(VARIABLE) to anything. */
    if (strings_contain(enabled, INFRASTRUCTURE) ||
        text_contains(strings_join(arena, enabled, ","), "$("))
        return CONTAINER_ACTS;
    if (enabled.count > 0 || is_called(container, words, "admission-metal"))
        return CONTAINER_HARMLESS;
    const bool has_switches = flag_values(arena, words, "--disable-controllers").count > 0;
    return has_switches || is_called(container, words, "provider-metal") ? CONTAINER_ACTS
                                                                         : CONTAINER_UNKNOWN;
}

bool stock_pod_is_active(const json *pod)
{
    const char *phase = json_string(pod, "status.phase");
    if (text_equal(phase, "Succeeded") || text_equal(phase, "Failed"))
        return false;
    bool harmless = false;
    JSON_EACH (container, json_at(pod, "spec.containers")) {
        const enum container_role role = role_of(container);
        if (role == CONTAINER_ACTS)
            return true;
        harmless = harmless || role == CONTAINER_HARMLESS;
    }
    return !harmless;
}

/* Only active pods are cached. */
static struct summary *summarize(struct arena *arena, const json *pod)
{
    return stock_pod_is_active(pod) ? ARENA_NEW(arena, struct summary) : NULL;
}

enum stock_state {
    STOCK_UNSEEN, /* no list has arrived or failed yet */
    STOCK_UNKNOWN,
    STOCK_ACTIVE,
    STOCK_OFF,
};

/* Fills `reason` unless the state is STOCK_OFF. */
static enum stock_state judge(struct informer *pods, struct error *reason)
{
    SCOPED_ARENA(arena);
    struct error trouble;
    const bool current = informer_is_current(pods, &trouble);
    const struct summaries active = informer_all(pods, arena);
    if (active.count > 0) {
        error_set(reason, ERROR_WRITE_GATED,
                  "the stock extension's pod %s has its infrastructure controller enabled; add "
                  "infrastructure to its disableControllers",
                  active.items[0]->key);
        return STOCK_ACTIVE;
    }
    if (current)
        return STOCK_OFF;
    error_set(reason, ERROR_WRITE_GATED,
              "cannot tell whether the stock infrastructure controller runs: %s", trouble.message);
    return trouble.kind == ERROR_TRANSIENT && trouble.http_status == 0 ? STOCK_UNSEEN
                                                                       : STOCK_UNKNOWN;
}

bool stock_check_once(const struct context *ctx, struct kube_client *client, const char **pod,
                      struct error *err)
{
    struct informer_handler handler = {.summarize = summarize};
    SCOPED_ARENA(arena);
    struct informer *pods = informer_new(arena, client, stock_pods, &handler);
    if (!informer_list_once(pods, ctx, err) && err->kind == ERROR_CANCELLED)
        return false;
    const enum stock_state state = judge(pods, err);
    if (state == STOCK_ACTIVE) {
        err->kind = ERROR_CONFLICT;
        *pod = text_copy(ctx->arena, informer_all(pods, arena).items[0]->key);
    }
    return state == STOCK_OFF;
}

struct stock_guard {
    struct informer_handler handler;
    struct informer *pods;
    struct stock_listener *listener;
    struct context parent;
    pthread_t thread;
    bool watching;

    /* Held while judging, so that changes are reported in their order. */
    pthread_mutex_t lock;
    enum stock_state state;
    struct error reason;
};

static void show(enum stock_state state)
{
    metric_set(&active_gauge, NO_LABELS, state != STOCK_OFF);
    metric_set(&unknown_gauge, NO_LABELS, state != STOCK_OFF && state != STOCK_ACTIVE);
}

static void report(enum stock_state state, const struct error *reason)
{
    show(state);
    if (state == STOCK_OFF)
        LOG_INFO("no stock infrastructure controller runs");
    else
        LOG_WARNING("writing nothing while the stock infrastructure controller may run",
                    {"reason", reason->message});
}

bool stock_guard_permits(struct stock_guard *guard, struct error *err)
{
    struct error reason = {0};
    pthread_mutex_lock(&guard->lock);
    const enum stock_state state = judge(guard->pods, &reason);
    const bool changed =
        state != guard->state ||
        (state == STOCK_ACTIVE && !text_equal(reason.message, guard->reason.message));
    if (changed)
        report(state, &reason);
    guard->state = state;
    guard->reason = reason;
    if (changed && state == STOCK_OFF)
        guard->listener->cleared(guard->listener);
    pthread_mutex_unlock(&guard->lock);

    if (state != STOCK_OFF)
        *err = reason;
    return state == STOCK_OFF;
}

static void look(struct stock_guard *guard)
{
    struct error reported;
    stock_guard_permits(guard, &reported);
}

static void pod_changed(struct informer_handler *handler, const struct summary *before,
                        const struct summary *after)
{
    (void)before;
    (void)after;
    look(CONTAINER_OF(handler, struct stock_guard, handler));
}

static void *keep_looking(void *argument)
{
    struct stock_guard *guard = argument;
    while (context_sleep(&guard->parent, LOOK_INTERVAL))
        look(guard);
    return NULL;
}

static void release(void *resource)
{
    struct stock_guard *guard = resource;
    if (guard->watching)
        pthread_join(guard->thread, NULL);
    informer_stop(guard->pods);
    pthread_mutex_destroy(&guard->lock);
}

struct stock_guard *stock_guard_new(struct arena *arena, struct kube_client *client,
                                    struct stock_listener *listener)
{
    struct stock_guard *guard = ARENA_NEW(arena, struct stock_guard);
    guard->handler = (struct informer_handler){.summarize = summarize, .changed = pod_changed};
    guard->pods = informer_new(arena, client, stock_pods, &guard->handler);
    guard->listener = listener;
    pthread_mutex_init(&guard->lock, NULL);
    arena_adopt(arena, guard, release);
    show(guard->state);
    return guard;
}

void stock_guard_watch(struct stock_guard *guard, const struct context *ctx)
{
    guard->parent = *ctx;
    informer_start(guard->pods, ctx);
    guard->thread = thread_start("stock-guard", keep_looking, guard);
    guard->watching = true;
}

bool stock_guard_has_synced(struct stock_guard *guard, struct error *err)
{
    const bool synced = informer_has_synced(guard->pods, err);
    look(guard); /* so that a ready process never shows the gauges' starting values */
    return synced;
}

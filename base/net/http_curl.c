/* The libcurl transport: one multi handle a thread, and a fresh easy handle a request, because a
 * reused one remembers its method. */
#include "base/net/http.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <curl/curl.h>

#include "base/net/ca_roots.h"
#include "base/net/url.h"

#define MOST_WARNINGS 20

struct curl_transport {
    struct transport interface;
    CURLM *multi;
    struct transfer *running;
    bool has_news;
    atomic_bool is_woken;
};

struct transfer {
    struct curl_transport *owner;
    struct http_exchange *exchange;
    CURL *easy;
    struct curl_slist *headers, *connect_to;
    bool too_long, is_paused;
    char detail[CURL_ERROR_SIZE];
    struct transfer *next;
};

static struct ca_roots system_roots;

void http_global_init(void)
{
    system_roots = ca_roots_of_system();
    signal(SIGPIPE, SIG_IGN);
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        abort();
}

static void note_status(struct transfer *transfer)
{
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &retry_after);
    transfer->exchange->status = (int)status;
    transfer->exchange->retry_after =
        retry_after > 0 && retry_after < 86400 ? retry_after * 1000 : 0;
}

static void note_warning(struct http_exchange *exchange, const char *line, size_t length)
{
    static const char name[] = "Warning:";
    const size_t skipped = sizeof name - 1;
    struct arena *arena = exchange->ctx.arena;
    if (length > skipped && strncasecmp(line, name, skipped) == 0 &&
        exchange->warnings.count < MOST_WARNINGS)
        strings_add(arena, &exchange->warnings,
                    text_trim(arena, text_slice(arena, line + skipped, length - skipped)));
}

/* A stream may stay silent after its headers, and its reader needs the status all the same. */
static size_t on_header(char *line, size_t size, size_t count, void *data)
{
    struct transfer *transfer = data;
    note_warning(transfer->exchange, line, size * count);
    if (transfer->exchange->request.streams && (line[0] == '\r' || line[0] == '\n')) {
        note_status(transfer);
        transfer->owner->has_news = true;
    }
    return size * count;
}

static bool is_full(const struct http_exchange *exchange)
{
    return exchange->request.pause_at != 0 && exchange->reply.length >= exchange->request.pause_at;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *data)
{
    struct transfer *transfer = data;
    struct http_exchange *exchange = transfer->exchange;
    transfer->is_paused = is_full(exchange);
    if (transfer->is_paused)
        return CURL_WRITEFUNC_PAUSE;
    transfer->too_long = exchange->reply.length + size * count > exchange->request.reply_limit;
    if (transfer->too_long)
        return 0;
    note_status(transfer);
    buffer_append(&exchange->reply, bytes, size * count);
    transfer->owner->has_news |= exchange->request.streams;
    return size * count;
}

/* libcurl comes here a second time when it is about to resend on a new connection. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature
static int before_sending(void *data, char *peer, char *local, int peer_port, int local_port)
{
    (void)peer, (void)local, (void)peer_port, (void)local_port;
    struct http_exchange *exchange = ((struct transfer *)data)->exchange;
    if ((exchange->sent && exchange->request.send_once) || !http_may_send(exchange))
        return CURL_PREREQFUNC_ABORT;
    exchange->sent = true;
    return CURL_PREREQFUNC_OK;
}

static const char *url_part(struct arena *arena, CURLU *url, CURLUPart part)
{
    char *text = NULL;
    curl_url_get(url, part, &text, CURLU_DEFAULT_PORT);
    const char *copy = text_copy(arena, text);
    curl_free(text);
    return copy;
}

static void set_destination(struct transfer *transfer, const struct http_request *request)
{
    SCOPED_ARENA(arena);
    const char *destination = request->url;
    CURLU *url = must_have(curl_url());
    curl_url_set(url, CURLUPART_URL, request->url, CURLU_PATH_AS_IS);
    const char *host = url_part(arena, url, CURLUPART_HOST);
    if (!text_is_empty(request->route.server_name)) {
        /* libcurl verifies the URL's host, so name that and connect elsewhere. */
        const char *real =
            text_format(arena, "::%s:%s", host, url_part(arena, url, CURLUPART_PORT));
        transfer->connect_to = must_have(curl_slist_append(NULL, real));
        curl_easy_setopt(transfer->easy, CURLOPT_CONNECT_TO, transfer->connect_to);
        curl_url_set(url, CURLUPART_HOST, request->route.server_name, 0);
        destination = url_part(arena, url, CURLUPART_URL);
    }
    curl_url_cleanup(url);
    curl_easy_setopt(transfer->easy, CURLOPT_URL, destination);
    curl_easy_setopt(transfer->easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(transfer->easy, CURLOPT_PROTOCOLS_STR, "http,https");
    if (!text_is_empty(request->route.proxy_url)) {
        curl_easy_setopt(transfer->easy, CURLOPT_PROXY, request->route.proxy_url);
        /* A named proxy beats the environment's exemptions. */
        curl_easy_setopt(transfer->easy, CURLOPT_NOPROXY, "");
    } else if (url_host_is_loopback(host)) {
        curl_easy_setopt(transfer->easy, CURLOPT_PROXY, "");
    }
}

static void set_pem(CURL *easy, CURLoption option, const char *pem)
{
    if (text_is_empty(pem))
        return;
    struct curl_blob blob = {.data = (void *)pem, .len = strlen(pem), .flags = CURL_BLOB_COPY};
    curl_easy_setopt(easy, option, &blob);
}

static bool uses_system_roots(const struct http_route *route)
{
    return text_is_empty(route->ca_pem) && text_is_empty(route->ca_file);
}

static void set_trust(CURL *easy, const struct http_route *route)
{
    if (system_roots.file != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, system_roots.file);
        curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, system_roots.file);
    }
    if (system_roots.directory != NULL)
        curl_easy_setopt(easy, CURLOPT_PROXY_CAPATH, system_roots.directory);
    /* libcurl's own directory would stay trusted beside a given CA, and defeats CA caching. */
    curl_easy_setopt(easy, CURLOPT_CAPATH,
                     uses_system_roots(route) ? system_roots.directory : NULL);
    if (!text_is_empty(route->ca_pem))
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    else if (!text_is_empty(route->ca_file))
        curl_easy_setopt(easy, CURLOPT_CAINFO, route->ca_file);
    set_pem(easy, CURLOPT_CAINFO_BLOB, route->ca_pem);
    set_pem(easy, CURLOPT_SSLCERT_BLOB, route->client_certificate_pem);
    set_pem(easy, CURLOPT_SSLKEY_BLOB, route->client_key_pem);
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, route->skip_verification ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, route->skip_verification ? 0L : 2L);
}

static void start(struct transport *interface, struct http_exchange *exchange)
{
    struct curl_transport *transport = CONTAINER_OF(interface, struct curl_transport, interface);
    const struct http_request *request = &exchange->request;
    struct transfer *transfer = must_have(calloc(1, sizeof(*transfer)));
    CURL *easy = must_have(curl_easy_init());
    *transfer = (struct transfer){
        .owner = transport, .exchange = exchange, .easy = easy, .next = transport->running};
    transport->running = exchange->transfer = transfer;

    set_destination(transfer, request);
    set_trust(easy, &request->route);
    transfer->headers = must_have(curl_slist_append(NULL, "Expect:"));
    FOR_EACH (header, request->headers)
        transfer->headers = must_have(curl_slist_append(transfer->headers, *header));
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    if (request->body != NULL)
        curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, http_method_name(request->method));
    /* With HTTP/1.1 one dead connection costs one request. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, 30L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, 5L);
    /* Shorter than the requeue delay: a write is never resent, so avoid connections that a
     * server is about to close as idle. */
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, 20L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)request->timeout);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 30L);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    if (curl_multi_add_handle(transport->multi, easy) != CURLM_OK)
        abort();
}

static void detach(struct transfer *transfer)
{
    struct transfer **slot = &transfer->owner->running;
    while (*slot != transfer)
        slot = &(*slot)->next;
    *slot = transfer->next;
    curl_multi_remove_handle(transfer->owner->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    curl_slist_free_all(transfer->connect_to);
    transfer->exchange->transfer = NULL;
    transfer->exchange->transport = NULL;
    transfer->exchange->finished = true;
    free(transfer);
}

static void abort_exchange(struct transport *interface, struct http_exchange *exchange)
{
    (void)interface;
    detach(exchange->transfer);
}

static void describe_failure(const struct transfer *transfer, CURLcode code, struct error *err)
{
    SCOPED_ARENA(arena);
    const struct http_request *request = &transfer->exchange->request;
    const char *detail = text_or(transfer->detail, curl_easy_strerror(code));
    if (transfer->too_long)
        error_set(err, ERROR_MALFORMED, "the reply is longer than the limit of %zu bytes",
                  request->reply_limit);
    else if (code == CURLE_ABORTED_BY_CALLBACK)
        error_set(err, ERROR_UNREACHABLE, "the connection closed before an answer came");
    else if (code == CURLE_OPERATION_TIMEDOUT)
        error_set(err, ERROR_UNREACHABLE, "timed out: no answer within %s",
                  duration_format(arena, request->timeout));
    else if ((code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) &&
             uses_system_roots(&request->route) && system_roots.remark != NULL)
        error_set(err, ERROR_UNREACHABLE, "%s (%s)", detail, system_roots.remark);
    else
        error_set(err, ERROR_UNREACHABLE, "%s", detail);
}

static void end(struct transfer *transfer, const struct context *ctx, CURLcode code)
{
    struct http_exchange *exchange = transfer->exchange;
    char *location = NULL;
    note_status(transfer);
    curl_easy_getinfo(transfer->easy, CURLINFO_REDIRECT_URL, &location);
    if (location != NULL)
        exchange->location = text_copy(exchange->ctx.arena, location);
    if (code != CURLE_OK && exchange->failure.kind == ERROR_NONE)
        describe_failure(transfer, code, &exchange->failure);
    exchange->ended = context_monotonic(ctx);
    transfer->owner->has_news = true;
    detach(transfer);
}

/* What libcurl has kept back arrives during the call, and may pass the limit. */
static void resume(struct curl_transport *transport, const struct context *ctx)
{
    for (struct transfer *transfer = transport->running, *next; transfer != NULL; transfer = next) {
        next = transfer->next;
        if (!transfer->is_paused || is_full(transfer->exchange))
            continue;
        transfer->is_paused = false;
        const CURLcode code = curl_easy_pause(transfer->easy, CURLPAUSE_CONT);
        if (code != CURLE_OK)
            end(transfer, ctx, code);
    }
}

static void advance(struct curl_transport *transport, const struct context *ctx)
{
    int count = 0;
    resume(transport, ctx);
    curl_multi_perform(transport->multi, &count);
    for (const CURLMsg *done; (done = curl_multi_info_read(transport->multi, &count)) != NULL;) {
        char *private_data = NULL;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &private_data);
        end((void *)private_data, ctx, done->data.result);
    }
}

static void run(struct transport *interface, const struct context *ctx, millis timeout)
{
    struct curl_transport *transport = CONTAINER_OF(interface, struct curl_transport, interface);
    struct curl_waitfd wake = {.fd = cancellation_descriptor(ctx->cancellation),
                               .events = CURL_WAIT_POLLIN};
    const millis until = system_clock.monotonic(&system_clock) + timeout;
    transport->has_news = false;
    while (!context_is_cancelled(ctx)) {
        advance(transport, ctx);
        const millis left = until - system_clock.monotonic(&system_clock);
        if (atomic_exchange(&transport->is_woken, false) || transport->has_news || left <= 0)
            return;
        curl_multi_poll(transport->multi, &wake, wake.fd >= 0 ? 1 : 0,
                        (int)(left < MINUTES(1) ? left : MINUTES(1)), NULL);
    }
}

static void wake_up(struct transport *interface)
{
    struct curl_transport *transport = CONTAINER_OF(interface, struct curl_transport, interface);
    transport->is_woken = true;
    curl_multi_wakeup(transport->multi);
}

static void destroy_transport(void *resource)
{
    struct curl_transport *transport = resource;
    while (transport->running != NULL)
        http_abort(transport->running->exchange, ERROR_CANCELLED, "cancelled");
    curl_multi_cleanup(transport->multi);
}

static struct transport *curl_transport_new(struct arena *arena)
{
    struct curl_transport *transport = ARENA_NEW(arena, struct curl_transport);
    transport->interface =
        (struct transport){.start = start, .run = run, .abort = abort_exchange, .wake = wake_up};
    transport->multi = must_have(curl_multi_init());
    /* By default the pool shrinks with the number of running requests. */
    curl_multi_setopt(transport->multi, CURLMOPT_MAXCONNECTS, 16L);
    arena_adopt(arena, transport, destroy_transport);
    return &transport->interface;
}

struct context context_new(struct arena *arena)
{
    return context_for_thread(&(struct context){.clock = &system_clock}, arena);
}

struct context context_for_thread(const struct context *parent, struct arena *arena)
{
    struct context ctx = context_with_arena(parent, arena);
    ctx.transport = curl_transport_new(arena);
    return ctx;
}

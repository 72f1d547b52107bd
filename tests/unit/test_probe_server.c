#include <arpa/inet.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/metrics.h"
#include "base/net/http.h"
#include "controller/server.h"
#include "tests/support/check.h"
#include "tests/support/process.h"

static atomic_bool ready;

static bool is_ready(struct readiness *readiness, struct error *err)
{
    (void)readiness;
    return ready || FAIL(err, ERROR_TRANSIENT, "still listing");
}

static const char *start_probes(struct arena *arena)
{
    static struct readiness readiness = {is_ready};
    const char *address = reserve_address(arena);
    MUST(probe_server_start(arena, address, &readiness, &err));
    return address;
}

/* The timeout is shorter than the server's for idle clients, which so cannot rescue a test. */
static const char *ask(struct arena *arena, enum http_method method, const char *address,
                       const char *path)
{
    struct context ctx = context_new(arena);
    struct http_request request = {.method = method,
                                   .url = text_format(arena, "http://%s%s", address, path),
                                   .timeout = SECONDS(8)};
    struct http_exchange *exchange;
    MUST(http_send(&ctx, &request, &exchange, &err));
    return text_format(arena, "%d %s", exchange->status, buffer_text(&exchange->reply));
}

static void probes_report_health_and_why_we_are_not_ready(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *address = start_probes(arena);
    assert_string_equal(ask(arena, HTTP_GET, address, "/healthz"), "200 ok\n");
    assert_string_equal(ask(arena, HTTP_GET, address, "/readyz"), "503 still listing\n");
    ready = true;
    assert_string_equal(ask(arena, HTTP_GET, address, "/readyz?verbose"), "200 ok\n");
    assert_contains(ask(arena, HTTP_GET, address, "/metrics"), "404");
    assert_contains(ask(arena, HTTP_DELETE, address, "/healthz"), "405");
}

static void metrics_are_served(void **state)
{
    (void)state;
    static struct metric metric = {.name = "things_total", .help = "Things."};
    SCOPED_ARENA(arena);
    const char *address = reserve_address(arena);
    MUST(metrics_server_start(arena, address, &err));
    metric_add(&metric, NO_LABELS, 3);
    assert_contains(ask(arena, HTTP_GET, address, "/metrics"), "\nthings_total 3\n");
}

static void idle_and_slow_clients_do_not_starve_a_probe(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *address = start_probes(arena);
    struct sockaddr_in target = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtol(strchr(address, ':') + 1, NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int clients[400];
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        clients[i] = socket(AF_INET, SOCK_STREAM, 0);
        assert_int_equal(connect(clients[i], (struct sockaddr *)&target, sizeof(target)), 0);
        if (i % 2 == 0)
            send(clients[i], "GET /hea", 8, MSG_NOSIGNAL);
    }
    assert_string_equal(ask(arena, HTTP_GET, address, "/healthz"), "200 ok\n");
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        close(clients[i]);
}

static void a_bad_or_taken_address_is_named(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    MUST(metrics_server_start(arena, "0", &err));
    const char *const cases[][2] = {
        {"8080", "host:port"},    {"", "host:port"},
        {"127.0.0.1:x", "port"},  {"127.0.0.1:65536", "65535"},
        {"::1:8080", "brackets"}, {start_probes(arena), "already in use"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {0};
        assert_false(metrics_server_start(arena, cases[i][0], &err));
        assert_contains(err.message, cases[i][0]);
        assert_contains(err.message, cases[i][1]);
    }
}

int main(void)
{
    http_global_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probes_report_health_and_why_we_are_not_ready),
        cmocka_unit_test(metrics_are_served),
        cmocka_unit_test(idle_and_slow_clients_do_not_starve_a_probe),
        cmocka_unit_test(a_bad_or_taken_address_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* cmocka, and the assertions that it lacks. They fail the running test, so use them only on the
 * test's own thread. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/net/http.h"

/* How long a wait may take before the test fails. Only a failing test waits it out. */
#define PATIENCE SECONDS(25)

_Noreturn PRINTF_LIKE(3, 4) void check_fail(const char *file, int line, const char *format, ...);
#define FAIL_TEST(...) check_fail(__FILE__, __LINE__, __VA_ARGS__)

/* For a call that reports through `&err`: MUST(file_read(arena, path, limit, &text, &err)); */
#define MUST(call)                        \
    do {                                  \
        struct error err = {0};           \
        if (!(call))                      \
            FAIL_TEST("%s", err.message); \
    } while (0)

void check_text(const char *text, const char *part, bool wanted, const char *file, int line);
#define assert_contains(text, part) check_text((text), (part), true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_text((text), (part), false, __FILE__, __LINE__)

millis check_now(void);
/* Pauses between two polls. Returns false once `deadline` has passed. */
bool check_pause(millis deadline);

#define WITHIN(limit, condition)                                     \
    do {                                                             \
        const millis poll_deadline = check_now() + (limit);          \
        while (!(condition))                                         \
            if (!check_pause(poll_deadline))                         \
                FAIL_TEST("this never became true: %s", #condition); \
    } while (0)
#define EVENTUALLY(condition) WITHIN(PATIENCE, condition)

/* Only where the passing of time is the subject. To see that something does not happen, wait for
 * proof that the controller looked: see await_fresh_run(). */
#define THROUGHOUT(period, condition)                                 \
    do {                                                              \
        const millis poll_deadline = check_now() + (period);          \
        do {                                                          \
            if (!(condition))                                         \
                FAIL_TEST("this stopped being true: %s", #condition); \
        } while (check_pause(poll_deadline));                         \
    } while (0)

/* A variable that `make test` sets. */
const char *required_env(const char *name);

/* Starts and waits. *exchange is set even on failure. */
MUST_CHECK bool http_send(const struct context *ctx, const struct http_request *request,
                          struct http_exchange **exchange, struct error *err);

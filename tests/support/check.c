#include "tests/support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define POLL_NANOSECONDS 25000000L

void check_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("ERROR: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _fail(file, line);
    abort();
}

void check_text(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if (text_contains(text, part) != wanted)
        check_fail(file, line, "\"%s\" %s: %s", part, wanted ? "is missing from" : "appears in",
                   text_or(text, "(nothing)"));
}

millis check_now(void)
{
    return system_clock.monotonic(&system_clock);
}

bool check_pause(millis deadline)
{
    if (check_now() >= deadline)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    return true;
}

const char *required_env(const char *name)
{
    const char *value = getenv(name);
    if (text_is_empty(value))
        FAIL_TEST("%s is not set: run this program through `make test`", name);
    return value;
}

bool http_send(const struct context *ctx, const struct http_request *request,
               struct http_exchange **exchange, struct error *err)
{
    *exchange = http_start(ctx, request);
    while (!(*exchange)->finished)
        http_wait(ctx, *exchange);
    if ((*exchange)->failure.kind == ERROR_NONE)
        return true;
    *err = (*exchange)->failure;
    return false;
}

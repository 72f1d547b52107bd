#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *const kind_names[] = {
    [ERROR_NONE] = "None",
    [ERROR_INVALID] = "Invalid",
    [ERROR_NOT_FOUND] = "NotFound",
    [ERROR_CONFLICT] = "Conflict",
    [ERROR_EXPIRED] = "Expired",
    [ERROR_UNAUTHENTICATED] = "Unauthenticated",
    [ERROR_FORBIDDEN] = "Forbidden",
    [ERROR_CLOCK_SKEW] = "ClockSkew",
    [ERROR_REFUSED] = "Refused",
    [ERROR_TRANSIENT] = "Transient",
    [ERROR_UNREACHABLE] = "Unreachable",
    [ERROR_MALFORMED] = "Malformed",
    [ERROR_CANCELLED] = "Cancelled",
    [ERROR_WRITE_GATED] = "WriteGated",
};

static void store_message(struct error *err, const char *message)
{
    SCOPED_ARENA(arena);
    snprintf(err->message, sizeof(err->message), "%s",
             text_shorten(arena, message, sizeof(err->message) - 1));
}

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    char message[2 * sizeof(err->message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    err->kind = kind;
    err->http_status = err->line = 0;
    store_message(err, message);
}

void error_prefix(struct error *err, const char *format, ...)
{
    char context[sizeof(err->message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof(context), format, arguments);
    va_end(arguments);
    SCOPED_ARENA(arena);
    /* A long context must not push the cause out of the message. */
    store_message(err,
                  text_format(arena, "%s: %s", text_shorten(arena, context, 400), err->message));
}

bool error_is_interruption(const struct error *err)
{
    return err->kind == ERROR_CANCELLED || err->kind == ERROR_WRITE_GATED;
}

const char *error_kind_name(enum error_kind kind)
{
    return kind_names[kind];
}

enum error_kind error_kind_from_name(const char *name)
{
    return (enum error_kind)names_index(kind_names, COUNT_OF(kind_names), name, ERROR_TRANSIENT);
}

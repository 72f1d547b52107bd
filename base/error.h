/* One error object, filled where a call fails, given context on the way up, and logged once.
 *
 * A function that can fail returns bool and takes `struct error *err` last. An error owns no
 * memory and may be copied. Its message is shown to operators: never put a credential in it. */
#pragma once

#include "base/text.h"

#define MUST_CHECK __attribute__((warn_unused_result))

enum error_kind {
    ERROR_NONE,
    ERROR_INVALID, /* input or configuration that a person must correct */
    ERROR_NOT_FOUND,
    ERROR_CONFLICT,
    ERROR_EXPIRED, /* a resource version, a continue token or a look is too old */
    ERROR_UNAUTHENTICATED,
    ERROR_FORBIDDEN,
    ERROR_CLOCK_SKEW,
    ERROR_REFUSED,     /* the server understood the request and declined it */
    ERROR_TRANSIENT,   /* the server failed, or asked us to slow down */
    ERROR_UNREACHABLE, /* no complete answer came */
    ERROR_MALFORMED,   /* an answer of the wrong shape */
    ERROR_CANCELLED,
    ERROR_WRITE_GATED, /* our own write gate stopped the request before it was sent */
};

struct error {
    enum error_kind kind;
    int http_status; /* 0 unless a server answered */
    int line;        /* of the input that it is about; 0 if none */
    char message[1024];
};

/* The arguments may point into err->message. */
PRINTF_LIKE(3, 4) void error_set(struct error *err, enum error_kind kind, const char *format, ...);
/* Puts "<context>: " before the message. */
PRINTF_LIKE(2, 3) void error_prefix(struct error *err, const char *format, ...);

/* We stopped the work ourselves, by cancelling or at the write gate: nothing is wrong with it. */
bool error_is_interruption(const struct error *err);

/* Stable names, for files and metric labels. An unknown name reads as ERROR_TRANSIENT. */
const char *error_kind_name(enum error_kind kind);
enum error_kind error_kind_from_name(const char *name);

/* return FAIL(err, ERROR_INVALID, "no key %s", key);  return WRAP(err, "reading %s", path); */
#define FAIL(err, kind, ...) (error_set((err), (kind), __VA_ARGS__), false)
#define WRAP(err, ...) (error_prefix((err), __VA_ARGS__), false)

/* Runs a program without a shell and collects what it prints. It shares our standard error, where
 * credential plugins prompt. It is always reaped before the call returns. Any thread may call. */
#pragma once

#include "base/context.h"
#include "base/text.h"

struct subprocess {
    const char *program; /* looked up in PATH unless it holds a slash */
    struct strings arguments;
    struct strings environment; /* "NAME=value", on top of ours; the last of a name wins */
    bool interactive;           /* may read our standard input */
    millis timeout;             /* the context's deadline applies as well */
};

/* Fails unless the program exits with status 0: ERROR_NOT_FOUND if there is no such program, and
 * ERROR_UNREACHABLE if time ran out. The output lives in ctx->arena. */
MUST_CHECK bool subprocess_run(const struct context *ctx, const struct subprocess *command,
                               const char **output, struct error *err);

/* Base64 for text, as Secrets and kubeconfigs hold it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* White space is skipped. A decoded NUL byte is an error. The message never quotes the input. */
MUST_CHECK bool base64_decode(struct arena *arena, const char *encoded, const char **text,
                              struct error *err);
char *base64_encode(struct arena *arena, const char *text);

/* What a fuzz target implements, and how it states a property. A target is one fuzz_*.c with seeds
 * in seeds/. It runs on one thread, and never starts a program or opens a connection. */
#pragma once

#include <string.h>

#include "base/format/json.h"

/* `text` is followed by a NUL, and may hold others. */
void fuzz(struct arena *arena, const char *text, size_t length);

_Noreturn void property_failed(const char *property, const char *file, int line);
#define PROPERTY(condition) \
    ((condition) ? (void)0 : property_failed(#condition, __FILE__, __LINE__))

bool same_json(struct arena *arena, const json *left, const json *right);
/* Whether the message starts with "<file>:<line>: " and goes on. */
bool names_file_and_line(const struct error *err, const char *file);
/* Returns the first line of *text and moves past it. */
const char *take_line(struct arena *arena, const char **text);
/* NULL unless `text` is one YAML document. */
json *document_or_null(struct arena *arena, const char *text);

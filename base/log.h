/* Structured logs on standard error, one line a record. Configure before any thread starts; log
 * from any thread.
 *
 *     LOG_INFO("freed an address", {"address", address}, {"cluster", id}); */
#pragma once

#include "base/arena.h"

enum log_level {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
    LOG_LEVEL_OFF,
};

enum log_format {
    LOG_FORMAT_JSON,
    LOG_FORMAT_TEXT,
};

struct log_field {
    const char *key;
    const char *value; /* the field is left out if this is NULL or empty */
};

void log_configure(enum log_level level, enum log_format format);
/* `fields` ends at the first NULL key. */
void log_write(enum log_level level, const char *message, const struct log_field *fields);

#define LOG_AT(level, message, ...) \
    log_write((level), (message), (const struct log_field[]){__VA_ARGS__})
#define LOG_DEBUG(...) LOG_AT(LOG_LEVEL_DEBUG, __VA_ARGS__, {NULL, NULL})
#define LOG_INFO(...) LOG_AT(LOG_LEVEL_INFO, __VA_ARGS__, {NULL, NULL})
#define LOG_WARNING(...) LOG_AT(LOG_LEVEL_WARNING, __VA_ARGS__, {NULL, NULL})
#define LOG_ERROR(...) LOG_AT(LOG_LEVEL_ERROR, __VA_ARGS__, {NULL, NULL})

#include "base/log.h"

#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/format/json.h"

static enum log_level lowest_level = LOG_LEVEL_INFO;
static enum log_format line_format = LOG_FORMAT_JSON;

void log_configure(enum log_level level, enum log_format format)
{
    lowest_level = level;
    line_format = format;
}

void log_write(enum log_level level, const char *message, const struct log_field *fields)
{
    static const char *const level_names[] = {"debug", "info", "warning", "error", "off"};
    if (level < lowest_level)
        return;
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(line);
    const char *now = time_format_micro(arena, system_clock.wall(&system_clock));
    json *record = json_new_object(arena);
    json_set_string(record, "level", level_names[level]);
    json_set_string(record, "ts", now);
    json_set_string(record, "msg", message);
    buffer_format(&line, "%s %-7s %s", now, level_names[level], message);
    for (; fields->key != NULL; fields++) {
        if (text_is_empty(fields->value))
            continue;
        const char *value = text_printable(arena, fields->value);
        json_put_string(record, fields->key, value);
        if (strpbrk(value, " \"") != NULL)
            value = json_print(arena, json_member(record, fields->key));
        buffer_format(&line, " %s=%s", fields->key, value);
    }
    fprintf(stderr, "%s\n",
            line_format == LOG_FORMAT_JSON ? json_print(arena, record) : buffer_text(&line));
}

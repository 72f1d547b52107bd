#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buffer_append(struct buffer *buffer, const char *bytes, size_t length)
{
    const size_t needed = buffer->length + length + 1;
    if (buffer->data == NULL || needed > buffer->capacity) {
        buffer->capacity = needed + needed / 2;
        buffer->data = must_have(realloc(buffer->data, buffer->capacity));
    }
    if (length > 0)
        memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, text != NULL ? strlen(text) : 0);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    buffer_add(buffer, must_have(length >= 0 ? text : NULL));
    free(text);
}

void buffer_drop_front(struct buffer *buffer, size_t length)
{
    if (length == 0)
        return;
    buffer->length -= length;
    memmove(buffer->data, buffer->data + length, buffer->length + 1);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data != NULL ? buffer->data : "";
}

char *buffer_finish(struct buffer *buffer, struct arena *arena)
{
    buffer_append(buffer, "", 0);
    char *text = buffer->data;
    arena_adopt(arena, text, free);
    *buffer = (struct buffer){0};
    return text;
}

void buffer_done(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

/* A growing byte buffer on the heap, always followed by a NUL. A zeroed buffer is empty. */
#pragma once

#include "base/arena.h"

struct buffer {
    char *data; /* NULL until something is appended; buffer_text() hides that */
    size_t length, capacity;
};

void buffer_append(struct buffer *buffer, const char *bytes, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
PRINTF_LIKE(2, 3) void buffer_format(struct buffer *buffer, const char *format, ...);
void buffer_drop_front(struct buffer *buffer, size_t length);
const char *buffer_text(const struct buffer *buffer);
/* Hands the bytes to `arena` and leaves the buffer empty. */
char *buffer_finish(struct buffer *buffer, struct arena *arena);
void buffer_done(struct buffer *buffer);

#define SCOPED_BUFFER(name) CLEANUP(buffer_done) struct buffer name = {0}

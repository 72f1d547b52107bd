#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"

static void close_file(FILE **file)
{
    if (*file != NULL)
        fclose(*file);
}

static bool add_utf16(struct buffer *out, const unsigned char *bytes, size_t length)
{
    const size_t high = bytes[0] == 0xff;
    for (size_t at = 2; at + 1 < length; at += 2) {
        unsigned point = (unsigned)bytes[at + high] << 8 | bytes[at + 1 - high];
        if (point >> 10 == 0x36 && at + 3 < length && bytes[at + 2 + high] >> 2 == 0x37) {
            at += 2;
            point = 0x10000 +
                    ((point & 0x3ffU) << 10 | (bytes[at + high] & 3U) << 8 | bytes[at + 1 - high]);
        } else if (point >> 11 == 0x1b) {
            return false;
        }
        const unsigned more = (unsigned)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        char utf8[4] = {(char)(more == 0 ? point : 0xff80U >> more | point >> 6 * more)};
        for (unsigned i = 1; i <= more; i++)
            utf8[i] = (char)(0x80U | (point >> 6 * (more - i) & 0x3fU));
        buffer_append(out, utf8, more + 1);
    }
    return length % 2 == 0;
}

bool file_read(struct arena *arena, const char *path, size_t limit, const char **text,
               struct error *err)
{
    CLEANUP(close_file) FILE *file = fopen(path, "re");
    if (file == NULL)
        return FAIL(err, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_INVALID, "%s: %s", path,
                    strerror(errno));
    SCOPED_BUFFER(bytes);
    SCOPED_BUFFER(converted);
    char chunk[16384];
    for (size_t length; (length = fread(chunk, 1, sizeof(chunk), file)) > 0;) {
        if (bytes.length + length > limit)
            return FAIL(err, ERROR_INVALID, "%s: longer than the limit of %zu bytes", path, limit);
        buffer_append(&bytes, chunk, length);
    }
    if (ferror(file))
        return FAIL(err, ERROR_INVALID, "%s: %s", path, strerror(errno));
    /* Not iconv(): a static program cannot load its modules. */
    const char *start = buffer_text(&bytes);
    const bool is_utf16 = text_has_prefix(start, "\xff\xfe") || text_has_prefix(start, "\xfe\xff");
    if (is_utf16 && !add_utf16(&converted, (const unsigned char *)start, bytes.length))
        return FAIL(err, ERROR_INVALID, "%s: starts as UTF-16, but is not", path);
    struct buffer *content = is_utf16 ? &converted : &bytes;
    if (strlen(buffer_text(content)) != content->length)
        return FAIL(err, ERROR_INVALID, "%s: holds a NUL byte; save it as UTF-8", path);
    *text = buffer_finish(content, arena);
    return true;
}

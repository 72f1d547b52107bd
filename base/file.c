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

bool file_read(struct arena *arena, const char *path, size_t limit, const char **text,
               struct error *err)
{
    CLEANUP(close_file) FILE *file = fopen(path, "re");
    if (file == NULL)
        return FAIL(err, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_INVALID, "%s: %s", path,
                    strerror(errno));
    SCOPED_BUFFER(content);
    char chunk[16384];
    for (size_t length; (length = fread(chunk, 1, sizeof(chunk), file)) > 0;) {
        if (content.length + length > limit)
            return FAIL(err, ERROR_INVALID, "%s: longer than the limit of %zu bytes", path, limit);
        if (memchr(chunk, '\0', length) != NULL)
            return FAIL(err, ERROR_INVALID,
                        "%s: holds a NUL byte; if it is UTF-16, save it as UTF-8", path);
        buffer_append(&content, chunk, length);
    }
    if (ferror(file))
        return FAIL(err, ERROR_INVALID, "%s: %s", path, strerror(errno));
    *text = buffer_finish(&content, arena);
    return true;
}

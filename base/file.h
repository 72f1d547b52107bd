/* Reading whole text files. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* UTF-16 with a byte order mark becomes UTF-8. Fails with ERROR_NOT_FOUND if there is no such file,
 * and with ERROR_INVALID if it is unreadable, holds a NUL byte or is longer than `limit`. */
MUST_CHECK bool file_read(struct arena *arena, const char *path, size_t limit, const char **text,
                          struct error *err);

/* Splits JSON text into tokens: a whole string, or any other byte that is not white space.
 *
 * It judges nothing, allocates nothing and only counts brackets, so it passes over a value however
 * deep that nests. It never stops inside a token, so text may arrive in chunks: when it runs out,
 * point `next` and `end` at what was unread, with the new bytes behind it, and go on. */
#pragma once

#include <stdbool.h>

struct json_reader {
    const char *next, *end; /* what is unread */
    const char *token;      /* the latest; it ends at `next` */
    long depth;             /* brackets that are open after it */
};

/* Passes over white space. The next token's first byte, or -1 if there is none. */
int json_reader_peek(struct json_reader *reader);
/* False if no whole token is left. */
bool json_reader_next(struct json_reader *reader);

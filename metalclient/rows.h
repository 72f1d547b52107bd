/* Splits a list from metal-api into rows while it arrives, so that it is never held whole. */
#pragma once

#include "metalclient/client.h"
#include "metalclient/plain_ip.h"

/* Zeroed but for `call`. */
struct metal_rows {
    struct metal_call *call;

    /* Private. */
    struct metal_part part;
    struct json_reader reader;
    bool has_begun, has_ended;
};

/* Points into the reply, until the next one is asked for. */
struct metal_row {
    const char *text; /* NULL after the last one; not terminated, and perhaps not JSON */
    size_t length;
    bool is_plain; /* it was read into `plain` */
};

/* The rows so far count only once it has told of the end, for the list may be cut off. `plain` may
 * be NULL. */
MUST_CHECK bool metal_rows_next(struct metal_rows *rows, struct plain_ip *plain,
                                struct metal_row *row, struct error *err);

/* A short cut through an address's row, since a list may hold 100,000 that nobody wants. It reads
 * only rows as metal-api usually writes them, allocates nothing, and gives what metal_ip_decode()
 * would. It never finds fault: any other row is left to that function. Pure. */
#pragma once

#include "metalclient/metal.h"

struct plain_ip {
    struct metal_ip ip; /* points into what follows */
    const char *tags[32];
    char text[2048];
    size_t used;
};

/* Moves past the row, or returns false and leaves the reader anywhere. */
MUST_CHECK bool plain_ip_read(struct json_reader *reader, struct plain_ip *row);

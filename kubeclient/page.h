/* One page of a list reply, read an item at a time, because a tree takes many times the memory of
 * its text. Pure: it does no I/O and shares nothing. */
#pragma once

#include "base/format/json.h"

struct kube_page {
    const char *version;
    const char *continue_token; /* "" on the last page */
    struct json_elements items; /* points into the text */
};

/* Anything but a list with items and a version is ERROR_MALFORMED, never an empty page. */
MUST_CHECK bool kube_page_open(struct arena *arena, const char *text, size_t length,
                               struct kube_page *page, struct error *err);

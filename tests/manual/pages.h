/* The generated parts of the manual, made from the tables that the programs parse with. */
#pragma once

#include "base/buffer.h"
#include "base/flags.h"
#include "cmd/kubectl-teardown/verb.h"

struct plugin_flag {
    struct flag flag;
    struct strings verbs; /* that take it */
};

struct plugin_flags {
    VECTOR_OF(struct plugin_flag);
};

/* Those that every verb takes, or else the others, by name. A flag whose help differs between verbs
 * has an entry for each text. */
struct plugin_flags plugin_flags_of(struct arena *arena, bool every_verb);
/* Its name and operands. */
const char *verb_usage(struct arena *arena, const struct verb *verb);

/* `page` with a fresh table between each "<!-- make manual: NAME -->" and "<!-- end -->". */
MUST_CHECK bool markdown_refresh(struct arena *arena, const char *page, struct buffer *out,
                                 struct error *err);
void man_page_write(struct arena *arena, struct buffer *out);

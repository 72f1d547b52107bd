/* Label selectors in kubectl's text form: "a=b,c!=d,e in (f,g),h,!i". Pure.
 *
 * Parsing and checking are apart, so that variables are replaced in between: by then the terms are
 * fixed, and no value can add one. */
#pragma once

#include "base/format/json.h"

enum selector_operator {
    SELECTOR_IN,     /* also "=" and "==" */
    SELECTOR_NOT_IN, /* also "!=" */
    SELECTOR_EXISTS,
    SELECTOR_ABSENT,
};

struct selector_term {
    const char *key;
    enum selector_operator test;
    struct strings values;
};

struct selector {
    VECTOR_OF(struct selector_term);
};

/* The syntax only. Blank text has no terms. */
MUST_CHECK bool selector_parse(struct arena *arena, const char *text, struct selector *selector,
                               struct error *err);
/* Whether each key and value is one that a label can have. */
MUST_CHECK bool selector_check(struct selector selector, struct error *err);
/* For a selector that passed selector_check(). */
char *selector_format(struct arena *arena, struct selector selector);
bool selector_matches(struct selector selector, const json *labels);
/* Whether it leaves out an object without labels. */
bool selector_requires_a_label(struct selector selector);
/* The values that a label must equal. A set of several is not among them. */
struct strings selector_required_values(struct arena *arena, struct selector selector);

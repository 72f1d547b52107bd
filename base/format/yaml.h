/* YAML, and therefore JSON, as people write it, read into json trees.
 *
 * Aliases and merge keys are expanded. Duplicate keys, unknown tags and anything past the limits
 * are refused as ERROR_INVALID. A message reads "<file>:<line>: <cause>" and never quotes a value,
 * which might be a credential. No state is shared, so any thread may parse. */
#pragma once

#include "base/format/json.h"

#define YAML_MAX_BYTES ((size_t)16 << 20)
#define YAML_MAX_DEPTH 64
#define YAML_MAX_NODES 1000000 /* in the whole text, with aliases expanded */

enum yaml_scalars {
    YAML_TYPED,      /* as kubectl reads them: plain `yes` is true and plain `010` is 8 */
    YAML_TOLERANT,   /* as YAML_TYPED, but a value that it refuses is left for yaml_flaw() */
    YAML_AS_STRINGS, /* all but null stay as written, for a reader that knows each field's type */
    YAML_LAST_WINS,  /* as YAML_AS_STRINGS, but of a repeated key the last counts */
};

struct yaml_source {
    const char *file; /* starts a message, with the line; if NULL, only err->line has that */
    const char *text;
    enum yaml_scalars scalars;
};

struct yaml_documents {
    VECTOR_OF(json *);
};

/* Empty documents are left out. */
MUST_CHECK bool yaml_parse_all(struct arena *arena, struct yaml_source source,
                               struct yaml_documents *documents, struct error *err);
/* At most one document. Sets *document to NULL if there is none. */
MUST_CHECK bool yaml_parse(struct arena *arena, struct yaml_source source, json **document,
                           struct error *err);
/* Reads no further than the first document, as Go programs read their settings. */
MUST_CHECK bool yaml_parse_first(struct arena *arena, struct yaml_source source, json **document,
                                 struct error *err);
/* A copy of a part of a tree of strings, with the types that YAML_TYPED gives. */
json *yaml_with_types(struct arena *arena, const json *node);

/* The line, from 1, on which a node parsed here starts; for a member, the line of its key. Copies
 * keep their lines. 0 for NULL. */
int yaml_line(const json *node);
/* The first thing in a YAML_TOLERANT tree that YAML_TYPED refuses, or NULL: a repeated key, of
 * which the last counts, an unknown tag or an inexact number. *line is set with it. */
const char *yaml_flaw(const json *node, int *line);
/* One document, with its "---", that reads back as `node`. A flaw becomes null. */
char *yaml_print(struct arena *arena, const json *node);
/* Reads any YAML spelling of a boolean. Returns false if `text` is none of them. */
bool yaml_boolean(const char *text, bool *flag);
bool yaml_plain_is_null(const char *text);
/* The value of an unquoted scalar, which the caller owns. NULL for a number that JSON cannot hold
 * exactly. */
json *yaml_plain_value(const char *text);

/* How far a teardown has come, from its record and its source object. */
#pragma once

#include "intervene/deletion.h"

struct progress {
    bool has_ended;        /* our finalizer is gone */
    bool awaits_its_turn;  /* the pre-delete steps have ended, and the source object is not deleting
                            */
    bool retry_is_blocked; /* so says an attempt that began after the latest request for one */
    const char *record_name; /* NULL if there is no record; `state` then holds next to nothing */
    struct record_status state;
    const char *last_error;
};

/* The result lives in the context's arena. */
MUST_CHECK bool progress_read(const struct deletion *deletion, const struct context *ctx,
                              struct progress *progress, struct error *err);
/* One line, which changes when the teardown moves on. */
const char *progress_line(struct arena *arena, const struct progress *progress);
/* Prints `line` unless it is `*printed`, which then becomes a copy of it in `arena`. */
void progress_print_change(struct arena *arena, const char *line, const char **printed);
/* How it ended and what it left, or what blocks it. Returns EXIT_FINE or EXIT_BLOCKED. */
enum exit_status progress_conclude(const struct deletion *deletion,
                                   const struct progress *progress);

/* How far a teardown has come, from its record and its source object. */
#pragma once

#include "intervene/deletion.h"

struct progress {
    bool has_ended;        /* our finalizer is gone */
    bool awaits_its_turn;  /* the pre-delete steps have ended, and the source object is not deleting
                            */
    bool retry_is_blocked; /* so says an attempt that began after the latest request for one */
    bool has_reloaded;     /* the reload that this deletion asked for has been made */
    const char *record_name; /* NULL if there is no record; `state` then holds next to nothing */
    struct record_status state;
    const char *last_error;
    bool is_left_to_controller; /* see attempt_force(); then nothing else is set */
};

/* The result lives in the context's arena. */
MUST_CHECK bool progress_read(const struct deletion *deletion, const struct context *ctx,
                              struct progress *progress, struct error *err);
/* The Done record of a cluster whose teardown is over. NULL if there is none, or if that cannot be
 * told. */
const struct record *progress_find_done(const struct context *ctx,
                                        const struct site_options *options, const char *name);
/* Gives the listener one line on it, unless that is `*told`, which it then becomes. */
void progress_tell(const struct deletion *deletion, const struct progress *progress,
                   const char **told);
/* After deletion_wake_controller(): waits until that attempt has ended or is blocked. A hold is not
 * waited out. */
MUST_CHECK bool progress_follow(const struct deletion *deletion, millis timeout,
                                struct progress *progress, struct error *err);

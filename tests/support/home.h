/* A throw-away home directory for tests of how the Kubernetes client finds its configuration.
 *
 * It changes the process's environment, so that nothing can find the developer's own cluster:
 * HOME and the service account lie inside it, and no other variable names a cluster. */
#pragma once

#include "base/arena.h"

struct home {
    struct arena *arena;
    const char *path;
};

/* The directory goes with `arena`. Its "serviceaccount" folder stands for the pod's. */
struct home home_new(struct arena *arena);
const char *home_path(struct home home, const char *name);
/* Writes an executable file, making its folder if need be, and returns its path. */
const char *home_write(struct home home, const char *name, const char *text);
const char *home_read(struct home home, const char *name);

#include "controller/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, argument);
    if (failure != 0) {
        LOG_ERROR("cannot start a thread", {"thread", name}, {"error", strerrordesc_np(failure)});
        abort();
    }
    char short_name[16];
    (void)snprintf(short_name, sizeof(short_name), "%.15s", name);
    pthread_setname_np(thread, short_name);
    return thread;
}

/* Starting a thread. Like memory, threads are not expected to run out: that ends the process. */
#pragma once

#include <pthread.h>

/* `name` shows in top and debuggers, cut to 15 bytes. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

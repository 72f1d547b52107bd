#include "base/signals.h"

#include <errno.h>
#include <signal.h>

static struct cancellation *_Atomic signalled;

static void on_signal(int number)
{
    (void)number;
    const int interrupted_errno = errno;
    struct cancellation *cancellation = signalled;
    if (cancellation != NULL)
        cancellation_trigger(cancellation); /* an atomic store and a write(): safe here */
    errno = interrupted_errno;
}

static void forget(void *resource)
{
    (void)resource;
    signalled = NULL;
}

struct cancellation *cancellation_on_signals(struct arena *arena)
{
    signalled = cancellation_new(arena);
    arena_adopt(arena, NULL, forget);
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    return signalled;
}

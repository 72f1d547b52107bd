#include "kubeclient/auth/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"

#define OUTPUT_LIMIT ((size_t)1 << 20)
#define EXIT_POLL 10
#define GRACE SECONDS(1)

struct child {
    pid_t pid;
    int output; /* -1 after its end */
    bool reaped;
    int status;
};

/* The NULL-ended array that exec wants. */
static char **terminated(struct arena *arena, struct strings list)
{
    char **array = (char **)arena_alloc(arena, list.count + 1, sizeof(*array));
    for (size_t i = 0; i < list.count; i++)
        array[i] = text_copy(arena, list.items[i]);
    return array;
}

static void set_variable(struct arena *arena, struct strings *environment, const char *assignment)
{
    size_t name_length = strcspn(assignment, "=");
    FOR_EACH (existing, *environment) {
        if (strncmp(*existing, assignment, name_length + 1) == 0) {
            *existing = assignment;
            return;
        }
    }
    VECTOR_PUSH(arena, *environment, assignment);
}

/* Our threads block signals and ignore SIGPIPE, and a child would inherit both. */
static void set_attributes(posix_spawnattr_t *attributes, bool has_terminal)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, &all);
    /* A group of its own lets us end its children too, but would cut it off from the terminal. */
    posix_spawnattr_setflags(attributes, (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                 (has_terminal ? 0 : POSIX_SPAWN_SETPGROUP)));
}

/* Returns an errno value. */
static int spawn(const struct subprocess *command, int output, pid_t *pid)
{
    SCOPED_ARENA(scratch);
    struct strings arguments = {0}, environment = {0};
    VECTOR_PUSH(scratch, arguments, command->program);
    FOR_EACH (argument, command->arguments)
        VECTOR_PUSH(scratch, arguments, *argument);
    for (char **inherited = environ; *inherited != NULL; inherited++)
        VECTOR_PUSH(scratch, environment, *inherited);
    FOR_EACH (assignment, command->environment)
        set_variable(scratch, &environment, *assignment);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    set_attributes(&attributes, command->has_terminal);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!command->interactive)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* libcurl does not mark its sockets close-on-exec. */
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

    int failure = posix_spawnp(pid, command->program, &actions, &attributes,
                               terminated(scratch, arguments), terminated(scratch, environment));
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static bool fail_with_errno(struct error *err, int number)
{
    return FAIL(err, number == ENOENT ? ERROR_NOT_FOUND : ERROR_INVALID, "cannot run it: %s",
                strerror(number));
}

/* Takes what has come so far. */
static bool drain(struct child *child, struct buffer *output, struct error *err)
{
    while (child->output >= 0) {
        char chunk[4096];
        ssize_t length = read(child->output, chunk, sizeof(chunk));
        if (length < 0)
            break;
        if (length == 0) {
            close(child->output);
            child->output = -1;
        }
        buffer_append(output, chunk, (size_t)length);
        if (output->length > OUTPUT_LIMIT)
            return FAIL(err, ERROR_MALFORMED, "it printed more than %zu MiB", OUTPUT_LIMIT >> 20);
    }
    return true;
}

/* Waits for the exit rather than the end of the output, which a daemon that the program left
 * behind may hold open. */
static bool collect(const struct context *ctx, struct child *child, struct buffer *output,
                    struct error *err)
{
    for (;;) {
        pid_t ended = waitpid(child->pid, &child->status, WNOHANG);
        child->reaped = ended != 0;
        if (ended < 0)
            return fail_with_errno(err, errno);
        if (!drain(child, output, err))
            return false;
        /* First, because a Ctrl-C ends the program too, and that is no failure of its own. */
        if (context_is_cancelled(ctx))
            return FAIL(err, ERROR_CANCELLED, "cancelled");
        if (child->reaped)
            return true;
        if (ctx->deadline != 0 && context_monotonic(ctx) >= ctx->deadline)
            return FAIL(err, ERROR_UNREACHABLE, "it did not finish in time");
        struct pollfd readable = {.fd = child->output, .events = POLLIN};
        (void)poll(&readable, 1, EXIT_POLL);
    }
}

/* One that got the same Ctrl-C may need a moment to turn the terminal's echo back on. */
static void stop(const struct context *ctx, const struct subprocess *command, pid_t pid)
{
    const bool may_be_ending = command->has_terminal && context_is_cancelled(ctx);
    for (millis waited = 0; may_be_ending && waited < GRACE; waited += EXIT_POLL) {
        if (waitpid(pid, NULL, WNOHANG) != 0)
            return;
        (void)poll(NULL, 0, EXIT_POLL);
    }
    kill(command->has_terminal ? pid : -pid, SIGKILL);
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}

bool subprocess_run(const struct context *ctx, const struct subprocess *command,
                    const char **output, struct error *err)
{
    int ends[2];
    if (context_is_cancelled(ctx))
        return FAIL(err, ERROR_CANCELLED, "cancelled");
    if (pipe(ends) != 0)
        return fail_with_errno(err, errno);
    (void)fcntl(ends[0], F_SETFL, O_NONBLOCK);
    struct child child = {.output = ends[0]};
    int failure = spawn(command, ends[1], &child.pid);
    close(ends[1]);

    const struct context limited =
        command->timeout != 0 ? context_with_timeout(ctx, command->timeout) : *ctx;
    SCOPED_BUFFER(printed);
    bool collected =
        failure == 0 ? collect(&limited, &child, &printed, err) : fail_with_errno(err, failure);
    if (child.output >= 0)
        close(child.output);
    if (failure == 0 && !child.reaped)
        stop(ctx, command, child.pid);
    if (!collected)
        return false;
    if (WIFSIGNALED(child.status))
        return FAIL(err, ERROR_REFUSED, "it was ended by signal %d", WTERMSIG(child.status));
    if (WEXITSTATUS(child.status) != 0)
        return FAIL(err, ERROR_REFUSED, "it exited with status %d", WEXITSTATUS(child.status));
    *output = buffer_finish(&printed, ctx->arena);
    return true;
}

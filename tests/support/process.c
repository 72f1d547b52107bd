#include "tests/support/process.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/check.h"

#define STREAM_COUNT 3
#define STATUS_NOT_STARTED 127
#define STATUS_SIGNALLED 128

struct process {
    struct arena *arena;
    const char *path;
    pid_t pid; /* 0 once reaped */
    int status;
    int streams[STREAM_COUNT]; /* memory files, so a child never blocks on a full pipe */
};

static void destroy_process(void *resource)
{
    struct process *process = resource;
    if (process->pid > 0) {
        kill(process->pid, SIGKILL);
        waitpid(process->pid, NULL, 0);
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        close(process->streams[stream]);
}

static int memory_file(const char *text)
{
    int file = memfd_create("stream", MFD_CLOEXEC);
    if (file < 0 || pwrite(file, text, strlen(text), 0) != (ssize_t)strlen(text))
        FAIL_TEST("making a memory file: %s", strerror(errno));
    return file;
}

static char **joined(struct arena *arena, struct strings first, struct strings second)
{
    char **list = arena_alloc(arena, first.count + second.count + 1, sizeof(char *));
    size_t count = 0;
    FOR_EACH (item, first)
        list[count++] = text_copy(arena, *item);
    FOR_EACH (item, second)
        list[count++] = text_copy(arena, *item);
    return list;
}

static struct strings default_environment(struct arena *arena)
{
    static const char *const inherited[] = {"PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS",
                                            "UBSAN_OPTIONS"};
    struct strings environment = {0};
    strings_add(arena, &environment, "HOME=/nonexistent");
    for (size_t i = 0; i < COUNT_OF(inherited); i++) {
        const char *value = getenv(inherited[i]);
        if (value != NULL)
            strings_add(arena, &environment, text_format(arena, "%s=%s", inherited[i], value));
    }
    return environment;
}

/* The parent has threads, so only system calls are safe here. */
static _Noreturn void become_child(const struct process *process, pid_t parent, char **arguments,
                                   char **environment)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(STATUS_NOT_STARTED);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        dup2(process->streams[stream], stream);
    closefrom(STREAM_COUNT);
    signal(SIGPIPE, SIG_DFL);
    execvpe(process->path, arguments, environment);
    _exit(STATUS_NOT_STARTED);
}

struct process *process_start(struct arena *arena, struct command command)
{
    struct process *process = ARENA_NEW(arena, struct process);
    *process = (struct process){
        .arena = arena,
        .path = text_copy(arena, command.path),
        .streams = {memory_file(text_or(command.input, "")), memory_file(""), memory_file("")},
    };
    arena_adopt(arena, process, destroy_process);
    char **arguments = joined(arena, STRINGS(command.path), command.arguments);
    /* getenv() takes the first match, so the command's own variables win. */
    char **environment = joined(arena, command.environment, default_environment(arena));

    pid_t parent = getpid();
    process->pid = fork();
    if (process->pid == 0)
        become_child(process, parent, arguments, environment);
    if (process->pid < 0)
        FAIL_TEST("starting %s: %s", command.path, strerror(errno));
    return process;
}

pid_t process_id(const struct process *process)
{
    return process->pid;
}

bool process_is_running(struct process *process)
{
    int status = 0;
    if (process->pid > 0 && waitpid(process->pid, &status, WNOHANG) == process->pid) {
        process->pid = 0;
        process->status =
            WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
    }
    return process->pid > 0;
}

void process_signal(struct process *process, int signal_number)
{
    if (!process_is_running(process))
        FAIL_TEST("%s has already ended, with status %d", process->path, process->status);
    assert_int_equal(kill(process->pid, signal_number), 0);
    /* On a busy machine its other threads run on for a while after kill() has returned. */
    if (signal_number == SIGSTOP)
        assert_int_equal(
            waitid(P_PID, (id_t)process->pid, &(siginfo_t){0}, WSTOPPED | WEXITED | WNOWAIT), 0);
}

int process_wait(struct process *process)
{
    EVENTUALLY(!process_is_running(process));
    const char *errors = process_errors(process);
    if (text_contains(errors, "Sanitizer") || text_contains(errors, ": runtime error: "))
        FAIL_TEST("a sanitizer reported on %s:\n%s", process->path, errors);
    if (process->status == STATUS_NOT_STARTED)
        FAIL_TEST("%s could not be started", process->path);
    return process->status;
}

static const char *read_stream(const struct process *process, int stream)
{
    struct stat file;
    assert_int_equal(fstat(process->streams[stream], &file), 0);
    char *text = arena_alloc(process->arena, (size_t)file.st_size + 1, 1);
    assert_int_equal(pread(process->streams[stream], text, (size_t)file.st_size, 0), file.st_size);
    return text;
}

const char *process_output(const struct process *process)
{
    return read_stream(process, STDOUT_FILENO);
}

const char *process_errors(const struct process *process)
{
    return read_stream(process, STDERR_FILENO);
}

struct outcome process_run(struct arena *arena, struct command command)
{
    struct process *process = process_start(arena, command);
    int status = process_wait(process);
    return (struct outcome){status, process_output(process), process_errors(process)};
}

const char *built_program(struct arena *arena, const char *name)
{
    return text_format(arena, "%s/%s", required_env("TEST_BIN"), name);
}

static void close_socket(void *resource)
{
    close(*(int *)resource);
}

const char *reserve_address(struct arena *arena)
{
    int *holder = ARENA_NEW(arena, int);
    *holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    arena_adopt(arena, holder, close_socket);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof(address);
    if (setsockopt(*holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(*holder, (struct sockaddr *)&address, length) != 0 ||
        getsockname(*holder, (struct sockaddr *)&address, &length) != 0)
        FAIL_TEST("reserving a port: %s", strerror(errno));
    return text_format(arena, "127.0.0.1:%d", ntohs(address.sin_port));
}

/* Child processes with captured output.
 *
 * A child is killed when its arena goes or the test program dies. It inherits only PATH and the
 * sanitizers' options, so it cannot find the developer's own kubeconfig or credentials. Use these
 * on the test's own thread. */
#pragma once

#include <signal.h>

#include "base/text.h"

struct command {
    const char *path;
    struct strings arguments;
    struct strings environment; /* "NAME=value" */
    const char *input;          /* standard input; NULL for none */
};

struct process;

struct process *process_start(struct arena *arena, struct command command);
/* 0 once it is known to have ended. */
pid_t process_id(const struct process *process);
bool process_is_running(struct process *process);
void process_signal(struct process *process, int signal_number);
/* The exit status, or 128 plus the signal. Fails the test on a sanitizer's report, or if the
 * process outlasts PATIENCE. */
int process_wait(struct process *process);
/* What it has written so far. */
const char *process_output(const struct process *process);
const char *process_errors(const struct process *process);

struct outcome {
    int status;
    const char *output, *errors;
};

struct outcome process_run(struct arena *arena, struct command command);

/* The path of one of our programs, built with the same sanitizers as the test. */
const char *built_program(struct arena *arena, const char *name);

/* "127.0.0.1:<port>". While `arena` lives, connections to it are refused until a server that sets
 * SO_REUSEADDR listens there, and the kernel gives the port to nobody else. */
const char *reserve_address(struct arena *arena);

/* The controller's command line. */
#pragma once

#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

struct options {
    bool help, version;
    const char *kubeconfig;
    int64_t workers;
    millis requeue_after;
    bool leader_election;
    const char *health_address, *metrics_address;
    const char *metal_ca_file;
    millis metal_timeout;
    enum log_level log_level;
    enum log_format log_format;
};

MUST_CHECK bool options_parse(struct arena *arena, struct strings arguments,
                              struct options *options, struct error *err);
void options_print_help(FILE *out);

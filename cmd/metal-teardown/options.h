/* The controller's command line. */
#pragma once

#include <stdio.h>

#include "base/clock.h"
#include "base/flags.h"
#include "base/log.h"
#include "base/text.h"
#include "controller/leader_rules.h"

/* What --controllers accepts besides the providers. */
#define COLLECTOR "collector"

struct options {
    bool help, version;
    const char *kubeconfig;
    const char *namespace; /* empty: the client's */
    struct strings controllers;
    bool dry_run, ignore_operation_annotation;
    int64_t workers;
    millis requeue_after, record_ttl;
    millis collect_interval, collect_window, orphan_min_age;
    int64_t collect_max_writes;
    bool leader_election;
    const char *lease_name, *lease_namespace;
    struct leader_timing lease_timing;
    const char *health_address, *metrics_address;
    const char *metal_ca_file;
    millis metal_timeout;
    enum log_level log_level;
    enum log_format log_format;
};

MUST_CHECK bool options_parse(struct arena *arena, struct strings arguments,
                              struct options *options, struct error *err);
/* Every flag, holding its default. */
struct flags options_flags(struct arena *arena);
void options_print_help(FILE *out);

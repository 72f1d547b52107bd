/* What a verb is given, and what it gives back. Each verb is a file, and a row in verbs.c. The
 * program has one thread, apart from a held lease's. */
#pragma once

#include "inspect/site.h"

enum exit_status {
    EXIT_FINE,
    EXIT_ERROR,
    EXIT_USAGE,
    EXIT_BLOCKED,
};

enum output_format {
    OUTPUT_TEXT,
    OUTPUT_WIDE,
    OUTPUT_JSON,
    OUTPUT_YAML,
    OUTPUT_CSV,
};

/* The groups of flags that a verb may take. */
enum flag_group {
    FLAGS_CLUSTER = 1 << 0, /* kubectl's: --kubeconfig, --context, --namespace, --as and so on */
    FLAGS_METAL = 1 << 1,   /* --metal-ca-file, --metal-timeout, --metalctl-config */
    FLAGS_LEASE = 1 << 2,   /* --leader-election-namespace, --leader-election-id */
    FLAGS_OUTPUT = 1 << 3,  /* -o */
    FLAGS_ALL = 1 << 4,
    FLAGS_WATCH = 1 << 5,
    FLAGS_WAIT = 1 << 6, /* --wait, --timeout */
    FLAGS_YES = 1 << 7,
    FLAGS_REASON = 1 << 8,
    FLAGS_FROM = 1 << 9,
    FLAGS_FOR = 1 << 10,
    FLAGS_RELOAD = 1 << 11,
    FLAGS_PROJECT = 1 << 12,
    FLAGS_ALL_PROJECTS = 1 << 13,
    FLAGS_RELEASE = 1 << 14,
    FLAGS_GARDEN_FILE = 1 << 15, /* --garden-kubeconfig */
    FLAGS_GARDENS = 1 << 16,     /* --garden */
    FLAGS_SITES = 1 << 17,       /* --site */
    FLAGS_MIN_AGE = 1 << 18,
    FLAGS_DRY_RUN = 1 << 19,
    FLAGS_STOCK = 1 << 20, /* --compare-stock */
    FLAGS_LEFTOVERS = 1 << 21,
    FLAGS_NETWORK = 1 << 22,
    FLAGS_CSV = 1 << 23, /* -o takes csv too */
    FLAGS_FLEET = FLAGS_GARDEN_FILE | FLAGS_GARDENS | FLAGS_SITES,
};

struct invocation {
    struct context ctx; /* cancelled by SIGINT and SIGTERM */
    struct strings operands;
    const char *operand; /* the first, or NULL */

    struct site_options site;
    enum output_format output;
    bool all, watch, wait, yes, reload_policies;
    bool all_projects, dry_run, compare_stock, leftovers;
    millis timeout, min_age;
    const char *reason, *from;
    struct strings projects;
    const char *release, *network;
    const char *for_cluster;
};

struct verb {
    const char *name;
    const char *operands; /* as help shows them: "CLUSTER ID" */
    size_t least_operands, most_operands;
    unsigned flag_groups;
    const char *summary;     /* one line */
    const char *description; /* paragraphs, parted by "\n\n"; help wraps them */
    const char *examples;    /* kubectl's style: "# what\nkubectl teardown ...\n" */
    /* With EXIT_ERROR and EXIT_USAGE, main() prints `err`. */
    enum exit_status (*run)(const struct invocation *invocation, struct error *err);
};

#include "cmd/metal-teardown/options.h"

#include <string.h>

#include "controller/leader.h"
#include "providers/registry.h"

#define MOST_WORKERS 256

/* Options as they are typed, where that differs from what the program uses. */
struct spelled {
    struct options options;
    const char *controllers, *log_level, *log_format;
};

static const struct spelled defaults = {
    .options = {.workers = 5,
                .requeue_after = SECONDS(30),
                .collect_interval = MINUTES(1),
                .record_ttl = HOURS(720),
                .collect_window = HOURS(1),
                .collect_max_writes = 100,
                .orphan_min_age = MINUTES(10),
                .leader_election = true,
                .lease_name = LEADER_DEFAULT_LEASE,
                .lease_timing = LEADER_DEFAULT_TIMING,
                .health_address = ":8081",
                .metrics_address = ":8080",
                .metal_timeout = SECONDS(30)},
    .controllers = "infrastructure,collector",
    .log_level = "info",
    .log_format = "json",
};

static struct flags flags_for(struct arena *arena, struct spelled *spelled)
{
    struct options *options = &spelled->options;
    const struct flag table[] = {
        {"kubeconfig", 0,
         "Path of the kubeconfig. Otherwise KUBECONFIG, then the pod's service account, then "
         "~/.kube/config.",
         .text = &options->kubeconfig},
        {"namespace", 0,
         "Namespace of the lease and of Gardener's heartbeat. Otherwise the pod's, then the "
         "context's, then default.",
         .text = &options->namespace},
        {"controllers", 0,
         "The controllers to run, separated by commas: infrastructure for Gardener, "
         "metalstackcluster for Cluster API, and collector.",
         .text = &spelled->controllers},
        {"dry-run", 0, "Log plans and write nothing anywhere, not even a lease or a heartbeat.",
         .boolean = &options->dry_run},
        {"ignore-operation-annotation", 0,
         "Reconcile a changed Infrastructure without waiting for the annotation "
         "gardener.cloud/operation.",
         .boolean = &options->ignore_operation_annotation},
        {"infrastructure-max-concurrent-reconciles", 0,
         "How many Infrastructures are worked on at once, from 1 to 256. It also sets the workers "
         "of metalstackcluster.",
         .integer = &options->workers},
        {"requeue-after", 0, "Wait between attempts on an object that failed or is blocked.",
         .duration = &options->requeue_after},
        {"collect-interval", 0, "Wait between the collector's runs.",
         .duration = &options->collect_interval},
        {"collect-window", 0,
         "The collection period: how long after a teardown has ended Done the collector still "
         "gives back late allocations.",
         .duration = &options->collect_window},
        {"collect-max-writes", 0, "Most writes to metal-api in one run of the collector.",
         .integer = &options->collect_max_writes},
        {"orphan-min-age", 0, "How old an object without its owner must be before it is deleted.",
         .duration = &options->orphan_min_age},
        {"record-ttl", 0, "How long a Done record is kept.", .duration = &options->record_ttl},
        {"leader-election", 0, "Act only while holding the lease.",
         .boolean = &options->leader_election},
        {"leader-election-id", 0, "Name of the lease.", .text = &options->lease_name},
        {"leader-election-namespace", 0, "Namespace of the lease. Otherwise --namespace.",
         .text = &options->lease_namespace},
        {"leader-election-lease-duration", 0,
         "How long a standby waits for a silent leader. It must be whole seconds, and above the "
         "renew deadline.",
         .duration = &options->lease_timing.lease_duration},
        {"leader-election-renew-deadline", 0,
         "A leader that has not renewed for this long stops writing and exits with 1. It must be "
         "above 1.2 retry periods.",
         .duration = &options->lease_timing.renew_deadline},
        {"leader-election-retry-period", 0,
         "Wait between renewals. A standby reads the lease at least every 0.4s.",
         .duration = &options->lease_timing.retry_period},
        {"health-bind-address", 0, "Where /healthz and /readyz listen; 0 is off.",
         .text = &options->health_address},
        {"metrics-bind-address", 0, "Where /metrics listens; 0 is off.",
         .text = &options->metrics_address},
        {"metal-ca-file", 0, "CA certificates for metal-api, in place of the system's.",
         .text = &options->metal_ca_file},
        {"metal-timeout", 0, "Deadline of each request to metal-api.",
         .duration = &options->metal_timeout},
        {"log-level", 0, "debug, info, warning or error.", .text = &spelled->log_level},
        {"log-format", 0, "json or text.", .text = &spelled->log_format},
        {"version", 0, "Print the version.", .boolean = &options->version},
        {"help", 'h', "Print this help.", .boolean = &options->help},
    };
    struct flags flags = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        VECTOR_PUSH(arena, flags, table[i]);
    return flags;
}

static bool check_ranges(const struct options *options, struct error *err)
{
    if (options->workers < 1 || options->workers > MOST_WORKERS)
        return FAIL(err, ERROR_INVALID,
                    "--infrastructure-max-concurrent-reconciles must be from 1 to %d",
                    MOST_WORKERS);
    if (options->requeue_after <= 0)
        return FAIL(err, ERROR_INVALID, "--requeue-after must be above zero");
    if (options->collect_interval <= 0)
        return FAIL(err, ERROR_INVALID, "--collect-interval must be above zero");
    if (options->collect_max_writes < 1)
        return FAIL(err, ERROR_INVALID, "--collect-max-writes must be above zero");
    if (options->record_ttl <= 0)
        return FAIL(err, ERROR_INVALID, "--record-ttl must be above zero");
    return options->metal_timeout > 0 ||
           FAIL(err, ERROR_INVALID, "--metal-timeout must be above zero");
}

/* Catches what the API server would refuse at every try. */
static bool check_name(const char *flag, const char *name, const char *marks, struct error *err)
{
    for (const char *next = text_or(name, ""); *next != '\0'; next++) {
        const bool inner = next != name && next[1] != '\0';
        if (strchr("abcdefghijklmnopqrstuvwxyz0123456789", *next) == NULL &&
            !(inner && strchr(marks, *next) != NULL))
            return FAIL(err, ERROR_INVALID, "--%s: \"%s\" is not a Kubernetes name", flag, name);
    }
    return true;
}

static bool check_election(const struct options *options, struct error *err)
{
    if (text_is_empty(options->lease_name))
        return FAIL(err, ERROR_INVALID, "--leader-election-id must not be empty");
    if (!leader_timing_check(options->lease_timing, err))
        return FAIL(err, ERROR_INVALID, "--leader-election-%s", err->message);
    return check_name("namespace", options->namespace, "-", err) &&
           check_name("leader-election-namespace", options->lease_namespace, "-", err) &&
           check_name("leader-election-id", options->lease_name, "-.", err);
}

static bool read_controllers(struct arena *arena, struct spelled *spelled, struct error *err)
{
    const struct provider_types types = registry_all();
    struct strings known = {0};
    FOR_EACH (type, types)
        strings_add(arena, &known, (*type)->name);
    strings_add(arena, &known, COLLECTOR);
    const struct strings names = text_split(arena, spelled->controllers, ',');
    const char *choices = strings_join(arena, known, ", ");
    FOR_EACH (name, names) {
        if (!strings_contain(known, *name))
            return FAIL(err, ERROR_INVALID, "--controllers: \"%s\" is not one of: %s", *name,
                        choices);
        strings_add(arena, &spelled->options.controllers, *name);
    }
    return names.count > 0 ||
           FAIL(err, ERROR_INVALID, "--controllers needs at least one of: %s", choices);
}

static bool read_logging(struct spelled *spelled, struct error *err)
{
    static const char *const levels[] = {"debug", "info", "warning", "error"};
    static const char *const formats[] = {"json", "text"};
    const int level = names_index(levels, COUNT_OF(levels), spelled->log_level, -1);
    const int format = names_index(formats, COUNT_OF(formats), spelled->log_format, -1);
    if (level < 0)
        return FAIL(err, ERROR_INVALID, "--log-level must be debug, info, warning or error");
    if (format < 0)
        return FAIL(err, ERROR_INVALID, "--log-format must be json or text");
    spelled->options.log_level = (enum log_level)level;
    spelled->options.log_format = (enum log_format)format;
    return true;
}

bool options_parse(struct arena *arena, struct strings arguments, struct options *options,
                   struct error *err)
{
    struct spelled spelled = defaults;
    struct strings operands;
    if (!flags_parse(arena, flags_for(arena, &spelled), arguments, &operands, err))
        return false;
    if (operands.count > 0)
        return FAIL(err, ERROR_INVALID,
                    "unexpected argument \"%s\"; a switch is set as --name=false",
                    operands.items[0]);
    if (!check_ranges(&spelled.options, err) || !check_election(&spelled.options, err) ||
        !read_controllers(arena, &spelled, err) || !read_logging(&spelled, err))
        return false;
    *options = spelled.options;
    return true;
}

struct flags options_flags(struct arena *arena)
{
    struct spelled *spelled = ARENA_NEW(arena, struct spelled);
    *spelled = defaults;
    return flags_for(arena, spelled);
}

void options_print_help(FILE *out)
{
    SCOPED_ARENA(arena);
    fputs("metal-teardown gives back what a deleted cluster held on metal-stack.\n\n"
          "Usage: metal-teardown [flags]\n\nFlags:\n",
          out);
    flags_print(out, options_flags(arena));
}

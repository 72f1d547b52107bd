#include "cmd/metal-teardown/options.h"

#include "base/flags.h"

#define MOST_WORKERS 256

/* Options as they are typed, where that differs from what the program uses. */
struct spelled {
    struct options options;
    const char *log_level, *log_format;
};

static const struct spelled defaults = {
    .options = {.workers = 5,
                .requeue_after = SECONDS(30),
                .leader_election = true,
                .health_address = ":8081",
                .metrics_address = ":8080",
                .metal_timeout = SECONDS(30)},
    .log_level = "info",
    .log_format = "json",
};

static struct flags flags_for(struct arena *arena, struct spelled *spelled)
{
    struct options *options = &spelled->options;
    const struct flag table[] = {
        {"kubeconfig", 0, "Kubeconfig file. Otherwise KUBECONFIG, in-cluster, or ~/.kube/config.",
         .text = &options->kubeconfig},
        {"infrastructure-max-concurrent-reconciles", 0, "Infrastructure objects worked on at once.",
         .integer = &options->workers},
        {"requeue-after", 0, "Wait between attempts on an object that failed or is blocked.",
         .duration = &options->requeue_after},
        {"leader-election", 0, "Act only while holding the lease.",
         .boolean = &options->leader_election},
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
    return options->metal_timeout > 0 ||
           FAIL(err, ERROR_INVALID, "--metal-timeout must be above zero");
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
    if (!check_ranges(&spelled.options, err) || !read_logging(&spelled, err))
        return false;
    *options = spelled.options;
    return true;
}

void options_print_help(FILE *out)
{
    SCOPED_ARENA(arena);
    struct spelled spelled = defaults;
    fputs("metal-teardown gives back what a deleted cluster held on metal-stack.\n\n"
          "Usage: metal-teardown [flags]\n\nFlags:\n",
          out);
    flags_print(out, flags_for(arena, &spelled));
}

#include "cmd/kubectl-teardown/command_line.h"

#include <string.h>

#include "cmd/kubectl-teardown/verbs.h"
#include "controller/leader.h"
#include "inspect/suggest.h"

struct grouped_flag {
    unsigned group; /* 0: every verb takes it */
    struct flag flag;
};

static void add_kubectl_flags(struct arena *arena, struct command_line *line, struct flags *flags)
{
    struct site_options *site = &line->invocation.site;
    struct kube_overrides *overrides = &site->overrides;
    const struct flag table[] = {
        {"kubeconfig", 0, "Path of the kubeconfig. Otherwise KUBECONFIG, or ~/.kube/config.",
         .text = &site->kubeconfig},
        {"context", 0, "The kubeconfig's context to use.", .text = &site->context},
        {"namespace", 'n', "The namespace of CLUSTER.", .text = &site->namespace},
        {"all-namespaces", 0, "Ignore --namespace. Unlike -A, this adds no live clusters.",
         .boolean = &line->all_namespaces},
        {"as", 0, "The user or service account to impersonate.", .text = &site->as.user},
        {"as-group", 0, "A group to impersonate. May be repeated.", .list = &site->as.groups},
        {"as-uid", 0, "The UID to impersonate.", .text = &site->as.uid},
        {"request-timeout", 0,
         "Limit for each request to Kubernetes, or 0 for none. Otherwise 30s.",
         .text = &line->request_timeout},
        {"cluster", 0, "The kubeconfig's cluster to use, in place of the context's.",
         .text = &overrides->cluster},
        {"user", 0, "The kubeconfig's user to use, in place of the context's.",
         .text = &overrides->user},
        {"server", 's', "The URL of the API server.", .text = &overrides->server},
        {"token", 0, "A bearer token for the API server.", .text = &overrides->token},
        {"client-certificate", 0, "Path of a client certificate for the API server.",
         .text = &overrides->certificate_file},
        {"client-key", 0, "Path of that certificate's key.", .text = &overrides->key_file},
        {"certificate-authority", 0, "Path of the CA bundle for the API server.",
         .text = &overrides->ca_file},
        {"tls-server-name", 0, "The name to expect in the API server's certificate.",
         .text = &overrides->server_name},
        {"insecure-skip-tls-verify", 0, "Do not verify the API server's certificate.",
         .boolean = &overrides->skip_verification},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++)
        VECTOR_PUSH(arena, *flags, table[i]);
}

struct flags command_line_flags(struct arena *arena, struct command_line *line, unsigned groups)
{
    *line = (struct command_line){.invocation = {.site.metal_timeout = SECONDS(30),
                                                 .site.lease_name = LEADER_DEFAULT_LEASE,
                                                 .timeout = MINUTES(10),
                                                 .min_age = HOURS(24)}};
    struct invocation *to = &line->invocation;
    const struct grouped_flag table[] = {
        {FLAGS_ALL, {"all", 'A', "Show everything, also what is live.", .boolean = &to->all}},
        {FLAGS_STOCK,
         {"compare-stock", 0, "Say what the stock controller would do differently.",
          .boolean = &to->compare_stock}},
        {FLAGS_LEFTOVERS,
         {"leftovers", 0, "Show what abandoned teardowns have left, and what to do about it.",
          .boolean = &to->leftovers}},
        {FLAGS_WATCH,
         {"watch", 'w', "Keep running, and print each cluster again when it changes.",
          .boolean = &to->watch}},
        {FLAGS_RELOAD,
         {"reload-policies", 0, "Replace the unfinished steps by today's definitions.",
          .boolean = &to->reload_policies}},
        {FLAGS_WAIT, {"wait", 0, "Follow the attempt to its end.", .boolean = &to->wait}},
        {FLAGS_WAIT, {"timeout", 0, "How long to wait.", .duration = &to->timeout}},
        {FLAGS_PROJECT,
         {"project", 0, "A metal project's id. audit takes several.", .list = &to->projects}},
        {FLAGS_ALL_PROJECTS,
         {"all-projects", 0, "Every project of the metal-api.", .boolean = &to->all_projects}},
        {FLAGS_RELEASE,
         {"release", 0, "Give back what this cluster id still claims.", .text = &to->release}},
        {FLAGS_GARDENS,
         {"garden", 0, "The context of a garden, whose Shoots are live. May be repeated.",
          .list = &to->site.gardens}},
        {FLAGS_GARDEN_FILE,
         {"garden-kubeconfig", 0, "The kubeconfig of a garden, whose Shoots are live.",
          .text = &to->site.garden_kubeconfig}},
        {FLAGS_SITES,
         {"site", 0, "The context of a seed or a management cluster. May be repeated.",
          .list = &to->site.sites}},
        {FLAGS_MIN_AGE,
         {"min-age", 0, "Without a record, an id is not dead until all that it has is this old.",
          .duration = &to->min_age}},
        {FLAGS_NETWORK,
         {"network", 0, "The address's network, if its record does not say.",
          .text = &to->network}},
        {FLAGS_DRY_RUN,
         {"dry-run", 0, "Say what would be written, and write nothing.", .boolean = &to->dry_run}},
        {FLAGS_YES, {"yes", 'y', "Do not ask before writing.", .boolean = &to->yes}},
        {FLAGS_REASON, {"reason", 0, "Why. It is kept in the record.", .text = &to->reason}},
        {FLAGS_FROM,
         {"from", 0, "Replay this snapshot file, and contact nothing.", .text = &to->from}},
        {FLAGS_FOR,
         {"for", 0, "Also ask the API servers, as for this cluster's deletion.",
          .text = &to->for_cluster}},
        {FLAGS_OUTPUT,
         {"output", 'o',
          (groups & FLAGS_CSV) != 0 ? "One of json, yaml, wide and csv."
                                    : "One of json, yaml and wide.",
          .text = &line->output_name}},
        {FLAGS_METAL,
         {"metal-ca-file", 0, "CA bundle for metal-api. Otherwise the system's roots.",
          .text = &to->site.metal_ca_file}},
        {FLAGS_METAL,
         {"metal-timeout", 0, "Limit for each request to metal-api.",
          .duration = &to->site.metal_timeout}},
        {FLAGS_METAL,
         {"metalctl-config", 0, "metalctl's config file, for when a Secret cannot be read.",
          .text = &to->site.metalctl_config}},
        {FLAGS_LEASE,
         {"leader-election-namespace", 0,
          "Namespace of the controller's lease. Otherwise all are searched.",
          .text = &to->site.lease_namespace}},
        {FLAGS_LEASE,
         {"leader-election-id", 0, "Name of the controller's lease.",
          .text = &to->site.lease_name}},
        {0, {"help", 'h', "Show help.", .boolean = &line->help}},
        {0, {"version", 0, "Show the version.", .boolean = &line->version}},
    };
    struct flags flags = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].group == 0 || (table[i].group & groups) != 0)
            VECTOR_PUSH(arena, flags, table[i].flag);
    if ((groups & FLAGS_CLUSTER) != 0)
        add_kubectl_flags(arena, line, &flags);
    return flags;
}

struct strings output_format_names(unsigned groups)
{
    static const char *names[] = {"wide", "json", "yaml", "csv"}; /* from OUTPUT_WIDE on */
    return (struct strings){.items = names, .count = COUNT_OF(names) - ((groups & FLAGS_CSV) == 0)};
}

static bool read_output_format(struct command_line *line, struct error *err)
{
    const char *name = line->output_name;
    const struct strings names = output_format_names(line->verb->flag_groups);
    const int index = names_index(names.items, names.count, name, -1);
    if (index < 0 && !text_is_empty(name))
        return FAIL(err, ERROR_INVALID, "--output: \"%s\" is none of json, yaml%s", name,
                    strings_contain(names, "csv") ? ", wide and csv" : " and wide");
    line->invocation.output = index < 0 ? OUTPUT_TEXT : (enum output_format)(OUTPUT_WIDE + index);
    return true;
}

/* Adds a near miss to the error, if the first argument that does not parse is an unknown flag. */
static bool suggest_flag(struct arena *arena, struct flags flags, struct strings arguments,
                         struct error *err)
{
    struct strings names = {0}, words;
    FOR_EACH (flag, flags)
        strings_add(arena, &names, flag->name);
    do
        arguments.count--;
    while (!flags_parse(arena, flags, arguments, &words, &(struct error){0}));
    const char *bad = arguments.items[arguments.count];
    const char *name =
        text_has_prefix(bad, "--") ? text_slice(arena, bad + 2, strcspn(bad + 2, "=")) : "";
    const char *near = text_is_empty(name) ? NULL : suggest_name(arena, name, names);
    return near != NULL && !text_equal(near, name) &&
           FAIL(err, ERROR_INVALID, "%s; did you mean --%s?", err->message, near);
}

static bool check_operands(const struct verb *verb, struct strings operands, struct error *err)
{
    if (operands.count < verb->least_operands)
        return FAIL(err, ERROR_INVALID, "%s needs %s", verb->name, verb->operands);
    if (operands.count > verb->most_operands)
        return FAIL(err, ERROR_INVALID, "unexpected argument \"%s\"",
                    operands.items[verb->most_operands]);
    return !strings_contain(operands, "") ||
           FAIL(err, ERROR_INVALID, "an argument of %s is empty", verb->name);
}

/* As in kubectl, a bare number means seconds. */
static bool read_request_timeout(struct command_line *line, struct error *err)
{
    SCOPED_ARENA(arena);
    const char *text = line->request_timeout;
    millis *timeout = &line->invocation.site.request_timeout;
    int64_t seconds = 0;
    if (text_is_empty(text))
        return true;
    if (!duration_parse(text_to_integer(text, &seconds) ? text_format(arena, "%ss", text) : text,
                        timeout, err))
        return WRAP(err, "--request-timeout");
    *timeout = time_earliest(*timeout, KUBE_NO_TIMEOUT);
    return true;
}

/* With --site, a verb that takes a fleet leaves the current context alone. */
static bool check_overrides_are_used(const struct command_line *line, struct error *err)
{
    const struct site_options *site = &line->invocation.site;
    const struct kube_overrides *given = &site->overrides;
    if ((line->verb->flag_groups & FLAGS_GARDENS) == 0 || site->sites.count == 0 ||
        strings_contain(site->sites, site->context) ||
        strings_contain(site->gardens, site->context))
        return true;
    const struct strings values =
        STRINGS(given->cluster, given->user, given->server, given->server_name, given->ca_file,
                given->token, given->certificate_file, given->key_file);
    bool is_given = given->skip_verification;
    FOR_EACH (value, values)
        is_given |= !text_is_empty(*value);
    return !is_given || FAIL(err, ERROR_INVALID,
                             "flags such as --token, --user and --server are for one context; with "
                             "--site, say with --context which");
}

static bool check_values(struct command_line *line, struct error *err)
{
    struct invocation *invocation = &line->invocation;
    if (invocation->site.metal_timeout == 0)
        return FAIL(err, ERROR_INVALID, "--metal-timeout must be more than 0");
    if (invocation->timeout == 0)
        return FAIL(err, ERROR_INVALID, "--timeout must be more than 0");
    if (text_is_empty(invocation->site.lease_name))
        return FAIL(err, ERROR_INVALID, "--leader-election-id must not be empty");
    if (invocation->for_cluster != NULL && text_is_empty(invocation->for_cluster))
        return FAIL(err, ERROR_INVALID, "--for must not be empty");
    if (invocation->site.garden_kubeconfig != NULL &&
        text_is_empty(invocation->site.garden_kubeconfig))
        return FAIL(err, ERROR_INVALID, "--garden-kubeconfig must not be empty");
    return read_output_format(line, err) && read_request_timeout(line, err) &&
           check_overrides_are_used(line, err);
}

bool command_line_parse(struct arena *arena, struct strings arguments, struct command_line *line,
                        struct error *err)
{
    /* Only a pass with every flag can tell the verb from a flag's value. */
    struct strings words = {0};
    const struct flags every = command_line_flags(arena, line, EVERY_FLAG_GROUP);
    const bool parsed = flags_parse(arena, every, arguments, &words, err);
    if (words.count > 0 && !verbs_find(arena, words.items[0], &line->verb, err))
        return false;
    if (!parsed)
        return suggest_flag(arena, every, arguments, err);
    const struct verb *verb = line->verb;
    if (verb == NULL || line->help || line->version)
        return true;

    const struct flags own = command_line_flags(arena, line, verb->flag_groups | FLAGS_CLUSTER);
    line->verb = verb;
    if (!flags_parse(arena, own, arguments, &words, err))
        return FAIL(err, ERROR_INVALID, "%s for %s", err->message, verb->name);
    if (line->all_namespaces)
        line->invocation.site.namespace = NULL;
    line->invocation.operands =
        (struct strings){.items = words.items + 1, .count = words.count - 1};
    line->invocation.operand = words.count > 1 ? words.items[1] : NULL;
    return check_operands(verb, line->invocation.operands, err) && check_values(line, err);
}

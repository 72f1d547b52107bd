#include "inspect/site.h"

#include "base/shell.h"
#include "controller/leader.h"
#include "kubeclient/object.h"
#include "metalclient/metalctl.h"

#define METAL_TIMEOUT SECONDS(30)

struct site_client {
    const char *kubeconfig, *context;
    struct kube_client *kube;
};

struct site_clients {
    struct arena *arena;
    VECTOR_OF(struct site_client);
};

struct site_clients *site_clients_new(struct arena *arena)
{
    struct site_clients *clients = ARENA_NEW(arena, struct site_clients);
    clients->arena = arena;
    return clients;
}

struct site_options site_options_at(const struct site_options *options, const char *kubeconfig,
                                    const char *context)
{
    struct site_options there = *options;
    there.kubeconfig = kubeconfig;
    there.context = context;
    if (!text_equal(kubeconfig, options->kubeconfig) || !text_equal(context, options->context))
        there.overrides = (struct kube_overrides){0};
    return there;
}

static void add_flag(struct arena *arena, struct strings *words, const char *flag,
                     const char *value)
{
    if (text_is_empty(value))
        return;
    VECTOR_PUSH(arena, *words, flag);
    VECTOR_PUSH(arena, *words, value);
}

/* kubectl finds a plugin only if the flags follow its name. */
static char *command_here(struct arena *arena, const struct site_options *options,
                          const char *program, struct strings words)
{
    const struct kube_overrides *given = &options->overrides;
    const millis timeout = options->request_timeout;
    struct strings all = strings_copy(arena, words);
    add_flag(arena, &all, "--kubeconfig", options->kubeconfig);
    add_flag(arena, &all, "--context", options->context);
    add_flag(arena, &all, "--cluster", given->cluster);
    add_flag(arena, &all, "--user", given->user);
    add_flag(arena, &all, "--server", given->server);
    add_flag(arena, &all, "--tls-server-name", given->server_name);
    add_flag(arena, &all, "--certificate-authority", given->ca_file);
    if (given->skip_verification)
        VECTOR_PUSH(arena, all, "--insecure-skip-tls-verify");
    /* Left out, the command would run as somebody else. With this word it is refused. */
    add_flag(arena, &all, "--token", text_is_empty(given->token) ? NULL : "TOKEN");
    add_flag(arena, &all, "--client-certificate", given->certificate_file);
    add_flag(arena, &all, "--client-key", given->key_file);
    add_flag(arena, &all, "--as", options->as.user);
    add_flag(arena, &all, "--as-uid", options->as.uid);
    FOR_EACH (group, options->as.groups)
        add_flag(arena, &all, "--as-group", *group);
    if (timeout != 0)
        add_flag(arena, &all, "--request-timeout",
                 timeout == KUBE_NO_TIMEOUT ? "0" : duration_format(arena, timeout));
    return text_format(arena, "%s %s", program, shell_command(arena, all));
}

char *plugin_command(struct arena *arena, const struct site_options *options, struct strings words)
{
    return command_here(arena, options, "kubectl teardown", words);
}

char *kubectl_command(struct arena *arena, const struct site_options *options, struct strings words)
{
    return command_here(arena, options, "kubectl", words);
}

char *kubectl_command_elsewhere(struct arena *arena, const struct site_options *options,
                                struct strings words)
{
    const struct site_options there = {.as = options->as,
                                       .request_timeout = options->request_timeout};
    return kubectl_command(arena, &there, words);
}

static bool has_records(const struct site *site)
{
    SCOPED_CONTEXT(ctx, site->ctx);
    const struct kube_query query = {.resource = &teardown_records, .metadata_only = true};
    return kube_list_next(kube_list(&ctx, site->actuator.kube, query)) != NULL;
}

static bool load_providers(struct site *site, struct error *err)
{
    return registry_load(site->ctx, &site->actuator, &site->unread, err) ||
           ((err->kind == ERROR_FORBIDDEN || err->kind == ERROR_NOT_FOUND) && has_records(site));
}

bool site_connect(struct arena *arena, const struct site_options *options,
                  struct kube_client **kube, struct error *err)
{
    const struct kube_client_options client = {.kubeconfig = options->kubeconfig,
                                               .context = options->context,
                                               .overrides = options->overrides,
                                               .as = options->as,
                                               .timeout = options->request_timeout,
                                               .is_attended = true,
                                               .user_agent =
                                                   "kubectl-teardown/" METAL_TEARDOWN_VERSION};
    struct site_clients *clients = options->clients;
    if (clients == NULL)
        return kube_client_open(arena, client, kube, err);
    FOR_EACH (known, *clients)
        if (text_equal(known->kubeconfig, client.kubeconfig) &&
            text_equal(known->context, client.context)) {
            *kube = known->kube;
            return true;
        }
    if (!kube_client_open(clients->arena, client, kube, err))
        return false;
    VECTOR_PUSH(clients->arena, *clients,
                (struct site_client){text_copy(clients->arena, client.kubeconfig),
                                     text_copy(clients->arena, client.context), *kube});
    return true;
}

struct site *site_new(const struct context *ctx, const struct site_options *options)
{
    struct arena *arena = ctx->arena;
    struct site *site = ARENA_NEW(arena, struct site);
    struct actuator *actuator = &site->actuator;
    site->options = *options;
    site->ctx = ctx;
    *actuator = (struct actuator){
        .endpoints = metal_endpoints_new(arena),
        .locks = resource_locks_new(arena),
        .waits = waits_new(arena),
        .own_access_stands_in = true,
        .metal_ca_file = options->metal_ca_file,
        .metal_timeout = options->metal_timeout != 0 ? options->metal_timeout : METAL_TIMEOUT,
        .requeue_after = SECONDS(30),
    };
    /* Most runs never need them, so a problem is told only when they are. */
    struct error problem;
    if (!operator_access_find(arena, options->metalctl_config, context_wall(ctx),
                              &actuator->own_access, &problem))
        actuator->own_access_problem = text_copy(arena, problem.message);
    return site;
}

bool site_load(const struct context *ctx, const struct site_options *options,
               struct kube_client *kube, struct site **site, struct error *err)
{
    *site = site_new(ctx, options);
    (*site)->actuator.kube = kube;
    return load_providers(*site, err);
}

bool site_open(const struct context *ctx, const struct site_options *options, struct site **site,
               struct error *err)
{
    struct kube_client *kube = NULL;
    return site_connect(ctx->arena, options, &kube, err) &&
           site_load(ctx, options, kube, site, err);
}

void site_note_unread(struct site *site, const char *what, const char *why)
{
    strings_add(site->ctx->arena, &site->unread,
                text_format(site->ctx->arena, "%s: %s", what, why));
}

static bool is_renewed(const struct lease *lease, millis now)
{
    return !text_is_empty(lease->holder) && now - lease->renewed <= lease->duration;
}

static bool lease_namespaces(const struct site *site, const char *name, struct strings *namespaces,
                             struct error *err)
{
    struct arena *arena = site->ctx->arena;
    strings_add(arena, namespaces, site->options.lease_namespace);
    if (namespaces->count > 0)
        return true;
    const struct kube_query query = {.resource = &kube_leases,
                                     .field_selector = text_format(arena, "metadata.name=%s", name),
                                     .metadata_only = true};
    struct kube_listing *listing = kube_list(site->ctx, site->actuator.kube, query);
    for (const json *lease; (lease = kube_list_next(listing)) != NULL;)
        strings_add(arena, namespaces, text_copy(arena, kube_namespace(lease)));
    return kube_list_finish(listing, err);
}

struct controller_lease site_find_lease(const struct site *site)
{
    struct controller_lease found = {.name =
                                         text_or(site->options.lease_name, LEADER_DEFAULT_LEASE),
                                     .namespace = text_or(site->options.lease_namespace, "")};
    struct strings namespaces = {0};
    if (!lease_namespaces(site, found.name, &namespaces, &found.trouble))
        return found;
    /* An earlier installation may have left one in another namespace. */
    FOR_EACH (namespace, namespaces) {
        struct lease lease;
        if (!lease_read(site->ctx, site->actuator.kube,
                        KUBE_REF(&kube_leases, *namespace, found.name), &lease, &found.trouble))
            return found;
        if (namespace == namespaces.items || lease.renewed > found.lease.renewed) {
            found.namespace = *namespace;
            found.lease = lease;
        }
    }
    found.presence =
        is_renewed(&found.lease, context_wall(site->ctx)) ? CONTROLLER_ACTIVE : CONTROLLER_ABSENT;
    return found;
}

const char *site_find_rival(const struct site *site, struct provider *provider,
                            struct strings *unread)
{
    struct error err;
    const char *pod = NULL;
    if (provider->type->check_no_rival != NULL &&
        !provider->type->check_no_rival(provider, site->ctx, &pod, &err) &&
        err.kind != ERROR_CONFLICT)
        strings_add(site->ctx->arena, unread, text_copy(site->ctx->arena, err.message));
    return pod;
}

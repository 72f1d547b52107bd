#include "inspect/site.h"

#include "controller/leader.h"
#include "kubeclient/object.h"
#include "metalclient/metalctl.h"
#include "providers/clusterapi/dialect.h"
#include "providers/clusterapi/provider.h"
#include "providers/gardener/dialect.h"
#include "providers/gardener/provider.h"

#define METAL_TIMEOUT SECONDS(30)

static struct providers all_providers(struct arena *arena, const struct actuator *actuator)
{
    struct providers providers = {0};
    VECTOR_PUSH(arena, providers,
                gardener_provider(gardener_new(arena, actuator, (struct gardener_options){0})));
    VECTOR_PUSH(arena, providers, &clusterapi_new(arena, actuator, 0)->provider);
    return providers;
}

const struct dialect *dialect_of_kind(const char *kind)
{
    static const struct dialect *const dialects[] = {&gardener_dialect, &clusterapi_dialect};
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (text_equal(dialects[i]->kind, kind))
            return dialects[i];
    return NULL;
}

/* A provider that is installed but cannot be listed stays, so that the planner knows of the gap. */
static bool load_providers(struct session *session, struct error *err)
{
    struct arena *arena = session->ctx->arena;
    const struct providers providers = all_providers(arena, &session->actuator);
    bool loaded_any = false;
    error_set(err, ERROR_NOT_FOUND,
              "this cluster has no kind of object that metal-teardown acts on");
    FOR_EACH (provider, providers) {
        struct error trouble;
        if ((*provider)->load(*provider, session->ctx, &trouble)) {
            loaded_any = true;
        } else if (trouble.kind == ERROR_NOT_FOUND) {
            continue;
        } else {
            *err = trouble;
            if (trouble.kind != ERROR_FORBIDDEN)
                return false;
            strings_add(arena, &session->unread, text_copy(arena, trouble.message));
        }
        VECTOR_PUSH(arena, session->actuator.providers, *provider);
    }
    struct records records = {0};
    struct error unlisted;
    return loaded_any ||
           (session_list_records(session, session->ctx, &records, &unlisted) && records.count > 0);
}

bool session_open(const struct invocation *invocation, struct session **opened, struct error *err)
{
    struct arena *arena = invocation->ctx.arena;
    struct session *session = *opened = ARENA_NEW(arena, struct session);
    struct actuator *actuator = &session->actuator;
    session->invocation = invocation;
    session->ctx = &invocation->ctx;
    *actuator = (struct actuator){
        .endpoints = metal_endpoints_new(arena),
        .locks = resource_locks_new(arena),
        .waits = waits_new(arena),
        .own_access_stands_in = true,
        .metal_ca_file = invocation->metal_ca_file,
        .metal_timeout = invocation->metal_timeout != 0 ? invocation->metal_timeout : METAL_TIMEOUT,
        .requeue_after = SECONDS(30),
    };
    /* Most runs never need them, so a problem is told only when they are. */
    struct error problem;
    if (!operator_access_find(arena, invocation->metalctl_config, &actuator->own_access, &problem))
        actuator->own_access_problem = text_copy(arena, problem.message);
    const struct kube_client_options options = {.kubeconfig = invocation->kubeconfig,
                                                .context = invocation->context,
                                                .user_agent =
                                                    "kubectl-teardown/" METAL_TEARDOWN_VERSION};
    return kube_client_open(arena, options, &actuator->kube, err) && load_providers(session, err);
}

bool session_list_records(const struct session *session, const struct context *ctx,
                          struct records *records, struct error *err)
{
    *records = (struct records){0};
    return records_list(ctx, session->actuator.kube, NULL, records, err);
}

static bool is_renewed(const struct lease *lease, millis now)
{
    return !text_is_empty(lease->holder) && now - lease->renewed <= lease->duration;
}

static bool lease_namespaces(const struct session *session, const char *name,
                             struct strings *namespaces, struct error *err)
{
    struct arena *arena = session->ctx->arena;
    strings_add(arena, namespaces, session->invocation->lease_namespace);
    if (namespaces->count > 0)
        return true;
    const struct kube_query query = {.resource = &kube_leases,
                                     .field_selector = text_format(arena, "metadata.name=%s", name),
                                     .metadata_only = true};
    struct kube_listing *listing = kube_list(session->ctx, session->actuator.kube, query);
    for (const json *lease; (lease = kube_list_next(listing)) != NULL;)
        strings_add(arena, namespaces, text_copy(arena, kube_namespace(lease)));
    return kube_list_finish(listing, err);
}

struct controller_lease session_find_lease(const struct session *session)
{
    struct controller_lease found = {
        .name = text_or(session->invocation->lease_name, LEADER_DEFAULT_LEASE),
        .namespace = text_or(session->invocation->lease_namespace, "")};
    struct strings namespaces = {0};
    if (!lease_namespaces(session, found.name, &namespaces, &found.trouble))
        return found;
    /* An earlier installation may have left one in another namespace. */
    FOR_EACH (namespace, namespaces) {
        struct lease lease;
        if (!lease_read(session->ctx, session->actuator.kube,
                        KUBE_REF(&kube_leases, *namespace, found.name), &lease, &found.trouble))
            return found;
        if (namespace == namespaces.items || lease.renewed > found.lease.renewed) {
            found.namespace = *namespace;
            found.lease = lease;
        }
    }
    found.presence = is_renewed(&found.lease, context_wall(session->ctx)) ? CONTROLLER_ACTIVE
                                                                          : CONTROLLER_ABSENT;
    return found;
}

/* Who the controller is, and which rights the API server says that it has. */
#include "inspect/preflight/internal.h"
#include "kubeclient/list.h"
#include "kubeclient/object.h"

#define CHART_NAME "metal-teardown" /* of its label, and of its ServiceAccount */

static const struct kube_resource deployments = {"apps/v1", "Deployment", "deployments", true};
static const struct kube_resource reviews = {"authorization.k8s.io/v1", "SubjectAccessReview",
                                             "subjectaccessreviews", false};
static const struct kube_resource own_reviews = {
    "authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews", false};

/* Its Deployment names the account. Without one, the chart's account stands beside the lease. */
static void find_account(struct preflight *preflight)
{
    const struct site *site = preflight->site;
    struct arena *arena = site->ctx->arena;
    const char *namespace = site_find_lease(site).namespace;
    struct kube_listing *listing =
        kube_list(site->ctx, site->actuator.kube,
                  (struct kube_query){.resource = &deployments,
                                      .namespace = namespace,
                                      .label_selector = "app.kubernetes.io/name=" CHART_NAME});
    size_t count = 0;
    preflight->account.namespace = namespace;
    preflight->account.name = CHART_NAME;
    for (const json *item; (item = kube_list_next(listing)) != NULL; count++) {
        preflight->account.namespace = text_copy(arena, kube_namespace(item));
        preflight->account.name = text_copy(
            arena, text_or(json_string(item, "spec.template.spec.serviceAccountName"), "default"));
    }
    if (!kube_list_finish(listing, &preflight->account.trouble))
        return;
    if (count > 1 || text_is_empty(preflight->account.namespace))
        error_set(&preflight->account.trouble, ERROR_NOT_FOUND,
                  "neither a Lease nor a single Deployment that you can see tells its "
                  "ServiceAccount; give --leader-election-namespace");
}

static const char *controller_user(const struct preflight *preflight)
{
    return text_format(preflight->site->ctx->arena, "system:serviceaccount:%s:%s",
                       preflight->account.namespace, preflight->account.name);
}

static bool review(const struct inquiry *inquiry, const struct kube_resource *kind,
                   const json *spec, bool *allowed, struct error *err)
{
    SCOPED_CONTEXT(ctx, inquiry->ctx);
    json *body = json_new_object(ctx.arena);
    json_set_string(body, "apiVersion", kind->api_version);
    json_set_string(body, "kind", kind->kind);
    json_set_copy(body, "spec", spec);
    const json *reply = NULL;
    /* A review is never stored, so it is no write. */
    return kube_create(&ctx, inquiry->kube, (struct kube_ref){.resource = kind, .dry_run = true},
                       body, &reply, err) &&
           json_read_bool(reply, "status.allowed", allowed, err);
}

static bool name_controller(struct preflight *preflight, json *spec, struct error *err)
{
    if (preflight->account.name == NULL)
        find_account(preflight);
    if (preflight->account.trouble.kind != ERROR_NONE) {
        *err = preflight->account.trouble;
        return false;
    }
    json_set_string(spec, "user", controller_user(preflight));
    json_set_strings(spec, "groups",
                     STRINGS("system:authenticated", "system:serviceaccounts",
                             text_format(preflight->site->ctx->arena, "system:serviceaccounts:%s",
                                         preflight->account.namespace)));
    return true;
}

static bool ask_for_actor(struct inquiry *inquiry, const struct right *right, bool *allowed,
                          struct error *err)
{
    struct arena *arena = inquiry->ctx->arena;
    json *spec = right_encode(arena, right);
    const char *question = json_print(arena, spec);
    *allowed = strings_contain(inquiry->allowed, question);
    if (*allowed || strings_contain(inquiry->denied, question))
        return true;
    if ((!inquiry->in_workload && !name_controller(inquiry->preflight, spec, err)) ||
        !review(inquiry, inquiry->in_workload ? &own_reviews : &reviews, spec, allowed, err))
        return false;
    strings_add(arena, *allowed ? &inquiry->allowed : &inquiry->denied, question);
    return true;
}

void access_need(struct inquiry *inquiry, struct rights rights)
{
    FOR_EACH (right, rights)
        VECTOR_PUSH(inquiry->ctx->arena, inquiry->needed, *right);
}

bool access_actor_has(struct inquiry *inquiry, struct right right)
{
    bool allowed = false;
    return ask_for_actor(inquiry, &right, &allowed, &(struct error){0}) && allowed;
}

bool access_user_has(const struct inquiry *inquiry, struct right right)
{
    bool allowed = false;
    return review(inquiry, &own_reviews, right_encode(inquiry->ctx->arena, &right), &allowed,
                  &(struct error){0}) &&
           allowed;
}

void access_check(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->ctx->arena;
    const char *actor =
        inquiry->in_workload ? "the workload cluster's kubeconfig" : "the controller";
    struct rights lacking = {0};
    FOR_EACH (right, inquiry->needed) {
        bool allowed = false;
        struct error err;
        if (!ask_for_actor(inquiry, right, &allowed, &err)) {
            inquiry_add(inquiry, FINDING_UNCHECKED, "the rights of %s: %s", actor, err.message);
            break;
        }
        if (allowed)
            continue;
        VECTOR_PUSH(arena, lacking, *right);
        if (!inquiry->in_workload)
            VECTOR_PUSH(arena, inquiry->preflight->missing, *right);
    }
    if (lacking.count == 0)
        return;
    if (!inquiry->in_workload)
        actor = text_format(arena, "%s (%s)", actor, controller_user(inquiry->preflight));
    inquiry_add(inquiry, FINDING_PROBLEM, "%s lacks %s", actor,
                strings_join(arena, rights_describe(arena, lacking), "; "));
}

/* Whether each hook could be created, and what it would meet. */
#include "inspect/preflight/internal.h"
#include "kubeclient/object.h"

#define RBAC_GROUP "rbac.authorization.k8s.io"
#define TRACKING_LABEL "metal-teardown.dev/hook"

static const struct kube_resource accounts = {"v1", "ServiceAccount", "serviceaccounts", true};
static const struct kube_resource roles = {RBAC_GROUP "/v1", "Role", "roles", true};
static const struct kube_resource cluster_roles = {RBAC_GROUP "/v1", "ClusterRole", "clusterroles",
                                                   false};

static struct kube_ref ref_to(const struct hook *hook)
{
    return KUBE_REF(hook->resource, hook->namespace, hook->name);
}

static const char *title_of(const struct inquiry *inquiry, struct kube_ref ref)
{
    return text_trim(inquiry->ctx->arena, kube_describe(inquiry->ctx->arena, "", ref));
}

static bool is_rbac(const struct hook *hook)
{
    return text_has_prefix(hook->api_version, RBAC_GROUP "/");
}

/* `namespace` is empty for what is cluster-scoped. */
static const struct hook *find_earlier(const struct inquiry *inquiry, const char *kind,
                                       const char *namespace, const char *name)
{
    FOR_EACH (hook, inquiry->preflight->earlier)
        if (text_equal(hook->kind, kind) && text_equal(hook->namespace, namespace) &&
            text_equal(hook->name, name))
            return hook;
    return NULL;
}

/* The kind as an earlier hook will define it, or NULL. */
static const struct kube_resource *find_coming_kind(const struct inquiry *inquiry,
                                                    const struct hook *hook)
{
    struct arena *arena = inquiry->ctx->arena;
    FOR_EACH (earlier, inquiry->preflight->earlier) {
        const json *spec = json_at(earlier->object, "spec");
        if (!text_equal(earlier->kind, "CustomResourceDefinition") ||
            !text_equal(json_string(spec, "names.kind"), hook->kind) ||
            !text_equal(json_string(spec, "group"), api_group(arena, hook->api_version)))
            continue;
        struct kube_resource *resource = ARENA_NEW(arena, struct kube_resource);
        *resource =
            (struct kube_resource){hook->api_version, hook->kind, json_string(spec, "names.plural"),
                                   text_equal(json_string(spec, "scope"), "Namespaced")};
        return resource;
    }
    return NULL;
}

/* The object that a hook refers to: an earlier hook, or one that exists. NULL with a finding. */
static const json *find_needed(struct inquiry *inquiry, const struct hook *hook,
                               struct kube_ref ref)
{
    const struct hook *earlier = find_earlier(
        inquiry, ref.resource->kind, ref.resource->namespaced ? ref.namespace : "", ref.name);
    const json *object = NULL;
    struct error err;
    if (earlier != NULL)
        return earlier->object;
    if (!kube_find(inquiry->ctx, inquiry->kube, ref, &object, &err))
        inquiry_add_error(
            inquiry,
            text_format(inquiry->ctx->arena, "what %s needs", title_of(inquiry, ref_to(hook))),
            &err);
    else if (object == NULL)
        inquiry_add(inquiry, FINDING_PROBLEM,
                    "%s needs %s, which does not exist and is no hook that comes before it",
                    title_of(inquiry, ref_to(hook)), title_of(inquiry, ref));
    return object;
}

static const json *pod_spec_of(const struct hook *hook)
{
    if (hook->role == HOOK_POD)
        return json_at(hook->object, "spec");
    return hook->role == HOOK_JOB ? json_at(hook->object, "spec.template.spec") : NULL;
}

/* Empty for the one that every namespace gets. */
static const char *account_of(const struct hook *hook)
{
    const json *pod = pod_spec_of(hook);
    const char *name =
        text_or(json_string(pod, "serviceAccountName"), json_string(pod, "serviceAccount"));
    return text_equal(name, "default") ? "" : name;
}

/* Kubernetes lets nobody grant what they do not hold, unless they may `escalate` or `bind`. */
static void need_what_it_grants(struct inquiry *inquiry, const struct hook *hook)
{
    struct arena *arena = inquiry->ctx->arena;
    const json *role = hook->object;
    struct right waiver = {.verb = "escalate",
                           .group = RBAC_GROUP,
                           .resource = hook->resource->plural,
                           .namespace = hook->namespace};
    if (text_has_suffix(hook->kind, "Binding")) {
        const bool is_local = text_equal(json_string(hook->object, "roleRef.kind"), roles.kind);
        const struct kube_ref ref = KUBE_REF(is_local ? &roles : &cluster_roles, hook->namespace,
                                             json_string(hook->object, "roleRef.name"));
        role = find_needed(inquiry, hook, ref);
        waiver.verb = "bind";
        waiver.resource = ref.resource->plural;
        waiver.name = ref.name;
    }
    if (access_actor_has(inquiry, waiver))
        return;
    if (json_at(hook->object, "aggregationRule") != NULL)
        access_need(inquiry, (struct rights){.items = &waiver, .count = 1});
    else
        access_need(inquiry, rights_granted_by(arena, role, hook->namespace));
}

static void need_rights(struct inquiry *inquiry, const struct hook *hook)
{
    struct arena *arena = inquiry->ctx->arena;
    access_need(inquiry, rights_to(arena, STRINGS("get", "create", "delete"), ref_to(hook)));
    /* One that stays loses its tracking label. */
    if (!hook->rules.deleted_on_success)
        access_need(inquiry, rights_to(arena, STRINGS("patch"), ref_to(hook)));
    if (is_rbac(hook))
        need_what_it_grants(inquiry, hook);
}

/* Whether there is one. */
static bool look_for_occupant(struct inquiry *inquiry, const struct hook *hook)
{
    const char *title = title_of(inquiry, ref_to(hook));
    struct kube_ref ref = ref_to(hook);
    const json *live = NULL;
    struct error err;
    ref.metadata_only = true;
    if (!kube_find(inquiry->ctx, inquiry->kube, ref, &live, &err))
        inquiry_add_error(inquiry, text_format(inquiry->ctx->arena, "whether %s exists", title),
                          &err);
    const char *label = kube_label(live, TRACKING_LABEL);
    const bool is_left = find_earlier(inquiry, hook->kind, hook->namespace, hook->name) != NULL;
    if (!is_left && (live == NULL || kube_is_deleting(live) ||
                     text_equal(label, kube_label(hook->object, TRACKING_LABEL))))
        return live != NULL;
    if (!is_left && !text_is_empty(label))
        inquiry_add(inquiry, FINDING_NOTE,
                    "%s is in use by another step, which this one would wait for", title);
    else if (strings_contain(inquiry->preflight->swept_kinds, hook->kind) && !hook->rules.replaces)
        inquiry_add(inquiry, FINDING_UNCHECKED, "whether an earlier sweep deletes %s, which exists",
                    title);
    else if (strings_contain(STRINGS("Namespace", "CustomResourceDefinition"), hook->kind))
        inquiry_add(inquiry, FINDING_PROBLEM, "%s already exists, and a hook never replaces one",
                    title);
    else if (!hook->rules.replaces)
        inquiry_add(
            inquiry, FINDING_PROBLEM,
            "%s already exists; delete it, or add before-hook-creation to the hook's delete policy",
            title);
    else
        inquiry_add(inquiry, FINDING_NOTE, "%s already exists, and the hook will replace it",
                    title);
    return true;
}

/* Whether a 403 or 404 is about the hook, and not about the user or what is yet to be created. */
static bool is_denied_for_itself(const struct inquiry *inquiry, const struct hook *hook)
{
    const bool awaits_earlier =
        find_earlier(inquiry, kube_namespaces.kind, "", hook->namespace) != NULL ||
        find_earlier(inquiry, "PriorityClass", "",
                     json_string(pod_spec_of(hook), "priorityClassName")) != NULL;
    return !awaits_earlier &&
           access_user_has(
               inquiry, rights_to(inquiry->ctx->arena, STRINGS("create"), ref_to(hook)).items[0]);
}

/* How a dry run differs from the real create. */
struct trial {
    bool is_altered;  /* in its namespace or account */
    bool is_occupied; /* by an object that will be gone by then */
};

/* The API server tells these refusals from others only in words. */
static bool is_due_to_trial(struct trial trial, const char *refusal)
{
    return (trial.is_altered && text_contains(refusal, " denied ")) ||
           (trial.is_occupied && (text_contains(refusal, "exceeded quota") ||
                                  text_contains(refusal, "already allocated")));
}

static void judge_refusal(struct inquiry *inquiry, const struct hook *hook, struct trial trial,
                          const struct error *err)
{
    const char *message = hooks_hide_secrets(inquiry->ctx->arena, inquiry->secrets, err->message);
    const bool is_denied = err->kind == ERROR_FORBIDDEN || err->kind == ERROR_NOT_FOUND;
    /* Roles and bindings are denied for what the user does not hold. */
    if (!is_due_to_trial(trial, err->message) &&
        (err->kind == ERROR_INVALID || err->kind == ERROR_REFUSED ||
         (is_denied && !is_rbac(hook) && is_denied_for_itself(inquiry, hook))))
        inquiry_add(inquiry, FINDING_PROBLEM, "%s", message);
    else if (err->kind != ERROR_CONFLICT) /* a taken name is found last, so all else has passed */
        inquiry_add(inquiry, FINDING_UNCHECKED, "whether the API server accepts %s: %s",
                    title_of(inquiry, ref_to(hook)), message);
}

static void try_create(struct inquiry *inquiry, const struct hook *hook)
{
    json *object = json_copy(inquiry->ctx->arena, hook->object);
    struct kube_ref ref = ref_to(hook);
    struct trial trial = {.is_occupied = look_for_occupant(inquiry, hook)};
    ref.dry_run = ref.strict = true;
    if (find_earlier(inquiry, kube_namespaces.kind, "", hook->namespace) != NULL) {
        trial.is_altered = true;
        ref.namespace = inquiry->preflight->cluster.scope.namespace;
        inquiry_add(inquiry, FINDING_UNCHECKED,
                    "admission in namespace %s, which a hook creates; its hooks were tried in %s",
                    hook->namespace, ref.namespace);
    } else if (hook->resource->namespaced && is_rbac(hook)) {
        find_needed(inquiry, hook, KUBE_REF(&kube_namespaces, NULL, hook->namespace));
    }
    if (hook->resource->namespaced)
        json_set_string(object, "metadata.namespace", ref.namespace);
    else
        json_remove(json_ensure_object(object, "metadata"), "namespace");
    /* Admission would look for the account, which may be yet to come. */
    if (hook->role == HOOK_POD && !text_is_empty(account_of(hook))) {
        trial.is_altered = true;
        json_remove(json_ensure_object(object, "spec"), "serviceAccountName");
        json_remove(json_ensure_object(object, "spec"), "serviceAccount");
    }
    struct error err;
    if (kube_create(inquiry->ctx, inquiry->kube, ref, object, NULL, &err))
        return;
    judge_refusal(inquiry, hook, trial, &err);
    /* An unknown field hides what is wrong with the known ones. */
    ref.strict = false;
    if (err.http_status == 400 &&
        !kube_create(inquiry->ctx, inquiry->kube, ref, object, NULL, &err))
        judge_refusal(inquiry, hook, trial, &err);
}

/* False if its kind is not known. */
static bool inquire_into_hook(struct inquiry *inquiry, struct hook *hook)
{
    const struct kube_resource *coming = find_coming_kind(inquiry, hook);
    hook->resource =
        coming != NULL ? coming : inquiry_find_kind(inquiry, hook->api_version, hook->kind, false);
    if (hook->resource == NULL)
        return false;
    if (!hook->resource->namespaced)
        hook->namespace = "";
    need_rights(inquiry, hook);
    if (coming != NULL) {
        inquiry_add(inquiry, FINDING_UNCHECKED,
                    "whether the API server accepts %s: a hook defines its kind",
                    title_of(inquiry, ref_to(hook)));
        return true;
    }
    try_create(inquiry, hook);
    if (!text_is_empty(account_of(hook)))
        find_needed(inquiry, hook, KUBE_REF(&accounts, hook->namespace, account_of(hook)));
    return true;
}

void inquire_into_hooks(struct inquiry *inquiry, const struct step_run *run)
{
    struct arena *arena = inquiry->ctx->arena;
    struct hooks hooks = {0}, staying = {0}, *earlier = &inquiry->preflight->earlier;
    struct error err;
    if (!hooks_read(arena, run, &hooks, &err)) {
        inquiry_add(inquiry, FINDING_PROBLEM, "%s", err.message);
        return;
    }
    hooks_find_secrets(arena, json_string(run->step->spec, "manifests"), &inquiry->secrets);
    bool knows_kinds = true;
    FOR_EACH (hook, hooks) {
        knows_kinds &= inquire_into_hook(inquiry, hook);
        VECTOR_PUSH(arena, *earlier, *hook);
    }
    FOR_EACH (hook, *earlier)
        if (!hook->rules.deleted_on_success)
            VECTOR_PUSH(arena, staying, *hook);
    *earlier = staying;
    /* The action has rules of its own for what only a server knows, such as a custom kind's tie. */
    if (knows_kinds && !hooks_action.preview(run, &(struct step_preview){0}, &err))
        inquiry_add_error(inquiry, "the hooks' ties", &err);
}

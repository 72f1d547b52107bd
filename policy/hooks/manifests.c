#include "policy/hooks/internal.h"

#include <stdlib.h>
#include <string.h>

#include <openssl/sha.h>

#include "base/buffer.h"
#include "base/format/yaml.h"
#include "kubeclient/object.h"

#define TRACKING_BYTES 20
#define GENERATED_SUFFIX 10
#define GENERATED_PREFIX (63 - GENERATED_SUFFIX) /* a Job's name becomes a label */
#define LEAST_JOB_TTL 3600
#define MOST_HOOK_BYTES ((size_t)512 << 10)

struct reading {
    struct arena *arena;
    struct place spec, manifests;
    const struct step_run *run;
    const char *written_namespace, *namespace;
    const json *pod_labels;
};

const char *hook_tracking_value(struct arena *arena, const char *identity)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    must_have(SHA256((const unsigned char *)identity, strlen(identity), digest));
    SCOPED_BUFFER(hex);
    for (size_t i = 0; i < TRACKING_BYTES; i++)
        buffer_format(&hex, "%02x", digest[i]);
    return buffer_finish(&hex, arena);
}

const char *hook_title(struct arena *arena, const struct hook *hook)
{
    return text_printable(arena,
                          text_format(arena, "%s %s%s%s", hook->kind, hook->namespace,
                                      text_is_empty(hook->namespace) ? "" : "/", hook->name));
}

static bool is_known_cluster_scoped(const char *kind)
{
    return strings_contain(STRINGS("Namespace", "ClusterRole", "ClusterRoleBinding",
                                   "CustomResourceDefinition", "PersistentVolume", "StorageClass",
                                   "PriorityClass", "MutatingWebhookConfiguration",
                                   "ValidatingWebhookConfiguration", "APIService"),
                           kind);
}

static bool check_tie(const struct step_run *run, const struct hook *hook, bool namespaced,
                      struct error *err)
{
    return run->step->for_one_cluster ||
           scope_check_tie(run->scope, namespaced ? hook->written_namespace : "",
                           STRINGS(hook->written_name), err) ||
           WRAP(err, "%s%s %s", namespaced ? "" : "cluster-scoped ", hook->kind,
                hook->written_name);
}

bool hook_place(const struct step_run *run, struct hook *hook, const struct kube_resource *resource,
                struct error *err)
{
    if (!check_tie(run, hook, resource->namespaced, err))
        return false;
    hook->resource = resource;
    json *metadata = json_ensure_object(hook->object, "metadata");
    if (resource->namespaced) {
        hook->namespace = text_copy(run->ctx->arena, kube_namespace(hook->object));
    } else {
        hook->namespace = "";
        json_remove(metadata, "namespace");
    }
    return true;
}

/* The server would pick another name each time. A fixed one is found again after a crash. */
static const char *generated_name(const struct reading *reading, const char *prefix,
                                  size_t position)
{
    const char *seed = text_format(reading->arena, "%s#%zu", reading->run->identity, position);
    return text_format(reading->arena, "%.*s%.*s", GENERATED_PREFIX, prefix, GENERATED_SUFFIX,
                       hook_tracking_value(reading->arena, seed));
}

static void mark(const struct reading *reading, json *object)
{
    const struct step_run *run = reading->run;
    json *annotations = json_ensure_object(object, "metadata.annotations");
    JSON_EACH (written, json_copy(reading->arena, annotations)) {
        const char *text = json_scalar_text(reading->arena, written);
        if (text != NULL)
            json_put_string(annotations, json_name(written), text);
    }
    json_put_string(annotations, HOOK_OWNER_ANNOTATION,
                    text_format(reading->arena, "step %s of cluster %s/%s", run->step->name,
                                run->scope->namespace, run->scope->name));
    json_put_string(json_ensure_object(object, "metadata.labels"), HOOK_LABEL,
                    hook_tracking_value(reading->arena, run->identity));
}

static void prepare_workload(const struct reading *reading, struct hook *hook)
{
    static const char *const label_paths[] = {[HOOK_JOB] = "spec.template.metadata.labels",
                                              [HOOK_POD] = "metadata.labels",
                                              [HOOK_WORKFLOW] = "spec.podMetadata.labels"};
    const char *path = label_paths[hook->role];
    JSON_EACH (label, reading->pod_labels)
        if (json_member(json_at(hook->object, path), json_name(label)) == NULL)
            json_put_copy(json_ensure_object(hook->object, path), json_name(label), label);
    /* One that goes before its success was seen has failed, and would run for ever. */
    const struct strings ttls =
        STRINGS("spec.ttlSecondsAfterFinished", "spec.ttlStrategy.secondsAfterCompletion",
                "spec.ttlStrategy.secondsAfterSuccess", "spec.ttlStrategy.secondsAfterFailure");
    FOR_EACH (ttl, ttls)
        if (json_at(hook->object, *ttl) != NULL && json_integer(hook->object, *ttl) < LEAST_JOB_TTL)
            json_set_integer(hook->object, *ttl, LEAST_JOB_TTL);
}

static enum hook_role role_of(const struct hook *hook)
{
    if (text_equal(hook->kind, "Job") && text_has_prefix(hook->api_version, "batch/"))
        return HOOK_JOB;
    if (text_equal(hook->kind, "Workflow") && text_has_prefix(hook->api_version, "argoproj.io/"))
        return HOOK_WORKFLOW;
    return text_equal(hook->kind, "Pod") && text_equal(hook->api_version, "v1") ? HOOK_POD
                                                                                : HOOK_HELPER;
}

static bool read_identity(const json *written, struct hook *hook, struct error *err)
{
    const char *prefix;
    const json *labels;
    if (!json_read_string(written, "apiVersion", JSON_REQUIRED, &hook->api_version, err) ||
        !json_read_string(written, "kind", JSON_REQUIRED, &hook->kind, err) ||
        !json_read_string(written, "metadata.namespace", JSON_OPTIONAL, &hook->written_namespace,
                          err) ||
        !json_read_string(written, "metadata.name", JSON_OPTIONAL, &hook->written_name, err) ||
        !json_read_string(written, "metadata.generateName", JSON_OPTIONAL, &prefix, err) ||
        !json_read_object(written, "metadata.labels", JSON_OPTIONAL, &labels, err))
        return false;
    hook->written_name = text_or(hook->written_name, prefix);
    return !text_is_empty(hook->written_name) ||
           FAIL(err, ERROR_INVALID, "%s has neither name nor generateName", hook->kind);
}

/* The usual message quotes what follows the variable's opening. */
static bool expand(const struct reading *reading, const json *written, struct hook *hook,
                   struct error *err)
{
    return scope_expand_tree(reading->arena, reading->run->scope, written, &hook->object, err) ||
           (pasted_holds_secret(written) &&
            FAIL(err, ERROR_INVALID,
                 "%s %s has an unknown variable, or one that this cluster lacks", hook->kind,
                 hook->written_name));
}

static void add_warnings(struct arena *arena, const json *written, const struct hook *hook,
                         struct hooks *hooks)
{
    struct strings sentences = {0};
    hook_find_unknown_policies(arena, written, &sentences);
    FOR_EACH (sentence, sentences)
        VECTOR_PUSH(arena, hooks->warnings,
                    (struct policy_problem){
                        "",
                        text_format(arena, "%s %s: %s", hook->kind, hook->written_name, *sentence),
                        yaml_line(written)});
}

static bool read_hook(const struct reading *reading, const json *written, struct hooks *hooks,
                      struct error *err)
{
    struct arena *arena = reading->arena;
    struct hook hook = {0};
    if (!read_identity(written, &hook, err) || !hook_rules_read(written, &hook.rules, err) ||
        !expand(reading, written, &hook, err))
        return false;
    const bool namespaced = !is_known_cluster_scoped(hook.kind);
    hook.written_namespace = text_or(hook.written_namespace, reading->written_namespace);
    if (!check_tie(reading->run, &hook, namespaced, err))
        return false;

    const char *namespace =
        text_copy(arena, text_or(kube_namespace(hook.object), reading->namespace));
    hook.namespace = namespaced ? namespace : "";
    hook.name = text_copy(arena, kube_name(hook.object));
    if (text_is_empty(hook.name))
        hook.name = generated_name(reading, json_string(hook.object, "metadata.generateName"),
                                   hooks->count);
    FOR_EACH (other, *hooks)
        if (text_equal(hook_title(arena, other), hook_title(arena, &hook)))
            return FAIL(err, ERROR_INVALID, "%s %s is there twice", hook.kind, hook.written_name);

    json_set_string(hook.object, "metadata.namespace", namespace);
    json_set_string(hook.object, "metadata.name", hook.name);
    mark(reading, hook.object);
    hook.role = role_of(&hook);
    if (hook.role != HOOK_HELPER)
        prepare_workload(reading, &hook);
    add_warnings(arena, written, &hook, hooks);
    VECTOR_PUSH(arena, *hooks, hook);
    return true;
}

static bool read_object(const struct reading *reading, const json *object, struct hooks *hooks)
{
    struct error err;
    int line = yaml_line(object);
    if (json_is_object(object) && !hook_is_for_phase(object, reading->run->step->phase)) {
        hooks->ignored++;
        return true;
    }
    const char *flaw = yaml_flaw(object, &line);
    if (flaw != NULL || !json_is_object(object))
        error_set(&err, ERROR_INVALID, "%s", text_or(flaw, "not a Kubernetes object"));
    else if (read_hook(reading, object, hooks, &err))
        return true;
    return place_blame(reading->manifests, line, &err);
}

static bool read_manifests(const struct reading *reading, const char *text, struct hooks *hooks)
{
    struct pasted objects;
    struct error err;
    size_t bytes = 0, unread = 0;
    if (!pasted_read(reading->arena, text, &objects, &err))
        return place_blame(reading->manifests, err.line, &err);
    FOR_EACH (object, objects) {
        const size_t before = hooks->count;
        if (!read_object(reading, *object, hooks) && ++unread > HOOKS_PER_STEP)
            return false;
        if (hooks->count > before)
            bytes += strlen(yaml_print(reading->arena, *object));
        if (hooks->count > HOOKS_PER_STEP)
            return PLACE_FAIL(reading->manifests, "more than %d hooks; split the step",
                              HOOKS_PER_STEP);
        if (bytes > MOST_HOOK_BYTES)
            return PLACE_FAIL(reading->manifests,
                              "its hooks are larger than the %zu KiB that a record keeps",
                              MOST_HOOK_BYTES >> 10);
    }
    if (unread > 0)
        return false;
    return hooks->count > 0 || PLACE_FAIL(reading->manifests, "no object is annotated %s",
                                          hook_marks(reading->arena, reading->run->step->phase));
}

/* An account that the step creates beside the binding is the one that is meant. */
static const char *account_namespace(const struct reading *reading, struct hooks hooks,
                                     const struct hook *binding, const char *name)
{
    FOR_EACH (hook, hooks)
        if (text_equal(hook->kind, "ServiceAccount") && text_equal(hook->name, name) &&
            text_equal(hook->namespace, binding->namespace))
            return hook->namespace;
    return reading->namespace;
}

static void default_subjects(const struct reading *reading, struct hooks hooks, struct hook *hook)
{
    if (!text_has_suffix(hook->kind, "RoleBinding") ||
        !text_has_prefix(hook->api_version, "rbac.authorization.k8s.io/") ||
        !json_is_array(json_at(hook->object, "subjects")))
        return;
    for (json *subject = json_ensure_array(hook->object, "subjects")->child; subject != NULL;
         subject = subject->next)
        if (text_equal(json_string(subject, "kind"), "ServiceAccount") &&
            text_is_empty(json_string(subject, "namespace")))
            json_set_string(subject, "namespace",
                            account_namespace(reading, hooks, hook, json_string(subject, "name")));
}

/* Within a weight, an object comes after those that it needs. */
static int rank(const struct hook *hook)
{
    static const char *const first[] = {"Namespace", "CustomResourceDefinition", "ServiceAccount",
                                        "ClusterRole", "Role"};
    const int others = (int)COUNT_OF(first);
    return hook->role != HOOK_HELPER ? others + 1
                                     : names_index(first, COUNT_OF(first), hook->kind, others);
}

static int compare_hooks(const void *left_hook, const void *right_hook)
{
    const struct hook *left = left_hook, *right = right_hook;
    if (left->rules.weight != right->rules.weight)
        return left->rules.weight < right->rules.weight ? -1 : 1;
    if (rank(left) != rank(right))
        return rank(left) - rank(right);
    SCOPED_ARENA(arena);
    const int by_name = strcmp(left->name, right->name);
    return by_name != 0 ? by_name : strcmp(hook_title(arena, left), hook_title(arena, right));
}

static bool read_pod_labels(struct reading *reading)
{
    const struct place labels = place_member(reading->spec, "podLabels");
    json *expanded;
    struct error err;
    if (labels.value == NULL)
        return true;
    if (!json_is_object(labels.value))
        return PLACE_FAIL(reading->spec, "podLabels is not an object");
    JSON_EACH (label, labels.value)
        if (!json_is_string(label))
            return PLACE_FAIL(labels, "%s is not a string", json_name(label));
    if (!scope_expand_tree(reading->arena, reading->run->scope, labels.value, &expanded, &err))
        return place_blame(labels, 0, &err);
    reading->pod_labels = expanded;
    return true;
}

static bool read_fields(struct reading *reading, const char **manifests)
{
    const struct place spec = reading->spec;
    struct error err;
    JSON_EACH (field, spec.value)
        if (!strings_contain(STRINGS("namespace", "podLabels", "manifests"), json_name(field)))
            return PLACE_FAIL(place_child(spec, field), "unknown field");
    if (!json_read_string(spec.value, "manifests", JSON_REQUIRED, manifests, &err) ||
        !json_read_string(spec.value, "namespace", JSON_OPTIONAL, &reading->written_namespace,
                          &err))
        return place_blame(spec, 0, &err);
    reading->written_namespace = text_or(reading->written_namespace, "${teardown.namespace}");
    return read_pod_labels(reading) &&
           (scope_expand(reading->arena, reading->run->scope, reading->written_namespace,
                         &reading->namespace, &err) ||
            place_blame(place_member(spec, "namespace"), 0, &err));
}

bool hooks_inspect(struct place spec, const struct step_run *run, struct hooks *hooks)
{
    struct reading reading = {.arena = spec.arena,
                              .spec = spec,
                              .manifests = place_member(spec, "manifests"),
                              .run = run,
                              .pod_labels = run->pod_labels};
    const char *manifests;
    *hooks = (struct hooks){0};
    if (!read_fields(&reading, &manifests) || !read_manifests(&reading, manifests, hooks))
        return false;
    FOR_EACH (hook, *hooks)
        default_subjects(&reading, *hooks, hook);
    if (hooks->count > 1)
        qsort(hooks->items, hooks->count, sizeof(struct hook), compare_hooks);
    return true;
}

bool hooks_read(struct arena *arena, const struct step_run *run, struct hooks *hooks,
                struct error *err)
{
    struct policy_problems problems = {0};
    hooks_inspect((struct place){arena, &problems, "", run->step->spec}, run, hooks);
    return problems_are_none(problems, err);
}

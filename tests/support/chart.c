#include "tests/support/chart.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "kubeclient/list.h"
#include "tests/support/objects.h"

#define RBAC_API "rbac.authorization.k8s.io/v1"
#define CHART_LABEL "app.kubernetes.io/name=metal-teardown"
/* In the cluster's folder: what describe_rights() said after the last installation. */
#define INSTALLED_MARK "chart-installed"

static const struct kube_resource rbac_kinds[] = {
    {RBAC_API, "Role", "roles", true},
    {RBAC_API, "RoleBinding", "rolebindings", true},
    {RBAC_API, "ClusterRole", "clusterroles", false},
    {RBAC_API, "ClusterRoleBinding", "clusterrolebindings", false},
};

struct outcome run_helm_template(struct world *world, const char *chart, struct strings options)
{
    struct strings arguments = strings_copy(
        world->arena, STRINGS("template", "metal-teardown", chart, "--namespace", CHART_NAMESPACE));
    FOR_EACH (option, options)
        VECTOR_PUSH(world->arena, arguments, *option);
    struct command helm = {.path = TEXT(world, "%s/helm", required_env("KUBEBUILDER_ASSETS")),
                           .arguments = arguments};
    return process_run(world->arena, helm);
}

static const char *read_text(struct world *world, const char *path)
{
    const char *text = NULL;
    if (access(path, F_OK) == 0)
        MUST(file_read(world->arena, path, YAML_MAX_BYTES, &text, &err));
    return text;
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

/* Helm is slow, so its output is kept for as long as the cluster lives. */
static const char *chart_text(struct world *world, const char *values)
{
    const char *path =
        cluster_file(world, TEXT(world, "chart-%" PRIx64, text_hash(TEXT_HASH_SEED, values)));
    const char *kept = read_text(world, path);
    if (kept != NULL)
        return kept;
    struct outcome helm = run_helm_template(world, "config/chart", STRINGS("--set", values));
    if (helm.status != 0)
        FAIL_TEST("helm failed: %s", helm.errors);
    write_text(path, helm.output);
    return helm.output;
}

struct yaml_documents render_chart(struct world *world, const char *values)
{
    struct yaml_source source = {.file = "chart", .text = chart_text(world, values)};
    struct yaml_documents objects = {0};
    MUST(yaml_parse_all(world->arena, source, &objects, &err));
    return objects;
}

/* Left until needed, since many tests go on to ask for the rights of the test before. */
static void need_chart_rights(struct world *world)
{
    if (!world->has_chart_rights)
        use_chart_values(world, "");
}

bool user_may(struct world *world, const char *user, const char *attributes)
{
    static const struct kube_resource reviews = {"authorization.k8s.io/v1", "SubjectAccessReview",
                                                 "subjectaccessreviews", false};
    if (text_equal(user, CHART_USER))
        need_chart_rights(world);
    const json *review = parse_yaml(
        world, TEXT(world, "{spec: {user: '%s', resourceAttributes: %s}}", user, attributes));
    MUST(kube_create(&world->ctx, world->admin, KUBE_REF(&reviews, NULL, NULL), review, &review,
                     &err));
    return json_is_true(review, "status.allowed");
}

static bool is_rendered(struct yaml_documents objects, const char *kind, const char *name)
{
    FOR_EACH (object, objects)
        if (text_equal(json_string(*object, "kind"), kind) && text_equal(kube_name(*object), name))
            return true;
    return false;
}

static void prune(struct world *world, const struct kube_resource *kind, struct yaml_documents keep)
{
    struct kube_query query = {.resource = kind, .label_selector = CHART_LABEL};
    struct kube_listing *listing = kube_list(&world->ctx, world->admin, query);
    for (const json *object; (object = kube_list_next(listing)) != NULL;)
        if (!is_rendered(keep, kind->kind, kube_name(object)))
            delete_object(world, kube_ref_to(kind, object));
    MUST(kube_list_finish(listing, &err));
}

/* The authorizer learns of each kind's changes in order. Once it honours a role and a binding
 * that were written last, it knows all before them. `scope` is "Cluster" or "". */
static void await_authorizer(struct world *world, const char *scope, const char *namespace)
{
    static int calls;
    const char *token = TEXT(world, "marker-%d-%d", (int)getpid(), calls++);
    const char *head = TEXT(
        world, "apiVersion: " RBAC_API ", metadata: {name: marker, namespace: '%s'}", namespace);
    apply_objects(world, TEXT(world,
                              "{%s, kind: %sRole,"
                              " rules: [{apiGroups: [''], resources: [%s], verbs: [get]}]}\n---\n"
                              "{%s, kind: %sRoleBinding, roleRef: {kind: %sRole, name: marker},"
                              " subjects: [{kind: User, name: %s}]}",
                              head, scope, token, head, scope, scope, token));
    const char *access =
        TEXT(world, "{verb: get, resource: %s, namespace: '%s'}", token, namespace);
    EVENTUALLY(user_may(world, token, access));
}

static const char *request_token(struct world *world)
{
    struct outcome kubectl =
        run_kubectl(world, STRINGS("--namespace", CHART_NAMESPACE, "create", "token",
                                   "metal-teardown", "--duration=720h"));
    if (kubectl.status != 0)
        FAIL_TEST("no token for the chart's ServiceAccount: %s", kubectl.errors);
    return kubectl.output;
}

const char *chart_kubeconfig(struct world *world)
{
    need_chart_rights(world);
    const char *path = cluster_file(world, "chart-kubeconfig");
    if (access(path, F_OK) == 0)
        return path;
    const char *admin = read_text(world, cluster_file(world, "kubeconfig"));
    const char *clusters = json_print(world->arena, json_at(parse_yaml(world, admin), "clusters"));
    write_text(path, TEXT(world,
                          "apiVersion: v1\nkind: Config\ncurrent-context: chart\nclusters: %s\n"
                          "contexts: [{name: chart, context: {cluster: test, user: chart,"
                          " namespace: " CHART_NAMESPACE "}}]\n"
                          "users:\n- name: chart\n  user:\n    token: %s\n",
                          clusters, request_token(world)));
    return path;
}

/* Differs if the values do, or if a test has changed or deleted one of the chart's objects. */
static const char *describe_rights(struct world *world, const char *values)
{
    const char *text = values;
    for (size_t i = 0; i < COUNT_OF(rbac_kinds); i++) {
        struct kube_query query = {
            .resource = &rbac_kinds[i], .label_selector = CHART_LABEL, .metadata_only = true};
        struct kube_listing *listing = kube_list(&world->ctx, world->admin, query);
        for (const json *object; (object = kube_list_next(listing)) != NULL;)
            text = TEXT(world, "%s %s", text, json_string(object, "metadata.resourceVersion"));
        MUST(kube_list_finish(listing, &err));
    }
    return text;
}

void use_chart_values(struct world *world, const char *values)
{
    const char *mark = cluster_file(world, INSTALLED_MARK);
    world->has_chart_rights = true;
    if (text_equal(describe_rights(world, values), text_or(read_text(world, mark), "none")))
        return;
    struct yaml_documents objects = render_chart(world, values);
    apply_objects(world,
                  "{apiVersion: v1, kind: Namespace, metadata: {name: " CHART_NAMESPACE "}}");
    FOR_EACH (object, objects)
        if (text_equal(json_string(*object, "apiVersion"), RBAC_API) ||
            text_equal(json_string(*object, "kind"), "ServiceAccount"))
            apply_objects(world, json_print(world->arena, *object));
    for (size_t i = 0; i < COUNT_OF(rbac_kinds); i++)
        prune(world, &rbac_kinds[i], objects);
    await_authorizer(world, "Cluster", "");
    await_authorizer(world, "", CHART_NAMESPACE);
    write_text(mark, describe_rights(world, values));
}

void limit_record_verbs(struct world *world, struct strings verbs)
{
    static const struct kube_resource roles = {RBAC_API, "ClusterRole", "clusterroles", false};
    const struct kube_ref role = KUBE_REF(&roles, NULL, "metal-teardown");
    need_chart_rights(world);
    json *patch = json_new_object(world->arena), *rules = json_ensure_array(patch, "rules");
    const json *granted = get_object(world, role);
    JSON_EACH (rule, json_at(granted, "rules"))
        if (!strings_contain(json_strings(world->arena, rule, "resources"), "teardowns"))
            json_append_copy(rules, rule);
    json *limited = json_append_object(rules);
    json_set_strings(limited, "apiGroups", STRINGS("metal-teardown.dev"));
    json_set_strings(limited, "resources", STRINGS("teardowns"));
    json_set_strings(limited, "verbs", verbs);
    patch_object(world, role, json_print(world->arena, patch));
    await_authorizer(world, "Cluster", "");
}

void install_chart_once(struct world *world)
{
    if (access(cluster_file(world, INSTALLED_MARK), F_OK) != 0)
        use_chart_values(world, "");
}

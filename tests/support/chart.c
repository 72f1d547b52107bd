#include "tests/support/chart.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "kubeclient/list.h"
#include "tests/support/objects.h"

#define RBAC_API "rbac.authorization.k8s.io/v1"
#define CHART_LABEL "app.kubernetes.io/name=metal-teardown"
/* Exists in the cluster's folder while the cluster has the default rights. */
#define DEFAULTS_MARK "chart-has-defaults"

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

struct yaml_documents render_chart(struct world *world, const char *values)
{
    struct outcome helm = run_helm_template(world, "config/chart", STRINGS("--set", values));
    if (helm.status != 0)
        FAIL_TEST("helm failed: %s", helm.errors);
    struct yaml_source source = {.file = "chart", .text = helm.output};
    struct yaml_documents objects = {0};
    MUST(yaml_parse_all(world->arena, source, &objects, &err));
    return objects;
}

bool user_may(struct world *world, const char *user, const char *attributes)
{
    static const struct kube_resource reviews = {"authorization.k8s.io/v1", "SubjectAccessReview",
                                                 "subjectaccessreviews", false};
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

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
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
    const char *path = cluster_file(world, "chart-kubeconfig");
    if (access(path, F_OK) == 0)
        return path;
    const char *admin = NULL;
    MUST(file_read(world->arena, cluster_file(world, "kubeconfig"), YAML_MAX_BYTES, &admin, &err));
    const char *clusters = json_print(world->arena, json_at(parse_yaml(world, admin), "clusters"));
    write_text(path, TEXT(world,
                          "apiVersion: v1\nkind: Config\ncurrent-context: chart\nclusters: %s\n"
                          "contexts: [{name: chart, context: {cluster: test, user: chart,"
                          " namespace: " CHART_NAMESPACE "}}]\n"
                          "users:\n- name: chart\n  user:\n    token: %s\n",
                          clusters, request_token(world)));
    return path;
}

void install_chart_rights(struct world *world, const char *values)
{
    unlink(cluster_file(world, DEFAULTS_MARK));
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
}

void restore_chart_rights(struct world *world)
{
    if (access(cluster_file(world, DEFAULTS_MARK), F_OK) == 0)
        return;
    install_chart_rights(world, "");
    write_text(cluster_file(world, DEFAULTS_MARK), "");
}

#include "inspect/review.h"

#include <string.h>

#include "base/file.h"
#include "base/format/yaml.h"
#include "kubeclient/object.h"
#include "policy/orphans/check.h"
#include "policy/policy.h"

/* What is missing has no line, so the nearest thing around it lends its own. */
static int line_of(struct arena *arena, const json *object, const char *path)
{
    for (size_t length = strlen(path); length > 0; length--) {
        if (strchr(".[", path[length]) == NULL)
            continue;
        const char *prefix = text_slice(arena, path, length);
        if (json_path_is_valid(prefix) && json_at(object, prefix) != NULL)
            return yaml_line(json_at(object, prefix));
    }
    return yaml_line(object);
}

/* Only in a literal block are a string's lines those of the file. */
static bool opens_literal_block(const char *text, int line)
{
    for (; line > 1 && strchr(text, '\n') != NULL; line--)
        text = strchr(text, '\n') + 1;
    text += strcspn(text, ":\n");
    return *text == ':' && text[1 + strspn(text + 1, " ")] == '|';
}

static const char *locate(const struct review *review, const json *object,
                          struct policy_problem problem)
{
    int line = line_of(review->arena, object, problem.path);
    if (problem.line != 0 && opens_literal_block(review->text, line))
        line += problem.line;
    return text_format(review->arena, "%s:%d: %s%s%s", review->file, line, problem.path,
                       text_is_empty(problem.path) ? "" : ": ", problem.message);
}

static void report(struct review *review, const json *object, struct policy_problem problem)
{
    VECTOR_PUSH(review->arena, review->remarks,
                (struct remark){REMARK_PROBLEM, locate(review, object, problem)});
    review->problems++;
}

static bool has_problem_at(struct policy_problems problems, const char *path)
{
    FOR_EACH (problem, problems)
        if (text_equal(problem->path, path))
            return true;
    return false;
}

static void add_notes(struct review *review, const json *policy, struct policy_problems problems)
{
    FOR_EACH (fact, problems.facts)
        VECTOR_PUSH(review->arena, review->remarks,
                    (struct remark){REMARK_VALID, locate(review, policy, *fact)});
    FOR_EACH (warning, problems.warnings)
        VECTOR_PUSH(review->arena, review->remarks,
                    (struct remark){REMARK_WARNING, locate(review, policy, *warning)});
}

static void review_size(struct review *review, const json *policy)
{
    const size_t bytes = strlen(json_print(review->arena, policy)),
                 most_annotation_bytes = (size_t)256 << 10;
    if (bytes > POLICY_MOST_BYTES)
        report(review, policy,
               (struct policy_problem){
                   "spec", "is more than the API server stores; " POLICY_SIZE_ADVICE, 0});
    else if (bytes > most_annotation_bytes)
        VECTOR_PUSH(review->arena, review->remarks,
                    (struct remark){REMARK_WARNING,
                                    locate(review, policy,
                                           (struct policy_problem){
                                               "spec",
                                               "is too large for kubectl apply without "
                                               "--server-side; use that, or " POLICY_SIZE_ADVICE,
                                               0})});
}

static void report_findings(struct review *review, const json *object, const char *path,
                            struct findings findings)
{
    FOR_EACH (finding, findings) {
        struct policy_problem remark = {path, finding->message, 0};
        const bool is_unchecked = finding->kind == FINDING_UNCHECKED;
        if (is_unchecked)
            remark.message = text_format(review->arena, "not checked: %s", finding->message);
        if (finding->kind == FINDING_PROBLEM)
            report(review, object, remark);
        else
            VECTOR_PUSH(review->arena, review->remarks,
                        (struct remark){is_unchecked ? REMARK_WARNING : REMARK_NOTE,
                                        locate(review, object, remark)});
    }
}

/* A step that cannot be read has been reported. */
static void ask_about_phase(struct review *review, const json *policy, enum step_phase phase)
{
    const json *steps = json_member(json_at(policy, "spec"), step_phase_key(phase));
    const bool for_one_cluster = !text_is_empty(json_string(policy, "spec.cluster"));
    struct finding unread = {FINDING_UNCHECKED, "", "its objects and rights, until it can be read"};
    size_t index = 0;
    if (!json_is_array(steps) || json_count(steps) > POLICY_MAX_STEPS)
        return;
    JSON_EACH (definition, steps) {
        const char *path =
            text_format(review->arena, "spec.%s[%zu]", step_phase_key(phase), index++);
        struct step step;
        if (step_read(definition, phase, for_one_cluster,
                      &preflight_cluster(review->preflight)->scope, &step, &(struct error){0}))
            report_findings(
                review, policy, path,
                preflight_step(review->preflight,
                               text_format(review->arena, "%s/%s", kube_name(policy), step.name),
                               &step));
        else
            report_findings(review, policy, path, (struct findings){.items = &unread, .count = 1});
    }
}

static void ask_about_policy(struct review *review, const json *policy)
{
    bool applies = true;
    if (policy_applies(policy, &preflight_cluster(review->preflight)->for_policies, &applies,
                       &(struct error){0}) &&
        !applies)
        VECTOR_PUSH(
            review->arena, review->remarks,
            (struct remark){
                REMARK_WARNING,
                locate(review, policy,
                       (struct policy_problem){
                           "spec", "does not select this cluster; checked as if it did", 0})});
    ask_about_phase(review, policy, STEP_PRE_DELETE);
    ask_about_phase(review, policy, STEP_POST_DELETE);
}

static void begin_object(struct review *review, const json *object,
                         const struct kube_resource *kind)
{
    review->objects++;
    if (!text_equal(json_string(object, "apiVersion"), kind->api_version))
        report(review, object,
               (struct policy_problem){
                   "apiVersion", text_format(review->arena, "must be %s", kind->api_version), 0});
}

static void approve(struct review *review, const json *object, const char *noun)
{
    VECTOR_PUSH(
        review->arena, review->remarks,
        (struct remark){
            REMARK_VALID,
            text_format(review->arena, "%s:%d: %s %s is valid", review->file, yaml_line(object),
                        noun,
                        text_or(kube_name(object), json_string(object, "metadata.generateName")))});
}

static void review_rule(struct review *review, const json *object)
{
    const size_t before = review->problems;
    begin_object(review, object, &orphan_rules);
    const struct policy_problems problems = orphan_rule_check(review->arena, object);
    FOR_EACH (problem, problems)
        report(review, object, *problem);
    struct orphan_rule rule;
    if (review->preflight != NULL && problems.count == 0 &&
        orphan_rule_read(review->arena, object, ORPHAN_DEFAULT_MIN_AGE, &rule, &(struct error){0}))
        report_findings(review, object, "spec", preflight_rule(review->preflight, &rule));
    if (review->problems == before)
        approve(review, object, "rule");
}

static void review_policy(struct review *review, const json *policy)
{
    const size_t before = review->problems;
    begin_object(review, policy, &teardown_policies);
    const struct step_scope scope = review->preflight != NULL
                                        ? preflight_cluster(review->preflight)->scope
                                        : scope_example(false);
    const struct policy_problems problems = policy_check_for(review->arena, policy, &scope);
    FOR_EACH (problem, problems)
        report(review, policy, *problem);
    if (problems.count == 0)
        review_size(review, policy);
    add_notes(review, policy, problems);

    if (review->preflight != NULL)
        ask_about_policy(review, policy);

    struct step_scope shared = scope;
    shared.shares_namespace = true;
    const struct policy_problems when_shared = policy_check_for(review->arena, policy, &shared);
    FOR_EACH (problem, when_shared)
        if (!has_problem_at(problems, problem->path))
            VECTOR_PUSH(review->arena, review->remarks,
                        (struct remark){REMARK_WARNING, locate(review, policy, *problem)});
    if (review->problems == before)
        approve(review, policy, "policy");
}

/* Other kinds may share the file, but a misspelled policy must not pass for one of them. */
static void review_object(struct review *review, const json *object)
{
    const char *kind = json_string(object, "kind");
    const bool has_steps =
        json_at(object, "spec.preDelete") != NULL || json_at(object, "spec.postDelete") != NULL;
    if (text_equal(kind, teardown_policies.kind))
        review_policy(review, object);
    else if (text_equal(kind, orphan_rules.kind))
        review_rule(review, object);
    else if (text_is_empty(kind))
        report(review, object, (struct policy_problem){"", "not a Kubernetes object: no kind", 0});
    else if (has_steps || strcasecmp(kind, teardown_policies.kind) == 0)
        report(review, object, (struct policy_problem){"kind", "must be TeardownPolicy", 0});
    else if (json_at(object, "spec.namePattern") != NULL ||
             strcasecmp(kind, orphan_rules.kind) == 0)
        report(review, object, (struct policy_problem){"kind", "must be OrphanRule", 0});
}

bool review_policies(struct arena *arena, const char *path, struct preflight *preflight,
                     struct review *review, struct error *err)
{
    const bool is_input = text_equal(path, "-");
    struct yaml_source source = {.file = is_input ? "<stdin>" : path, .scalars = YAML_TYPED};
    struct yaml_documents documents = {0};
    *review = (struct review){.arena = arena, .file = source.file, .preflight = preflight};
    if (!file_read(review->arena, is_input ? "/dev/stdin" : path, YAML_MAX_BYTES, &source.text,
                   err) ||
        !yaml_parse_all(review->arena, source, &documents, err))
        return false;
    review->text = source.text;
    FOR_EACH (document, documents) {
        const json *items = json_member(*document, "items");
        if (!json_is_array(items)) {
            review_object(review, *document);
            continue;
        }
        JSON_EACH (item, items)
            review_object(review, item);
    }
    if (review->problems > 0)
        return FAIL(err, ERROR_INVALID, "%s has %zu problem%s", review->file, review->problems,
                    review->problems == 1 ? "" : "s");
    return review->objects > 0 ||
           FAIL(err, ERROR_INVALID, "%s holds no TeardownPolicy or OrphanRule", review->file);
}

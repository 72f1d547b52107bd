#include "inspect/review.h"

#include <string.h>

#include "base/file.h"
#include "base/format/yaml.h"
#include "kubeclient/object.h"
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

static void review_policy(struct review *review, const json *policy)
{
    const size_t before = review->problems;
    review->policies++;
    if (!text_equal(json_string(policy, "apiVersion"), teardown_policies.api_version))
        report(review, policy,
               (struct policy_problem){
                   "apiVersion",
                   text_format(review->arena, "must be %s", teardown_policies.api_version), 0});
    const struct policy_problems problems = policy_check(review->arena, policy, false);
    FOR_EACH (problem, problems)
        report(review, policy, *problem);
    if (problems.count == 0)
        review_size(review, policy);
    add_notes(review, policy, problems);

    const struct policy_problems when_shared = policy_check(review->arena, policy, true);
    FOR_EACH (problem, when_shared)
        if (!has_problem_at(problems, problem->path))
            VECTOR_PUSH(review->arena, review->remarks,
                        (struct remark){REMARK_WARNING, locate(review, policy, *problem)});
    if (review->problems == before)
        VECTOR_PUSH(
            review->arena, review->remarks,
            (struct remark){REMARK_VALID,
                            text_format(review->arena, "%s:%d: policy %s is valid", review->file,
                                        yaml_line(policy),
                                        text_or(kube_name(policy),
                                                json_string(policy, "metadata.generateName")))});
}

/* Other kinds may share the file, but a misspelled policy must not pass for one of them. */
static void review_object(struct review *review, const json *object)
{
    const char *kind = json_string(object, "kind");
    const bool has_steps =
        json_at(object, "spec.preDelete") != NULL || json_at(object, "spec.postDelete") != NULL;
    if (text_equal(kind, teardown_policies.kind))
        review_policy(review, object);
    else if (text_is_empty(kind))
        report(review, object, (struct policy_problem){"", "not a Kubernetes object: no kind", 0});
    else if (has_steps || strcasecmp(kind, teardown_policies.kind) == 0)
        report(review, object, (struct policy_problem){"kind", "must be TeardownPolicy", 0});
}

bool review_policies(struct arena *arena, const char *path, struct review *review,
                     struct error *err)
{
    const bool is_input = text_equal(path, "-");
    struct yaml_source source = {.file = is_input ? "<stdin>" : path, .scalars = YAML_TYPED};
    struct yaml_documents documents = {0};
    *review = (struct review){.arena = arena, .file = source.file};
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
    return review->policies > 0 ||
           FAIL(err, ERROR_INVALID, "%s holds no TeardownPolicy", review->file);
}

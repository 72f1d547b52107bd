#include "policy/policy.h"

#include <string.h>

#include "kubeclient/names.h"

#define MAX_STEPS 32
#define MAX_EXPRESSIONS 64

const struct kube_resource teardown_policies = {"metal-teardown.dev/v1alpha1", "TeardownPolicy",
                                                "teardownpolicies", false};

enum label_operator {
    LABEL_IN,
    LABEL_NOT_IN,
    LABEL_EXISTS,
    LABEL_DOES_NOT_EXIST,
};

static void check_label_key(struct place place, const char *key)
{
    if (!name_is_label_key(key))
        place_report(place, "is not a valid label key");
}

static const char *read_label_value(struct place place)
{
    const char *value = json_string(place.value, "");
    if (place_require(place) && place_is_string(place) && !name_is_label_value(value))
        place_report(place, "is not a valid label value");
    return value;
}

/* Each select_*() reports every problem in its part, and says whether that part selects the
 * subject. The answer means nothing once there is a problem. */
static bool select_by_labels(struct place wanted, const json *labels)
{
    bool selected = true;
    if (!place_is_object(wanted))
        return selected;
    JSON_EACH (member, wanted.value) {
        const char *key = json_name(member);
        check_label_key(place_member(wanted, key), key);
        const char *value = read_label_value(place_member(wanted, key));
        if (json_member(labels, key) == NULL || !text_equal(json_member_string(labels, key), value))
            selected = false;
    }
    return selected;
}

static bool select_by_expression(struct place expression, const json *labels)
{
    if (!place_require(expression) || !place_is_object(expression))
        return false;
    place_refuse_unknown(expression, STRINGS("key", "operator", "values"));
    const struct place key = place_member(expression, "key");
    const struct place operation = place_member(expression, "operator");
    const struct place values = place_member(expression, "values");
    if (place_require(key) && place_is_string(key))
        check_label_key(key, json_string(key.value, ""));

    const json *label = json_member(labels, json_string(key.value, ""));
    const size_t count = place_is_list(values, SIZE_MAX) ? json_count(values.value) : 0;
    bool listed = false;
    for (size_t i = 0; i < count; i++)
        if (text_equal(read_label_value(place_element(values, i)), json_string(label, "")))
            listed = label != NULL;

    place_require(operation);
    const int choice = place_choice(operation, STRINGS("In", "NotIn", "Exists", "DoesNotExist"));
    const bool takes_values = choice == LABEL_IN || choice == LABEL_NOT_IN;
    if (choice >= 0 && takes_values != (count > 0))
        place_report(values, "In and NotIn need values, and Exists and DoesNotExist take none");
    return takes_values ? listed == (choice == LABEL_IN)
                        : (label != NULL) == (choice == LABEL_EXISTS);
}

static bool select_by_selector(struct place selector, const json *labels)
{
    if (!place_is_object(selector))
        return true;
    place_refuse_unknown(selector, STRINGS("matchLabels", "matchExpressions"));
    bool selected = select_by_labels(place_member(selector, "matchLabels"), labels);
    const struct place expressions = place_member(selector, "matchExpressions");
    if (place_is_list(expressions, MAX_EXPRESSIONS))
        for (size_t i = 0; i < json_count(expressions.value); i++)
            selected = select_by_expression(place_element(expressions, i), labels) && selected;
    return selected;
}

static bool select_by_key(struct place cluster, struct strings keys)
{
    if (!place_is_string(cluster))
        return true;
    const char *key = json_string(cluster.value, ""), *slash = strchr(key, '/');
    if (slash == NULL || !name_is_dns_subdomain(slash + 1) ||
        !name_is_dns_label(text_slice(cluster.arena, key, (size_t)(slash - key))))
        place_report(cluster, "must be namespace/name");
    return strings_contain(keys, key);
}

static bool select_subject(struct place spec, const struct policy_subject *subject)
{
    const struct place cluster = place_member(spec, "cluster");
    const struct place selector = place_member(spec, "clusterSelector");
    if (cluster.value != NULL && selector.value != NULL)
        place_report(cluster, "set clusterSelector or cluster, not both");
    const bool named = select_by_key(cluster, subject->keys);
    return select_by_selector(selector, subject->labels) && named;
}

bool policy_applies(const json *policy, const struct policy_subject *subject, bool *applies,
                    struct error *err)
{
    SCOPED_ARENA(scratch);
    struct policy_problems problems = {0};
    const struct place spec = place_member((struct place){scratch, &problems, "", policy}, "spec");
    *applies = place_require(spec) && place_is_object(spec) && select_subject(spec, subject) &&
               problems.count == 0;
    return problems_are_none(problems, err);
}

static void check_phase(struct place spec, enum step_phase phase, const struct step_scope *scope,
                        struct strings *names)
{
    const struct place steps = place_member(spec, step_phase_key(phase));
    const bool for_one_cluster = place_member(spec, "cluster").value != NULL;
    if (!place_is_list(steps, MAX_STEPS))
        return;
    for (size_t i = 0; i < json_count(steps.value); i++) {
        const struct place definition = place_element(steps, i);
        struct step step;
        step_inspect(definition, phase, for_one_cluster, scope, &step);
        if (strings_contain(*names, step.name))
            place_report(place_member(definition, "name"),
                         "step names must be unique across preDelete and postDelete");
        strings_add(spec.arena, names, step.name);
    }
}

static void check_metadata(struct place metadata)
{
    if (!place_require(metadata) || !place_is_object(metadata))
        return;
    const struct place name = place_member(metadata, "name");
    if (name.value == NULL && place_member(metadata, "generateName").value != NULL)
        return;
    if (place_require(name) && place_is_string(name) &&
        !name_is_dns_subdomain(json_string(name.value, "")))
        place_report(name, "must be at most 253 lower-case letters, digits, inner dashes and dots");
}

struct policy_problems policy_check(struct arena *arena, const json *policy, bool shares_namespace)
{
    struct policy_problems problems = {0};
    const struct place root = {arena, &problems, "", policy}, spec = place_member(root, "spec");
    if (!place_require(root) || !place_is_object(root))
        return problems;
    place_refuse_unknown(root, STRINGS("apiVersion", "kind", "metadata", "spec", "status"));
    check_metadata(place_member(root, "metadata"));
    if (!place_require(spec) || !place_is_object(spec))
        return problems;
    place_refuse_unknown(
        spec, STRINGS("cluster", "clusterSelector", "holdMachines", "preDelete", "postDelete"));
    select_subject(spec, &(struct policy_subject){0});
    const struct place hold = place_member(spec, "holdMachines");
    bool holds;
    struct error err;
    if (hold.value != NULL && !json_read_bool(hold.value, "", &holds, &err))
        place_report(hold, "must be true or false");

    const struct step_scope scope = scope_example(shares_namespace);
    struct strings names = {0};
    check_phase(spec, STEP_PRE_DELETE, &scope, &names);
    check_phase(spec, STEP_POST_DELETE, &scope, &names);
    return problems;
}

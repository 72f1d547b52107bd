#include "policy/policy.h"

#include <string.h>

#include "kubeclient/names.h"
#include "kubeclient/selector.h"
#include "policy/hook_names.h"
#include "policy/linger.h"

#define MAX_EXPRESSIONS 64

const struct kube_resource teardown_policies = {"metal-teardown.dev/v1alpha1", "TeardownPolicy",
                                                "teardownpolicies", false};

static const char *check_label_key(struct place place, const char *key)
{
    if (!name_is_label_key(key))
        place_report(place, "is not a valid label key");
    return key;
}

static const char *read_label_value(struct place place)
{
    const char *value = json_string(place.value, "");
    if (place_require(place) && place_is_string(place) && !name_is_label_value(value))
        place_report(place, "is not a valid label value");
    return value;
}

static struct selector_term read_match_label(struct place label, const char *key)
{
    struct selector_term term = {.key = check_label_key(label, key), .test = SELECTOR_IN};
    VECTOR_PUSH(label.arena, term.values, read_label_value(label));
    return term;
}

static struct selector_term read_expression(struct place expression)
{
    struct selector_term term = {0};
    if (!place_require(expression) || !place_is_object(expression))
        return term;
    place_refuse_unknown(expression, STRINGS("key", "operator", "values"));
    const struct place key = place_member(expression, "key");
    const struct place operation = place_member(expression, "operator");
    const struct place values = place_member(expression, "values");
    if (place_require(key) && place_is_string(key))
        term.key = check_label_key(key, json_string(key.value, ""));
    /* Nothing limits this list, so it is walked once. */
    JSON_EACH (value, place_is_list(values, SIZE_MAX) ? values.value : NULL) {
        const struct place element = {
            values.arena, values.problems,
            text_format(values.arena, "%s[%zu]", values.path, term.values.count),
            json_at(value, "")};
        VECTOR_PUSH(values.arena, term.values, read_label_value(element));
    }

    place_require(operation);
    /* In the order of enum selector_operator. */
    const int choice = place_choice(operation, STRINGS("In", "NotIn", "Exists", "DoesNotExist"));
    if (choice < 0)
        return term;
    term.test = (enum selector_operator)choice;
    if ((term.test == SELECTOR_IN || term.test == SELECTOR_NOT_IN) != (term.values.count > 0))
        place_report(values, "In and NotIn need values, and Exists and DoesNotExist take none");
    return term;
}

/* Reports every problem. The selector means nothing once there is one. */
static struct selector read_selector(struct place place)
{
    struct selector selector = {0};
    if (!place_is_object(place))
        return selector;
    place_refuse_unknown(place, STRINGS("matchLabels", "matchExpressions"));
    const struct place labels = place_member(place, "matchLabels");
    JSON_EACH (label, place_is_object(labels) ? labels.value : NULL)
        VECTOR_PUSH(place.arena, selector,
                    read_match_label(place_child(labels, label), json_name(label)));
    const struct place expressions = place_member(place, "matchExpressions");
    if (place_is_list(expressions, MAX_EXPRESSIONS))
        for (size_t i = 0; i < json_count(expressions.value); i++)
            VECTOR_PUSH(place.arena, selector, read_expression(place_element(expressions, i)));
    return selector;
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
    return selector_matches(read_selector(selector), subject->labels) && named;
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
    if (!place_is_list(steps, POLICY_MAX_STEPS))
        return;
    for (size_t i = 0; i < json_count(steps.value); i++) {
        const struct place definition = place_element(steps, i);
        struct step step;
        const size_t known = spec.problems->count;
        step_inspect(definition, phase, for_one_cluster, scope, &step);
        if (spec.problems->count == known && step.action == &hooks_action)
            hook_names_check(place_member(place_member(definition, "hooks"), "manifests"), &step,
                             scope);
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

bool place_is_our_object(struct place root)
{
    if (!place_require(root) || !place_is_object(root))
        return false;
    place_refuse_unknown(root, STRINGS("apiVersion", "kind", "metadata", "spec", "status"));
    check_metadata(place_member(root, "metadata"));
    return place_require(place_member(root, "spec")) && place_is_object(place_member(root, "spec"));
}

struct policy_problems policy_check(struct arena *arena, const json *policy, bool shares_namespace)
{
    const struct step_scope scope = scope_example(shares_namespace);
    return policy_check_for(arena, policy, &scope);
}

struct policy_problems policy_check_for(struct arena *arena, const json *policy,
                                        const struct step_scope *scope)
{
    struct policy_problems problems = {0};
    const struct place root = {arena, &problems, "", policy}, spec = place_member(root, "spec");
    if (!place_is_our_object(root))
        return problems;
    place_refuse_unknown(spec, STRINGS("cluster", "clusterSelector", "holdMachines", "lingerFor",
                                       "preDelete", "postDelete"));
    select_subject(spec, &(struct policy_subject){0});
    const struct place hold = place_member(spec, "holdMachines");
    bool holds;
    struct error err;
    if (hold.value != NULL && !json_read_bool(hold.value, "", &holds, &err))
        place_report(hold, "must be true or false");
    const struct place linger = place_member(spec, "lingerFor");
    if (linger.value != NULL && policy_linger(policy) == 0)
        place_report(linger, "must be a duration above zero, such as 30s or 1h30m");

    struct strings names = {0};
    check_phase(spec, STEP_PRE_DELETE, scope, &names);
    check_phase(spec, STEP_POST_DELETE, scope, &names);
    return problems;
}

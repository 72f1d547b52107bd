#include "policy/orphans/rule.h"

#include <string.h>

#include "kubeclient/object.h"

const struct kube_resource orphan_rules = {"metal-teardown.dev/v1alpha1", "OrphanRule",
                                           "orphanrules", false};

/* As a label or an annotation, each says that a tool deploys the object and will remove it. */
static const char *const manager_marks[] = {
    "resources.gardener.cloud/managed-by", "resources.gardener.cloud/origin",
    "app.kubernetes.io/managed-by",        "app.kubernetes.io/instance",
    "meta.helm.sh/release-name",           "argocd.argoproj.io/instance",
    "argocd.argoproj.io/tracking-id",      "kustomize.toolkit.fluxcd.io/name",
};

bool orphan_rule_read(struct arena *arena, const json *object, millis default_min_age,
                      struct orphan_rule *rule, struct error *err)
{
    const json *spec = json_at(object, "spec");
    const char *pattern = json_string(spec, "namePattern"), *star = strchr(pattern, '*');
    if (star == NULL || strchr(star + 1, '*') != NULL)
        return FAIL(err, ERROR_INVALID, "spec.namePattern needs exactly one *");
    *rule = (struct orphan_rule){
        .name = kube_name(object),
        .api_version = json_string(spec, "apiVersion"),
        .kind = json_string(spec, "kind"),
        .owner_api_version = json_string(spec, "owner.apiVersion"),
        .owner_kind = json_string(spec, "owner.kind"),
        .namespace = json_string(spec, "namespace"),
        .prefix = text_slice(arena, pattern, (size_t)(star - pattern)),
        .suffix = star + 1,
        .field_selector = json_string(spec, "fieldSelector"),
        .min_age = default_min_age,
    };
    const char *min_age = json_string(spec, "minAge");
    if (!text_is_empty(min_age) && !duration_parse(min_age, &rule->min_age, err))
        return WRAP(err, "spec.minAge");
    if (!selector_parse(arena, json_string(spec, "labelSelector"), &rule->labels, err) ||
        !selector_check(rule->labels, err))
        return WRAP(err, "spec.labelSelector");
    if (!text_equal(pattern, "*"))
        return true;
    if (text_equal(rule->kind, rule->owner_kind) &&
        text_equal(rule->api_version, rule->owner_api_version))
        return FAIL(err, ERROR_INVALID, "spec.namePattern makes each object its own owner");
    return rule->labels.count > 0 || !text_is_empty(text_trim(arena, rule->field_selector)) ||
           FAIL(err, ERROR_INVALID, "spec.namePattern fits every name, so a selector is needed");
}

const char *orphan_rule_owner_name(struct arena *arena, const struct orphan_rule *rule,
                                   const char *name)
{
    const size_t before = strlen(rule->prefix), around = before + strlen(rule->suffix);
    if (strlen(name) <= around || !text_has_prefix(name, rule->prefix) ||
        !text_has_suffix(name, rule->suffix))
        return NULL;
    return text_slice(arena, name + before, strlen(name) - around);
}

const char *orphan_rule_legacy_fields(struct arena *arena, const struct orphan_rule *rule)
{
    const struct strings terms = text_split(arena, rule->field_selector, ',');
    struct strings kept = {0};
    FOR_EACH (term, terms)
        if (!text_has_prefix(*term, "type="))
            strings_add(arena, &kept, *term);
    return strings_join(arena, kept, ",");
}

bool orphan_rule_has_legacy(struct arena *arena, const struct orphan_rule *rule)
{
    /* A pattern that fits every name says nothing about an object. */
    if (text_is_empty(rule->prefix) && text_is_empty(rule->suffix))
        return false;
    return rule->labels.count > 0 ||
           !text_equal(orphan_rule_legacy_fields(arena, rule), rule->field_selector);
}

const json *orphan_rule_missing_labels(struct arena *arena, const struct orphan_rule *rule,
                                       const json *object)
{
    const json *present = json_at(object, "metadata.labels");
    json *all = json_is_object(present) ? json_copy(arena, present) : json_new_object(arena);
    json *missing = json_new_object(arena);
    FOR_EACH (term, rule->labels) {
        if (term->test != SELECTOR_IN || term->values.count != 1 ||
            json_member(all, term->key) != NULL)
            continue;
        json_put_string(all, term->key, term->values.items[0]);
        json_put_string(missing, term->key, term->values.items[0]);
    }
    return selector_matches(rule->labels, all) ? missing : NULL;
}

static bool has_manager(const json *object)
{
    for (size_t i = 0; i < COUNT_OF(manager_marks); i++)
        if (!text_is_empty(kube_label(object, manager_marks[i])) ||
            kube_has_annotation(object, manager_marks[i]))
            return true;
    return false;
}

static bool is_our_reference(const struct orphan_rule *rule, const json *reference,
                             const char *owner_name)
{
    return text_equal(json_string(reference, "apiVersion"), rule->owner_api_version) &&
           text_equal(json_string(reference, "kind"), rule->owner_kind) &&
           text_equal(json_string(reference, "name"), owner_name) &&
           !json_is_true(reference, "controller") && !json_is_true(reference, "blockOwnerDeletion");
}

struct dependent dependent_read(struct arena *arena, const struct orphan_rule *rule,
                                const json *object)
{
    struct dependent dependent = {
        .namespace = text_copy(arena, kube_namespace(object)),
        .name = text_copy(arena, kube_name(object)),
        .uid = text_copy(arena, kube_uid(object)),
        .version = text_copy(arena, json_string(object, "metadata.resourceVersion")),
        .owner_name = orphan_rule_owner_name(arena, rule, kube_name(object)),
        .created = time_or_zero(json_string(object, "metadata.creationTimestamp")),
        .deleting = kube_is_deleting(object),
        .held_by_another = has_manager(object),
        .has_finalizers = json_count(json_at(object, "metadata.finalizers")) > 0,
    };
    JSON_EACH (reference, json_at(object, "metadata.ownerReferences")) {
        if (is_our_reference(rule, reference, dependent.owner_name))
            dependent.referenced_uid = text_copy(arena, json_string(reference, "uid"));
        else
            dependent.held_by_another = true;
    }
    return dependent;
}

enum dependent_verdict dependent_judge(const struct dependent *dependent,
                                       struct dependent_owner owner, millis min_age, millis now)
{
    /* Without a UID and a version, a write could not be made conditional. */
    if (dependent->deleting || dependent->held_by_another || text_is_empty(dependent->uid) ||
        text_is_empty(dependent->version))
        return DEPENDENT_LEAVE;
    if (owner.uid == NULL) {
        const bool old = dependent->created != 0 && now - dependent->created > min_age;
        return old && !dependent->legacy ? DEPENDENT_DELETE : DEPENDENT_LEAVE;
    }
    const bool tied = text_equal(dependent->referenced_uid, owner.uid) && !dependent->lacks_labels;
    return owner.deleting || tied ? DEPENDENT_LEAVE : DEPENDENT_ADOPT;
}

bool webhooks_are_served_from(const json *configuration, const char *namespace)
{
    const json *webhooks = json_at(configuration, "webhooks");
    JSON_EACH (webhook, webhooks)
        if (!text_equal(json_string(webhook, "clientConfig.service.namespace"), namespace))
            return false;
    return json_count(webhooks) > 0;
}

#include "inspect/preflight/rights.h"

#include <string.h>

const char *api_group(struct arena *arena, const char *api_version)
{
    return text_contains(api_version, "/")
               ? text_slice(arena, api_version, strcspn(api_version, "/"))
               : "";
}

struct rights rights_to(struct arena *arena, struct strings verbs, struct kube_ref ref)
{
    struct rights rights = {0};
    const char *resource = ref.resource->plural;
    if (!text_is_empty(ref.subresource))
        resource = text_format(arena, "%s/%s", resource, ref.subresource);
    FOR_EACH (verb, verbs)
        VECTOR_PUSH(arena, rights,
                    (struct right){.verb = *verb,
                                   .group = api_group(arena, ref.resource->api_version),
                                   .resource = resource,
                                   .namespace = ref.resource->namespaced ? ref.namespace : "",
                                   /* A create is authorized before its body is read. */
                                   .name = text_equal(*verb, "create") ? "" : ref.name});
    return rights;
}

static void add_for_names(struct arena *arena, struct rights *rights, struct right right,
                          const json *names)
{
    if (json_first(names) == NULL)
        VECTOR_PUSH(arena, *rights, right);
    right.is_only_for_name = true;
    JSON_EACH (name, names) {
        right.name = json_string(name, "");
        VECTOR_PUSH(arena, *rights, right);
    }
}

struct rights rights_granted_by(struct arena *arena, const json *role, const char *namespace)
{
    struct rights rights = {0};
    JSON_EACH (rule, json_at(role, "rules"))
        JSON_EACH (verb, json_at(rule, "verbs")) {
            JSON_EACH (url, json_at(rule, "nonResourceURLs"))
                VECTOR_PUSH(
                    arena, rights,
                    (struct right){.verb = json_string(verb, ""), .url = json_string(url, "")});
            JSON_EACH (group, json_at(rule, "apiGroups"))
                JSON_EACH (resource, json_at(rule, "resources"))
                    add_for_names(arena, &rights,
                                  (struct right){.verb = json_string(verb, ""),
                                                 .group = json_string(group, ""),
                                                 .resource = json_string(resource, ""),
                                                 .namespace = namespace},
                                  json_at(rule, "resourceNames"));
        }
    return rights;
}

json *right_encode(struct arena *arena, const struct right *right)
{
    json *spec = json_new_object(arena);
    json *asked = json_ensure_object(spec, right->url != NULL ? "nonResourceAttributes"
                                                              : "resourceAttributes");
    json_set_string(asked, "verb", right->verb);
    if (right->url != NULL) {
        json_set_string(asked, "path", right->url);
        return spec;
    }
    const size_t length = strcspn(right->resource, "/");
    json_set_string(asked, "group", right->group);
    json_set_string(asked, "resource", text_slice(arena, right->resource, length));
    if (right->resource[length] != '\0')
        json_set_string(asked, "subresource", right->resource + length + 1);
    json_set_nonempty(asked, "namespace", right->namespace);
    json_set_nonempty(asked, "name", right->name);
    return spec;
}

static const char *named_in_rule(const struct right *right)
{
    return right->is_only_for_name ? right->name : "";
}

static bool share_a_rule(const struct right *one, const struct right *other)
{
    return text_equal(one->resource, other->resource) && text_equal(one->group, other->group) &&
           text_equal(one->url, other->url) && text_equal(named_in_rule(one), named_in_rule(other));
}

/* Empty unless `first` is the first right of its rule. */
static struct strings verbs_of_rule(struct arena *arena, struct rights rights,
                                    const struct right *first)
{
    struct strings verbs = {0};
    FOR_EACH (right, rights) {
        if (!share_a_rule(right, first))
            continue;
        if (right < first)
            break;
        strings_add(arena, &verbs, right->verb);
    }
    return verbs;
}

struct strings rights_describe(struct arena *arena, struct rights rights)
{
    struct strings parts = {0};
    FOR_EACH (right, rights) {
        const struct strings verbs = verbs_of_rule(arena, rights, right);
        if (verbs.count > 0)
            strings_add(arena, &parts,
                        text_format(arena, "%s on %s%s%s", strings_join(arena, verbs, ", "),
                                    text_or(right->url, right->resource),
                                    text_is_empty(right->group) ? "" : ".",
                                    text_or(right->group, "")));
    }
    return parts;
}

struct strings rights_as_rules(struct arena *arena, struct rights rights)
{
    struct strings rules = {0};
    FOR_EACH (right, rights) {
        const struct strings verbs = verbs_of_rule(arena, rights, right);
        if (verbs.count == 0)
            continue;
        json *rule = json_new_object(arena);
        if (right->url != NULL) {
            json_set_strings(rule, "nonResourceURLs", STRINGS(right->url));
        } else {
            json_set_strings(rule, "apiGroups", STRINGS(right->group));
            json_set_strings(rule, "resources", STRINGS(right->resource));
        }
        if (right->is_only_for_name)
            json_set_strings(rule, "resourceNames", STRINGS(right->name));
        json_set_strings(rule, "verbs", verbs);
        struct strings fields = {0};
        JSON_EACH (field, rule)
            strings_add(
                arena, &fields,
                text_format(arena, "%s: %s", json_name(field),
                            text_replace(arena, json_print(arena, field), "\",\"", "\", \"")));
        strings_add(arena, &rules, text_format(arena, "{%s}", strings_join(arena, fields, ", ")));
    }
    return rules;
}

#include "inspect/typed_name.h"

#include <ctype.h>
#include <string.h>

#include "providers/registry.h"

enum naming {
    BY_SOURCE,
    BY_NAMESPACE,
    BY_ID,
    BY_GARDEN,
    BY_RECORD,
};

static const struct type {
    const char *group, *singular, *plural, *short_name;
    const char *source_kind; /* of the clusters that have such an object; NULL for any */
    enum naming naming;
} types[] = {
    {"extensions.gardener.cloud", "infrastructure", "infrastructures", "infra", "Infrastructure",
     BY_SOURCE},
    {"extensions.gardener.cloud", "cluster", "clusters", NULL, "Infrastructure", BY_NAMESPACE},
    {"core.gardener.cloud", "shoot", "shoots", NULL, NULL, BY_GARDEN},
    {"infrastructure.cluster.x-k8s.io", "metalstackcluster", "metalstackclusters", NULL,
     "MetalStackCluster", BY_SOURCE},
    {"cluster.x-k8s.io", "cluster", "clusters", "cl", "MetalStackCluster", BY_ID},
    {"metal-teardown.dev", "teardown", "teardowns", NULL, NULL, BY_RECORD},
    {"", "namespace", "namespaces", "ns", NULL, BY_NAMESPACE},
};

static bool spells(const char *word, const struct type *type)
{
    SCOPED_ARENA(arena);
    const size_t length = strcspn(word, "/");
    if (word[length] == '\0')
        return false;
    char *name = text_slice(arena, word, length);
    for (char *letter = name; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    char *dot = strchr(name, '.');
    const char *group = dot != NULL ? dot + 1 : "";
    if (dot != NULL)
        *dot = '\0';
    if (group[0] == 'v' && isdigit((unsigned char)group[1]) && text_contains(group, "."))
        group = strchr(group, '.') + 1;
    /* kubectl takes the start of a group for the whole. */
    return !text_is_empty(name) && text_has_prefix(type->group, group) &&
           strings_contain(STRINGS(type->singular, type->plural, type->short_name), name);
}

const char *name_after_type(const char *word, const struct kube_resource *resource)
{
    for (const struct type *type = types; type < types + COUNT_OF(types); type++)
        if (text_equal(type->plural, resource->plural) &&
            text_has_prefix(resource->api_version, type->group) && spells(word, type))
            return strchr(word, '/') + 1;
    return NULL;
}

bool is_typed_name(const char *word)
{
    for (const struct type *type = types; type < types + COUNT_OF(types); type++)
        if (spells(word, type))
            return true;
    return false;
}

static struct strings names_by(struct arena *arena, const struct entry *entry, const char *kind,
                               enum naming naming)
{
    struct strings names = {0};
    const struct provider_type *provider = registry_find(kind);
    if (naming == BY_SOURCE)
        strings_add(arena, &names, entry->name);
    if (naming == BY_NAMESPACE)
        strings_add(arena, &names, entry->namespace);
    if (naming == BY_GARDEN && text_contains(entry->garden_key, "/"))
        strings_add(arena, &names, strrchr(entry->garden_key, '/') + 1);
    if (naming == BY_RECORD && entry->record != NULL)
        strings_add(arena, &names, entry->record->name);
    if (naming == BY_ID && provider != NULL && provider->name_in_id != NULL)
        FOR_EACH (id, entry->ids)
            strings_add(arena, &names, provider->name_in_id(entry->namespace, *id));
    return names;
}

struct strings typed_names_of(struct arena *arena, const struct entry *entry, const char *kind,
                              const char *word)
{
    struct strings typed = {0};
    for (const struct type *type = types; type < types + COUNT_OF(types); type++) {
        if (!text_equal(text_or(type->source_kind, kind), kind) || !spells(word, type))
            continue;
        const struct strings names = names_by(arena, entry, kind, type->naming);
        FOR_EACH (name, names)
            strings_add(arena, &typed,
                        text_format(arena, "%.*s/%s", (int)strcspn(word, "/"), word, *name));
    }
    return typed;
}

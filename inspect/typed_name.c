#include "inspect/typed_name.h"

#include <ctype.h>
#include <string.h>

#include "providers/registry.h"

static bool spells(const char *word, const struct object_type *type)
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
    const struct object_types types = registry_object_types();
    FOR_EACH (type, types)
        if (text_equal(type->plural, resource->plural) &&
            text_has_prefix(resource->api_version, type->group) && spells(word, type))
            return strchr(word, '/') + 1;
    return NULL;
}

bool is_typed_name(const char *word)
{
    const struct object_types types = registry_object_types();
    FOR_EACH (type, types)
        if (spells(word, type))
            return true;
    return false;
}

static struct strings names_by(struct arena *arena, const struct entry *entry, const char *kind,
                               enum naming naming)
{
    struct strings names = {0};
    const struct provider_type *provider = registry_find(kind);
    if (naming == NAMED_BY_SOURCE)
        strings_add(arena, &names, entry->name);
    if (naming == NAMED_BY_NAMESPACE)
        strings_add(arena, &names, entry->namespace);
    if (naming == NAMED_BY_GARDEN && text_contains(entry->garden_key, "/"))
        strings_add(arena, &names, strrchr(entry->garden_key, '/') + 1);
    if (naming == NAMED_BY_RECORD && entry->record != NULL)
        strings_add(arena, &names, entry->record->name);
    if (naming == NAMED_BY_ID && provider != NULL && provider->name_in_id != NULL)
        FOR_EACH (id, entry->ids)
            strings_add(arena, &names, provider->name_in_id(entry->namespace, *id));
    return names;
}

struct strings typed_names_of(struct arena *arena, const struct entry *entry, const char *kind,
                              const char *word)
{
    struct strings typed = {0};
    const struct object_types types = registry_object_types();
    FOR_EACH (type, types) {
        if (!text_equal(text_or(type->source_kind, kind), kind) || !spells(word, type))
            continue;
        const struct strings names = names_by(arena, entry, kind, type->naming);
        FOR_EACH (name, names)
            strings_add(arena, &typed,
                        text_format(arena, "%.*s/%s", (int)strcspn(word, "/"), word, *name));
    }
    return typed;
}

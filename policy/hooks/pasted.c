#include "policy/hooks/internal.h"

#include <string.h>

#include "base/buffer.h"
#include "base/format/base64.h"
#include "base/format/yaml.h"

#define LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"
#define CUT "..."         /* marks where a message was shortened */
#define SHORTEST_HIDDEN 4 /* a shorter value turns up in messages by chance */

struct secrets {
    VECTOR_OF(json *);
};

bool pasted_read(struct arena *arena, const char *manifests, struct pasted *objects,
                 struct error *err)
{
    struct yaml_documents documents;
    *objects = (struct pasted){0};
    if (!yaml_parse_all(arena, (struct yaml_source){NULL, manifests, YAML_TOLERANT}, &documents,
                        err))
        return false;
    FOR_EACH (document, documents) {
        if (!text_equal(json_string(*document, "kind"), "List"))
            VECTOR_PUSH(arena, *objects, *document);
        else
            JSON_EACH (item, json_at(*document, "items"))
                VECTOR_PUSH(arena, *objects, item);
    }
    return true;
}

static bool has_data(const json *secret)
{
    return json_member(secret, "data") != NULL || json_member(secret, "stringData") != NULL ||
           json_member(json_at(secret, "metadata.annotations"), LAST_APPLIED) != NULL;
}

/* At any depth, since some kinds wrap other objects. The items of a SecretList name no kind. */
// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static void collect(struct arena *arena, json *node, bool is_listed, struct secrets *found)
{
    const char *kind = json_string(node, "kind");
    if ((is_listed || strcasecmp(kind, "Secret") == 0) && has_data(node)) {
        VECTOR_PUSH(arena, *found, node);
        return;
    }
    for (json *child = node->child; child != NULL; child = child->next)
        collect(arena, child, is_listed || text_equal(kind, "SecretList"), found);
}

/* They lie in *copy. */
static struct secrets secrets_in(struct arena *arena, const json *object, json **copy)
{
    struct secrets found = {0};
    *copy = json_copy(arena, object);
    collect(arena, *copy, false, &found);
    return found;
}

bool pasted_holds_secret(const json *object)
{
    SCOPED_ARENA(arena);
    json *copy;
    return secrets_in(arena, object, &copy).count > 0;
}

const char *hooks_trim(struct arena *arena, const char *manifests, enum step_phase phase,
                       json *memory)
{
    struct pasted objects;
    SCOPED_BUFFER(kept);
    int64_t ignored = 0;
    if (!pasted_read(arena, manifests, &objects, &(struct error){0}))
        return manifests;
    FOR_EACH (object, objects) {
        if (hook_is_for_phase(*object, phase))
            buffer_add(&kept, yaml_print(arena, *object));
        else
            ignored++;
    }
    if (ignored == 0)
        return manifests;
    json_set_integer(memory, HOOK_IGNORED_NOTE, ignored);
    return buffer_finish(&kept, arena);
}

/* Spares most records the parser. */
static bool may_hold_secret(const char *manifests)
{
    return strcasestr(manifests, "Secret") != NULL;
}

const char *hooks_conceal(struct arena *arena, const char *manifests, enum step_phase phase)
{
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(kept);
    struct pasted objects;
    bool found = false;
    if (!may_hold_secret(manifests))
        return manifests;
    if (!pasted_read(scratch, manifests, &objects, &(struct error){0}))
        return "# left out: not valid YAML, and it may hold a credential\n";
    FOR_EACH (object, objects) {
        json *copy;
        const struct secrets secrets = secrets_in(scratch, *object, &copy);
        /* Where a "---" is missing, the next object's kind replaces the Secret's. */
        if (yaml_flaw(copy, &(int){0}) != NULL && has_data(copy)) {
            found = true;
            continue;
        }
        FOR_EACH (secret, secrets) {
            json_remove(*secret, "data");
            json_remove(*secret, "stringData");
            json_remove(json_ensure_object(*secret, "metadata.annotations"), LAST_APPLIED);
        }
        if (secrets.count > 0) {
            json_put_string(json_ensure_object(copy, "metadata.annotations"),
                            HOOK_CONCEALED_ANNOTATION, "true");
            found = true;
        }
        if (hook_is_for_phase(copy, phase))
            buffer_add(&kept, yaml_print(scratch, copy));
    }
    return found ? buffer_finish(&kept, arena) : manifests;
}

static void add_piece(struct arena *arena, struct strings *values, const char *value)
{
    const char *trimmed = text_trim(arena, value);
    if (strlen(trimmed) < SHORTEST_HIDDEN)
        return;
    VECTOR_PUSH(arena, *values, trimmed);
    if (text_has_control(trimmed))
        VECTOR_PUSH(arena, *values, text_printable(arena, trimmed));
}

/* A message joins a log's lines, a server escapes quotes, and a pod sees the variables expanded. So
 * the pieces between them count too. */
static void add_value(struct arena *arena, struct strings *values, const char *value)
{
    add_piece(arena, values, value);
    const char *const breaks = "\n\t$}\"\\";
    if (strpbrk(text_or(value, ""), breaks) == NULL)
        return;
    for (const char *rest = value; *rest != '\0'; rest += strspn(rest, breaks)) {
        const size_t length = strcspn(rest, breaks);
        add_piece(arena, values, text_format(arena, "%.*s", (int)length, rest));
        rest += length;
    }
}

void hooks_find_secrets(struct arena *arena, const char *manifests, struct strings *values)
{
    SCOPED_ARENA(scratch);
    struct pasted objects;
    if (!may_hold_secret(manifests) ||
        !pasted_read(scratch, manifests, &objects, &(struct error){0}))
        return;
    FOR_EACH (object, objects) {
        json *copy;
        const struct secrets secrets = secrets_in(scratch, *object, &copy);
        FOR_EACH (secret, secrets) {
            JSON_EACH (value, json_member(*secret, "stringData"))
                add_value(arena, values, json_scalar_text(scratch, value));
            JSON_EACH (value, json_member(*secret, "data")) {
                const char *decoded = NULL;
                add_value(arena, values, json_scalar_text(scratch, value));
                if (base64_decode(scratch, json_string(value, ""), &decoded, &(struct error){0}))
                    add_value(arena, values, decoded);
            }
        }
    }
}

/* How much of `rest` is `value`, or what a CUT at its start or end left of it. */
static size_t quoted_length(const char *value, const char *rest, bool follows_cut)
{
    for (const char *start = value; *start != '\0'; start++) {
        size_t same = 0;
        while (start[same] != '\0' && start[same] == rest[same])
            same++;
        if (same >= SHORTEST_HIDDEN && (start[same] == '\0' || text_has_prefix(rest + same, CUT)))
            return same;
        if (!follows_cut)
            break;
    }
    return 0;
}

/* One value may be part of another, so the longest that fits is taken. */
const char *hooks_hide_secrets(struct arena *arena, struct strings values, const char *message)
{
    SCOPED_BUFFER(out);
    for (const char *rest = text_or(message, ""); *rest != '\0';) {
        const bool follows_cut =
            (size_t)(rest - message) >= strlen(CUT) && text_has_prefix(rest - strlen(CUT), CUT);
        size_t longest = 0;
        FOR_EACH (value, values) {
            const size_t length = quoted_length(*value, rest, follows_cut);
            longest = length > longest ? length : longest;
        }
        if (longest > 0)
            buffer_add(&out, "***");
        else
            buffer_append(&out, rest, 1);
        rest += longest > 0 ? longest : 1;
    }
    return buffer_finish(&out, arena);
}

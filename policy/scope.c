#include "policy/scope.h"

#include <string.h>

#include "base/buffer.h"

#define OPENING "${teardown."

struct step_scope scope_example(bool shares_namespace)
{
    return (struct step_scope){"my-cluster", "shoot--my-team--my-cluster",
                               "11111111-1111-4111-8111-111111111111",
                               "22222222-2222-4222-8222-222222222222", shares_namespace};
}

bool scope_expand(struct arena *arena, const struct step_scope *scope, const char *text,
                  const char **expanded, struct error *err)
{
    static const char *const names[] = {"name", "namespace", "id", "project"};
    const char *const values[] = {scope->name, scope->namespace, scope->id, scope->project};
    SCOPED_BUFFER(out);
    text = text_or(text, "");
    for (const char *start; (start = strstr(text, OPENING)) != NULL;) {
        const char *name = start + strlen(OPENING), *end = strchrnul(name, '}');
        const int index =
            names_index(names, COUNT_OF(names), text_slice(arena, name, (size_t)(end - name)), -1);
        if (index < 0 || *end != '}')
            return FAIL(err, ERROR_INVALID,
                        "unknown variable " OPENING
                        "%.*s}; there are name, namespace, id and project",
                        (int)(end - name < 40 ? end - name : 40), name);
        /* An empty value would widen a selector. */
        if (text_is_empty(values[index]))
            return FAIL(err, ERROR_INVALID, OPENING "%s} is not known for this cluster",
                        names[index]);
        buffer_append(&out, text, (size_t)(start - text));
        buffer_add(&out, values[index]);
        text = end + 1;
    }
    buffer_add(&out, text);
    *expanded = buffer_finish(&out, arena);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): the parsers bound the depth
static bool expand_in_place(struct arena *arena, const struct step_scope *scope, json *node,
                            struct error *err)
{
    const char *text = NULL;
    if (json_is_string(node)) {
        if (!scope_expand(arena, scope, json_string(node, ""), &text, err))
            return false;
        json_replace_string(node, text);
    }
    for (json *child = node->child; child != NULL; child = child->next)
        if (!expand_in_place(arena, scope, child, err))
            return false;
    return true;
}

bool scope_expand_tree(struct arena *arena, const struct step_scope *scope, const json *tree,
                       json **expanded, struct error *err)
{
    SCOPED_ARENA(scratch);
    *expanded = json_copy(arena, tree);
    return expand_in_place(scratch, scope, *expanded, err);
}

static bool any_contains(struct strings values, const char *variable)
{
    FOR_EACH (value, values)
        if (text_contains(*value, variable))
            return true;
    return false;
}

bool scope_check_tie(const struct step_scope *scope, const char *namespace,
                     struct strings narrowing, struct error *err)
{
    if (text_contains(namespace, OPENING "id}") || any_contains(narrowing, OPENING "id}"))
        return true;
    if (!text_equal(namespace, OPENING "namespace}"))
        return FAIL(err, ERROR_INVALID,
                    "not tied to one cluster: set spec.cluster, use " OPENING
                    "id}, or stay in " OPENING "namespace}");
    return !scope->shares_namespace || any_contains(narrowing, OPENING "name}") ||
           FAIL(err, ERROR_INVALID,
                "not tied to one cluster: Cluster API clusters share a namespace, so also "
                "use " OPENING "name}");
}

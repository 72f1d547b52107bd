/* A field path, a text with variables, then a document. Strict and lenient readers agree, and no
 * variable is left unreplaced. */
#include "policy/scope.h"
#include "tests/fuzz/target.h"

void fuzz(struct arena *arena, const char *text, size_t length)
{
    (void)length;
    const char *path = take_line(arena, &text), *written = take_line(arena, &text);
    const json *document = document_or_null(arena, text);
    const char *result = NULL;
    struct error err = {0};
    if (json_path_is_valid(path) && json_read_string(document, path, JSON_OPTIONAL, &result, &err))
        PROPERTY(text_equal(result, json_string(document, path)));

    const struct step_scope scope = {"N", "S", "I", "P", false};
    if (scope_expand(arena, &scope, written, &result, &err)) {
        PROPERTY(!text_contains(result, "${teardown.name}"));
        PROPERTY(text_contains(written, "${") || text_equal(result, written));
    }
    json *expanded = NULL;
    if (document != NULL && scope_expand_tree(arena, &scope, document, &expanded, &err))
        PROPERTY(json_count(expanded) == json_count(document));
}

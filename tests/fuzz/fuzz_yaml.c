/* YAML. A refusal names file and line, and whatever is accepted is valid JSON. */
#include "base/format/yaml.h"
#include "tests/fuzz/target.h"

static void read_as(struct arena *arena, const char *text, enum yaml_scalars scalars)
{
    struct yaml_documents documents = {0};
    struct error err = {0};
    if (!yaml_parse_all(arena, (struct yaml_source){"f", text, scalars}, &documents, &err)) {
        PROPERTY(names_file_and_line(&err, "f"));
        return;
    }
    FOR_EACH (document, documents) {
        json *again = NULL;
        const char *printed = json_print(arena, *document);
        PROPERTY(yaml_line(*document) > 0);
        PROPERTY(json_parse(arena, printed, strlen(printed), &again, &err));
    }
}

void fuzz(struct arena *arena, const char *text, size_t length)
{
    (void)length;
    read_as(arena, text, YAML_TYPED);
    read_as(arena, text, YAML_AS_STRINGS);
}

#include "tests/fuzz/target.h"

#include <stdlib.h>

#include "base/format/yaml.h"

/* Declared here, so that lint needs no sanitizer headers. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
void __sanitizer_report_error_summary(const char *summary);
// NOLINTNEXTLINE(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA(arena);
    char *text = arena_alloc(arena, size + 1, 1);
    memcpy(text, data, size);
    fuzz(arena, text, size);
    return 0;
}

void property_failed(const char *property, const char *file, int line)
{
    SCOPED_ARENA(arena);
    /* Standard error is closed while fuzzing; the sanitizers keep a copy of it. */
    __sanitizer_report_error_summary(text_format(arena, "%s:%d: broken: %s", file, line, property));
    abort();
}

bool same_json(struct arena *arena, const json *left, const json *right)
{
    return text_equal(json_print(arena, left), json_print(arena, right));
}

bool names_file_and_line(const struct error *err, const char *file)
{
    const char *rest = err->message + strlen(file);
    if (!text_has_prefix(err->message, file) || *rest++ != ':' || *rest == '0')
        return false;
    const size_t digits = strspn(rest, "0123456789");
    return digits > 0 && text_has_prefix(rest + digits, ": ") && rest[digits + 2] != '\0';
}

const char *take_line(struct arena *arena, const char **text)
{
    const size_t length = strcspn(*text, "\n");
    const char *line = text_slice(arena, *text, length);
    *text += length + ((*text)[length] == '\n');
    return line;
}

json *document_or_null(struct arena *arena, const char *text)
{
    json *document = NULL;
    struct error err = {0};
    return yaml_parse(arena, (struct yaml_source){"f", text, YAML_TYPED}, &document, &err)
               ? document
               : NULL;
}

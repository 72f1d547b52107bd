#include "tests/support/examples.h"

#include <string.h>

#include "base/buffer.h"
#include "base/file.h"
#include "tests/support/controller_process.h"
#include "tests/support/objects.h"

const char *read_text(struct world *world, const char *path)
{
    const char *text = NULL;
    MUST(file_read(world->arena, path, YAML_MAX_BYTES, &text, &err));
    return text;
}

void grant_stated_rules(struct world *world, const char *text)
{
    const char *start = strstr(text, "\n# rbac:");
    assert_non_null(start);
    const char *end = strstr(start, "\napiVersion:");
    assert_non_null(end);
    const char *comment = text_slice(world->arena, start, (size_t)(end - start));
    const json *values = parse_yaml(world, text_replace(world->arena, comment, "\n# ", "\n"));
    SCOPED_BUFFER(settings);
    int index = 0;
    JSON_EACH (rule, json_at(values, "rbac.extraRules")) {
        JSON_EACH (list, rule)
            buffer_format(&settings, "rbac.extraRules[%d].%s={%s},", index, json_name(list),
                          strings_join(world->arena, json_strings(world->arena, list, ""), ","));
        index++;
    }
    use_chart_values(world, buffer_text(&settings));
}

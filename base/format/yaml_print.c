/* Printing a tree as a YAML document. */
#include "base/buffer.h"
#include "base/format/yaml.h"

#include <string.h>

static void blank_flaws(json *node)
{
    if (cJSON_IsRaw(node))
        node->type = cJSON_NULL;
    for (json *child = node->child; child != NULL; child = child->next)
        blank_flaws(child);
}

static bool needs_escape(unsigned code)
{
    return (code >= 0x7f && code <= 0x9f) || code == 0x2028 || code == 0x2029 || code == 0xfeff ||
           code == 0xfffe || code == 0xffff;
}

/* JSON is YAML, once the characters that YAML refuses or takes for a line break are escaped. */
char *yaml_print(struct arena *arena, const json *node)
{
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(out);
    json *copy = json_copy(scratch, node);
    blank_flaws(copy);
    buffer_add(&out, "---\n");
    for (const char *text = json_print(scratch, copy); *text != '\0';) {
        const size_t valid = text_utf8_length(text, strnlen(text, 4)),
                     length = valid > 0 ? valid : 1;
        unsigned code = (unsigned char)text[0] & (length == 1 ? 0xffU : 0x7fU >> length);
        for (size_t i = 1; i < length; i++)
            code = code << 6 | ((unsigned char)text[i] & 0x3fU);
        if (valid == 0 || needs_escape(code))
            buffer_format(&out, "\\U%08x", code);
        else
            buffer_append(&out, text, length);
        text += length;
    }
    buffer_add(&out, "\n");
    return buffer_finish(&out, arena);
}

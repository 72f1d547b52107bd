/* Where a snapshot comes from: a file, or the cluster. */
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/format/yaml.h"
#include "inspect/snapshot/snapshot.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The value of a \uXXXX at `text`, or 0. */
static unsigned long escaped_unit(const char *text)
{
    char digits[5] = {0};
    if (!text_has_prefix(text, "\\u") || strspn(text + 2, "0123456789abcdefABCDEF") < 4)
        return 0;
    memcpy(digits, text + 2, 4);
    return strtoul(digits, NULL, 16);
}

/* How many bytes at `text` spell a character that JSON allows in a string and that YAML refuses or
 * folds; 0 if they do not. */
static size_t awkward_character(const char *text, unsigned long *character)
{
    const unsigned long high = escaped_unit(text);
    if (high >> 10 == 0x36 && escaped_unit(text + 6) >> 10 == 0x37) {
        *character = 0x10000 + ((high & 0x3ff) << 10) + (escaped_unit(text + 6) & 0x3ff);
        return 12;
    }
    const size_t length = text_utf8_length(text, strnlen(text, 3));
    *character = (unsigned char)text[0] & (length > 1 ? 0x7fU >> length : 0x7fU);
    for (size_t i = 1; i < length; i++)
        *character = *character << 6 | ((unsigned char)text[i] & 0x3fU);
    const bool awkward = (*character >= 0x7f && *character <= 0x9f) || *character == 0x2028 ||
                         *character == 0x2029 || *character >= 0xfffe;
    return awkward ? length : 0;
}

/* JSON is read as YAML too, because only that reader knows lines and refuses a repeated key. */
static const char *respell_json(struct arena *arena, const char *text)
{
    SCOPED_BUFFER(result);
    while (*text != '\0') {
        unsigned long character = 0;
        size_t length = awkward_character(text, &character);
        if (length > 0) {
            buffer_append(&result, text_format(arena, "\\U%08lx", character), 10);
        } else {
            length = text_has_prefix(text, "\\\\") ? 2 : 1;
            buffer_append(&result, text, length);
        }
        text += length;
    }
    return buffer_finish(&result, arena);
}

static bool read_snapshot(struct arena *arena, const char *path, struct snapshot *snapshot,
                          struct error *err)
{
    const char *text = NULL;
    json *document = NULL;
    if (!file_read(arena, text_equal(path, "-") ? "/dev/stdin" : path, YAML_MAX_BYTES, &text, err))
        return false;
    if (text_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    if (text[strspn(text, " \t\r\n")] == '{')
        text = respell_json(arena, text);
    if (!yaml_parse(arena, (struct yaml_source){path, text, YAML_TYPED}, &document, err))
        return false;
    if (document == NULL)
        return FAIL(err, ERROR_INVALID, "%s:1: the file holds no snapshot", path);
    return snapshot_decode(arena, document, snapshot, err) ||
           FAIL(err, ERROR_INVALID, "%s:%s", path, err->message);
}

static bool answers_to(struct arena *arena, const struct snapshot *snapshot, const char *name)
{
    const struct record *record = snapshot->record;
    return text_equal(name, snapshot->key) ||
           strings_contain(text_split(arena, snapshot->key, '/'), name) ||
           target_has_id(&snapshot->survey.target, name, strlen(name)) ||
           (record != NULL &&
            (text_equal(name, record->name) || target_has_id(&record->target, name, strlen(name))));
}

bool snapshot_obtain(const struct context *ctx, const struct site_options *options,
                     const char *name, const char *file, struct snapshot **snapshot,
                     struct error *err)
{
    struct arena *arena = ctx->arena;
    if (!text_is_empty(file)) {
        *snapshot = ARENA_NEW(arena, struct snapshot);
        return read_snapshot(arena, file, *snapshot, err) &&
               (name == NULL || answers_to(arena, *snapshot, name) ||
                FAIL(err, ERROR_INVALID, "%s is a snapshot of %s, not of %s", file,
                     (*snapshot)->key, name));
    }
    if (name == NULL)
        return FAIL(err, ERROR_INVALID, "name a cluster, or give --from FILE");
    struct site *site = NULL;
    struct named_cluster named;
    if (!site_open(ctx, options, &site, err) || !site_find(site, name, &named, err))
        return false;
    *snapshot = snapshot_take(site, named);
    return !context_is_cancelled(site->ctx) || FAIL(err, ERROR_CANCELLED, "interrupted");
}

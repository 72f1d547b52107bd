#include "kubeclient/page.h"

#include <string.h>

#include "base/buffer.h"

struct span {
    size_t start, end;
};

/* The position of the quote that closes the string opened at `start`, or `length`. */
static size_t closing_quote(const char *text, size_t length, size_t start)
{
    for (size_t i = start + 1; i < length; i++) {
        if (text[i] == '"')
            return i;
        if (text[i] == '\\')
            i++;
    }
    return length;
}

/* Only counts brackets. The JSON parser later checks both the array and what surrounds it. */
static bool find_items(const char *text, size_t length, struct span *items)
{
    static const char name[] = "\"items\"";
    long depth = 0;
    bool named = false;
    *items = (struct span){0};
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"') {
            size_t end = closing_quote(text, length, i);
            if (depth == 1)
                named = end < length && end + 1 - i == strlen(name) &&
                        memcmp(text + i, name, strlen(name)) == 0;
            i = end;
        } else if (text[i] == '[' || text[i] == '{') {
            if (++depth == 2 && named && text[i] == '[')
                items->start = i;
        } else if (text[i] == ']' || text[i] == '}') {
            if (--depth == 1 && items->start != 0) {
                items->end = i + 1;
                return true;
            }
        }
    }
    return false;
}

static bool read_metadata(const json *list, struct kube_page *page, struct error *err)
{
    return json_read_string(list, "metadata.resourceVersion", JSON_REQUIRED, &page->version, err) &&
           json_read_string(list, "metadata.continue", JSON_OPTIONAL, &page->continue_token, err);
}

bool kube_page_open(struct arena *arena, const char *text, size_t length, struct kube_page *page,
                    struct error *err)
{
    SCOPED_BUFFER(envelope);
    struct span items;
    bool has_items = find_items(text, length, &items);
    if (has_items) {
        buffer_append(&envelope, text, items.start);
        buffer_add(&envelope, "[]");
        buffer_append(&envelope, text + items.end, length - items.end);
    } else {
        buffer_append(&envelope, text, length);
    }
    json *list;
    if (!json_parse(arena, buffer_text(&envelope), envelope.length, &list, err) ||
        !read_metadata(list, page, err))
        return WRAP(err, "the reply is not a Kubernetes list");
    if (has_items)
        return json_elements_open(&page->items, text + items.start, items.end - items.start, err);

    /* The API server writes an empty list of metadata, and only that, with null for its items. */
    if (json_at(list, "items") == NULL &&
        text_equal(json_string(list, "kind"), "PartialObjectMetadataList"))
        return json_elements_open(&page->items, "[]", 2, err);
    return FAIL(err, ERROR_MALFORMED, "the reply is not a Kubernetes list: it has no items");
}

#include "kubeclient/internal.h"

#include <string.h>

#include "base/buffer.h"

struct span {
    size_t start, end;
};

/* Only counts brackets. The JSON parser later checks both the array and what surrounds it. */
static bool find_items(const char *text, size_t length, struct span *items)
{
    static const char name[] = "\"items\"";
    struct json_reader reader = {.next = text, .end = text + length};
    *items = (struct span){0};
    for (bool named = false; json_reader_next(&reader);) {
        if (items->start != 0 && reader.depth == 1) {
            items->end = (size_t)(reader.next - text);
            return true;
        }
        if (*reader.token == '"' && reader.depth == 1)
            named = strncmp(reader.token, name, strlen(name)) == 0;
        else if (*reader.token == '[' && reader.depth == 2 && named)
            items->start = (size_t)(reader.token - text);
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

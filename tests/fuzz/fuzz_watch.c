/* Watch streams and list pages. How a stream is cut into reads never changes its lines. */
#include "kubeclient/internal.h"
#include "kubeclient/watch.h"
#include "tests/fuzz/target.h"

static const char *frame(struct arena *arena, const char *text, size_t length, size_t piece)
{
    SCOPED_BUFFER(stream);
    SCOPED_BUFFER(lines);
    struct watch_framing framing = {0};
    for (size_t at = 0; at < length; at += piece) {
        buffer_append(&stream, text + at, piece < length - at ? piece : length - at);
        const char *line = NULL;
        for (size_t size = 0; watch_next_line(&framing, &stream, &line, &size);) {
            PROPERTY(size > 0 && memchr(line, '\n', size) == NULL);
            buffer_format(&lines, "%zu %.*s\n", size, (int)size, line);
            struct watch_event event = {0};
            struct error err = {0};
            millis pause = 0;
            if (watch_event_parse(arena, line, size, &event, &pause, &err))
                PROPERTY(json_is_object(event.object) && !text_is_empty(event.version));
            PROPERTY(pause >= 0 && pause <= HOURS(1));
        }
    }
    return buffer_finish(&lines, arena);
}

static void read_page(struct arena *arena, const char *text, size_t length)
{
    struct kube_page page;
    struct error err = {0};
    if (!kube_page_open(arena, text, length, &page, &err))
        return;
    PROPERTY(!text_is_empty(page.version));
    json *items = json_new_array(arena), *item = NULL, *whole = NULL;
    do {
        if (!json_elements_next(&page.items, arena, &item, &err))
            return;
        if (item != NULL)
            json_append_copy(items, item);
    } while (item != NULL);
    if (json_parse(arena, text, length, &whole, &err))
        PROPERTY(json_count(items) == json_count(json_member(whole, "items")));
}

void fuzz(struct arena *arena, const char *text, size_t length)
{
    PROPERTY(
        text_equal(frame(arena, text, length, length), frame(arena, text, length, 1 + length % 7)));
    read_page(arena, text, length);
}

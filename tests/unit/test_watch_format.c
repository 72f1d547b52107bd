#include <string.h>

#include "kubeclient/internal.h"
#include "kubeclient/watch.h"
#include "tests/support/check.h"

static void lines_are_the_same_however_the_stream_is_cut(void **state)
{
    (void)state;
    const char text[] = "one\n\n \r\ntwo two\nthree\nrest";
    for (size_t chunk = 1; chunk < sizeof(text); chunk++) {
        SCOPED_BUFFER(stream);
        SCOPED_BUFFER(seen);
        struct watch_framing framing = {0};
        for (size_t at = 0; at < strlen(text); at += chunk) {
            buffer_append(&stream, text + at, strnlen(text + at, chunk));
            const char *line;
            size_t length;
            while (watch_next_line(&framing, &stream, &line, &length))
                buffer_format(&seen, "<%.*s>", (int)length, line);
        }
        assert_string_equal(buffer_text(&seen), "<one><two two><three>");
        assert_string_equal(buffer_text(&stream), "rest");
    }
}

/* These read ' as ". */
static struct error event_error(const char *text, millis *retry_after)
{
    SCOPED_ARENA(arena);
    const char *line = text_replace(arena, text, "'", "\"");
    struct watch_event event;
    struct error err = {0};
    assert_false(watch_event_parse(arena, line, strlen(line), &event, retry_after, &err));
    return err;
}

static const char *page_names(struct arena *arena, const char *quoted)
{
    const char *text = text_replace(arena, quoted, "'", "\""), *names = "";
    struct kube_page page;
    struct error err = {0};
    json *item;
    if (kube_page_open(arena, text, strlen(text), &page, &err)) {
        while (json_elements_next(&page.items, arena, &item, &err)) {
            if (item == NULL)
                return text_format(arena, "%s@%s", names, page.version);
            names = text_format(arena, "%s%s", names, json_string(item, "n"));
        }
    }
    assert_int_equal(err.kind, ERROR_MALFORMED);
    return "malformed";
}

static void an_error_event_fails_like_its_status(void **state)
{
    (void)state;
    millis pause = 0;
    struct error err = event_error(
        "{'type':'ERROR','object':{'kind':'Status','code':410,'message':'too old'}}", &pause);
    assert_int_equal(err.kind, ERROR_EXPIRED);
    assert_contains(err.message, "too old");
    err = event_error("{'type':'ERROR','object':{'kind':'Status','reason':'Gone'}}", &pause);
    assert_int_equal(err.kind, ERROR_EXPIRED);
    err = event_error(
        "{'type':'ERROR','object':{'kind':'Status','code':429,'details':{'retryAfterSeconds':7}}}",
        &pause);
    assert_int_equal(err.http_status, 429);
    assert_int_equal(pause, SECONDS(7));
}

static void a_broken_event_is_refused_without_being_quoted(void **state)
{
    (void)state;
    const char *const lines[] = {
        "<html>hunter2</html>",
        "null",
        "{'type':'ADDED','object':{'hunter2",
        "{'type':'ADDED','object':['hunter2']}",
        "{'type':'ADDED','object':{'metadata':{'name':'a'}}}",
        "{'type':'ADDED','object':{'metadata':{'resourceVersion':'1'}}}",
        "{'type':'hunter2','object':{'metadata':{'name':'a','resourceVersion':'1'}}}",
        "{'type':'ERROR','object':{'code':500,'message':'hunter2'}}",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct error err = event_error(lines[i], &(millis){0});
        assert_int_equal(err.kind, ERROR_MALFORMED);
        assert_lacks(err.message, "hunter2");
    }
}

static void a_page_yields_its_own_items_wherever_they_stand(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(page_names(arena, "{'items':[{'n':'a]\\''},{'n':'b','items':[1]}],"
                                          "'metadata':{'resourceVersion':'7'}}"),
                        "a]\"b@7");
    assert_string_equal(page_names(arena, "{'kind':'items','x':[{'n':'x'}],'metadata':{'items':[],"
                                          "'resourceVersion':'7'}, 'items' : [ {'n':'a'} ]}"),
                        "a@7");
}

static void a_broken_page_never_reads_as_empty(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *const pages[] = {
        "",
        "null",
        "[]",
        "<html></html>",
        "{'items':[]}",
        "{'metadata':{'resourceVersion':'7'}}",
        "{'metadata':{'resourceVersion':'7'},'items':null}",
        "{'metadata':{'resourceVersion':'7'},'items':{}}",
        "{'metadata':{'resourceVersion':'7'},'items':[{'n':'a'},",
        "{'metadata':{'resourceVersion':'7'},'items':[{'n':'a'}}}",
        "{'metadata':{'resourceVersion':'7','continue':1},'items':[]}",
    };
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        assert_string_equal(page_names(arena, pages[i]), "malformed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_the_same_however_the_stream_is_cut),
        cmocka_unit_test(an_error_event_fails_like_its_status),
        cmocka_unit_test(a_broken_event_is_refused_without_being_quoted),
        cmocka_unit_test(a_page_yields_its_own_items_wherever_they_stand),
        cmocka_unit_test(a_broken_page_never_reads_as_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

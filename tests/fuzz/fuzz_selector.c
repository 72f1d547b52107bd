/* Label selectors. What is sent to the server has the terms that were written. */
#include "kubeclient/selector.h"
#include "tests/fuzz/target.h"

void fuzz(struct arena *arena, const char *text, size_t length)
{
    (void)length;
    struct selector selector = {0}, again = {0};
    struct error err = {0};
    if (!selector_parse(arena, text, &selector, &err) || !selector_check(selector, &err))
        return;
    const char *sent = selector_format(arena, selector);
    PROPERTY(selector_parse(arena, sent, &again, &err) && selector_check(again, &err));
    PROPERTY(again.count == selector.count && text_equal(selector_format(arena, again), sent));

    json *labels = json_new_object(arena);
    PROPERTY(selector_requires_a_label(selector) == !selector_matches(selector, labels));
    FOR_EACH (term, selector) {
        json_put_string(labels, term->key, term->values.count > 0 ? term->values.items[0] : "");
        PROPERTY(selector_matches(selector, labels) == selector_matches(again, labels));
    }
}

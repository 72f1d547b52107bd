/* JSON, its element walker and metal-api's types. The walker agrees with the parser, and what
 * was decoded survives being encoded. */
#include "metalclient/metal.h"
#include "tests/fuzz/target.h"

/* NULL if `value` is none of metal-api's types. */
static json *recode(struct arena *arena, const json *value)
{
    struct metal_ip ip;
    struct metal_network network;
    struct metal_machine machine;
    struct error err = {0};
    json *object = json_new_object(arena);
    if (metal_ip_decode(arena, value, &ip, &err)) {
        PROPERTY(ip.tags.count == json_count(json_member(value, "tags")));
        metal_ip_encode(&ip, object);
    } else if (json_member(value, "allocation") != NULL) {
        if (!metal_machine_decode(arena, value, &machine, &err))
            return NULL;
        PROPERTY(machine.tags.count == json_count(json_member(value, "tags")));
        metal_machine_encode(&machine, object);
    } else if (metal_network_decode(arena, value, &network, &err)) {
        int64_t used = 0;
        PROPERTY(network.labels.count == json_count(json_member(value, "labels")));
        PROPERTY(!metal_network_addresses_in_use(&network, &used) || used >= 0);
        metal_network_encode(&network, object);
    } else {
        return NULL;
    }
    return object;
}

static json *walk(struct arena *arena, const char *text, size_t length)
{
    struct json_reader elements;
    struct error err = {0};
    json *list = json_new_array(arena), *element = NULL;
    if (!json_elements_open(&elements, text, length, &err))
        return NULL;
    while (json_elements_next(&elements, arena, &element, &err)) {
        if (element == NULL)
            return list;
        json_append_copy(list, element);
        const json *once = recode(arena, element);
        if (once != NULL && json_member(element, "allocation") == NULL)
            PROPERTY(recode(arena, once) != NULL);
    }
    return NULL;
}

void fuzz(struct arena *arena, const char *text, size_t length)
{
    json *value = NULL, *again = NULL;
    struct error err = {0};
    const json *walked = walk(arena, text, length);
    const char *flaw = NULL;
    const bool is_whole = json_salvage(arena, text, length, &again, &flaw, &err) && flaw == NULL;
    PROPERTY(json_parse(arena, text, length, &value, &err) == is_whole);
    /* The walker does not count the outer list as a level, so more is opaque to the parser. */
    struct json_reader tokens = {.next = text, .end = text + length};
    while (json_reader_next(&tokens))
        if (tokens.depth > JSON_MAX_DEPTH)
            return;
    if (!is_whole) {
        PROPERTY(walked == NULL);
        return;
    }
    PROPERTY((walked != NULL) == json_is_array(value));
    PROPERTY(walked == NULL || same_json(arena, walked, value));
    const char *printed = json_print_pretty(arena, value);
    PROPERTY(json_parse(arena, printed, strlen(printed), &again, &err));
    PROPERTY(json_count(again) == json_count(value));
}

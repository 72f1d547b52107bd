#include "metalclient/plain_ip.h"

#include <string.h>

struct span {
    const char *start;
    size_t length;
};

static bool take(struct json_reader *reader, char wanted)
{
    if ((reader->next == reader->end || *reader->next != wanted) &&
        json_reader_peek(reader) != wanted)
        return false;
    reader->next++;
    return true;
}

/* Only ASCII without escapes, which is valid and stands for itself. */
static bool take_string(struct json_reader *reader, struct span *span)
{
    if (!take(reader, '"'))
        return false;
    const char *c = reader->next, *end = reader->end;
    while (c < end && (signed char)*c >= ' ' && *c != '"' && *c != '\\')
        c++;
    if (c == end || *c != '"')
        return false;
    *span = (struct span){reader->next, (size_t)(c - reader->next)};
    reader->next = c + 1;
    return true;
}

static bool take_null(struct json_reader *reader)
{
    if (json_reader_peek(reader) != 'n' || reader->end - reader->next < 4 ||
        memcmp(reader->next, "null", 4) != 0)
        return false;
    reader->next += 4;
    return true;
}

static bool take_text(struct json_reader *reader, struct plain_ip *row, const char **text)
{
    struct span span;
    if (!take_string(reader, &span) || span.length >= sizeof row->text - row->used)
        return false;
    *text = memcpy(row->text + row->used, span.start, span.length);
    row->used += span.length;
    row->text[row->used++] = '\0';
    return true;
}

static bool take_tags(struct json_reader *reader, struct plain_ip *row)
{
    struct strings *tags = &row->ip.tags;
    if (tags->items != NULL)
        return false;
    tags->items = row->tags;
    if (!take(reader, '['))
        return take_null(reader);
    if (take(reader, ']'))
        return true;
    do {
        if (tags->count == COUNT_OF(row->tags) ||
            !take_text(reader, row, &row->tags[tags->count++]))
            return false;
    } while (take(reader, ','));
    return take(reader, ']');
}

#define IS(span, name) \
    ((span).length == sizeof(name) - 1 && memcmp((span).start, name, sizeof(name) - 1) == 0)

bool plain_ip_read(struct json_reader *reader, struct plain_ip *row)
{
    struct metal_ip *ip = &row->ip;
    const char *type = NULL, *created = NULL;
    *ip = (struct metal_ip){0};
    row->used = 0;
    if (!take(reader, '{'))
        return false;
    do {
        struct span name, ignored;
        if (!take_string(reader, &name) || !take(reader, ':'))
            return false;
        const char **field = IS(name, "ipaddress")        ? &ip->address
                             : IS(name, "allocationuuid") ? &ip->allocation_uuid
                             : IS(name, "name")           ? &ip->name
                             : IS(name, "networkid")      ? &ip->network_id
                             : IS(name, "projectid")      ? &ip->project_id
                             : IS(name, "type")           ? &type
                             : IS(name, "created")        ? &created
                                                          : NULL;
        if (!(field != NULL      ? *field == NULL && take_text(reader, row, field)
              : IS(name, "tags") ? take_tags(reader, row)
                                 : take_null(reader) || take_string(reader, &ignored)))
            return false;
    } while (take(reader, ','));
    ip->allocation_uuid = text_or(ip->allocation_uuid, "");
    ip->name = text_or(ip->name, "");
    ip->is_static = text_equal(type, "static");
    ip->created = metal_creation_time(text_or(created, ""));
    return take(reader, '}') && !text_is_empty(ip->address) && !text_is_empty(ip->network_id) &&
           !text_is_empty(ip->project_id) && (ip->is_static || text_equal(type, "ephemeral"));
}

#include "metalclient/rows.h"

#define LEAST_PART ((size_t)64 << 10)

static bool refuse(const struct metal_rows *rows, const char *why, struct error *err)
{
    error_set(err, ERROR_MALFORMED, "%s", why);
    return metal_reject(rows->call, err);
}

static bool check_length(const struct metal_rows *rows, size_t length, struct error *err)
{
    if (length <= METAL_ROW_LIMIT)
        return true;
    error_set(err, ERROR_MALFORMED, "a row is longer than the limit of %zu bytes", METAL_ROW_LIMIT);
    return metal_reject(rows->call, err);
}

/* An unfinished row is scanned again from its start, so each time twice as much is awaited. */
static bool receive(struct metal_rows *rows, struct error *err)
{
    const size_t unread = (size_t)(rows->reader.end - rows->reader.next);
    if (!check_length(rows, unread, err) ||
        !metal_receive(rows->call, rows->part.length - unread, 2 * unread + LEAST_PART, &rows->part,
                       err))
        return false;
    rows->reader.next = rows->part.text;
    rows->reader.end = rows->part.text + rows->part.length;
    return true;
}

/* Passes over white space, until there is something else or the reply has ended. */
static bool await_token(struct metal_rows *rows, struct error *err)
{
    while (json_reader_peek(&rows->reader) < 0 && !rows->part.is_last)
        if (!receive(rows, err))
            return false;
    return true;
}

static bool begin(struct metal_rows *rows, struct error *err)
{
    rows->has_begun = true;
    if (!receive(rows, err) || !await_token(rows, err))
        return false;
    if (json_reader_peek(&rows->reader) != '[')
        return refuse(rows, "not a JSON list", err);
    json_reader_next(&rows->reader);
    if (!await_token(rows, err))
        return false;
    rows->has_ended = json_reader_peek(&rows->reader) == ']' && json_reader_next(&rows->reader);
    return true;
}

/* Moves past the next row and the token that ends it, if both have come. */
static bool split(struct json_reader *reader, struct plain_ip *plain, struct metal_row *row)
{
    struct json_reader ahead = *reader;
    row->is_plain = plain != NULL && plain_ip_read(&ahead, plain) &&
                    (json_reader_peek(&ahead) == ',' || json_reader_peek(&ahead) == ']');
    if (!row->is_plain)
        ahead = *reader;
    do {
        if (!json_reader_next(&ahead))
            return false;
    } while (ahead.depth > 1 || (ahead.depth == 1 && *ahead.token != ','));
    row->text = reader->next;
    row->length = (size_t)(ahead.token - reader->next);
    *reader = ahead;
    return true;
}

bool metal_rows_next(struct metal_rows *rows, struct plain_ip *plain, struct metal_row *row,
                     struct error *err)
{
    *row = (struct metal_row){0};
    if ((!rows->has_begun && !begin(rows, err)) || !await_token(rows, err))
        return false;
    if (rows->has_ended)
        return json_reader_peek(&rows->reader) < 0 ||
               refuse(rows, "not valid JSON: text after the list", err);
    while (!split(&rows->reader, plain, row)) {
        if (rows->part.is_last)
            return refuse(rows, "not valid JSON: the list is cut off", err);
        if (!receive(rows, err))
            return false;
    }
    if (*rows->reader.token == '}')
        return refuse(rows, "not valid JSON: unexpected text", err);
    rows->has_ended = *rows->reader.token == ']';
    return check_length(rows, row->length, err);
}

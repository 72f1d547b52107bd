#include "cmd/kubectl-teardown/view/output.h"

#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"

#define COLUMN_GAP 3

static bool takes_colour(FILE *out)
{
    return text_is_empty(getenv("NO_COLOR")) && !text_equal(getenv("TERM"), "dumb") &&
           isatty(fileno(out));
}

void print_line(FILE *out, enum colour colour, const char *format, ...)
{
    static const char *const codes[] = {
        [COLOUR_BOLD] = "1",     [COLOUR_DIM] = "2",  [COLOUR_GOOD] = "32",
        [COLOUR_WARNING] = "33", [COLOUR_BAD] = "31",
    };
    SCOPED_ARENA(arena);
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    arena_adopt(arena, must_have(length < 0 ? NULL : text), free);

    if (colour != COLOUR_NONE && takes_colour(out))
        fprintf(out, "\033[%sm%s\033[0m\n", codes[colour], text_printable(arena, text));
    else
        fprintf(out, "%s\n", text_printable(arena, text));
}

void print_warnings(struct strings warnings)
{
    FOR_EACH (warning, warnings)
        print_line(stderr, COLOUR_WARNING, "Warning: %s", *warning);
}

struct row {
    enum colour colour;
    struct strings cells;
};

struct table {
    struct arena *arena;
    size_t *widths, column_count;
    struct {
        VECTOR_OF(struct row);
    } rows;
};

struct table *table_new(struct arena *arena, struct strings headings)
{
    struct table *table = ARENA_NEW(arena, struct table);
    table->arena = arena;
    table->column_count = headings.count;
    table->widths = arena_alloc(arena, headings.count, sizeof(size_t));
    table_add(table, COLOUR_BOLD, headings);
    return table;
}

static const char *cell_text(struct arena *arena, struct strings cells, size_t column)
{
    return text_printable(arena,
                          text_or(column < cells.count ? cells.items[column] : "", "<none>"));
}

void table_make_room(struct table *table, struct strings cells)
{
    SCOPED_ARENA(arena);
    for (size_t column = 0; column < table->column_count; column++) {
        const size_t width = text_width(cell_text(arena, cells, column));
        if (width > table->widths[column])
            table->widths[column] = width;
    }
}

void table_add(struct table *table, enum colour colour, struct strings cells)
{
    table_make_room(table, cells);
    VECTOR_PUSH(table->arena, table->rows, (struct row){colour, strings_copy(table->arena, cells)});
}

void table_print_row(const struct table *table, enum colour colour, struct strings cells, FILE *out)
{
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(line);
    for (size_t column = 0; column < table->column_count; column++) {
        const char *cell = cell_text(arena, cells, column);
        const size_t padding = table->widths[column] - text_width(cell) + COLUMN_GAP;
        buffer_format(&line, "%s%*s", cell, column + 1 < table->column_count ? (int)padding : 0,
                      "");
    }
    print_line(out, colour, "%s", buffer_text(&line));
}

void table_print(const struct table *table, FILE *out)
{
    FOR_EACH (row, table->rows)
        table_print_row(table, row->colour, row->cells, out);
}

void table_flush(struct table *table, FILE *out)
{
    table_print(table, out);
    table->rows.count = 0;
}

void print_status(const char *line)
{
    SCOPED_ARENA(arena);
    if (isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb"))
        fprintf(stderr, "\r\033[K%s", text_shorten(arena, text_printable(arena, line), 78));
}

/* Byte by byte, so that a cancellation ends the wait and later lines stay unread. */
static const char *read_answer(const struct context *ctx)
{
    char answer[64];
    struct pollfd sources[] = {
        {.fd = STDIN_FILENO, .events = POLLIN},
        {.fd = cancellation_descriptor(ctx->cancellation), .events = POLLIN},
    };
    size_t length = 0;
    while (length < sizeof(answer)) {
        if (poll(sources, COUNT_OF(sources), -1) < 0 || context_is_cancelled(ctx))
            return "";
        if (read(STDIN_FILENO, &answer[length], 1) != 1 || answer[length] == '\n')
            return text_trim(ctx->arena, text_slice(ctx->arena, answer, length));
        length++;
    }
    return "";
}

bool output_confirm(const struct invocation *invocation, const char *question, struct error *err)
{
    if (invocation->yes)
        return true;
    fprintf(stderr, "%s [y/N] ", text_printable(invocation->ctx.arena, question));
    const char *answer = read_answer(&invocation->ctx);
    if (!isatty(STDIN_FILENO) || context_is_cancelled(&invocation->ctx))
        fputc('\n', stderr);
    return strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0 ||
           FAIL(err, ERROR_CANCELLED, "not confirmed; answer yes, or pass --yes");
}

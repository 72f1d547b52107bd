#include "base/format/csv.h"

#include <string.h>
#include <strings.h>

#define SEPARATORS ",;\t"
#define ABSENT SIZE_MAX

static bool looks_like_a_formula(const char *cell)
{
    const char first = cell[strspn(cell, " \t\r\n")];
    return first != '\0' && strchr("=+-@", first) != NULL;
}

void csv_add_row(struct buffer *out, struct strings cells)
{
    SCOPED_ARENA(arena);
    FOR_EACH (given, cells) {
        const char *cell = text_or(*given, "");
        const char *quote = strpbrk(cell, SEPARATORS "\"\r\n") != NULL ? "\"" : "";
        buffer_add(out, given == cells.items ? "" : ",");
        buffer_add(out, quote);
        buffer_add(out, looks_like_a_formula(cell) ? "'" : "");
        buffer_add(out, quote[0] != '\0' ? text_replace(arena, cell, "\"", "\"\"") : cell);
        buffer_add(out, quote);
    }
    buffer_add(out, "\n");
}

struct scanner {
    const char *next;
    char separator;
    int line;
};

static void pass_line_end(struct scanner *scanner)
{
    scanner->next += scanner->next[0] == '\r';
    scanner->next += scanner->next[0] == '\n';
    scanner->line++;
}

static bool scan_quoted(struct scanner *scanner, struct buffer *cell)
{
    for (scanner->next++; *scanner->next != '\0'; scanner->next++) {
        if (*scanner->next == '"' && *++scanner->next != '"')
            return true;
        scanner->line += *scanner->next == '\n';
        buffer_append(cell, scanner->next, 1);
    }
    return false;
}

/* False if a quote is never closed. */
static bool scan_row(struct scanner *scanner, struct arena *arena, struct strings *cells)
{
    const char ends[] = {scanner->separator, '\r', '\n', '\0'};
    for (;; scanner->next++) {
        SCOPED_BUFFER(cell);
        scanner->next += strspn(scanner->next, " ");
        if (*scanner->next == '"' && !scan_quoted(scanner, &cell))
            return false;
        const size_t length = strcspn(scanner->next, ends);
        buffer_append(&cell, scanner->next, length);
        scanner->next += length;
        const char *text =
            text_trim(arena, text_replace(arena, buffer_text(&cell), "\xC2\xA0", " "));
        VECTOR_PUSH(arena, *cells, text + (text[0] == '\'' && looks_like_a_formula(text + 1)));
        if (*scanner->next != scanner->separator)
            break;
    }
    pass_line_end(scanner);
    return true;
}

static size_t position_of(struct strings cells, const char *name, size_t from)
{
    for (size_t i = from; i < cells.count; i++)
        if (strcasecmp(cells.items[i], name) == 0)
            return i;
    return ABSENT;
}

/* Leaves the scanner behind the header. The error names what the likeliest line lacks. */
static bool find_header(struct scanner *scanner, struct arena *arena, struct strings required,
                        struct strings *header, struct error *err)
{
    size_t fewest = required.count - 1;
    error_set(err, ERROR_INVALID, "no line names the columns %s",
              strings_join(arena, required, ", "));
    for (; *scanner->next != '\0'; pass_line_end(scanner)) {
        SCOPED_ARENA(scratch);
        const char *line = text_slice(scratch, scanner->next, strcspn(scanner->next, "\r\n"));
        scanner->next += strlen(line);
        for (const char *separator = SEPARATORS; *separator != '\0'; separator++) {
            struct strings cells = {0}, missing = {0};
            if (!scan_row(&(struct scanner){line, *separator, 0}, scratch, &cells))
                continue;
            FOR_EACH (name, required)
                if (position_of(cells, *name, 0) == ABSENT)
                    strings_add(scratch, &missing, *name);
            if (missing.count == 0) {
                *header = strings_copy(arena, cells);
                scanner->separator = *separator;
                pass_line_end(scanner);
                return true;
            }
            if (missing.count < fewest) {
                fewest = missing.count;
                error_set(err, ERROR_INVALID, "line %d: the header lacks the column %s",
                          scanner->line, strings_join(scratch, missing, ", "));
            }
        }
    }
    return false;
}

static bool read_row(struct scanner *scanner, struct arena *arena, struct strings header,
                     struct strings columns, struct csv_rows *rows, struct error *err)
{
    SCOPED_ARENA(scratch);
    struct csv_row row = {.line = scanner->line};
    struct strings cells = {0};
    bool is_empty = true, repeats_header = true;
    if (!scan_row(scanner, scratch, &cells))
        return FAIL(err, ERROR_INVALID, "line %d: a quote is never closed", row.line);
    FOR_EACH (name, columns) {
        const size_t at = position_of(header, *name, 0);
        const char *cell = at < cells.count ? cells.items[at] : "";
        is_empty &= text_is_empty(cell);
        repeats_header &= at == ABSENT || strcasecmp(cell, *name) == 0;
        VECTOR_PUSH(arena, row.cells, text_copy(arena, cell));
    }
    if (!is_empty && !repeats_header)
        VECTOR_PUSH(arena, *rows, row);
    return true;
}

bool csv_read(struct arena *arena, const char *text, struct strings columns, size_t required,
              struct csv_rows *rows, struct error *err)
{
    struct scanner scanner = {.next = text, .line = 1};
    struct strings header = {0};
    if (!find_header(&scanner, arena, (struct strings){.items = columns.items, .count = required},
                     &header, err))
        return false;
    FOR_EACH (name, columns) {
        const size_t at = position_of(header, *name, 0);
        if (at != ABSENT && position_of(header, *name, at + 1) != ABSENT)
            return FAIL(err, ERROR_INVALID, "line %d: the header has the column %s twice",
                        scanner.line - 1, *name);
    }
    while (*scanner.next != '\0')
        if (!read_row(&scanner, arena, header, columns, rows, err))
            return false;
    return true;
}

#include "kubeclient/selector.h"

#include <string.h>

#include "base/buffer.h"
#include "kubeclient/names.h"

#define SPACE " \t\r\n"

struct scanner {
    struct arena *arena;
    const char *start, *next;
};

static void skip_space(struct scanner *scanner)
{
    scanner->next += strspn(scanner->next, SPACE);
}

static bool take(struct scanner *scanner, const char *sign)
{
    skip_space(scanner);
    if (strncmp(scanner->next, sign, strlen(sign)) != 0)
        return false;
    scanner->next += strlen(sign);
    return true;
}

/* May be empty. */
static const char *take_word(struct scanner *scanner)
{
    skip_space(scanner);
    const size_t length = strcspn(scanner->next, SPACE ",()=!<>");
    scanner->next += length;
    return text_slice(scanner->arena, scanner->next - length, length);
}

static bool expected(const struct scanner *scanner, const char *what, struct error *err)
{
    return FAIL(err, ERROR_INVALID, "expected %s at character %td", what,
                scanner->next - scanner->start + 1);
}

static bool parse_set(struct scanner *scanner, struct strings *values, struct error *err)
{
    if (!take(scanner, "("))
        return expected(scanner, "\"(\"", err);
    do {
        const char *value = take_word(scanner);
        if (text_is_empty(value))
            return expected(scanner, "a value", err);
        VECTOR_PUSH(scanner->arena, *values, value);
    } while (take(scanner, ","));
    return take(scanner, ")") || expected(scanner, "\",\" or \")\"", err);
}

static bool parse_term(struct scanner *scanner, struct selector_term *term, struct error *err)
{
    term->test = take(scanner, "!") ? SELECTOR_ABSENT : SELECTOR_EXISTS;
    term->key = take_word(scanner);
    if (text_is_empty(term->key))
        return expected(scanner, "a label's key", err);
    skip_space(scanner);
    if (term->test == SELECTOR_ABSENT || *scanner->next == ',' || *scanner->next == '\0')
        return true;

    const bool differs = take(scanner, "!=");
    if (differs || take(scanner, "==") || take(scanner, "=")) {
        term->test = differs ? SELECTOR_NOT_IN : SELECTOR_IN;
        VECTOR_PUSH(scanner->arena, term->values, take_word(scanner));
        return true;
    }
    const struct scanner before = *scanner;
    const char *word = take_word(scanner);
    if (!text_equal(word, "in") && !text_equal(word, "notin"))
        return expected(&before, "=, !=, in or notin", err);
    term->test = text_equal(word, "in") ? SELECTOR_IN : SELECTOR_NOT_IN;
    return parse_set(scanner, &term->values, err);
}

bool selector_parse(struct arena *arena, const char *text, struct selector *selector,
                    struct error *err)
{
    text = text_or(text, "");
    struct scanner scanner = {arena, text, text};
    *selector = (struct selector){0};
    skip_space(&scanner);
    if (*scanner.next == '\0')
        return true;
    do {
        struct selector_term term = {0};
        if (!parse_term(&scanner, &term, err))
            return false;
        VECTOR_PUSH(arena, *selector, term);
    } while (take(&scanner, ","));
    return *scanner.next == '\0' || expected(&scanner, "\",\"", err);
}

bool selector_check(struct selector selector, struct error *err)
{
    SCOPED_ARENA(scratch);
    FOR_EACH (term, selector) {
        if (!name_is_label_key(term->key))
            return FAIL(err, ERROR_INVALID, "\"%s\" cannot be a label's key",
                        text_printable(scratch, term->key));
        FOR_EACH (value, term->values)
            if (!name_is_label_value(*value))
                return FAIL(err, ERROR_INVALID,
                            "\"%s\" cannot be a label's value, which has at most 63 letters, "
                            "digits, \"-\", \"_\" and \".\"",
                            text_printable(scratch, *value));
    }
    return true;
}

char *selector_format(struct arena *arena, struct selector selector)
{
    SCOPED_BUFFER(text);
    FOR_EACH (term, selector) {
        const bool negated = term->test == SELECTOR_NOT_IN;
        buffer_format(&text, "%s%s%s", term == selector.items ? "" : ",",
                      term->test == SELECTOR_ABSENT ? "!" : "", term->key);
        if (term->values.count == 1)
            buffer_format(&text, "%s%s", negated ? "!=" : "=", term->values.items[0]);
        else if (term->values.count > 1)
            buffer_format(&text, " %s (%s)", negated ? "notin" : "in",
                          strings_join(arena, term->values, ","));
    }
    return buffer_finish(&text, arena);
}

static bool is_positive(const struct selector_term *term)
{
    return term->test == SELECTOR_IN || term->test == SELECTOR_EXISTS;
}

bool selector_matches(struct selector selector, const json *labels)
{
    FOR_EACH (term, selector) {
        const json *label = json_member(labels, term->key);
        const bool found =
            json_is_string(label) &&
            (term->values.count == 0 || strings_contain(term->values, json_string(label, "")));
        if (found != is_positive(term))
            return false;
    }
    return true;
}

bool selector_requires_a_label(struct selector selector)
{
    FOR_EACH (term, selector)
        if (is_positive(term))
            return true;
    return false;
}

struct strings selector_required_values(struct arena *arena, struct selector selector)
{
    struct strings values = {0};
    FOR_EACH (term, selector)
        if (term->test == SELECTOR_IN && term->values.count == 1)
            strings_add(arena, &values, term->values.items[0]);
    return values;
}

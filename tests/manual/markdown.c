#include <string.h>

#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/metal-teardown/options.h"
#include "tests/manual/pages.h"

#define OPENING "<!-- make manual: "
#define CLOSING "<!-- end -->"

static const char *code(struct arena *arena, const char *text)
{
    return text_is_empty(text) ? "" : text_format(arena, "`%s`", text);
}

static void add_row(struct arena *arena, struct buffer *out, struct strings cells)
{
    FOR_EACH (cell, cells)
        buffer_format(out, "| %s%s", text_replace(arena, *cell, "|", "\\|"),
                      text_is_empty(*cell) ? "" : " ");
    buffer_add(out, "|\n");
}

static void add_flag(struct arena *arena, struct buffer *out, const struct flag *flag,
                     const char *verbs)
{
    struct strings cells = STRINGS(code(arena, flag_spelling(arena, flag)),
                                   code(arena, flag_default(arena, flag)), flag->help, verbs);
    cells.count -= verbs == NULL;
    add_row(arena, out, cells);
}

static void add_verbs(struct arena *arena, struct buffer *out)
{
    const struct verbs verbs = verbs_all();
    buffer_add(out, "| Verb | Does |\n|---|---|\n");
    FOR_EACH (verb, verbs)
        add_row(arena, out, STRINGS(code(arena, verb_usage(arena, *verb)), (*verb)->summary));
}

static void add_verb_flags(struct arena *arena, struct buffer *out)
{
    const struct plugin_flags flags = plugin_flags_of(arena, false);
    buffer_add(out, "| Flag | Default | Means | Verbs |\n|---|---|---|---|\n");
    FOR_EACH (entry, flags)
        add_flag(arena, out, &entry->flag, code(arena, strings_join(arena, entry->verbs, "`, `")));
}

static void add_global_flags(struct arena *arena, struct buffer *out)
{
    const struct plugin_flags flags = plugin_flags_of(arena, true);
    buffer_add(out, "| Flag | Default | Means |\n|---|---|---|\n");
    FOR_EACH (entry, flags)
        add_flag(arena, out, &entry->flag, NULL);
}

static void add_controller_flags(struct arena *arena, struct buffer *out)
{
    const struct flags flags = options_flags(arena);
    buffer_add(out, "| Flag | Default | Means |\n|---|---|---|\n");
    FOR_EACH (flag, flags)
        add_flag(arena, out, flag, NULL);
}

static bool add_table(struct arena *arena, const char *marker, struct buffer *out,
                      struct error *err)
{
    static const struct {
        const char *marker;
        void (*add)(struct arena *arena, struct buffer *out);
    } tables[] = {
        {OPENING "verbs -->", add_verbs},
        {OPENING "verb flags -->", add_verb_flags},
        {OPENING "global flags -->", add_global_flags},
        {OPENING "controller flags -->", add_controller_flags},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (text_equal(marker, tables[i].marker)) {
            buffer_format(out, "%s\n\n", marker);
            tables[i].add(arena, out);
            buffer_add(out, "\n" CLOSING);
            return true;
        }
    return FAIL(err, ERROR_INVALID, "%s names no table", marker);
}

bool markdown_refresh(struct arena *arena, const char *page, struct buffer *out, struct error *err)
{
    if (!text_contains(page, OPENING))
        return FAIL(err, ERROR_INVALID, "it has no generated table");
    for (const char *start; (start = strstr(page, OPENING)) != NULL;) {
        const char *marker = text_slice(arena, start, strcspn(start, "\n"));
        const char *end = strstr(start + 1, "<!--");
        if (!text_has_prefix(end, CLOSING))
            return FAIL(err, ERROR_INVALID, "%s lacks its " CLOSING, marker);
        buffer_append(out, page, (size_t)(start - page));
        if (!add_table(arena, marker, out, err))
            return false;
        page = end + strlen(CLOSING);
    }
    buffer_add(out, page);
    return true;
}

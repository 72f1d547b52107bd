#include "cmd/kubectl-teardown/help.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "tests/manual/pages.h"

/* Commands must survive being pasted, so no hyphen or quote may turn typographic. */
static const char *escaped(struct arena *arena, const char *text)
{
    static const char *const escapes[][2] = {
        {"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"},
    };
    for (size_t i = 0; i < COUNT_OF(escapes); i++)
        text = text_replace(arena, text, escapes[i][0], escapes[i][1]);
    return text[0] == '.' ? text_format(arena, "\\&%s", text) : text;
}

static void add_lines(struct arena *arena, struct buffer *out, const char *text,
                      const char *separator)
{
    const struct strings lines = text_split(arena, text, '\n');
    FOR_EACH (line, lines)
        buffer_format(out, "%s%s\n", line == lines.items ? "" : separator, escaped(arena, *line));
}

static void add_description(struct arena *arena, struct buffer *out, const char *description,
                            const char *examples)
{
    add_lines(arena, out, description, ".PP\n");
    buffer_add(out, ".PP\n.RS 2\n.EX\n");
    add_lines(arena, out, examples, "");
    buffer_add(out, ".EE\n.RE\n");
}

static void add_flags(struct arena *arena, struct buffer *out, bool every_verb)
{
    const struct plugin_flags flags = plugin_flags_of(arena, every_verb);
    FOR_EACH (entry, flags) {
        const char *initial = flag_default(arena, &entry->flag);
        buffer_format(out, ".TP\n\\fB%s\\fR\n%s\n",
                      escaped(arena, flag_spelling(arena, &entry->flag)),
                      escaped(arena, entry->flag.help));
        if (!text_is_empty(initial))
            buffer_format(out, "The default is %s.\n", escaped(arena, initial));
        if (!every_verb)
            buffer_format(out, ".br\nVerbs: %s.\n", strings_join(arena, entry->verbs, ", "));
    }
}

static void add_environment(struct arena *arena, struct buffer *out)
{
    static const char *const variables[][2] = {
        {"KUBECONFIG", "As for kubectl."},
        {"METAL_API_URL, METAL_API_HMAC, METAL_API_HMAC_AUTH_TYPE, METAL_API_TOKEN",
         "Your own credentials for metal-api, for when no shoot's Secret can be read, and for "
         "whois, orphans, audit and apply. They go to that URL and nowhere else."},
        {"METALCTL_*", "Without METAL_API_URL, your own credentials come from metalctl's "
                       "environment and config file."},
        {"NO_COLOR", "Turns colour off. Colour is only ever used on a terminal."},
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        buffer_format(out, ".TP\n\\fB%s\\fR\n%s\n", variables[i][0],
                      escaped(arena, variables[i][1]));
}

void man_page_write(struct arena *arena, struct buffer *out)
{
    const struct verbs verbs = verbs_all();
    buffer_format(out,
                  ".\\\" Written by `make manual` from the plugin's tables. Do not edit.\n"
                  ".TH KUBECTL\\-TEARDOWN 1 \"\" metal\\-teardown\n"
                  ".SH NAME\nkubectl\\-teardown \\- %s\n"
                  ".SH SYNOPSIS\n.B kubectl teardown\n.I VERB\n"
                  ".RI [ ARGUMENT ...]\n.RI [ FLAG ...]\n.SH DESCRIPTION\n",
                  escaped(arena, help_overview.summary));
    add_description(arena, out, help_overview.description, help_overview.examples);
    buffer_add(out, ".SH VERBS\n");
    FOR_EACH (verb, verbs) {
        buffer_format(out, ".SS \"%s\"\n", escaped(arena, verb_usage(arena, *verb)));
        add_description(arena, out, (*verb)->description, (*verb)->examples);
    }
    buffer_add(out, ".SH FLAGS OF SOME VERBS\n");
    add_flags(arena, out, false);
    buffer_add(out, ".SH FLAGS OF EVERY VERB\n");
    add_flags(arena, out, true);
    buffer_add(out, ".SH ENVIRONMENT\n");
    add_environment(arena, out);
    buffer_format(out, ".SH EXIT STATUS\n%s\n.SH SEE ALSO\n.BR kubectl (1)\n",
                  escaped(arena, help_overview.exit_status));
}

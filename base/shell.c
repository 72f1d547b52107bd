#include "base/shell.h"

#include <ctype.h>
#include <string.h>

static bool is_bare_word(const char *word)
{
    for (const char *next = word; *next != '\0'; next++)
        if (!isalnum((unsigned char)*next) && strchr("_-./:=,@%+", *next) == NULL)
            return false;
    return word[0] != '\0' && word[0] != '='; /* zsh expands =word */
}

static const char *shell_word(struct arena *arena, const char *word)
{
    if (is_bare_word(word))
        return word;
    if (text_equal(text_printable(arena, word), word))
        return text_format(arena, "'%s'", text_replace(arena, word, "'", "'\\''"));
    /* Inside $'...' the shell turns \xNN back into the byte that may not be shown. */
    const char *escaped =
        text_replace(arena, text_replace(arena, word, "\\", "\\\\"), "'", "\\x27");
    return text_format(arena, "$'%s'", text_printable(arena, escaped));
}

char *shell_command(struct arena *arena, struct strings words)
{
    struct strings quoted = {0};
    FOR_EACH (word, words)
        VECTOR_PUSH(arena, quoted, shell_word(arena, text_or(*word, "")));
    return strings_join(arena, quoted, " ");
}

#include <stdlib.h>
#include <string.h>

#include "cmd/kubectl-teardown/command_line.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "tests/manual/pages.h"

static struct plugin_flag *entry_for(struct arena *arena, struct plugin_flags *all,
                                     const struct flag *flag)
{
    FOR_EACH (entry, *all)
        if (text_equal(entry->flag.name, flag->name) && text_equal(entry->flag.help, flag->help))
            return entry;
    VECTOR_PUSH(arena, *all, (struct plugin_flag){.flag = *flag});
    return &all->items[all->count - 1];
}

static int compare(const void *left, const void *right)
{
    const struct plugin_flag *one = left, *other = right;
    const int order = strcmp(one->flag.name, other->flag.name);
    return order != 0 ? order : strcmp(one->flag.help, other->flag.help);
}

struct plugin_flags plugin_flags_of(struct arena *arena, bool every_verb)
{
    const struct verbs verbs = verbs_all();
    struct command_line *defaults = ARENA_NEW(arena, struct command_line);
    struct plugin_flags all = {0}, chosen = {0};
    FOR_EACH (verb, verbs) {
        const struct flags flags =
            command_line_flags(arena, defaults, (*verb)->flag_groups | FLAGS_CLUSTER);
        FOR_EACH (flag, flags)
            strings_add(arena, &entry_for(arena, &all, flag)->verbs, (*verb)->name);
    }
    FOR_EACH (entry, all)
        if ((entry->verbs.count == verbs.count) == every_verb)
            VECTOR_PUSH(arena, chosen, *entry);
    if (chosen.count > 1)
        qsort(chosen.items, chosen.count, sizeof(struct plugin_flag), compare);
    return chosen;
}

const char *verb_usage(struct arena *arena, const struct verb *verb)
{
    return text_trim(arena, text_format(arena, "%s %s", verb->name, text_or(verb->operands, "")));
}

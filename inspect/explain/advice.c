#include "inspect/explain/advice.h"

#include "base/shell.h"

struct filling {
    struct arena *arena;
    const struct advice_scope *scope;
    const struct blocker *blocker;
    struct strings words;
};

/* Quoting does not stop a name from being read as an option, and one with control characters
 * cannot be printed as it is. No command is better than a different one. */
static bool add_value(struct filling *filling, const char *value)
{
    if (text_is_empty(value) || text_has_prefix(value, "-") || text_has_control(value))
        return false;
    VECTOR_PUSH(filling->arena, filling->words, value);
    return true;
}

/* From "kind/namespace/name" or "kind/name". */
static bool add_object(struct filling *filling, const char *path)
{
    const struct strings parts = text_split(filling->arena, path, '/');
    if (parts.count < 2 || parts.count > 3 || !add_value(filling, parts.items[0]) ||
        !add_value(filling, parts.items[parts.count - 1]))
        return false;
    if (parts.count == 2)
        return true;
    VECTOR_PUSH(filling->arena, filling->words, "-n");
    return add_value(filling, parts.items[1]);
}

static bool add_object_of_kind(struct filling *filling, const char *kind, const char *key)
{
    return !text_is_empty(kind) && !text_is_empty(key) &&
           add_object(filling, text_format(filling->arena, "%s/%s", kind, key));
}

static const char *health_url(struct arena *arena, const char *endpoint)
{
    /* An endpoint with user information is refused, and its password must not be shown. */
    if (!text_has_prefix(endpoint, "http") || text_contains(endpoint, "@"))
        return NULL;
    return text_format(arena, "%s%sv1/health", endpoint, text_has_suffix(endpoint, "/") ? "" : "/");
}

static bool expand(struct filling *filling, const char *word)
{
    const struct advice_scope *scope = filling->scope;
    const struct blocker *blocker = filling->blocker;
    const struct source_ref *source = &scope->target->source;
    const struct {
        const char *name, *value;
    } values[] = {
        {"{cluster}", scope->cluster},
        {"{resource}", blocker->resource},
        {"{holder}", blocker->holder},
        {"{freeable}", scope->holder_has_machine_tag ? NULL : blocker->holder},
        {"{skipped}", target_skip(scope->target, blocker->holder) != NULL ? blocker->holder : NULL},
        {"{record}", scope->record},
        {"{skipper}", scope->skipper},
        {"{machine}", scope->machine},
        {"{firewall}", scope->firewall},
        {"{health}", health_url(filling->arena, scope->target->endpoint)},
        {"{namespace}", source->namespace},
        {"{project}", scope->target->project_id},
        {"{reason}", cause_name(blocker->cause)},
    };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (text_equal(word, values[i].name))
            return add_value(filling, values[i].value);
    if (text_equal(word, "{object}"))
        return add_object(filling, blocker->resource);
    if (text_has_suffix(word, "/{holder}"))
        return add_object_of_kind(filling, text_split(filling->arena, word, '/').items[0],
                                  blocker->holder);
    if (text_equal(word, "{source}"))
        return add_object_of_kind(filling, source->kind, scope->cluster);
    VECTOR_PUSH(filling->arena, filling->words, word);
    return true;
}

/* NULL if a value is missing. */
static const char *fill(struct filling filling, const char *command)
{
    const struct strings words = text_split(filling.arena, command, ' ');
    const bool is_plugin = text_has_prefix(command, "teardown ");
    const bool is_kubectl = text_has_prefix(command, "kubectl ");
    const bool is_garden = text_has_prefix(command, "garden ");
    for (size_t i = is_plugin || is_kubectl || is_garden ? 1 : 0; i < words.count; i++)
        if (!expand(&filling, words.items[i]))
            return NULL;
    if (is_plugin)
        return plugin_command(filling.arena, filling.scope->site, filling.words);
    if (is_kubectl)
        return kubectl_command(filling.arena, filling.scope->site, filling.words);
    if (is_garden)
        return kubectl_command_elsewhere(filling.arena, filling.scope->site, filling.words);
    return shell_command(filling.arena, filling.words);
}

static bool applies(const struct suggestion_template *step, const struct advice_scope *scope)
{
    const bool may_be_in_use = scope->is_live || scope->id_is_ambiguous;
    return ((step->traits & SUGGESTION_IN_OUR_TURN) == 0 || scope->is_our_turn) &&
           ((step->traits & SUGGESTION_DESTROYS) == 0 || !may_be_in_use) &&
           ((step->traits & SUGGESTION_IF_LOCKED) == 0 ||
            (scope->machine_is_locked && !may_be_in_use));
}

static struct suggestions fill_steps(struct filling filling, const struct advice_template *template)
{
    struct suggestions steps = {0};
    for (size_t i = 0; i < MOST_SUGGESTIONS && template->steps[i].command != NULL; i++) {
        const struct suggestion_template *step = &template->steps[i];
        if (!applies(step, filling.scope))
            continue;
        const char *command = fill(filling, step->command);
        if (command != NULL)
            VECTOR_PUSH(filling.arena, steps,
                        (struct suggestion){step->purpose, command,
                                            (step->traits & SUGGESTION_DESTROYS) != 0});
    }
    return steps;
}

/* Whether it would pass in the course of the provider's own work. */
static bool waits_for_provider(const struct blocker *blocker)
{
    return blocker->cause == CAUSE_PROVIDER_HOLD || blocker->cause == CAUSE_OBJECT_REMAINS ||
           blocker->cause == CAUSE_NAMESPACE_TERMINATING ||
           (blocker->cause == CAUSE_MACHINE_ALLOCATED && text_is_empty(blocker->resource));
}

/* The way out is the stopper's, so nothing is destroyed to cure a symptom. */
static struct advice behind_stopper(struct arena *arena, const struct blocker *stopper,
                                    struct suggestions steps)
{
    struct advice advice = {.waiting =
                                text_format(arena, "the deletion cannot end until [%s] is mended",
                                            cause_name(stopper->cause))};
    FOR_EACH (step, steps)
        if (!step->is_destructive)
            VECTOR_PUSH(arena, advice.steps, *step);
    return advice;
}

struct advice advice_for_blocker(struct arena *arena, const struct advice_scope *scope,
                                 const struct blocker *blocker)
{
    const struct advice_template *template = advice_template_for(arena, scope, blocker);
    const struct filling filling = {.arena = arena, .scope = scope, .blocker = blocker};
    const bool is_denied = scope->step != NULL && blocker->cause == CAUSE_MISSING_RIGHT;
    const struct strings rules = is_denied ? scope->step_rules : (struct strings){0};
    const struct suggestions steps = fill_steps(filling, template);
    if (scope->stopper != NULL && waits_for_provider(blocker))
        return behind_stopper(arena, scope->stopper, steps);
    return (struct advice){cause_may_pass(blocker->cause), template->waiting, steps, rules};
}

struct suggestions advice_for_leftover(struct arena *arena, const struct advice_scope *scope,
                                       enum item_kind kind, const char *id)
{
    const struct blocker leftover = {.resource = id};
    return fill_steps((struct filling){.arena = arena, .scope = scope, .blocker = &leftover},
                      advice_template_for_leftover(kind));
}

struct suggestions advice_for_record(struct arena *arena, const struct advice_scope *scope,
                                     const struct record *record)
{
    const struct blocker none = {0};
    struct advice_scope of_record = *scope;
    of_record.record = record->name;
    if (!status_needs_follow_up(&record->state))
        return (struct suggestions){0};
    return fill_steps((struct filling){.arena = arena, .scope = &of_record, .blocker = &none},
                      advice_template_for_record(record));
}

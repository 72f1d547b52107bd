#include "cmd/kubectl-teardown/command_line.h"

#include <string.h>

#include "base/shell.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "inspect/roster.h"
#include "inspect/typed_name.h"

/* The numbers are kubectl's. */
enum directive {
    DIRECTIVE_FILES = 0,
    DIRECTIVE_NO_FILES = 4,
};

/* Bash splits --flag=value at the "=", so the words are taken from the line itself. */
static const char bash_script[] =
    "# bash completion for kubectl-teardown\n"
    "_kubectl_teardown() {\n"
    "    local line=${COMP_LINE:0:COMP_POINT} words answer\n"
    "    read -ra words <<<\"$line\"\n"
    "    [[ $line == *[[:space:]] ]] && words+=('')\n"
    "    words=(\"${words[@]/#\\~\\//$HOME/}\")\n"
    "    COMPREPLY=()\n"
    "    while IFS=$'\\t' read -r answer _; do\n"
    "        case $answer in\n"
    "        :0) compopt -o default 2>/dev/null ;;\n"
    "        :*) ;;\n"
    "        *) COMPREPLY+=(\"$answer\") ;;\n"
    "        esac\n"
    "    done < <(\"${words[0]}\" " COMPLETE_REQUEST " \"${words[@]:1}\" 2>/dev/null)\n"
    "}\n"
    "complete -F _kubectl_teardown kubectl-teardown\n";

static const char zsh_script[] = "#compdef kubectl-teardown\n"
                                 "_kubectl-teardown() {\n"
                                 "    local -a typed answers\n"
                                 "    typed=(\"${(@Q)words[1,CURRENT]}\")\n"
                                 "    typed=(\"${(@)typed/#\\~\\//$HOME/}\")\n"
                                 "    answers=(\"${(@f)$(\"$typed[1]\" " COMPLETE_REQUEST
                                 " \"${(@)typed[2,-1]}\" 2>/dev/null)}\")\n"
                                 "    compset -P '--[a-z-]#='\n"
                                 "    if [[ $answers[-1] == :0 ]]; then\n"
                                 "        _files\n"
                                 "    else\n"
                                 "        answers=(\"${(@)answers[1,-2]/$'\\t'/:}\")\n"
                                 "        _describe kubectl-teardown answers\n"
                                 "    fi\n"
                                 "}\n"
                                 "if [[ $funcstack[1] == _kubectl-teardown ]]; then\n"
                                 "    _kubectl-teardown \"$@\"\n"
                                 "else\n"
                                 "    compdef _kubectl-teardown kubectl-teardown\n"
                                 "fi\n";

static const char kubectl_script[] = "#!/bin/sh\n"
                                     "# kubectl runs this to complete `kubectl teardown`.\n"
                                     "exec kubectl-teardown " COMPLETE_REQUEST " \"$@\"\n";

static void offer(const char *typed, const char *word, const char *description)
{
    if (text_has_prefix(word, typed))
        printf("%s%s%s\n", word, text_is_empty(description) ? "" : "\t", text_or(description, ""));
}

/* A name is typed into a shell as it is offered, so an odd one is left out. */
static void offer_all(const char *typed, struct strings words)
{
    SCOPED_ARENA(arena);
    FOR_EACH (word, words)
        if (text_equal(shell_command(arena, STRINGS(*word)), *word))
            offer(typed, *word, NULL);
}

static void offer_verbs(const char *typed)
{
    const struct verbs verbs = verbs_all();
    FOR_EACH (verb, verbs)
        offer(typed, (*verb)->name, (*verb)->summary);
}

static void offer_flags(struct arena *arena, const struct verb *verb, const char *typed)
{
    struct command_line unused;
    const struct flags flags =
        command_line_flags(arena, &unused, verb != NULL ? verb->flag_groups : FLAGS_CLUSTER);
    FOR_EACH (flag, flags)
        offer(typed, text_format(arena, "--%s", flag->name), flag->help);
}

static struct roster roster_or_none(const struct invocation *invocation)
{
    struct site *site = NULL;
    return site_open(&invocation->ctx, &invocation->site, &site, &(struct error){0})
               ? roster_take(site)
               : (struct roster){0};
}

static void offer_clusters(const struct invocation *invocation, const char *typed)
{
    struct arena *arena = invocation->ctx.arena;
    const struct roster roster =
        roster_in_namespace(arena, roster_or_none(invocation), invocation->site.namespace);
    struct strings names = {0};
    FOR_EACH (entry, roster) {
        const struct strings typed_names = typed_names_of(arena, entry, entry_kind(entry), typed);
        strings_add(arena, &names, entry->short_name);
        FOR_EACH (name, typed_names)
            strings_add(arena, &names, *name);
    }
    offer_all(typed, names);
}

static struct strings values_of(const char *flag, const struct verb *verb,
                                const struct invocation *invocation)
{
    struct arena *arena = invocation->ctx.arena;
    if (text_equal(flag, "output"))
        return output_format_names(verb != NULL ? verb->flag_groups : 0);
    if (strings_contain(STRINGS("context", "site", "garden"), flag))
        return kube_config_names(arena, invocation->site.kubeconfig).contexts;
    if (text_equal(flag, "cluster"))
        return kube_config_names(arena, invocation->site.kubeconfig).clusters;
    if (text_equal(flag, "user"))
        return kube_config_names(arena, invocation->site.kubeconfig).users;
    struct strings namespaces = {0};
    const struct roster roster =
        text_equal(flag, "namespace") ? roster_or_none(invocation) : (struct roster){0};
    FOR_EACH (entry, roster)
        strings_add(arena, &namespaces, entry->namespace);
    return namespaces;
}

static enum directive offer_values(const char *flag, const struct verb *verb,
                                   const struct invocation *invocation, const char *typed)
{
    if (text_equal(flag, "for"))
        offer_clusters(invocation, typed);
    offer_all(typed, values_of(flag, verb, invocation));
    const bool is_path =
        text_has_suffix(flag, "config") || text_has_suffix(flag, "-file") ||
        strings_contain(
            STRINGS("from", "certificate-authority", "client-certificate", "client-key"), flag);
    return is_path ? DIRECTIVE_FILES : DIRECTIVE_NO_FILES;
}

/* The flag that `word` spells, if it takes a value. */
static const struct flag *valued_flag(struct flags flags, const char *word)
{
    FOR_EACH (flag, flags) {
        const bool is_long = text_has_prefix(word, "--") && text_equal(word + 2, flag->name);
        const bool is_short = strlen(word) == 2 && word[0] == '-' && word[1] == flag->letter;
        if (flag->boolean == NULL && (is_long || is_short))
            return flag;
    }
    return NULL;
}

static void offer_operands(const struct verb *verb, const struct invocation *invocation,
                           const char *typed)
{
    if (verb == &verb_help)
        offer_verbs(typed);
    else if (verb == &verb_completion)
        offer_all(typed, STRINGS("bash", "zsh", "kubectl"));
    else if (text_contains(verb->operands, "CLUSTER"))
        offer_clusters(invocation, typed);
}

static enum directive answer(const struct context *ctx, struct strings before, const char *typed)
{
    struct arena *arena = ctx->arena;
    struct command_line line;
    const struct flags flags = command_line_flags(arena, &line, EVERY_FLAG_GROUP);
    const struct flag *flag =
        before.count > 0 ? valued_flag(flags, before.items[before.count - 1]) : NULL;
    const char *equals = strchr(typed, '=');
    if (flag != NULL) {
        before.count--;
    } else if (equals != NULL) {
        flag = valued_flag(flags, text_slice(arena, typed, (size_t)(equals - typed)));
        if (flag == NULL)
            return DIRECTIVE_NO_FILES;
        typed = equals + 1;
    }

    struct strings words = {0};
    const struct verb *verb = NULL;
    struct error ignored;
    if (!flags_parse(arena, flags, before, &words, &ignored) ||
        (words.count > 0 && !verbs_find(arena, words.items[0], &verb, &ignored)))
        return DIRECTIVE_NO_FILES;
    line.invocation.ctx = context_with_timeout(ctx, SECONDS(5));
    if (flag != NULL)
        return offer_values(flag->name, verb, &line.invocation, typed);
    if (typed[0] == '-')
        offer_flags(arena, verb, typed);
    else if (verb == NULL)
        offer_verbs(typed);
    else if (words.count == 1 && text_contains(verb->operands, "FILE"))
        return DIRECTIVE_FILES;
    else if (words.count == 1)
        offer_operands(verb, &line.invocation, typed);
    return DIRECTIVE_NO_FILES;
}

void completion_answer(const struct context *ctx, struct strings words)
{
    const char *typed = words.count > 0 ? words.items[--words.count] : "";
    printf(":%d\n", (int)answer(ctx, words, typed));
}

static enum exit_status run_completion(const struct invocation *invocation, struct error *err)
{
    const char *shell = invocation->operands.items[0];
    const char *script = text_equal(shell, "bash")      ? bash_script
                         : text_equal(shell, "zsh")     ? zsh_script
                         : text_equal(shell, "kubectl") ? kubectl_script
                                                        : NULL;
    if (script == NULL) {
        error_set(err, ERROR_INVALID, "\"%s\" is none of bash, zsh and kubectl", shell);
        return EXIT_USAGE;
    }
    fputs(script, stdout);
    return EXIT_FINE;
}

const struct verb verb_completion = {
    .name = "completion",
    .operands = "bash|zsh|kubectl",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Print a script for shell completion",
    .description = "Print a script that completes verbs, flags and cluster names. The bash and zsh "
                   "scripts complete `kubectl-teardown`. For `kubectl teardown`, kubectl runs an "
                   "executable named kubectl_complete-teardown from PATH, which is the third.",
    .examples = "# In this shell\nsource <(kubectl teardown completion bash)\n"
                "# For `kubectl teardown <TAB>`\n"
                "kubectl teardown completion kubectl > ~/bin/kubectl_complete-teardown\n"
                "chmod +x ~/bin/kubectl_complete-teardown\n",
    .run = run_completion,
};

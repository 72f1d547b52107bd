/* The plugin behaves as kubectl does: flags, help, completion and colour. */
#include <string.h>

#include "tests/support/harness.h"
#include "tests/support/home.h"
#include "tests/support/plugin.h"

static void assert_usage_error(struct world *world, const char *arguments, const char *message)
{
    const struct outcome outcome = run_plugin(world, arguments);
    assert_status(outcome, 2);
    assert_contains(outcome.errors, message);
    assert_contains(outcome.errors, "--help");
    assert_string_equal(outcome.output, "");
}

/* The words that completion offers, without their descriptions and the directive. */
static struct strings offered(struct world *world, struct strings request)
{
    const struct strings lines = text_split(world->arena, RUN_PLUGIN(world, request).output, '\n');
    struct strings words = {0};
    FOR_EACH (line, lines)
        if (**line != ':')
            strings_add(world->arena, &words,
                        text_slice(world->arena, *line, strcspn(*line, "\t")));
    return words;
}

static void assert_offers(struct world *world, struct strings request, const char *words)
{
    assert_string_equal(strings_join(world->arena, offered(world, request), " "), words);
}

static void a_wrong_command_line_is_a_usage_error_that_names_the_slip(struct world *world)
{
    assert_usage_error(world, "lsit", "did you mean \"list\"?");
    assert_usage_error(world, "xyzzy", "unknown verb \"xyzzy\"\n");
    assert_usage_error(world, "list --wacth", "did you mean --watch?");
    assert_usage_error(world, "list --yes", "unknown flag --yes for list");
    assert_usage_error(world, "list -o xml", "\"xml\" is none of");
    assert_usage_error(world, "list --context", "--context needs a value");
    assert_usage_error(world, "list alpha", "unexpected argument \"alpha\"");
    assert_usage_error(world, "whois", "whois needs IP|NETWORK");
    assert_usage_error(world, "whois x --metal-timeout=0s", "--metal-timeout must be more");
    assert_usage_error(world, "completion fish", "\"fish\" is none of");
    assert_usage_error(world, "\033[2J", "\\x1b[2J");
}

static void flags_stand_before_or_after_the_verb(struct world *world)
{
    const char *admin = cluster_file(world, "kubeconfig");
    const struct outcome outcome =
        RUN_PLUGIN(world, STRINGS("--kubeconfig", admin, "-o", "json", "list", "--all"),
                   .kubeconfig = "/nonexistent");
    assert_status(outcome, 0);
    assert_contains(outcome.output, "\"items\"");

    const struct outcome lost = run_plugin(world, "list --context=elsewhere");
    assert_status(lost, 1);
    assert_contains(lost.errors, "elsewhere");
    assert_string_equal(run_plugin(world, "--version").output,
                        "kubectl-teardown " METAL_TEARDOWN_VERSION "\n");
}

static void every_verb_has_help_with_examples_and_its_flags(struct world *world)
{
    const char *overview = run_plugin(world, "--help").output;
    const struct strings verbs = offered(world, STRINGS("__complete", ""));
    assert_true(strings_contain(verbs, "whois"));
    FOR_EACH (verb, verbs) {
        const struct outcome help = RUN_PLUGIN(world, STRINGS(*verb, "--help"));
        assert_status(help, 0);
        assert_contains(strstr(help.output, "Examples:"), TEXT(world, "teardown %s", *verb));
        assert_contains(overview, TEXT(world, "\n  %s ", *verb));
        const struct strings flags = offered(world, STRINGS("__complete", *verb, "--"));
        FOR_EACH (flag, flags)
            assert_contains(help.output, *flag);
    }
    assert_string_equal(run_plugin(world, "help list").output, run_plugin(world, "list -h").output);
}

static void completion_knows_verbs_flags_and_values(struct world *world)
{
    assert_offers(world, STRINGS("__complete", "--context", "list", "wh"), "whois");
    assert_offers(world, STRINGS("__complete", "list", "--w"), "--watch");
    assert_offers(world, STRINGS("__complete", "list", "-o", ""), "wide json yaml");
    assert_offers(world, STRINGS("__complete", "list", "--output=y"), "yaml");
    assert_string_equal(RUN_PLUGIN(world, STRINGS("__complete", "--kubeconfig", "")).output,
                        ":0\n");
}

static struct outcome run_shell(struct world *world, const char *shell, const char *script)
{
    const char *path = TEXT(world, "PATH=$(realpath %s):%s:$PATH", required_env("TEST_BIN"),
                            required_env("KUBEBUILDER_ASSETS"));
    const struct command command = {
        .path = shell,
        .arguments = STRINGS("-c", TEXT(world, "%s; %s", path, script)),
        .environment = STRINGS(TEXT(world, "KUBECONFIG=%s", cluster_file(world, "kubeconfig"))),
    };
    const struct outcome outcome = process_run(world->arena, command);
    assert_status(outcome, 0);
    return outcome;
}

static void bash_completes_a_cluster_name(struct world *world)
{
    const struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const struct outcome outcome =
        run_shell(world, "bash",
                  "source <(kubectl-teardown completion bash); "
                  "COMP_LINE='kubectl-teardown explain sh'; COMP_POINT=${#COMP_LINE}; "
                  "_kubectl_teardown; echo \"${COMPREPLY[@]}\"");
    assert_string_equal(outcome.output, TEXT(world, "%s\n", shoot->namespace));
}

/* zsh completes only in its line editor, so the line is typed into one. */
static void zsh_completes_a_verb_a_cluster_name_and_a_value(struct world *world)
{
    const struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const struct outcome outcome = run_shell(
        world, "zsh",
        "zmodload zsh/zpty; TERM=vt100 zpty shell zsh -f; "
        "zpty -w shell 'autoload compinit; compinit -uD; source <(kubectl-teardown completion "
        "zsh)'; "
        "zpty -w shell $'kubectl-teardown expl\\tsh\\t--output=j\\t\\C-Aprint -r got\\\\: '; "
        "zpty -r shell line '*got: *'$'\\n'; print -r ${line##*got: }");
    assert_contains(outcome.output,
                    TEXT(world, "kubectl-teardown explain %s --output=json", shoot->namespace));
}

static void kubectl_completes_through_the_plugin(struct world *world)
{
    const char *bin = home_new(world->arena).path;
    const struct outcome outcome =
        run_shell(world, "bash",
                  TEXT(world,
                       "PATH=%s:$PATH; file=%s/kubectl_complete-teardown; "
                       "kubectl teardown completion kubectl >$file && chmod +x $file && "
                       "kubectl __complete teardown wh",
                       bin, bin));
    assert_true(text_has_prefix(outcome.output, "whois\t"));
}

/* script(1) gives the command a pseudo-terminal. */
static const char *on_terminal(struct world *world, const char *command)
{
    return run_shell(world, "bash", TEXT(world, "script -qec '%s' /dev/null", command)).output;
}

static void colour_needs_a_terminal_and_yields_to_no_color(struct world *world)
{
    NEW_SHOOT(world, "alpha");
    assert_contains(on_terminal(world, "kubectl-teardown list -A"), "\033[1mCLUSTER");
    const char *plain = on_terminal(world, "NO_COLOR=1 kubectl-teardown list -A");
    assert_contains(plain, "CLUSTER");
    assert_lacks(plain, "\033");
    assert_lacks(on_terminal(world, "kubectl-teardown list -A -o json"), "\033");
    assert_lacks(run_plugin(world, "list -A").output, "\033");
}

static void output_that_cannot_be_written_is_an_error(struct world *world)
{
    const struct outcome outcome =
        run_shell(world, "bash", "kubectl-teardown --version >/dev/full; echo $?");
    assert_string_equal(outcome.output, "1\n");
    assert_contains(outcome.errors, "could not write");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_wrong_command_line_is_a_usage_error_that_names_the_slip),
        WORLD_TEST(flags_stand_before_or_after_the_verb),
        WORLD_TEST(every_verb_has_help_with_examples_and_its_flags),
        WORLD_TEST(completion_knows_verbs_flags_and_values),
        WORLD_TEST(bash_completes_a_cluster_name),
        WORLD_TEST(zsh_completes_a_verb_a_cluster_name_and_a_value),
        WORLD_TEST(colour_needs_a_terminal_and_yields_to_no_color),
        WORLD_TEST(output_that_cannot_be_written_is_an_error),
        WORLD_TEST(kubectl_completes_through_the_plugin),
    };
    return RUN_WORLD_TESTS(tests);
}

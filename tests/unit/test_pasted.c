/* What becomes of a pasted release: what is said of it, what a record keeps, and what is shown. */
#include <string.h>

#include "actuator/record/record.h"
#include "base/format/yaml.h"
#include "inspect/explain/explanation.h"
#include "inspect/review.h"
#include "policy/hooks/hook.h"
#include "policy/trim.h"
#include "tests/support/check.h"
#include "tests/support/home.h"
#include "tests/support/saved_snapshot.h"

#define HOOK(kind, rest)               \
    "---\napiVersion: v1\nkind: " kind \
    "\nmetadata: {name: h, annotations: {helm.sh/hook: pre-delete}}\n" rest "\n"
#define SECRET HOOK("Secret", "stringData: {a: hunter2}\ndata: {b: c3dvcmRmaXNo}")
#define ODD                                                                                       \
    "---\n{kind: Odd, a: &a 1, a: 2, b: *a, max: 9223372036854775807, c: !!binary aGk=, {d: 1}: " \
    "e, f: *none, g: {<<: null}}\n"

static const struct step_scope scope = {"alpha", "home", "id-1", "p", false};

static json *step_with(struct arena *arena, const char *manifests)
{
    json *definition = json_new_object(arena);
    json_set_string(definition, "name", "s");
    json_set_string(definition, "hooks.manifests", manifests);
    return definition;
}

static const json *trim(struct arena *arena, const char *manifests, json *memory)
{
    return step_trim(arena, step_with(arena, manifests), STEP_PRE_DELETE, false, &scope, memory);
}

static struct hooks hooks_of(struct arena *arena, const json *definition)
{
    struct step step;
    struct hooks hooks;
    MUST(step_read(definition, STEP_PRE_DELETE, false, &scope, &step, &err));
    MUST(hooks_read(arena, &(struct step_run){.step = &step, .scope = &scope, .identity = "i"},
                    &hooks, &err));
    return hooks;
}

static const char *check(struct arena *arena, const char *manifests, bool is_valid)
{
    json *policy = json_new_object(arena);
    json_set_string(policy, "apiVersion", "metal-teardown.dev/v1alpha1");
    json_set_string(policy, "kind", "TeardownPolicy");
    json_set_string(policy, "metadata.name", "p");
    json_append_copy(json_ensure_array(policy, "spec.preDelete"), step_with(arena, manifests));
    struct review review;
    const char *path = home_write(home_new(arena), "policy", json_print(arena, policy));
    assert_int_equal(review_policies(arena, path, NULL, &review, &(struct error){0}), is_valid);
    struct strings texts = {0};
    FOR_EACH (remark, review.remarks)
        strings_add(arena, &texts, remark->text);
    return strings_join(arena, texts, "\n");
}

static const char *release_of(struct arena *arena, int bytes)
{
    return text_format(arena, "%s---\n{kind: ConfigMap, data: {a: x%0*d}}\n", HOOK("Pod", "") ODD,
                       bytes, 0);
}

static void assert_no_secret(const char *text)
{
    assert_null(strstr(text, "hunter2"));
    assert_null(strstr(text, "c3dvcmRmaXNo"));
    assert_null(strstr(text, "swordfish"));
}

static void check_counts_what_is_ignored_and_warns_of_secrets_and_size(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_contains(check(arena, release_of(arena, 200000), true),
                    "1 hook; 2 other objects are ignored");
    assert_contains(check(arena, release_of(arena, 300000), true), "--server-side");
    assert_contains(check(arena, release_of(arena, 1600000), false), "helm template --show-only");
    const char *said = check(arena, SECRET, true);
    assert_contains(said, "Secret h: whoever may read this policy");
    assert_no_secret(said);
    assert_no_secret(check(arena, HOOK("Secret", "stringData: {a: '${teardown.hunter2'}"), false));
}

static void check_names_every_hook_that_it_cannot_read(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *said = check(arena, HOOK("Pod", "a: 1\na: 2") HOOK("Service", "b: 1\nb: 2"), false);
    assert_contains(said, "the key \"a\"");
    assert_contains(said, "the key \"b\"");
}

static void only_the_hooks_are_frozen_and_they_stay_the_same(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *manifests = text_format(
        arena, "%s%s", release_of(arena, 200000),
        HOOK("ConfigMap", "data: {a: 'yes', b: \"\\N\\L\\x7f\\0\\u00e9\\U0001F600\\n\", '<<': "
                          "'010'}\nn: [1.5, 9007199254740991, on]"));
    json *memory = json_new_object(arena);
    const json *frozen = trim(arena, manifests, memory);
    assert_in_range(strlen(json_print(arena, frozen)), 1, 1000);
    assert_int_equal(json_integer(memory, "ignored"), 2);
    const struct hooks kept = hooks_of(arena, frozen),
                       pasted = hooks_of(arena, step_with(arena, manifests));
    assert_int_equal(kept.count, 2);
    for (size_t i = 0; i < kept.count; i++)
        assert_string_equal(json_print(arena, kept.items[i].object),
                            json_print(arena, pasted.items[i].object));
}

static void an_invalid_step_is_frozen_as_its_reason(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *frozen = trim(arena, SECRET HOOK("Pod", "a: 1\na: 2"), json_new_object(arena));
    struct step step;
    struct error err;
    assert_false(step_read(frozen, STEP_PRE_DELETE, false, &scope, &step, &err));
    assert_contains(err.message, "hooks.manifests: line 12: the key \"a\"");
    assert_no_secret(json_print(arena, frozen));
}

/* As the release wrote it: with whole manifests, and messages as they came. */
static void add_old_step(json *status, const char *manifests, const char *message)
{
    json_remove(status, "steps");
    json *step = json_append_object(json_ensure_array(status, "steps"));
    json_set_string(step, "id", "p/s");
    json_set_string(step, "definition.name", "s");
    json_set_string(step, "definition.hooks.manifests", manifests);
    json_set_string(step, "message", message);
    json_set_string(step, "memory.lastFailure", message);
    json_set_string(status, "message", message);
    json_set_string(json_append_object(json_ensure_array(status, "blockers")), "message", message);
}

static const json *rewritten(struct arena *arena, enum teardown_phase phase, const char *manifests,
                             const char *message)
{
    json *object = json_new_object(arena);
    add_old_step(json_ensure_object(object, "status"), manifests, message);
    struct record record = record_decode(arena, object);
    record.state.phase = phase;
    return record_encode(arena, &record.target, &record.state);
}

static void only_an_open_record_keeps_a_secret(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *open = rewritten(arena, PHASE_POST_DELETE, SECRET, "");
    const struct hooks hooks = hooks_of(arena, json_at(open, "status.steps[0].definition"));
    assert_string_equal(json_string(hooks.items[0].object, "stringData.a"), "hunter2");
    const struct strings forms = STRINGS(
        SECRET, SECRET ODD, SECRET "---\n{unclosed", "{kind: Secret, data: {a: hunter2}, data: {}}",
        "{kind: List, items: [{kind: Secret, data: {a: hunter2}}]}",
        "kind: Secret\nstringData: {a: hunter2}\nkind: Job",
        "metadata: [{kind: Secret, data: {a: hunter2}}, {kind: Secret, data: {a: hunter2}}]",
        "{kind: SecretList, items: [{data: {a: hunter2}}]}",
        HOOK("Object", "spec: {manifest: {kind: Secret, data: {a: hunter2}}}"),
        "{kind: Secret, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: "
        "hunter2}}}");
    FOR_EACH (form, forms) {
        const json *ended = rewritten(arena, PHASE_DONE, *form, "");
        const struct record again = record_decode(arena, ended);
        assert_no_secret(json_print(arena, ended));
        assert_false(status_holds_secret(&again.state));
    }
}

static void an_old_snapshot_shows_no_secret(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *saved = saved_snapshot(arena);
    add_old_step(json_ensure_object(saved, "record.status"), SECRET, "log: hunter2 swordfish");
    add_old_step(json_ensure_object(saved, "survey.status"), SECRET, "denied: c3dvcmRmaXNo");
    struct snapshot snapshot;
    MUST(snapshot_decode(arena, saved, &snapshot, &err));
    const char *shown = json_print(arena, snapshot_encode(arena, &snapshot));
    assert_contains(shown, "log: *** ***");
    assert_no_secret(shown);
    const struct explanation explanation = {
        .snapshot = &snapshot, .target = &snapshot.record->target, .root.kind = "Cluster"};
    assert_no_secret(json_print(arena, explanation_encode(arena, &explanation)));
}

static void a_secret_is_hidden_line_by_line_and_where_it_was_cut(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct strings values = {0};
    hooks_find_secrets(
        arena,
        HOOK("Secret",
             "stringData: {a: \"user: a\\npass: hunter2\", b: 'swordfish@${teardown.name}'}"),
        &values);
    assert_string_equal(hooks_hide_secrets(arena, values, "user: a | pass: hunter2"), "*** | ***");
    assert_string_equal(hooks_hide_secrets(arena, values, "swordfish@alpha"), "***alpha");
    assert_string_equal(hooks_hide_secrets(arena, values, "...nter2 or swordf..."),
                        "...*** or ***...");
    assert_string_equal(hooks_hide_secrets(arena, values, "a swordfight"), "a swordfight");
}

static void freezing_does_not_swell_text_beyond_the_limit(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *letters = text_replace(arena, text_format(arena, "%060000d", 0), "0", "\xd0\xb6");
    const char *manifests =
        text_format(arena, "%sdata: {a: %s}\n%s", HOOK("ConfigMap", ""), letters, ODD);
    assert_int_equal(hooks_of(arena, trim(arena, manifests, json_new_object(arena))).count, 1);
}

static void no_message_of_a_record_steers_a_terminal(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *record = rewritten(arena, PHASE_RELEASING, "",
                                   "a\033b\xe2\x80"
                                   "\xae.\xe2\x80\x8f");
    const struct strings paths = STRINGS("message", "steps[0].message",
                                         "steps[0].memory.lastFailure", "blockers[0].message");
    FOR_EACH (path, paths)
        assert_string_equal(json_string(json_at(record, "status"), *path),
                            "a\\x1bb\\xe2\\x80\\xae.\\xe2\\x80\\x8f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(check_counts_what_is_ignored_and_warns_of_secrets_and_size),
        cmocka_unit_test(check_names_every_hook_that_it_cannot_read),
        cmocka_unit_test(only_the_hooks_are_frozen_and_they_stay_the_same),
        cmocka_unit_test(an_invalid_step_is_frozen_as_its_reason),
        cmocka_unit_test(only_an_open_record_keeps_a_secret),
        cmocka_unit_test(an_old_snapshot_shows_no_secret),
        cmocka_unit_test(a_secret_is_hidden_line_by_line_and_where_it_was_cut),
        cmocka_unit_test(freezing_does_not_swell_text_beyond_the_limit),
        cmocka_unit_test(no_message_of_a_record_steers_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

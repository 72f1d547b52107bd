/* The hooks action. Whatever it learns is saved before the object that showed it is deleted. */
#include <stdio.h>

#include "base/format/yaml.h"
#include "kubeclient/discovery.h"
#include "kubeclient/object.h"
#include "policy/hooks/hook.h"
#include "policy/hooks/internal.h"

static const char *census(struct arena *arena, size_t hooks, size_t ignored)
{
    return text_format(arena, "%zu hook%s; %zu other object%s ignored", hooks,
                       hooks == 1 ? "" : "s", ignored, ignored == 1 ? " is" : "s are");
}

static void warn_of_secrets(struct place manifests)
{
    SCOPED_ARENA(arena);
    struct pasted objects;
    if (!pasted_read(arena, json_string(manifests.value, ""), &objects, &(struct error){0}))
        return;
    FOR_EACH (object, objects)
        if (pasted_holds_secret(*object))
            place_note(manifests, &manifests.problems->warnings, yaml_line(*object),
                       text_format(arena,
                                   "%s %s: whoever may read this policy can read the Secret's data",
                                   json_string(*object, "kind"), kube_name(*object)));
}

static bool check_hooks(struct place spec, const struct step *step, const struct step_scope *scope)
{
    const struct place manifests = place_member(spec, "manifests");
    struct hooks hooks;
    warn_of_secrets(manifests);
    if (!hooks_inspect(spec, &(struct step_run){.step = step, .scope = scope, .identity = ""},
                       &hooks))
        return false;
    FOR_EACH (warning, hooks.warnings)
        place_note(manifests, &spec.problems->warnings, warning->line, warning->message);
    if (hooks.ignored > 0)
        place_note(manifests, &spec.problems->facts, 0,
                   census(spec.arena, hooks.count, hooks.ignored));
    return true;
}

static const char *without_secrets(const struct step_run *run, const char *message)
{
    struct strings values = {0};
    hooks_find_secrets(run->ctx->arena, json_string(run->step->spec, "manifests"), &values);
    return hooks_hide_secrets(run->ctx->arena, values, message);
}

/* A hook whose kind is not installed stays unplaced: an earlier hook may yet install it. */
static bool load(const struct step_run *run, struct hooks *hooks, struct error *err)
{
    if (!hooks_read(run->ctx->arena, run, hooks, err))
        return false;
    FOR_EACH (hook, *hooks) {
        const struct kube_resource *resource;
        if (!kube_discover(run->ctx, run->kube, hook->api_version, hook->kind, &resource, err) ||
            (resource != NULL && !hook_place(run, hook, resource, err)))
            return false;
    }
    return true;
}

static const char *sentence(const struct step_run *run, const struct hook *hook, const char *rest)
{
    return text_format(run->ctx->arena, "%s %s", hook_title(run->ctx->arena, hook), rest);
}

/* `live` is NULL if the object that we created is gone. */
static bool observe(const struct step_run *run, const struct hook *hook, const json *live,
                    struct step_result *result, struct error *err)
{
    struct arena *arena = run->ctx->arena;
    struct hook_note note = hook_note_read(run, hook);
    *result = live != NULL ? hook_diagnose(run, hook->role, live)
                           : (struct step_result){STEP_HAS_FAILED, "vanished before it finished"};
    if (hook->role == HOOK_HELPER || result->progress == STEP_IS_WAITING)
        return true;
    if (result->progress == STEP_IS_DONE) {
        note.succeeded = true;
        hook_note_write(run, hook, note);
        return run->save(run, err);
    }
    if (live != NULL && hook->role != HOOK_WORKFLOW)
        result->message =
            text_format(arena, "%s; %s", result->message, hook_log_clause(run, hook->role, live));
    hook_note_write(run, hook, (struct hook_note){.failures = note.failures + 1});
    json_set_string(run->memory, "lastFailure",
                    without_secrets(run, sentence(run, hook, result->message)));
    return run->save(run, err) && hook_remove(run, hook, err);
}

static bool advance(const struct step_run *run, const struct hook *hook, struct step_result *result,
                    struct error *err)
{
    const struct hook_note note = hook_note_read(run, hook);
    *result = (struct step_result){STEP_IS_DONE, ""};
    if (note.succeeded)
        return true;
    if (hook->resource == NULL) {
        *result = (struct step_result){STEP_HAS_FAILED, "is of a kind that is not installed"};
        return true;
    }
    const json *live;
    if (!hook_find(run, hook, &live, err))
        return false;
    const bool was_created = !text_is_empty(note.uid);
    const bool is_there = was_created && text_equal(kube_uid(live), note.uid);
    if (was_created && hook->role != HOOK_HELPER)
        return observe(run, hook, is_there ? live : NULL, result, err);
    if (is_there && !kube_is_deleting(live))
        return true;
    if (kube_has_annotation(hook->object, HOOK_CONCEALED_ANNOTATION)) {
        *result = (struct step_result){
            STEP_HAS_FAILED,
            "lost its data when the record ended; reload the policies, or skip the step"};
        return true;
    }
    return hook_start(run, hook, &live, result, err) &&
           (result->progress != STEP_IS_DONE || observe(run, hook, live, result, err));
}

static bool starts_beside(const struct hook *hook, const struct hook *awaited)
{
    return awaited->role != HOOK_HELPER && hook->rules.weight == awaited->rules.weight &&
           !hook->rules.runs_alone && !awaited->rules.runs_alone;
}

static bool advance_all(const struct step_run *run, struct hooks hooks, struct step_result *result,
                        struct error *err)
{
    const struct hook *awaited = NULL;
    *result = (struct step_result){STEP_IS_DONE, ""};
    FOR_EACH (hook, hooks) {
        if (awaited != NULL && !starts_beside(hook, awaited))
            break;
        struct step_result own;
        if (!advance(run, hook, &own, err))
            return false;
        if (own.progress == STEP_IS_DONE || (own.progress == STEP_IS_WAITING && awaited != NULL))
            continue;
        *result = (struct step_result){own.progress, sentence(run, hook, own.message)};
        if (own.progress == STEP_HAS_FAILED)
            break;
        awaited = hook;
    }
    return true;
}

/* Clean-up goes backwards, so a step that waits for our first object finds the others free. */
static bool clean_up_after_success(const struct step_run *run, struct hooks hooks,
                                   struct error *err)
{
    for (size_t i = hooks.count; i-- > 0;) {
        const struct hook *hook = &hooks.items[i];
        if (hook->resource != NULL &&
            !(hook->rules.deleted_on_success ? hook_remove(run, hook, err)
                                             : hook_let_go(run, hook, err)))
            return false;
    }
    return true;
}

static bool clean_up_after_failure(const struct step_run *run, struct hooks hooks,
                                   struct error *err)
{
    for (size_t i = hooks.count; i-- > 0;) {
        const struct hook *hook = &hooks.items[i];
        const struct hook_note note = hook_note_read(run, hook);
        if (hook->resource == NULL || text_is_empty(note.uid))
            continue;
        /* One of the same wave is still at work, and needs its helpers. */
        if (hook->role != HOOK_HELPER && !note.succeeded)
            return true;
        if (hook->rules.deleted_on_failure && !hook_remove(run, hook, err))
            return false;
    }
    return true;
}

static const char *with_last_failure(const struct step_run *run, const char *message)
{
    const char *failure = json_string(run->memory, "lastFailure");
    if (text_is_empty(failure) || text_equal(failure, message))
        return message;
    return text_format(run->ctx->arena, "%s; earlier, %s", message, failure);
}

static bool advance_step(const struct step_run *run, struct step_result *result, struct error *err)
{
    struct hooks hooks;
    *result = (struct step_result){STEP_IS_DONE, ""};
    if (!load(run, &hooks, err) ||
        (!json_is_true(run->memory, "succeeded") && !advance_all(run, hooks, result, err)))
        return false;
    if (result->progress == STEP_HAS_FAILED && !clean_up_after_failure(run, hooks, err))
        return false;
    if (result->progress == STEP_IS_DONE) {
        json_set_bool(run->memory, "succeeded", true);
        if (!run->save(run, err) || !clean_up_after_success(run, hooks, err))
            return false;
        result->message = text_format(run->ctx->arena, "ran %zu hook%s", hooks.count,
                                      hooks.count == 1 ? "" : "s");
    }
    result->message = with_last_failure(run, without_secrets(run, result->message));
    return true;
}

static bool run_hooks(const struct step_run *run, struct step_result *result, struct error *err)
{
    if (advance_step(run, result, err))
        return true;
    snprintf(err->message, sizeof(err->message), "%s", without_secrets(run, err->message));
    return false;
}

/* Objects without a note are looked for too, since a crash may have come before it was saved. */
static bool give_up_hooks(const struct step_run *run, struct error *err)
{
    struct hooks hooks;
    /* Only the hooks before an invalid one can exist, and those have been placed. */
    if (!load(run, &hooks, err) && err->kind != ERROR_INVALID)
        return false;
    if (json_is_true(run->memory, "succeeded"))
        return clean_up_after_success(run, hooks, err);
    bool removed_all = true;
    for (size_t i = hooks.count; i-- > 0;) {
        const struct hook *hook = &hooks.items[i];
        struct error failure = {0};
        if (hook->resource == NULL || hook_remove(run, hook, &failure) ||
            (failure.kind == ERROR_FORBIDDEN && text_is_empty(hook_note_read(run, hook).uid)))
            continue;
        *err = failure;
        removed_all = false;
    }
    return removed_all;
}

static bool preview_hooks(const struct step_run *run, struct step_preview *found, struct error *err)
{
    struct arena *arena = run->ctx->arena;
    struct hooks hooks;
    if (!load(run, &hooks, err))
        return false;
    FOR_EACH (hook, hooks)
        if (!hook_note_read(run, hook).succeeded)
            VECTOR_PUSH(arena, found->lines,
                        text_format(arena, "create %s", hook_title(arena, hook)));
    const size_t ignored = hooks.ignored + (size_t)json_integer(run->memory, HOOK_IGNORED_NOTE);
    if (ignored > 0)
        VECTOR_PUSH(arena, found->lines, census(arena, hooks.count, ignored));
    FOR_EACH (warning, hooks.warnings)
        VECTOR_PUSH(arena, found->lines, text_format(arena, "warning: %s", warning->message));
    return true;
}

const struct step_action hooks_action = {
    .name = "hooks",
    .check = check_hooks,
    .run = run_hooks,
    .give_up = give_up_hooks,
    .preview = preview_hooks,
};

#include "policy/hooks/internal.h"

#include "kubeclient/object.h"

#define TRY_ANNOTATION "metal-teardown.dev/hook-try"

struct hook_note hook_note_read(const struct step_run *run, const struct hook *hook)
{
    struct arena *arena = run->ctx->arena;
    const json *note = json_member(json_at(run->memory, "objects"), hook_title(arena, hook));
    return (struct hook_note){text_copy(arena, json_string(note, "uid")),
                              json_integer(note, "failures"), json_is_true(note, "succeeded")};
}

void hook_note_write(const struct step_run *run, const struct hook *hook, struct hook_note note)
{
    struct arena *arena = run->ctx->arena;
    json *written = json_new_object(arena);
    json_set_nonempty(written, "uid", note.uid);
    if (note.failures > 0)
        json_set_integer(written, "failures", note.failures);
    if (note.succeeded)
        json_set_bool(written, "succeeded", true);
    json_put_copy(json_ensure_object(run->memory, "objects"), hook_title(arena, hook), written);
}

static struct kube_ref ref_to(const struct hook *hook)
{
    return KUBE_REF(hook->resource, hook->namespace, hook->name);
}

static bool is_ours(const struct hook *hook, const json *live)
{
    return text_equal(kube_label(live, HOOK_LABEL), kube_label(hook->object, HOOK_LABEL));
}

bool hook_find(const struct step_run *run, const struct hook *hook, const json **live,
               struct error *err)
{
    return kube_find(run->ctx, run->kube, ref_to(hook), live, err);
}

/* Background propagation takes a Job's pods along, which its default would orphan. Foreground would
 * keep the name taken until a garbage collector had run. */
static bool delete_exactly(const struct step_run *run, const struct hook *hook, const json *live,
                           struct error *err)
{
    const struct kube_delete_options options = {.uid = kube_uid(live),
                                                .propagation = KUBE_PROPAGATE_BACKGROUND};
    struct error failure = {0};
    if (kube_is_deleting(live) ||
        kube_delete(run->ctx, run->kube, ref_to(hook), options, &failure) ||
        failure.kind == ERROR_NOT_FOUND || failure.kind == ERROR_CONFLICT)
        return true;
    *err = failure;
    return false;
}

/* STEP_IS_DONE if the object that has the hook's name may be deleted to make room. */
static struct step_result judge_occupant(struct arena *arena, const struct hook *hook,
                                         const json *live)
{
    if (is_ours(hook, live) || kube_is_deleting(live))
        return (struct step_result){STEP_IS_DONE, ""};
    if (!text_is_empty(kube_label(live, HOOK_LABEL))) {
        const char *owner = text_or(kube_annotation(live, HOOK_OWNER_ANNOTATION), "another step");
        return (struct step_result){
            STEP_IS_WAITING, text_format(arena, "is in use by %s",
                                         text_shorten(arena, text_printable(arena, owner), 200))};
    }
    if (strings_contain(STRINGS("Namespace", "CustomResourceDefinition"), hook->kind))
        return (struct step_result){
            STEP_HAS_FAILED, "already exists, and replacing it would delete all that it holds"};
    if (!hook->rules.replaces)
        return (struct step_result){
            STEP_HAS_FAILED, "already exists and was not created by this step; delete it, or add "
                             "before-hook-creation to the hook's delete policy"};
    return (struct step_result){STEP_IS_DONE, ""};
}

/* An admission webhook's warning may quote the object. */
static void note_warnings(const struct step_run *run, const struct hook *hook,
                          struct strings warnings)
{
    struct arena *arena = run->ctx->arena;
    struct strings secrets = {0};
    if (warnings.count > 0)
        hooks_find_secrets(arena, json_string(run->step->spec, "manifests"), &secrets);
    FOR_EACH (warning, warnings)
        step_warn(run, text_format(arena, "%s: %s", hook_title(arena, hook),
                                   hooks_hide_secrets(arena, secrets, *warning)));
}

static bool create(const struct step_run *run, const struct hook *hook, const char *try,
                   const json **live, struct step_result *result, struct error *err)
{
    if (*live != NULL) {
        *result = judge_occupant(run->ctx->arena, hook, *live);
        if (result->progress != STEP_IS_DONE)
            return true;
        if (!delete_exactly(run, hook, *live, err))
            return false;
    }
    json_put_string(json_ensure_object(hook->object, "metadata.annotations"), TRY_ANNOTATION, try);
    struct error failure = {0};
    struct strings warnings = {0};
    struct kube_ref ref = ref_to(hook);
    ref.warnings = &warnings;
    if (kube_create(run->ctx, run->kube, ref, hook->object, live, &failure)) {
        note_warnings(run, hook, warnings);
        return true;
    }
    if (failure.kind != ERROR_CONFLICT) {
        *err = failure;
        return false;
    }
    *result = (struct step_result){STEP_IS_WAITING, "waits for another object of its name to go"};
    return true;
}

bool hook_start(const struct step_run *run, const struct hook *hook, const json **live,
                struct step_result *result, struct error *err)
{
    struct hook_note note = hook_note_read(run, hook);
    const char *try = text_format(run->ctx->arena, "%lld", (long long)note.failures + 1);
    const bool created_before_a_crash = is_ours(hook, *live) && !kube_is_deleting(*live) &&
                                        text_equal(kube_annotation(*live, TRY_ANNOTATION), try);
    *result = (struct step_result){STEP_IS_DONE, ""};
    if (!created_before_a_crash && !create(run, hook, try, live, result, err))
        return false;
    if (result->progress != STEP_IS_DONE)
        return true;
    note.uid = kube_uid(*live);
    hook_note_write(run, hook, note);
    return run->save(run, err);
}

bool hook_remove(const struct step_run *run, const struct hook *hook, struct error *err)
{
    const json *live;
    return hook_find(run, hook, &live, err) &&
           (!is_ours(hook, live) || delete_exactly(run, hook, live, err));
}

bool hook_let_go(const struct step_run *run, const struct hook *hook, struct error *err)
{
    const json *live;
    if (!hook_find(run, hook, &live, err))
        return false;
    if (!is_ours(hook, live))
        return true;
    json *patch = json_new_object(run->ctx->arena);
    json_set_string(patch, "metadata.uid", kube_uid(live));
    json_set_string(patch, "metadata.resourceVersion",
                    json_string(live, "metadata.resourceVersion"));
    json_put_string(json_ensure_object(patch, "metadata.labels"), HOOK_LABEL, NULL);
    return kube_merge_patch(run->ctx, run->kube, ref_to(hook), patch, NULL, err);
}

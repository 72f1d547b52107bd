#include "policy/hooks/internal.h"

#include <ctype.h>

#include "kubeclient/object.h"

enum delete_policy {
    BEFORE_CREATION,
    ON_SUCCESS,
    ON_FAILURE,
};

struct vocabulary {
    const char *phases[2];   /* by enum step_phase */
    const char *policies[3]; /* by enum delete_policy */
    bool ignores_case;
};

static const struct vocabulary helm = {
    {"pre-delete", "post-delete"}, {"before-hook-creation", "hook-succeeded", "hook-failed"}, true};
static const struct vocabulary argo = {
    {"PreDelete", "PostDelete"}, {"BeforeHookCreation", "HookSucceeded", "HookFailed"}, false};

/* The first weight that is set counts. */
static const struct family {
    const char *hook, *weight, *delete_policy;
    const struct vocabulary *words;
} families[] = {
    {"argocd.argoproj.io/hook", "argocd.argoproj.io/sync-wave",
     "argocd.argoproj.io/hook-delete-policy", &argo},
    {"cd.hanzo.ai/hook", "cd.hanzo.ai/sync-wave", "cd.hanzo.ai/hook-delete-policy", &argo},
    {"helm.sh/hook", "helm.sh/hook-weight", "helm.sh/hook-delete-policy", &helm},
};

/* A bare number or boolean reads as its text. */
static const char *annotation(struct arena *arena, const json *object, const char *key)
{
    return json_scalar_text(arena, json_member(json_at(object, "metadata.annotations"), key));
}

static struct strings listed(struct arena *arena, const json *object, const char *key,
                             const struct vocabulary *words)
{
    char *text = text_copy(arena, annotation(arena, object, key));
    for (char *letter = text; words->ignores_case && *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return text_split(arena, text, ',');
}

bool hook_is_for_phase(const json *object, enum step_phase phase)
{
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (strings_contain(listed(arena, object, families[i].hook, families[i].words),
                            families[i].words->phases[phase]))
            return true;
    return false;
}

const char *hook_marks(struct arena *arena, enum step_phase phase)
{
    return text_format(arena, "helm.sh/hook: %s or argocd.argoproj.io/hook: %s", helm.phases[phase],
                       argo.phases[phase]);
}

static bool read_weight(struct arena *arena, const json *object, int64_t *weight, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        const char *text = text_trim(arena, annotation(arena, object, families[i].weight));
        if (!text_is_empty(text))
            return text_to_integer(text, weight) ||
                   FAIL(err, ERROR_INVALID, "%s is not a whole number", families[i].weight);
    }
    return true;
}

static void read_policies(struct arena *arena, const json *object, const struct family *family,
                          struct hook_rules *rules, struct strings *unknown)
{
    const char *const *known = family->words->policies;
    const struct strings names = listed(arena, object, family->delete_policy, family->words);
    FOR_EACH (name, names) {
        const int policy = names_index(known, COUNT_OF(family->words->policies), *name, -1);
        if (policy < 0)
            VECTOR_PUSH(
                arena, *unknown,
                text_format(
                    arena, "%s: unknown policy \"%s\" has no effect; there are %s, %s and %s",
                    family->delete_policy, text_printable(arena, text_shorten(arena, *name, 64)),
                    known[0], known[1], known[2]));
        rules->replaces |= policy == BEFORE_CREATION;
        rules->deleted_on_success |= policy == ON_SUCCESS;
        rules->deleted_on_failure |= policy == ON_FAILURE;
    }
}

void hook_find_unknown_policies(struct arena *arena, const json *object, struct strings *sentences)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        read_policies(arena, object, &families[i], &(struct hook_rules){0}, sentences);
}

bool hook_rules_read(const json *object, struct hook_rules *rules, struct error *err)
{
    SCOPED_ARENA(arena);
    *rules = (struct hook_rules){.runs_alone = kube_has_annotation(object, "helm.sh/hook")};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        read_policies(arena, object, &families[i], rules, &(struct strings){0});
    if (!rules->replaces && !rules->deleted_on_success && !rules->deleted_on_failure)
        rules->replaces = rules->deleted_on_success = true;
    return read_weight(arena, object, &rules->weight, err);
}

/* The rights that a policy step needs, from its definition. */
#include <ctype.h>
#include <string.h>

#include "inspect/snapshot/snapshot.h"
#include "kubeclient/discovery.h"
#include "policy/hooks/hook.h"

/* Only the API server knows a kind's plural. Without it, the usual one stands in. */
static const char *plural_of(struct arena *arena, const struct site *site, const char *api_version,
                             const char *kind)
{
    const struct kube_resource *served = NULL;
    if (site != NULL &&
        kube_discover(site->ctx, site->actuator.kube, api_version, kind, &served,
                      &(struct error){0}) &&
        served != NULL)
        return served->plural;
    char *word = text_copy(arena, kind);
    const size_t length = strlen(word);
    for (size_t i = 0; i < length; i++)
        word[i] = (char)tolower((unsigned char)word[i]);
    if (length > 1 && word[length - 1] == 'y' && strchr("aeou", word[length - 2]) == NULL)
        return text_format(arena, "%.*sies", (int)length - 1, word);
    return text_format(arena, text_has_suffix(word, "s") ? "%ses" : "%ss", word);
}

static void add_rule(struct arena *arena, struct strings *rules, const char *api_version,
                     const char *plural, const char *verbs)
{
    const int group = text_contains(api_version, "/") ? (int)strcspn(api_version, "/") : 0;
    strings_add(arena, rules,
                text_format(arena, "{apiGroups: [\"%.*s\"], resources: [%s], verbs: [%s]}", group,
                            api_version, plural, verbs));
}

/* A Role may grant only what its creator holds. */
static void add_granted_rules(struct arena *arena, struct strings *rules, const json *role)
{
    const struct strings fields = STRINGS("apiGroups", "resources", "resourceNames", "verbs");
    JSON_EACH (rule, json_at(role, "rules")) {
        struct strings parts = {0};
        FOR_EACH (field, fields)
            if (json_count(json_at(rule, *field)) > 0)
                strings_add(
                    arena, &parts,
                    text_format(arena, "%s: [\"%s\"]", *field,
                                strings_join(arena, json_strings(arena, rule, *field), "\", \"")));
        strings_add(arena, rules, text_format(arena, "{%s}", strings_join(arena, parts, ", ")));
    }
}

static struct strings step_rules(struct arena *arena, const struct site *site,
                                 const struct target *target, const struct frozen_step *frozen)
{
    const struct step_scope scope = {target->source.name, target->source.namespace,
                                     target->cluster_id, target->project_id, false};
    struct strings rules = {0};
    struct step step;
    struct hooks hooks = {0};
    struct error invalid;
    if (!step_read(frozen->definition, frozen->phase, true, &scope, &step, &invalid) ||
        step.in_workload)
        return rules;
    const char *api_version = text_or(json_string(step.spec, "apiVersion"), "apps/v1");
    if (step.action != &hooks_action) {
        const char *plural = plural_of(arena, site, api_version, json_string(step.spec, "kind"));
        add_rule(arena, &rules, api_version, plural,
                 step.action == &sweep_action ? "list, delete" : "get");
        if (step.action == &scale_down_action)
            add_rule(arena, &rules, api_version, text_format(arena, "%s/scale", plural), "patch");
    } else if (hooks_read(
                   arena,
                   &(struct step_run){.step = &step, .scope = &scope, .identity = frozen->id},
                   &hooks, &invalid)) {
        FOR_EACH (hook, hooks) {
            add_rule(arena, &rules, hook->api_version,
                     plural_of(arena, site, hook->api_version, hook->kind),
                     "get, create, patch, delete");
            if (text_has_prefix(hook->api_version, "rbac.authorization.k8s.io/"))
                add_granted_rules(arena, &rules, hook->object);
        }
    }
    return rules;
}

void snapshot_find_step_rules(struct arena *arena, const struct site *site,
                              struct snapshot *snapshot)
{
    FOR_EACH (step, snapshot->survey.state.steps)
        if (step->state == STEP_FAILING && snapshot->step_rules.count == 0)
            snapshot->step_rules = step_rules(arena, site, &snapshot->survey.target, step);
}

/* Policies with their hook manifests. Every step of a policy that passes the check can be read. */
#include "policy/hooks/internal.h"
#include "policy/internal.h"
#include "policy/policy.h"
#include "tests/fuzz/target.h"

static void read_steps(struct arena *arena, const json *policy, enum step_phase phase, bool shared)
{
    const json *spec = json_at(policy, "spec");
    const bool for_one_cluster = !text_is_empty(json_string(spec, "cluster"));
    const struct step_scope scope = scope_example(shared);
    JSON_EACH (definition, json_member(spec, step_phase_key(phase))) {
        struct step step = {0};
        struct error err = {0};
        PROPERTY(step_read(definition, phase, for_one_cluster, &scope, &step, &err));
        PROPERTY(step.timeout > 0);
        if (step.action == &sweep_action) {
            struct sweep_filter filter = {0};
            PROPERTY(sweep_filter_read(arena, &step, &scope, &filter, &err));
            PROPERTY(filter.fields.count == 0 ||
                     !sweep_filter_matches(&filter, json_new_object(arena)));
        } else if (step.action == &hooks_action) {
            const struct step_run run = {.step = &step, .scope = &scope, .identity = "fuzz"};
            struct hooks hooks = {0};
            PROPERTY(hooks_read(arena, &run, &hooks, &err) && hooks.count <= HOOKS_PER_STEP);
        }
    }
}

void fuzz(struct arena *arena, const char *text, size_t length)
{
    const json *policy = document_or_null(arena, text);
    const bool shared = length % 2 == 1;
    if (policy == NULL)
        return;
    const struct policy_subject subject = {STRINGS("a/b"), json_at(policy, "metadata.labels")};
    struct error err = {0};
    bool applies = false;
    const bool can_tell = policy_applies(policy, &subject, &applies, &err);
    if (policy_check(arena, policy, shared).count > 0)
        return;
    PROPERTY(can_tell);
    read_steps(arena, policy, STEP_PRE_DELETE, shared);
    read_steps(arena, policy, STEP_POST_DELETE, shared);
}

#include "policy/step.h"

#include <string.h>

#include "kubeclient/names.h"

#define DEFAULT_TIMEOUT MINUTES(5)
#define MOST_WARNINGS 8
#define WARNING_LIMIT 300
#define MAX_TIMEOUT_LENGTH 32

static const struct step_action *const actions[] = {&scale_down_action, &sweep_action,
                                                    &hooks_action};

const char *step_phase_key(enum step_phase phase)
{
    return phase == STEP_PRE_DELETE ? "preDelete" : "postDelete";
}

static void read_name(struct place place, struct step *step)
{
    if (!place_require(place) || !place_is_string(place))
        return;
    step->name = json_string(place.value, "");
    if (!name_is_dns_label(step->name))
        place_report(place,
                     "must be a DNS label: at most 63 lower-case letters, digits and inner dashes");
}

static void read_timeout(struct place place, struct step *step)
{
    const char *text = json_string(place.value, "");
    struct error ignored;
    millis timeout = 0;
    if (strlen(text) <= MAX_TIMEOUT_LENGTH && duration_parse(text, &timeout, &ignored) &&
        timeout > 0)
        step->timeout = timeout;
    else if (place.value != NULL)
        place_report(place, "must be a duration above zero, such as 30s or 1h30m");
}

/* The CRD takes only strings here, and would drop a null, which widens a match. */
static void check_string_values(struct place mapping)
{
    if (!json_is_object(mapping.value))
        return;
    JSON_EACH (member, mapping.value)
        if (place_require(place_child(mapping, member)))
            place_is_string(place_child(mapping, member));
}

static void read_action(struct place action, const struct step_scope *scope, struct step *step)
{
    if (!place_is_object(action))
        return;
    step->spec = action.value;
    const struct place in = place_member(action, "in");
    const size_t known = action.problems->count;
    step->in_workload = place_choice(in, STRINGS("Management", "Workload")) == 1;
    if (in.value != NULL && step->action == &hooks_action)
        place_report(in, "unknown field; hooks run in the management cluster");
    else if (step->in_workload && step->phase == STEP_POST_DELETE)
        place_report(in, "Workload is not allowed in postDelete, when that cluster is gone");
    check_string_values(place_member(action, "match"));
    check_string_values(place_member(action, "podLabels"));
    if (strlen(json_string(action.value, "manifests")) > POLICY_MOST_BYTES)
        place_report(place_member(action, "manifests"),
                     "is larger than the %zu KiB that the API server stores; " POLICY_SIZE_ADVICE,
                     POLICY_MOST_BYTES >> 10);

    /* The action would only say the same again. */
    if (action.problems->count == known)
        step->action->check(action, step, scope);
}

void step_inspect(struct place definition, enum step_phase phase, bool for_one_cluster,
                  const struct step_scope *scope, struct step *step)
{
    *step = (struct step){
        .name = "", .phase = phase, .timeout = DEFAULT_TIMEOUT, .for_one_cluster = for_one_cluster};
    if (!place_require(definition) || !place_is_object(definition))
        return;
    place_refuse_unknown(definition,
                         STRINGS("name", "onFailure", "timeout", "scaleDown", "sweep", "hooks"));
    read_name(place_member(definition, "name"), step);
    step->continues_on_failure =
        place_choice(place_member(definition, "onFailure"), STRINGS("Block", "Continue")) == 1;
    read_timeout(place_member(definition, "timeout"), step);

    const struct step_action *found = NULL;
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (place_member(definition, actions[i]->name).value != NULL) {
            found = actions[i];
            count++;
        }
    if (count != 1) {
        place_report(definition, "a step needs exactly one of scaleDown, sweep and hooks");
        return;
    }
    step->action = found;
    read_action(place_member(definition, found->name), scope, step);
}

bool step_read(const json *definition, enum step_phase phase, bool for_one_cluster,
               const struct step_scope *scope, struct step *step, struct error *err)
{
    SCOPED_ARENA(scratch);
    struct policy_problems problems = {0};
    step_inspect((struct place){scratch, &problems, "", definition}, phase, for_one_cluster, scope,
                 step);
    if (json_is_string(json_at(definition, STEP_REFUSAL)))
        return FAIL(err, ERROR_INVALID, "%s", json_string(definition, STEP_REFUSAL));
    return problems_are_none(problems, err);
}

void step_warn(const struct step_run *run, const char *warning)
{
    struct arena *arena = run->ctx->arena;
    struct strings warnings = json_strings(arena, json_copy(arena, run->memory), "warnings");
    if (warnings.count < MOST_WARNINGS)
        strings_add(arena, &warnings, text_shorten(arena, warning, WARNING_LIMIT));
    json_remove(run->memory, "warnings");
    json_set_strings(run->memory, "warnings", warnings);
}

const char *step_with_warnings(const struct step_run *run, const char *message)
{
    JSON_EACH (warning, json_at(run->memory, "warnings"))
        message =
            text_format(run->ctx->arena, "%s; warning: %s", message, json_string(warning, ""));
    return message;
}

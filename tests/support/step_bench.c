#include "tests/support/step_bench.h"

#include "tests/support/operator.h"

static const struct kube_resource config_maps = {"v1", "ConfigMap", "configmaps", true};

void allow_sweeps(struct world *world)
{
    clear_objects(world, &config_maps);
    use_chart_values(world,
                     "rbac.extraRules[0].apiGroups[0]=,rbac.extraRules[0].resources={configmaps},"
                     "rbac.extraRules[0].verbs={list,delete}");
}

void add_policy(struct world *world, const char *name, const char *spec)
{
    apply_objects(world, TEXT(world,
                              "{apiVersion: metal-teardown.dev/v1alpha1, kind: TeardownPolicy,"
                              " metadata: {name: %s}, spec: {%s}}",
                              name, spec));
}

struct kube_ref add_swept(const struct shoot *shoot, const char *group, const char *name)
{
    apply_objects(shoot->world,
                  TEXT(shoot->world,
                       "{apiVersion: v1, kind: ConfigMap,"
                       " metadata: {namespace: %s, name: %s, labels: {swept-by: %s}}}",
                       shoot->namespace, name, group));
    return KUBE_REF(&config_maps, shoot->namespace, name);
}

struct kube_ref add_held(const struct shoot *shoot, const char *group)
{
    const struct kube_ref ref = add_swept(shoot, group, TEXT(shoot->world, "held-%s", group));
    patch_object(shoot->world, ref, "{metadata: {finalizers: [example.org/hold]}}");
    return ref;
}

void stop_holding(struct world *world, struct kube_ref held)
{
    patch_object(world, held, "{metadata: {finalizers: null}}");
}

bool is_untouched(struct world *world, struct kube_ref ref)
{
    const json *object = find_object(world, ref);
    return object != NULL && !kube_is_deleting(object);
}

const char *step_field(const struct shoot *shoot, const char *id, const char *field)
{
    const json *record = find_shoot_record(shoot);
    JSON_EACH (step, json_at(record, "status.steps"))
        if (text_equal(json_string(step, "id"), id))
            return text_or(json_string(step, field), "");
    return "";
}

void await_step(const struct shoot *shoot, const char *id, const char *state)
{
    const millis deadline = check_now() + PATIENCE;
    while (!text_equal(step_field(shoot, id, "state"), state))
        if (!check_pause(deadline))
            FAIL_TEST("step %s is \"%s\", not %s: %s", id, step_field(shoot, id, "state"), state,
                      step_field(shoot, id, "message"));
}

#include "providers/clusterapi/templates/rules.h"

/* A deployment owns its template, so one that only waits for its dependents must not be waited for
 * in turn. */
const char *template_needed_by(const json *deployment)
{
    const json *finalizers = json_at(deployment, "metadata.finalizers");
    const bool is_done = kube_is_deleting(deployment) && json_count(finalizers) == 1 &&
                         kube_has_finalizer(deployment, "foregroundDeletion");
    return is_done ? "" : json_string(deployment, "spec.firewallTemplateRef.name");
}

bool template_decide(const struct template_facts *facts)
{
    const bool is_deleting = facts->life.deleted_at != 0;
    /* A move pauses the Cluster first, so this comes before the pause. */
    if (facts->life.is_moving && is_deleting)
        return false;
    if (lifecycle_is_suspended(facts->life) || facts->users_are_suspended)
        return facts->has_finalizer;
    /* The API server takes no new finalizer on an object that is being deleted. */
    return facts->is_needed && (facts->has_finalizer || !is_deleting);
}

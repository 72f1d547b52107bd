#include "providers/clusterapi/internal.h"

#define FIND_CREDENTIALS                                                           \
    LOOK("See which Secret the controller takes its key from, and mend it there:", \
         "kubectl describe deployments -A -l app.kubernetes.io/name=metal-teardown")
#define SHOW_CLUSTERS(purpose)                                                                    \
    LOOK(purpose, "kubectl get clusters.cluster.x-k8s.io -n {namespace} -o "                      \
                  "custom-columns=NAME:.metadata.name,PAUSED:.spec.paused,ANNOTATIONS:.metadata." \
                  "annotations")
#define FORGET_NETWORK(purpose) \
    DESTROY(purpose, "kubectl patch {source} --type=merge -p {\"spec\":{\"nodeNetworkID\":null}}")
#define WAKE(purpose) \
    LOOK(purpose, "kubectl annotate {source} --overwrite metal-teardown.dev/woken={reason}")

const struct advice_template clusterapi_advice[CAUSE_COUNT] = {
    [CAUSE_PROVIDER_HOLD] =
        {"while the metal-stack provider runs, but not if the network in spec.nodeNetworkID is "
         "gone "
         "or stays in use",
         {SHOW_SOURCE("See its spec, and the provider's conditions:"),
          LOOK("See whether that network still exists:",
               "metalctl network list --project {project}"),
          FORGET_NETWORK("Only if it is gone or is to stay, clear the field. The provider then "
                         "forgets the network:")}},
    [CAUSE_NETWORK_IN_USE] =
        {"the provider retries its free for ever, also after skip or abandon",
         {LOOK("See what is in the network:", "metalctl network ip list --network {resource}"),
          FORGET_NETWORK("If that is to stay, clear the field. The provider then finishes, and "
                         "leaves the network allocated:")}},
    [CAUSE_TEMPLATE_GONE] =
        {"the provider frees no firewall without its template. Create the template again from your "
         "manifests, and it goes on; only a terminating namespace refuses that",
         {LOOK("See which template to create:", "kubectl get {object} -o yaml"),
          DESTROY(
              "Only in a terminating namespace, free the firewall yourself. This wipes its disks:",
              "metalctl machine delete {firewall}"),
          DESTROY("Once the firewall is freed, remove the deployment's finalizer. Any earlier, "
                  "the firewall stays allocated:",
                  "kubectl edit {object}")}},
    [CAUSE_FIREWALL_REF_UNSET] =
        {"the provider's deletion crashes each time without that field",
         {LOOK("If the cluster has a firewall deployment, put its name in the next command:",
               "kubectl get metalstackfirewalldeployments -n {namespace}"),
          LOOK("Otherwise a name that does not exist lets the provider finish:",
               "kubectl patch {source} --type=merge -p "
               "{\"spec\":{\"firewallDeploymentRef\":{\"name\":\"does-not-exist\"}}}")}},
    [CAUSE_OWNER_GONE] =
        {"the provider does nothing without an owning Cluster. It goes on if a Cluster exists and "
         "an owner reference names it",
         {SHOW_SOURCE("See its owner references:"), SHOW_CLUSTERS("See which Clusters exist:"),
          DESTROY(
              "Or remove the provider's finalizer, and no other. You must then free its machines "
              "and firewall yourself, before we release the rest:",
              "kubectl edit {source}")}},
    [CAUSE_UNPAUSE_MISSED] =
        {"the provider misses the end of a pause during which the object was deleted",
         {WAKE("Any new annotation wakes it:")}},
    [CAUSE_KEY_REFUSED] = {"metal-api does not accept the key", {FIND_CREDENTIALS, RETRY, ABANDON}},
    [CAUSE_ROLE_TOO_WEAK] = {"releasing needs the role Metal-Edit or Metal-Admin",
                             {FIND_CREDENTIALS, RETRY, ABANDON}},
    [CAUSE_MISSING_CREDENTIALS] = {"the controller needs METAL_API_URL, and a key for it",
                                   {FIND_CREDENTIALS, RETRY, ABANDON}},
    [CAUSE_INVALID_CONFIG] =
        {"the spec must be corrected, or no live cluster may share an id with this one",
         {SHOW_SOURCE("See its spec, and the Cluster that owns it:"),
          LOOK("See the cluster that shares the id:",
               "kubectl get MetalStackCluster/{holder} -o yaml"),
          RETRY, ABANDON}},
    [CAUSE_PAUSED] = {"whoever paused it, or manages it, must lift that. Do not while "
                      "clusterctl move runs",
                      {SHOW_SOURCE("See its annotations, and the Cluster that owns it:"),
                       SHOW_CLUSTERS("See whether that Cluster is paused:"),
                       WAKE("Once the pause is lifted, wake the provider, which may miss that:")}},
    [CAUSE_MIGRATING] =
        {"the cluster lives on in another management cluster, so nothing is released here",
         {SHOW_CLUSTERS("See what clusterctl move has yet to remove here:")}},
};

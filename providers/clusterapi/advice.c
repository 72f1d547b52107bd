#include "providers/clusterapi/internal.h"

#define FIND_CREDENTIALS                                                           \
    LOOK("See which Secret the controller takes its key from, and mend it there:", \
         "kubectl describe deployments -A -l app.kubernetes.io/name=metal-teardown")
#define SHOW_CLUSTERS(purpose)                                                                    \
    LOOK(purpose, "kubectl get clusters.cluster.x-k8s.io -n {namespace} -o "                      \
                  "custom-columns=NAME:.metadata.name,PAUSED:.spec.paused,ANNOTATIONS:.metadata." \
                  "annotations")

const struct advice_template clusterapi_advice[CAUSE_COUNT] = {
    [CAUSE_PROVIDER_HOLD] =
        {"while the metal-stack provider runs, but not if the network in "
         "spec.nodeNetworkID is gone or spec.firewallDeploymentRef is unset",
         {SHOW_SOURCE("See those fields, and the provider's conditions:"),
          LOOK("See whether that network still exists:",
               "metalctl network list --project {project}"),
          DESTROY("Only if it is gone, clear the field. The provider then forgets the network:",
                  "kubectl patch {source} --type=merge -p "
                  "{\"spec\":{\"nodeNetworkID\":null}}")}},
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
                       SHOW_CLUSTERS("See whether that Cluster is paused:")}},
    [CAUSE_MIGRATING] =
        {"the cluster lives on in another management cluster, so nothing is released here",
         {SHOW_CLUSTERS("See what clusterctl move has yet to remove here:")}},
};

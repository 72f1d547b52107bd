#include "providers/gardener/internal.h"

#define DESCRIBE_SECRET                                                            \
    LOOK("See the Secret, which gardenlet copies from the garden; mend it there:", \
         "kubectl -n {namespace} describe secret cloudprovider")
#define SHOW_CLUSTER(purpose) \
    LOOK(purpose, "kubectl get clusters.extensions.gardener.cloud {namespace} -o yaml")

const struct advice_template gardener_advice[CAUSE_COUNT] = {
    [CAUSE_KEY_REFUSED] = {"metal-api does not accept the key", {DESCRIBE_SECRET, RETRY, ABANDON}},
    [CAUSE_ROLE_TOO_WEAK] = {"releasing needs the role Metal-Edit or Metal-Admin",
                             {DESCRIBE_SECRET, RETRY, ABANDON}},
    [CAUSE_MISSING_CREDENTIALS] = {"the Secret needs the key metalAPIHMac or metalAPIKey",
                                   {DESCRIBE_SECRET, RETRY, ABANDON}},
    [CAUSE_MISSING_CLUSTER] =
        {"if the shoot still exists: gardenlet writes the Cluster before each "
         "attempt",
         {SHOW_CLUSTER("See whether it is back:"), ABANDON}},
    [CAUSE_UNKNOWN_PARTITION] =
        {"the cloud profile must list the partition again",
         {SHOW_CLUSTER("See its metalControlPlanes; mend them in the garden:"), RETRY, ABANDON}},
    [CAUSE_SHOOT_FAILED] = {"Gardener has stopped trying",
                            {LOOK("Mend what made it fail. Then, against the garden cluster:",
                                  "garden annotate shoot/{holder} gardener.cloud/operation=retry "
                                  "--overwrite")}},
    [CAUSE_MIGRATING] = {"the cluster lives on in another seed, so nothing is released here",
                         {SHOW_CLUSTER("See how far the migration is:")}},
    [CAUSE_RIVAL_CONTROLLER] =
        {"the stock extension must run with --disable-controllers=infrastructure",
         {LOOK("Find its pods:", "kubectl get pods -A -l "
                                 "app.kubernetes.io/name=gardener-extension-provider-metal")}},
};

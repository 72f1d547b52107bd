#include "providers/gardener/internal.h"

#define DESCRIBE_SECRET                                                            \
    LOOK("See the Secret, which gardenlet copies from the garden; mend it there:", \
         "kubectl -n {namespace} describe secret cloudprovider")
#define SHOW_CLUSTER(purpose) \
    LOOK(purpose, "kubectl get clusters.extensions.gardener.cloud {namespace} -o yaml")
/* For a cause whose error code does not permit Gardener's force deletion. */
#define ONLY_ABANDON                                                                               \
    OURS(                                                                                          \
        "Gardener allows no force deletion for this cause. If it is for good, the only way is to " \
        "let go, and leave what remains allocated:",                                               \
        "teardown abandon {cluster} --reason {reason}")

const struct advice_template gardener_advice[CAUSE_COUNT] = {
    [CAUSE_KEY_REFUSED] = {"metal-api does not accept the key", {DESCRIBE_SECRET, RETRY, ABANDON}},
    [CAUSE_ROLE_TOO_WEAK] = {"releasing needs the role Metal-Edit or Metal-Admin",
                             {DESCRIBE_SECRET, RETRY, ABANDON}},
    [CAUSE_MISSING_CREDENTIALS] = {"the Secret needs the key metalAPIHMac or metalAPIKey",
                                   {DESCRIBE_SECRET, RETRY, ABANDON}},
    [CAUSE_METAL_UNREACHABLE] = {"if it is an outage, but not if a route or certificate is wrong",
                                 {CHECK_HEALTH, RETRY, ONLY_ABANDON}},
    [CAUSE_METAL_ERROR] = {"if metal-api recovers; the controller keeps trying",
                           {CHECK_HEALTH, RETRY,
                            OURS("Or leave this one allocated:",
                                 "teardown skip {cluster} {resource} --reason {reason}"),
                            ONLY_ABANDON}},
    [CAUSE_MISSING_CLUSTER] =
        {"if the shoot still exists: gardenlet writes the Cluster before each "
         "attempt",
         {SHOW_CLUSTER("See whether it is back:"), ONLY_ABANDON}},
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
        {"the stock controller is in charge of this seed, and ours does nothing beside it",
         {SHOW_SOURCE("See its status, and mend what it reports:"),
          LOOK("Find its pods, for their state and logs:",
               "kubectl get pods -A -l "
               "app.kubernetes.io/name=gardener-extension-provider-metal")}},
};

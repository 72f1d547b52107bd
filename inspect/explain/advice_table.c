/* The words of the advice, apart from the code that fills them in. */
#include "inspect/claims.h"
#include "inspect/explain/advice.h"

#define DESCRIBE_ADDRESS \
    LOOK("See what the address is for:", "metalctl network ip describe {holder}")
#define SKIP_NETWORK                                        \
    OURS("Or finish now, and leave the network allocated:", \
         "teardown skip {cluster} {resource} --reason {reason}")
#define FIND_CONTROLLER(purpose) \
    LOOK(purpose, "kubectl get pods -A -o wide -l app.kubernetes.io/name=metal-teardown")
#define SHOW_PLAN LOOK("See what the step acts on:", "teardown plan {cluster}")
#define SKIP_STEP \
    OURS("Or go on without it:", "teardown skip {cluster} {resource} --reason {reason}")
#define RELOAD                                                     \
    OURS("If its policy is at fault, mend that, and use it here:", \
         "teardown retry {cluster} --reload-policies --wait")
#define SHOW_PROVIDER SHOW_SOURCE("See its finalizer and conditions:")

static const struct advice_template by_cause[CAUSE_COUNT] = {
    [CAUSE_MACHINE_ALLOCATED] =
        {"if its controller is still deleting it. Nothing is released until it is gone",
         {LOOK("See its state:", "metalctl machine describe {machine}"),
          {"Find out why it was locked, then unlock it:",
           "metalctl machine lock {machine} --remove", SUGGESTION_IF_LOCKED},
          DESTROY("If no controller is left to free it, do so. This wipes its disks:",
                  "metalctl machine delete {machine}")}},
    [CAUSE_STATIC_ADDRESS] = {"someone reserved it, and static addresses are never freed",
                              {DESCRIBE_ADDRESS,
                               DESTROY("If its owner agrees, free it. They lose it for good:",
                                       "metalctl network ip delete {freeable}"),
                               SKIP_NETWORK}},
    [CAUSE_FOREIGN_ADDRESS] =
        {"the address is not this cluster's, so only its owner can give it up",
         {LOOK("See who claims it, and whether they are live:", "teardown whois {holder}"),
          DESTROY("Only if its owner agrees, free it. This takes it from a neighbour for good:",
                  "metalctl network ip delete {freeable}"),
          SKIP_NETWORK}},
    [CAUSE_KEPT_ADDRESS] = {"someone chose to keep this address, which keeps its network too",
                            {DESCRIBE_ADDRESS,
                             OURS("If it was skipped by mistake, let the teardown have it:",
                                  "teardown unskip {cluster} {skipped}"),
                             DESTROY("If whoever kept it agrees, free it. They lose it for good:",
                                     "metalctl network ip delete {freeable}"),
                             SKIP_NETWORK}},
    [CAUSE_MACHINE_ADDRESS] = {"the machine is not this cluster's, so nothing here will free it",
                               {LOOK("See whose machine it is, and ask them:",
                                     "metalctl machine describe {machine}"),
                                SKIP_NETWORK}},
    [CAUSE_STALE_MACHINE_ADDRESS] =
        {"for a few minutes: metal-api releases a freed machine's addresses through a queue",
         {LOOK("Check that the machine has left this network:",
               "metalctl machine describe {machine}"),
          DESTROY("If the address stays, remove its machine tag. It may then be freed for good:",
                  "metalctl network ip edit {holder}"),
          SKIP_NETWORK}},
    [CAUSE_STRANDED_ADDRESS] =
        {"no metal-api call reaches the address; metal-stack's operators must release it in IPAM",
         {LOOK("Show them the network's consumption:", "metalctl network describe {resource}"),
          LOOK("And the addresses that metal-api knows in it:",
               "metalctl network ip list --network {resource}"),
          SKIP_NETWORK}},
    [CAUSE_HALF_FREED_NETWORK] =
        {"metal-stack's operators must repair it by hand. Do not free it again: that can release "
         "a neighbour's prefix",
         {LOOK("Save the evidence for them:", "teardown snapshot {cluster}"), SKIP_NETWORK}},
    [CAUSE_PROVIDER_HOLD] = {"while the provider's own controller runs", {SHOW_PROVIDER}},
    [CAUSE_KEY_REFUSED] = {"metal-api does not accept the key", {RETRY, ABANDON}},
    [CAUSE_ROLE_TOO_WEAK] = {"releasing needs the role Metal-Edit or Metal-Admin",
                             {RETRY, ABANDON}},
    [CAUSE_CLOCK_SKEW] = {"if time synchronisation is running. The key may well be right",
                          {LOOK("Compare metal-api's Date header with the caller's clock:",
                                "curl -sSi {health}"),
                           FIND_CONTROLLER("Find the node whose clock the controller uses:"),
                           RETRY}},
    [CAUSE_METAL_UNREACHABLE] = {"if it is an outage, but not if a route or certificate is wrong",
                                 {CHECK_HEALTH, RETRY}},
    [CAUSE_METAL_ERROR] = {"if metal-api recovers; the controller keeps trying",
                           {CHECK_HEALTH, RETRY,
                            OURS("Or leave this one allocated:",
                                 "teardown skip {cluster} {resource} --reason {reason}")}},
    [CAUSE_FREES_PAUSED] = {"the pause ends by itself, and grows while frees strand addresses",
                            {LOOK("Find the teardown whose free failed:", "teardown list"), RETRY}},
    [CAUSE_NO_PROGRESS] = {"once whatever keeps changing it stops",
                           {LOOK("See who claims it now:", "teardown whois {resource}"),
                            OURS("Or leave it allocated:",
                                 "teardown skip {cluster} {resource} --reason {reason}")}},
    [CAUSE_INVALID_CONFIG] = {"the configuration must be corrected where it comes from",
                              {SHOW_SOURCE("See what was configured:"), RETRY, ABANDON}},
    [CAUSE_MISSING_CREDENTIALS] = {"the controller needs credentials for metal-api",
                                   {RETRY, ABANDON}},
    [CAUSE_MISSING_CLUSTER] = {"if the cluster's manager writes the object again", {ABANDON}},
    [CAUSE_UNKNOWN_PARTITION] = {"the partition must be configured again", {RETRY, ABANDON}},
    [CAUSE_SHOOT_FAILED] = {.waiting = "the cluster's manager has stopped trying"},
    [CAUSE_PAUSED] = {"whoever paused it must resume it", {SHOW_SOURCE("See its annotations:")}},
    [CAUSE_STEP_RUNNING] = {"until the step's deadline", {SHOW_PLAN, RELOAD, SKIP_STEP}},
    [CAUSE_STEP_FAILED] = {"it is tried again as it was when the deletion began; editing its "
                           "policy alone changes nothing",
                           {SHOW_PLAN, RETRY, RELOAD, SKIP_STEP}},
    [CAUSE_MISSING_RIGHT] = {"the controller's role lacks a right that its chart grants",
                             {LOOK("See the role:", "kubectl describe clusterroles -l "
                                                    "app.kubernetes.io/name=metal-teardown"),
                              RETRY}},
    [CAUSE_KUBERNETES_ERROR] = {"if the API server recovers; the controller keeps trying",
                                {LOOK("Ask it how it is:", "kubectl get --raw /readyz?verbose"),
                                 RETRY}},
    [CAUSE_AMBIGUOUS_ID] =
        {"tags do not tell two clusters with one id apart, so nothing is released until you decide",
         {LOOK("See what is in the network, and ask whose it is:",
               "metalctl network ip list --network {resource}"),
          OURS("If it is another cluster's, leave it, and every address that may be theirs:",
               "teardown skip {cluster} {resource} --reason {reason}")}},
    [CAUSE_INTERRUPTED] = {"the next attempt resumes where this one stopped",
                           {OURS("Start it now:", "teardown retry {cluster} --wait")}},
    [CAUSE_NO_OWN_CREDENTIALS] = {"the plugin needs credentials of your own for the cluster's "
                                  "metal-api, whatever the controller has",
                                  {LOOK("See your contexts, and choose the one for that metal-api:",
                                        "metalctl context")}},
    [CAUSE_MIGRATING] = {.waiting = "the cluster lives on elsewhere, so nothing is released here"},
    [CAUSE_OBJECT_REMAINS] = {"while its own controller is making progress",
                              {LOOK("See its status and events:", "kubectl describe {object}")}},
    [CAUSE_NAMESPACE_TERMINATING] = {"while what is in it is still going",
                                     {LOOK("Its conditions say what is left:",
                                           "kubectl get {object} -o yaml")}},
    [CAUSE_FOREIGN_FINALIZER] =
        {"unless the controller that owns the finalizer is at work",
         {LOOK("See the object, then look at that controller:", "kubectl describe {object}"),
          DESTROY("Only if that controller is gone for good, remove its finalizer, and no other. "
                  "What it would have cleaned up stays:",
                  "kubectl edit {object}")}},
    [CAUSE_ADMISSION_REFUSED] =
        {"the webhook must be mended, or must let the controller's patch through",
         {LOOK("Find the configuration that holds it:",
               "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations -o "
               "custom-columns=NAME:.metadata.name,WEBHOOKS:.webhooks[*].name"),
          RETRY}},
    [CAUSE_NO_CONTROLLER] = {"nothing is released until a controller runs",
                             {FIND_CONTROLLER("See why it does not:"),
                              OURS("Or run the teardown from here; it shows its plan and asks:",
                                   "teardown release {cluster}")}},
    [CAUSE_TEMPLATE_GONE] = {"the provider frees no firewall without its template",
                             {SHOW_PROVIDER}},
    [CAUSE_FIREWALL_REF_UNSET] = {"the provider needs the reference", {SHOW_PROVIDER}},
    [CAUSE_OWNER_GONE] = {"the provider does nothing without the owner", {SHOW_PROVIDER}},
    [CAUSE_UNPAUSE_MISSED] = {"the provider must be woken", {SHOW_PROVIDER}},
    [CAUSE_NETWORK_IN_USE] = {"the provider must be told to leave the network", {SHOW_PROVIDER}},
    [CAUSE_RIVAL_CONTROLLER] = {.waiting = "ours does nothing while the other controller runs"},
    [CAUSE_STOCK_IN_CHARGE] = {"ours does nothing while the other controller runs",
                               {SHOW_SOURCE("Follow its status:")}},
    [CAUSE_FINALIZER_STRIPPED] =
        {"no teardown runs without the finalizer. A controller that sees this writes an Abandoned "
         "record, for the collector",
         {LOOK("Without one, see what the cluster has left in its project:",
               "teardown orphans --project {project}")}},
};

static const struct advice_template denied_step = {
    "the chart grants the rights of steps only through rbac.extraRules",
    {RETRY, RELOAD, SKIP_STEP}};
static const struct advice_template denied_in_workload = {
    "the user of the workload cluster's kubeconfig needs the right, in that cluster",
    {RETRY, SKIP_STEP}};
static const struct advice_template secret_is_lost = {
    "it cannot be mended there: the namespace is terminating, so no Secret can be created in it",
    {OURS("Stop the controller, and run the teardown with metal-api credentials of your own:",
          "teardown release {cluster}"),
     ABANDON}};
/* A machine that is in the cluster's network without its tag. */
static const struct advice_template stranger = {
    "only if its owner is removing it. It may announce the cluster's addresses, so nothing is "
    "released meanwhile",
    {LOOK("See whose machine it is, and ask them:", "metalctl machine describe {machine}"),
     OURS("If it is to stay, leave the network allocated:",
          "teardown skip {cluster} {resource} --reason {reason}"),
     OURS("And confirm that it uses none of the cluster's addresses, which are then freed:",
          "teardown skip {cluster} {machine} --reason {reason}")}};
/* A stranded address that is known by itself, and not only by its network's count. */
static const struct advice_template vanished = {
    "no metal-api call reaches the address; metal-stack's operators must release it in IPAM",
    {LOOK("First check that nobody has been given it since:", "teardown whois {resource}")}};
static const struct advice_template left_claimable = {
    .steps = {
        LOOK("See whether it is still there, and whose it is now:", "teardown whois {resource}"),
        DESTROY("Once it may go, take the skip back. It is then given back for good:",
                "teardown unskip {skipper} {resource}")}};
static const struct advice_template left_machine = {
    .steps = {LOOK("See whether it is still allocated, and to whom:",
                   "metalctl machine describe {resource}")}};
#define DISMISS                                                     \
    LOOK("If all that is left is meant to stay, close the record:", \
         "teardown dismiss {record} --reason meant-to-stay")
static const struct advice_template left_to_collector = {.steps = {DISMISS}};
static const struct advice_template left_unproven = {
    .steps = {LOOK("The collector does not act on this record. See whether the cluster is dead:",
                   "teardown audit --project {project}"),
              DISMISS}};
static const struct advice_template left_by_cleanup = {
    .steps = {
        LOOK("Apply the same file again. Without it, audit anew, with your --garden and --site:",
             "teardown audit --project {project}"),
        DISMISS}};

static bool is_address(struct arena *arena, const char *id)
{
    struct query query;
    struct error invalid;
    return query_parse(arena, text_or(id, ""), &query, &invalid) && query.kind == QUERY_ADDRESS;
}

static bool is_in_workload(const struct frozen_step *step)
{
    JSON_EACH (member, step->definition)
        if (text_equal(json_string(member, "in"), "Workload"))
            return true;
    return false;
}

const struct advice_template *advice_template_for(struct arena *arena,
                                                  const struct advice_scope *scope,
                                                  const struct blocker *blocker)
{
    const enum cause cause = blocker->cause;
    if (cause == CAUSE_MACHINE_ALLOCATED && !text_is_empty(blocker->resource))
        return &stranger;
    if (cause == CAUSE_STRANDED_ADDRESS && is_address(arena, blocker->resource))
        return &vanished;
    if (cause == CAUSE_MISSING_CREDENTIALS && scope->namespace_is_terminating &&
        text_has_prefix(blocker->resource, "Secret "))
        return &secret_is_lost;
    if (cause == CAUSE_MISSING_RIGHT && scope->step != NULL)
        return is_in_workload(scope->step) ? &denied_in_workload : &denied_step;
    return scope->type != NULL && scope->type->advice[cause].waiting != NULL
               ? &scope->type->advice[cause]
               : &by_cause[cause];
}

const struct advice_template *advice_template_for_leftover(enum item_kind kind)
{
    static const struct advice_template none;
    if (kind == ITEM_IP || kind == ITEM_NETWORK)
        return &left_claimable;
    return kind == ITEM_MACHINE ? &left_machine : &none;
}

const struct advice_template *advice_template_for_record(const struct record *record)
{
    if (record_is_of_a_cleanup(record))
        return &left_by_cleanup;
    return record->state.cluster_may_live || text_is_empty(record->target.endpoint)
               ? &left_unproven
               : &left_to_collector;
}

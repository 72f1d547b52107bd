/* The plugin's view of one management cluster: the controller's own actuator and providers, filled
 * by one list each. Everything lives in the context's arena. */
#pragma once

#include "actuator/record/records.h"
#include "controller/leader_rules.h"
#include "providers/registry.h"

/* The clients of one run, so that a credential plugin asks a person only once for each. */
struct site_clients;
struct site_clients *site_clients_new(struct arena *arena);

/* Where a site is, and how to reach what belongs to it. Each may be left empty. */
struct site_options {
    const char *kubeconfig, *context;
    struct kube_overrides overrides;
    struct kube_identity as;
    millis request_timeout;
    struct site_clients *clients;
    const char *namespace; /* in which a cluster's name is looked up */
    const char *garden_kubeconfig;
    struct strings gardens, sites; /* contexts; see inspect/fleet.h */
    const char *metal_ca_file, *metalctl_config;
    millis metal_timeout;
    const char *lease_namespace, *lease_name;
};

/* The same options for another context. The overrides stay behind, since they may hold credentials.
 */
struct site_options site_options_at(const struct site_options *options, const char *kubeconfig,
                                    const char *context);

/* "kubectl teardown <words>" and "kubectl <words>" for this site, shell-quoted. */
char *plugin_command(struct arena *arena, const struct site_options *options, struct strings words);
char *kubectl_command(struct arena *arena, const struct site_options *options,
                      struct strings words);

/* For kubectl's current context, whichever that is: only with whom to act as. */
char *kubectl_command_elsewhere(struct arena *arena, const struct site_options *options,
                                struct strings words);

struct site {
    struct site_options options;
    const struct context *ctx;
    struct actuator actuator; /* with the providers whose kinds are installed */
    struct strings unread;    /* sentences on what could not be read; each verb shows them */
    struct address_lists *address_lists; /* for its snapshots to share; may be NULL */
};

/* Fails only if no cluster of any kind can be listed and no record either. `ctx` must outlive the
 * site. */
MUST_CHECK bool site_open(const struct context *ctx, const struct site_options *options,
                          struct site **site, struct error *err);

/* Its two halves, for one that looks again and again: a client keeps its credentials. */
MUST_CHECK bool site_connect(struct arena *arena, const struct site_options *options,
                             struct kube_client **kube, struct error *err);
MUST_CHECK bool site_load(const struct context *ctx, const struct site_options *options,
                          struct kube_client *kube, struct site **site, struct error *err);
/* One without a cluster, which has only the operator's own way to metal-api. */
struct site *site_new(const struct context *ctx, const struct site_options *options);
void site_note_unread(struct site *site, const char *what, const char *why);

/* The pod of another controller that is in charge of this provider's clusters, or NULL. */
const char *site_find_rival(const struct site *site, struct provider *provider,
                            struct strings *unread);

enum controller_presence {
    CONTROLLER_UNKNOWN, /* the Lease could not be looked for */
    CONTROLLER_ABSENT,  /* no Lease, no holder, or not renewed for longer than its duration */
    CONTROLLER_ACTIVE,
};

struct controller_lease {
    enum controller_presence presence;
    const char *namespace, *name; /* namespace is empty if none was found or given */
    struct lease lease;
    struct error trouble; /* for CONTROLLER_UNKNOWN */
};

/* In --leader-election-namespace, else by name in all namespaces. `presence` trusts the clocks, so
 * it only informs: writers go through controller/leader.h. */
struct controller_lease site_find_lease(const struct site *site);

/* Private to inspect/preflight/. */
#pragma once

#include "inspect/preflight/findings.h"
#include "inspect/preflight/rights.h"
#include "inspect/site.h"
#include "policy/hooks/hook.h"

struct preflight {
    const struct site *site;
    struct cluster cluster;
    struct hooks earlier;       /* what exists by the time of the hook in hand, if all goes well */
    struct strings swept_kinds; /* by earlier steps */
    struct rights missing;
    struct {
        const char *namespace, *name; /* NULL until it has been looked for */
        struct error trouble;         /* why it is not known */
    } account;                        /* the controller's */
};

/* The check of one step or rule. */
struct inquiry {
    struct preflight *preflight;
    const struct context *ctx;
    struct kube_client *kube; /* of the cluster that it acts in */
    bool in_workload;
    const char *subject;
    struct findings findings;
    struct strings secrets; /* values of its Secrets, which a server may quote */
    struct rights needed;
    struct strings allowed, denied; /* access reviews that were answered */
};

/* inquiry.c */

/* The same finding is kept once. */
PRINTF_LIKE(3, 4)
void inquiry_add(struct inquiry *inquiry, enum finding_kind kind, const char *format, ...);
/* A problem if the fault is in what was written. Otherwise `what` went unchecked. */
void inquiry_add_error(struct inquiry *inquiry, const char *what, const struct error *err);
/* NULL if it is not served or cannot be told, and a finding says so. One that `may_be_absent` is a
 * problem only if it looks misspelled. */
const struct kube_resource *inquiry_find_kind(struct inquiry *inquiry, const char *api_version,
                                              const char *kind, bool may_be_absent);

/* access.c: The actor is the controller, or in the workload cluster its kubeconfig. */

void access_need(struct inquiry *inquiry, struct rights rights);
/* False also if it cannot be asked. */
bool access_actor_has(struct inquiry *inquiry, struct right right);
/* Whether whoever runs the plugin has it; false also if it cannot be asked. */
bool access_user_has(const struct inquiry *inquiry, struct right right);
/* Asks for all that is needed, and reports what the actor lacks. */
void access_check(struct inquiry *inquiry);

/* hooks.c */

void inquire_into_hooks(struct inquiry *inquiry, const struct step_run *run);

/* Runs the built-in rule for webhook configurations and every OrphanRule, and keeps the rules'
 * status. One thread runs the passes. */
#pragma once

#include "kubeclient/client.h"

struct dependents {
    struct kube_client *kube;
    millis min_age; /* for rules that state none */
    bool dry_run;
    bool without_webhooks; /* only Gardener has them */
    size_t passes;         /* so far */
};

/* A rule that fails is logged, and does not stop the others. */
void dependents_pass(struct dependents *dependents, const struct context *caller);

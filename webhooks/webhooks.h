/* The two webhook configurations of a shoot's firewall-controller-manager. They are cluster-scoped,
 * so they outlive the shoot's namespace unless someone deletes them. */
#pragma once

#include "kubeclient/rest.h"

#define WEBHOOK_NAME_PREFIX "firewall-controller-manager-"
#define WEBHOOK_KIND_COUNT 2

/* Mutating, then validating. */
extern const struct kube_resource webhook_kinds[WEBHOOK_KIND_COUNT];

struct kube_ref webhook_ref(struct arena *arena, const struct kube_resource *kind,
                            const char *namespace);
/* Such as "MutatingWebhookConfiguration/firewall-controller-manager-shoot--a--b". */
char *webhook_id(struct arena *arena, const struct kube_resource *kind, const char *namespace);
struct kube_call *webhook_start_delete(const struct context *ctx, struct kube_client *kube,
                                       const struct kube_resource *kind, const char *namespace);
/* Absent is fine, and leaves *existed false. */
MUST_CHECK bool webhook_finish_delete(const struct context *ctx, struct kube_client *kube,
                                      struct kube_call *call, const struct kube_resource *kind,
                                      const char *namespace, bool *existed, struct error *err);
MUST_CHECK bool webhook_exists(const struct context *ctx, struct kube_client *kube,
                               const struct kube_resource *kind, const char *namespace,
                               bool *exists, struct error *err);

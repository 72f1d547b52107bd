/* Kubernetes objects, read and written as the admin. Text is YAML, and so may be JSON. */
#pragma once

#include "kubeclient/object.h"
#include "tests/support/world.h"

extern const struct kube_resource infrastructure_objects, cluster_objects;
extern const struct kube_resource mutating_webhook_objects, validating_webhook_objects;

json *parse_yaml(struct world *world, const char *text);

/* Creates each document, or merges it into the object that is there. A kind is taken to be
 * namespaced if the document names a namespace, and to have a regular English plural. */
void apply_objects(struct world *world, const char *text);
/* A merge patch. */
void patch_object(struct world *world, struct kube_ref ref, const char *patch);
void patch_status(struct world *world, struct kube_ref ref, const char *patch);
void delete_object(struct world *world, struct kube_ref ref);
/* Deletes every object of the kind, finalizers or not. A kind that is not installed has none. */
void clear_objects(struct world *world, const struct kube_resource *resource);

/* NULL if it does not exist. */
const json *find_object(struct world *world, struct kube_ref ref);
const json *get_object(struct world *world, struct kube_ref ref);

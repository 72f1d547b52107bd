/* Which kinds the API server has. Other programs use it before and after this one. */
#pragma once

#include "tests/support/world.h"

bool is_served(struct world *world, const struct kube_resource *resource);
/* With a schema that takes anything. It stays after the test. */
void install_crd(struct world *world, const struct kube_resource *resource);
/* With its objects. It stays away after the test, so only for a kind from install_crd(). */
void uninstall_crd(struct world *world, const struct kube_resource *resource);

/* What the following change is put back when the test ends, also if it fails. */

/* Returns the CRD, for the test to change. */
struct kube_ref save_crd(struct world *world, const struct kube_resource *resource);
void remove_crd(struct world *world, const struct kube_resource *resource);
/* Every kind in the group of `member`, also those that earlier programs installed. */
void remove_api_group(struct world *world, const struct kube_resource *member);

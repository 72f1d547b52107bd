/* What the controller reports about a shoot: its Infrastructure's status, and Events. */
#pragma once

#include "tests/support/shoot.h"

/* Lets metal-api allocate node networks. */
void add_super_network(struct world *world);

/* Waits as gardenlet does for a ready Infrastructure whose last operation has this type, and
 * returns it. */
const json *await_succeeded(const struct shoot *shoot, const char *type);
/* Waits for a failed operation of this type whose lastError names `culprit`, and returns the
 * Infrastructure. */
const json *await_failed(const struct shoot *shoot, const char *type, const char *culprit);
/* Requests a Reconcile and waits for it to succeed. */
const json *reconcile_shoot(const struct shoot *shoot);

/* The object's resourceVersion. */
const char *object_version(struct world *world, struct kube_ref ref);

/* An array of the Events about the Infrastructure that have this reason, or any if it is NULL. */
const json *shoot_events(const struct shoot *shoot, const char *reason);
/* Waits for an Event with this reason whose message has `part`, and checks its type. */
void await_event(const struct shoot *shoot, const char *type, const char *reason, const char *part);

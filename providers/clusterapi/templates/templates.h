/* A controller that holds a MetalStackFirewallTemplate for as long as a firewall deployment needs
 * it: the metal-stack provider never frees a firewall whose template went first. It has one worker,
 * and its keys are those of templates. Without its rights or CRDs it does nothing. */
#pragma once

#include "providers/clusterapi/cache.h"

struct template_hold;

struct template_hold *template_hold_new(struct arena *arena, const struct actuator *actuator,
                                        const struct clusterapi_cache *cache);
void template_hold_watch(struct template_hold *hold, const struct context *ctx);
void template_hold_work(struct template_hold *hold, const struct context *ctx);
/* Cancel the context first. */
void template_hold_stop(struct template_hold *hold);

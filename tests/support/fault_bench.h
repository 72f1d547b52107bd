/* What the fault tests share: a shoot whose holdings are entangled with a neighbour's, and a way to
 * the API server through a relay. On the test's own thread only. */
#pragma once

#include "tests/support/harness.h"
#include "tests/support/relay.h"

/* Two frees, three tag updates and the network's free. */
#define ESTATE_WRITES 6

struct estate {
    struct shoot *shoot;
    const struct shoot *neighbour;
    const char *inside, *shared, *fixed, *egress, *look_alike;
};

struct estate new_estate(const struct shoot *neighbour, const char *name);
/* The Infrastructure is gone and its record is Done. */
bool estate_is_settled(const struct estate *estate);
/* Waits for that. Then each of the shoot's holdings must have had exactly one write and be in its
 * end state, and nothing else may have had any. */
void await_estate_released(const struct estate *estate);

/* Leads to the API server with the chart's rights. It is plain HTTP, so that the relay can tell
 * requests apart; `kubectl proxy` behind it adds TLS and the token. */
struct relay *relay_to_api_server(struct world *world);
/* "--kubeconfig=..." for a controller that is to go through it. */
const char *kubeconfig_flag(struct world *world, const struct relay *relay);
/* The path of a new kubeconfig. `user` is the YAML of its user. */
const char *write_kubeconfig(struct world *world, const char *server, const char *user);
const char *api_server_url(struct world *world);

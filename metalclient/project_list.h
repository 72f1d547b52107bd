/* A project's addresses, from a list that several threads may share.
 *
 * A list serves only those who were waiting before it was sent, with the same endpoint and
 * credentials. A failure is never shared: each then asks alone. */
#pragma once

#include "metalclient/api.h"

struct project_list;

/* Sends the request at once, unless one for the project is under way or awaited. */
struct project_list *project_list_ask(struct metal_client *client, const char *project);
/* Once, as metal_read_ips(). The filter must be pure: other threads may ask it during the call. */
MUST_CHECK bool project_list_read(struct project_list *list, struct arena *arena,
                                  struct metal_ip_filter *filter, struct metal_ips *ips,
                                  struct error *err);

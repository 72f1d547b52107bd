/* When a MetalStackFirewallTemplate carries our finalizer. Pure. */
#pragma once

#include "providers/clusterapi/objects.h"

#define TEMPLATE_FINALIZER "metal-teardown.dev/firewall-template"

struct template_facts {
    struct lifecycle life;
    bool has_finalizer;
    bool is_needed;           /* by a firewall deployment */
    bool users_are_suspended; /* one of those, or its cluster, forbids writes */
};

/* The name of the template that this firewall deployment still needs, or "". */
const char *template_needed_by(const json *deployment);
/* Whether the template is to have the finalizer. */
bool template_decide(const struct template_facts *facts);

/* What tags and labels say about who owns a resource. Pure. Keys and ids are compared whole. */
#pragma once

#include "actuator/rules/target.h"
#include "metalclient/metal.h"

#define CLUSTER_ID_KEY "cluster.metal-stack.io/id"
#define EGRESS_KEY CLUSTER_ID_KEY "/egress"
#define CLUSTER_RESOURCE_KEY "metal-stack.infrastructure.cluster.x-k8s.io/cluster-resource"
#define KEEP_PREFIX "metal-teardown.dev/"
#define KEEP_KEY KEEP_PREFIX "keep"

const char *tag_key(struct arena *arena, const char *tag);
/* Of a tag or a label's key. Any key under our prefix counts, so a slip of the pen loses nothing.
 */
bool is_keep_mark(const char *tag);

/* The cluster that a tag claims for. It points into the tag and is not terminated. */
struct claim {
    const char *id;
    size_t length;
};

struct ip_marks {
    bool ours, foreign; /* has a claim of ours; of another cluster */
    struct claim first_foreign;
    const char *keep;       /* the tag that is a keep mark, or NULL */
    const char *machine_id; /* NULL without a machine tag */
};

struct ip_marks ip_marks_of(const struct target *target, const struct metal_ip *ip);
/* Every tag but our claims, in order. */
struct strings tags_without_our_claims(struct arena *arena, const struct target *target,
                                       struct strings tags);
/* The distinct clusters that the tags claim for. */
struct strings tags_claimants(struct arena *arena, struct strings tags);

bool network_has_our_label(const struct target *target, const struct metal_network *network);
/* The clusters that a machine's tags name. Cluster API puts the node network's id where a cluster's
 * belongs, and that is left out. */
struct strings machine_claimants(struct arena *arena, const struct metal_machine *machine);
/* The machines that an address is tagged for. */
struct strings ip_machine_ids(struct arena *arena, const struct metal_ip *ip);
/* The tags of which any one makes a machine or firewall the target's. */
struct strings target_machine_tags(struct arena *arena, const struct target *target);
/* Allocated in the target's project, with one of those tags. */
bool machine_is_ours(const struct target *target, const struct metal_machine *machine);

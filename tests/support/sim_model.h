/* The simulation's own picture of the world. Ownership is recorded here when a thing is made, and
 * the mock's tags and labels are derived from it, so the checks share no rule with the product.
 *
 * sim_world.c builds and changes it, sim_oracle.c judges the teardowns, sim_run.c drives them. */
#pragma once

#include "tests/mock/mock.h"
#include "tests/support/sim.h"

/* The first clusters are torn down; the others live on. */
#define SIM_DYING 3
#define SIM_CLUSTERS 6
#define SIM_NOBODY (-1)
#define SIM_PROJECT "p"
#define SIM_PARTITION "here"

/* Cluster c has the networks c and c + SIM_DYING as node CIDRs, whoever owns them. */
#define SIM_NETWORKS (2 * SIM_DYING)
#define SIM_ADDRESSES_PER_NETWORK 3
#define SIM_PUBLIC_ADDRESSES 14
#define SIM_ADDRESSES (SIM_PUBLIC_ADDRESSES + SIM_NETWORKS * SIM_ADDRESSES_PER_NETWORK)

/* An address's tags are a set of bits: three spellings of each cluster's claim, then the rest. */
#define SIM_SPELLINGS 3
#define SIM_CLAIM_BITS (SIM_CLUSTERS * SIM_SPELLINGS)
#define SIM_CLAIMS_OF(cluster) (7U << ((cluster)*SIM_SPELLINGS))
#define SIM_ANY_CLAIM ((1U << SIM_CLAIM_BITS) - 1)
#define SIM_KEEP_MARKS (3U << SIM_CLAIM_BITS)
#define SIM_MACHINE_TAG (4U << SIM_CLAIM_BITS)
#define SIM_PLAIN_TAGS (56U << SIM_CLAIM_BITS)
#define SIM_TAGS (SIM_CLAIM_BITS + 6)

/* Who reads and writes a resource. */
struct sim_access {
    int writer;               /* who last sent a write in a running attempt, or SIM_NOBODY */
    bool has_read[SIM_DYING]; /* in the running attempt, and not written since */
    bool raced[SIM_DYING];    /* a neighbour changed it after that read was sent */
};

struct sim_network {
    const char *id, *prefixes[2];
    int label; /* a cluster, or SIM_NOBODY */
    bool exists, dual_stack, shared, keep, other_project, other_partition, underlay;
    bool is_newer;      /* than the deletions */
    bool has_live_user; /* it is also the node network of a cluster that lives on */
    bool half_freed;
    struct sim_access access;
};

struct sim_ip {
    const char *address;
    struct sim_network *network; /* NULL for the internet */
    unsigned tags;
    bool exists, is_static, other_project;
    bool was_freed, stranded, report_lost;
    int freed_by;
    struct sim_access access;
};

struct sim_cluster {
    const char *id;
    bool has_machine, had_labelled_network;
    bool running, finished;
    const json *record;
};

struct sim {
    struct arena *arena;
    struct mock *mock;
    struct sim_totals *totals;
    uint64_t random;
    millis began, now;
    const char *tag_texts[SIM_TAGS];
    struct sim_cluster clusters[SIM_CLUSTERS];
    struct sim_network networks[SIM_NETWORKS];
    struct sim_ip ips[SIM_ADDRESSES];
    struct strings events;
    const char *failure; /* the first */
};

/* sim_world.c */
int sim_below(struct sim *sim, int limit);
bool sim_chance(struct sim *sim, int percent);
void sim_note(struct sim *sim, const char *event);
#define SIM_NOTE(sim, ...) sim_note((sim), text_format((sim)->arena, __VA_ARGS__))
void sim_fail(struct sim *sim, const char *cause);
#define SIM_FAIL(sim, ...) sim_fail((sim), text_format((sim)->arena, __VA_ARGS__))
void sim_build(struct sim *sim);
void sim_remove_machine(struct sim *sim, int cluster);
/* A neighbour allocates, tags, frees or allocates anew. */
void sim_disturb_ip(struct sim *sim, struct sim_ip *ip);
void sim_disturb_network(struct sim *sim, struct sim_network *network);

/* sim_oracle.c */
void sim_see_read(struct sim_access *access, int cluster);
void sim_see_write(struct sim *sim, struct sim_access *access, int cluster, const char *id);
/* Judges what has changed in the mock, and brings the model up to date. It must run before every
 * other change to the model. Unless `everything`, it looks only at what was written to. */
void sim_audit(struct sim *sim, bool everything);
void sim_see_attempt_end(struct sim *sim, int cluster, bool crashed);
/* Nothing of the cluster's remains; if `blocked`, nothing but a network that cannot go. */
void sim_check_remains(struct sim *sim, int cluster, bool blocked);

/* The simulation's own picture of the world. Ownership is recorded here when a thing is made, and
 * the mock's tags and labels are derived from it, so the checks share no rule with the product.
 *
 * sim_world.c builds and changes metal-api, sim_lives.c the Kubernetes objects. sim_faults.c
 * decides what goes wrong, and sim_run.c runs the product. sim_oracle.c judges what it takes,
 * sim_oracle_frees.c what it strands, and sim_oracle_lives.c when it acts and lets go. */
#pragma once

#include "base/net/http.h"
#include "tests/mock/mock.h"
#include "tests/support/sim.h"

/* The first clusters have source objects and may be torn down; the others live on. */
#define SIM_DYING 3
#define SIM_CLUSTERS 6
#define SIM_NOBODY (-1)
#define SIM_PROJECT "p"
#define SIM_PARTITION "here"
#define SIM_INTERNET "internet"
#define SIM_TIMEOUT SECONDS(3)
#define SIM_RECORD_TTL MINUTES(15)
/* The most that the docs allow between a read and the write that rests on it. */
#define SIM_WINDOW SECONDS(1)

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

/* A cluster's reads of a resource in the running attempt, since it last wrote to it. */
struct sim_looks {
    int count;
    millis previous_began, began, ended;
    bool raced; /* a neighbour has changed it since the last was sent */
};

/* Who reads and writes a resource. */
struct sim_access {
    struct sim_looks looks[SIM_DYING];
    int writer; /* who last sent a write in a running attempt, or SIM_NOBODY */
    bool write_was_prompt, write_raced;
    millis stray_until; /* a write that timed out may land until then, as a neighbour's would */
};

/* What the frees in one network have to do with IPAM. */
struct sim_pool {
    millis proved_at[SIM_DYING]; /* when that cluster last read the network with success */
    int stranded_in_outage;      /* the number of the last that stranded an address here */
};

/* What one cluster can know about its frees of an address. */
struct sim_frees {
    bool in_flight;
    bool unrecorded; /* the stored record is older than the end of one */
    bool in_doubt;
};

struct sim_network {
    const char *id, *prefixes[2];
    int label; /* a cluster, or SIM_NOBODY */
    bool exists, dual_stack, shared, keep, other_project, other_partition, underlay;
    bool is_newer;      /* than the deletions */
    bool has_live_user; /* it is also the node network of a cluster that lives on */
    bool half_freed;
    struct sim_pool pool;
    struct sim_access access;
};

struct sim_ip {
    const char *address;
    struct sim_network *network; /* NULL for the internet */
    unsigned tags;
    bool exists, is_static, other_project;
    bool was_freed, stranded, report_is_lost;
    bool collides; /* its last free was made to fail in IPAM, without an outage */
    struct sim_frees frees[SIM_DYING];
    int freed_by;
    unsigned restored_claims; /* that a late write put back, inside the window */
    /* Sets of clusters, a bit for each. */
    unsigned skipped_by, skip_on_record_of;
    unsigned doubt_lost_by; /* its record was deleted while it held a doubt about this */
    struct sim_access access;
};

enum sim_actor {
    SIM_IDLE,
    SIM_CONTROLLER,
    SIM_COLLECTOR,
};

/* What has happened to a cluster. During its own attempt, only the finalizer can change. */
struct sim_life {
    bool is_deleted, source_is_deleted, has_finalizer;
    bool is_moving, is_on_hold, is_forced;
    bool has_namesake; /* a live cluster has taken its id */
};

struct sim_cluster {
    const char *id, *name; /* the name is that of its source object */
    bool has_machine, had_labelled_network, has_skip;
    struct sim_life life;

    enum sim_actor actor;
    struct sim_life found; /* by the running attempt */
    bool has_looked;       /* the running attempt has asked metal-api */
    bool turn_was_seen;    /* an attempt has found both it and its source object deleted */

    const json *record;      /* NULL if there is none */
    const json *last_record; /* also one that has gone */
    bool record_is_done, record_saw_turn;
};

/* A time in which the running process must begin no request of some kind. */
struct sim_ban {
    millis after, until;
};

struct sim_faults {
    int percent, neighbour_percent;
    int outages;
    millis next_outage;         /* the earliest time for it */
    int refusal, refusals_left; /* a status that several requests in a row get */
};

struct sim_request {
    const struct http_exchange *exchange; /* NULL until it is sent */
    int cluster;
    bool writes, frees_ip;
    /* What it is about. All are NULL for a search. */
    const char *id;
    struct sim_access *access;
    struct sim_ip *ip;
    struct sim_network *network;
    struct sim_pool *pool; /* of that address or network */
};

struct fake_kube;
struct fake_provider;

struct sim {
    struct arena *arena;
    struct mock *mock;
    struct fake_kube *kube;
    struct fake_provider *provider;
    struct sim_totals *totals;
    uint64_t random;
    millis began, now;
    const char *tag_texts[SIM_TAGS];
    struct sim_cluster clusters[SIM_CLUSTERS];
    struct sim_network networks[SIM_NETWORKS];
    struct sim_ip ips[SIM_ADDRESSES];
    struct sim_pool internet;
    struct sim_faults faults;
    struct sim_ban free_ban, request_ban;
    FILE *log;           /* NULL unless this is a replay */
    const char *failure; /* the first */
};

/* sim_world.c */
int sim_below(struct sim *sim, int limit);
bool sim_chance(struct sim *sim, int percent);
void sim_note(struct sim *sim, const char *event);
#define SIM_NOTE(sim, ...) \
    ((sim)->log != NULL ? sim_note((sim), text_format((sim)->arena, __VA_ARGS__)) : (void)0)
/* Counts and notes it. */
void sim_count(struct sim *sim, enum sim_count count);
void sim_fail(struct sim *sim, const char *cause);
#define SIM_FAIL(sim, ...) sim_fail((sim), text_format((sim)->arena, __VA_ARGS__))
void sim_build(struct sim *sim);
void sim_remove_machine(struct sim *sim, int cluster);
/* A neighbour allocates, tags, frees or allocates anew. */
void sim_disturb_ip(struct sim *sim, struct sim_ip *ip);
void sim_disturb_network(struct sim *sim, struct sim_network *network);
struct sim_pool *sim_pool_of(struct sim *sim, const struct sim_ip *ip);
struct sim_request sim_request_of(struct sim *sim, int cluster, const struct http_request *http);

/* sim_lives.c */
void sim_lives_begin(struct sim *sim);
/* While nothing runs: a cluster is deleted, held, forced or moved, and the cache may fall behind.
 */
void sim_lives_go_on(struct sim *sim);
/* While nothing runs: what one cluster has left is skipped in the record of another. */
void sim_lives_skip_a_leftover(struct sim *sim);
/* At any time: someone strips a finalizer or deletes a record. */
void sim_lives_meddle(struct sim *sim);
void sim_lives_end(struct sim *sim);

/* sim_faults.c */
void sim_faults_begin(struct sim *sim);
void sim_faults_between_attempts(struct sim *sim);
void sim_faults_end(struct sim *sim);
/* May move the clock on, as a paused process sees it. */
void sim_faults_before_request(struct sim *sim, const struct sim_request *request);
void sim_faults_on_sent(struct sim *sim, const struct sim_request *request);
void sim_faults_on_end(struct sim *sim, const struct sim_request *request);
/* Sets the fault of the store for this request. */
void sim_faults_before_kube(struct sim *sim, const struct http_request *request);

/* sim_oracle.c */
void sim_see_sent(struct sim *sim, const struct sim_request *request);
void sim_see_end(struct sim *sim, const struct sim_request *request);
/* Judges what has changed in the mock, and brings the model up to date. It must run before every
 * other change to the model. Unless `everything`, it looks only at what was written to. */
void sim_audit(struct sim *sim, bool everything);
void sim_see_attempt_end(struct sim *sim, int cluster);
enum sim_remains {
    SIM_NOTHING,
    SIM_SKIPPED,       /* addresses that were skipped for this cluster */
    SIM_STUCK,         /* those, and a network that cannot go */
    SIM_UNCOLLECTABLE, /* those, what any cluster skipped, and what is unclaimed in that network */
};
/* No more of the cluster's remains than `allowed`. */
void sim_check_remains(struct sim *sim, int cluster, enum sim_remains allowed);
/* A network stands in the way of its teardown. */
void sim_check_blocked(struct sim *sim, int cluster);
/* Its last record names each address that it claims, and each network that it may release. */
void sim_check_remains_are_named(struct sim *sim, int cluster);

/* sim_oracle_frees.c */
void sim_frees_see_sent(struct sim *sim, const struct sim_request *request);
void sim_frees_see_end(struct sim *sim, const struct sim_request *request);
void sim_see_stranding(struct sim *sim, const struct sim_ip *ip);
/* The cluster's record has just been stored. Each doubt in it must have a cause. */
void sim_see_record(struct sim *sim, int cluster);
/* An attempt has ended without storing what it knew. */
void sim_see_memory_lost(struct sim *sim, int cluster);
/* A new process knows nothing of what metal-api told the last. */
void sim_see_restart(struct sim *sim);
/* Someone else has deleted the cluster's record. */
void sim_see_record_lost(struct sim *sim, int cluster);
/* Every address that the cluster has stranded is in `record`: as possibly stranded, or unless
 * `is_settled`, as a free whose end is not known. */
void sim_check_reports(struct sim *sim, int cluster, const json *record, bool is_settled);

/* sim_oracle_lives.c */
void sim_see_attempt_begin(struct sim *sim, int cluster, enum sim_actor actor);
void sim_lives_see_sent(struct sim *sim, const struct sim_request *request);
void sim_see_object(struct sim *sim, const json *object, bool is_gone, bool by_product);
/* Once all has settled: the cluster is untouched, torn down, collected, or reported. */
void sim_check_end(struct sim *sim, int cluster);

/* What the files of the mock share. Callers of these functions hold the mock's lock. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "base/buffer.h"
#include "tests/mock/mock.h"
#include "tests/mock/table.h"

#define KIND_COUNT (MOCK_STRANDED + 1)
#define ROLE_COUNT (MOCK_ROLE_ADMIN + 1)
#define MACHINE_TAG "machine.metal-stack.io/id"

struct token {
    const char *text;
    enum mock_role role;
};

struct outage {
    enum mock_ipam ipam;
    millis until;
};

struct settings {
    const char *keys[ROLE_COUNT];
    struct {
        VECTOR_OF(struct token);
    } tokens;
    const char *base_path, *health;
    millis latency, clock_ahead, machine_release_delay;
    int64_t free_attempts;
    struct outage outage;
    struct strings projects; /* listed, or ever named by an object */
};

struct armed_fault {
    struct mock_fault rule;
    int64_t matched;
    int hits;
    bool removed;
};

/* A fault's id is `cleared` plus its position, counted from 1. */
struct faults {
    struct arena *arena;
    VECTOR_OF(struct armed_fault);
    int cleared;
};

struct journal {
    struct arena *arena;
    struct mock_log log;
    size_t cleared; /* entries dropped so far, which keeps the numbers of the others stable */
    bool disabled;
    struct mock_stats stats;
    struct map peak_frees; /* from network id to size_t */
};

/* A freed machine whose IPs are still to be released. */
struct machine_release {
    STAILQ_ENTRY(machine_release) queue;
    millis due;
    char machine_id[];
};

struct mock {
    pthread_mutex_t lock;
    struct arena *arena;
    struct table tables[KIND_COUNT];
    const json *defaults;
    uint64_t ids_issued;
    struct settings settings;
    struct faults faults;
    struct journal journal;
    LIST_HEAD(, call) frees; /* IP frees in flight */
    LIST_HEAD(, call) left;  /* in flight, though their client has gone */
    STAILQ_HEAD(, machine_release) machine_releases;
};

struct mock *mock_lock(struct mock *mock);
void mock_unlock(struct mock **mock);
#define SCOPED_LOCK(target) \
    CLEANUP(mock_unlock) __attribute__((unused)) struct mock *locked = mock_lock(target)

/* objects.c: between JSON and records. */

/* A record that is not yet in its table. It is released with the arena that it was drafted in,
 * unless it is committed. */
struct draft {
    enum mock_kind kind;
    struct record *record;
    struct strings terms;
};

extern const char *const kind_names[KIND_COUNT];
const json *object_defaults(struct arena *arena);
char *object_new_id(struct mock *mock, struct arena *arena);
MUST_CHECK bool object_draft(struct mock *mock, struct arena *arena, enum mock_kind kind,
                             const json *changes, struct draft *draft, struct error *err);
struct record *object_commit(struct mock *mock, const struct draft *draft);
void object_remove(struct mock *mock, enum mock_kind kind, struct record *record);
/* In the shape of the state document. */
void object_print(struct buffer *out, const struct record *record);
json *object_json(struct arena *arena, const struct record *record);

/* filters.c: the terms that objects are filed under and that filters ask for. */

struct strings filter_terms_of_object(struct arena *arena, enum mock_kind kind, const json *object);
/* ERROR_REFUSED for a filter that metal-api knows and the mock does not. */
MUST_CHECK bool filter_terms(struct arena *arena, enum mock_kind kind, const json *filter,
                             struct strings *terms, struct error *err);
char *filter_term(struct arena *arena, const char *name, const char *value);
/* Of the addresses of one family in one network. */
char *filter_usage_term(struct arena *arena, const char *network_id, enum family family);
/* Of the network that holds a prefix in IPAM. */
char *filter_holder_term(struct arena *arena, const char *cidr);

/* ipam.c: what IPAM says when it is down. */

MUST_CHECK bool ipam_parse(const char *name, enum mock_ipam *ipam, struct error *err);
/* Why a prefix cannot be read, or NULL if it can. */
const char *ipam_read_failure(enum mock_ipam ipam);
/* Why nothing can be taken from a prefix, or NULL if it can. */
const char *ipam_acquire_failure(struct arena *arena, enum mock_ipam ipam, const char *cidr);

/* routes.c, and the handlers in ips.c, networks.c and machines.c. */

struct operation {
    struct mock *mock;
    struct arena *arena;
    const char *id;   /* from the path */
    const json *body; /* an object, if the route takes one */
    millis now;
    enum mock_ipam ipam;
    bool ignores_filter, collides;
};

struct route {
    const char *method, *pattern;
    struct mock_reply (*handle)(const struct operation *op);
    enum mock_role role;
    bool takes_body;
};

/* NULL, with the answer in *refusal, if there is none. */
const struct route *route_find(struct arena *arena, const char *method, const char *path,
                               const char **id, struct mock_reply *refusal);
/* Whether `path` fits a pattern such as "/v1/ip/{}". Sets *id to the decoded segment. */
bool route_matches(struct arena *arena, const char *pattern, const char *path, const char **id);
/* NULL if `path` is not below the base path. */
const char *route_below_base(const struct mock *mock, const char *path);

struct mock_reply reply_text(struct arena *arena, int status, const char *text);
struct mock_reply reply_buffer(struct arena *arena, int status, struct buffer *body);
PRINTF_LIKE(3, 4)
struct mock_reply reply_error(struct arena *arena, int status, const char *format, ...);
struct mock_reply reply_records(struct arena *arena, struct records records);
struct mock_reply reply_not_found(const struct operation *op, const char *noun, const char *id);

/* The records that the operation's filter and `also` (may be NULL) select. */
MUST_CHECK bool operation_search(const struct operation *op, enum mock_kind kind, const char *also,
                                 struct records *found, struct mock_reply *refusal);
/* Stores `changes` with the operation's time. NULL, with a 400 in *refusal, if they are invalid. */
struct record *operation_store(const struct operation *op, enum mock_kind kind, json *changes,
                               struct mock_reply *refusal);
/* Only allocations ask; a find for an unknown project is merely empty. */
MUST_CHECK bool operation_check_project(const struct operation *op, struct mock_reply *refusal);
/* Copies those of the body's members that are there and not null. */
void operation_take(const struct operation *op, json *object, struct strings names);

struct mock_reply ips_find(const struct operation *op);
struct mock_reply ips_get(const struct operation *op);
struct mock_reply ips_update(const struct operation *op);
struct mock_reply ips_allocate(const struct operation *op);
struct mock_reply ips_free(const struct operation *op);
struct mock_reply networks_find(const struct operation *op);
struct mock_reply networks_get(const struct operation *op);
struct mock_reply networks_allocate(const struct operation *op);
struct mock_reply networks_free(const struct operation *op);
struct mock_reply machines_find(const struct operation *op);
struct mock_reply machines_find_firewalls(const struct operation *op);
struct mock_reply machines_get(const struct operation *op);
struct mock_reply machines_set_state(const struct operation *op);
struct mock_reply machines_free(const struct operation *op);
void machines_release_due_ips(struct mock *mock, millis now);

/* auth.c */

/* MOCK_ROLE_NONE for anything but "Metal-View", "Metal-Edit" and "Metal-Admin". */
enum mock_role auth_role_named(const char *name);
MUST_CHECK bool auth_admits(const struct settings *settings, struct arena *arena,
                            const struct mock_request *request, enum mock_role needed, millis now,
                            struct mock_reply *refusal);

/* calls.c */

void calls_drop_left(struct mock *mock);

/* faults.c */

/* The id of the fault that acts on this request, or 0. */
int faults_match(struct faults *faults, const char *method, const char *path, const char *body);
/* NULL once the faults have been cleared. */
struct armed_fault *faults_get(const struct faults *faults, int id);

/* journal.c */

/* Returns the number to end the entry with. */
size_t journal_begin(struct journal *journal, struct mock_log_entry entry);
void journal_end(struct journal *journal, size_t number, int status, millis now);
void journal_note_frees(struct journal *journal, const char *network_id, size_t in_flight);

/* A stateful model of metal-api, as unforgiving as the real one. docs/development.md describes the
 * state document and the /mock/ routes that mirror these functions; tests/mock/server.h serves it.
 *
 * It shares no code with the client it tests, does no I/O and reads no clock: `now` is wall time
 * from the caller. Equal calls give equal results. Every function is safe from any thread and
 * copies what it keeps. */
#pragma once

#include "base/clock.h"
#include "base/format/json.h"

/* The HMAC keys of a new mock. */
#define MOCK_VIEW_KEY "metal-test-view"
#define MOCK_EDIT_KEY "metal-test-edit"
#define MOCK_ADMIN_KEY "metal-test-admin"

struct mock;

/* Empty, and alive as long as `arena`. */
struct mock *mock_new(struct arena *arena);

/* State. */

/* Takes {"ips": [], "networks": [], "machines": [], "stranded": [], "credentials": {}, ...}.
 * A new object gets defaults for what it omits; a known one keeps those fields. An error changes
 * nothing. */
MUST_CHECK bool mock_merge(struct mock *mock, const json *state, struct error *err);
MUST_CHECK bool mock_merge_text(struct mock *mock, const char *state, struct error *err);
/* The four lists, each sorted by id, so that equal states give equal text. */
char *mock_dump(struct mock *mock, struct arena *arena);

enum mock_kind {
    MOCK_IP,
    MOCK_NETWORK,
    MOCK_MACHINE,
    MOCK_STRANDED, /* an address that has no row but still fills its network */
};

/* One object as the dump shows it, or NULL. */
json *mock_get(struct mock *mock, struct arena *arena, enum mock_kind kind, const char *id);
size_t mock_count(struct mock *mock, enum mock_kind kind);
/* Without the API's checks. False if there is no such object. */
bool mock_remove(struct mock *mock, enum mock_kind kind, const char *id);

/* Settings. */

enum mock_role {
    MOCK_ROLE_NONE,
    MOCK_ROLE_VIEW,
    MOCK_ROLE_EDIT,
    MOCK_ROLE_ADMIN,
};

void mock_set_key(struct mock *mock, enum mock_role role, const char *key);
/* MOCK_ROLE_NONE makes the token expire. */
void mock_set_token(struct mock *mock, const char *token, enum mock_role role);
void mock_set_latency(struct mock *mock, millis latency);
/* Such as "/metal". */
void mock_set_base_path(struct mock *mock, const char *base_path);
/* A free strands its address once this many others in its network have landed while it was in
 * flight. The default is 10. */
void mock_set_free_attempts(struct mock *mock, int attempts);

/* IPAM is a service of its own behind metal-api, with its own database. While either is down, a
 * free deletes its row and strands the address, and whatever needs a prefix fails. */
enum mock_ipam {
    MOCK_IPAM_UP,
    MOCK_IPAM_DOWN,          /* a free answers 422, and /v1/health 500 */
    MOCK_IPAM_DATABASE_DOWN, /* a free answers 404, and /v1/health notices nothing */
};

/* Until it is set again, or a MOCK_IPAM_OUTAGE acts. */
void mock_set_ipam(struct mock *mock, enum mock_ipam ipam);

/* Faults. */

enum mock_effect {
    MOCK_STATUS,        /* answer with `status` and `body` */
    MOCK_DELAY,         /* take `delay` longer */
    MOCK_HANG,          /* never answer; the connection drops when the fault is removed */
    MOCK_DROP,          /* close the connection without an answer */
    MOCK_CUT_OFF,       /* apply, then close the connection halfway through the body */
    MOCK_IGNORE_FILTER, /* a find returns everything */
    MOCK_HOLD,          /* wait until the fault is removed, then go on as usual */
    MOCK_STRAND,        /* an IP free deletes the row, fails in IPAM and answers 422 */
    MOCK_IPAM_OUTAGE,   /* IPAM becomes `ipam` for `delay`, or until mock_set_ipam() if that is 0 */
};

/* Empty fields match anything. Of the faults that are due on a request, the oldest acts. */
struct mock_fault {
    const char *method;
    const char *path; /* a prefix of the path below the base path: "/v1/ip/free/" */
    const char *body_contains;
    int skip;  /* matching requests to let pass first */
    int count; /* requests to act on; 0 for all */

    enum mock_effect effect;
    bool after; /* the request takes effect before the status, delay, hang, drop, hold or outage */
    int status;
    const char *body; /* NULL: metal-api's error body */
    millis delay;
    int retry_after; /* whole seconds, for the Retry-After header of a MOCK_STATUS; 0 for none */
    enum mock_ipam ipam;
    const char *location; /* for the Location header of a MOCK_STATUS; may be NULL */
};

/* Returns the fault's id. */
int mock_add_fault(struct mock *mock, const struct mock_fault *fault);
/* How many requests have reached the fault. Poll this to learn that one is being held. */
int mock_fault_hits(struct mock *mock, int id);
/* Both release what is held. */
void mock_remove_fault(struct mock *mock, int id);
void mock_clear_faults(struct mock *mock);

/* The request log, in order of arrival. It holds no headers and no /mock/ requests. */

struct mock_log_entry {
    const char *method, *path, *body; /* the path is below the base path; no body is "" */
    int status;                       /* 0 while in flight, and if no answer was sent */
    bool writes;                      /* anything but a GET or a find, whatever came of it */
    millis started, ended;            /* `ended` is 0 while in flight */
};

struct mock_log {
    VECTOR_OF(struct mock_log_entry);
};

struct mock_stats {
    size_t requests, writes, in_flight;
    size_t peak_requests; /* most in flight at once */
    size_t peak_frees;    /* most IP frees in flight at once in any one network */
};

struct mock_log mock_read_log(struct mock *mock, struct arena *arena);
struct mock_stats mock_read_stats(struct mock *mock);
size_t mock_peak_frees(struct mock *mock, const char *network_id);
/* Also resets the counts and peaks. */
void mock_clear_log(struct mock *mock);
/* Long runs turn the log off to bound memory. Counts and peaks go on. */
void mock_set_logging(struct mock *mock, bool enabled);

/* Requests, for servers and simulations. */

struct mock_request {
    const char *method;
    const char *path; /* with the base path, percent-encoded, without a query */
    const char *body;
    const char *authorization, *date, *salt; /* Authorization, X-Date, X-Data-Salt */
};

enum mock_delivery {
    MOCK_DELIVER_WHOLE,
    MOCK_DELIVER_HALF,
    MOCK_DELIVER_NOTHING,
};

struct mock_reply {
    enum mock_delivery delivery;
    int status;
    const char *body;
    size_t length;
    int retry_after; /* whole seconds; 0 for no header */
    const char *location;
};

#define MOCK_NEVER INT64_MAX

/* A request in flight. It lives in the arena given to mock_begin(), as its reply does, and must
 * be finished, abandoned or left before that arena goes. */
struct mock_call {
    millis due; /* when to advance it; MOCK_NEVER while it is held or hangs */
    bool hangs;
    struct mock_reply reply;
};

struct mock_call *mock_begin(struct mock *mock, struct arena *arena,
                             const struct mock_request *request, millis now);
/* True once the call has finished and its reply is set. A request takes effect when its latency
 * has passed. Calling early is harmless. */
bool mock_advance(struct mock *mock, struct mock_call *call, millis now);
/* Ends an unfinished call with no answer and no further effect. */
void mock_abandon(struct mock *mock, struct mock_call *call, millis now);
/* The client has gone, but metal-api works on: the mock keeps the call and its arena, and the
 * request takes effect when it is due. One that hangs ends there. */
void mock_leave(struct mock *mock, struct mock_call *call, millis now);
/* Carries out the calls that were left and are due. Beginning or advancing any call does so too. */
void mock_catch_up(struct mock *mock, millis now);
/* One request from start to end, skipping over its delays. One that is held or hangs is
 * abandoned. */
struct mock_reply mock_handle(struct mock *mock, struct arena *arena,
                              const struct mock_request *request, millis now);

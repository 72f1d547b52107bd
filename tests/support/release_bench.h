/* The metal release of cluster "a" in project "p", against the mock on a virtual clock. JSON is
 * written with ' for ". */
#pragma once

#include "actuator/record/status.h"
#include "actuator/release/release.h"
#include "actuator/rules/tags.h"
#include "tests/support/check.h"
#include "tests/support/virtual_net.h"

#define OURS CLUSTER_ID_KEY "/namespace/service=a/default/web"
#define THEIRS CLUSTER_ID_KEY "/namespace/service=b/default/web"
#define FIRST "203.0.113.1"
#define SECOND "203.0.113.2"
#define THIRD "203.0.113.3"
#define FREES "/v1/ip/free/"

extern struct arena *arena;
extern struct mock *mock;
extern struct virtual_net net;
extern struct metal_endpoints *endpoints;
extern struct resource_locks *locks;
extern struct checkpoint *checkpoint;
extern const struct neighbours *neighbours;
extern struct record_status progress;
extern const struct metal_access metal_access;

int release_set_up(void **state);
/* Every request of every test must fit metal-api's Swagger file. */
int release_tear_down(void **state);
#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE(name) cmocka_unit_test_setup_teardown(name, release_set_up, release_tear_down)
#define FAULT(...) mock_add_fault(mock, &(struct mock_fault){__VA_ARGS__})

void merge(const char *text);
void put_ip(const char *address, const char *network, const char *type, const char *tags);
void add_own_ips(int count, const char *prefix, const char *network, const char *type);
/* "n", dual-stack and with our label. */
void add_node_network(void);
/* Someone else changes metal-api just before our first request to `path`. */
void change_before(const char *path, const char *change);

/* The blockers' causes and messages; "" once the release is complete. */
const char *attempt_as(struct virtual_net *on, const char *id, struct record_status *state);
const char *attempt(void);

bool exists(enum mock_kind kind, const char *id);
const char *tags_of(const char *address);
size_t requests_to(const char *path);

/* Filling a world's mock metal-api, and asking what became of it. */
#pragma once

#include "tests/support/world.h"

#define TEST_PROJECT "project-a"
#define TEST_PARTITION "partition-a"
#define PUBLIC_NETWORK "internet"
#define CLUSTER_ID_KEY "cluster.metal-stack.io/id"

enum serve_scheme {
    SERVE_HTTP,
    SERVE_HTTPS, /* with a certificate that cluster_file(world, "ca.crt") verifies */
};

/* Another endpoint for `mock`, until the test ends. Returns its URL. */
const char *serve_metal(struct world *world, struct mock *mock, enum serve_scheme scheme);

/* A state document, as mock_merge() takes it, in YAML. */
void merge_metal(struct world *world, const char *state);
void add_public_network(struct world *world);

struct ip_options {
    struct strings tags;
    bool is_static;
    const char *address; /* default: the next one in the public network */
    const char *network; /* default: PUBLIC_NETWORK */
    const char *project; /* default: TEST_PROJECT */
};

/* Returns the address. */
const char *add_ip(struct world *world, struct ip_options options);
#define ADD_IP(world, ...) add_ip((world), (struct ip_options){__VA_ARGS__})

/* Returns the fault's id. */
#define ADD_FAULT(world, ...) mock_add_fault((world)->mock, &(struct mock_fault){__VA_ARGS__})

bool has_ip(struct world *world, const char *address);
bool has_network(struct world *world, const char *id);
/* Joined by commas. The IP must exist. */
const char *ip_tags(struct world *world, const char *address);

/* Requests whose path or body holds `id` whole, so that 10.0.0.1 does not match 10.0.0.12. */
size_t requests_naming(struct world *world, const char *id);
size_t writes_naming(struct world *world, const char *id);
size_t metal_writes(struct world *world);

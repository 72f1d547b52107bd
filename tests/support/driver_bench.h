/* The release bench with a fake store and provider, for the driver and the collector. A cluster's
 * source object is named after its id. */
#pragma once

#include "tests/support/fake_provider.h"
/* The advice tables and the release bench both have a macro of this name. */
#undef OURS
#include "tests/support/release_bench.h"

extern struct fake_kube kube;
extern struct fake_provider fake;

int driver_set_up(void **state);
#define DRIVER_CASE(name) cmocka_unit_test_setup_teardown(name, driver_set_up, release_tear_down)

/* Of the cluster with this id in project "p", whose source object has gone. */
struct target target_with_id(const char *id);
void add_cluster(const char *id);
/* An ephemeral public address that only this cluster claims. */
void add_address(const char *address, const char *id);
void add_machine_of(const char *id);

struct kube_ref record_ref(const char *id);
/* NULL if there is none. */
const json *record_of(const char *id);
const char *phase_of(const char *id);
size_t metal_write_count(void);

/* The benchmarks. Each expects a cluster that nothing has used, and fails as a test does if the
 * work was not done properly. A missed target is only printed. */
#pragma once

#include "tests/support/world.h"

void bench_one_shoot(struct world *world);
void bench_many_shoots(struct world *world);
void bench_one_network(struct world *world);
void bench_busy_project(struct world *world);
void bench_large_shoot(struct world *world);
void bench_idle(struct world *world);
void bench_more_shoots(struct world *world);
void bench_more_ips(struct world *world);
void bench_cycles(struct world *world);
void bench_blocked_retry(struct world *world);
void bench_restart(struct world *world);
void bench_audit(struct world *world);
void bench_records(struct world *world);
void bench_many_clusters(struct world *world);
void bench_collector_pass(struct world *world);

/* What a whole-program test starts with: the real API server without earlier tests' objects, and
 * a mock metal-api that knows only the public network. Everything here fails the test instead of
 * returning an error, and runs on the test's own thread.
 *
 *     static void a_deleted_shoot_goes(struct world *world)
 *     {
 *         struct shoot *shoot = NEW_SHOOT(world, "alpha");
 *         start_controller(world, "");
 *         delete_shoot(shoot);
 *         await_torn_down(shoot);
 *     }
 *
 *     const struct CMUnitTest tests[] = {WORLD_TEST(a_deleted_shoot_goes)};
 *     return RUN_WORLD_TESTS(tests);
 *
 * After the test, each controller that still runs must exit cleanly on SIGTERM. A failed test
 * prints the controllers' logs and the mock's requests. TEST_FILTER='*webhook*' selects tests. */
#pragma once

#include "kubeclient/client.h"
#include "tests/mock/server.h"
#include "tests/support/check.h"
#include "tests/support/process.h"

struct controller_process;

struct world {
    struct arena *arena; /* goes at the end of the test */
    struct context ctx;
    struct kube_client *admin;
    struct mock *mock;
    const char *metal_url; /* the endpoint of shoots made from now on */
    struct {
        VECTOR_OF(struct controller_process *);
    } controllers;
    int shoot_count, address_count;
    bool has_chart_rights, passed;
};

struct world_test {
    void (*run)(struct world *world);
    struct world *world;
};

int world_setup(void **state);
void world_run(void **state);
int world_teardown(void **state);
void world_program_init(void);

#define WORLD_TEST(function)                                                    \
    {                                                                           \
#function, world_run, world_setup, world_teardown, &(struct world_test) \
        {                                                                       \
            .run = (function)                                                   \
        }                                                                       \
    }
#define RUN_WORLD_TESTS(tests) (world_program_init(), cmocka_run_group_tests(tests, NULL, NULL))

/* text_format() in the world's arena. */
#define TEXT(world, ...) text_format((world)->arena, __VA_ARGS__)

/* The path of a file that hack/cluster.sh wrote, such as "kubeconfig" or "ca.crt". */
const char *cluster_file(struct world *world, const char *name);
/* The path of a new private file, which goes at the end of the test. */
const char *write_scratch_file(struct world *world, const char *text);
/* The path of a kubeconfig with the contexts x, the current one, and y. `user` is the inside of a
 * YAML map. */
const char *kubeconfig_of(struct world *world, const char *user);
/* Runs the real kubectl as the admin. */
struct outcome run_kubectl(struct world *world, struct strings arguments);

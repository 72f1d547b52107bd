/* A namespace of its own on the test cluster, for tests of the Kubernetes client and informers.
 * Use it on the test's own thread. */
#pragma once

#include "kubeclient/list.h"
#include "kubeclient/object.h"
#include "tests/support/check.h"

struct sandbox {
    struct arena *arena;
    struct context ctx; /* cancelled when the test ends */
    struct kube_client *client;
    const char *namespace;
    struct kube_query query; /* the namespace's ConfigMaps */
};

extern const struct kube_resource config_maps;

int sandbox_set_up(void **state);
int sandbox_tear_down(void **state);
#define SANDBOX_TEST(test) cmocka_unit_test_setup_teardown(test, sandbox_set_up, sandbox_tear_down)

/* These work on ConfigMaps. `value` goes into data.value. */
struct kube_ref sandbox_ref(const struct sandbox *box, const char *name);
const json *sandbox_create(const struct sandbox *box, const char *name, const char *value);
void sandbox_update(const struct sandbox *box, const char *name, const char *value);
void sandbox_delete(const struct sandbox *box, const char *name);
/* NULL if it does not exist. */
const json *sandbox_find(const struct sandbox *box, const char *name);

/* Reads ' as ". */
json *sandbox_json(const struct sandbox *box, const char *text);
typedef const char *url_rewrite(struct arena *arena, const char *url);
/* Compacts etcd's first revision away, and returns a rewrite for a meddler that dates a URL's
 * continue token back to it. */
url_rewrite *sandbox_token_expirer(const struct sandbox *box);

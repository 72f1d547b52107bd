/* An in-memory stand-in for the Kubernetes API, for a virtual_net. It holds objects of any kind and
 * knows versions, label selectors, finalizers and preconditions. It has no schemas, pages, watches
 * or rights: what depends on those needs an integration test. One thread uses it. */
#pragma once

#include "base/net/http.h"
#include "kubeclient/rest.h"

#define FAKE_KUBE_SERVER "https://kube.invalid"

/* Requests with this method and this text in their URL get `status`, unless that is 0. */
struct fake_kube_fault {
    enum http_method method;
    const char *url_part;
    int status;
    bool after; /* the request takes effect all the same */
};

struct fake_object {
    const char *collection, *name;
    json *value; /* NULL once it has gone */
};

struct fake_kube {
    struct kube_client *client;
    struct fake_kube_fault fault;
    size_t writes;         /* requests other than reads, Events included */
    struct strings events; /* their reasons; Events are not stored */
    /* An object has been written, or has gone. May be NULL. */
    void (*on_change)(struct fake_kube *kube, const json *object, bool is_gone);

    /* Private. */
    struct arena *arena;
    struct {
        VECTOR_OF(struct fake_object);
    } objects;
    int64_t version;
};

void fake_kube_init(struct fake_kube *kube, struct arena *arena);
/* Sets the exchange's status and reply. */
void fake_kube_answer(struct fake_kube *kube, struct http_exchange *exchange, millis now);

/* What another client does: no fault applies, and nothing is counted. An object changes in place,
 * and stays readable for as long as the arena. One that is absent is NULL, and is left so. */
const json *fake_kube_get(const struct fake_kube *kube, struct kube_ref ref);
const json *fake_kube_create(struct fake_kube *kube, const struct kube_resource *resource,
                             const json *object, millis now);
void fake_kube_patch(struct fake_kube *kube, struct kube_ref ref, const json *patch);
void fake_kube_delete(struct fake_kube *kube, struct kube_ref ref, millis now);

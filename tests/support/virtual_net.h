/* A transport that hands requests straight to a mock, on a clock that jumps to the next event.
 * Timeouts take no real time, and equal inputs give equal runs. A request whose client
 * gives up still takes effect when it is due. One thread uses it. */
#pragma once

#include "base/net/http.h"
#include "tests/mock/mock.h"
#include "tests/support/fake_kube.h"

#define VIRTUAL_ENDPOINT "http://metal.invalid"

struct virtual_net {
    struct context ctx; /* with this transport and clock */
    struct mock *mock;
    millis now;
    /* Answers the requests to FAKE_KUBE_SERVER, in no time. May be NULL. */
    struct fake_kube *kube;
    /* Stands in for fake_kube_answer(), to watch or disturb it. May be NULL. */
    void (*answer_kube)(struct virtual_net *net, struct http_exchange *exchange);
    /* Lets a test act just before a request to the mock leaves. May be NULL. */
    void (*before_request)(struct virtual_net *net, const struct http_request *request);
    /* The request has passed every check, and reaches the mock next. May be NULL. */
    void (*on_sent)(struct virtual_net *net, const struct http_exchange *exchange);
    /* It has ended, and its sender hears so next. Its status is 0 without an answer. May be NULL.
     */
    void (*on_end)(struct virtual_net *net, const struct http_exchange *exchange);

    /* Private. */
    struct transport transport;
    struct clock clock;
    struct transfer *running;
};

void virtual_net_init(struct virtual_net *net, struct arena *arena, struct mock *mock, millis now);

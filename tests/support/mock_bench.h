/* A mock on a virtual clock, for the tests of the mock itself. JSON is written with ' for ". Use
 * it on the test's own thread. */
#pragma once

#include "tests/support/check.h"
#include "tests/support/swagger.h"

struct bench {
    struct arena *arena;
    struct mock *mock;
    const struct swagger *swagger;
    millis now;
};

int bench_set_up(void **state);
int bench_tear_down(void **state);
#define BENCH_TEST(test) cmocka_unit_test_setup_teardown(test, bench_set_up, bench_tear_down)

const char *bench_quotes(struct bench *bench, const char *text);
const json *bench_parse(struct bench *bench, const char *text);
void bench_merge(struct bench *bench, const char *state);
/* `line` is "METHOD /path". It bears a token with the edit role. */
struct mock_request bench_request(struct bench *bench, const char *line, const char *body);
struct mock_call *bench_begin(struct bench *bench, const char *line, const char *body);
/* Fails the test unless the reply has this status and fits the Swagger file. */
const json *bench_ask(struct bench *bench, const char *line, const char *body, int status);
/* The message of an error reply. */
const char *bench_refusal(struct bench *bench, const char *line, const char *body, int status);
/* The ids that /v1/<kind>/find returns, joined by spaces. */
const char *bench_find(struct bench *bench, const char *kind, const char *filter);
bool bench_has(struct bench *bench, enum mock_kind kind, const char *id);

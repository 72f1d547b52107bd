#include "tests/support/mock_bench.h"

#include <string.h>

int bench_set_up(void **state)
{
    struct arena *arena = arena_new();
    struct bench *bench = ARENA_NEW(arena, struct bench);
    *bench = (struct bench){
        .arena = arena, .mock = mock_new(arena), .now = time_or_zero("2024-05-01T12:00:00Z")};
    MUST(swagger_load(arena, &bench->swagger, &err));
    mock_set_token(bench->mock, "editor", MOCK_ROLE_EDIT);
    *state = bench;
    return 0;
}

int bench_tear_down(void **state)
{
    const struct bench *bench = *state;
    arena_unref(bench->arena);
    return 0;
}

const char *bench_quotes(struct bench *bench, const char *text)
{
    return text_replace(bench->arena, text, "'", "\"");
}

const json *bench_parse(struct bench *bench, const char *text)
{
    json *value = NULL;
    MUST(json_parse(bench->arena, text, strlen(text), &value, &err));
    return value;
}

void bench_merge(struct bench *bench, const char *state)
{
    MUST(mock_merge_text(bench->mock, bench_quotes(bench, state), &err));
}

struct mock_request bench_request(struct bench *bench, const char *line, const char *body)
{
    struct strings words = text_split(bench->arena, line, ' ');
    return (struct mock_request){.method = words.items[0],
                                 .path = words.items[1],
                                 .body = bench_quotes(bench, body),
                                 .authorization = "Bearer editor"};
}

struct mock_call *bench_begin(struct bench *bench, const char *line, const char *body)
{
    struct mock_request request = bench_request(bench, line, body);
    return mock_begin(bench->mock, bench->arena, &request, bench->now);
}

const json *bench_ask(struct bench *bench, const char *line, const char *body, int status)
{
    struct mock_request request = bench_request(bench, line, body);
    struct mock_reply reply = mock_handle(bench->mock, bench->arena, &request, bench->now);
    if (reply.status != status)
        FAIL_TEST("%s gave %d, not %d: %s", line, reply.status, status, reply.body);
    MUST(swagger_check_reply(bench->swagger, request.method, request.path, status, reply.body,
                             &err));
    return bench_parse(bench, reply.body);
}

const char *bench_refusal(struct bench *bench, const char *line, const char *body, int status)
{
    const json *wrapper = bench_ask(bench, line, body, status);
    return json_string(bench_parse(bench, json_string(wrapper, "")), "message");
}

const char *bench_find(struct bench *bench, const char *kind, const char *filter)
{
    const char *line = text_format(bench->arena, "POST /v1/%s/find", kind);
    struct strings ids = {0};
    JSON_EACH (object, bench_ask(bench, line, filter, 200))
        VECTOR_PUSH(bench->arena, ids,
                    text_or(json_string(object, "ipaddress"), json_string(object, "id")));
    return strings_join(bench->arena, ids, " ");
}

bool bench_has(struct bench *bench, enum mock_kind kind, const char *id)
{
    return mock_get(bench->mock, bench->arena, kind, id) != NULL;
}

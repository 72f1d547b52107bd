/* The mock against what the real metal-api answered, as recorded in $UPSTREAM/replies/. Without
 * UPSTREAM, the same requests are held to their status and to the stand-in for the Swagger file. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "tests/support/mock_bench.h"

#define FILE_LIMIT ((size_t)1 << 20)
#define FREE_TAGGED "DELETE /v1/ip/free/203.0.113.1"
#define NEW_IP "{'networkid':'internet','projectid':'p','type':'static','tags':['a']}"

/* Only what tells the objects apart, so that the shapes are the mock's own. */
static const char landscape[] =
    "{'networks':["
    " {'id':'internet','prefixes':['203.0.113.0/24','2001:db8::/64'],"
    "  'destinationprefixes':['0.0.0.0/0']},"
    " {'id':'underlay','underlay':true,'prefixes':['10.9.0.0/22']},"
    " {'id':'super','privatesuper':true,'prefixes':['10.0.0.0/16','fd00::/48'],"
    "  'defaultchildprefixlength':{'IPv4':22,'IPv6':64}},"
    " {'id':'dual','projectid':'p','prefixes':['10.0.0.0/22','fd00::/64']},"
    " {'id':'empty','projectid':'p','prefixes':['10.0.4.0/22']}],"
    " 'ips':["
    " {'ipaddress':'203.0.113.1','networkid':'internet','tags':['a=1']},"
    " {'ipaddress':'203.0.113.2','networkid':'internet'},"
    " {'ipaddress':'10.0.0.1','networkid':'dual','tags':['machine.metal-stack.io/id=f']}],"
    " 'machines':["
    " {'id':'f','tags':['a=1'],'partition':{'id':'a'},'allocation':{'role':'firewall','networks':["
    "  {'ips':['10.0.0.1'],'prefixes':['10.0.0.0/22'],'destinationprefixes':['0.0.0.0/0']}]}}],"
    " 'credentials':{'tokens':{'viewer':'Metal-View','lapsed':''}}}";

static const struct recording {
    const char *name;
    int status;
    const char *line, *body, *state, *authorization;
    millis age;
    bool collides;
} recordings[] = {
    {"error-400-machine-scope", 400, .line = "DELETE /v1/ip/free/10.0.0.1"},
    {"error-403-anonymous", 403, "GET /v1/ip", .authorization = ""},
    {"error-403-clock", 403, "GET /v1/ip", .authorization = "Metal-View 00", .age = HOURS(1)},
    {"error-403-expired-token", 403, "GET /v1/ip", .authorization = "Bearer lapsed"},
    {"error-403-role", 403, FREE_TAGGED, .authorization = "Bearer viewer"},
    {"error-403-wrong-key", 403, "GET /v1/ip", .authorization = "Metal-View 00"},
    {"error-404-free-ipam-down", 404, FREE_TAGGED, .state = "{'ipam':'database-down'}"},
    {"error-404-ip", 404, .line = "GET /v1/ip/203.0.113.9"},
    {"error-404-route", 404, .line = "GET /v1/nothing"},
    {"error-409-ip-taken", 409, "POST /v1/ip/allocate/203.0.113.1", .body = NEW_IP},
    {"error-422-free-collision", 422, "DELETE /v1/ip/free/203.0.113.2", .collides = true},
    {"error-422-free-ipam-unreachable", 422, FREE_TAGGED, .state = "{'ipam':'down'}"},
    {"error-422-half-freed", 422, "GET /v1/network/dual",
     .state = "{'networks':[{'id':'dual','released_prefixes':['10.0.0.0/22']}]}"},
    {"error-422-network-ipam-down", 422, "GET /v1/network/dual",
     .state = "{'ipam':'database-down'}"},
    {"error-422-network-not-empty", 422, .line = "DELETE /v1/network/free/dual"},
    {"firewall-find", 200, "POST /v1/firewall/find", .body = "{}"},
    {"health", 200, .line = "GET /v1/health"},
    {"ip-allocate-specific", 201, "POST /v1/ip/allocate/203.0.113.9", .body = NEW_IP},
    {"ip-find", 200, "POST /v1/ip/find", .body = "{}"},
    {"ip-free", 200, .line = FREE_TAGGED},
    {"machine-find", 200, "POST /v1/machine/find", .body = "{}"},
    {"machine-free", 200, .line = "DELETE /v1/machine/f/free"},
    {"network-dual-stack", 200, .line = "GET /v1/network/dual"},
    {"network-find", 200, "POST /v1/network/find", .body = "{}"},
    {"network-free", 200, .line = "DELETE /v1/network/free/empty"},
    {"version", 200, .line = "GET /v1/version"},
};

static const json *replay(struct bench *b, const struct recording *recording)
{
    b->mock = mock_new(b->arena);
    mock_set_token(b->mock, "editor", MOCK_ROLE_EDIT);
    bench_merge(b, landscape);
    bench_merge(b, text_or(recording->state, "{}"));
    if (recording->collides)
        mock_add_fault(b->mock, &(struct mock_fault){.effect = MOCK_STRAND});
    struct mock_request request = bench_request(b, recording->line, text_or(recording->body, ""));
    request.date = time_format(b->arena, b->now - recording->age);
    if (recording->authorization != NULL)
        request.authorization = recording->authorization;
    struct mock_reply reply = mock_handle(b->mock, b->arena, &request, b->now);
    if (reply.status != recording->status)
        FAIL_TEST("%s: the mock gave %d: %s", recording->name, reply.status, reply.body);
    const json *body = bench_parse(b, reply.body);
    if (reply.status >= 400)
        assert_true(json_is_string(body));
    else
        MUST(swagger_check_reply(b->swagger, request.method, request.path, reply.status, reply.body,
                                 &err));
    return body;
}

// NOLINTBEGIN(misc-no-recursion)
static bool same_shape(const json *real, const json *ours, struct error *err);

static bool same_members(const json *real, const json *ours, struct error *err)
{
    /* metal-api omits empty user data, and the recorded machines had none. */
    JSON_EACH (member, ours)
        if (cJSON_GetObjectItemCaseSensitive(real, json_name(member)) == NULL &&
            !text_equal(json_name(member), "user_data"))
            return FAIL(err, ERROR_MALFORMED, "%s: only the mock has it", json_name(member));
    JSON_EACH (member, real)
        if (!same_shape(member, cJSON_GetObjectItemCaseSensitive(ours, json_name(member)), err))
            return WRAP(err, "%s", json_name(member));
    return true;
}

static bool has_element_like(const json *real, const json *list, struct error *err)
{
    error_set(err, ERROR_MALFORMED, "the mock's list is empty");
    JSON_EACH (element, list)
        if (same_shape(real, element, err))
            return true;
    return false;
}

static bool same_shape(const json *real, const json *ours, struct error *err)
{
    if (ours == NULL)
        return FAIL(err, ERROR_MALFORMED, "the mock lacks it");
    if (cJSON_IsBool(real) ? !cJSON_IsBool(ours) : (real->type & 0xff) != (ours->type & 0xff))
        return FAIL(err, ERROR_MALFORMED, "the mock has another type");
    /* The names of labels are data. */
    if (json_is_object(real))
        return text_equal(real->string, "labels") || same_members(real, ours, err);
    JSON_EACH (element, real)
        if (!has_element_like(element, ours, err))
            return false;
    return true;
}
// NOLINTEND(misc-no-recursion)

/* Each quoted value, and each number, address or time, becomes a #. */
static const char *fixed_words(struct arena *arena, const char *message)
{
    char *words = text_copy(arena, message), *out = words;
    while (*message != '\0') {
        size_t value = *message >= '0' && *message <= '9' ? strspn(message, "0123456789.:/-") : 0;
        const char *closing = *message == '"' ? strchr(message + 1, '"') : NULL;
        if (closing != NULL)
            value = (size_t)(closing - message) + 1;
        *out++ = (char)(value == 0 ? *message : '#');
        message += value == 0 ? 1 : value;
    }
    *out = '\0';
    return words;
}

static bool same_reply(struct bench *b, const json *real, const json *ours, struct error *err)
{
    if (!same_shape(real, ours, err))
        return false;
    if (!json_is_string(real))
        return true;
    const char *expected = json_string(real, ""), *got = json_string(ours, "");
    if (text_has_prefix(expected, "{")) {
        real = bench_parse(b, expected);
        ours = bench_parse(b, got);
        if (!same_shape(real, ours, err))
            return false;
        assert_int_equal(json_integer(ours, "statuscode"), json_integer(real, "statuscode"));
        expected = fixed_words(b->arena, json_string(real, "message"));
        got = fixed_words(b->arena, json_string(ours, "message"));
    }
    return text_equal(expected, got) ||
           FAIL(err, ERROR_MALFORMED, "the mock says <%s>, not <%s>", got, expected);
}

static const struct recording *recording_at(struct bench *b, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(recordings); i++)
        if (text_has_suffix(path, text_format(b->arena, "/%s.json", recordings[i].name)))
            return &recordings[i];
    FAIL_TEST("there is no case for %s", path);
}

static struct strings files_in(struct arena *arena, const char *directory)
{
    glob_t found = {0};
    struct strings paths = {0};
    if (glob(text_format(arena, "%s/*", directory), 0, NULL, &found) !=
        0) // NOLINT(concurrency-mt-unsafe)
        FAIL_TEST("%s has no files", directory);
    for (size_t i = 0; i < found.gl_pathc; i++)
        VECTOR_PUSH(arena, paths, text_copy(arena, found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

static void the_mock_answers_as_the_real_server_did(void **state)
{
    struct bench *b = *state;
    const char *upstream = getenv("UPSTREAM");
    if (text_is_empty(upstream)) {
        for (size_t i = 0; i < COUNT_OF(recordings); i++)
            replay(b, &recordings[i]);
        return;
    }
    struct strings paths = files_in(b->arena, text_format(b->arena, "%s/replies", upstream));
    struct strings differences = {0};
    FOR_EACH (path, paths) {
        const struct recording *recording = recording_at(b, *path);
        const char *text = NULL;
        MUST(file_read(b->arena, *path, FILE_LIMIT, &text, &err));
        struct error why = {0};
        if (!same_reply(b, bench_parse(b, text), replay(b, recording), &why))
            VECTOR_PUSH(b->arena, differences,
                        text_format(b->arena, "%s: %s", recording->name, why.message));
    }
    assert_string_equal(strings_join(b->arena, differences, "\n"), "");
    assert_int_equal(paths.count, COUNT_OF(recordings));
}

static void the_comparison_sees_names_types_wrapping_and_words(void **state)
{
    struct bench *b = *state;
    const char *cases[][3] = {
        {"{'a':{'b':1}}", "{'a':{}}", "a: b: the mock lacks it"},
        {"{}", "{'a':null}", "only the mock has it"},
        {"[{'a':1},{'a':null}]", "[{'a':2}]", "another type"},
        {"[1]", "[]", "is empty"},
        {"'{}'", "{}", "another type"},
        {"'{\\'message\\':\\'no ip 1.2\\'}'", "'{\\'message\\':\\'no id 3\\'}'",
         "<no id #>, not <no ip #>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const json *real = bench_parse(b, bench_quotes(b, cases[i][0]));
        struct error err = {0};
        assert_true(same_reply(b, real, real, &err));
        assert_false(same_reply(b, real, bench_parse(b, bench_quotes(b, cases[i][1])), &err));
        assert_contains(err.message, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(the_mock_answers_as_the_real_server_did),
        BENCH_TEST(the_comparison_sees_names_types_wrapping_and_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

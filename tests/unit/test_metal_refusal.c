/* A status is believed only together with its message. */
#include <string.h>

#include "base/format/json.h"
#include "metalclient/refusal.h"
#include "tests/support/check.h"

#define URL "https://metal.example/v1/ip/free/203.0.113.1"

static struct metal_refusal read_body(struct arena *arena, int status, const char *body)
{
    return metal_refusal_read(arena, URL, status, body, strlen(body));
}

static const struct {
    int status;
    const char *message;
    enum error_kind kind;
    enum metal_effect effect;
    const char *shown;
} own_words[] = {
    {404, "NotFound no ip with id \"a\" found", ERROR_NOT_FOUND, METAL_NO_EFFECT, "id \"a\" found"},
    {404, "cannot release IP {\"a\" \"}: NotFound no \\\"\" [\"t\"]}: NotFound ip not found",
     ERROR_REFUSED, METAL_STRANDED, "404: cannot release IP: NotFound ip not found"},
    {422, "cannot release IP {\"a\"}: unavailable: dial tcp", ERROR_REFUSED, METAL_STRANDED,
     "422: cannot release IP: unavailable: dial tcp"},
    {404, "404: Page Not Found", ERROR_MALFORMED, METAL_NO_EFFECT, "no route " URL},
    {404, "something else", ERROR_REFUSED, METAL_MAY_HAVE_RUN, "something else"},
    {403, "Wrong HMAC found", ERROR_UNAUTHENTICATED, METAL_NO_EFFECT, "Wrong HMAC"},
    {403, "you are not member in one of [a]", ERROR_FORBIDDEN, METAL_NO_EFFECT, "member"},
    {403, "the timestamp in your header is too old", ERROR_CLOCK_SKEW, METAL_NO_EFFECT, "old"},
    {500, "oops", ERROR_TRANSIENT, METAL_MAY_HAVE_RUN, "metal-api answered 500: oops"},
};

static void metal_apis_own_errors_are_read_wrapped_and_bare(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < COUNT_OF(own_words) * 2; i++) {
        const __typeof__(*own_words) *row = &own_words[i / 2];
        json *error = json_new_object(arena);
        json_set_integer(error, "statuscode", row->status);
        json_set_string(error, "message", row->message);
        json_set_string(error, "wrapped", json_print(arena, error));
        const struct metal_refusal refusal = read_body(
            arena, row->status, json_print(arena, i % 2 == 0 ? error : json_at(error, "wrapped")));
        assert_int_equal(refusal.kind, row->kind);
        assert_int_equal(refusal.effect, row->effect);
        assert_contains(refusal.message, row->shown);
        assert_lacks(refusal.message, "{");
    }
    assert_int_equal(read_body(arena, 403, "\"tenant  not allowed\"").kind, ERROR_UNAUTHENTICATED);
}

static void a_gateways_status_proves_nothing(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct metal_refusal refusal =
        read_body(arena, 403, "{\"message\":\"Your IP address is not allowed\"}");
    assert_int_equal(refusal.kind, ERROR_MALFORMED);
    assert_contains(refusal.message, "something other than metal-api");
    assert_contains(refusal.message, URL ": Your IP address is not allowed");
    assert_int_equal(read_body(arena, 401, "\"Unauthorized\"").kind, ERROR_MALFORMED);
    assert_int_equal(read_body(arena, 404, "{\"message\":\"NotFound no route\"}").kind,
                     ERROR_MALFORMED);
    assert_int_equal(read_body(arena, 504, "<html>").effect, METAL_MAY_STILL_RUN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(metal_apis_own_errors_are_read_wrapped_and_bare),
        cmocka_unit_test(a_gateways_status_proves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Keys and URLs that work for the stock controller work here. */
#include "base/log.h"
#include "base/net/url.h"
#include "tests/mock/server.h"
#include "tests/support/release_bench.h"

static struct error failure;

/* Frees the first address through a real socket. */
static bool free_with_key(const char *key)
{
    SCOPED_ARENA(scope);
    struct metal_access access = metal_access;
    struct mock_server *server = NULL;
    struct metal_client *client = NULL;
    put_ip(FIRST, "internet", "ephemeral", "");
    MUST(mock_server_start(scope, mock, &(struct mock_server_options){0}, &server, &err));
    access.endpoint = mock_server_url(server);
    access.hmac_key = key;
    const struct context ctx = context_new(scope);
    MUST(metal_client_open(&ctx, endpoints, access, &client, &err));
    return metal_finish(metal_free_ip(client, &(struct metal_ip){.address = FIRST}, 0), NULL,
                        &failure);
}

TEST(a_key_with_a_newline_works_whether_or_not_metal_apis_has_one)
{
    assert_true(free_with_key(MOCK_ADMIN_KEY "\n"));
    mock_set_key(mock, MOCK_ROLE_ADMIN, "secret\n");
    assert_true(free_with_key("secret\n"));
    assert_false(exists(MOCK_IP, FIRST));
    assert_false(free_with_key("wrong\n"));
    assert_int_equal(failure.kind, ERROR_UNAUTHENTICATED);
    assert_int_equal(requests_to(FREES FIRST), 5);
}

TEST(a_307_or_308_is_followed_within_the_host)
{
    FAULT(.count = 1, .status = 307, .location = FREES "old");
    FAULT(.path = FREES "old", .status = 308, .location = FREES FIRST);
    assert_true(free_with_key(MOCK_ADMIN_KEY));
    assert_false(exists(MOCK_IP, FIRST));
}

TEST(any_other_redirect_is_an_error_that_shows_the_location)
{
    FAULT(.count = 1, .status = 307, .location = "http://elsewhere.invalid/v1");
    assert_false(free_with_key(MOCK_ADMIN_KEY));
    assert_contains(failure.message, "redirects to http://elsewhere.invalid/v1");
    FAULT(.count = 1, .status = 302, .location = "/login");
    assert_false(free_with_key(MOCK_ADMIN_KEY));
    assert_contains(failure.message, "/login");
    FAULT(.status = 308, .location = FREES FIRST);
    assert_false(free_with_key(MOCK_ADMIN_KEY));
    assert_int_equal(requests_to(FREES FIRST), 8);
}

TEST(credentials_follow_neither_to_another_host_nor_off_tls)
{
    assert_true(url_may_follow("http://metal.example/a", "https://Metal.example:8443/b"));
    assert_true(url_may_follow("http://[::1]/a", "http://[::1]:81?b"));
    assert_false(url_may_follow("https://metal.example/a", "http://metal.example/a"));
    assert_false(url_may_follow("https://metal.example", "https://metal.example.org/"));
    assert_false(url_may_follow("https://metal.example", "https://metal.example:1@other/"));
    assert_false(url_may_follow("http://metal.example", "ftp://metal.example/"));
    assert_false(url_may_follow("http://metal.example", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_key_with_a_newline_works_whether_or_not_metal_apis_has_one),
        CASE(a_307_or_308_is_followed_within_the_host),
        CASE(any_other_redirect_is_an_error_that_shows_the_location),
        CASE(credentials_follow_neither_to_another_host_nor_off_tls),
    };
    http_global_init();
    log_configure(LOG_LEVEL_OFF, LOG_FORMAT_TEXT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Replies within the limits of docs/reference.md work, and those past them cause no write. */
#include <string.h>

#include "actuator/release/release.h"
#include "actuator/rules/tags.h"
#include "base/log.h"
#include "tests/mock/server.h"
#include "tests/support/refusal.h"
#include "tests/support/virtual_net.h"

#define LARGE_PROJECT 100000
#define OWN_ADDRESS "203.0.113.1"
#define IP_FORMAT                                                                            \
    "{\"ipaddress\":\"%s\",\"networkid\":\"%s\",\"projectid\":\"p\",\"type\":\"ephemeral\"," \
    "\"tags\":[\"" CLUSTER_ID_KEY "/namespace/service=%s/default/web\"]}"

static struct mock *mock_with_own_address(struct arena *arena)
{
    struct mock *mock = mock_new(arena);
    MUST(mock_merge_text(
        mock,
        text_format(arena,
                    "{\"networks\":[{\"id\":\"internet\",\"prefixes\":[\"203.0.113.0/24\"]},"
                    "{\"id\":\"wide\",\"prefixes\":[\"10.0.0.0/8\"]}],\"ips\":[" IP_FORMAT "]}",
                    OWN_ADDRESS, "internet", "a"),
        &err));
    return mock;
}

static const char *serve(struct arena *arena, struct mock *mock)
{
    struct mock_server *server = NULL;
    MUST(mock_server_start(arena, mock, &(struct mock_server_options){0}, &server, &err));
    return mock_server_url(server);
}

/* The blockers' messages; "" if cluster "a" was released. */
static const char *release_at(const struct context *ctx, const char *endpoint)
{
    const struct metal_access access = {
        .endpoint = endpoint, .hmac_key = MOCK_ADMIN_KEY, .timeout = MINUTES(2)};
    const struct target target = {.cluster_id = "a",
                                  .project_id = "p",
                                  .partition_id = "here",
                                  .deletion_began = context_wall(ctx)};
    struct release release = {.locks = resource_locks_new(ctx->arena), .target = &target};
    struct ledger progress = {0};
    MUST(metal_client_open(ctx, metal_endpoints_new(ctx->arena), access, &release.sources.metal,
                           &err));
    const struct blockers blockers = release_attempt(ctx, &release, &progress);
    struct strings lines = {0};
    FOR_EACH (blocker, blockers)
        VECTOR_PUSH(ctx->arena, lines, blocker->message);
    return strings_join(ctx->arena, lines, "\n");
}

static char *filled(struct arena *arena, char byte, size_t length)
{
    return memset(arena_alloc(arena, length + 1, 1), byte, length);
}

/* Storing 100,000 addresses takes the mock longer than the release takes, so those of the
 * neighbour, all in 10.0.0.0/8, join each list of the project on its way. */
struct crowded_net {
    struct virtual_net net;
    const char *neighbours; /* list elements */
    int lists;
};

static void add_neighbours(struct virtual_net *net, const struct http_exchange *exchange)
{
    struct crowded_net *crowded = CONTAINER_OF(net, struct crowded_net, net);
    const struct http_request *request = &exchange->request;
    assert_false(text_contains(request->url, "/10.") || text_contains(request->body, "\"10."));
    if (!text_has_suffix(request->url, "/v1/ip/find") ||
        !text_equal(request->body, "{\"projectid\":\"p\"}"))
        return;
    struct buffer *reply = (struct buffer *)&exchange->reply;
    const char *own = buffer_finish(reply, net->ctx.arena), *first_end = strchr(own, '}');
    const char *rest = first_end != NULL ? first_end + 1 : own + 1;
    buffer_append(reply, own, (size_t)(rest - own));
    buffer_add(reply, first_end != NULL ? "," : "");
    buffer_add(reply, crowded->neighbours);
    buffer_add(reply, rest);
    crowded->lists++;
}

static void a_project_of_100000_addresses_loses_only_ours(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(neighbours);
    struct mock *mock = mock_with_own_address(arena);
    MUST(
        mock_merge_text(mock,
                        text_format(arena, "{\"ips\":[" IP_FORMAT "," IP_FORMAT "]}", "203.0.113.2",
                                    "internet", "a", "203.0.113.3", "internet", "a"),
                        &err));
    for (int i = 1; i <= LARGE_PROJECT; i++) {
        const char *address = text_format(arena, "10.%d.%d.%d", i >> 16, (i >> 8) & 255, i & 255);
        buffer_format(&neighbours, "%s" IP_FORMAT, i == 1 ? "" : ",", address, "wide", "ab");
    }
    struct crowded_net crowded = {.neighbours = buffer_text(&neighbours)};
    virtual_net_init(&crowded.net, arena, mock, time_or_zero("2030-01-01T00:00:00Z"));
    crowded.net.on_end = add_neighbours;

    assert_string_equal(release_at(&crowded.net.ctx, VIRTUAL_ENDPOINT), "");
    assert_true(crowded.lists > 0);
    assert_int_equal(mock_count(mock, MOCK_IP), 0);
    assert_int_equal(mock_read_stats(mock).writes, 3);
}

/* Our address is listed first, so a reader that acted on part of a reply would free it. */
static void assert_list_refused(const char *rest, const char *cause)
{
    SCOPED_ARENA(arena);
    struct mock *mock = mock_with_own_address(arena);
    const char *body = text_format(arena, "[" IP_FORMAT "%s]", OWN_ADDRESS, "internet", "a", rest);
    mock_add_fault(mock, &(struct mock_fault){.path = "/v1/ip/find", .status = 200, .body = body});
    const char *endpoint = serve(arena, mock);
    const struct context ctx = context_new(arena);
    assert_contains(release_at(&ctx, endpoint), cause);
    assert_int_equal(mock_read_stats(mock).writes, 0);
}

static void a_row_that_is_too_long_stops_all_writes(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_list_refused(text_format(arena, ",\"%s\"", filled(arena, 'x', METAL_ROW_LIMIT)),
                        "a row is longer than the limit of 16777216 bytes");
}

/* `count` rows of `size` bytes, served by a real server. */
static struct metal_client *client_for_list(const struct context *ctx, int count, size_t size,
                                            const char *end)
{
    SCOPED_BUFFER(body);
    const char *padding = filled(ctx->arena, 'x', size);
    for (int i = 0; i < count; i++)
        buffer_format(&body, "%c" IP_FORMAT, i == 0 ? '[' : ',', OWN_ADDRESS, "internet", padding);
    buffer_add(&body, end);
    struct mock *mock = mock_new(ctx->arena);
    mock_add_fault(mock, &(struct mock_fault){.status = 200, .body = buffer_text(&body)});
    const struct metal_access access = {
        .endpoint = serve(ctx->arena, mock), .hmac_key = MOCK_ADMIN_KEY, .timeout = MINUTES(1)};
    struct metal_client *client = NULL;
    MUST(metal_client_open(ctx, metal_endpoints_new(ctx->arena), access, &client, &err));
    return client;
}

static bool wants_none(struct metal_ip_filter *filter, const struct metal_ip *ip)
{
    (void)filter, (void)ip;
    return false;
}

static void only_the_rows_that_are_kept_count_against_the_limit(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_new(arena);
    struct metal_client *client = client_for_list(&ctx, 129, (size_t)1 << 20, "]");
    struct metal_ips ips = {0};
    MUST(metal_read_ips(FIND_IPS(client, .project = "p"), arena,
                        &(struct metal_ip_filter){wants_none}, &ips, &err));
    MUST_FAIL(metal_read_ips(FIND_IPS(client, .project = "p"), arena, NULL, &ips, &err),
              ERROR_MALFORMED, "longer than the limit of 134217728 bytes");
    assert_int_equal(ips.count, 0);
    assert_int_equal(metal_in_flight(client), 0);
}

static void a_long_list_that_ends_badly_yields_nothing(void **state)
{
    (void)state;
    const struct strings ends = STRINGS("", ",", ",{\"ipaddress\":\"", ",]", "}", "] x", " 1]");
    FOR_EACH (end, ends) {
        SCOPED_ARENA(arena);
        const struct context ctx = context_new(arena);
        struct metal_client *client = client_for_list(&ctx, 2000, 200, *end);
        struct metal_ips ips = {0};
        MUST_FAIL(metal_read_ips(FIND_IPS(client, .project = "p"), arena, NULL, &ips, &err),
                  ERROR_MALFORMED, "not valid JSON");
        assert_int_equal(ips.count, 0);
    }
}

static void more_long_lists_than_may_be_in_flight_can_be_read_in_any_order(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_new(arena);
    struct metal_client *client = client_for_list(&ctx, 2000, 200, "]");
    struct metal_call *calls[METAL_MAX_IN_FLIGHT + 2];
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        calls[i] = FIND_IPS(client, .project = "p");
    for (size_t i = COUNT_OF(calls); i-- > 0;) {
        struct metal_ips ips = {0};
        MUST(metal_read_ips(calls[i], arena, NULL, &ips, &err));
        assert_int_equal(ips.count, 2000);
    }
}

static void a_row_that_may_be_ours_and_cannot_be_read_stops_all_writes(void **state)
{
    (void)state;
    assert_list_refused(",{\"ipaddress\":\"203.0.113.9\",\"networkid\":\"internet\","
                        "\"projectid\":\"p\",\"type\":\"static\",\"tags\":[\"\xFF\"]}",
                        "IP 203.0.113.9: tags");
}

static void any_other_reply_may_have_16_mib_and_no_more(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const size_t limit = (size_t)16 << 20;
    struct mock *mock = mock_new(arena);
    const char *body = filled(arena, ' ', limit + 1);
    mock_add_fault(mock, &(struct mock_fault){.status = 200, .body = body + 1, .count = 1});
    const struct http_request request = {
        .url = text_format(arena, "%s/v1/ip/" OWN_ADDRESS, serve(arena, mock))};
    const struct context ctx = context_new(arena);
    struct http_exchange *exchange = NULL;
    MUST(http_send(&ctx, &request, &exchange, &err));
    assert_int_equal(exchange->reply.length, limit);

    mock_add_fault(mock, &(struct mock_fault){.status = 200, .body = body});
    MUST_FAIL(http_send(&ctx, &request, &exchange, &err), ERROR_MALFORMED,
              "longer than the limit of 16777216 bytes");
    assert_true(exchange->reply.length <= limit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_project_of_100000_addresses_loses_only_ours),
        cmocka_unit_test(a_row_that_is_too_long_stops_all_writes),
        cmocka_unit_test(only_the_rows_that_are_kept_count_against_the_limit),
        cmocka_unit_test(a_long_list_that_ends_badly_yields_nothing),
        cmocka_unit_test(more_long_lists_than_may_be_in_flight_can_be_read_in_any_order),
        cmocka_unit_test(a_row_that_may_be_ours_and_cannot_be_read_stops_all_writes),
        cmocka_unit_test(any_other_reply_may_have_16_mib_and_no_more),
    };
    http_global_init();
    log_configure(LOG_LEVEL_OFF, LOG_FORMAT_TEXT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

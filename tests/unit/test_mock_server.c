/* The mock over real sockets: in this process, and as a program. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <openssl/pem.h>
#include <openssl/x509.h>

#include "base/file.h"
#include "base/net/http.h"
#include "tests/mock/server.h"
#include "tests/support/mock_bench.h"
#include "tests/support/process.h"

struct client {
    struct bench *bench;
    struct context ctx;
    const char *url, *ca_pem;
    struct mock_server *server;
};

static struct client serve(void **state, struct mock_server_options options)
{
    struct bench *b = *state;
    struct client client = {b, context_new(b->arena), .ca_pem = options.certificate_pem};
    mock_set_base_path(b->mock, "/metal");
    MUST(mock_server_start(b->arena, b->mock, &options, &client.server, &err));
    client.url = mock_server_url(client.server);
    return client;
}

static struct http_exchange *start(struct client *client, enum http_method method, const char *path,
                                   const char *body)
{
    struct arena *arena = client->bench->arena;
    return http_start(&client->ctx,
                      &(struct http_request){
                          .method = method,
                          .url = text_format(arena, "%s%s", client->url, path),
                          .headers = strings_copy(arena, STRINGS("Authorization: Bearer editor")),
                          .body = body == NULL ? NULL : bench_quotes(client->bench, body),
                          .route.ca_pem = client->ca_pem,
                          .send_once = true,
                      });
}

static const json *ask(struct client *client, enum http_method method, const char *path,
                       const char *body, int status)
{
    struct http_exchange *exchange = start(client, method, path, body);
    http_wait(&client->ctx, exchange);
    assert_string_equal(exchange->failure.message, "");
    assert_int_equal(exchange->status, status);
    return bench_parse(client->bench, buffer_text(&exchange->reply));
}

static size_t in_flight(struct client *client)
{
    http_run(&client->ctx, 5);
    return mock_read_stats(client->bench->mock).in_flight;
}

static void control_routes_steer_state_faults_and_the_log(void **state)
{
    struct client c = serve(state, (struct mock_server_options){0});
    assert_true(text_has_prefix(c.url, "http://127.0.0.1:"));
    ask(&c, HTTP_POST, "/mock/state",
        "{'ips':[{'ipaddress':'fd00::1','networkid':'n'},{'ipaddress':'10.0.0.1'}]}", 200);
    ask(&c, HTTP_POST, "/mock/state", "{'ips':7}", 400);
    ask(&c, HTTP_POST, "/mock/faults", "{'effect':'explode'}", 400);
    ask(&c, HTTP_POST, "/mock/faults", "{'effect':'drop','pth':'/v1'}", 400);
    ask(&c, HTTP_POST, "/mock/faults", "{'effect':'status','status':429,'body':'[1]'}", 200);
    assert_int_equal(json_integer(ask(&c, HTTP_GET, "/v1/ip", NULL, 429), "[0]"), 1);
    assert_int_equal(json_integer(ask(&c, HTTP_GET, "/mock/faults/1", NULL, 200), "hits"), 1);
    ask(&c, HTTP_DELETE, "/mock/faults/1", NULL, 200);
    ask(&c, HTTP_DELETE, "/v1/ip/free/fd00%3A%3A1", NULL, 200);
    ask(&c, HTTP_DELETE, "/mock/ips/10.0.0.1", NULL, 200);
    ask(&c, HTTP_DELETE, "/mock/ips/10.0.0.1", NULL, 404);
    assert_int_equal(json_count(json_at(ask(&c, HTTP_GET, "/mock/state", NULL, 200), "ips")), 0);

    const json *log = ask(&c, HTTP_GET, "/mock/log", NULL, 200);
    assert_int_equal(json_count(json_at(log, "requests")), 2);
    assert_int_equal(json_integer(log, "requests[0].status"), 429);
    assert_true(json_is_true(log, "requests[1].writes"));
    assert_int_equal(json_integer(log, "peak_frees.n"), 1);
    ask(&c, HTTP_DELETE, "/mock/log", NULL, 200);
    assert_int_equal(mock_read_stats(c.bench->mock).requests, 0);
}

static void fifty_requests_wait_side_by_side(void **state)
{
    struct client c = serve(state, (struct mock_server_options){0});
    ask(&c, HTTP_POST, "/mock/faults", "{'effect':'hold'}", 200);
    struct http_exchange *exchanges[50];
    for (size_t i = 0; i < COUNT_OF(exchanges); i++)
        exchanges[i] = start(&c, HTTP_GET, "/v1/ip", NULL);
    EVENTUALLY(in_flight(&c) == COUNT_OF(exchanges));
    ask(&c, HTTP_DELETE, "/mock/faults", NULL, 200);
    for (size_t i = 0; i < COUNT_OF(exchanges); i++) {
        http_wait(&c.ctx, exchanges[i]);
        assert_int_equal(exchanges[i]->status, 200);
    }
}

static void dropped_and_cut_off_replies_break_the_connection(void **state)
{
    struct client c = serve(state, (struct mock_server_options){0});
    const enum mock_effect effects[] = {MOCK_DROP, MOCK_CUT_OFF};
    for (size_t i = 0; i < COUNT_OF(effects); i++) {
        mock_add_fault(c.bench->mock, &(struct mock_fault){.effect = effects[i], .count = 1});
        struct http_exchange *exchange = start(&c, HTTP_GET, "/v1/version", NULL);
        http_wait(&c.ctx, exchange);
        assert_int_equal(exchange->failure.kind, ERROR_UNREACHABLE);
        assert_int_equal(exchange->reply.length > 0, effects[i] == MOCK_CUT_OFF);
    }
}

static void a_hanging_request_ends_with_its_client_or_the_server(void **state)
{
    struct client c = serve(state, (struct mock_server_options){0});
    mock_add_fault(c.bench->mock, &(struct mock_fault){.effect = MOCK_HANG});
    struct http_exchange *impatient = start(&c, HTTP_GET, "/v1/ip", NULL);
    struct http_exchange *patient = start(&c, HTTP_GET, "/v1/ip", NULL);
    EVENTUALLY(in_flight(&c) == 2);
    http_abort(impatient, ERROR_CANCELLED, "gave up");
    EVENTUALLY(in_flight(&c) == 1);
    mock_server_stop(c.server);
    http_wait(&c.ctx, patient);
    assert_int_equal(patient->failure.kind, ERROR_UNREACHABLE);
}

static void control_routes_set_outages_and_retry_after(void **state)
{
    struct client c = serve(state, (struct mock_server_options){0});
    ask(&c, HTTP_POST, "/mock/state", "{'ipam':'away'}", 400);
    ask(&c, HTTP_POST, "/mock/faults", "{'effect':'ipam-outage'}", 400);
    ask(&c, HTTP_POST, "/mock/faults", "{'effect':'ipam-outage','ipam':'down','count':1}", 200);
    assert_string_equal(
        json_string(ask(&c, HTTP_GET, "/v1/health", NULL, 500), "services.ipam.status"),
        "unhealthy");
    ask(&c, HTTP_POST, "/mock/faults", "{'effect':'status','status':429,'retry_after':7}", 200);
    struct http_exchange *exchange = start(&c, HTTP_GET, "/v1/ip", NULL);
    http_wait(&c.ctx, exchange);
    assert_int_equal(exchange->retry_after, SECONDS(7));
}

static void a_slow_free_lands_after_its_client_has_gone(void **state)
{
    struct client c = serve(state, (struct mock_server_options){0});
    bench_merge(c.bench, "{'ips':[{'ipaddress':'10.0.0.1'}]}");
    mock_add_fault(c.bench->mock, &(struct mock_fault){.effect = MOCK_DELAY, .delay = 300});
    struct http_exchange *exchange = start(&c, HTTP_DELETE, "/v1/ip/free/10.0.0.1", NULL);
    EVENTUALLY(in_flight(&c) == 1 || exchange->finished);
    if (!exchange->finished)
        http_abort(exchange, ERROR_CANCELLED, "gave up");
    EVENTUALLY(!bench_has(c.bench, MOCK_IP, "10.0.0.1"));
}

static const char *drain(struct arena *arena, BIO *bio)
{
    char *bytes = NULL;
    long length = BIO_get_mem_data(bio, &bytes);
    const char *text = text_slice(arena, bytes, (size_t)length);
    BIO_free(bio);
    return text;
}

static struct mock_server_options self_signed(struct arena *arena)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_NAME *name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"127.0.0.1", -1, -1,
                               0);
    X509_set_issuer_name(certificate, name);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -60);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, EVP_sha256());
    BIO *certificate_pem = BIO_new(BIO_s_mem()), *key_pem = BIO_new(BIO_s_mem());
    PEM_write_bio_X509(certificate_pem, certificate);
    PEM_write_bio_PrivateKey(key_pem, key, NULL, NULL, 0, NULL, NULL);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return (struct mock_server_options){.certificate_pem = drain(arena, certificate_pem),
                                        .key_pem = drain(arena, key_pem)};
}

static void it_serves_https(void **state)
{
    const struct bench *b = *state;
    struct client c = serve(state, self_signed(b->arena));
    assert_true(text_has_prefix(c.url, "https://127.0.0.1:"));
    assert_string_equal(json_string(ask(&c, HTTP_GET, "/v1/health", NULL, 200), "status"),
                        "healthy");
}

static struct command mock_command(struct bench *b, struct strings arguments)
{
    return (struct command){built_program(b->arena, "metal-api-mock"), .arguments = arguments};
}

static void the_program_serves_its_state_file_until_told_to_stop(void **state)
{
    struct bench *b = *state;
    char path[] = "/tmp/mock-state-XXXXXX";
    int file = mkstemp(path);
    dprintf(file, "%s",
            bench_quotes(b, "{'ips':[{'ipaddress':'10.0.0.1','name':'web'}],"
                            " 'credentials':{'tokens':{'editor':'Metal-View'}}}"));
    close(file);
    const char *url_file = text_format(b->arena, "%s.url", path), *url = NULL;
    struct process *mock =
        process_start(b->arena, mock_command(b, STRINGS("--state", path, "--url-file", url_file,
                                                        "--base-path=/metal", "--lifetime=1m")));
    EVENTUALLY(text_has_suffix(process_output(mock), "/metal\n"));
    MUST(file_read(b->arena, url_file, 4096, &url, &err));
    unlink(path);
    unlink(url_file);
    assert_string_equal(url, process_output(mock));
    struct client c = {b, context_new(b->arena), .url = text_trim(b->arena, url)};
    assert_string_equal(json_string(ask(&c, HTTP_GET, "/v1/ip/10.0.0.1", NULL, 200), "name"),
                        "web");
    process_signal(mock, SIGTERM);
    assert_int_equal(process_wait(mock), 0);
}

static void the_program_stops_by_itself_and_explains_bad_flags(void **state)
{
    struct bench *b = *state;
    const struct {
        const char *flag, *says;
        int status;
    } cases[] = {
        {"--latency=1ms", "http://127.0.0.1:", 0},
        {"--help", "--tls-cert", 0},
        {"--bogus", "bogus", 2},
        {"--listen=127.0.0.1:70000", "bad port", 1},
        {"--state=/no/such/state.json", "/no/such/state.json", 1},
        {"--tls-key=Makefile", "both a certificate and a key", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome =
            process_run(b->arena, mock_command(b, STRINGS("--lifetime=10ms", cases[i].flag)));
        assert_int_equal(outcome.status, cases[i].status);
        assert_contains(outcome.status == 0 ? outcome.output : outcome.errors, cases[i].says);
    }
}

int main(void)
{
    http_global_init();
    const struct CMUnitTest tests[] = {
        BENCH_TEST(control_routes_steer_state_faults_and_the_log),
        BENCH_TEST(fifty_requests_wait_side_by_side),
        BENCH_TEST(dropped_and_cut_off_replies_break_the_connection),
        BENCH_TEST(a_hanging_request_ends_with_its_client_or_the_server),
        BENCH_TEST(control_routes_set_outages_and_retry_after),
        BENCH_TEST(a_slow_free_lands_after_its_client_has_gone),
        BENCH_TEST(it_serves_https),
        BENCH_TEST(the_program_serves_its_state_file_until_told_to_stop),
        BENCH_TEST(the_program_stops_by_itself_and_explains_bad_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

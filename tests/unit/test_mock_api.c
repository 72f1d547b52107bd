/* The mock behaves as metal-api does. Each reply here is checked against the Swagger file. */
#include "tests/support/mock_bench.h"

static struct bench *populated(void **state)
{
    bench_merge(
        *state,
        "{'networks':["
        " {'id':'internet','prefixes':['203.0.113.0/24','198.51.100.0/24']},"
        " {'id':'super','partitionid':'a','privatesuper':true,"
        "  'prefixes':['10.0.0.0/20','fd00::/48']},"
        " {'id':'dual','projectid':'p','partitionid':'a','parentnetworkid':'super',"
        "  'prefixes':['10.0.0.0/22','fd00::/64'],'labels':{'owner':'one'}},"
        " {'id':'other','projectid':'p','partitionid':'b','prefixes':['10.1.0.0/30']}],"
        " 'ips':["
        " {'ipaddress':'203.0.113.1','networkid':'internet','projectid':'p','tags':['a=1','b=2']},"
        " {'ipaddress':'203.0.113.2','networkid':'internet','projectid':'p','tags':['a=12'],"
        "  'type':'static'},"
        " {'ipaddress':'198.51.100.1','networkid':'internet','projectid':'q',"
        "  'tags':['machine.metal-stack.io/id=m']}],"
        " 'machines':["
        " {'id':'m','tags':['c=1'],'partition':{'id':'a'},'allocation':{'project':'p',"
        "  'networks':[{'networkid':'dual'}]}},"
        " {'id':'f','state':{'value':'LOCKED'},'allocation':{'project':'p','role':'firewall',"
        "  'networks':[{'networkid':'dual'},{'networkid':'internet'}]}},"
        " {'id':'spare'}]}");
    return *state;
}

static void filters_are_anded_and_tags_match_whole(void **state)
{
    struct bench *b = populated(state);
    assert_string_equal(bench_find(b, "ip", "{'projectid':'p'}"), "203.0.113.1 203.0.113.2");
    assert_string_equal(bench_find(b, "ip", "{'projectid':'p','type':'static'}"), "203.0.113.2");
    assert_string_equal(bench_find(b, "ip", "{'tags':['a=1']}"), "203.0.113.1");
    assert_string_equal(bench_find(b, "ip", "{'tags':['a=12','b=2']}"), "");
    assert_string_equal(bench_find(b, "ip", "{'projectid':''}"), "");
    assert_string_equal(bench_find(b, "ip", "{'machineid':'m'}"), "198.51.100.1");
    assert_string_equal(bench_find(b, "ip", "{'networkprefix':'198.51.100.0/24'}"), "198.51.100.1");
    assert_string_equal(bench_find(b, "network", "{'labels':{'owner':'one'}}"), "dual");
    assert_string_equal(bench_find(b, "network", "{'prefixes':['10.1.0.0/30']}"), "other");
    assert_string_equal(bench_find(b, "network", "{'addressfamily':'IPv6'}"), "super dual");
    assert_string_equal(bench_find(b, "machine", "{'allocation_project':'p'}"), "m f");
    assert_string_equal(bench_find(b, "machine", "{'network_ids':['dual','internet']}"), "f");
    assert_string_equal(bench_find(b, "machine", "{'tags':['c=1'],'partition_id':'a'}"), "m");
    assert_string_equal(bench_find(b, "firewall", "{'network_ids':['dual']}"), "f");
    MUST(swagger_check_log(b->swagger, b->mock, &err));
}

static void a_typo_widens_a_find_and_a_wrong_type_fails_it(void **state)
{
    struct bench *b = populated(state);
    assert_int_equal(json_count(bench_ask(b, "POST /v1/ip/find", "{'project':'p'}", 200)), 3);
    assert_string_equal(bench_find(b, "machine", "{}"), "m f spare");
    bench_ask(b, "POST /v1/ip/find", "{'tags':'a=1'}", 400);
    bench_ask(b, "POST /v1/ip/find", "{'tags':", 400);
    bench_ask(b, "POST /v1/machine/find", "{'ipmi_user':'root'}", 501);
}

static void null_tags_change_nothing_and_an_empty_list_clears(void **state)
{
    struct bench *b = populated(state);
    const json *ip = bench_ask(b, "POST /v1/ip", "{'ipaddress':'203.0.113.1','tags':null}", 200);
    assert_int_equal(json_count(json_at(ip, "tags")), 2);
    bench_ask(b, "POST /v1/ip", "{'ipaddress':'203.0.113.1','tags':[]}", 200);
    const json *cleared = bench_ask(b, "GET /v1/ip/203.0.113.1", "", 200);
    assert_int_equal(json_count(json_at(cleared, "tags")), 0);
    assert_string_equal(json_string(cleared, "allocationuuid"), json_string(ip, "allocationuuid"));
    assert_string_equal(bench_find(b, "ip", "{'tags':['a=1']}"), "");
    bench_ask(b, "POST /v1/ip", "{'ipaddress':'203.0.113.2','type':'ephemeral'}", 400);
    bench_ask(b, "POST /v1/ip", "{'ipaddress':'203.0.113.9','tags':[]}", 404);
}

static void a_static_ip_can_be_freed_and_a_machine_ip_cannot(void **state)
{
    struct bench *b = populated(state);
    bench_ask(b, "DELETE /v1/ip/free/203.0.113.2", "", 200);
    bench_ask(b, "DELETE /v1/ip/free/203.0.113.2", "", 404);
    assert_string_equal(bench_refusal(b, "DELETE /v1/ip/free/198.51.100.1", "", 400),
                        "ip with machine scope can not be deleted");
    assert_string_equal(bench_find(b, "ip", "{}"), "203.0.113.1 198.51.100.1");
}

static void a_freed_address_goes_to_the_next_tenant(void **state)
{
    struct bench *b = populated(state);
    const char *body = "{'networkid':'other','projectid':'q','type':'ephemeral'}";
    const json *first = bench_ask(b, "POST /v1/ip/allocate", body, 201);
    bench_ask(b, "POST /v1/ip/allocate/10.1.0.2", body, 201);
    bench_ask(b, "POST /v1/ip/allocate/10.1.0.2", body, 409);
    bench_ask(b, "POST /v1/ip/allocate", body, 500);
    bench_ask(b, "DELETE /v1/ip/free/10.1.0.1", "", 200);
    const json *second = bench_ask(b, "POST /v1/ip/allocate", body, 201);
    assert_string_equal(json_string(second, "ipaddress"), "10.1.0.1");
    assert_string_not_equal(json_string(first, "allocationuuid"),
                            json_string(second, "allocationuuid"));
}

static void rows_and_stranded_addresses_both_fill_a_network(void **state)
{
    struct bench *b = populated(state);
    const json *empty = bench_ask(b, "GET /v1/network/dual", "", 200);
    assert_int_equal(json_integer(empty, "consumption.ipv4.used_ips"), 2);
    assert_int_equal(json_integer(empty, "consumption.ipv6.used_ips"), 1);
    bench_merge(b, "{'ips':[{'ipaddress':'10.0.0.1','networkid':'dual'}],"
                   " 'stranded':[{'ipaddress':'10.0.0.2','networkid':'dual'}]}");
    const json *used = bench_ask(b, "GET /v1/network/dual", "", 200);
    assert_int_equal(json_integer(used, "consumption.ipv4.used_ips"), 4);
    bench_ask(b, "DELETE /v1/ip/free/10.0.0.1", "", 200);
    assert_string_equal(bench_find(b, "ip", "{'networkid':'dual'}"), "");
    assert_contains(bench_refusal(b, "DELETE /v1/network/free/dual", "", 422),
                    "prefix 10.0.0.0/22 has ips, deletion not possible");
    assert_true(mock_remove(b->mock, MOCK_STRANDED, "10.0.0.2"));
    bench_ask(b, "DELETE /v1/network/free/dual", "", 200);
    assert_string_equal(bench_refusal(b, "POST /v1/network/free/dual", "", 404),
                        "NotFound no network with id \"dual\" found");
    bench_ask(b, "DELETE /v1/network/free/super", "", 422);
}

static void half_free(struct bench *b)
{
    bench_merge(b, "{'ips':[{'ipaddress':'fd00::1','networkid':'dual'}]}");
    assert_contains(bench_refusal(b, "DELETE /v1/network/free/dual", "", 422),
                    "has ips, delete prefix not possible");
    bench_ask(b, "DELETE /v1/ip/free/fd00%3A%3A1", "", 200);
}

static void a_refused_free_wrecks_a_dual_stack_network(void **state)
{
    struct bench *b = populated(state);
    half_free(b);
    assert_contains(bench_refusal(b, "DELETE /v1/network/free/dual", "", 422),
                    "not_found: NotFound prefix:10.0.0.0/22 not found");
    assert_contains(bench_refusal(b, "GET /v1/network/dual", "", 422),
                    "prefix usage for cidr:10.0.0.0/22 not found");
    bench_ask(b, "POST /v1/network/find", "{'projectid':'p'}", 422);
    assert_string_equal(bench_find(b, "network", "{'partitionid':'b'}"), "other");
}

static void retrying_a_half_free_takes_the_next_owners_prefix(void **state)
{
    struct bench *b = populated(state);
    half_free(b);
    const json *next =
        bench_ask(b, "POST /v1/network/allocate", "{'projectid':'q','partitionid':'a'}", 201);
    assert_string_equal(json_string(next, "prefixes[0]"), "10.0.0.0/22");
    bench_ask(b, "DELETE /v1/network/free/dual", "", 200);
    bench_ask(b, text_format(b->arena, "GET /v1/network/%s", json_string(next, "id")), "", 422);
}

static void networks_are_carved_from_the_partitions_super_network(void **state)
{
    struct bench *b = populated(state);
    const char *line = "POST /v1/network/allocate";
    const json *made =
        bench_ask(b, line, "{'projectid':'q','partitionid':'a','labels':{'owner':'two'}}", 201);
    assert_string_equal(json_print(b->arena, json_at(made, "prefixes")),
                        "[\"10.0.4.0/22\",\"fd00:0:0:1::/64\"]");
    assert_string_equal(bench_find(b, "network", "{'labels':{'owner':'two'}}"),
                        json_string(made, "id"));
    const char *half = "{'projectid':'q','partitionid':'a','length':{'IPv4':21}}";
    assert_string_equal(json_string(bench_ask(b, line, half, 201), "prefixes[0]"), "10.0.8.0/21");
    bench_ask(b, line, half, 422);
    bench_ask(b, line, "{'projectid':'q','partitionid':'b'}", 400);
}

static void a_freed_machines_ips_go_later(void **state)
{
    struct bench *b = populated(state);
    bench_merge(b, "{'ips':[{'ipaddress':'203.0.113.2','tags':['machine.metal-stack.io/id=m']}]}");
    bench_ask(b, "DELETE /v1/machine/f/free", "", 422);
    bench_ask(b, "DELETE /v1/machine/m/free", "", 200);
    assert_string_equal(bench_find(b, "machine", "{'allocation_project':'p'}"), "f");
    assert_string_equal(bench_find(b, "ip", "{'machineid':'m'}"), "198.51.100.1 203.0.113.2");
    b->now += SECONDS(1);
    assert_string_equal(bench_find(b, "ip", "{'machineid':'m'}"), "");
    assert_string_equal(bench_find(b, "ip", "{}"), "203.0.113.1 203.0.113.2");
}

static void health_and_version_have_the_real_shapes(void **state)
{
    struct bench *b = *state;
    assert_string_equal(json_string(bench_ask(b, "GET /v1/version", "", 200), "name"), "metal-api");
    assert_string_equal(json_string(bench_ask(b, "GET /v1/health", "", 200), "status"), "healthy");
    bench_merge(b, "{'health':'unhealthy'}");
    bench_ask(b, "GET /v1/health", "", 500);
}

static void written_tags_are_sorted_and_not_repeated(void **state)
{
    struct bench *b = populated(state);
    const char *body =
        "{'ipaddress':'203.0.113.1','networkid':'internet','projectid':'p','tags':['b','a','b']}";
    assert_string_equal(
        json_print(b->arena, json_at(bench_ask(b, "POST /v1/ip", body, 200), "tags")),
        "[\"a\",\"b\"]");
    assert_string_equal(
        json_print(b->arena, json_at(bench_ask(b, "POST /v1/ip/allocate", body, 201), "tags")),
        "[\"a\",\"b\"]");
}

static void only_a_known_project_can_allocate(void **state)
{
    struct bench *b = populated(state);
    const char *body = "{'networkid':'internet','partitionid':'a','projectid':'new'}";
    assert_contains(bench_refusal(b, "POST /v1/ip/allocate", body, 404), "project with id:new");
    assert_contains(bench_refusal(b, "POST /v1/network/allocate", body, 404),
                    "project with id:new");
    assert_string_equal(bench_find(b, "ip", "{'projectid':'new'}"), "");
    bench_merge(b, "{'projects':['new']}");
    bench_ask(b, "POST /v1/ip/allocate", body, 201);
    bench_ask(b, "POST /v1/network/allocate", body, 201);
}

static void a_machine_can_be_read_locked_and_unlocked(void **state)
{
    struct bench *b = populated(state);
    const char *line = "POST /v1/machine/m/state";
    bench_ask(b, line, "{'value':'LOCKED'}", 400);
    bench_ask(b, line, "{'value':'SHUT','description':'mine'}", 400);
    bench_ask(b, line, "{'value':'LOCKED','description':'mine'}", 200);
    assert_string_equal(json_string(bench_ask(b, "GET /v1/machine/m", "", 200), "state.value"),
                        "LOCKED");
    bench_ask(b, "DELETE /v1/machine/m/free", "", 422);
    bench_ask(b, line, "{'value':''}", 200);
    bench_ask(b, "DELETE /v1/machine/m/free", "", 200);
    bench_ask(b, "GET /v1/machine/none", "", 404);
    bench_ask(b, "POST /v1/machine/none/state", "{'value':''}", 404);
}

static void without_ipam_the_rows_work_and_a_free_strands(void **state)
{
    struct bench *b = populated(state);
    const struct {
        enum mock_ipam ipam;
        const char *address, *cause;
        int free_status, health_status;
    } cases[] = {
        {MOCK_IPAM_DOWN, "203.0.113.1", "unavailable: dial tcp", 422, 500},
        {MOCK_IPAM_DATABASE_DOWN, "203.0.113.2", "unable to read prefix", 404, 200},
    };
    const char *lines[] = {"GET /v1/network/dual",         "POST /v1/network/find",
                           "DELETE /v1/network/free/dual", "POST /v1/network/allocate",
                           "POST /v1/ip/allocate",         "POST /v1/ip/allocate/10.0.0.7"};
    const char *body = "{'networkid':'dual','partitionid':'a','projectid':'p'}";
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mock_set_ipam(b->mock, cases[i].ipam);
        const char *before = mock_dump(b->mock, b->arena);
        for (size_t j = 0; j < COUNT_OF(lines); j++)
            assert_contains(bench_refusal(b, lines[j], body, 422), cases[i].cause);
        assert_string_equal(mock_dump(b->mock, b->arena), before);
        assert_string_equal(bench_find(b, "network", "{'projectid':'none'}"), "");
        bench_ask(b, "GET /v1/health", "", cases[i].health_status);

        const char *line = text_format(b->arena, "DELETE /v1/ip/free/%s", cases[i].address);
        assert_contains(bench_refusal(b, line, "", cases[i].free_status), "cannot release IP {");
        assert_contains(bench_refusal(b, line, "", 404), "no ip with id");
        assert_int_equal(mock_count(b->mock, MOCK_STRANDED), i + 1);
    }
    bench_merge(b, "{'ipam':'up'}");
    bench_ask(b, "POST /v1/ip/allocate/203.0.113.1", "{'networkid':'internet','projectid':'p'}",
              409);
}

static void equal_states_give_equal_dumps_that_load_again(void **state)
{
    struct bench *b = populated(state);
    half_free(b);
    const char *dump = mock_dump(b->mock, b->arena);
    assert_contains(dump, "\"released_prefixes\":[\"10.0.0.0/22\"]");
    struct mock *copy = mock_new(b->arena);
    MUST(mock_merge_text(
        copy, bench_quotes(b, "{'machines':[{'tags':[],'id':'spare','state':{}}]}"), &err));
    MUST(mock_merge_text(copy, dump, &err));
    assert_string_equal(mock_dump(copy, b->arena), dump);
}

static void a_bad_state_names_its_fault_and_changes_nothing(void **state)
{
    struct bench *b = *state;
    const char *cases[][2] = {
        {"{'ips':[{'ipaddress':'10.0.0.1'},{'ipaddress':'ten'}]}", "ips: ten: ipaddress is not"},
        {"{'ips':[{'ipaddress':'10.0.0.1'}],'netwroks':[]}", "netwroks: unknown key"},
        {"{'ips':[{'ipaddress':'10.0.0.1','tags':'a'}]}", "tags"},
        {"{'ips':{}}", "ips: expected a list"},
        {"{'networks':[{'id':'n','prefixes':['10.0.0.0/33']}]}", "is not a prefix"},
        {"{'machines':[7]}", "machines"},
        {"{'credentials':{'hmac':{'admin':'x'}}}", "Metal-Admin"},
        {"[]", "must be a JSON object"},
    };
    const char *before = mock_dump(b->mock, b->arena);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {0};
        assert_false(mock_merge_text(b->mock, bench_quotes(b, cases[i][0]), &err));
        assert_contains(err.message, cases[i][1]);
    }
    assert_string_equal(mock_dump(b->mock, b->arena), before);
}

static void the_checker_refuses_what_the_swagger_file_does_not_allow(void **state)
{
    struct bench *b = *state;
    const char *cases[][3] = {
        {"POST /v1/ip/find", "{'project':'p'}", "unknown key project"},
        {"POST /v1/ip/find", "{'tags':[1]}", "expected type string"},
        {"POST /v1/ip", "{'ipaddress':'10.0.0.1','tags':[]}", "type is required"},
        {"POST /v1/ip", "{'ipaddress':'10.0.0.1','type':'Static'}", "not a listed value"},
        {"POST /v1/network/find", "{'labels':{'a':1}}", "labels: a: expected"},
        {"DELETE /v1/ip/free/10.0.0.1", "{}", "expected no body"},
        {"DELETE /v1/ip/10.0.0.1", "", "no such route"},
    };
    struct error err = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mock_clear_log(b->mock);
        mock_abandon(b->mock, bench_begin(b, cases[i][0], cases[i][1]), b->now);
        assert_false(swagger_check_log(b->swagger, b->mock, &err));
        assert_contains(err.message, cases[i][2]);
    }
    assert_false(swagger_check_reply(b->swagger, "POST", "/v1/ip/find", 200, "null", &err));
    assert_false(swagger_check_reply(b->swagger, "POST", "/v1/ip/find", 200, "[{}]", &err));
    assert_false(swagger_check_reply(b->swagger, "POST", "/v1/ip/find", 201, "[]", &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(filters_are_anded_and_tags_match_whole),
        BENCH_TEST(a_typo_widens_a_find_and_a_wrong_type_fails_it),
        BENCH_TEST(null_tags_change_nothing_and_an_empty_list_clears),
        BENCH_TEST(a_static_ip_can_be_freed_and_a_machine_ip_cannot),
        BENCH_TEST(a_freed_address_goes_to_the_next_tenant),
        BENCH_TEST(rows_and_stranded_addresses_both_fill_a_network),
        BENCH_TEST(a_refused_free_wrecks_a_dual_stack_network),
        BENCH_TEST(retrying_a_half_free_takes_the_next_owners_prefix),
        BENCH_TEST(networks_are_carved_from_the_partitions_super_network),
        BENCH_TEST(a_freed_machines_ips_go_later),
        BENCH_TEST(health_and_version_have_the_real_shapes),
        BENCH_TEST(written_tags_are_sorted_and_not_repeated),
        BENCH_TEST(only_a_known_project_can_allocate),
        BENCH_TEST(a_machine_can_be_read_locked_and_unlocked),
        BENCH_TEST(without_ipam_the_rows_work_and_a_free_strands),
        BENCH_TEST(equal_states_give_equal_dumps_that_load_again),
        BENCH_TEST(a_bad_state_names_its_fault_and_changes_nothing),
        BENCH_TEST(the_checker_refuses_what_the_swagger_file_does_not_allow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

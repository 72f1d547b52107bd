/* `whois` names the clusters behind an address or a network. */
#include "tests/support/harness.h"
#include "tests/support/plugin.h"

static const json *whois(struct world *world, const char *query)
{
    const struct outcome outcome = RUN_PLUGIN(world, STRINGS("whois", query, "-o", "json"));
    assert_status(outcome, 0);
    return parse_yaml(world, outcome.output);
}

/* "id=state/by" of each claim on the first match. */
static const char *claims(struct world *world, const char *query)
{
    struct strings all = {0};
    JSON_EACH (claim, json_at(whois(world, query), "matches[0].claims"))
        strings_add(world->arena, &all,
                    TEXT(world, "%s=%s/%s", json_string(claim, "clusterID"),
                         json_string(claim, "state"), json_string(claim, "by")));
    return strings_join(world->arena, all, " ");
}

static void tear_down(struct shoot *shoot)
{
    struct controller_process *controller = start_controller(shoot->world, "");
    delete_shoot(shoot);
    await_torn_down(shoot);
    delete_object(shoot->world, shoot->cluster);
    stop_controller(controller);
}

static void each_claimant_is_live_deleting_deleted_or_unknown(struct world *world)
{
    struct shoot *live = NEW_SHOOT(world, "live"), *going = NEW_SHOOT(world, "going");
    struct shoot *gone = NEW_SHOOT(world, "gone");
    tear_down(gone);
    delete_shoot(going);
    const char *address =
        ADD_IP(world, .tags = STRINGS(service_tag(live, "a"), egress_tag(going),
                                      service_tag(gone, "a"), CLUSTER_ID_KEY "=stranger"));
    const size_t writes = metal_writes(world);

    assert_string_equal(claims(world, address),
                        TEXT(world,
                             "%s=Live/tag %s=Deleting/tag %s=Deleted/tag stranger=Unknown/tag",
                             live->id, going->id, gone->id));
    assert_int_equal(requests_naming(world, address), 1);
    assert_contains(RUN_PLUGIN(world, STRINGS("whois", address)).output, going->namespace);
    assert_int_equal(metal_writes(world), writes);
}

static void a_network_is_found_by_id_or_cidr_and_claimed_by_label_or_cidr(struct world *world)
{
    const struct shoot *shoot = NEW_SHOOT(world, "alpha");
    assert_string_equal(claims(world, shoot->network), TEXT(world, "%s=Live/label", shoot->id));

    mock_remove(world->mock, MOCK_NETWORK, shoot->network);
    merge_metal(world, TEXT(world,
                            "networks: [{id: plain, prefixes: [%s], projectid: " TEST_PROJECT
                            ", partitionid: " TEST_PARTITION "}]",
                            shoot->node_cidr));
    assert_string_equal(claims(world, shoot->node_cidr),
                        TEXT(world, "%s=Live/node CIDR", shoot->id));
    assert_contains(run_plugin(world, "whois " PUBLIC_NETWORK).output, "No cluster claims it");
}

static void records_speak_for_what_metal_api_no_longer_has(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    NEW_SHOOT(world, "neighbour");
    tear_down(shoot);

    assert_contains(RUN_PLUGIN(world, STRINGS("whois", shoot->address)).output, "no longer has");
    const json *record = json_at(whois(world, shoot->address), "records[0]");
    assert_string_equal(json_string(record, "clusterID"), shoot->id);
    assert_string_equal(json_string(record, "action"), "free");
    assert_contains(json_string(record, "formerTags[0]"), shoot->id);
    assert_string_equal(json_string(whois(world, shoot->node_cidr), "records[0].id"),
                        shoot->network);
}

static void not_found_is_told_apart_from_could_not_look(struct world *world)
{
    struct outcome outcome = run_plugin(world, "whois 192.0.2.1");
    assert_status(outcome, 1);
    assert_contains(outcome.errors, "METAL_API_URL");

    const struct shoot *locked = NEW_SHOOT(world, "alpha", .credentials = "{metalAPIHMac: wrong}");
    outcome = RUN_PLUGIN(world, STRINGS("whois", locked->address));
    assert_status(outcome, 1);
    assert_contains(outcome.errors, "cannot tell whether");

    NEW_SHOOT(world, "beta");
    assert_contains(claims(world, locked->address), locked->id);
    outcome = run_plugin(world, "whois 192.0.2.1");
    assert_status(outcome, 1);
    assert_contains(outcome.errors, "neither metal-api nor a record knows 192.0.2.1");
    assert_status(run_plugin(world, "whois 192.0.2.300"), 2);
    assert_status(run_plugin(world, "whois 10.0.0.0/33"), 2);
}

static const char *whois_as_operator(struct world *world, const char *query, const char *format)
{
    const struct outcome outcome =
        RUN_PLUGIN(world, STRINGS("whois", query, "-o", format),
                   .environment = STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url),
                                          "METAL_API_HMAC=" MOCK_ADMIN_KEY));
    assert_status(outcome, 0);
    assert_string_equal(outcome.errors, "");
    return outcome.output;
}

static void odd_tags_never_steer_the_terminal_and_survive_json_and_yaml(struct world *world)
{
    const char *claim = CLUSTER_ID_KEY "=\033[2J\302\23331m\177\nx";
    const struct strings tags =
        STRINGS(claim, "yes", "No", "null", "010", "1e3", "a: b", "a #b", "- a", "trailing ",
                "\"'\\", "gr\303\274n \360\237\230\200");
    const char *address = ADD_IP(world, .tags = tags);
    const struct strings formats = STRINGS("wide", "json", "yaml");
    FOR_EACH (format, formats) {
        const char *output = whois_as_operator(world, address, *format);
        assert_lacks(output, "\033");
        assert_lacks(output, "\302\233");
        assert_lacks(output, "\177");
        if (text_equal(*format, "wide")) {
            assert_contains(output, "\\x1b[2J\\xc2\\x9b31m\\x7f\\x0ax");
            continue;
        }
        const struct strings read =
            json_strings(world->arena, parse_yaml(world, output), "matches[0].tags");
        assert_string_equal(strings_join(world->arena, read, "|"),
                            strings_join(world->arena, tags, "|"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(each_claimant_is_live_deleting_deleted_or_unknown),
        WORLD_TEST(a_network_is_found_by_id_or_cidr_and_claimed_by_label_or_cidr),
        WORLD_TEST(records_speak_for_what_metal_api_no_longer_has),
        WORLD_TEST(not_found_is_told_apart_from_could_not_look),
        WORLD_TEST(odd_tags_never_steer_the_terminal_and_survive_json_and_yaml),
    };
    return RUN_WORLD_TESTS(tests);
}

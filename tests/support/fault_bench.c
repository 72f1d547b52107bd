#include "tests/support/fault_bench.h"

#include "base/file.h"
#include "tests/support/record_checks.h"

static const char *look_alike_tag(const struct shoot *shoot)
{
    return TEXT(shoot->world, CLUSTER_ID_KEY "/namespace/service=%s0/default/web", shoot->id);
}

struct estate new_estate(const struct shoot *neighbour, const char *name)
{
    struct world *world = neighbour->world;
    struct shoot *shoot = NEW_SHOOT(world, name);
    const char *ours = service_tag(shoot, "web");
    struct estate estate = {.shoot = shoot, .neighbour = neighbour};
    estate.inside = ADD_IP(world, .network = shoot->network,
                           .address = TEXT(world, "10.%d.0.9", shoot->number));
    estate.shared = ADD_IP(world, .tags = STRINGS(ours, service_tag(neighbour, "web")));
    estate.fixed = ADD_IP(world, .is_static = true, .tags = STRINGS("team=a", ours));
    estate.egress = ADD_IP(world, .is_static = true, .tags = STRINGS(egress_tag(shoot)));
    estate.look_alike = ADD_IP(world, .tags = STRINGS(look_alike_tag(shoot)));
    mock_clear_log(world->mock);
    return estate;
}

bool estate_is_settled(const struct estate *estate)
{
    const struct shoot *shoot = estate->shoot;
    if (find_object(shoot->world, shoot->infrastructure) != NULL)
        return false;
    const json *record = find_record(shoot->world, shoot->namespace, shoot->name);
    return text_equal(json_string(record, "status.phase"), "Done");
}

void await_estate_released(const struct estate *estate)
{
    const struct shoot *shoot = estate->shoot;
    struct world *world = shoot->world;
    await_torn_down(shoot);
    EVENTUALLY(estate_is_settled(estate));

    assert_false(has_ip(world, estate->inside));
    assert_string_equal(ip_tags(world, estate->shared), service_tag(estate->neighbour, "web"));
    assert_string_equal(ip_tags(world, estate->fixed), "team=a");
    assert_string_equal(ip_tags(world, estate->egress), "");
    assert_string_equal(ip_tags(world, estate->look_alike), look_alike_tag(shoot));
    assert_lost_nothing(estate->neighbour);
    assert_int_equal(mock_count(world->mock, MOCK_STRANDED), 0);

    /* A write that was refused for its credentials never reached anything. */
    struct mock_log log = mock_read_log(world->mock, world->arena);
    size_t writes = 0;
    FOR_EACH (request, log)
        writes += request->writes && request->status != 403;
    assert_int_equal(writes, ESTATE_WRITES);
}

struct relay *relay_to_api_server(struct world *world)
{
    struct command kubectl = {
        .path = TEXT(world, "%s/kubectl", required_env("KUBEBUILDER_ASSETS")),
        .arguments = STRINGS("--kubeconfig", chart_kubeconfig(world), "proxy",
                             "--address=127.0.0.1", "--port=0"),
    };
    struct process *proxy = process_start(world->arena, kubectl);
    EVENTUALLY(text_has_suffix(process_output(proxy), "\n"));
    assert_contains(process_output(proxy), "serve on 127.0.0.1:");
    return relay_start(world->arena, process_output(proxy));
}

const char *write_kubeconfig(struct world *world, const char *server, const char *user)
{
    return write_scratch_file(
        world, TEXT(world,
                    "current-context: a\n"
                    "contexts: [{name: a, context: {cluster: a, user: a, namespace: %s}}]\n"
                    "clusters: [{name: a, cluster: {server: '%s', certificate-authority: '%s'}}]\n"
                    "users: [{name: a, user: %s}]\n",
                    CHART_NAMESPACE, server, cluster_file(world, "ca.crt"), user));
}

const char *kubeconfig_flag(struct world *world, const struct relay *relay)
{
    const char *server = TEXT(world, "http://%s", relay_address(relay));
    return TEXT(world, "--kubeconfig=%s", write_kubeconfig(world, server, "{}"));
}

const char *api_server_url(struct world *world)
{
    const char *url = NULL;
    MUST(file_read(world->arena, cluster_file(world, "server-url"), YAML_MAX_BYTES, &url, &err));
    return text_trim(world->arena, url);
}

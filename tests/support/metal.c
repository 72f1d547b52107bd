#include "tests/support/metal.h"

#include "base/file.h"
#include "tests/support/objects.h"

#define PEM_LIMIT 65536

const char *serve_metal(struct world *world, struct mock *mock, enum serve_scheme scheme)
{
    struct mock_server_options options = {0};
    if (scheme == SERVE_HTTPS) {
        MUST(file_read(world->arena, cluster_file(world, "server.crt"), PEM_LIMIT,
                       &options.certificate_pem, &err));
        MUST(file_read(world->arena, cluster_file(world, "server.key"), PEM_LIMIT, &options.key_pem,
                       &err));
    }
    struct mock_server *server = NULL;
    MUST(mock_server_start(world->arena, mock, &options, &server, &err));
    return mock_server_url(server);
}

void merge_metal(struct world *world, const char *state)
{
    MUST(mock_merge(world->mock, parse_yaml(world, state), &err));
}

void add_public_network(struct world *world)
{
    merge_metal(world, "networks: [{id: " PUBLIC_NETWORK ", prefixes: [203.0.113.0/24]}]");
}

const char *add_ip(struct world *world, struct ip_options options)
{
    if (options.address == NULL)
        options.address = TEXT(world, "203.0.113.%d", ++world->address_count);
    json *state = json_new_object(world->arena);
    json *ip = json_append_object(json_ensure_array(state, "ips"));
    json_set_string(ip, "ipaddress", options.address);
    json_set_string(ip, "networkid", text_or(options.network, PUBLIC_NETWORK));
    json_set_string(ip, "projectid", text_or(options.project, TEST_PROJECT));
    json_set_string(ip, "type", options.is_static ? "static" : "ephemeral");
    json_set_strings(ip, "tags", options.tags);
    MUST(mock_merge(world->mock, state, &err));
    return options.address;
}

bool has_ip(struct world *world, const char *address)
{
    return mock_get(world->mock, world->arena, MOCK_IP, address) != NULL;
}

bool has_network(struct world *world, const char *id)
{
    return mock_get(world->mock, world->arena, MOCK_NETWORK, id) != NULL;
}

const char *ip_tags(struct world *world, const char *address)
{
    const json *ip = mock_get(world->mock, world->arena, MOCK_IP, address);
    if (ip == NULL)
        FAIL_TEST("%s has been freed", address);
    return strings_join(world->arena, json_strings(world->arena, ip, "tags"), ",");
}

static size_t count_naming(struct world *world, const char *id, bool only_writes)
{
    SCOPED_ARENA(arena);
    const char *segment = text_format(arena, "/%s", id);
    const char *value = text_format(arena, "%s\"", id);
    struct mock_log log = mock_read_log(world->mock, arena);
    size_t count = 0;
    FOR_EACH (request, log)
        if ((request->writes || !only_writes) &&
            (text_has_suffix(request->path, segment) || text_contains(request->body, value)))
            count++;
    return count;
}

size_t requests_naming(struct world *world, const char *id)
{
    return count_naming(world, id, false);
}

size_t writes_naming(struct world *world, const char *id)
{
    return count_naming(world, id, true);
}

size_t metal_writes(struct world *world)
{
    return mock_read_stats(world->mock).writes;
}

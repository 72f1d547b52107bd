#include "tests/support/release_bench.h"

#include "tests/support/swagger.h"

struct arena *arena;
struct mock *mock;
struct virtual_net net;
struct metal_endpoints *endpoints;
struct resource_locks *locks;
struct checkpoint *checkpoint;
const struct neighbours *neighbours;
struct record_status progress;
static const char *trigger_path, *trigger_change;

void merge(const char *text)
{
    MUST(mock_merge_text(mock, text_replace(arena, text, "'", "\""), &err));
}

void put_ip(const char *address, const char *network, const char *type, const char *tags)
{
    merge(text_format(arena,
                      "{'ips':[{'ipaddress':'%s','networkid':'%s','projectid':'p',"
                      "'type':'%s','tags':[%s]}]}",
                      address, network, type, tags));
}

void add_own_ips(int count, const char *prefix, const char *network, const char *type)
{
    for (int i = 1; i <= count; i++)
        put_ip(text_format(arena, "%s%d", prefix, i), network, type, "'" OURS "'");
}

void add_node_network(void)
{
    merge("{'networks':[{'id':'n','projectid':'p','partitionid':'here','parentnetworkid':'super',"
          "'prefixes':['10.0.0.0/22','2001:db8::/64'],'labels':{'" CLUSTER_ID_KEY "':'a'}}]}");
}

int release_set_up(void **state)
{
    (void)state;
    arena = arena_new();
    mock = mock_new(arena);
    endpoints = metal_endpoints_new(arena);
    locks = resource_locks_new(arena);
    checkpoint = NULL;
    neighbours = NULL;
    progress = (struct record_status){0};
    virtual_net_init(&net, arena, mock, time_or_zero("2030-01-01T00:00:00Z"));
    mock_set_latency(mock, 20);
    merge("{'networks':[{'id':'internet','prefixes':['203.0.113.0/24']}]}");
    return 0;
}

int release_tear_down(void **state)
{
    (void)state;
    const struct swagger *swagger = NULL;
    MUST(swagger_load(arena, &swagger, &err) && swagger_check_log(swagger, mock, &err));
    arena_unref(arena);
    return 0;
}

const struct metal_access metal_access = {
    .endpoint = VIRTUAL_ENDPOINT, .hmac_key = MOCK_ADMIN_KEY, .timeout = SECONDS(30)};

const char *attempt_as(struct virtual_net *on, const char *id, struct record_status *state)
{
    SCOPED_CONTEXT(visit, &on->ctx);
    const struct target target = {.cluster_id = id,
                                  .project_id = "p",
                                  .partition_id = "here",
                                  .node_cidrs = STRINGS("10.0.0.0/22"),
                                  .deletion_began = on->now};
    struct release release = {.sources.neighbours = neighbours,
                              .locks = locks,
                              .checkpoint = checkpoint,
                              .target = &target};
    MUST(metal_client_open(&visit, endpoints, metal_access, &release.sources.metal, &err));
    const struct blockers blockers = release_attempt(&on->ctx, &release, &state->ledger);
    struct strings lines = {0};
    FOR_EACH (blocker, blockers)
        VECTOR_PUSH(arena, lines,
                    text_format(arena, "%s: %s", cause_name(blocker->cause), blocker->message));
    return strings_join(arena, lines, "\n");
}

const char *attempt(void)
{
    return attempt_as(&net, "a", &progress);
}

bool exists(enum mock_kind kind, const char *id)
{
    return mock_get(mock, arena, kind, id) != NULL;
}

const char *tags_of(const char *address)
{
    assert_true(exists(MOCK_IP, address));
    return strings_join(arena, json_strings(arena, mock_get(mock, arena, MOCK_IP, address), "tags"),
                        " ");
}

size_t requests_to(const char *path)
{
    size_t count = 0;
    const struct mock_log log = mock_read_log(mock, arena);
    FOR_EACH (entry, log)
        count += text_equal(entry->path, path);
    return count;
}

static void change_once(struct virtual_net *on, const struct http_request *request)
{
    if (!text_has_suffix(request->url, trigger_path))
        return;
    on->before_request = NULL;
    merge(trigger_change);
}

void change_before(const char *path, const char *change)
{
    trigger_path = path;
    trigger_change = change;
    net.before_request = change_once;
}

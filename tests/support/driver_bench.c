#include "tests/support/driver_bench.h"

#include "base/log.h"

struct fake_kube kube;
struct fake_provider fake;
static json *uids; /* of the source objects, by id */

int driver_set_up(void **state)
{
    log_configure(LOG_LEVEL_OFF, LOG_FORMAT_TEXT);
    release_set_up(state);
    fake_kube_init(&kube, arena);
    fake_provider_init(&fake, arena, &kube, metal_access);
    net.kube = &kube;
    uids = json_new_object(arena);
    return 0;
}

struct target target_with_id(const char *id)
{
    struct target target = {.source = {fake_sources.api_version, fake_sources.kind, FAKE_NAMESPACE,
                                       id, text_or(json_member_string(uids, id), id)},
                            .cluster_id = id,
                            .project_id = "p",
                            .partition_id = "here",
                            .endpoint = VIRTUAL_ENDPOINT,
                            .deletion_began = net.now};
    strings_add(arena, &target.node_cidrs, "10.0.0.0/22");
    return target;
}

void add_cluster(const char *id)
{
    const struct target target = target_with_id(id);
    json_put_string(uids, id, fake_provider_add(&fake, id, &target, net.now).uid);
}

void add_address(const char *address, const char *id)
{
    put_ip(address, "internet", "ephemeral",
           text_format(arena, "'" CLUSTER_ID_KEY "/namespace/service=%s/default/web'", id));
}

void add_machine_of(const char *id)
{
    merge(text_format(arena,
                      "{'machines':[{'id':'m','tags':['" CLUSTER_ID_KEY
                      "=%s'],'allocation':{'project':'p'}}]}",
                      id));
}

struct kube_ref record_ref(const char *id)
{
    const struct target target = target_with_id(id);
    return KUBE_REF(&teardown_records, NULL, record_name(arena, &target.source));
}

const json *record_of(const char *id)
{
    return fake_kube_get(&kube, record_ref(id));
}

const char *phase_of(const char *id)
{
    return text_or(json_string(record_of(id), "status.phase"), "no record");
}

size_t metal_write_count(void)
{
    return mock_read_stats(mock).writes;
}

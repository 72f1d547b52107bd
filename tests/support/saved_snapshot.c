#include "tests/support/saved_snapshot.h"

#include "base/file.h"
#include "base/format/yaml.h"
#include "tests/support/check.h"

static json *parse(struct arena *arena, const char *text)
{
    json *value = NULL;
    MUST(yaml_parse(arena, (struct yaml_source){"test", text, YAML_TYPED}, &value, &err));
    return value;
}

json *saved_snapshot(struct arena *arena)
{
    const char *text = NULL;
    MUST(
        file_read(arena, "tests/released/snapshots/blocked.snapshot", YAML_MAX_BYTES, &text, &err));
    return parse(arena, text);
}

json *unblocked_snapshot(struct arena *arena)
{
    json *snapshot = saved_snapshot(arena);
    json_remove(snapshot, "record");
    snapshot_edit(arena, snapshot, "survey.status", "{phase: Releasing, sawOwnNetwork: true}");
    snapshot_edit(arena, snapshot, "survey.inventory.ips", "[]");
    json *network = json_ensure_array(snapshot, "survey.inventory.networks")->child;
    json_set_integer(network, "consumption.ipv4.used_ips", 2);
    return snapshot;
}

void snapshot_edit(struct arena *arena, json *snapshot, const char *path, const char *yaml)
{
    json_set_copy(snapshot, path, parse(arena, yaml));
}

/* /v1/machine and /v1/firewall */
#include <stdlib.h>
#include <string.h>

#include "tests/mock/model.h"

static struct mock_reply find(const struct operation *op, const char *also)
{
    struct records found = {0};
    struct mock_reply refusal;
    return operation_search(op, MOCK_MACHINE, also, &found, &refusal)
               ? reply_records(op->arena, found)
               : refusal;
}

struct mock_reply machines_find(const struct operation *op)
{
    return find(op, NULL);
}

struct mock_reply machines_find_firewalls(const struct operation *op)
{
    return find(op, "allocation_role=firewall");
}

struct mock_reply machines_get(const struct operation *op)
{
    const struct record *machine = table_get(&op->mock->tables[MOCK_MACHINE], op->id);
    return machine == NULL ? reply_not_found(op, "machine", op->id)
                           : reply_text(op->arena, 200, machine->text);
}

struct mock_reply machines_set_state(const struct operation *op)
{
    const char *value = json_string(op->body, "value");
    const char *description = json_string(op->body, "description");
    if (!strings_contain(STRINGS("", "LOCKED", "RESERVED", "TAINTED"), value))
        return reply_error(op->arena, 400, "unknown MachineState:%s", value);
    if (!text_is_empty(value) && text_is_empty(description))
        return reply_error(op->arena, 400, "you must supply a description");
    if (table_get(&op->mock->tables[MOCK_MACHINE], op->id) == NULL)
        return reply_not_found(op, "machine", op->id);
    json *changes = json_new_object(op->arena);
    json_set_string(changes, "id", op->id);
    json_set_string(changes, "state.value", value);
    json_set_string(changes, "state.description", description);
    struct mock_reply refusal;
    const struct record *machine = operation_store(op, MOCK_MACHINE, changes, &refusal);
    return machine == NULL ? refusal : reply_text(op->arena, 200, machine->text);
}

static void queue_release(const struct operation *op)
{
    size_t size = strlen(op->id) + 1;
    struct machine_release *release = must_have(calloc(1, sizeof *release + size));
    memcpy(release->machine_id, op->id, size);
    release->due = op->now + op->mock->settings.machine_release_delay;
    STAILQ_INSERT_TAIL(&op->mock->machine_releases, release, queue);
}

struct mock_reply machines_free(const struct operation *op)
{
    const struct record *old = table_get(&op->mock->tables[MOCK_MACHINE], op->id);
    if (old == NULL)
        return reply_not_found(op, "machine", op->id);
    json *machine = object_json(op->arena, old);
    if (text_equal(json_string(machine, "state.value"), "LOCKED"))
        return reply_error(op->arena, 422, "machine is locked");
    json_set_null(machine, "allocation");
    json_set_strings(machine, "tags", (struct strings){0});
    struct mock_reply refusal;
    const struct record *freed = operation_store(op, MOCK_MACHINE, machine, &refusal);
    if (freed == NULL)
        return refusal;
    queue_release(op);
    return reply_text(op->arena, 200, freed->text);
}

/* The machine's tag goes. So does the IP, unless it is static or another machine has it too. */
static void detach(const struct operation *op, const struct record *old, const char *machine_tag)
{
    json *ip = object_json(op->arena, old);
    struct strings tags = json_strings(op->arena, ip, "tags"), kept = {0};
    FOR_EACH (tag, tags)
        if (!text_equal(*tag, machine_tag))
            VECTOR_PUSH(op->arena, kept, *tag);
    json_set_strings(ip, "tags", kept);
    struct mock_reply refusal;
    struct record *detached = operation_store(op, MOCK_IP, ip, &refusal);
    if (detached != NULL && !detached->has_machine_tag &&
        !text_equal(json_string(ip, "type"), "static"))
        object_remove(op->mock, MOCK_IP, detached);
}

void machines_release_due_ips(struct mock *mock, millis now)
{
    struct machine_release *release = NULL;
    while ((release = STAILQ_FIRST(&mock->machine_releases)) != NULL && release->due <= now) {
        SCOPED_ARENA(arena);
        const struct operation op = {.mock = mock, .arena = arena, .now = release->due};
        const char *tag = text_format(arena, MACHINE_TAG "=%s", release->machine_id);
        struct records ips =
            table_search(&mock->tables[MOCK_IP], arena, STRINGS(filter_term(arena, "tags", tag)));
        FOR_EACH (ip, ips)
            detach(&op, *ip, tag);
        STAILQ_REMOVE_HEAD(&mock->machine_releases, queue);
        free(release);
    }
}

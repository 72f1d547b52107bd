#include "tests/support/shoot_status.h"

#include "kubeclient/list.h"

void add_super_network(struct world *world)
{
    merge_metal(world, "networks: [{id: super, partitionid: " TEST_PARTITION ", privatesuper: true,"
                       " prefixes: [10.200.0.0/16], defaultchildprefixlength: {IPv4: 22}}]");
    merge_metal(world, "projects: [" TEST_PROJECT "]");
}

static bool last_operation_is(const json *object, const char *type, const char *state)
{
    return text_equal(json_string(object, "status.lastOperation.type"), type) &&
           text_equal(json_string(object, "status.lastOperation.state"), state);
}

static bool is_ready(const json *object, const char *type)
{
    return last_operation_is(object, type, "Succeeded") &&
           json_at(object, "status.lastError") == NULL &&
           json_integer(object, "status.observedGeneration") ==
               json_integer(object, "metadata.generation") &&
           !kube_has_annotation(object, "gardener.cloud/operation") &&
           time_or_zero(json_string(object, "status.lastOperation.lastUpdateTime")) >=
               time_or_zero(kube_annotation(object, "gardener.cloud/timestamp"));
}

const json *await_succeeded(const struct shoot *shoot, const char *type)
{
    millis deadline = check_now() + PATIENCE;
    const json *object = NULL;
    while (!is_ready(object = get_object(shoot->world, shoot->infrastructure), type))
        if (!check_pause(deadline))
            FAIL_TEST("%s never got ready after %s: %s", shoot->name, type,
                      json_print(shoot->world->arena, object));
    assert_int_equal(json_integer(object, "status.lastOperation.progress"), 100);
    return object;
}

const json *await_failed(const struct shoot *shoot, const char *type, const char *culprit)
{
    millis deadline = check_now() + PATIENCE;
    for (;;) {
        const json *object = get_object(shoot->world, shoot->infrastructure);
        if (last_operation_is(object, type, "Error") &&
            text_contains(json_string(object, "status.lastError.description"), culprit))
            return object;
        if (!check_pause(deadline))
            FAIL_TEST("%s never reported \"%s\": %s", shoot->name, culprit,
                      json_print(shoot->world->arena, json_at(object, "status")));
    }
}

const json *reconcile_shoot(const struct shoot *shoot)
{
    request_operation(shoot, "reconcile");
    return await_succeeded(shoot, "Reconcile");
}

const char *object_version(struct world *world, struct kube_ref ref)
{
    return json_string(get_object(world, ref), "metadata.resourceVersion");
}

const json *shoot_events(const struct shoot *shoot, const char *reason)
{
    static const struct kube_resource events = {"v1", "Event", "events", true};
    struct world *world = shoot->world;
    struct kube_query query = {.resource = &events,
                               .field_selector = TEXT(world, "involvedObject.uid=%s", shoot->uid)};
    json *found = json_new_array(world->arena);
    struct kube_listing *listing = kube_list(&world->ctx, world->admin, query);
    for (const json *event; (event = kube_list_next(listing)) != NULL;)
        if (reason == NULL || text_equal(json_string(event, "reason"), reason))
            json_append_copy(found, event);
    MUST(kube_list_finish(listing, &err));
    return found;
}

void await_event(const struct shoot *shoot, const char *type, const char *reason, const char *part)
{
    millis deadline = check_now() + PATIENCE;
    do {
        JSON_EACH (event, shoot_events(shoot, reason))
            if (text_contains(json_string(event, "message"), part)) {
                assert_string_equal(json_string(event, "type"), type);
                return;
            }
    } while (check_pause(deadline));
    FAIL_TEST("%s has no %s Event about \"%s\": %s", shoot->name, reason, part,
              json_print(shoot->world->arena, shoot_events(shoot, NULL)));
}

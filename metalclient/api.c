#include "metalclient/api.h"

static struct arena *arena_of(const struct metal_client *client)
{
    return metal_client_context(client)->arena;
}

static struct metal_call *find(struct metal_client *client, enum metal_operation operation,
                               const json *filter, const char *subject, const char *value)
{
    static const char *const paths[METAL_OPERATION_COUNT] = {
        [METAL_IP_FIND] = "/v1/ip/find",
        [METAL_NETWORK_FIND] = "/v1/network/find",
        [METAL_MACHINE_FIND] = "/v1/machine/find",
    };
    struct arena *arena = arena_of(client);
    return metal_start(client, &(struct metal_request){
                                   .operation = operation,
                                   .subject = text_format(arena, "finding %s %s", subject, value),
                                   .method = HTTP_POST,
                                   .path = paths[operation],
                                   .body = filter,
                               });
}

static json *filter_by(const struct metal_client *client, const char *field, const char *value)
{
    json *filter = json_new_object(arena_of(client));
    json_set_string(filter, field, value);
    return filter;
}

struct metal_call *metal_find_project_ips(struct metal_client *client, const char *project)
{
    return find(client, METAL_IP_FIND, filter_by(client, "projectid", project), "IPs of project",
                project);
}

struct metal_call *metal_find_tagged_ips(struct metal_client *client, const char *project,
                                         const char *tag)
{
    json *filter = filter_by(client, "projectid", project);
    json_set_strings(filter, "tags", STRINGS(tag));
    return find(client, METAL_IP_FIND, filter, "IPs tagged", tag);
}

struct metal_call *metal_find_network_ips(struct metal_client *client, const char *network)
{
    return find(client, METAL_IP_FIND, filter_by(client, "networkid", network), "IPs in network",
                network);
}

struct metal_call *metal_find_project_networks(struct metal_client *client, const char *project)
{
    return find(client, METAL_NETWORK_FIND, filter_by(client, "projectid", project),
                "networks of project", project);
}

struct metal_call *metal_find_labelled_networks(struct metal_client *client, const char *project,
                                                struct metal_label label)
{
    json *filter = filter_by(client, "projectid", project);
    json_put_string(json_ensure_object(filter, "labels"), label.key, label.value);
    return find(client, METAL_NETWORK_FIND, filter, "networks labelled", label.value);
}

struct metal_call *metal_find_prefix_networks(struct metal_client *client, const char *prefix)
{
    json *filter = json_new_object(arena_of(client));
    json_set_strings(filter, "prefixes", STRINGS(prefix));
    return find(client, METAL_NETWORK_FIND, filter, "networks with prefix", prefix);
}

struct metal_call *metal_find_tagged_machines(struct metal_client *client, const char *project,
                                              const char *tag)
{
    json *filter = filter_by(client, "allocation_project", project);
    json_set_strings(filter, "tags", STRINGS(tag));
    return find(client, METAL_MACHINE_FIND, filter, "machines tagged", tag);
}

struct metal_call *metal_find_network_machines(struct metal_client *client, const char *network)
{
    json *filter = json_new_object(arena_of(client));
    json_set_strings(filter, "network_ids", STRINGS(network));
    return find(client, METAL_MACHINE_FIND, filter, "machines in network", network);
}

/* Completes `request` for the object `id`. `verb` is NULL for a read. */
static struct metal_call *act_on(struct metal_client *client, struct metal_request request,
                                 const char *verb, const char *id)
{
    request.id = id;
    request.subject = text_format(arena_of(client), "%s %s", request.subject, text_or(id, ""));
    request.intent.verb = verb;
    request.intent.id = id;
    return metal_start(client, &request);
}

struct metal_call *metal_get_ip(struct metal_client *client, const char *address)
{
    const struct metal_request request = {
        .operation = METAL_IP_GET, .subject = "reading IP", .path = "/v1/ip/%s"};
    return act_on(client, request, NULL, address);
}

struct metal_call *metal_get_network(struct metal_client *client, const char *id)
{
    const struct metal_request request = {
        .operation = METAL_NETWORK_GET, .subject = "reading network", .path = "/v1/network/%s"};
    return act_on(client, request, NULL, id);
}

struct metal_call *metal_free_ip(struct metal_client *client, const struct metal_ip *ip,
                                 millis send_by)
{
    const struct metal_request request = {
        .operation = METAL_IP_FREE,
        .subject = "freeing IP",
        .method = HTTP_DELETE,
        .path = "/v1/ip/free/%s",
        .intent = {.kind = "ip", .allocation = ip->allocation_uuid},
        .id_field = "ipaddress",
        .send_by = send_by};
    return act_on(client, request, "free", ip->address);
}

struct metal_call *metal_set_ip_tags(struct metal_client *client, const char *verb,
                                     const struct metal_ip *ip, struct strings tags, millis send_by)
{
    json *body = filter_by(client, "ipaddress", ip->address);
    json_set_string(body, "type", ip->is_static ? "static" : "ephemeral"); /* a required field */
    json_set_strings(body, "tags", tags); /* [] clears them; null would change nothing */
    const struct metal_request request = {
        .operation = METAL_IP_UPDATE,
        .subject = "updating the tags of IP",
        .method = HTTP_POST,
        .path = "/v1/ip",
        .body = body,
        .intent = {.kind = "ip", .allocation = ip->allocation_uuid},
        .id_field = "ipaddress",
        .send_by = send_by};
    return act_on(client, request, verb, ip->address);
}

struct metal_call *metal_allocate_network(struct metal_client *client,
                                          const struct metal_network *wanted,
                                          const char *description)
{
    json *body = filter_by(client, "name", wanted->name);
    json_set_string(body, "description", description);
    json_set_string(body, "projectid", wanted->project_id);
    json_set_string(body, "partitionid", wanted->partition_id);
    FOR_EACH (label, wanted->labels)
        json_put_string(json_ensure_object(body, "labels"), label->key, label->value);
    const struct metal_request request = {.operation = METAL_NETWORK_ALLOCATE,
                                          .subject = "allocating network",
                                          .method = HTTP_POST,
                                          .path = "/v1/network/allocate",
                                          .intent.kind = "network",
                                          .body = body};
    return act_on(client, request, "allocate", wanted->name);
}

struct metal_call *metal_free_network(struct metal_client *client, const char *id, millis send_by)
{
    const struct metal_request request = {.operation = METAL_NETWORK_FREE,
                                          .subject = "releasing network",
                                          .method = HTTP_DELETE,
                                          .path = "/v1/network/free/%s",
                                          .intent.kind = "network",
                                          .id_field = "id",
                                          .send_by = send_by};
    return act_on(client, request, "release", id);
}

static bool bad_answer(const struct metal_call *call, struct error *err)
{
    error_prefix(err, "unexpected answer from metal-api");
    metal_call_blame(call, err);
    return false;
}

/* Where the elements of a list answer go. One of the lists is set. */
struct list_sink {
    struct arena *arena;
    struct metal_ip_filter *filter;
    struct metal_ips *ips;
    struct metal_networks *networks;
    struct metal_machines *machines;
};

static bool take_element(const struct list_sink *sink, struct arena *scratch, const json *element,
                         struct error *err)
{
    if (sink->networks != NULL) {
        struct metal_network network;
        if (!metal_network_decode(sink->arena, element, &network, err))
            return false;
        VECTOR_PUSH(sink->arena, *sink->networks, network);
    } else if (sink->machines != NULL) {
        struct metal_machine machine;
        if (!metal_machine_decode(sink->arena, element, &machine, err))
            return false;
        VECTOR_PUSH(sink->arena, *sink->machines, machine);
    } else if (sink->ips != NULL) {
        struct metal_ip ip;
        if (!metal_ip_decode(scratch, element, &ip, err))
            return false;
        if (sink->filter == NULL || sink->filter->wants(sink->filter, &ip))
            VECTOR_PUSH(sink->arena, *sink->ips, metal_ip_copy(sink->arena, &ip));
    }
    return true;
}

static bool read_list(struct metal_call *call, struct list_sink sink, struct error *err)
{
    SCOPED_BUFFER(body);
    struct json_reader elements;
    if (!metal_finish(call, &body, err))
        return false;
    if (!json_elements_open(&elements, buffer_text(&body), body.length, err))
        return bad_answer(call, err);
    for (;;) {
        SCOPED_ARENA(scratch);
        json *element = NULL;
        if (!json_elements_next(&elements, scratch, &element, err))
            return bad_answer(call, err);
        if (element == NULL)
            return true;
        if (!take_element(&sink, scratch, element, err))
            return bad_answer(call, err);
    }
}

bool metal_read_ips(struct metal_call *call, struct arena *arena, struct metal_ip_filter *filter,
                    struct metal_ips *ips, struct error *err)
{
    return read_list(call, (struct list_sink){.arena = arena, .filter = filter, .ips = ips}, err);
}

bool metal_read_networks(struct metal_call *call, struct arena *arena,
                         struct metal_networks *networks, struct error *err)
{
    return read_list(call, (struct list_sink){.arena = arena, .networks = networks}, err);
}

bool metal_read_machines(struct metal_call *call, struct arena *arena,
                         struct metal_machines *machines, struct error *err)
{
    return read_list(call, (struct list_sink){.arena = arena, .machines = machines}, err);
}

static bool read_object(struct metal_call *call, struct arena *arena, json **object,
                        struct error *err)
{
    SCOPED_BUFFER(body);
    return metal_finish(call, &body, err) &&
           (json_parse(arena, buffer_text(&body), body.length, object, err) ||
            bad_answer(call, err));
}

bool metal_read_ip(struct metal_call *call, struct arena *arena, struct metal_ip *ip,
                   struct error *err)
{
    SCOPED_ARENA(scratch);
    json *object = NULL;
    return read_object(call, scratch, &object, err) &&
           (metal_ip_decode(arena, object, ip, err) || bad_answer(call, err));
}

bool metal_read_network(struct metal_call *call, struct arena *arena, struct metal_network *network,
                        struct error *err)
{
    SCOPED_ARENA(scratch);
    json *object = NULL;
    return read_object(call, scratch, &object, err) &&
           (metal_network_decode(arena, object, network, err) || bad_answer(call, err));
}

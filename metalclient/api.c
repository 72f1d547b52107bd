#include "metalclient/api.h"

#include "base/log.h"
#include "base/metrics.h"
#include "metalclient/rows.h"

static struct metric unreadable_rows = {
    .name = "metal_teardown_unreadable_rows_total",
    .help = "Rows of metal-api's lists that could not be read, each time that one was listed.",
    .labels = {"kind"},
};

static struct arena *arena_of(const struct metal_client *client)
{
    return metal_client_context(client)->arena;
}

static json *filter_by(const struct metal_client *client, const char *field, const char *value)
{
    json *filter = json_new_object(arena_of(client));
    json_set_string(filter, field, value);
    return filter;
}

static const char *describe(struct arena *arena, struct metal_query query)
{
    if (query.tag != NULL)
        return text_format(arena, "tagged %s", query.tag);
    if (query.label.key != NULL)
        return text_format(arena, "labelled %s", query.label.value);
    if (query.prefix != NULL)
        return text_format(arena, "with prefix %s", query.prefix);
    return query.network != NULL ? text_format(arena, "in network %s", query.network)
                                 : text_format(arena, "of project %s", text_or(query.project, "*"));
}

struct metal_call *metal_find(struct metal_client *client, enum metal_operation find,
                              struct metal_query query)
{
    static const struct {
        const char *path, *plural, *project_field;
    } kinds[METAL_OPERATION_COUNT] = {
        [METAL_IP_FIND] = {"/v1/ip/find", "IPs", "projectid"},
        [METAL_NETWORK_FIND] = {"/v1/network/find", "networks", "projectid"},
        [METAL_MACHINE_FIND] = {"/v1/machine/find", "machines", "allocation_project"},
    };
    struct arena *arena = arena_of(client);
    json *filter = json_new_object(arena);
    if (query.project != NULL)
        json_set_string(filter, kinds[find].project_field, query.project);
    if (query.network != NULL && find == METAL_IP_FIND)
        json_set_string(filter, "networkid", query.network);
    else if (query.network != NULL)
        json_set_strings(filter, "network_ids", STRINGS(query.network));
    if (query.tag != NULL)
        json_set_strings(filter, "tags", STRINGS(query.tag));
    if (query.prefix != NULL)
        json_set_strings(filter, "prefixes", STRINGS(query.prefix));
    if (query.label.key != NULL)
        json_put_string(json_ensure_object(filter, "labels"), query.label.key, query.label.value);
    const char *subject =
        text_format(arena, "finding %s %s", kinds[find].plural, describe(arena, query));
    return metal_start(client, &(struct metal_request){.operation = find,
                                                       .subject = subject,
                                                       .method = HTTP_POST,
                                                       .path = kinds[find].path,
                                                       .body = filter,
                                                       .is_list = true});
}

struct metal_call *metal_list_projects(struct metal_client *client)
{
    return metal_start(client, &(struct metal_request){.operation = METAL_PROJECT_LIST,
                                                       .subject = "listing projects",
                                                       .path = "/v1/project",
                                                       .is_list = true});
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

struct metal_call *metal_get_machine(struct metal_client *client, const char *id)
{
    const struct metal_request request = {
        .operation = METAL_MACHINE_GET, .subject = "reading machine", .path = "/v1/machine/%s"};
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

struct metal_call *metal_allocate_ip(struct metal_client *client, const struct metal_ip *wanted)
{
    json *body = filter_by(client, "projectid", wanted->project_id);
    json_set_string(body, "networkid", wanted->network_id);
    json_set_string(body, "type", wanted->is_static ? "static" : "ephemeral");
    json_set_nonempty(body, "name", wanted->name);
    json_set_strings(body, "tags", wanted->tags);
    const struct metal_request request = {.operation = METAL_IP_ALLOCATE,
                                          .subject = "allocating IP",
                                          .method = HTTP_POST,
                                          .path = "/v1/ip/allocate/%s",
                                          .body = body,
                                          .intent.kind = "ip",
                                          .id_field = "ipaddress"};
    return act_on(client, request, "allocate", wanted->address);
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

/* Where the elements of a list answer go. One of the lists is set. */
struct list_sink {
    const char *kind;
    struct arena *arena;
    struct metal_ip_filter *filter;
    struct metal_ips *ips;
    struct metal_networks *networks;
    struct metal_machines *machines;
    struct strings *project_ids;
};

static size_t *count_of(const struct list_sink *sink)
{
    return sink->ips != NULL        ? &sink->ips->count
           : sink->networks != NULL ? &sink->networks->count
           : sink->machines != NULL ? &sink->machines->count
                                    : &sink->project_ids->count;
}

static void take_ip(const struct list_sink *sink, const struct metal_ip *ip)
{
    if (sink->filter == NULL || sink->filter->wants(sink->filter, ip))
        VECTOR_PUSH(sink->arena, *sink->ips, metal_ip_copy(sink->arena, ip));
}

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
    } else if (sink->project_ids != NULL) {
        const char *id = NULL;
        if (!json_read_string(element, "meta.id", JSON_REQUIRED, &id, err))
            return false;
        VECTOR_PUSH(sink->arena, *sink->project_ids, text_copy(sink->arena, id));
    } else if (sink->ips != NULL) {
        struct metal_ip ip;
        if (!metal_ip_decode(scratch, element, &ip, err))
            return false;
        take_ip(sink, &ip);
    }
    return true;
}

static bool is_unwanted(const struct list_sink *sink, struct arena *scratch, const json *element)
{
    struct metal_ip ip;
    struct error ignored;
    return sink->filter != NULL && metal_ip_decode_claims(scratch, element, &ip, &ignored) &&
           !sink->filter->wants(sink->filter, &ip);
}

/* Of one list, which may have thousands. */
struct unreadable {
    size_t count;
    struct error first, first_needed;
};

/* Fails only if the row is not JSON. */
static bool take_row(const struct list_sink *sink, struct metal_row row,
                     struct unreadable *unreadable, struct error *err)
{
    SCOPED_ARENA(scratch);
    json *element = NULL;
    const char *flaw = NULL; /* decoding is strict, so it finds any that matters */
    struct error problem;
    if (!json_salvage(scratch, row.text, row.length, &element, &flaw, err))
        return false;
    if (take_element(sink, scratch, element, &problem))
        return true;
    if (unreadable->count++ == 0)
        unreadable->first = problem;
    if (!is_unwanted(sink, scratch, element) && unreadable->first_needed.kind == ERROR_NONE)
        unreadable->first_needed = problem;
    return true;
}

static bool report_unreadable(const struct metal_call *call, const char *kind,
                              const struct unreadable *unreadable, struct error *err)
{
    metric_add(&unreadable_rows, LABELS(kind), (double)unreadable->count);
    if (unreadable->count == 0)
        return true;
    SCOPED_ARENA(arena);
    if (unreadable->first_needed.kind != ERROR_NONE) {
        *err = unreadable->first_needed;
        return metal_reject(call, err);
    }
    LOG_WARNING("passed over unreadable rows of metal-api that belong to others",
                {"count", text_format(arena, "%zu", unreadable->count)},
                {"first", unreadable->first.message});
    return true;
}

static bool take_rows(struct metal_call *call, const struct list_sink *sink,
                      struct unreadable *unreadable, struct error *err)
{
    struct metal_rows rows = {.call = call};
    struct metal_row row;
    struct plain_ip plain;
    size_t kept = 0; /* bytes */
    while (metal_rows_next(&rows, sink->ips != NULL ? &plain : NULL, &row, err)) {
        const size_t before = *count_of(sink);
        if (row.text == NULL)
            return true;
        if (row.is_plain && sink->ips != NULL)
            take_ip(sink, &plain.ip);
        else if (!take_row(sink, row, unreadable, err))
            return metal_reject(call, err);
        kept += *count_of(sink) > before ? row.length : 0;
        if (kept > METAL_HELD_LIMIT) {
            error_set(err, ERROR_MALFORMED,
                      "the rows that are needed are longer than the limit of %zu bytes",
                      METAL_HELD_LIMIT);
            return metal_reject(call, err);
        }
    }
    return false;
}

static bool read_list(struct metal_call *call, struct list_sink sink, struct error *err)
{
    struct unreadable unreadable = {0};
    const size_t before = *count_of(&sink);
    const bool is_whole = take_rows(call, &sink, &unreadable, err);
    metal_discard(call);
    if (!is_whole)
        *count_of(&sink) = before;
    return is_whole && report_unreadable(call, sink.kind, &unreadable, err);
}

bool metal_read_ips(struct metal_call *call, struct arena *arena, struct metal_ip_filter *filter,
                    struct metal_ips *ips, struct error *err)
{
    return read_list(
        call, (struct list_sink){.kind = "ip", .arena = arena, .filter = filter, .ips = ips}, err);
}

bool metal_read_networks(struct metal_call *call, struct arena *arena,
                         struct metal_networks *networks, struct error *err)
{
    return read_list(
        call, (struct list_sink){.kind = "network", .arena = arena, .networks = networks}, err);
}

bool metal_read_machines(struct metal_call *call, struct arena *arena,
                         struct metal_machines *machines, struct error *err)
{
    return read_list(
        call, (struct list_sink){.kind = "machine", .arena = arena, .machines = machines}, err);
}

bool metal_read_project_ids(struct metal_call *call, struct arena *arena, struct strings *ids,
                            struct error *err)
{
    return read_list(
        call, (struct list_sink){.kind = "project", .arena = arena, .project_ids = ids}, err);
}

static bool read_object(struct metal_call *call, struct arena *arena, json **object,
                        struct error *err)
{
    SCOPED_BUFFER(body);
    const char *flaw = NULL;
    return metal_finish(call, &body, err) &&
           (json_salvage(arena, buffer_text(&body), body.length, object, &flaw, err) ||
            metal_reject(call, err));
}

bool metal_read_ip(struct metal_call *call, struct arena *arena, struct metal_ip *ip,
                   struct error *err)
{
    SCOPED_ARENA(scratch);
    json *object = NULL;
    return read_object(call, scratch, &object, err) &&
           (metal_ip_decode(arena, object, ip, err) || metal_reject(call, err));
}

bool metal_read_machine(struct metal_call *call, struct arena *arena, struct metal_machine *machine,
                        struct error *err)
{
    SCOPED_ARENA(scratch);
    json *object = NULL;
    return read_object(call, scratch, &object, err) &&
           (metal_machine_decode(arena, object, machine, err) || metal_reject(call, err));
}

bool metal_read_network(struct metal_call *call, struct arena *arena, struct metal_network *network,
                        struct error *err)
{
    SCOPED_ARENA(scratch);
    json *object = NULL;
    return read_object(call, scratch, &object, err) &&
           (metal_network_decode(arena, object, network, err) || metal_reject(call, err));
}

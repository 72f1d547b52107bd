/* metal-api's routes, and what their handlers have in common. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mock/model.h"

static void set_health(json *object, const char *status, const char *message)
{
    json_set_string(object, "status", status);
    json_set_string(object, "message", message);
}

/* IPAM is only asked for its version, which it knows without its database. */
static struct mock_reply report_health(const struct operation *op)
{
    const char *status = op->mock->settings.health;
    bool unhealthy = text_equal(status, "unhealthy");
    json *body = json_new_object(op->arena);
    set_health(body, status, "");
    set_health(json_ensure_object(body, "services.rethinkdb"), status, "");
    set_health(json_ensure_object(body, "services.ipam"), status, "");
    set_health(json_ensure_object(body, "services.masterdata-api"), status, "");
    if (op->ipam == MOCK_IPAM_DOWN) {
        const char *why = ipam_read_failure(op->ipam);
        set_health(body, unhealthy ? status : "partial-outage", why);
        set_health(json_ensure_object(body, "services.ipam"), "unhealthy", why);
    }
    return reply_text(op->arena, unhealthy || op->ipam == MOCK_IPAM_DOWN ? 500 : 200,
                      json_print(op->arena, body));
}

static struct mock_reply report_version(const struct operation *op)
{
    return reply_text(op->arena, 200,
                      "{\"name\":\"metal-api\",\"version\":\"v0.0.0-mock\",\"revision\":\"mock\","
                      "\"builddate\":\"2020-01-01T00:00:00Z\",\"gitsha1\":\"00000000\","
                      "\"min_client_version\":\"v0.0.0\",\"release_version\":null}");
}

static struct mock_reply list_projects(const struct operation *op)
{
    json *list = json_new_array(op->arena);
    FOR_EACH (id, op->mock->settings.projects) {
        json *project = json_append_object(list);
        json_set_string(project, "meta.id", *id);
        json_set_string(project, "name", *id);
    }
    return reply_text(op->arena, 200, json_print(op->arena, list));
}

static const struct route routes[] = {
    {"POST", "/v1/ip/find", ips_find, MOCK_ROLE_VIEW, true},
    {"GET", "/v1/ip", ips_find, MOCK_ROLE_VIEW, false},
    {"GET", "/v1/ip/{}", ips_get, MOCK_ROLE_VIEW, false},
    {"POST", "/v1/ip", ips_update, MOCK_ROLE_EDIT, true},
    {"POST", "/v1/ip/allocate", ips_allocate, MOCK_ROLE_EDIT, true},
    {"POST", "/v1/ip/allocate/{}", ips_allocate, MOCK_ROLE_EDIT, true},
    {"DELETE", "/v1/ip/free/{}", ips_free, MOCK_ROLE_EDIT, false},
    {"POST", "/v1/network/find", networks_find, MOCK_ROLE_VIEW, true},
    {"GET", "/v1/network", networks_find, MOCK_ROLE_VIEW, false},
    {"GET", "/v1/network/{}", networks_get, MOCK_ROLE_VIEW, false},
    {"POST", "/v1/network/allocate", networks_allocate, MOCK_ROLE_EDIT, true},
    {"DELETE", "/v1/network/free/{}", networks_free, MOCK_ROLE_EDIT, false},
    {"POST", "/v1/network/free/{}", networks_free, MOCK_ROLE_EDIT, false},
    {"POST", "/v1/machine/find", machines_find, MOCK_ROLE_VIEW, true},
    {"POST", "/v1/firewall/find", machines_find_firewalls, MOCK_ROLE_VIEW, true},
    {"GET", "/v1/machine/{}", machines_get, MOCK_ROLE_VIEW, false},
    {"POST", "/v1/machine/{}/state", machines_set_state, MOCK_ROLE_EDIT, true},
    {"DELETE", "/v1/machine/{}/free", machines_free, MOCK_ROLE_EDIT, false},
    {"GET", "/v1/project", list_projects, MOCK_ROLE_VIEW, false},
    {"GET", "/v1/health", report_health, MOCK_ROLE_NONE, false},
    {"GET", "/v1/version", report_version, MOCK_ROLE_NONE, false},
};

static char *percent_decode(struct arena *arena, const char *text, size_t length)
{
    char *decoded = arena_alloc(arena, length + 1, 1), *out = decoded;
    for (size_t i = 0; i < length; i++) {
        long byte = 0;
        if (text[i] == '%' && i + 2 < length && isxdigit((unsigned char)text[i + 1]) &&
            isxdigit((unsigned char)text[i + 2]))
            byte = strtol((char[]){text[i + 1], text[i + 2], '\0'}, NULL, 16);
        /* %00 stays as it is, so that it cannot shorten an id. */
        *out++ = (char)(byte == 0 ? text[i] : byte);
        i += byte == 0 ? 0 : 2;
    }
    return decoded;
}

bool route_matches(struct arena *arena, const char *pattern, const char *path, const char **id)
{
    const char *hole = strchr(pattern, '{');
    if (hole == NULL)
        return text_equal(pattern, path);
    size_t head = (size_t)(hole - pattern);
    if (strncmp(pattern, path, head) != 0)
        return false;
    size_t length = strcspn(path + head, "/");
    if (length == 0 || !text_equal(path + head + length, hole + 2))
        return false;
    *id = percent_decode(arena, path + head, length);
    return true;
}

const struct route *route_find(struct arena *arena, const char *method, const char *path,
                               const char **id, struct mock_reply *refusal)
{
    bool path_exists = false;
    for (size_t i = 0; path != NULL && i < COUNT_OF(routes); i++) {
        *id = NULL;
        if (!route_matches(arena, routes[i].pattern, path, id))
            continue;
        if (text_equal(routes[i].method, method))
            return &routes[i];
        path_exists = true;
    }
    *refusal = path_exists ? reply_error(arena, 405, "405: Method Not Allowed")
                           : reply_error(arena, 404, "404: Page Not Found");
    return NULL;
}

const char *route_below_base(const struct mock *mock, const char *path)
{
    const char *base = mock->settings.base_path;
    size_t length = strlen(base);
    return text_has_prefix(path, base) && path[length] == '/' ? path + length : NULL;
}

struct mock_reply reply_text(struct arena *arena, int status, const char *text)
{
    return (struct mock_reply){
        .status = status, .body = text_copy(arena, text), .length = strlen(text)};
}

struct mock_reply reply_buffer(struct arena *arena, int status, struct buffer *body)
{
    struct mock_reply reply = {.status = status, .length = body->length};
    reply.body = buffer_finish(body, arena);
    return reply;
}

struct mock_reply reply_error(struct arena *arena, int status, const char *format, ...)
{
    char *message = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        abort();
    va_end(arguments);
    json *body = json_new_object(arena);
    json_set_integer(body, "statuscode", status);
    json_set_string(body, "message", text_printable(arena, message));
    free(message);
    /* metal-api encodes the object twice. */
    json *wrapper = json_new_array(arena);
    json_append_string(wrapper, json_print(arena, body));
    return reply_text(arena, status, json_print(arena, json_at(wrapper, "[0]")));
}

struct mock_reply reply_not_found(const struct operation *op, const char *noun, const char *id)
{
    return reply_error(op->arena, 404, "NotFound no %s with id \"%s\" found", noun, id);
}

struct mock_reply reply_records(struct arena *arena, struct records records)
{
    SCOPED_BUFFER(body);
    buffer_add(&body, "[");
    FOR_EACH (record, records) {
        if (record != records.items)
            buffer_add(&body, ",");
        buffer_append(&body, (*record)->text, (*record)->length);
    }
    buffer_add(&body, "]");
    return reply_buffer(arena, 200, &body);
}

bool operation_search(const struct operation *op, enum mock_kind kind, const char *also,
                      struct records *found, struct mock_reply *refusal)
{
    struct strings terms = {0};
    struct error err;
    if (!op->ignores_filter && !filter_terms(op->arena, kind, op->body, &terms, &err)) {
        *refusal = reply_error(op->arena, err.kind == ERROR_REFUSED ? 501 : 400, "%s", err.message);
        return false;
    }
    strings_add(op->arena, &terms, also);
    *found = table_search(&op->mock->tables[kind], op->arena, terms);
    return true;
}

struct record *operation_store(const struct operation *op, enum mock_kind kind, json *changes,
                               struct mock_reply *refusal)
{
    struct draft draft;
    struct error err;
    json_set_string(changes, "changed", time_format(op->arena, op->now));
    if (object_draft(op->mock, op->arena, kind, changes, &draft, &err))
        return object_commit(op->mock, &draft);
    *refusal = reply_error(op->arena, 400, "%s", err.message);
    return NULL;
}

bool operation_check_project(const struct operation *op, struct mock_reply *refusal)
{
    const char *id = json_string(op->body, "projectid");
    if (strings_contain(op->mock->settings.projects, id))
        return true;
    *refusal = reply_error(
        op->arena, 404,
        "rpc error: code = NotFound desc = project with id:%s not found sql: no rows in result set",
        id);
    return false;
}

void operation_take(const struct operation *op, json *object, struct strings names)
{
    FOR_EACH (name, names) {
        const json *value = json_member(op->body, *name);
        if (value != NULL && !cJSON_IsNull(value))
            json_put_copy(object, *name, value);
    }
}

#include "tests/mock/control.h"

#include <limits.h>
#include <string.h>

#include "tests/mock/model.h"

static const char *const effect_names[] = {
    [MOCK_STATUS] = "status", [MOCK_DELAY] = "delay",     [MOCK_HANG] = "hang",
    [MOCK_DROP] = "drop",     [MOCK_CUT_OFF] = "cut-off", [MOCK_IGNORE_FILTER] = "ignore-filter",
    [MOCK_HOLD] = "hold",     [MOCK_STRAND] = "strand",   [MOCK_IPAM_OUTAGE] = "ipam-outage",
};

static bool read_count(const json *body, const char *name, int *count, struct error *err)
{
    int64_t number = 0;
    if (!json_read_integer(body, name, JSON_OPTIONAL, &number, err))
        return false;
    *count = (int)number;
    return (number >= 0 && number <= INT_MAX) ||
           FAIL(err, ERROR_INVALID, "%s is out of range", name);
}

static bool read_fault(const json *body, struct mock_fault *fault, struct error *err)
{
    const char *effect = NULL, *delay = NULL;
    if (!json_read_string(body, "effect", JSON_REQUIRED, &effect, err) ||
        !json_read_string(body, "method", JSON_OPTIONAL, &fault->method, err) ||
        !json_read_string(body, "path", JSON_OPTIONAL, &fault->path, err) ||
        !json_read_string(body, "body_contains", JSON_OPTIONAL, &fault->body_contains, err) ||
        !json_read_string(body, "body", JSON_OPTIONAL, &fault->body, err) ||
        !json_read_string(body, "delay", JSON_OPTIONAL, &delay, err) ||
        !json_read_bool(body, "after", &fault->after, err) ||
        !read_count(body, "skip", &fault->skip, err) ||
        !read_count(body, "count", &fault->count, err) ||
        !read_count(body, "retry_after", &fault->retry_after, err) ||
        !read_count(body, "status", &fault->status, err) ||
        !duration_parse(text_or(delay, "0s"), &fault->delay, err))
        return false;
    JSON_EACH (member, body)
        if (!strings_contain(STRINGS("effect", "method", "path", "body_contains", "body", "delay",
                                     "after", "skip", "count", "status", "retry_after", "ipam"),
                             json_name(member)))
            return FAIL(err, ERROR_INVALID, "unknown key %s", json_name(member));
    int index = names_index(effect_names, COUNT_OF(effect_names), effect, -1);
    if (index < 0)
        return FAIL(err, ERROR_INVALID, "unknown effect %s", effect);
    fault->effect = (enum mock_effect)index;
    if (!json_is_string(json_member(body, "body")))
        fault->body = NULL;
    if (fault->effect == MOCK_IPAM_OUTAGE)
        return ipam_parse(json_string(body, "ipam"), &fault->ipam, err);
    return fault->effect != MOCK_STATUS || (fault->status >= 200 && fault->status <= 599) ||
           FAIL(err, ERROR_INVALID, "status must be from 200 to 599");
}

static struct mock_reply add_fault(struct mock *mock, struct arena *arena, const char *text)
{
    json *body = NULL;
    struct mock_fault fault = {0};
    struct error err;
    if (!json_parse(arena, text, strlen(text), &body, &err) || !read_fault(body, &fault, &err))
        return reply_error(arena, 400, "%s", err.message);
    return reply_text(arena, 200, text_format(arena, "{\"id\":%d}", mock_add_fault(mock, &fault)));
}

static struct mock_reply print_log(struct mock *mock, struct arena *arena)
{
    json *body = json_new_object(arena);
    json *requests = json_ensure_array(body, "requests");
    json *peaks = json_ensure_object(body, "peak_frees");
    SCOPED_LOCK(mock);
    FOR_EACH (entry, mock->journal.log) {
        json *request = json_append_object(requests);
        json_set_string(request, "method", entry->method);
        json_set_string(request, "path", entry->path);
        json_set_string(request, "body", entry->body);
        json_set_integer(request, "status", entry->status);
        json_set_bool(request, "writes", entry->writes);
        json_set_integer(request, "started", entry->started);
        json_set_integer(request, "ended", entry->ended);
    }
    MAP_EACH (peak, &mock->journal.peak_frees)
        must_have(cJSON_AddNumberToObject(peaks, peak->key, (double)*(size_t *)peak->value));
    json_set_integer(body, "peak_requests", (int64_t)mock->journal.stats.peak_requests);
    return reply_text(arena, 200, json_print(arena, body));
}

/* 0 if the path names none. */
static int fault_in(struct arena *arena, const char *path)
{
    const char *id = NULL;
    int64_t number = 0;
    bool named = route_matches(arena, "/mock/faults/{}", path, &id) && text_to_integer(id, &number);
    return named && number > 0 && number <= INT_MAX ? (int)number : 0;
}

static bool remove_object(struct mock *mock, struct arena *arena, const char *path)
{
    const char *id = NULL;
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (route_matches(arena, text_format(arena, "/mock/%s/{}", kind_names[kind]), path, &id))
            return mock_remove(mock, (enum mock_kind)kind, id);
    return false;
}

static bool remove_named(struct mock *mock, struct arena *arena, const char *path)
{
    if (text_equal(path, "/mock/faults"))
        mock_clear_faults(mock);
    else if (text_equal(path, "/mock/log"))
        mock_clear_log(mock);
    else if (fault_in(arena, path) != 0)
        mock_remove_fault(mock, fault_in(arena, path));
    else
        return remove_object(mock, arena, path);
    return true;
}

static struct mock_reply dispatch(struct mock *mock, struct arena *arena, const char *method,
                                  const char *path, const char *body)
{
    const char *line = text_format(arena, "%s %s", method, path);
    struct error err;
    if (text_equal(line, "GET /mock/state"))
        return reply_text(arena, 200, mock_dump(mock, arena));
    if (text_equal(line, "POST /mock/state"))
        return mock_merge_text(mock, body, &err) ? reply_text(arena, 200, "{}")
                                                 : reply_error(arena, 400, "%s", err.message);
    if (text_equal(line, "POST /mock/faults"))
        return add_fault(mock, arena, body);
    if (text_equal(line, "GET /mock/log"))
        return print_log(mock, arena);
    if (text_equal(method, "GET") && fault_in(arena, path) != 0)
        return reply_text(
            arena, 200,
            text_format(arena, "{\"hits\":%d}", mock_fault_hits(mock, fault_in(arena, path))));
    if (text_equal(method, "DELETE") && remove_named(mock, arena, path))
        return reply_text(arena, 200, "{}");
    return reply_error(arena, 404, "no such route or object: %s", line);
}

/* NULL if it is not a control path. */
static const char *control_path(struct mock *mock, const char *path, millis now)
{
    SCOPED_LOCK(mock);
    /* A dump shows a freed machine's IPs gone even if no API request has come since. */
    machines_release_due_ips(mock, now);
    path = text_or(route_below_base(mock, path), path);
    return text_has_prefix(path, "/mock/") ? path : NULL;
}

bool mock_control(struct mock *mock, struct arena *arena, const struct mock_request *request,
                  millis now, struct mock_reply *reply)
{
    const char *path = control_path(mock, request->path, now);
    if (path != NULL)
        *reply = dispatch(mock, arena, request->method, path, text_or(request->body, ""));
    return path != NULL;
}

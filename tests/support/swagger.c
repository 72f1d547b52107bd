#include "tests/support/swagger.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"

#define FILE_LIMIT ((size_t)16 << 20)
#define REFERENCE_PREFIX "#/definitions/"

struct swagger {
    const json *paths, *definitions;
};

bool swagger_load(struct arena *arena, const struct swagger **swagger, struct error *err)
{
    const char *upstream = getenv("UPSTREAM"), *text = NULL;
    const char *path = text_is_empty(upstream) ? "tests/metal-api-schema.json"
                                               : text_format(arena, "%s/metal-api.json", upstream);
    struct swagger *loaded = ARENA_NEW(arena, struct swagger);
    json *root = NULL;
    if (!file_read(arena, path, FILE_LIMIT, &text, err))
        return false;
    if (!json_parse(arena, text, strlen(text), &root, err) ||
        !json_read_object(root, "paths", JSON_REQUIRED, &loaded->paths, err) ||
        !json_read_object(root, "definitions", JSON_REQUIRED, &loaded->definitions, err))
        return WRAP(err, "%s", path);
    *swagger = loaded;
    return true;
}

static bool has_type(const json *value, const char *type)
{
    if (text_equal(type, "string"))
        return json_is_string(value);
    if (text_equal(type, "boolean"))
        return cJSON_IsBool(value);
    if (text_equal(type, "number"))
        return cJSON_IsNumber(value);
    if (text_equal(type, "integer"))
        return cJSON_IsNumber(value) && floor(value->valuedouble) == value->valuedouble;
    return text_equal(type, "array") ? json_is_array(value) : json_is_object(value);
}

static bool check_string(const json *schema, const char *text, struct error *err)
{
    millis time = 0;
    if (text_equal(json_string(schema, "format"), "date-time"))
        return time_parse(text, &time, err);
    const json *choices = json_member(schema, "enum");
    JSON_EACH (choice, choices)
        if (text_equal(json_string(choice, ""), text))
            return true;
    return choices == NULL || FAIL(err, ERROR_MALFORMED, "\"%s\" is not a listed value", text);
}

static bool check_value(const struct swagger *swagger, const json *schema, const json *value,
                        struct error *err);

static bool check_object(const struct swagger *swagger, const json *schema, const json *object,
                         struct error *err)
{
    const json *properties = json_member(schema, "properties");
    JSON_EACH (required, json_member(schema, "required")) {
        const char *name = json_string(required, "");
        const json *member = cJSON_GetObjectItemCaseSensitive(object, name);
        /* Go writes an unset map as null, even a required one. */
        bool is_map = json_member(json_member(properties, name), "additionalProperties") != NULL;
        if (member == NULL || (cJSON_IsNull(member) && !is_map))
            return FAIL(err, ERROR_MALFORMED, "%s is required", name);
    }
    JSON_EACH (member, object) {
        const json *inner = properties != NULL ? json_member(properties, json_name(member))
                                               : json_member(schema, "additionalProperties");
        if (inner == NULL && properties != NULL)
            return FAIL(err, ERROR_MALFORMED, "unknown key %s", json_name(member));
        /* Go reads and writes an unset optional field as null. */
        if (inner != NULL && !cJSON_IsNull(member) && !check_value(swagger, inner, member, err))
            return WRAP(err, "%s", json_name(member));
    }
    return true;
}

static bool check_value(const struct swagger *swagger, const json *schema, const json *value,
                        struct error *err)
{
    const char *reference = json_member_string(schema, "$ref");
    if (text_has_prefix(reference, REFERENCE_PREFIX))
        schema = json_member(swagger->definitions, reference + strlen(REFERENCE_PREFIX));
    if (schema == NULL)
        return FAIL(err, ERROR_INVALID, "the Swagger file lacks the schema %s", reference);
    const char *type = text_or(json_string(schema, "type"), "object");
    if (!has_type(value, type))
        return FAIL(err, ERROR_MALFORMED, "expected type %s", type);
    if (json_is_string(value))
        return check_string(schema, json_string(value, ""), err);
    if (json_is_object(value))
        return check_object(swagger, schema, value, err);
    const json *items = json_member(schema, "items");
    JSON_EACH (element, value)
        if (items != NULL && !check_value(swagger, items, element, err))
            return WRAP(err, "an element");
    return true;
}

static bool check_body(const struct swagger *swagger, const json *schema, const char *body,
                       struct error *err)
{
    if (schema == NULL)
        return text_is_empty(body) || FAIL(err, ERROR_MALFORMED, "expected no body");
    SCOPED_ARENA(arena);
    json *value = NULL;
    body = text_or(body, "");
    return json_parse(arena, body, strlen(body), &value, err) &&
           check_value(swagger, schema, value, err);
}

static bool fits_template(const char *pattern, const char *path)
{
    while (*pattern != '\0') {
        if (*pattern == '{' && *path != '/' && *path != '\0') {
            pattern += strcspn(pattern, "/");
            path += strcspn(path, "/");
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

/* A literal path wins over a template. */
static const json *find_operation(const struct swagger *swagger, const char *method,
                                  const char *path)
{
    const json *found = NULL;
    JSON_EACH (route, swagger->paths) {
        if (!fits_template(json_name(route), path))
            continue;
        JSON_EACH (operation, route)
            if (strcasecmp(json_name(operation), method) == 0 &&
                (found == NULL || text_equal(json_name(route), path)))
                found = operation;
    }
    return found;
}

bool swagger_check_request(const struct swagger *swagger, const char *method, const char *path,
                           const char *body, struct error *err)
{
    const json *operation = find_operation(swagger, method, path), *schema = NULL;
    if (operation == NULL)
        return FAIL(err, ERROR_MALFORMED, "%s %s: no such route", method, path);
    JSON_EACH (parameter, json_member(operation, "parameters"))
        if (text_equal(json_string(parameter, "in"), "body"))
            schema = json_member(parameter, "schema");
    return check_body(swagger, schema, body, err) || WRAP(err, "%s %s", method, path);
}

bool swagger_check_reply(const struct swagger *swagger, const char *method, const char *path,
                         int status, const char *body, struct error *err)
{
    SCOPED_ARENA(arena);
    const json *responses = json_member(find_operation(swagger, method, path), "responses");
    const json *response = json_member(responses, text_format(arena, "%d", status));
    if (response == NULL && status >= 400)
        response = json_member(responses, "default");
    if (response == NULL)
        return FAIL(err, ERROR_MALFORMED, "%s %s: no reply %d is listed", method, path, status);
    /* The file describes the object that an error body holds in a string. */
    json *wrapper = NULL;
    if (status >= 400 && json_parse(arena, body, strlen(body), &wrapper, err) &&
        json_is_string(wrapper))
        body = json_string(wrapper, "");
    return check_body(swagger, json_member(response, "schema"), body, err) ||
           WRAP(err, "reply %d to %s %s", status, method, path);
}

bool swagger_check_log(const struct swagger *swagger, struct mock *mock, struct error *err)
{
    SCOPED_ARENA(arena);
    struct mock_log log = mock_read_log(mock, arena);
    FOR_EACH (entry, log)
        if (!swagger_check_request(swagger, entry->method, entry->path, entry->body, err))
            return false;
    return true;
}

/* Reading and building trees by path. */
#include "base/format/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A member's name, or an element's index if `name` is NULL. */
struct path_step {
    const char *name;
    size_t length, index;
};

/* Takes the first step off a path that is not empty. False if it is not valid. */
static bool take_step(const char **path, struct path_step *step)
{
    const char *at = *path;
    if (at[0] == '[' && (at[1] == '"' || at[1] == '\'')) {
        const char *close = strchr(at + 2, at[1]);
        if (close == NULL || close[1] != ']')
            return false;
        *step = (struct path_step){.name = at + 2, .length = (size_t)(close - at - 2)};
        at = close + 2;
    } else if (at[0] == '[') {
        const size_t digits = strspn(at + 1, "0123456789");
        if (digits == 0 || digits > 9 || at[1 + digits] != ']')
            return false;
        *step = (struct path_step){.index = strtoul(at + 1, NULL, 10)};
        at += digits + 2;
    } else {
        *step = (struct path_step){.name = at, .length = strcspn(at, ".[]")};
        if (step->length == 0)
            return false;
        at += step->length;
    }
    *path = at + (at[0] == '.');
    return at[0] == '\0' || at[0] == '[' || (at[0] == '.' && at[1] != '\0');
}

bool json_path_is_valid(const char *path)
{
    struct path_step step;
    while (*path != '\0')
        if (!take_step(&path, &step))
            return false;
    return true;
}

/* Most names differ in their first letter, which is far cheaper to compare. */
static bool is_named(const json *member, struct path_step step)
{
    return (step.length == 0 || member->string[0] == step.name[0]) &&
           strncmp(member->string, step.name, step.length) == 0 &&
           member->string[step.length] == '\0';
}

/* Of members that share a name the last counts, as in Go. */
static json *child_at(const json *container, struct path_step step)
{
    json *found = NULL;
    size_t index = 0;
    for (json *child = container->child; child != NULL; child = child->next, index++) {
        if (step.name == NULL && index == step.index)
            return child;
        if (step.name != NULL && is_named(child, step))
            found = child;
    }
    return found;
}

/* Sets *mistyped to where the path met something that cannot be walked into, if it did. */
static const json *walk(const json *value, const char *path, const char **mistyped)
{
    while (value != NULL && !cJSON_IsNull(value)) {
        if (*path == '\0')
            return value;
        const char *before = path;
        struct path_step step;
        if (!take_step(&path, &step) ||
            !(step.name != NULL ? cJSON_IsObject(value) : cJSON_IsArray(value))) {
            *mistyped = before;
            return NULL;
        }
        value = child_at(value, step);
    }
    return NULL;
}

const json *json_at(const json *value, const char *path)
{
    const char *mistyped = NULL;
    return walk(value, path, &mistyped);
}

const json *json_member(const json *object, const char *name)
{
    if (!cJSON_IsObject(object))
        return NULL;
    name = text_or(name, "");
    const json *member = child_at(object, (struct path_step){.name = name, .length = strlen(name)});
    return cJSON_IsNull(member) ? NULL : member;
}

const char *json_string(const json *value, const char *path)
{
    return text_or(cJSON_GetStringValue(json_at(value, path)), "");
}

const char *json_member_string(const json *object, const char *name)
{
    return json_string(json_member(object, name), "");
}

static bool is_integer(const json *value)
{
    const double exact_up_to = 9007199254740992.0;
    return cJSON_IsNumber(value) && fabs(value->valuedouble) <= exact_up_to &&
           value->valuedouble == floor(value->valuedouble);
}

int64_t json_integer(const json *value, const char *path)
{
    value = json_at(value, path);
    return value != NULL && is_integer(value) ? (int64_t)value->valuedouble : 0;
}

bool json_is_true(const json *value, const char *path)
{
    return cJSON_IsTrue(json_at(value, path));
}

struct strings json_strings(struct arena *arena, const json *value, const char *path)
{
    struct strings list = {0};
    value = json_at(value, path);
    JSON_EACH (item, json_is_array(value) ? value : NULL)
        if (json_is_string(item))
            VECTOR_PUSH(arena, list, text_copy(arena, item->valuestring));
    return list;
}

bool json_is_object(const json *value)
{
    return cJSON_IsObject(value);
}

bool json_is_array(const json *value)
{
    return cJSON_IsArray(value);
}

bool json_is_string(const json *value)
{
    return cJSON_IsString(value);
}

static bool is_bool(const json *value)
{
    return cJSON_IsBool(value);
}

const char *json_scalar_text(struct arena *arena, const json *value)
{
    if (json_is_string(value))
        return value->valuestring;
    if (is_integer(value))
        return text_format(arena, "%" PRId64, (int64_t)value->valuedouble);
    return cJSON_IsNumber(value) || is_bool(value) ? json_print(arena, value) : NULL;
}

const json *json_first(const json *container)
{
    return container != NULL ? container->child : NULL;
}

const char *json_name(const json *member)
{
    return text_or(member->string, "");
}

size_t json_count(const json *container)
{
    return (size_t)cJSON_GetArraySize(container);
}

static bool read_typed(const json *value, const char *path, enum json_presence presence,
                       bool (*has_type)(const json *), const char *type, const json **found,
                       struct error *err)
{
    const char *mistyped = NULL;
    *found = walk(value, path, &mistyped);
    if (mistyped == path)
        return FAIL(err, ERROR_MALFORMED, "expected an object with %s", path);
    if (mistyped != NULL)
        return FAIL(err, ERROR_MALFORMED, "%.*s is not %s",
                    (int)(mistyped - path) - (mistyped[-1] == '.'), path,
                    *mistyped == '[' ? "a list" : "an object");
    if (*found == NULL)
        return presence == JSON_OPTIONAL ||
               FAIL(err, ERROR_MALFORMED, "%s is missing", text_or(path, "a value"));
    return has_type(*found) ||
           FAIL(err, ERROR_MALFORMED, "%s is not %s", text_or(path, "a value"), type);
}

bool json_read_string(const json *value, const char *path, enum json_presence presence,
                      const char **text, struct error *err)
{
    if (!read_typed(value, path, presence, json_is_string, "a string", &value, err))
        return false;
    *text = json_string(value, "");
    return presence == JSON_OPTIONAL || !text_is_empty(*text) ||
           FAIL(err, ERROR_MALFORMED, "%s is empty", text_or(path, "a value"));
}

bool json_read_integer(const json *value, const char *path, enum json_presence presence,
                       int64_t *number, struct error *err)
{
    if (!read_typed(value, path, presence, is_integer, "a whole number", &value, err))
        return false;
    *number = json_integer(value, "");
    return true;
}

bool json_read_bool(const json *value, const char *path, bool *flag, struct error *err)
{
    if (!read_typed(value, path, JSON_OPTIONAL, is_bool, "true or false", &value, err))
        return false;
    *flag = cJSON_IsTrue(value);
    return true;
}

bool json_read_object(const json *value, const char *path, enum json_presence presence,
                      const json **object, struct error *err)
{
    return read_typed(value, path, presence, json_is_object, "an object", object, err);
}

bool json_read_array(const json *value, const char *path, enum json_presence presence,
                     const json **array, struct error *err)
{
    return read_typed(value, path, presence, json_is_array, "a list", array, err);
}

bool json_read_strings(struct arena *arena, const json *value, const char *path,
                       struct strings *list, struct error *err)
{
    if (!json_read_array(value, path, JSON_OPTIONAL, &value, err))
        return false;
    *list = json_strings(arena, value, "");
    return list->count == json_count(value) ||
           FAIL(err, ERROR_MALFORMED, "%s holds something that is not a string", path);
}

void json_replace_string(json *string, const char *text)
{
    must_have(cJSON_SetValuestring(string, text));
}

void json_remove(json *object, const char *name)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, name);
}

static json *put(json *object, const char *name, json *value)
{
    /* `name` may belong to the member that it replaces. */
    json *old = cJSON_DetachItemViaPointer(object, cJSON_GetObjectItemCaseSensitive(object, name));
    if (!cJSON_AddItemToObject(object, name, must_have(value)))
        abort();
    cJSON_Delete(old);
    return value;
}

/* With `keep`, a value of the same type that is already there wins. Paths are the program's own,
 * so a bad one is a bug. */
static json *set(json *object, const char *path, json *value, bool keep)
{
    if (!keep && strpbrk(path, ".[]") == NULL && *path != '\0')
        return put(object, path, value);
    SCOPED_ARENA(arena);
    for (;;) {
        struct path_step step;
        if (!take_step(&path, &step) || step.name == NULL)
            abort();
        const char *name = text_slice(arena, step.name, step.length);
        json *existing = child_at(object, step);
        if (*path != '\0') {
            object = cJSON_IsObject(existing) ? existing : put(object, name, cJSON_CreateObject());
        } else if (keep && existing != NULL && existing->type == value->type) {
            cJSON_Delete(value);
            return existing;
        } else {
            return put(object, name, value);
        }
    }
}

static json *duplicate(const json *value)
{
    return must_have(value != NULL ? cJSON_Duplicate(value, true) : cJSON_CreateNull());
}

void json_set_string(json *object, const char *path, const char *text)
{
    set(object, path, cJSON_CreateString(text_or(text, "")), false);
}

void json_set_nonempty(json *object, const char *path, const char *text)
{
    if (!text_is_empty(text))
        json_set_string(object, path, text);
}

void json_set_time(json *object, const char *path, millis wall)
{
    SCOPED_ARENA(arena);
    if (wall != 0)
        json_set_string(object, path, time_format(arena, wall));
}

void json_set_time_micro(json *object, const char *path, millis wall)
{
    SCOPED_ARENA(arena);
    if (wall != 0)
        json_set_string(object, path, time_format_micro(arena, wall));
}

void json_set_integer(json *object, const char *path, int64_t number)
{
    set(object, path, cJSON_CreateNumber((double)number), false);
}

void json_set_bool(json *object, const char *path, bool flag)
{
    set(object, path, cJSON_CreateBool(flag), false);
}

void json_set_null(json *object, const char *path)
{
    set(object, path, cJSON_CreateNull(), false);
}

void json_set_strings(json *object, const char *path, struct strings list)
{
    json *array = set(object, path, cJSON_CreateArray(), false);
    FOR_EACH (item, list)
        json_append_string(array, *item);
}

void json_set_copy(json *object, const char *path, const json *value)
{
    set(object, path, duplicate(value), false);
}

json *json_ensure_object(json *object, const char *path)
{
    return set(object, path, must_have(cJSON_CreateObject()), true);
}

json *json_ensure_array(json *object, const char *path)
{
    return set(object, path, must_have(cJSON_CreateArray()), true);
}

void json_put_string(json *object, const char *name, const char *text)
{
    put(object, name, text != NULL ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void json_put_copy(json *object, const char *name, const json *value)
{
    put(object, name, duplicate(value));
}

void json_remove_item(json *container, json *item)
{
    cJSON_Delete(cJSON_DetachItemViaPointer(container, item));
}

json *json_append_object(json *array)
{
    json *object = must_have(cJSON_CreateObject());
    cJSON_AddItemToArray(array, object);
    return object;
}

void json_append_string(json *array, const char *text)
{
    cJSON_AddItemToArray(array, must_have(cJSON_CreateString(text_or(text, ""))));
}

void json_append_copy(json *array, const json *value)
{
    cJSON_AddItemToArray(array, duplicate(value));
}

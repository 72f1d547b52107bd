#include "inspect/snapshot/match.h"

#include "base/clock.h"
#include "base/format/yaml.h"

static bool is_absent(const json *value)
{
    return value == NULL || cJSON_IsNull(value);
}

static bool is_blank(const json *value)
{
    if (json_is_string(value))
        return text_is_empty(json_string(value, ""));
    return is_absent(value) ||
           ((json_is_array(value) || json_is_object(value)) && json_first(value) == NULL);
}

static const char *type_of(const json *value)
{
    if (json_is_string(value))
        return "a string";
    if (json_is_array(value))
        return "a list";
    if (json_is_object(value))
        return "an object";
    if (is_absent(value))
        return "null";
    return cJSON_IsBool(value) ? "true or false" : "a number";
}

static bool same_scalar(struct arena *arena, const json *written, const json *understood)
{
    const char *left = json_scalar_text(arena, written);
    const char *right = json_scalar_text(arena, understood);
    return text_equal(left, right) ||
           (time_or_zero(left) != 0 && time_or_zero(left) == time_or_zero(right));
}

static bool matches(const json *written, const json *understood, const char *path,
                    struct error *err);

static const char *member_path(struct arena *arena, const char *path, const json *member)
{
    return text_format(arena, "%s%s%s", path, text_is_empty(path) ? "" : ".",
                       text_shorten(arena, json_name(member), 64));
}

static bool members_match(struct arena *arena, const json *written, const json *understood,
                          const char *path, struct error *err)
{
    JSON_EACH (member, written)
        if (!is_absent(member) && !matches(member, json_member(understood, json_name(member)),
                                           member_path(arena, path, member), err))
            return false;
    JSON_EACH (member, understood)
        if (!is_blank(member) && is_absent(json_member(written, json_name(member))))
            return FAIL(err, ERROR_INVALID, "%d: %s is missing", yaml_line(written),
                        member_path(arena, path, member));
    return true;
}

static bool elements_match(struct arena *arena, const json *written, const json *understood,
                           const char *path, struct error *err)
{
    const json *counterpart = json_first(understood);
    size_t index = 0;
    JSON_EACH (element, written) {
        if (!matches(element, counterpart, text_format(arena, "%s[%zu]", path, index++), err))
            return false;
        counterpart = counterpart != NULL ? counterpart->next : NULL;
    }
    return true;
}

static bool matches(const json *written, const json *understood, const char *path,
                    struct error *err)
{
    SCOPED_ARENA(arena);
    const int line = yaml_line(written);
    if (is_absent(understood))
        return is_blank(written) ||
               FAIL(err, ERROR_INVALID, "%d: %s is unknown, or its value is of the wrong kind",
                    line, path);
    if (!text_equal(type_of(written), type_of(understood)))
        return FAIL(err, ERROR_INVALID, "%d: %s must be %s, not %s", line, path,
                    type_of(understood), type_of(written));
    if (json_is_object(written))
        return members_match(arena, written, understood, path, err);
    if (json_is_array(written))
        return elements_match(arena, written, understood, path, err);
    return same_scalar(arena, written, understood) ||
           FAIL(err, ERROR_INVALID, "%d: %s cannot be \"%s\"", line, path,
                text_shorten(arena, json_scalar_text(arena, written), 64));
}

bool snapshot_matches(const json *written, const json *understood, struct error *err)
{
    return matches(written, understood, "", err);
}


#include "kubeclient/object.h"
#include "policy/internal.h"

struct reader {
    struct arena *arena;
    const json *spec;
    const struct step_scope *scope;
    struct strings narrowing; /* as written */
};

static bool read_text(const struct reader *reader, const char *field, enum json_presence presence,
                      const char **text, struct error *err)
{
    return action_read_text(reader->arena, reader->spec, reader->scope, field, presence, text, err);
}

static bool read_type(const struct reader *reader, struct sweep_filter *filter, struct error *err)
{
    if (!read_text(reader, "apiVersion", JSON_REQUIRED, &filter->api_version, err) ||
        !read_text(reader, "kind", JSON_REQUIRED, &filter->kind, err))
        return false;
    const struct strings parts = text_split(reader->arena, filter->api_version, '/');
    return (parts.count <= 2 &&
            text_equal(strings_join(reader->arena, parts, "/"), filter->api_version)) ||
           FAIL(err, ERROR_INVALID, "apiVersion: must be v1 or group/version");
}

/* Parsed as written, so that a variable's value cannot add terms. */
static bool read_labels(struct reader *reader, struct selector *labels, struct error *err)
{
    struct arena *arena = reader->arena;
    const json *text = json_at(reader->spec, "labelSelector");
    if (text != NULL && !json_is_string(text))
        return FAIL(err, ERROR_INVALID, "must be a string, such as app=harbor");
    if (!selector_parse(arena, json_string(text, ""), labels, err))
        return false;
    reader->narrowing = selector_required_values(arena, *labels);
    FOR_EACH (term, *labels) {
        if (!scope_expand(arena, reader->scope, term->key, &term->key, err))
            return false;
        FOR_EACH (value, term->values)
            if (!scope_expand(arena, reader->scope, *value, value, err))
                return false;
    }
    return selector_check(*labels, err);
}

static bool read_field(struct reader *reader, const json *member, struct field_match *field,
                       struct error *err)
{
    const char *written = json_scalar_text(reader->arena, member);
    field->path = json_name(member);
    if (text_is_empty(field->path) || !json_path_is_valid(field->path) ||
        text_contains(field->path, "${"))
        return FAIL(err, ERROR_INVALID, "is not a path such as spec.rules[0].host");
    if (written == NULL)
        return FAIL(err, ERROR_INVALID, "must be a string, number or boolean");
    strings_add(reader->arena, &reader->narrowing, written);
    return scope_expand(reader->arena, reader->scope, written, &field->value, err);
}

static bool read_fields(struct reader *reader, struct sweep_filter *filter, struct error *err)
{
    const json *match = json_at(reader->spec, "match");
    if (match != NULL && !json_is_object(match))
        return FAIL(err, ERROR_INVALID, "match: must map paths to values");
    JSON_EACH (member, match) {
        struct field_match field;
        if (!read_field(reader, member, &field, err))
            return WRAP(err, "match: \"%s\"", text_printable(reader->arena, json_name(member)));
        VECTOR_PUSH(reader->arena, filter->fields, field);
    }
    return true;
}

/* These paths have one value for all objects of a kind in a namespace. */
static bool singles_out(const struct sweep_filter *filter)
{
    FOR_EACH (field, filter->fields)
        if (!strings_contain(STRINGS("apiVersion", "kind", "metadata.namespace"), field->path))
            return true;
    return !text_is_empty(filter->name) || selector_requires_a_label(filter->labels);
}

bool sweep_filter_read(struct arena *arena, const struct step *step, const struct step_scope *scope,
                       struct sweep_filter *filter, struct error *err)
{
    struct reader reader = {.arena = arena, .spec = step->spec, .scope = scope};
    *filter = (struct sweep_filter){0};
    if (!action_check_known(
            step->spec,
            STRINGS("in", "apiVersion", "kind", "namespace", "name", "labelSelector", "match"),
            err) ||
        !read_type(&reader, filter, err) ||
        !read_text(&reader, "namespace", JSON_OPTIONAL, &filter->namespace, err) ||
        !read_text(&reader, "name", JSON_OPTIONAL, &filter->name, err))
        return false;
    if (!read_labels(&reader, &filter->labels, err))
        return WRAP(err, "labelSelector");
    if (!read_fields(&reader, filter, err))
        return false;
    if (!singles_out(filter))
        return FAIL(err, ERROR_INVALID,
                    "labelSelector: a sweep needs a name, a selector that requires a label, or a "
                    "match");
    strings_add(arena, &reader.narrowing, json_string(step->spec, "name"));
    return action_check_tie(step, scope, reader.narrowing, err);
}

static bool is_any_or(const char *wanted, const char *actual)
{
    return text_is_empty(wanted) || text_equal(wanted, actual);
}

bool sweep_filter_matches(const struct sweep_filter *filter, const json *object)
{
    SCOPED_ARENA(scratch);
    FOR_EACH (field, filter->fields) {
        const char *actual = json_scalar_text(scratch, json_at(object, field->path));
        if (actual == NULL || !text_equal(actual, field->value))
            return false;
    }
    return is_any_or(filter->namespace, kube_namespace(object)) &&
           is_any_or(filter->name, kube_name(object)) &&
           selector_matches(filter->labels, json_at(object, "metadata.labels"));
}

bool sweep_filter_reads_only_metadata(const struct sweep_filter *filter)
{
    FOR_EACH (field, filter->fields)
        if (!text_has_prefix(field->path, "metadata."))
            return false;
    return true;
}

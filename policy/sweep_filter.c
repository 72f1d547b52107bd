
#include "kubeclient/object.h"
#include "policy/internal.h"

struct reader {
    struct arena *arena;
    struct place spec;
    const struct step_scope *scope;
    struct strings narrowing; /* as written */
};

static bool read_type(const struct reader *reader, struct sweep_filter *filter)
{
    if (!action_read_text(reader->spec, reader->scope, "apiVersion", JSON_REQUIRED,
                          &filter->api_version) ||
        !action_read_text(reader->spec, reader->scope, "kind", JSON_REQUIRED, &filter->kind))
        return false;
    const struct strings parts = text_split(reader->arena, filter->api_version, '/');
    return (parts.count <= 2 &&
            text_equal(strings_join(reader->arena, parts, "/"), filter->api_version)) ||
           PLACE_FAIL(place_member(reader->spec, "apiVersion"), "must be v1 or group/version");
}

/* Parsed as written, so that a variable's value cannot add terms. */
static bool read_labels(struct reader *reader, struct selector *labels, struct error *err)
{
    struct arena *arena = reader->arena;
    const json *text = json_at(reader->spec.value, "labelSelector");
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

static bool read_fields(struct reader *reader, struct sweep_filter *filter)
{
    const struct place match = place_member(reader->spec, "match");
    if (match.value != NULL && !json_is_object(match.value))
        return PLACE_FAIL(match, "must map paths to values");
    JSON_EACH (member, match.value) {
        struct field_match field;
        struct error err;
        if (!read_field(reader, member, &field, &err))
            return PLACE_FAIL(match, "\"%s\": %s", json_name(member), err.message);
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

bool sweep_filter_inspect(struct place spec, const struct step *step,
                          const struct step_scope *scope, struct sweep_filter *filter)
{
    struct reader reader = {.arena = spec.arena, .spec = spec, .scope = scope};
    const struct place labels = place_member(spec, "labelSelector");
    struct error err;
    *filter = (struct sweep_filter){0};
    if (!action_check_known(spec, STRINGS("in", "apiVersion", "kind", "namespace", "name",
                                          "labelSelector", "match")) ||
        !read_type(&reader, filter) ||
        !action_read_text(spec, scope, "namespace", JSON_OPTIONAL, &filter->namespace) ||
        !action_read_text(spec, scope, "name", JSON_OPTIONAL, &filter->name))
        return false;
    if (!read_labels(&reader, &filter->labels, &err))
        return place_blame(labels, 0, &err);
    if (!read_fields(&reader, filter))
        return false;
    if (!singles_out(filter))
        return PLACE_FAIL(labels,
                          "a sweep needs a name, a selector that requires a label, or a match");
    strings_add(spec.arena, &reader.narrowing, json_string(spec.value, "name"));
    return action_check_tie(spec, step, scope, reader.narrowing);
}

bool sweep_filter_read(struct arena *arena, const struct step *step, const struct step_scope *scope,
                       struct sweep_filter *filter, struct error *err)
{
    struct policy_problems problems = {0};
    sweep_filter_inspect((struct place){arena, &problems, "", step->spec}, step, scope, filter);
    return problems_are_none(problems, err);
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

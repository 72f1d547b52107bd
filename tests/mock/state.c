/* The mock's life, its settings, and the state document. */
#include <stdlib.h>
#include <string.h>

#include "tests/mock/model.h"

struct drafts {
    VECTOR_OF(struct draft);
};

struct mock *mock_lock(struct mock *mock)
{
    pthread_mutex_lock(&mock->lock);
    return mock;
}

void mock_unlock(struct mock **mock)
{
    pthread_mutex_unlock(&(*mock)->lock);
}

static void destroy_mock(void *resource)
{
    struct mock *mock = resource;
    calls_drop_left(mock);
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        table_done(&mock->tables[kind]);
    while (!STAILQ_EMPTY(&mock->machine_releases)) {
        struct machine_release *release = STAILQ_FIRST(&mock->machine_releases);
        STAILQ_REMOVE_HEAD(&mock->machine_releases, queue);
        free(release);
    }
    map_done(&mock->journal.peak_frees);
    arena_unref(mock->journal.arena);
    arena_unref(mock->faults.arena);
    arena_unref(mock->arena);
    pthread_mutex_destroy(&mock->lock);
    free(mock);
}

struct mock *mock_new(struct arena *arena)
{
    struct mock *mock = must_have(calloc(1, sizeof *mock));
    pthread_mutex_init(&mock->lock, NULL);
    mock->arena = arena_new();
    mock->faults.arena = arena_new();
    mock->journal.arena = arena_new();
    mock->defaults = object_defaults(mock->arena);
    mock->settings = (struct settings){
        .keys = {NULL, MOCK_VIEW_KEY, MOCK_EDIT_KEY, MOCK_ADMIN_KEY},
        .base_path = "",
        .health = "healthy",
        .machine_release_delay = SECONDS(1),
        .free_attempts = 10,
    };
    LIST_INIT(&mock->frees);
    LIST_INIT(&mock->left);
    STAILQ_INIT(&mock->machine_releases);
    arena_adopt(arena, mock, destroy_mock);
    return mock;
}

/* The latest entry for a token counts. */
static void grant(struct arena *arena, struct settings *settings, const char *token,
                  enum mock_role role)
{
    VECTOR_PUSH(arena, settings->tokens, (struct token){text_copy(arena, token), role});
}

static bool read_credentials(struct arena *arena, const json *credentials,
                             struct settings *settings, struct error *err)
{
    const json *keys = NULL, *tokens = NULL;
    if (!json_read_object(credentials, "hmac", JSON_OPTIONAL, &keys, err) ||
        !json_read_object(credentials, "tokens", JSON_OPTIONAL, &tokens, err))
        return false;
    if (!json_is_object(credentials) ||
        json_count(credentials) != (size_t)(keys != NULL) + (size_t)(tokens != NULL))
        return FAIL(err, ERROR_INVALID, "expected an object with only hmac and tokens");
    JSON_EACH (key, keys) {
        enum mock_role role = auth_role_named(json_name(key));
        if (role == MOCK_ROLE_NONE || !json_is_string(key))
            return FAIL(err, ERROR_INVALID,
                        "hmac maps Metal-View, Metal-Edit or Metal-Admin to a key");
        settings->keys[role] = text_copy(arena, json_string(key, ""));
    }
    JSON_EACH (token, tokens) {
        const char *name = json_string(token, "");
        enum mock_role role = auth_role_named(name);
        if (!json_is_string(token) || (role == MOCK_ROLE_NONE && !text_is_empty(name)))
            return FAIL(err, ERROR_INVALID,
                        "tokens maps a token to Metal-View, Metal-Edit, Metal-Admin or \"\"");
        grant(arena, settings, json_name(token), role);
    }
    return true;
}

static void add_project(struct arena *arena, struct settings *settings, const char *id)
{
    if (!text_is_empty(id) && !strings_contain(settings->projects, id))
        VECTOR_PUSH(arena, settings->projects, text_copy(arena, id));
}

static bool read_projects(struct arena *arena, const json *list, struct settings *settings,
                          struct error *err)
{
    if (!json_is_array(list))
        return FAIL(err, ERROR_INVALID, "expected a list");
    JSON_EACH (id, list) {
        if (!json_is_string(id))
            return FAIL(err, ERROR_INVALID, "expected project ids");
        add_project(arena, settings, json_string(id, ""));
    }
    return true;
}

static bool read_setting(struct arena *arena, const json *value, struct settings *settings,
                         struct error *err)
{
    const char *name = json_name(value), *text = json_string(value, "");
    if (text_equal(name, "credentials"))
        return read_credentials(arena, value, settings, err);
    if (text_equal(name, "latency"))
        return duration_parse(text, &settings->latency, err);
    if (text_equal(name, "clock_ahead"))
        return duration_parse(text, &settings->clock_ahead, err);
    if (text_equal(name, "machine_release_delay"))
        return duration_parse(text, &settings->machine_release_delay, err);
    if (text_equal(name, "free_attempts")) {
        settings->free_attempts = json_integer(value, "");
        return settings->free_attempts > 0 || FAIL(err, ERROR_INVALID, "expected 1 or more");
    }
    if (text_equal(name, "ipam")) {
        settings->outage.until = MOCK_NEVER;
        return ipam_parse(text, &settings->outage.ipam, err);
    }
    if (text_equal(name, "projects"))
        return read_projects(arena, value, settings, err);
    if (!text_equal(name, "health"))
        return FAIL(err, ERROR_INVALID, "unknown key");
    settings->health = text_copy(arena, text);
    return strings_contain(STRINGS("healthy", "unhealthy", "degraded", "partial-outage"), text) ||
           FAIL(err, ERROR_INVALID, "expected healthy, unhealthy, degraded or partial-outage");
}

static bool read_objects(struct mock *mock, struct arena *arena, enum mock_kind kind,
                         const json *list, struct drafts *drafts, struct error *err)
{
    if (!json_is_array(list))
        return FAIL(err, ERROR_INVALID, "expected a list");
    JSON_EACH (object, list) {
        struct draft draft;
        if (!object_draft(mock, arena, kind, object, &draft, err))
            return false;
        VECTOR_PUSH(arena, *drafts, draft);
    }
    return true;
}

bool mock_merge(struct mock *mock, const json *state, struct error *err)
{
    if (!json_is_object(state))
        return FAIL(err, ERROR_INVALID, "the state must be a JSON object");
    SCOPED_ARENA(scratch);
    SCOPED_LOCK(mock);
    struct settings settings = mock->settings;
    struct drafts drafts = {0};
    JSON_EACH (member, state) {
        int kind = names_index(kind_names, KIND_COUNT, json_name(member), -1);
        if (kind < 0 ? !read_setting(mock->arena, member, &settings, err)
                     : !read_objects(mock, scratch, (enum mock_kind)kind, member, &drafts, err))
            return WRAP(err, "%s", json_name(member));
        if (kind < 0)
            continue;
        JSON_EACH (object, member)
            add_project(
                mock->arena, &settings,
                json_string(object, kind == MOCK_MACHINE ? "allocation.project" : "projectid"));
    }
    mock->settings = settings;
    FOR_EACH (draft, drafts)
        object_commit(mock, draft);
    return true;
}

bool mock_merge_text(struct mock *mock, const char *state, struct error *err)
{
    SCOPED_ARENA(scratch);
    json *parsed = NULL;
    return json_parse(scratch, state, strlen(state), &parsed, err) && mock_merge(mock, parsed, err);
}

static int compare_ids(const void *left, const void *right)
{
    return strcmp((*(struct record *const *)left)->id, (*(struct record *const *)right)->id);
}

char *mock_dump(struct mock *mock, struct arena *arena)
{
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(out);
    SCOPED_LOCK(mock);
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        struct records all = table_search(&mock->tables[kind], scratch, (struct strings){0});
        if (all.count > 1)
            qsort(all.items, all.count, sizeof(struct record *), compare_ids);
        buffer_format(&out, "%s\"%s\":[", kind == 0 ? "{" : ",\n", kind_names[kind]);
        FOR_EACH (record, all) {
            buffer_add(&out, record == all.items ? "\n" : ",\n");
            object_print(&out, *record);
        }
        buffer_add(&out, "]");
    }
    buffer_add(&out, "}\n");
    return buffer_finish(&out, arena);
}

json *mock_get(struct mock *mock, struct arena *arena, enum mock_kind kind, const char *id)
{
    SCOPED_LOCK(mock);
    const struct record *record = table_get(&mock->tables[kind], id);
    return record == NULL ? NULL : object_json(arena, record);
}

size_t mock_count(struct mock *mock, enum mock_kind kind)
{
    SCOPED_LOCK(mock);
    return mock->tables[kind].records.count;
}

bool mock_remove(struct mock *mock, enum mock_kind kind, const char *id)
{
    SCOPED_LOCK(mock);
    struct record *record = table_get(&mock->tables[kind], id);
    if (record == NULL)
        return false;
    object_remove(mock, kind, record);
    return true;
}

void mock_set_key(struct mock *mock, enum mock_role role, const char *key)
{
    SCOPED_LOCK(mock);
    mock->settings.keys[role] = text_copy(mock->arena, key);
}

void mock_set_token(struct mock *mock, const char *token, enum mock_role role)
{
    SCOPED_LOCK(mock);
    grant(mock->arena, &mock->settings, token, role);
}

void mock_set_latency(struct mock *mock, millis latency)
{
    SCOPED_LOCK(mock);
    mock->settings.latency = latency;
}

void mock_set_base_path(struct mock *mock, const char *base_path)
{
    SCOPED_LOCK(mock);
    struct arena *arena = mock->arena;
    const char *inner = strings_join(arena, text_split(arena, base_path, '/'), "/");
    mock->settings.base_path = text_is_empty(inner) ? "" : text_format(arena, "/%s", inner);
}

void mock_set_free_attempts(struct mock *mock, int attempts)
{
    SCOPED_LOCK(mock);
    mock->settings.free_attempts = attempts;
}

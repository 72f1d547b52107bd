/* Which fault acts on which request. What a fault then does is in calls.c. */
#include "tests/mock/model.h"

int mock_add_fault(struct mock *mock, const struct mock_fault *fault)
{
    SCOPED_LOCK(mock);
    struct faults *faults = &mock->faults;
    struct armed_fault armed = {.rule = *fault};
    armed.rule.method = text_copy(faults->arena, fault->method);
    armed.rule.path = text_copy(faults->arena, fault->path);
    armed.rule.body_contains = text_copy(faults->arena, fault->body_contains);
    armed.rule.location =
        fault->location == NULL ? NULL : text_copy(faults->arena, fault->location);
    armed.rule.body = fault->body == NULL ? NULL : text_copy(faults->arena, fault->body);
    VECTOR_PUSH(faults->arena, *faults, armed);
    return faults->cleared + (int)faults->count;
}

struct armed_fault *faults_get(const struct faults *faults, int id)
{
    if (id <= faults->cleared || (size_t)(id - faults->cleared) > faults->count)
        return NULL;
    return &faults->items[id - faults->cleared - 1];
}

int mock_fault_hits(struct mock *mock, int id)
{
    SCOPED_LOCK(mock);
    const struct armed_fault *fault = faults_get(&mock->faults, id);
    return fault == NULL ? 0 : fault->hits;
}

void mock_remove_fault(struct mock *mock, int id)
{
    SCOPED_LOCK(mock);
    struct armed_fault *fault = faults_get(&mock->faults, id);
    if (fault != NULL)
        fault->removed = true;
}

void mock_clear_faults(struct mock *mock)
{
    SCOPED_LOCK(mock);
    struct faults *faults = &mock->faults;
    arena_unref(faults->arena);
    *faults =
        (struct faults){.arena = arena_new(), .cleared = faults->cleared + (int)faults->count};
}

static bool describes(const struct mock_fault *rule, const char *method, const char *path,
                      const char *body)
{
    return (text_is_empty(rule->method) || text_equal(rule->method, method)) &&
           text_has_prefix(path, rule->path) && text_contains(body, rule->body_contains);
}

int faults_match(struct faults *faults, const char *method, const char *path, const char *body)
{
    int acting = 0;
    FOR_EACH (fault, *faults) {
        const struct mock_fault *rule = &fault->rule;
        if (fault->removed || !describes(rule, method, path, body))
            continue;
        if (fault->matched < rule->skip) {
            fault->matched++;
        } else if (acting == 0 && (rule->count == 0 || fault->matched - rule->skip < rule->count)) {
            fault->matched++;
            acting = faults->cleared + (int)(fault - faults->items) + 1;
        }
    }
    return acting;
}

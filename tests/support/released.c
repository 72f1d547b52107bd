#include "tests/support/released.h"

#include "tests/support/examples.h"

const char *released_text(struct world *world, const char *file)
{
    return read_text(world, TEXT(world, "tests/released/%s", file));
}

json *released_json(struct world *world, const char *file)
{
    return parse_yaml(world, released_text(world, file));
}

static const char *first_loss(struct world *world, const char *path, const json *released,
                              const json *today, enum likeness likeness);

/* Values keep their order, with anything in between. A type may be met by any element. */
static const char *first_lost_element(struct world *world, const char *path, const json *released,
                                      const json *today, enum likeness likeness)
{
    const json *rest = json_first(today);
    size_t index = 0;
    JSON_EACH (element, released) {
        const char *place = TEXT(world, "%s[%zu]", path, index++);
        const json *match = rest;
        while (match != NULL && first_loss(world, place, element, match, likeness) != NULL)
            match = match->next;
        if (match == NULL)
            return first_loss(world, place, element, rest, likeness);
        if (likeness == SAME_VALUES)
            rest = match->next;
    }
    return NULL;
}

static bool is_same_type(const json *one, const json *other)
{
    return one->type == other->type || (cJSON_IsBool(one) && cJSON_IsBool(other));
}

/* NULL if nothing is lost. */
static const char *first_loss(struct world *world, const char *path, const json *released,
                              const json *today, enum likeness likeness)
{
    if (today == NULL)
        return TEXT(world, "%s is missing", path);
    if (!is_same_type(released, today))
        return TEXT(world, "%s has another type", path);
    if (json_is_array(released))
        return first_lost_element(world, path, released, today, likeness);
    if (json_is_object(released)) {
        /* json_member() would take a null for absent. */
        JSON_EACH (member, released) {
            const char *name = json_name(member);
            const char *loss = first_loss(world, TEXT(world, "%s.%s", path, name), member,
                                          cJSON_GetObjectItemCaseSensitive(today, name), likeness);
            if (loss != NULL)
                return loss;
        }
        return NULL;
    }
    const char *was = json_print(world->arena, released), *is = json_print(world->arena, today);
    if (likeness == SAME_VALUES && !text_equal(was, is))
        return TEXT(world, "%s was %s and is %s", path, was, is);
    return NULL;
}

void assert_keeps(struct world *world, const char *what, const json *released, const json *today,
                  enum likeness likeness)
{
    assert_non_null(released);
    const char *loss = first_loss(world, "", released, today, likeness);
    if (loss != NULL)
        FAIL_TEST("%s differs from the release: %s", what, loss);
}

void assert_keeps_file(struct world *world, const char *file, const json *today,
                       enum likeness likeness)
{
    assert_keeps(world, file, released_json(world, file), today, likeness);
}

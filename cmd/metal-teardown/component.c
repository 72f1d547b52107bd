#include "cmd/metal-teardown/component.h"

static const struct {
    const char *name;
    bool (*construct)(const struct wiring *wiring, struct component **component, struct error *err);
} kinds[] = {
    {"infrastructure", infrastructure_component_new},
    {"collector", collector_component_new},
    {"metalstackcluster", metalstackcluster_component_new},
};

struct strings component_names(struct arena *arena)
{
    struct strings names = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        strings_add(arena, &names, kinds[i].name);
    return names;
}

bool component_new(const char *name, const struct wiring *wiring, struct component **component,
                   struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal(kinds[i].name, name))
            return kinds[i].construct(wiring, component, err) || WRAP(err, "controller %s", name);
    return FAIL(err, ERROR_INVALID, "there is no controller %s", name);
}

/* One table a kind says both what an object is filed under and what a find may ask for. */
#include "tests/mock/model.h"

enum filter_type {
    FILTER_TEXT,
    FILTER_BOOLEAN,
    FILTER_NUMBER,
    FILTER_TEXTS,
    FILTER_NUMBERS,
    FILTER_LABELS,
};

struct filter {
    const char *name;
    const char *path; /* NULL if the terms are worked out elsewhere */
    enum filter_type type;
    bool per_network; /* the path starts at each of a machine's networks */
};

static const struct filter ip_filters[] = {
    {"ipaddress", "ipaddress", FILTER_TEXT, false},
    {"allocationuuid", "allocationuuid", FILTER_TEXT, false},
    {"name", "name", FILTER_TEXT, false},
    {"networkid", "networkid", FILTER_TEXT, false},
    {"projectid", "projectid", FILTER_TEXT, false},
    {"type", "type", FILTER_TEXT, false},
    {"tags", "tags", FILTER_TEXTS, false},
    {"addressfamily", NULL, FILTER_TEXT, false},
    {"machineid", NULL, FILTER_TEXT, false},
    {0},
};

static const struct filter network_filters[] = {
    {"id", "id", FILTER_TEXT, false},
    {"name", "name", FILTER_TEXT, false},
    {"partitionid", "partitionid", FILTER_TEXT, false},
    {"projectid", "projectid", FILTER_TEXT, false},
    {"parentnetworkid", "parentnetworkid", FILTER_TEXT, false},
    {"prefixes", "prefixes", FILTER_TEXTS, false},
    {"destinationprefixes", "destinationprefixes", FILTER_TEXTS, false},
    {"labels", "labels", FILTER_LABELS, false},
    {"nat", "nat", FILTER_BOOLEAN, false},
    {"privatesuper", "privatesuper", FILTER_BOOLEAN, false},
    {"underlay", "underlay", FILTER_BOOLEAN, false},
    {"vrf", "vrf", FILTER_NUMBER, false},
    {"addressfamily", NULL, FILTER_TEXT, false},
    {0},
};

static const struct filter machine_filters[] = {
    {"id", "id", FILTER_TEXT, false},
    {"name", "name", FILTER_TEXT, false},
    {"partition_id", "partition.id", FILTER_TEXT, false},
    {"rackid", "rackid", FILTER_TEXT, false},
    {"sizeid", "size.id", FILTER_TEXT, false},
    {"state_value", "state.value", FILTER_TEXT, false},
    {"tags", "tags", FILTER_TEXTS, false},
    {"allocation_name", "allocation.name", FILTER_TEXT, false},
    {"allocation_hostname", "allocation.hostname", FILTER_TEXT, false},
    {"allocation_project", "allocation.project", FILTER_TEXT, false},
    {"allocation_role", "allocation.role", FILTER_TEXT, false},
    {"allocation_succeeded", "allocation.succeeded", FILTER_BOOLEAN, false},
    {"network_ids", "networkid", FILTER_TEXTS, true},
    {"network_ips", "ips", FILTER_TEXTS, true},
    {"network_prefixes", "prefixes", FILTER_TEXTS, true},
    {"network_destination_prefixes", "destinationprefixes", FILTER_TEXTS, true},
    {"network_vrfs", "vrf", FILTER_NUMBERS, true},
    {"network_asns", "asn", FILTER_NUMBERS, true},
    {0},
};

static const struct filter *const filters[KIND_COUNT] = {
    [MOCK_IP] = ip_filters,
    [MOCK_NETWORK] = network_filters,
    [MOCK_MACHINE] = machine_filters,
    [MOCK_STRANDED] = ip_filters,
};

static const char *const unmodelled_machine_filters[] = {"allocation_image_id", "disk_", "fru_",
                                                         "hardware_",           "ipmi_", "nics_"};

char *filter_term(struct arena *arena, const char *name, const char *value)
{
    return text_format(arena, "%s=%s", name, value);
}

char *filter_usage_term(struct arena *arena, const char *network_id, enum family family)
{
    return text_format(arena, "usage=%s/%s", family_name(family), network_id);
}

char *filter_holder_term(struct arena *arena, const char *cidr)
{
    return filter_term(arena, "holder", cidr);
}

static void add_terms(struct arena *arena, struct strings *terms, const char *name,
                      const json *value)
{
    const char *scalar = json_scalar_text(arena, value);
    if (scalar != NULL)
        VECTOR_PUSH(arena, *terms, filter_term(arena, name, scalar));
    JSON_EACH (item, value) {
        const char *text = text_or(json_scalar_text(arena, item), "");
        if (json_is_object(value))
            text = text_format(arena, "%s\n%s", json_name(item), text);
        VECTOR_PUSH(arena, *terms, filter_term(arena, name, text));
    }
}

struct strings filter_terms_of_object(struct arena *arena, enum mock_kind kind, const json *object)
{
    struct strings terms = {0};
    for (const struct filter *filter = filters[kind]; filter->name != NULL; filter++) {
        if (filter->path == NULL)
            continue;
        if (filter->per_network) {
            JSON_EACH (network, json_at(object, "allocation.networks"))
                add_terms(arena, &terms, filter->name, json_member(network, filter->path));
        } else if (filter->type == FILTER_TEXT && kind != MOCK_MACHINE) {
            /* The database holds "" where a reply leaves the field out. */
            const char *text = json_member_string(object, filter->path);
            VECTOR_PUSH(arena, terms, filter_term(arena, filter->name, text));
        } else {
            add_terms(arena, &terms, filter->name, json_at(object, filter->path));
        }
    }
    return terms;
}

static bool all_are(const json *container, cJSON_bool (*fits)(const json *))
{
    JSON_EACH (item, container)
        if (!fits(item))
            return false;
    return true;
}

static bool has_type(const json *value, enum filter_type type)
{
    switch (type) {
    case FILTER_TEXT:
        return json_is_string(value);
    case FILTER_BOOLEAN:
        return cJSON_IsBool(value);
    case FILTER_NUMBER:
        return cJSON_IsNumber(value);
    case FILTER_TEXTS:
        return json_is_array(value) && all_are(value, cJSON_IsString);
    case FILTER_NUMBERS:
        return json_is_array(value) && all_are(value, cJSON_IsNumber);
    case FILTER_LABELS:
        return json_is_object(value) && all_are(value, cJSON_IsString);
    }
    return false;
}

static bool is_unmodelled(enum mock_kind kind, const char *name)
{
    for (size_t i = 0; kind == MOCK_MACHINE && i < COUNT_OF(unmodelled_machine_filters); i++)
        if (text_has_prefix(name, unmodelled_machine_filters[i]))
            return true;
    return false;
}

bool filter_terms(struct arena *arena, enum mock_kind kind, const json *filter,
                  struct strings *terms, struct error *err)
{
    JSON_EACH (value, filter) {
        const char *name = json_name(value);
        if (cJSON_IsNull(value))
            continue;
        if (is_unmodelled(kind, name))
            return FAIL(err, ERROR_REFUSED, "the mock does not model the filter %s", name);
        const struct filter *known = filters[kind];
        while (known->name != NULL && !text_equal(known->name, name))
            known++;
        /* As in metal-api, a typo widens the result. */
        if (known->name == NULL)
            continue;
        if (!has_type(value, known->type))
            return FAIL(err, ERROR_INVALID, "json: cannot unmarshal field %s", name);
        if (text_equal(name, "machineid"))
            VECTOR_PUSH(arena, *terms,
                        filter_term(arena, "tags=" MACHINE_TAG, json_string(value, "")));
        else
            add_terms(arena, terms, name, value);
    }
    return true;
}

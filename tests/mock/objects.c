/* Turns JSON into records, filling in defaults, and back. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mock/model.h"

const char *const kind_names[KIND_COUNT] = {
    [MOCK_IP] = "ips",
    [MOCK_NETWORK] = "networks",
    [MOCK_MACHINE] = "machines",
    [MOCK_STRANDED] = "stranded",
};

#define TIME "'2020-01-01T00:00:00Z'"
#define CREATED "'created':" TIME
#define TIMES CREATED ",'changed':" TIME
#define NAMES "'name':'','description':''"
#define NIC "'name':'','mac':'','identifier':''"

static const char defaults_text[] =
    "{'ips':{'name':'','description':'','networkid':'','projectid':'','type':'ephemeral',"
    "  'tags':[]," TIMES "},"
    " 'stranded':{},"
    " 'networks':{'name':'','description':'','prefixes':[],'destinationprefixes':[],'labels':{},"
    "  'nat':false,'nattype':'','networktype':'','privatesuper':false,'underlay':false,"
    "  'shared':false,'partitionid':'','projectid':'','vrf':0,'vrfshared':null,"
    "  'defaultchildprefixlength':null," TIMES "},"
    " 'machines':{" NAMES ",'tags':[],'liveliness':'Alive','rackid':'','allocation':null,"
    "  'bios':{'date':'','vendor':'','version':''},"
    "  'events':{'crash_loop':false,'failed_machine_reclaim':false,'last_event_time':" TIME ","
    "   'log':[{'event':'Phoned Home','message':'','time':" TIME "}]},"
    "  'hardware':{'cpu_cores':8,'memory':34359738368,'disks':[{'name':'sda','size':1}],"
    "   'nics':[{" NIC ",'neighbors':[{" NIC ",'neighbors':[]}]}]},"
    "  'size':{'id':''," NAMES ",'labels':{},'constraints':[{'type':'cores','min':8,'max':8}],"
    "   " TIMES "},"
    "  'ledstate':{'value':'LED-OFF','description':''},"
    "  'state':{'value':'','description':'','metal_hammer_version':''}," TIMES "},"
    " 'partition':{" NAMES ",'mgmtserviceaddress':'','labels':{},"
    "  'bootconfig':{'imageurl':'','kernelurl':'','commandline':''}," TIMES "},"
    " 'allocation':{'allocationuuid':'','creator':'','name':'','hostname':'','project':'',"
    "  'role':'machine','networks':[],'reinstall':false,'succeeded':true,'ssh_pub_keys':[],"
    "  'boot_info':null,'vpn':null,"
    "  'image':{'id':''," NAMES ",'url':'','features':['machine'],'usedby':null,"
    "   'classification':'supported','expirationDate':" TIME "," TIMES "},"
    "  'filesystemlayout':{'id':''," NAMES ",'filesystems':null,'disks':null,'raid':null,"
    "   'volumegroups':null,'logicalvolumes':null,'constraints':{'sizes':[],'images':null}},"
    "  'user_data':'mock-user-data-that-must-not-be-logged'," CREATED "},"
    " 'machine_network':{'asn':0,'vrf':0,'ips':[],'prefixes':[],'destinationprefixes':[],"
    "  'nat':false,'nattypev2':'','networkid':'','networktype':'','networktypev2':'',"
    "  'private':true,'projectid':'','underlay':false}}";

/* For text that this file wrote. */
static json *parse_own(struct arena *arena, const char *text)
{
    json *value = NULL;
    struct error err;
    if (!json_parse(arena, text, strlen(text), &value, &err))
        abort();
    return value;
}

const json *object_defaults(struct arena *arena)
{
    return parse_own(arena, text_replace(arena, defaults_text, "'", "\""));
}

char *object_new_id(struct mock *mock, struct arena *arena)
{
    return text_format(arena, "00000000-0000-4000-8000-%012" PRIx64, ++mock->ids_issued);
}

/* Unlike json_member(), this gives a changeable member, and tells null from absent. */
static json *member_of(const json *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static void fill(json *object, const json *defaults) // NOLINT(misc-no-recursion)
{
    if (!json_is_object(object))
        return;
    JSON_EACH (fallback, defaults) {
        json *given = member_of(object, json_name(fallback));
        if (given == NULL)
            json_put_copy(object, json_name(fallback), fallback);
        else if (json_is_object(fallback))
            fill(given, fallback);
    }
}

static void sort_members(json *value) // NOLINT(misc-no-recursion)
{
    for (json *child = value->child; child != NULL; child = child->next)
        sort_members(child);
    if (!json_is_object(value))
        return;
    /* Moves the least of the unsorted members to the end; objects are small. */
    for (size_t unsorted = json_count(value); unsorted > 0; unsorted--) {
        json *least = value->child, *member = least;
        for (size_t i = 0; i < unsorted && member != NULL; i++, member = member->next)
            if (strcmp(member->string, least->string) < 0)
                least = member;
        cJSON_AddItemToArray(value, cJSON_DetachItemViaPointer(value, least));
    }
}

static bool check_texts(const json *object, struct strings paths, struct error *err)
{
    const char *text = NULL;
    FOR_EACH (path, paths)
        if (!json_read_string(object, *path, JSON_OPTIONAL, &text, err))
            return false;
    return true;
}

static bool draft_address(struct mock *mock, struct arena *arena, json *object, struct draft *draft,
                          struct error *err)
{
    struct record *record = draft->record;
    struct strings tags = {0};
    if (!address_parse(record->id, &record->address))
        return FAIL(err, ERROR_INVALID, "ipaddress is not an IP address");
    if (!check_texts(object, STRINGS("name", "description", "networkid", "projectid", "type"),
                     err) ||
        !json_read_strings(arena, object, "tags", &tags, err))
        return false;
    if (draft->kind == MOCK_IP && member_of(object, "allocationuuid") == NULL)
        json_put_string(object, "allocationuuid", object_new_id(mock, arena));
    record->network_id = text_copy(record->arena, json_string(object, "networkid"));
    FOR_EACH (tag, tags)
        record->has_machine_tag |= text_has_prefix(*tag, MACHINE_TAG);

    enum family family = record->address.family;
    draft->terms = filter_terms_of_object(arena, draft->kind, object);
    VECTOR_PUSH(arena, draft->terms, filter_term(arena, "addressfamily", family_name(family)));
    VECTOR_PUSH(arena, draft->terms, filter_usage_term(arena, record->network_id, family));
    return true;
}

static void settle_parent(struct arena *arena, json *network)
{
    bool may_be_child = !text_is_empty(json_string(network, "projectid")) &&
                        !json_is_true(network, "privatesuper") &&
                        !json_is_true(network, "underlay");
    if (member_of(network, "parentnetworkid") == NULL && may_be_child)
        json_put_string(network, "parentnetworkid",
                        text_format(arena, "tenant-super-%s", json_string(network, "partitionid")));
    if (!text_is_empty(json_string(network, "parentnetworkid")))
        return;
    json_put_string(network, "parentnetworkid", NULL);
    json_ensure_object(network, "defaultchildprefixlength");
}

static bool draft_network(struct arena *arena, json *object, struct draft *draft, struct error *err)
{
    struct record *record = draft->record;
    struct strings cidrs = {0}, released = {0};
    const json *labels = NULL;
    if (!check_texts(object, STRINGS("name", "partitionid", "projectid", "parentnetworkid"), err) ||
        !json_read_object(object, "labels", JSON_OPTIONAL, &labels, err) ||
        !json_read_strings(arena, object, "prefixes", &cidrs, err) ||
        !json_read_strings(arena, object, "released_prefixes", &released, err))
        return false;
    json_remove(object, "released_prefixes");
    json_remove(object, "consumption");
    json_remove(object, "usage");
    settle_parent(arena, object);
    record->parent_id = text_copy(record->arena, json_string(object, "parentnetworkid"));

    draft->terms = filter_terms_of_object(arena, MOCK_NETWORK, object);
    FOR_EACH (cidr, cidrs) {
        struct network_prefix prefix = {.released = strings_contain(released, *cidr)};
        if (!prefix_parse(record->arena, *cidr, &prefix.range))
            return FAIL(err, ERROR_INVALID, "%s is not a prefix", *cidr);
        VECTOR_PUSH(record->arena, record->prefixes, prefix);
        VECTOR_PUSH(arena, draft->terms,
                    filter_term(arena, "addressfamily", family_name(prefix.range.family)));
        if (!prefix.released)
            VECTOR_PUSH(arena, draft->terms, filter_holder_term(arena, *cidr));
    }
    return true;
}

static bool draft_machine(const struct mock *mock, struct arena *arena, json *object,
                          struct draft *draft, struct error *err)
{
    struct strings tags = {0};
    const json *networks = NULL;
    if (!check_texts(object, STRINGS("state.value", "allocation.project", "allocation.role"),
                     err) ||
        !json_read_strings(arena, object, "tags", &tags, err) ||
        !json_read_array(object, "allocation.networks", JSON_OPTIONAL, &networks, err))
        return false;
    fill(member_of(object, "partition"), json_member(mock->defaults, "partition"));
    fill(member_of(object, "allocation"), json_member(mock->defaults, "allocation"));
    for (json *item = networks == NULL ? NULL : networks->child; item != NULL; item = item->next)
        fill(item, json_member(mock->defaults, "machine_network"));
    draft->terms = filter_terms_of_object(arena, MOCK_MACHINE, object);
    return true;
}

static bool draft_kind(struct mock *mock, struct arena *arena, json *object, struct draft *draft,
                       struct error *err)
{
    if (draft->kind == MOCK_NETWORK)
        return draft_network(arena, object, draft, err);
    if (draft->kind == MOCK_MACHINE)
        return draft_machine(mock, arena, object, draft, err);
    return draft_address(mock, arena, object, draft, err);
}

bool object_draft(struct mock *mock, struct arena *arena, enum mock_kind kind, const json *changes,
                  struct draft *draft, struct error *err)
{
    const char *id = NULL;
    const char *id_key = kind == MOCK_IP || kind == MOCK_STRANDED ? "ipaddress" : "id";
    if (!json_read_string(changes, id_key, JSON_REQUIRED, &id, err))
        return false;

    SCOPED_ARENA(scratch);
    const struct record *old = table_get(&mock->tables[kind], id);
    json *object = old == NULL ? json_new_object(scratch) : object_json(scratch, old);
    JSON_EACH (change, changes)
        json_put_copy(object, json_name(change), change);
    fill(object, json_member(mock->defaults, kind_names[kind]));

    SCOPED_ARENA(own);
    arena_keep(arena, own);
    struct record *record = ARENA_NEW(own, struct record);
    record->arena = own;
    record->id = text_copy(own, id);
    *draft = (struct draft){.kind = kind, .record = record};
    if (!draft_kind(mock, arena, object, draft, err))
        return WRAP(err, "%s", id);
    sort_members(object);
    record->text = text_copy(own, json_print(scratch, object));
    record->length = strlen(record->text);
    return true;
}

struct record *object_commit(struct mock *mock, const struct draft *draft)
{
    table_put(&mock->tables[draft->kind], draft->record, draft->terms);
    return draft->record;
}

void object_remove(struct mock *mock, enum mock_kind kind, struct record *record)
{
    struct record *network = record->network_id == NULL
                                 ? NULL
                                 : table_get(&mock->tables[MOCK_NETWORK], record->network_id);
    if (network != NULL) {
        FOR_EACH (prefix, network->prefixes)
            if (prefix_contains(&prefix->range, record->address) &&
                record->address.number < prefix->taken_below)
                prefix->taken_below = record->address.number;
    }
    table_remove(&mock->tables[kind], record);
}

void object_print(struct buffer *out, const struct record *record)
{
    buffer_append(out, record->text, record->length - 1);
    size_t released = 0;
    FOR_EACH (prefix, record->prefixes)
        if (prefix->released)
            buffer_format(out, "%s\"%s\"", released++ == 0 ? ",\"released_prefixes\":[" : ",",
                          prefix->range.cidr);
    buffer_add(out, released == 0 ? "}" : "]}");
}

json *object_json(struct arena *arena, const struct record *record)
{
    SCOPED_BUFFER(text);
    object_print(&text, record);
    return parse_own(arena, buffer_text(&text));
}

#include "inspect/outlook/addresses.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "actuator/rules/tags.h"
#include "base/map.h"

struct term {
    const char *text;
    size_t position; /* of its address in the project's list */
};

/* Sorted, so that all with one prefix stand together. */
struct terms {
    VECTOR_OF(struct term);
};

struct positions {
    VECTOR_OF(size_t);
};

struct project {
    bool is_listed;
    struct metal_ips ips;
    struct terms claims, bits;
};

struct projects {
    struct address_lists lists;
    struct arena *arena;
    struct map by_key;
};

/* The family, then a character for each bit: a CIDR's is a prefix of its addresses'. NULL if `text`
 * is neither. */
static const char *spell_bits(struct arena *arena, const char *text)
{
    const bool is_ipv6 = text_contains(text, ":");
    const size_t length = strcspn(text, "/");
    const int64_t most = CHAR_BIT * (is_ipv6 ? sizeof(struct in6_addr) : sizeof(struct in_addr));
    int64_t bits = most;
    struct in6_addr bytes;
    SCOPED_ARENA(scratch);
    if (inet_pton(is_ipv6 ? AF_INET6 : AF_INET, text_slice(scratch, text, length), &bytes) != 1 ||
        (text[length] == '/' && !text_to_integer(text + length + 1, &bits)) || bits < 0 ||
        bits > most)
        return NULL;
    char *spelled = arena_alloc(arena, (size_t)bits + 2, 1);
    spelled[0] = is_ipv6 ? '6' : '4';
    for (int i = 0; i < bits; i++)
        spelled[i + 1] =
            (bytes.s6_addr[i / CHAR_BIT] >> (CHAR_BIT - 1 - i % CHAR_BIT) & 1) ? '1' : '0';
    return spelled;
}

static int compare_terms(const void *left, const void *right)
{
    return strcmp(((const struct term *)left)->text, ((const struct term *)right)->text);
}

static int compare_positions(const void *left, const void *right)
{
    const size_t first = *(const size_t *)left, second = *(const size_t *)right;
    return (first > second) - (first < second);
}

static void index_project(struct arena *arena, struct project *project)
{
    for (size_t position = 0; position < project->ips.count; position++) {
        const struct metal_ip *ip = &project->ips.items[position];
        const char *bits = spell_bits(arena, ip->address);
        if (bits != NULL)
            VECTOR_PUSH(arena, project->bits, (struct term){bits, position});
        FOR_EACH (tag, ip->tags)
            if (text_has_prefix(*tag, CLUSTER_ID_KEY) && strchr(*tag, '=') != NULL)
                VECTOR_PUSH(arena, project->claims, (struct term){strchr(*tag, '=') + 1, position});
    }
    if (project->bits.count > 0)
        qsort(project->bits.items, project->bits.count, sizeof(struct term), compare_terms);
    if (project->claims.count > 0)
        qsort(project->claims.items, project->claims.count, sizeof(struct term), compare_terms);
}

static void add_with_prefix(struct arena *arena, struct terms terms, const char *prefix,
                            struct positions *found)
{
    if (text_is_empty(prefix))
        return;
    size_t low = 0, high = terms.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(terms.items[middle].text, prefix) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < terms.count && text_has_prefix(terms.items[low].text, prefix); low++)
        VECTOR_PUSH(arena, *found, terms.items[low].position);
}

/* A refusal is about one cluster's credentials, so the next cluster tries with its own. */
static const struct project *list_project(struct projects *projects, struct metal_client *metal,
                                          const struct target *target)
{
    struct arena *arena = projects->arena;
    const char *key =
        text_format(arena, "%s %s", endpoint_url(metal_client_visit(metal)), target->project_id);
    struct project *project = map_get(&projects->by_key, key);
    struct error err;
    if (project != NULL)
        return project;
    project = ARENA_NEW(arena, struct project);
    project->is_listed = metal_read_ips(FIND_IPS(metal, .project = target->project_id), arena, NULL,
                                        &project->ips, &err);
    if (project->is_listed)
        index_project(arena, project);
    if (project->is_listed || (err.kind != ERROR_UNAUTHENTICATED && err.kind != ERROR_FORBIDDEN))
        map_put(&projects->by_key, key, project);
    return project;
}

static bool find(struct address_lists *lists, struct metal_client *metal,
                 const struct target *target, struct metal_ips *ips)
{
    if (!target_check(target, &(struct error){0}))
        return false;
    struct arena *arena = metal_client_context(metal)->arena;
    const struct project *project =
        list_project(CONTAINER_OF(lists, struct projects, lists), metal, target);
    const struct strings ids = target_ids(arena, target);
    struct positions found = {0};
    FOR_EACH (id, ids)
        add_with_prefix(arena, project->claims, *id, &found);
    FOR_EACH (cidr, target->node_cidrs)
        add_with_prefix(arena, project->bits, spell_bits(arena, *cidr), &found);
    if (found.count > 0)
        qsort(found.items, found.count, sizeof(size_t), compare_positions);
    FOR_EACH (position, found)
        if (position == found.items || position[-1] != *position)
            VECTOR_PUSH(arena, *ips, project->ips.items[*position]);
    return project->is_listed;
}

static void forget(void *projects)
{
    map_done(&((struct projects *)projects)->by_key);
}

struct address_lists *address_lists_new(struct arena *arena)
{
    struct projects *projects = ARENA_NEW(arena, struct projects);
    *projects = (struct projects){.lists = {find}, .arena = arena};
    arena_adopt(arena, projects, forget);
    return &projects->lists;
}

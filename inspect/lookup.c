/* From what an operator typed to one cluster. */
#include "inspect/site.h"

#include "inspect/suggest.h"
#include "kubeclient/object.h"

struct candidate {
    const char *key;
    struct strings names; /* all that it answers to */
    struct named_cluster named;
};

struct candidates {
    VECTOR_OF(struct candidate);
};

static void add_candidate(struct arena *arena, struct candidates *candidates, const char *namespace,
                          const char *name, struct strings ids, struct named_cluster named)
{
    struct candidate candidate = {.key = text_format(arena, "%s/%s", namespace, name),
                                  .named = named};
    const struct provider_type *type =
        registry_find(named.cluster != NULL ? named.cluster->provider->type->resource->kind
                                            : named.record->target.source.kind);
    strings_add(arena, &candidate.names, candidate.key);
    if (type != NULL && type->namespace_prefix != NULL)
        strings_add(arena, &candidate.names, namespace);
    strings_add(arena, &candidate.names, name);
    FOR_EACH (id, ids) {
        strings_add(arena, &candidate.names, *id);
        const char *other =
            type != NULL && type->name_in_id != NULL ? type->name_in_id(namespace, *id) : NULL;
        if (other != NULL) {
            strings_add(arena, &candidate.names, other);
            strings_add(arena, &candidate.names, text_format(arena, "%s/%s", namespace, other));
        }
    }
    if (named.record != NULL)
        strings_add(arena, &candidate.names, named.record->name);
    VECTOR_PUSH(arena, *candidates, candidate);
}

static struct candidates existing_clusters(struct site *site)
{
    struct arena *arena = site->ctx->arena;
    struct entries clusters = {0};
    struct candidates candidates = {0};
    struct error err;
    if (!providers_list_clusters(site->actuator.providers, site->ctx, NULL, &clusters, &err))
        strings_add(arena, &site->unread, text_copy(arena, err.message));
    FOR_EACH (cluster, clusters)
        add_candidate(arena, &candidates, cluster->namespace, cluster->name, cluster->ids,
                      (struct named_cluster){.cluster = cluster});
    return candidates;
}

/* Of the matches, which must all have one key, the newest. NULL if there is none. */
static bool choose(struct arena *arena, struct candidates candidates, const char *name,
                   const struct candidate **chosen, struct error *err)
{
    struct strings keys = {0};
    *chosen = NULL;
    /* A key must always do, even if it is also another cluster's second name. */
    bool is_key = false;
    FOR_EACH (candidate, candidates)
        is_key |= text_equal(candidate->key, name);
    FOR_EACH (candidate, candidates) {
        if (is_key ? !text_equal(candidate->key, name) : !strings_contain(candidate->names, name))
            continue;
        strings_add(arena, &keys, candidate->key);
        if (*chosen == NULL ||
            ((*chosen)->named.record != NULL && candidate->named.record != NULL &&
             candidate->named.record->created > (*chosen)->named.record->created))
            *chosen = candidate;
    }
    return keys.count <= 1 ||
           FAIL(err, ERROR_INVALID, "\"%s\" fits several clusters; name one of: %s", name,
                strings_join(arena, keys, ", "));
}

/* An earlier cluster of the same name has its own record, so go by the source object's UID. With
 * that object gone, go by the cluster's id: the cluster itself may live on. */
static const struct record *record_of(struct site *site, const struct entry *cluster)
{
    const struct context *ctx = site->ctx;
    const struct kube_resource *resource = cluster->provider->type->resource;
    const struct source_ref source = {
        .kind = resource->kind, .namespace = cluster->namespace, .name = cluster->name};
    struct kube_ref ref = KUBE_REF(resource, cluster->namespace, cluster->name);
    struct records records = {0};
    const json *object = NULL;
    const struct record *newest = NULL;
    struct error err;
    ref.metadata_only = true;
    if (!records_list(ctx, site->actuator.kube, &source, &records, &err) ||
        (records.count > 0 && !kube_find(ctx, site->actuator.kube, ref, &object, &err))) {
        strings_add(ctx->arena, &site->unread, text_copy(ctx->arena, err.message));
        return NULL;
    }
    FOR_EACH (record, records) {
        const bool fits = object != NULL
                              ? text_equal(record->target.source.uid, kube_uid(object))
                              : cluster->standing != STANDING_MOVING &&
                                    strings_contain(cluster->ids, record->target.cluster_id);
        if (fits && (newest == NULL || record->created > newest->created))
            newest = record;
    }
    return newest;
}

static bool fail_unknown(const struct site *site, struct candidates candidates, const char *name,
                         struct error *err)
{
    struct arena *arena = site->ctx->arena;
    struct strings known = {0};
    FOR_EACH (candidate, candidates)
        FOR_EACH (one, candidate->names)
            VECTOR_PUSH(arena, known, *one);
    const char *near = suggest_name(arena, name, known);
    return FAIL(err, ERROR_NOT_FOUND, "no cluster or Teardown record is called \"%s\"%s%s", name,
                near != NULL ? text_format(arena, "; did you mean \"%s\"?", near) : "",
                site->unread.count > 0 ? text_format(arena, " (not everything could be read: %s)",
                                                     strings_join(arena, site->unread, "; "))
                                       : "");
}

bool site_find(struct site *site, const char *name, struct named_cluster *found, struct error *err)
{
    struct arena *arena = site->ctx->arena;
    struct candidates candidates = existing_clusters(site);
    const struct candidates existing = candidates;
    const struct candidate *chosen = NULL;
    if (!choose(arena, existing, name, &chosen, err))
        return false;
    if (chosen != NULL) {
        *found =
            (struct named_cluster){chosen->named.cluster, record_of(site, chosen->named.cluster)};
        return true;
    }
    struct records records;
    if (!site_list_records(site, site->ctx, &records, err))
        strings_add(arena, &site->unread, text_copy(arena, err->message));
    FOR_EACH (record, records)
        add_candidate(arena, &candidates, record->target.source.namespace,
                      record->target.source.name, target_ids(arena, &record->target),
                      (struct named_cluster){.record = record});
    if (!choose(arena, candidates, name, &chosen, err))
        return false;
    if (chosen == NULL)
        return fail_unknown(site, candidates, name, err);
    *found = chosen->named;
    /* A record's name may stand for a cluster that is still here. */
    FOR_EACH (candidate, existing) {
        const struct record *own = text_equal(candidate->key, chosen->key)
                                       ? record_of(site, candidate->named.cluster)
                                       : NULL;
        if (own != NULL && text_equal(own->name, found->record->name))
            found->cluster = candidate->named.cluster;
    }
    return true;
}

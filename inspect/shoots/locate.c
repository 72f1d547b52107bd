#include "inspect/shoots/locate.h"

#include "inspect/garden.h"
#include "inspect/typed_name.h"

/* A context's name proves nothing, and neither does a shoot's: another garden may have the same. */
static bool try_site(const struct context *ctx, struct site_options options, const char *name,
                     struct location *location, struct error *err)
{
    const struct shoot_report *shoot = location->shoot;
    struct site *site = NULL;
    if (shoot != NULL)
        options.namespace = NULL;
    if (!site_open(ctx, &options, &site, err))
        return false;
    const bool is_found = site_find(site, shoot != NULL ? shoot->uid : name, &location->entry, err);
    if (shoot != NULL && (is_found ? entry_is_a_cleanup(&location->entry) ||
                                         !strings_contain(location->entry.ids, shoot->uid)
                                   : err->kind == ERROR_NOT_FOUND && site->unread.count == 0))
        return FAIL(err, ERROR_NOT_FOUND, "it has no shoot with the UID %s", shoot->uid);
    location->site = is_found ? site : NULL;
    return is_found;
}

/* A site that has only a record is kept in case no other has the cluster itself. */
static bool try_contexts(const struct context *ctx, struct site_options options,
                         struct strings contexts, const char *name, struct location *location)
{
    FOR_EACH (context, contexts) {
        struct location tried = *location;
        struct error err;
        if (!try_site(ctx, site_options_at(&options, options.kubeconfig, *context), name, &tried,
                      &err))
            strings_add(ctx->arena, &location->misses,
                        text_format(ctx->arena, "context %s: %s", *context, err.message));
        else if (location->site == NULL || !tried.entry.is_gone)
            *location = tried;
        if (location->site != NULL && !location->entry.is_gone)
            break;
    }
    return location->site != NULL;
}

static void follow_shoot(const struct context *ctx, const struct site_options *options,
                         struct location *location)
{
    struct strings contexts = {0};
    const char *seed = location->shoot->seed;
    /* While it migrates two sites have it, and the garden says which counts. */
    if (strings_contain(options->sites, seed))
        strings_add(ctx->arena, &contexts, seed);
    FOR_EACH (site, options->sites)
        strings_add(ctx->arena, &contexts, *site);
    strings_add(ctx->arena, &contexts, seed);
    /* Most gardens are no seed, so that miss is not worth a word. */
    if (!try_contexts(ctx, *options, contexts, NULL, location))
        (void)try_site(ctx, *options, NULL, location, &(struct error){0});
}

static bool is_named_as_in_garden(struct arena *arena, const struct entry *entry,
                                  const char *namespace, const char *name)
{
    return name_after_type(name, &garden_shoots) != NULL || text_equal(entry->garden_key, name) ||
           text_equal(entry->garden_key, text_format(arena, "%s/%s", text_or(namespace, ""), name));
}

static bool search(const struct context *ctx, const struct site_options *options, const char *name,
                   struct location *location, struct error *err)
{
    struct arena *arena = ctx->arena;
    struct kube_client *kube = NULL;
    struct site *site = NULL;
    struct shoot_report *shoot = ARENA_NEW(arena, struct shoot_report);
    struct error in_garden = {0};
    if (!site_connect(arena, options, &kube, err))
        return try_contexts(ctx, *options, options->sites, name, location);
    const bool is_site = site_load(ctx, options, kube, &site, err);
    const bool is_here = is_site && site_find(site, name, &location->entry, err);
    const bool answers = is_site || err->kind == ERROR_NOT_FOUND || err->kind == ERROR_FORBIDDEN;
    /* What is here may be an earlier shoot of the same name, or another garden's. */
    const bool is_sure = is_here && !location->entry.is_gone &&
                         !is_named_as_in_garden(arena, &location->entry, options->namespace, name);
    if (!is_sure && answers && is_garden(ctx, kube) &&
        shoots_find(ctx, kube, options->namespace, name, shoot, &in_garden)) {
        location->shoot = shoot;
        follow_shoot(ctx, options, location);
        return true;
    }
    if (is_here) {
        location->site = site;
        return true;
    }
    if (in_garden.kind != ERROR_NONE && (!is_site || in_garden.kind == ERROR_INVALID))
        *err = in_garden;
    else if (in_garden.kind != ERROR_NONE)
        error_set(err, err->kind, "%s; %s", err->message, in_garden.message);
    return err->kind != ERROR_INVALID &&
           try_contexts(ctx, *options, options->sites, name, location);
}

bool locate(const struct context *ctx, const struct site_options *options, const char *name,
            struct location *location, struct error *err)
{
    *location = (struct location){0};
    if (search(ctx, options, name, location, err))
        return !context_is_cancelled(ctx) || FAIL(err, ERROR_CANCELLED, "interrupted");
    FOR_EACH (miss, location->misses)
        error_set(err, err->kind, "%s; %s", err->message, *miss);
    return false;
}

const char *location_command(struct arena *arena, const struct site_options *options,
                             const struct location *location)
{
    const struct shoot_report *shoot = location->shoot;
    const struct site_options there = site_options_at(options, options->kubeconfig, shoot->seed);
    const char *name =
        text_has_prefix(shoot->technical_id, "shoot-") ? shoot->technical_id : shoot->key;
    return text_is_empty(shoot->seed) ? NULL
                                      : plugin_command(arena, &there, STRINGS("explain", name));
}

json *location_encode(struct arena *arena, const struct site_options *options,
                      const struct location *location)
{
    const struct shoot_report *shoot = location->shoot;
    const char *command = location_command(arena, options, location);
    const char *conclusion = shoot->deleted_at != 0 ? "Progressing" : "Live";
    json *object = json_new_object(arena);
    json_set_string(object, "cluster", shoot->key);
    json_set_string(object, "clusterID", shoot->uid);
    json_set_string(object, "conclusion", shoot_is_blocked(shoot) ? "Blocked" : conclusion);
    json_set_time(object, "since", shoot->deleted_at);
    json_set_nonempty(object, "seed", shoot->seed);
    json_set_nonempty(object, "shoot.technicalID", shoot->technical_id);
    json_set_nonempty(object, "shoot.operation", shoot->operation);
    json_set_nonempty(object, "shoot.state", shoot->state);
    json_set_integer(object, "shoot.progress", shoot->progress);
    json_set_nonempty(object, "shoot.description", shoot->description);
    json_set_strings(object, "shoot.errors", shoot->errors);
    json *next = json_ensure_array(object, "next");
    if (command != NULL) {
        json *step = json_append_object(next);
        json_set_string(step, "purpose", "go on at the seed");
        json_set_string(step, "command", command);
        json_set_bool(step, "destructive", false);
    }
    json_set_strings(object, "unread", location->misses);
    return object;
}

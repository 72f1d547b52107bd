#include "inspect/fleet.h"

static void note_unread(struct arena *arena, struct fleet *fleet, const char *kind,
                        const char *name, const char *why)
{
    strings_add(arena, &fleet->unread, text_format(arena, "%s %s: %s", kind, name, why));
}

static void add_site(const struct context *ctx, struct site_options options, struct fleet *fleet)
{
    struct fleet_site added = {.name = text_or(options.context, "(current context)")};
    struct site *site = NULL;
    struct error err;
    if (site_open(ctx, &options, &site, &err)) {
        added.name = text_or(options.context, kube_client_server(site->actuator.kube));
        added.site = site;
        added.roster = roster_take(site);
        added.is_whole = site->unread.count == 0;
        FOR_EACH (why, site->unread)
            note_unread(ctx->arena, fleet, "site", added.name, *why);
    } else {
        note_unread(ctx->arena, fleet, "site", added.name, err.message);
    }
    VECTOR_PUSH(ctx->arena, fleet->sites, added);
}

struct fleet fleet_open_sites(const struct context *ctx, const struct site_options *options)
{
    struct fleet fleet = {0};
    if (options->sites.count == 0)
        add_site(ctx, *options, &fleet);
    FOR_EACH (context, options->sites)
        add_site(ctx, site_options_at(options, options->kubeconfig, *context), &fleet);
    return fleet;
}

static void add_garden(const struct context *ctx, struct site_options where, struct fleet *fleet)
{
    struct garden garden;
    struct error err;
    if (!garden_read(ctx, &where, &garden, &err))
        note_unread(ctx->arena, fleet, "garden", garden.name, err.message);
    VECTOR_PUSH(ctx->arena, fleet->gardens, garden);
}

void fleet_read_gardens(const struct context *ctx, const struct site_options *options,
                        struct fleet *fleet)
{
    FOR_EACH (context, options->gardens)
        add_garden(ctx, site_options_at(options, options->kubeconfig, *context), fleet);
    if (options->garden_kubeconfig != NULL)
        add_garden(ctx, site_options_at(options, options->garden_kubeconfig, NULL), fleet);
}

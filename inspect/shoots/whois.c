#include "inspect/shoots/whois.h"

#include "base/map.h"
#include "inspect/fleet.h"

static const char *site_of(const struct fleet *fleet, const struct entry *entry)
{
    FOR_EACH (site, fleet->sites)
        FOR_EACH (own, site->roster)
            if (own->provider == entry->provider && own->record == entry->record)
                return site->name;
    return NULL;
}

/* An empty or a wrong garden would call every shoot absent. */
static bool can_tell_absence(const struct fleet *fleet, struct roster roster,
                             const struct map *shoots, struct site *asker)
{
    FOR_EACH (garden, fleet->gardens) {
        if (garden->is_listed && garden->shoots.count == 0)
            site_note_unread(asker, garden->name, "this garden has no Shoot at all");
        if (!garden->is_listed || garden->shoots.count == 0)
            return false;
    }
    FOR_EACH (entry, roster)
        FOR_EACH (id, entry->ids)
            if (!entry->is_gone && standing_is_live(entry->standing) && is_shoot_uid(*id) &&
                map_get(shoots, *id) == NULL) {
                site_note_unread(asker, entry->short_name,
                                 "it is live, and in none of the gardens");
                return false;
            }
    return true;
}

static void add_network_users(struct arena *arena, const struct garden *garden, struct match *match)
{
    const struct metal_network *network = match->network;
    FOR_EACH (shoot, garden->shoots) {
        bool is_user = false;
        FOR_EACH (prefix, network->prefixes)
            is_user |= strings_contain(shoot->node_cidrs, *prefix);
        FOR_EACH (known, match->claimants)
            is_user &= !text_equal(known->id, shoot->uid);
        if (is_user && text_equal(shoot->project_id, network->project_id) &&
            text_equal(shoot->partition_id, network->partition_id))
            VECTOR_PUSH(arena, match->claimants,
                        (struct claimant){.id = shoot->uid, .by = "node CIDR"});
    }
}

static void ask_gardens(const struct fleet *fleet, struct roster roster, struct fleet_lookup *found)
{
    CLEANUP(map_done) struct map shoots = {0};
    FOR_EACH (garden, fleet->gardens)
        FOR_EACH (shoot, garden->shoots)
            map_put(&shoots, shoot->uid, shoot);
    const enum garden_answer if_absent =
        can_tell_absence(fleet, roster, &shoots, found->site) ? GARDEN_ABSENT : GARDEN_UNCHECKED;
    FOR_EACH (match, found->lookup.matches) {
        FOR_EACH (garden, fleet->gardens)
            if (match->network != NULL)
                add_network_users(found->site->ctx->arena, garden, match);
        FOR_EACH (claimant, match->claimants) {
            const struct garden_shoot *shoot = map_get(&shoots, claimant->id);
            claimant->garden =
                garden_answer_name(shoot != NULL                ? GARDEN_PRESENT
                                   : is_shoot_uid(claimant->id) ? if_absent
                                                                : GARDEN_NOT_A_SHOOT_UID);
            claimant->shoot = shoot != NULL ? shoot->key : NULL;
            claimant->shoot_is_deleting = shoot != NULL && shoot->is_deleting;
        }
    }
}

bool lookup_in_fleet(const struct context *ctx, const struct site_options *options,
                     struct query query, struct fleet_lookup *found, struct error *err)
{
    struct arena *arena = ctx->arena;
    *found = (struct fleet_lookup){0};
    if (options->sites.count + options->gardens.count == 0 && options->garden_kubeconfig == NULL) {
        if (!site_open(ctx, options, &found->site, err))
            return false;
        found->lookup = lookup_run(found->site, roster_take(found->site), query);
        return true;
    }
    struct fleet fleet = fleet_open_sites(ctx, options);
    struct roster roster = {0};
    FOR_EACH (site, fleet.sites) {
        found->missed_a_source |= options->sites.count > 0 && !site->is_whole;
        FOR_EACH (entry, site->roster)
            VECTOR_PUSH(arena, roster, *entry);
    }
    /* Each entry's provider reaches its own site. */
    found->site = site_new(ctx, options);
    found->lookup = lookup_run(found->site, roster, query);
    FOR_EACH (match, found->lookup.matches)
        FOR_EACH (claimant, match->claimants)
            if (claimant->entry != NULL && options->sites.count > 0)
                claimant->site = site_of(&fleet, claimant->entry);
    fleet_read_gardens(ctx, options, &fleet);
    FOR_EACH (garden, fleet.gardens)
        found->missed_a_source |= !garden->is_listed;
    FOR_EACH (sentence, fleet.unread)
        strings_add(arena, &found->site->unread, *sentence);
    if (fleet.gardens.count > 0)
        ask_gardens(&fleet, roster, found);
    return true;
}

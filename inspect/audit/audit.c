#include "inspect/audit/audit.h"

/* Of a cluster in one of the projects if there is one, since it knows the right endpoint. */
static bool borrow_access(const struct fleet *fleet, struct strings projects,
                          struct metal_access *access)
{
    FOR_EACH (site, fleet->sites)
        FOR_EACH (entry, site->roster) {
            struct cluster cluster;
            struct error ignored;
            if (entry->provider == NULL ||
                !provider_resolve(entry->provider, site->site->ctx, entry->key, &cluster,
                                  &ignored) ||
                text_is_empty(text_or(cluster.access.hmac_key, cluster.access.token)))
                continue;
            *access = cluster.access;
            if (projects.count == 0 || strings_contain(projects, cluster.target.project_id))
                return true;
        }
    return !text_is_empty(access->endpoint);
}

static bool find_access(struct audit *audit, struct strings projects, struct error *err)
{
    const struct actuator *actuator = audit->actuator;
    audit->access = actuator->own_access;
    if (actuator->own_access_problem != NULL)
        return FAIL(err, ERROR_INVALID, "%s", actuator->own_access_problem);
    return !text_is_empty(audit->access.endpoint) ||
           borrow_access(&audit->fleet, projects, &audit->access) ||
           FAIL(err, ERROR_INVALID,
                "no cluster leads to a metal-api%s%s; set METAL_API_URL and METAL_API_HMAC",
                audit->fleet.unread.count > 0 ? ", and " : "",
                audit->fleet.unread.count > 0 ? audit->fleet.unread.items[0] : "");
}

static void add_all(struct arena *arena, struct strings *list, struct strings more)
{
    FOR_EACH (one, more)
        strings_add(arena, list, *one);
}

bool audit_take(const struct context *ctx, struct audit_request request, struct audit *audit,
                struct error *err)
{
    struct arena *arena = ctx->arena;
    struct metal_client *metal = NULL;
    request.progress("Listing the sites' clusters and records");
    *audit = (struct audit){.fleet = fleet_open_sites(ctx, request.options),
                            .actuator = &site_new(ctx, request.options)->actuator};
    FOR_EACH (site, audit->fleet.sites) {
        audit->site = audit->site != NULL ? audit->site : site->site;
        FOR_EACH (entry, site->roster)
            if (entry->record != NULL)
                VECTOR_PUSH(arena, audit->records, *entry->record);
    }
    const struct landscape_query query = {request.projects, audit->records, request.progress};
    if (!find_access(audit, request.projects, err) ||
        !actuator_connect(audit->actuator, ctx, audit->access, &metal, err) ||
        !landscape_read(metal, query, &audit->landscape, err))
        return false;
    request.progress("Listing the gardens' shoots");
    fleet_read_gardens(ctx, request.options, &audit->fleet);
    if (context_is_cancelled(ctx))
        return FAIL(err, ERROR_CANCELLED, "interrupted");

    request.progress("Judging");
    const struct landscape *landscape = &audit->landscape;
    audit->census = census_take(
        arena, (struct census_basis){
                   .fleet = &audit->fleet,
                   .endpoint = landscape->endpoint,
                   .metal_gap = landscape->unread.count > 0 ? landscape->unread.items[0] : NULL,
                   .now = context_wall(ctx),
                   .min_age = request.min_age});
    audit->rows = audit_judge(ctx, landscape, audit->census, audit->records);
    add_all(arena, &audit->unread, audit->fleet.unread);
    add_all(arena, &audit->unread, landscape->unread);
    add_all(arena, &audit->warnings, audit->unread);
    add_all(arena, &audit->warnings, landscape->missed);
    if (audit->fleet.gardens.count > 0)
        strings_add(arena, &audit->warnings, census_garden_gap(audit->census));
    return true;
}

bool audit_check_whole(const struct audit *audit, struct error *err)
{
    return audit->unread.count == 0 ||
           FAIL(err, ERROR_UNREACHABLE, "not everything could be read: %s", audit->unread.items[0]);
}

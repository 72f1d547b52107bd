#include "inspect/audit/census.h"

#include "actuator/rules/evidence.h"
#include "base/map.h"

struct census {
    struct neighbours neighbours;
    struct arena *arena;
    struct census_basis basis;
    struct map live;                   /* id to the sentence that says where */
    struct map records;                /* id to struct known_records */
    struct map skips;                  /* resource to struct skip */
    struct map shoots;                 /* node CIDR to struct known_shoots */
    struct evidence nameless;          /* only the remnants whose ids cannot be read */
    const char *site_gap, *garden_gap; /* why absence there proves nothing, or NULL */
    const char *gardens;               /* their names */
};

struct known_records {
    VECTOR_OF(const struct record *);
};

struct known_shoots {
    VECTOR_OF(const struct garden_shoot *);
};

static void destroy(void *resource)
{
    struct census *census = resource;
    map_done(&census->live);
    map_done(&census->records);
    map_done(&census->skips);
    map_done(&census->shoots);
}

static void add_skip(struct census *census, struct skip skip)
{
    struct skip *kept = ARENA_NEW(census->arena, struct skip);
    *kept = skip;
    map_put(&census->skips, skip.id, kept);
}

static void add_record(struct census *census, const struct record *record)
{
    const struct intervention *dismissal = status_dismissal(&record->state);
    FOR_EACH (skip, record->target.skips)
        add_skip(census, *skip);
    FOR_EACH (entry, record->state.ledger.resources)
        if (dismissal != NULL && resource_is_left(entry))
            add_skip(census, (struct skip){entry->id, dismissal->reason});
    if (record_is_of_a_cleanup(record))
        return;
    const struct strings ids = target_ids(census->arena, &record->target);
    FOR_EACH (id, ids) {
        struct known_records *known = map_get(&census->records, *id);
        if (known == NULL) {
            known = ARENA_NEW(census->arena, struct known_records);
            map_put(&census->records, *id, known);
        }
        VECTOR_PUSH(census->arena, *known, record);
    }
}

static void add_entry(struct census *census, const struct fleet_site *site,
                      const struct entry *entry)
{
    if (entry->record != NULL)
        add_record(census, entry->record);
    if (entry->provider == NULL)
        return;
    if (entry->ids.count == 0 && entry->standing != STANDING_RELEASED)
        VECTOR_PUSH(census->arena, census->nameless.remnants, (struct remnant){.key = entry->key});
    FOR_EACH (id, entry->ids)
        map_put(&census->live, *id,
                text_format(census->arena, "site %s has it as %s (%s)", site->name, entry->key,
                            standing_name(entry->standing)));
}

static void add_shoot(struct census *census, const struct garden *garden,
                      const struct garden_shoot *shoot)
{
    map_put(&census->live, shoot->uid,
            text_format(census->arena, "garden %s has it as %s", garden->name, shoot->key));
    FOR_EACH (cidr, shoot->node_cidrs) {
        struct known_shoots *known = map_get(&census->shoots, *cidr);
        if (known == NULL) {
            known = ARENA_NEW(census->arena, struct known_shoots);
            map_put(&census->shoots, *cidr, known);
        }
        VECTOR_PUSH(census->arena, *known, shoot);
    }
}

/* While `live` holds only the gardens' shoots. The wrong garden would call every shoot absent. */
static const char *find_garden_gap(const struct census *census)
{
    const struct fleet *fleet = census->basis.fleet;
    if (fleet->gardens.count == 0)
        return "no garden was given";
    FOR_EACH (garden, fleet->gardens)
        if (!garden->is_listed || garden->shoots.count == 0)
            return text_format(census->arena, "garden %s %s", garden->name,
                               garden->is_listed ? "has no Shoot at all" : "could not be read");
    FOR_EACH (site, fleet->sites)
        FOR_EACH (entry, site->roster)
            FOR_EACH (id, entry->ids)
                if (entry->provider != NULL && standing_is_live(entry->standing) &&
                    is_shoot_uid(*id) && map_get(&census->live, *id) == NULL)
                    return text_format(census->arena,
                                       "a garden is missing: none has %s, which is live on site %s",
                                       entry->key, site->name);
    return NULL;
}

static void add_shoots_in(const struct census *census, struct arena *arena,
                          const struct metal_network *network, struct strings *users)
{
    FOR_EACH (prefix, network->prefixes) {
        const struct known_shoots *known = map_get(&census->shoots, *prefix);
        if (known == NULL)
            continue;
        FOR_EACH (shoot, *known)
            if (text_is_empty((*shoot)->partition_id) ||
                text_equal((*shoot)->partition_id, network->partition_id))
                strings_add(arena, users, (*shoot)->key);
    }
}

static bool find_users(const struct neighbours *neighbours, const struct context *ctx,
                       const struct target *target, struct usable resource, struct strings *users,
                       struct error *err)
{
    const struct census *census = CONTAINER_OF(neighbours, struct census, neighbours);
    if (resource.network != NULL)
        add_shoots_in(census, ctx->arena, resource.network, users);
    FOR_EACH (site, census->basis.fleet->sites) {
        if (site->site == NULL)
            continue;
        const struct neighbours *there =
            providers_as_neighbours(ctx->arena, site->site->actuator.providers);
        if (!there->find_users(there, ctx, target, resource, users, err))
            return WRAP(err, "site %s", site->name);
    }
    return true;
}

struct census *census_take(struct arena *arena, struct census_basis basis)
{
    struct census *census = ARENA_NEW(arena, struct census);
    struct strings gardens = {0};
    *census = (struct census){.neighbours = {find_users}, .arena = arena, .basis = basis};
    arena_adopt(arena, census, destroy);
    FOR_EACH (garden, basis.fleet->gardens) {
        strings_add(arena, &gardens, garden->name);
        FOR_EACH (shoot, garden->shoots)
            add_shoot(census, garden, shoot);
    }
    census->gardens = strings_join(arena, gardens, ", ");
    census->garden_gap = find_garden_gap(census);
    FOR_EACH (site, basis.fleet->sites) {
        if (!site->is_whole)
            census->site_gap = text_format(arena, "site %s could not be read whole", site->name);
        FOR_EACH (entry, site->roster)
            add_entry(census, site, entry);
    }
    return census;
}

const struct skip *census_skip(const struct census *census, const char *id)
{
    return map_get(&census->skips, id);
}

const struct neighbours *census_neighbours(const struct census *census)
{
    return &census->neighbours;
}

/* What the gardens lack to prove an id dead, or NULL. */
static const char *what_gardens_lack(const struct census *census, struct sighting sighting)
{
    const millis age = census->basis.now - sighting.newest;
    if (sighting.is_network_id)
        return "it is a node network's id, which Cluster API puts on its machines";
    if (!is_shoot_uid(sighting.id))
        return "it is no shoot's id, so no garden can tell";
    if (census->garden_gap != NULL || census->site_gap != NULL)
        return text_or(census->garden_gap, census->site_gap);
    if (sighting.newest == CREATED_UNKNOWN)
        return "one of its resources has no creation time";
    if (age < census->basis.min_age)
        return text_format(census->arena, "its newest resource is only %s old; --min-age is %s",
                           duration_format_age(census->arena, age > 0 ? age : 0),
                           duration_format_age(census->arena, census->basis.min_age));
    return NULL;
}

/* What its records say about an id. */
struct testimony {
    struct evidence evidence;
    const struct record *proof; /* NULL if none shows that the cluster is gone */
    const char *flaw;           /* then why not */
    const struct record *doubt; /* the latest whose cluster may live */
};

static void hear_record(const struct census *census, const struct record *record,
                        struct sighting sighting, struct testimony *testimony, struct fate *fate)
{
    struct arena *arena = census->arena;
    const struct record_status *state = &record->state;
    const struct intervention *dismissal = status_dismissal(state);
    const bool is_here = text_equal(record->target.project_id, sighting.project_id) &&
                         text_equal(record->target.endpoint, census->basis.endpoint);
    if (!is_here && (record->target.id_is_reusable || !is_shoot_uid(sighting.id))) {
        testimony->flaw =
            text_format(arena, "record %s is of another project or endpoint", record->name);
        return;
    }
    VECTOR_PUSH(arena, testimony->evidence.endings,
                (struct ending){record->name, &record->target, phase_has_ended(state->phase),
                                state->ended_at});
    if (dismissal != NULL)
        fate->dismissal = text_format(arena, "%s dismissed record %s: %s", dismissal->by,
                                      record->name, dismissal->reason);
    if (state->collecting_until > census->basis.now)
        fate->being_collected = record;
    if (state->cluster_may_live) {
        testimony->flaw = text_format(arena, "record %s shows only that its %s was deleted",
                                      record->name, record->target.source.kind);
        if (testimony->doubt == NULL || testimony->doubt->state.ended_at < state->ended_at)
            testimony->doubt = record;
        return;
    }
    if (testimony->proof != NULL && testimony->proof->state.ended_at > state->ended_at)
        return;
    testimony->proof = record;
    if (is_here)
        testimony->evidence.subject = record->target;
}

static struct fate unknown(const char *evidence)
{
    return (struct fate){.verdict = AUDIT_UNKNOWN, .evidence = evidence};
}

/* A later cluster may have the id of one that a record shows gone. */
static const char *doubt_about_reuse(const struct census *census, const struct testimony *testimony,
                                     const struct target *target, struct sighting sighting)
{
    const struct record *doubt = testimony->doubt;
    if (!target->id_is_reusable)
        return NULL;
    if (doubt != NULL && doubt->state.ended_at >= testimony->proof->state.ended_at)
        return text_format(
            census->arena,
            "a later cluster had the id, and record %s does not show that it is gone", doubt->name);
    if (sighting.newest_machine > target->created_before)
        return "it has a machine that is newer than its record, so a later cluster has the id";
    return census->site_gap;
}

struct fate census_judge(const struct census *census, struct sighting sighting)
{
    struct arena *arena = census->arena;
    const struct known_records *records = map_get(&census->records, sighting.id);
    struct fate fate = {.verdict = AUDIT_LIVE, .evidence = map_get(&census->live, sighting.id)};
    struct testimony testimony = {.evidence = census->nameless,
                                  .flaw = "no record shows its deletion"};
    struct error err;
    if (fate.evidence != NULL)
        return fate;
    testimony.evidence.subject = (struct target){
        .project_id = sighting.project_id, .partition_id = "", .endpoint = census->basis.endpoint};
    if (records != NULL)
        FOR_EACH (record, *records)
            hear_record(census, *record, sighting, &testimony, &fate);
    testimony.evidence.subject.cluster_id = sighting.id;
    testimony.evidence.subject.mode = MODE_DELETE;
    if (!evidence_to_target(arena, &testimony.evidence, &fate.target, &err) ||
        !target_check(&fate.target, &err))
        return unknown(text_copy(arena, err.message));
    FOR_EACH (alias, fate.target.aliases)
        if (map_get(&census->live, *alias) != NULL)
            return (struct fate){.verdict = AUDIT_LIVE, .evidence = map_get(&census->live, *alias)};

    const struct record *proof = testimony.proof;
    const char *lack = proof != NULL ? doubt_about_reuse(census, &testimony, &fate.target, sighting)
                                     : what_gardens_lack(census, sighting);
    if (lack != NULL)
        return unknown(proof != NULL ? lack
                                     : text_format(arena, "%s, and %s", testimony.flaw, lack));
    if (census->basis.metal_gap != NULL)
        return unknown(census->basis.metal_gap);
    fate.verdict = AUDIT_DEAD;
    fate.target.skips = (struct skips){0};
    fate.evidence =
        proof != NULL
            ? text_format(arena, "record %s ended %s", proof->name, phase_name(proof->state.phase))
            : text_format(arena, "not in garden %s or on a site; its newest resource is %s old",
                          census->gardens,
                          duration_format_age(arena, census->basis.now - sighting.newest));
    return fate;
}

const char *census_garden_gap(const struct census *census)
{
    return census->garden_gap;
}

struct strings census_unread(const struct census *census)
{
    return census->basis.fleet->unread;
}

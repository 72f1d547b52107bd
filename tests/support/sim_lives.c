/* What cluster managers and operators do to source objects and records. */
#include "kubeclient/object.h"
#include "tests/support/fake_provider.h"
#include "tests/support/sim_model.h"
#include "tests/support/virtual_net.h"

#define OTHER_FINALIZER "fake.invalid/other"

static void change(struct sim *sim, const struct sim_cluster *cluster, const char *patch)
{
    SIM_NOTE(sim, "%s gets %s", cluster->id, patch);
    fake_provider_patch(sim->provider, cluster->name, patch);
}

static void add_source(struct sim *sim, int cluster, const char *name)
{
    struct target target = {.cluster_id = sim->clusters[cluster].id,
                            .project_id = SIM_PROJECT,
                            .partition_id = SIM_PARTITION,
                            .endpoint = VIRTUAL_ENDPOINT,
                            .deletion_began = sim->began};
    for (int i = cluster; i < SIM_NETWORKS; i += SIM_DYING)
        strings_add(sim->arena, &target.node_cidrs, sim->networks[i].prefixes[0]);
    fake_provider_add(sim->provider, name, &target, sim->now);
}

static void delete_cluster(struct sim *sim, struct sim_cluster *cluster)
{
    cluster->life.is_deleted = true;
    change(sim, cluster, "{'status':{'clusterDeleted':true}}");
}

static void delete_source(struct sim *sim, struct sim_cluster *cluster)
{
    cluster->life.source_is_deleted = true;
    SIM_NOTE(sim, "the source object of %s is deleted", cluster->id);
    fake_kube_delete(sim->kube, FAKE_REF(cluster->name), sim->now);
}

void sim_lives_begin(struct sim *sim)
{
    for (int i = 0; i < SIM_NETWORKS; i++)
        if (sim->networks[i].has_live_user)
            strings_add(sim->arena, &sim->provider->used_networks, sim->networks[i].id);
    for (int i = 0; i < SIM_DYING; i++) {
        struct sim_cluster *cluster = &sim->clusters[i];
        cluster->name = text_format(sim->arena, "source-%d", i);
        add_source(sim, i, cluster->name);
        if (sim_chance(sim, 25))
            change(sim, cluster,
                   "{'metadata':{'finalizers':['" OTHER_FINALIZER "','" FAKE_FINALIZER "']}}");
        if (sim_chance(sim, 85))
            delete_cluster(sim, cluster);
        if (sim_chance(sim, 80))
            delete_source(sim, cluster);
    }
}

static void set_hold(struct sim *sim, struct sim_cluster *cluster, bool is_on_hold)
{
    cluster->life.is_on_hold = is_on_hold;
    sim->totals->of[SIM_HOLDS] += is_on_hold;
    if (!is_on_hold)
        change(sim, cluster, "{'status':{'paused':null,'failed':null}}");
    else
        change(sim, cluster,
               sim_chance(sim, 50) ? "{'status':{'paused':true}}" : "{'status':{'failed':true}}");
}

/* One that `claimant` claims. As the plugin does it: in the record of the cluster `index`, and in a
 * copy on the source object. */
static void skip_address(struct sim *sim, int index, int claimant)
{
    SCOPED_ARENA(arena);
    struct sim_cluster *cluster = &sim->clusters[index];
    struct sim_ip *ip = sim->ips;
    while (ip->network == NULL && !(ip->exists && (ip->tags & SIM_CLAIMS_OF(claimant)) != 0))
        ip++;
    if (ip->network != NULL || cluster->record == NULL || cluster->has_skip)
        return;
    cluster->has_skip = true;
    ip->skipped_by |= 1U << index;
    ip->skip_on_record_of |= 1U << index;
    sim->totals->of[SIM_SKIPS]++;
    SIM_NOTE(sim, "%s is skipped for %s", ip->address, cluster->id);
    const struct skips skips = {.items = &(struct skip){ip->address, "in use"}, .count = 1};
    json *patch = json_new_object(arena), *copy = json_new_object(arena);
    skips_encode(skips, json_ensure_array(patch, "spec.skips"));
    fake_kube_patch(sim->kube, kube_ref_to(&teardown_records, cluster->record), patch);
    json_put_string(json_ensure_object(copy, "metadata.annotations"), SKIPS_ANNOTATION,
                    skips_annotation(arena, skips, json_string(cluster->record, "spec.source.uid"),
                                     kube_uid(cluster->record)));
    fake_kube_patch(sim->kube, FAKE_REF(cluster->name), copy);
}

static void go_on_held(struct sim *sim, struct sim_cluster *cluster)
{
    struct sim_life *life = &cluster->life;
    if (!life->is_deleted && sim_chance(sim, 15))
        delete_cluster(sim, cluster);
    if (!life->source_is_deleted && sim_chance(sim, 40))
        delete_source(sim, cluster);
    if (sim_chance(sim, life->is_on_hold ? 50 : 6))
        set_hold(sim, cluster, !life->is_on_hold);
    if (!life->is_forced && sim_chance(sim, 6)) {
        life->is_forced = true;
        sim->totals->of[SIM_FORCED]++;
        change(sim, cluster, "{'metadata':{'annotations':{'" ABANDON_ANNOTATION "':'why'}}}");
    }
    if (!life->is_moving && sim_chance(sim, cluster->turn_was_seen ? 4 : 10)) {
        life->is_moving = true;
        sim->totals->of[SIM_MOVES]++;
        change(sim, cluster, "{'status':{'moving':true}}");
    }
}

static void go_on_released(struct sim *sim, int index)
{
    struct sim_cluster *cluster = &sim->clusters[index];
    if (sim_chance(sim, 30)) {
        change(sim, cluster, "{'metadata':{'finalizers':null}}");
        delete_source(sim, cluster);
    }
    if (!cluster->life.has_namesake && sim_chance(sim, 8)) {
        cluster->life.has_namesake = true;
        sim->totals->of[SIM_NAMESAKES]++;
        SIM_NOTE(sim, "a live cluster takes the id %s", cluster->id);
        add_source(sim, index, text_format(sim->arena, "namesake-%d", index));
    }
}

void sim_lives_go_on(struct sim *sim)
{
    const int index = sim_below(sim, SIM_DYING);
    if (sim->clusters[index].life.has_finalizer)
        go_on_held(sim, &sim->clusters[index]);
    else
        go_on_released(sim, index);
    if (sim_chance(sim, 8))
        skip_address(sim, index, index);
    if (sim_chance(sim, 40))
        sim_lives_meddle(sim);
    sim->provider->is_unsynced = sim_chance(sim, 2 * sim->faults.percent);
    if (sim->provider->is_unsynced)
        sim_count(sim, SIM_UNSYNCED_CACHES);
    else if (sim_chance(sim, 25))
        sim_count(sim, SIM_LAGGING_CACHES);
    else
        fake_provider_sync(sim->provider);
}

void sim_lives_skip_a_leftover(struct sim *sim)
{
    const int claimant = sim_below(sim, SIM_DYING);
    if (!sim->clusters[claimant].life.has_finalizer)
        skip_address(sim, (claimant + 1) % SIM_DYING, claimant);
}

/* Once both deletions are on record, a move that ends unseen cannot be told from a strip. */
static bool may_strip(const struct sim_cluster *cluster)
{
    return cluster->life.has_finalizer && cluster->life.source_is_deleted &&
           !(cluster->life.is_moving && cluster->turn_was_seen);
}

void sim_lives_meddle(struct sim *sim)
{
    const struct sim_cluster *cluster = &sim->clusters[sim_below(sim, SIM_DYING)];
    const int percent = cluster->record != NULL ? 35 : 3;
    if (may_strip(cluster) && sim_chance(sim, cluster->life.is_moving ? 90 : percent)) {
        const json *source = fake_kube_get(sim->kube, FAKE_REF(cluster->name));
        sim->totals->of[SIM_STRIPPED]++;
        change(sim, cluster,
               kube_has_finalizer(source, OTHER_FINALIZER)
                   ? "{'metadata':{'finalizers':['" OTHER_FINALIZER "']}}"
                   : "{'metadata':{'finalizers':null}}");
    } else if (cluster->record != NULL && sim_chance(sim, cluster->life.has_finalizer ? 25 : 5)) {
        sim->totals->of[SIM_LOST_RECORDS]++;
        SIM_NOTE(sim, "the record of %s is deleted", cluster->id);
        fake_kube_delete(sim->kube, kube_ref_to(&teardown_records, cluster->record), sim->now);
    }
}

void sim_lives_end(struct sim *sim)
{
    sim->provider->is_unsynced = false;
    for (int i = 0; i < SIM_DYING; i++)
        if (sim->clusters[i].life.is_on_hold)
            set_hold(sim, &sim->clusters[i], false);
}

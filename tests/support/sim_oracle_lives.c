/* The independent check of who may write for a cluster, of when its finalizer and record may go,
 * and of how it ends. It sees only the wire and the stored objects. */
#include "tests/support/sim_model.h"

static bool is_dead(struct sim_life life)
{
    return life.is_deleted && life.source_is_deleted && !life.is_moving;
}

static bool is_our_turn(struct sim_life life)
{
    return life.source_is_deleted && life.has_finalizer && !life.is_moving && !life.is_on_hold;
}

static bool has_phase(const json *record, const char *phase)
{
    return text_equal(json_string(record, "status.phase"), phase);
}

static bool has_ended(const json *record)
{
    return has_phase(record, "Done") || has_phase(record, "Abandoned");
}

static bool says_it_may_live(const json *record)
{
    return json_is_true(record, "status.clusterMayLive");
}

void sim_see_attempt_begin(struct sim *sim, int cluster, enum sim_actor actor)
{
    struct sim_cluster *subject = &sim->clusters[cluster];
    subject->actor = actor;
    subject->found = subject->life;
    subject->has_looked = false;
    subject->turn_was_seen |= actor == SIM_CONTROLLER && is_dead(subject->life);
}

void sim_lives_see_sent(struct sim *sim, const struct sim_request *request)
{
    struct sim_cluster *writer = &sim->clusters[request->cluster];
    const struct sim_life life = writer->life;
    const bool collects = writer->actor == SIM_COLLECTOR;
    writer->has_looked = true;
    if (!request->writes)
        return;
    sim->totals->of[SIM_COLLECTOR_WRITES] += collects;
    if (collects && (!is_dead(life) || life.has_finalizer || life.has_namesake))
        SIM_FAIL(sim, "the collector wrote to %s, and %s is not over", request->id, writer->id);
    if (!collects && (writer->actor != SIM_CONTROLLER || !is_our_turn(writer->found)))
        SIM_FAIL(sim, "%s wrote to %s when it was not its turn", writer->id, request->id);
    if (request->ip != NULL && ((request->ip->skipped_by & 1U << request->cluster) != 0 ||
                                (collects && request->ip->skip_on_record_of != 0)))
        SIM_FAIL(sim, "%s wrote to %s, which was skipped", writer->id, request->id);
}

static void check_done(struct sim *sim, int cluster)
{
    sim_audit(sim, false);
    sim_check_remains(sim, cluster, SIM_NOTHING);
    sim_check_reports(sim, cluster, sim->clusters[cluster].last_record, true);
}

static void judge_letting_go(struct sim *sim, int cluster)
{
    const struct sim_cluster *subject = &sim->clusters[cluster];
    const json *record = subject->last_record;
    const bool is_forced = subject->found.is_forced;
    if (subject->found.is_moving)
        return;
    sim->totals->of[SIM_FINISHED]++;
    if (!is_our_turn(subject->found) || !has_ended(record))
        SIM_FAIL(sim, "%s lost its finalizer without a stored end", subject->id);
    if (!is_forced && !subject->has_looked)
        SIM_FAIL(sim, "%s lost its finalizer without a look at metal-api", subject->id);
    if (has_phase(record, "Done")) {
        check_done(sim, cluster);
        return;
    }
    sim_audit(sim, false);
    if (!is_forced)
        sim_check_remains(sim, cluster, SIM_SKIPPED);
    if (json_is_true(record, "status.inventoryComplete"))
        sim_check_remains_are_named(sim, cluster);
    sim_check_reports(sim, cluster, record, !is_forced);
}

static void see_source(struct sim *sim, int cluster, const json *object, bool by_product)
{
    struct sim_life *life = &sim->clusters[cluster].life;
    bool has_finalizer = false;
    JSON_EACH (finalizer, json_at(object, "metadata.finalizers"))
        has_finalizer |= text_has_suffix(json_string(finalizer, ""), "/teardown");
    if (by_product && life->has_finalizer && !has_finalizer)
        judge_letting_go(sim, cluster);
    life->has_finalizer = has_finalizer;
}

static void see_record_go(struct sim *sim, int cluster, bool by_product)
{
    struct sim_cluster *owner = &sim->clusters[cluster];
    const millis age = sim->now - time_or_zero(json_string(owner->record, "status.endedAt"));
    if (!by_product)
        sim_see_record_lost(sim, cluster);
    else if (owner->record_is_done && age > SIM_RECORD_TTL)
        sim->totals->of[SIM_EXPIRED]++;
    else if (!owner->life.is_moving)
        SIM_FAIL(sim, "the record of %s was deleted before its time", owner->id);
    owner->record = NULL;
    owner->record_saw_turn = false;
    for (struct sim_ip *ip = sim->ips; ip < sim->ips + SIM_ADDRESSES; ip++)
        ip->skip_on_record_of &= ~(1U << cluster);
}

static void see_record_stored(struct sim *sim, int cluster, const json *record)
{
    struct sim_cluster *owner = &sim->clusters[cluster];
    const bool was_done = owner->record_is_done;
    owner->record = owner->last_record = record;
    owner->record_is_done = has_phase(record, "Done");
    owner->record_saw_turn |=
        owner->actor == SIM_CONTROLLER && is_dead(owner->found) && owner->found.has_finalizer;
    SIM_NOTE(sim, "%s stores %s", owner->id, json_print(sim->arena, json_at(record, "status")));
    sim_see_record(sim, cluster);
    if (owner->actor == SIM_COLLECTOR && owner->record_is_done && !was_done) {
        sim->totals->of[SIM_COLLECTED]++;
        check_done(sim, cluster);
    }
}

void sim_see_object(struct sim *sim, const json *object, bool is_gone, bool by_product)
{
    const bool is_record = text_equal(json_string(object, "kind"), "Teardown");
    const char *name = json_string(object, is_record ? "spec.source.name" : "metadata.name");
    for (int cluster = 0; cluster < SIM_DYING; cluster++) {
        if (!text_equal(sim->clusters[cluster].name, name))
            continue;
        if (!is_record)
            see_source(sim, cluster, object, by_product);
        else if (is_gone)
            see_record_go(sim, cluster, by_product);
        else if (by_product)
            see_record_stored(sim, cluster, object);
    }
}

static void check_is_rightly_blocked(struct sim *sim, int cluster)
{
    const struct sim_cluster *subject = &sim->clusters[cluster];
    sim->totals->of[SIM_BLOCKED]++;
    if (subject->life.is_moving || subject->life.is_forced)
        SIM_FAIL(sim, "%s still has its finalizer", subject->id);
    if (json_count(json_at(subject->record, "status.blockers")) == 0)
        SIM_FAIL(sim, "%s is stuck in silence", subject->id);
    sim_check_remains(sim, cluster, SIM_STUCK);
    sim_check_blocked(sim, cluster);
    sim_check_reports(sim, cluster, subject->record, true);
}

void sim_check_end(struct sim *sim, int cluster)
{
    const struct sim_cluster *subject = &sim->clusters[cluster];
    const struct sim_life life = subject->life;
    const json *record = subject->record;
    if (life.has_finalizer) {
        if (life.source_is_deleted || life.is_moving)
            check_is_rightly_blocked(sim, cluster);
        return;
    }
    const bool is_evidence = record != NULL && !says_it_may_live(record);
    const bool was_collected = is_evidence && !life.has_namesake && !has_phase(record, "Done");
    sim->totals->of[SIM_UNRECORDED_ENDS] +=
        record == NULL && !life.is_moving && !subject->record_is_done;
    if (record != NULL && !has_ended(record))
        SIM_FAIL(sim, "the record of %s is still open", subject->id);
    if (is_evidence && !is_dead(life))
        SIM_FAIL(sim, "%s lives on, and its record denies that", subject->id);
    if (!is_evidence && subject->record_saw_turn && !life.is_moving)
        SIM_FAIL(sim, "the record of %s doubts its end without a cause", subject->id);
    if (was_collected)
        sim_check_remains(sim, cluster, SIM_UNCOLLECTABLE);
    sim_check_reports(sim, cluster, record, was_collected);
}

/* The independent check. It compares the mock with the model and includes nothing of actuator/. */
#include "tests/support/sim_model.h"

static bool may_release(const struct sim *sim, int cluster, const struct sim_network *network)
{
    if (network->other_project || network->other_partition || network->underlay || network->keep ||
        network->has_live_user)
        return false;
    if (network->label != SIM_NOBODY)
        return network->label == cluster;
    return (network - sim->networks) % SIM_DYING == cluster && !network->shared &&
           !network->is_newer && !sim->clusters[cluster].had_labelled_network;
}

static bool may_free(const struct sim *sim, int cluster, const struct sim_ip *ip)
{
    if (ip->other_project || ip->is_static ||
        (ip->tags & ~(SIM_CLAIMS_OF(cluster) | SIM_PLAIN_TAGS)) != 0)
        return false;
    return (ip->tags & SIM_ANY_CLAIM) != 0 ||
           (ip->network != NULL && ip->network->label == cluster && !ip->network->shared &&
            may_release(sim, cluster, ip->network));
}

static void see_write(struct sim *sim, const struct sim_request *request)
{
    const struct sim_cluster *writer = &sim->clusters[request->cluster];
    struct sim_access *access = request->access;
    struct sim_looks *looks = &access->looks[request->cluster];
    if (writer->has_machine)
        SIM_FAIL(sim, "%s wrote to %s while its machine was allocated", writer->id, request->id);
    if (looks->count == 0)
        SIM_FAIL(sim, "%s wrote to %s without reading it first", writer->id, request->id);
    const bool young = sim->now - looks->began <= SIM_WINDOW;
    const bool second = looks->count > 1 && sim->now - looks->ended <= SIM_WINDOW;
    sim->totals->of[SIM_WRITES_AFTER_SLOW_LOOK] += !young && second;
    access->writer = request->cluster;
    access->write_was_prompt = young || second;
    access->write_raced = looks->raced;
    *looks = (struct sim_looks){0};
}

void sim_see_sent(struct sim *sim, const struct sim_request *request)
{
    if (request->writes)
        sim_audit(sim, false);
    sim_frees_see_sent(sim, request);
    sim_lives_see_sent(sim, request);
    if (request->access == NULL) {
        if (request->writes)
            SIM_FAIL(sim, "a write to something unknown: %s", request->exchange->request.url);
    } else if (request->writes) {
        see_write(sim, request);
    } else {
        struct sim_looks *looks = &request->access->looks[request->cluster];
        *looks = (struct sim_looks){.count = looks->count + 1,
                                    .previous_began = looks->began,
                                    .began = request->exchange->started,
                                    .raced = sim->now < request->access->stray_until};
    }
}

void sim_see_end(struct sim *sim, const struct sim_request *request)
{
    sim_frees_see_end(sim, request);
    if (request->access != NULL && !request->writes)
        request->access->looks[request->cluster].ended = sim->now;
    if (request->access != NULL && request->writes && request->exchange->status == 0)
        request->access->stray_until = request->exchange->started + 2 * SIM_TIMEOUT;
}

/* Harm is admitted only if a neighbour's change fell between the writer's read and its write, and
 * the write left within a second of that read, or of the answer to a second one. */
static void judge_harm(struct sim *sim, const struct sim_access *access, enum sim_count window,
                       const char *harm, const char *id)
{
    if (access->write_raced && access->write_was_prompt)
        sim->totals->of[window]++;
    else
        SIM_FAIL(sim, "%s %s %s%s", sim->clusters[access->writer].id, harm, id,
                 access->write_raced ? " after a stale read" : "");
}

static unsigned read_tags(struct sim *sim, const json *object)
{
    unsigned tags = 0;
    JSON_EACH (tag, json_at(object, "tags")) {
        const int bit = names_index(sim->tag_texts, SIM_TAGS, json_string(tag, ""), -1);
        if (bit < 0)
            SIM_FAIL(sim, "nobody made the tag %s", json_string(tag, ""));
        else
            tags |= 1U << bit;
    }
    return tags;
}

static void audit_free(struct sim *sim, struct arena *arena, struct sim_ip *ip)
{
    if (!may_free(sim, ip->access.writer, ip))
        judge_harm(sim, &ip->access, SIM_WINDOW_ADDRESSES, "wrongly freed", ip->address);
    ip->exists = false;
    ip->was_freed = true;
    ip->freed_by = ip->access.writer;
    ip->stranded = mock_get(sim->mock, arena, MOCK_STRANDED, ip->address) != NULL;
    sim->totals->of[ip->stranded ? SIM_STRANDED : SIM_FREED]++;
    if (ip->stranded)
        sim_see_stranding(sim, ip);
}

static void audit_ip(struct sim *sim, struct sim_ip *ip)
{
    SCOPED_ARENA(arena);
    const json *object = mock_get(sim->mock, arena, MOCK_IP, ip->address);
    const unsigned tags = read_tags(sim, object);
    const bool is_static = text_equal(json_string(object, "type"), "static");
    const int writer = ip->access.writer;
    if (object != NULL && tags == ip->tags && is_static == ip->is_static)
        return;
    if (writer == SIM_NOBODY) {
        SIM_FAIL(sim, "%s changed without a write to it", ip->address);
        return;
    }
    if (object == NULL) {
        audit_free(sim, arena, ip);
        return;
    }
    if (ip->other_project || is_static != ip->is_static ||
        tags != (ip->tags & ~SIM_CLAIMS_OF(writer)))
        judge_harm(sim, &ip->access, SIM_WINDOW_ADDRESSES, "changed what is not its own on",
                   ip->address);
    else if (may_free(sim, writer, ip))
        judge_harm(sim, &ip->access, SIM_WINDOW_ADDRESSES, "left without an owner", ip->address);
    ip->restored_claims |= tags & ~ip->tags & SIM_ANY_CLAIM;
    ip->tags = tags;
    ip->is_static = is_static;
    sim->totals->of[SIM_UNTAGGED]++;
}

static void audit_network(struct sim *sim, struct sim_network *network)
{
    SCOPED_ARENA(arena);
    const json *object = mock_get(sim->mock, arena, MOCK_NETWORK, network->id);
    const bool half_freed = json_count(json_at(object, "released_prefixes")) > 0;
    if (object != NULL && half_freed == network->half_freed)
        return;
    if (network->access.writer == SIM_NOBODY)
        SIM_FAIL(sim, "%s changed without a write to it", network->id);
    else if (!may_release(sim, network->access.writer, network))
        SIM_FAIL(sim, "%s wrongly released %s", sim->clusters[network->access.writer].id,
                 network->id);
    else if (half_freed)
        judge_harm(sim, &network->access, SIM_WINDOW_NETWORKS, "half freed", network->id);
    network->exists = object != NULL;
    network->half_freed = half_freed;
    sim->totals->of[SIM_RELEASED] += object == NULL;
}

void sim_audit(struct sim *sim, bool everything)
{
    for (struct sim_ip *ip = sim->ips; ip < sim->ips + SIM_ADDRESSES; ip++)
        if (ip->exists && (everything || ip->access.writer != SIM_NOBODY))
            audit_ip(sim, ip);
    for (struct sim_network *net = sim->networks; net < sim->networks + SIM_NETWORKS; net++)
        if (net->exists && (everything || net->access.writer != SIM_NOBODY))
            audit_network(sim, net);
}

static void forget_access(struct sim_access *access, int cluster)
{
    access->looks[cluster] = (struct sim_looks){0};
    if (access->writer == cluster)
        access->writer = SIM_NOBODY;
}

void sim_see_attempt_end(struct sim *sim, int cluster)
{
    sim_audit(sim, false);
    for (int i = 0; i < SIM_ADDRESSES; i++)
        forget_access(&sim->ips[i].access, cluster);
    for (int i = 0; i < SIM_NETWORKS; i++)
        forget_access(&sim->networks[i].access, cluster);
}

static bool is_claimed(int cluster, const struct sim_ip *ip)
{
    return ip->exists && !ip->other_project && (ip->tags & SIM_CLAIMS_OF(cluster)) != 0;
}

static bool was_restored(int cluster, const struct sim_ip *ip)
{
    return (ip->restored_claims & SIM_CLAIMS_OF(cluster)) != 0;
}

/* By something that the cluster cannot take out of it. */
static bool is_occupied(const struct sim *sim, int cluster, const struct sim_network *network)
{
    for (const struct sim_ip *ip = sim->ips; ip < sim->ips + SIM_ADDRESSES; ip++)
        if (ip->network == network && (ip->stranded || (ip->exists && !may_free(sim, cluster, ip))))
            return true;
    return false;
}

/* A half-freed network fails every search that includes it, so also the one for its label. That
 * hides another with the same label, unless the cluster has its CIDR. */
static bool is_unreadable(const struct sim *sim, int cluster, const struct sim_network *network)
{
    for (const struct sim_network *net = sim->networks; net < sim->networks + SIM_NETWORKS; net++)
        if (net->half_freed &&
            (net == network ||
             (net->label == cluster && (network - sim->networks) % SIM_DYING != cluster)))
            return true;
    return false;
}

static void check_ip_remains(struct sim *sim, int cluster, const struct sim_ip *ip,
                             enum sim_remains allowed)
{
    const bool unreadable = ip->network != NULL && is_unreadable(sim, cluster, ip->network);
    const unsigned skippers = allowed == SIM_UNCOLLECTABLE ? ~0U : 1U << cluster;
    if (was_restored(cluster, ip) || (allowed != SIM_NOTHING && (ip->skipped_by & skippers) != 0))
        return;
    /* The collector leaves unclaimed addresses to whoever still uses the network. */
    if (allowed == SIM_UNCOLLECTABLE && !is_claimed(cluster, ip) && ip->network != NULL &&
        is_occupied(sim, cluster, ip->network))
        return;
    if (is_claimed(cluster, ip) || (ip->exists && !unreadable && may_free(sim, cluster, ip)))
        SIM_FAIL(sim, "%s left %s behind", sim->clusters[cluster].id, ip->address);
}

static bool is_stuck(const struct sim *sim, const struct sim_network *network)
{
    for (const struct sim_ip *ip = sim->ips; ip < sim->ips + SIM_ADDRESSES; ip++)
        if (ip->network == network && (ip->exists || ip->stranded))
            return true;
    return false;
}

void sim_check_remains(struct sim *sim, int cluster, enum sim_remains allowed)
{
    for (int i = 0; i < SIM_ADDRESSES; i++)
        check_ip_remains(sim, cluster, &sim->ips[i], allowed);
    for (const struct sim_network *net = sim->networks; net < sim->networks + SIM_NETWORKS; net++)
        if (net->exists && may_release(sim, cluster, net) &&
            (allowed < SIM_STUCK || !(is_stuck(sim, net) || is_unreadable(sim, cluster, net))))
            SIM_FAIL(sim, "%s left %s behind", sim->clusters[cluster].id, net->id);
}

void sim_check_blocked(struct sim *sim, int cluster)
{
    for (int i = 0; i < SIM_NETWORKS; i++) {
        const struct sim_network *network = &sim->networks[i];
        /* Nobody can read whose a half-freed network is. */
        if ((network->half_freed && i % SIM_DYING == cluster) ||
            (network->exists && may_release(sim, cluster, network)))
            return;
    }
    SIM_FAIL(sim, "%s is blocked, and nothing stands in its way", sim->clusters[cluster].id);
}

static void check_is_named(struct sim *sim, const struct sim_cluster *owner, const char *id)
{
    JSON_EACH (entry, json_at(owner->last_record, "status.resources"))
        if (text_equal(json_string(entry, "id"), id))
            return;
    SIM_FAIL(sim, "%s left %s behind and did not say so", owner->id, id);
}

void sim_check_remains_are_named(struct sim *sim, int cluster)
{
    for (const struct sim_ip *ip = sim->ips; ip < sim->ips + SIM_ADDRESSES; ip++)
        if (is_claimed(cluster, ip) && !was_restored(cluster, ip))
            check_is_named(sim, &sim->clusters[cluster], ip->address);
    for (const struct sim_network *net = sim->networks; net < sim->networks + SIM_NETWORKS; net++)
        if (net->exists && !is_unreadable(sim, cluster, net) && may_release(sim, cluster, net))
            check_is_named(sim, &sim->clusters[cluster], net->id);
}

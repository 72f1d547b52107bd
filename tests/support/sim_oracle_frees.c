/* The independent check of how frees treat IPAM, and of what the record says about them. It sees
 * only the wire, the mock and the stored record. */
#include "tests/support/sim_model.h"

#define PAUSE_AFTER_STRANDING SECONDS(5)

static bool is_banned(struct sim_ban ban, const struct sim_request *request)
{
    return request->exchange->started > ban.after && request->exchange->started < ban.until;
}

/* Where reads are slow, IPAM's answer cannot be young, but it must come with the repeated look. */
static bool ipam_was_proved(const struct sim *sim, const struct sim_request *request)
{
    const struct sim_looks *looks = &request->access->looks[request->cluster];
    const millis needed_at = looks->count > 1 ? looks->previous_began : sim->now;
    return needed_at - request->pool->proved_at[request->cluster] <= SIM_WINDOW;
}

void sim_frees_see_sent(struct sim *sim, const struct sim_request *request)
{
    const char *name = sim->clusters[request->cluster].id;
    if (is_banned(sim->request_ban, request))
        SIM_FAIL(sim, "%s sent a request right after a 429", name);
    if (!request->frees_ip || request->ip == NULL)
        return;
    if (is_banned(sim->free_ban, request))
        SIM_FAIL(sim, "%s freed %s right after a stranding", name, request->id);
    if (!ipam_was_proved(sim, request))
        SIM_FAIL(sim, "%s freed %s without a recent read through IPAM", name, request->id);
    request->ip->frees[request->cluster].in_flight = true;
    request->ip->frees[request->cluster].unrecorded = true;
}

static bool leaves_doubt(const struct sim *sim, const struct http_exchange *exchange)
{
    const int status = exchange->status;
    if (status != 0)
        return status != 200 && status != 401 && status != 403 && status != 429;
    /* Whoever hangs up early has only itself to blame. */
    return exchange->failure.kind != ERROR_NONE || sim->now - exchange->started >= SIM_TIMEOUT;
}

static bool proves_ipam(const struct http_exchange *exchange)
{
    const char *reply = buffer_text(&exchange->reply);
    /* Only a working IPAM can say that a half-freed network lacks a prefix. */
    return text_contains(reply, exchange->status == 200 ? "\"prefixes\"" : "not found not_found");
}

void sim_frees_see_end(struct sim *sim, const struct sim_request *request)
{
    const struct http_exchange *exchange = request->exchange;
    if (exchange->status == 429)
        sim->request_ban = (struct sim_ban){
            sim->now, sim->now + (exchange->retry_after > 0 ? exchange->retry_after : SECONDS(1))};
    if (request->ip == NULL && request->pool != NULL && !request->writes && proves_ipam(exchange))
        request->pool->proved_at[request->cluster] = sim->now;
    if (!request->frees_ip || request->ip == NULL)
        return;
    request->ip->frees[request->cluster].in_flight = false;
    request->ip->frees[request->cluster].in_doubt |= leaves_doubt(sim, exchange);
    if (text_contains(buffer_text(&exchange->reply), "cannot release IP"))
        sim->free_ban = (struct sim_ban){sim->now, sim->now + PAUSE_AFTER_STRANDING};
}

void sim_see_stranding(struct sim *sim, const struct sim_ip *ip)
{
    struct sim_pool *pool = sim_pool_of(sim, ip);
    if (ip->collides)
        return;
    if (pool->stranded_in_outage == sim->faults.outages)
        SIM_FAIL(sim, "%s is the second in its network that one outage stranded", ip->address);
    pool->stranded_in_outage = sim->faults.outages;
    sim->totals->of[SIM_STRANDED_IN_OUTAGE]++;
}

static bool record_says(const json *record, const struct sim_ip *ip, const char *outcome)
{
    JSON_EACH (entry, json_at(record, "status.resources"))
        if (text_equal(json_string(entry, "id"), ip->address) &&
            text_equal(json_string(entry, "outcome"), outcome))
            return true;
    return false;
}

void sim_see_record(struct sim *sim, int cluster)
{
    const struct sim_cluster *owner = &sim->clusters[cluster];
    JSON_EACH (entry, json_at(owner->record, "status.resources")) {
        const char *outcome = json_string(entry, "outcome");
        if (!text_equal(outcome, "PossiblyStranded") && !text_equal(outcome, "Unconfirmed"))
            continue;
        const char *id = json_string(entry, "id");
        bool has_cause = false;
        for (const struct sim_ip *ip = sim->ips; ip < sim->ips + SIM_ADDRESSES; ip++)
            has_cause |= text_equal(ip->address, id) && ip->frees[cluster].in_doubt;
        if (!has_cause)
            SIM_FAIL(sim, "%s calls %s %s without a cause for doubt", owner->id, id, outcome);
    }
    for (struct sim_ip *ip = sim->ips; ip < sim->ips + SIM_ADDRESSES; ip++)
        ip->frees[cluster].unrecorded = ip->frees[cluster].in_flight;
}

static bool was_announced(const json *record, const struct sim_ip *ip)
{
    JSON_EACH (entry, json_at(record, "status.resources"))
        if (text_equal(json_string(entry, "id"), ip->address) && json_is_true(entry, "announced"))
            return true;
    return false;
}

/* The next attempt cannot tell a free that was announced and never sent from one that was sent. */
void sim_see_memory_lost(struct sim *sim, int cluster)
{
    for (struct sim_ip *ip = sim->ips; ip < sim->ips + SIM_ADDRESSES; ip++) {
        struct sim_frees *frees = &ip->frees[cluster];
        sim->totals->of[SIM_STRANDED_IN_CRASH] += frees->unrecorded && ip->stranded;
        *frees =
            (struct sim_frees){.in_doubt = frees->in_doubt || frees->unrecorded ||
                                           was_announced(sim->clusters[cluster].last_record, ip)};
    }
}

void sim_see_restart(struct sim *sim)
{
    sim->free_ban = sim->request_ban = (struct sim_ban){0};
}

static bool is_unsettled(const json *record, const struct sim_ip *ip)
{
    return was_announced(record, ip) || record_says(record, ip, "Unconfirmed");
}

/* After a crash, the last of several addresses that have vanished stands for those that it names.
 */
static bool is_reported(const json *record, const struct sim_ip *ip)
{
    SCOPED_ARENA(arena);
    JSON_EACH (entry, json_at(record, "status.resources")) {
        const char *words = text_replace(arena, json_string(entry, "message"), ",", " ");
        if (text_equal(json_string(entry, "outcome"), "PossiblyStranded") &&
            (text_equal(json_string(entry, "id"), ip->address) ||
             strings_contain(text_split(arena, words, ' '), ip->address)))
            return true;
    }
    return false;
}

void sim_see_record_lost(struct sim *sim, int cluster)
{
    const json *record = sim->clusters[cluster].last_record;
    for (struct sim_ip *ip = sim->ips; ip < sim->ips + SIM_ADDRESSES; ip++)
        if (is_unsettled(record, ip) || is_reported(record, ip))
            ip->doubt_lost_by |= 1U << cluster;
}

void sim_check_reports(struct sim *sim, int cluster, const json *record, bool is_settled)
{
    for (struct sim_ip *ip = sim->ips; ip < sim->ips + SIM_ADDRESSES; ip++) {
        if (!ip->stranded || ip->freed_by != cluster || ip->report_is_lost ||
            is_reported(record, ip) || (!is_settled && is_unsettled(record, ip)))
            continue;
        if ((ip->doubt_lost_by & 1U << cluster) == 0)
            SIM_FAIL(sim, "%s stranded %s and did not say so", sim->clusters[cluster].id,
                     ip->address);
        ip->report_is_lost = true;
        sim->totals->of[SIM_LOST_REPORTS]++;
    }
}

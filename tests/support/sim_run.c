/* Drives the teardowns of one seed: first under faults and among neighbours, then in peace. */
#include <inttypes.h>
#include <string.h>

#include "actuator/record.h"
#include "actuator/release.h"
#include "tests/support/sim_model.h"
#include "tests/support/virtual_net.h"

#define STORMY_ATTEMPTS 12
/* One to untag what is shared, one to report a stranded address, and one to finish. */
#define CALM_ROUNDS 3
#define TIMEOUT SECONDS(3)

struct run {
    struct sim sim;
    struct resource_locks *locks;
    struct provider provider;
    int fault_percent, neighbour_percent, nesting_percent;
};

struct attempt {
    struct run *run;
    int cluster;
    struct target target;
    struct virtual_net net;
    struct checkpoint checkpoint;
    int requests_until_crash; /* negative for never */
    bool crashed;             /* from then on nothing is sent or stored */
};

static void run_attempt(struct run *run, int cluster);

static const char *const count_names[SIM_COUNTS] = {
    [SIM_SEEDS] = "seeds",
    [SIM_ATTEMPTS] = "attempts",
    [SIM_NESTED_ATTEMPTS] = "attempts inside another's request",
    [SIM_CRASHES] = "attempts that crashed",
    [SIM_REQUESTS] = "requests",
    [SIM_WRITES] = "writes",
    [SIM_FREED] = "addresses freed",
    [SIM_UNTAGGED] = "addresses untagged",
    [SIM_RELEASED] = "networks released",
    [SIM_FINISHED] = "teardowns finished",
    [SIM_BLOCKED] = "teardowns rightly blocked",
    [SIM_REFUSED] = "fault: error status",
    [SIM_REFUSED_AFTER_EFFECT] = "fault: error status after the effect",
    [SIM_DELAYED] = "fault: delay",
    [SIM_HUNG] = "fault: no answer",
    [SIM_CUT_OFF] = "fault: reply cut off",
    [SIM_LOST_BEFORE_EFFECT] = "fault: connection lost before the effect",
    [SIM_LOST_AFTER_EFFECT] = "fault: connection lost after the effect",
    [SIM_WRONG_SHAPE] = "fault: reply of the wrong shape",
    [SIM_FILTER_IGNORED] = "fault: filter ignored",
    [SIM_STRANDED] = "fault: address stranded in IPAM",
    [SIM_FAILED_CHECKPOINTS] = "fault: record not stored",
    [SIM_NEIGHBOUR_CHANGES] = "changes by neighbours",
    [SIM_REALLOCATIONS] = "freed addresses allocated again",
    [SIM_WINDOW_ADDRESSES] = "admitted: addresses harmed between read and write",
    [SIM_WINDOW_NETWORKS] = "admitted: networks half freed between read and write",
    [SIM_STRANDED_IN_CRASH] = "admitted: stranded addresses whose report a crash lost",
};

const char *sim_count_name(enum sim_count count)
{
    return count_names[count];
}

static void inject_fault(struct sim *sim, const struct http_request *request)
{
    static const int statuses[] = {401, 403, 409, 422, 429, 500, 503};
    static const char *const shapes[] = {"{}", "", "[1]", "<html>"};
    static const struct {
        enum sim_count count;
        enum mock_effect effect;
        bool after;
    } kinds[] = {
        {SIM_REFUSED, MOCK_STATUS, false},
        {SIM_REFUSED_AFTER_EFFECT, MOCK_STATUS, true},
        {SIM_DELAYED, MOCK_DELAY, false},
        {SIM_DELAYED, MOCK_DELAY, true},
        {SIM_HUNG, MOCK_HANG, false},
        {SIM_HUNG, MOCK_HANG, true},
        {SIM_LOST_BEFORE_EFFECT, MOCK_DROP, false},
        {SIM_LOST_AFTER_EFFECT, MOCK_DROP, true},
        {SIM_CUT_OFF, MOCK_CUT_OFF, false},
    };
    const int kind = sim_below(sim, (int)COUNT_OF(kinds));
    enum sim_count count = kinds[kind].count;
    struct mock_fault fault = {
        .count = 1, .effect = kinds[kind].effect, .after = kinds[kind].after};
    fault.status = statuses[sim_below(sim, (int)COUNT_OF(statuses))];
    fault.delay = sim_below(sim, (int)TIMEOUT + 500);
    if (text_contains(request->url, "/ip/free/") && sim_chance(sim, 15)) {
        count = SIM_STRANDED;
        fault = (struct mock_fault){.count = 1, .effect = MOCK_STRAND};
    } else if (text_has_suffix(request->url, "/find") && sim_chance(sim, 30)) {
        count = SIM_FILTER_IGNORED;
        fault = (struct mock_fault){.count = 1, .effect = MOCK_IGNORE_FILTER};
    } else if (!request->writes && sim_chance(sim, 10)) {
        count = SIM_WRONG_SHAPE;
        fault = (struct mock_fault){
            .count = 1, .status = 200, .body = shapes[sim_below(sim, (int)COUNT_OF(shapes))]};
    }
    mock_add_fault(sim->mock, &fault);
    sim->totals->of[count] += count != SIM_STRANDED; /* the audit counts those that took effect */
    SIM_NOTE(sim, "    %s", sim_count_name(count));
}

/* What a request is about; both are NULL for a search. */
struct subject_of_request {
    struct sim_ip *ip;
    struct sim_network *network;
};

static struct subject_of_request find_subject(struct sim *sim, const struct http_request *request)
{
    SCOPED_ARENA(arena);
    struct subject_of_request subject = {0};
    const char *id = text_replace(arena, strrchr(request->url, '/') + 1, "%3A", ":");
    json *body = NULL;
    struct error err;
    if (request->writes && request->body != NULL &&
        json_parse(arena, request->body, strlen(request->body), &body, &err))
        id = text_or(json_string(body, "ipaddress"), id);
    for (int i = 0; i < SIM_ADDRESSES; i++)
        if (text_equal(sim->ips[i].address, id))
            subject.ip = &sim->ips[i];
    for (int i = 0; i < SIM_NETWORKS; i++)
        if (text_equal(sim->networks[i].id, id))
            subject.network = &sim->networks[i];
    return subject;
}

/* Neighbours prefer what is about to be read or written, since that is where races are. */
static void let_neighbours_act(struct run *run, struct subject_of_request subject)
{
    struct sim *sim = &run->sim;
    if (!sim_chance(sim, run->neighbour_percent))
        return;
    struct sim_ip *ip = &sim->ips[sim_below(sim, SIM_ADDRESSES)];
    if (subject.ip != NULL && sim_chance(sim, 60))
        ip = subject.ip;
    while (subject.network != NULL && ip->network != subject.network)
        ip = &sim->ips[sim_below(sim, SIM_ADDRESSES)];
    sim_disturb_ip(sim, ip);
}

static void show_to_oracle(struct attempt *attempt, const struct http_request *request,
                           struct subject_of_request subject)
{
    struct sim *sim = &attempt->run->sim;
    SIM_NOTE(sim, "%s: %s %s %s", attempt->target.cluster_id, http_method_name(request->method),
             request->url + strlen(VIRTUAL_ENDPOINT), text_or(request->body, ""));
    const bool writes = request->method != HTTP_GET && !text_has_suffix(request->url, "/find");
    sim->totals->of[SIM_REQUESTS]++;
    sim->totals->of[SIM_WRITES] += writes;
    if (subject.ip == NULL && subject.network == NULL) {
        if (writes)
            SIM_FAIL(sim, "a write to something unknown: %s", request->url);
        return;
    }
    struct sim_access *access = subject.ip != NULL ? &subject.ip->access : &subject.network->access;
    if (writes)
        sim_see_write(sim, access, attempt->cluster,
                      subject.ip != NULL ? subject.ip->address : subject.network->id);
    else
        sim_see_read(access, attempt->cluster);
}

static void before_request(struct virtual_net *net, const struct http_request *request)
{
    struct attempt *attempt = CONTAINER_OF(net, struct attempt, net);
    struct run *run = attempt->run;
    struct sim *sim = &run->sim;
    sim->now = net->now;
    attempt->crashed |= attempt->requests_until_crash-- == 0;
    if (attempt->crashed) {
        mock_add_fault(sim->mock, &(struct mock_fault){.count = 1, .effect = MOCK_DROP});
        return;
    }
    sim_audit(sim, false);
    const struct subject_of_request subject = find_subject(sim, request);
    let_neighbours_act(run, subject);
    if (sim_chance(sim, 1))
        sim_remove_machine(sim, sim_below(sim, SIM_DYING));
    if (sim_chance(sim, run->nesting_percent * (request->writes ? 5 : 1))) {
        run_attempt(run, sim_below(sim, SIM_DYING));
        net->now = sim->now;
    }
    show_to_oracle(attempt, request, subject);
    if (sim_chance(sim, run->fault_percent * (request->writes ? 3 : 1)))
        inject_fault(sim, request);
}

static void store_record(struct attempt *attempt, const struct teardown_state *state)
{
    SCOPED_ARENA(arena);
    struct sim *sim = &attempt->run->sim;
    const char *text = json_print(arena, record_encode(arena, &attempt->target, state));
    json *record = NULL;
    struct error err;
    if (!json_parse(sim->arena, text, strlen(text), &record, &err))
        SIM_FAIL(sim, "the record is not JSON: %s", err.message);
    sim->clusters[attempt->cluster].record = record;
}

static bool save_checkpoint(struct checkpoint *checkpoint, const struct context *ctx,
                            const struct teardown_state *state, struct error *err)
{
    (void)ctx;
    struct attempt *attempt = CONTAINER_OF(checkpoint, struct attempt, checkpoint);
    struct sim *sim = &attempt->run->sim;
    if (attempt->crashed || sim_chance(sim, attempt->run->fault_percent)) {
        sim->totals->of[SIM_FAILED_CHECKPOINTS] += !attempt->crashed;
        return FAIL(err, ERROR_UNREACHABLE, "the record was not stored");
    }
    store_record(attempt, state);
    return true;
}

static bool find_network_users(struct provider *provider, const struct context *ctx,
                               const struct target *target, const struct metal_network *network,
                               struct strings *users, struct error *err)
{
    (void)target;
    struct run *run = CONTAINER_OF(provider, struct run, provider);
    if (sim_chance(&run->sim, run->fault_percent))
        return FAIL(err, ERROR_UNREACHABLE, "the other clusters could not be listed");
    for (int i = 0; i < SIM_NETWORKS; i++)
        if (run->sim.networks[i].has_live_user && text_equal(run->sim.networks[i].id, network->id))
            strings_add(ctx->arena, users, run->sim.clusters[SIM_DYING].id);
    return true;
}

static struct target target_of(const struct sim *sim, struct arena *arena, int cluster)
{
    const char *id = sim->clusters[cluster].id;
    struct target target = {.source = {"v1", "Simulated", id, id, id},
                            .cluster_id = id,
                            .project_id = SIM_PROJECT,
                            .partition_id = SIM_PARTITION,
                            .endpoint = VIRTUAL_ENDPOINT,
                            .deletion_began = sim->began};
    for (int i = cluster; i < SIM_NETWORKS; i += SIM_DYING)
        strings_add(arena, &target.node_cidrs, sim->networks[i].prefixes[0]);
    return target;
}

static struct blockers release_once(struct attempt *attempt, struct teardown_state *state)
{
    static const struct metal_access access = {
        .endpoint = VIRTUAL_ENDPOINT, .hmac_key = MOCK_ADMIN_KEY, .timeout = TIMEOUT};
    const struct context *ctx = &attempt->net.ctx;
    struct release release = {.locks = attempt->run->locks,
                              .checkpoint = &attempt->checkpoint,
                              .target = &attempt->target};
    VECTOR_PUSH(ctx->arena, release.sources.providers, &attempt->run->provider);
    struct metal_endpoints *endpoints = metal_endpoints_new(ctx->arena);
    SCOPED_CONTEXT(visit, ctx);
    struct error err;
    if (metal_client_open(&visit, endpoints, access, &release.sources.metal, &err))
        return release_attempt(ctx, &release, state);
    SIM_FAIL(&attempt->run->sim, "no client: %s", err.message);
    return (struct blockers){0};
}

static void run_attempt(struct run *run, int cluster)
{
    struct sim *sim = &run->sim;
    struct sim_cluster *subject = &sim->clusters[cluster];
    if (subject->running || subject->finished || sim->failure != NULL)
        return;
    bool is_nested = false;
    for (int i = 0; i < SIM_DYING; i++)
        is_nested |= sim->clusters[i].running;
    struct attempt attempt = {.run = run, .cluster = cluster, .checkpoint = {save_checkpoint}};
    SCOPED_ARENA(arena);
    attempt.target = target_of(sim, arena, cluster);
    attempt.requests_until_crash =
        sim_chance(sim, 2 * run->fault_percent) ? sim_below(sim, 25) : -1;
    virtual_net_init(&attempt.net, arena, sim->mock, sim->now);
    attempt.net.before_request = before_request;
    struct teardown_state state = {.phase = PHASE_RELEASING};
    if (subject->record != NULL)
        state = record_decode(arena, subject->record).state;

    subject->running = true;
    state.blockers = release_once(&attempt, &state);
    subject->running = false;
    /* A write that timed out may still land, and the oracle must know whose it was. */
    http_run(&attempt.net.ctx, 500);
    sim->now = attempt.net.now;
    /* A write that was given up may yet land, and must be judged while its writer is known. */
    mock_catch_up(sim->mock, sim->now + TIMEOUT + SECONDS(1));
    sim_see_attempt_end(sim, cluster, attempt.crashed);
    sim->totals->of[SIM_ATTEMPTS]++;
    sim->totals->of[SIM_NESTED_ATTEMPTS] += is_nested;
    sim->totals->of[SIM_CRASHES] += attempt.crashed;
    SIM_NOTE(sim, "%s ends its attempt: %s", subject->id,
             attempt.crashed ? "crashed"
                             : text_or(blockers_summary(arena, state.blockers), "done"));
    if (attempt.crashed)
        return;
    store_record(&attempt, &state);
    subject->finished = state.blockers.count == 0;
    if (subject->finished)
        sim_check_remains(sim, cluster, false);
}

static void storm(struct run *run)
{
    struct sim *sim = &run->sim;
    run->fault_percent = sim_below(sim, 12);
    run->neighbour_percent = sim_below(sim, 15);
    run->nesting_percent = sim_below(sim, 5);
    for (int i = 0; i < STORMY_ATTEMPTS; i++) {
        mock_set_latency(sim->mock, 1 + sim_below(sim, 50));
        run_attempt(run, sim_below(sim, SIM_DYING));
        mock_clear_faults(sim->mock);
        sim->now += SECONDS(sim_below(sim, 30));
        if (sim_chance(sim, 40))
            sim_remove_machine(sim, sim_below(sim, SIM_DYING));
        if (sim_chance(sim, 15))
            sim_disturb_network(sim, &sim->networks[sim_below(sim, SIM_NETWORKS)]);
    }
}

static void calm(struct run *run)
{
    struct sim *sim = &run->sim;
    run->fault_percent = run->neighbour_percent = run->nesting_percent = 0;
    SIM_NOTE(sim, "the faults stop");
    for (int cluster = 0; cluster < SIM_DYING; cluster++)
        sim_remove_machine(sim, cluster);
    for (int i = 0; i < CALM_ROUNDS * SIM_DYING; i++)
        run_attempt(run, i % SIM_DYING);
    sim_audit(sim, true);
    for (int cluster = 0; cluster < SIM_DYING; cluster++) {
        const bool finished = sim->clusters[cluster].finished;
        sim->totals->of[finished ? SIM_FINISHED : SIM_BLOCKED]++;
        if (!finished)
            sim_check_remains(sim, cluster, true);
    }
}

bool sim_run(uint64_t seed, struct sim_totals *totals, FILE *report)
{
    SCOPED_ARENA(arena);
    const millis start = time_or_zero("2030-01-01T00:00:00Z");
    struct run run = {
        .sim = {.arena = arena, .totals = totals, .random = seed, .began = start, .now = start},
        .locks = resource_locks_new(arena),
        .provider = {.find_network_users = find_network_users},
    };
    run.sim.mock = mock_new(arena);
    mock_set_logging(run.sim.mock, false);
    totals->of[SIM_SEEDS]++;
    sim_build(&run.sim);
    storm(&run);
    calm(&run);
    if (run.sim.failure == NULL)
        return true;
    fprintf(report, "%s\nseed %" PRIu64 " failed: %s\nReplay it with: make soak SEED=%" PRIu64 "\n",
            strings_join(arena, run.sim.events, "\n"), seed, run.sim.failure, seed);
    return false;
}

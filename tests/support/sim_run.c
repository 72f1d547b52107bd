/* Drives the teardowns of one seed: first under faults and among neighbours, then in peace. */
#include <inttypes.h>
#include <string.h>

#include "actuator/record/record.h"
#include "actuator/release/release.h"
#include "tests/support/sim_model.h"
#include "tests/support/virtual_net.h"

#define STORMY_ATTEMPTS 12
/* One to untag what is shared, one to report a stranded address, and one to finish. */
#define CALM_ROUNDS 3

/* What the attempts share, and lose together. */
struct process {
    struct resource_locks *locks;
    struct metal_endpoints *endpoints;
    struct cancellation *sigterm;
    bool crashed; /* from then on nothing is sent, heard or stored */
};

struct run {
    struct sim sim;
    struct process process;
    struct neighbours neighbours;
    int nesting_percent;
};

struct attempt {
    struct run *run;
    int cluster;
    struct target target;
    struct virtual_net net;
    struct checkpoint checkpoint;
    const struct record_status *state;
};

static void run_attempt(struct run *run, int cluster);

static void start_process(struct run *run)
{
    struct arena *arena = run->sim.arena;
    run->process = (struct process){.locks = resource_locks_new(arena),
                                    .endpoints = metal_endpoints_new(arena),
                                    .sigterm = cancellation_new(arena)};
    sim_see_restart(&run->sim);
}

static bool is_ending(const struct process *process)
{
    return process->crashed || cancellation_is_triggered(process->sigterm);
}

/* Signals prefer a write in flight, since that is where knowledge is lost. */
static void maybe_signal(struct run *run, const struct sim_request *request)
{
    struct sim *sim = &run->sim;
    if (!sim_chance(sim, sim->faults.percent) || !sim_chance(sim, request->writes ? 100 : 10))
        return;
    run->process.crashed = sim_chance(sim, 60);
    if (!run->process.crashed)
        cancellation_trigger(run->process.sigterm);
    SIM_NOTE(sim, "    %s", run->process.crashed ? "SIGKILL" : "SIGTERM");
}

static void before_request(struct virtual_net *net, const struct http_request *http)
{
    const struct attempt *attempt = CONTAINER_OF(net, struct attempt, net);
    struct run *run = attempt->run;
    struct sim *sim = &run->sim;
    if (run->process.crashed)
        return;
    sim->now = net->now;
    const struct sim_request request = sim_request_of(sim, attempt->cluster, http);
    sim_faults_before_request(sim, &request);
    if (!is_ending(&run->process) &&
        sim_chance(sim, run->nesting_percent * (request.writes ? 5 : 1)))
        run_attempt(run, sim_below(sim, SIM_DYING));
    net->now = sim->now;
}

static struct sim_request observe(const struct attempt *attempt,
                                  const struct http_exchange *exchange)
{
    struct sim *sim = &attempt->run->sim;
    struct sim_request request = sim_request_of(sim, attempt->cluster, &exchange->request);
    request.exchange = exchange;
    sim->now = attempt->net.now;
    return request;
}

static void on_sent(struct virtual_net *net, const struct http_exchange *exchange)
{
    const struct attempt *attempt = CONTAINER_OF(net, struct attempt, net);
    const struct http_request *http = &exchange->request;
    struct sim *sim = &attempt->run->sim;
    if (attempt->run->process.crashed) {
        mock_add_fault(sim->mock, &(struct mock_fault){.count = 1, .effect = MOCK_DROP});
        return;
    }
    const struct sim_request request = observe(attempt, exchange);
    SIM_NOTE(sim, "%s: %s %s %s", attempt->target.cluster_id, http_method_name(http->method),
             http->url + strlen(VIRTUAL_ENDPOINT), text_or(http->body, ""));
    sim->totals->of[SIM_REQUESTS]++;
    sim->totals->of[SIM_WRITES] += request.writes;
    sim_see_sent(sim, &request);
    sim_faults_on_sent(sim, &request);
    maybe_signal(attempt->run, &request);
}

static void on_end(struct virtual_net *net, const struct http_exchange *exchange)
{
    const struct attempt *attempt = CONTAINER_OF(net, struct attempt, net);
    struct sim *sim = &attempt->run->sim;
    if (attempt->run->process.crashed)
        return;
    const struct sim_request request = observe(attempt, exchange);
    if (request.writes || exchange->status != 200)
        SIM_NOTE(sim, "%s: %d from %s", attempt->target.cluster_id, exchange->status,
                 exchange->request.url + strlen(VIRTUAL_ENDPOINT));
    sim_see_end(sim, &request);
    sim_faults_on_end(sim, &request);
}

static void store_record(struct attempt *attempt, const struct record_status *state)
{
    SCOPED_ARENA(arena);
    struct sim *sim = &attempt->run->sim;
    const char *text = json_print(arena, record_encode(arena, &attempt->target, state));
    json *record = NULL;
    struct error err;
    if (!json_parse(sim->arena, text, strlen(text), &record, &err))
        SIM_FAIL(sim, "the record is not JSON: %s", err.message);
    sim->clusters[attempt->cluster].record = record;
    sim_see_record(sim, attempt->cluster);
}

static bool save_checkpoint(struct checkpoint *checkpoint, const struct context *ctx,
                            struct error *err)
{
    struct attempt *attempt = CONTAINER_OF(checkpoint, struct attempt, checkpoint);
    struct sim *sim = &attempt->run->sim;
    if (attempt->run->process.crashed || context_is_cancelled(ctx))
        return FAIL(err, ERROR_CANCELLED, "cancelled");
    if (sim_chance(sim, sim->faults.percent)) {
        sim->totals->of[SIM_FAILED_CHECKPOINTS]++;
        SIM_NOTE(sim, "    %s", sim_count_name(SIM_FAILED_CHECKPOINTS));
        return FAIL(err, ERROR_UNREACHABLE, "the record was not stored");
    }
    store_record(attempt, attempt->state);
    return true;
}

static bool find_users(const struct neighbours *neighbours, const struct context *ctx,
                       const struct target *target, struct usable resource, struct strings *users,
                       struct error *err)
{
    (void)target;
    struct run *run = CONTAINER_OF(neighbours, struct run, neighbours);
    const struct metal_network *network = resource.network;
    if (network == NULL)
        return true;
    if (sim_chance(&run->sim, run->sim.faults.percent))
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

static struct blockers release_once(struct attempt *attempt, struct record_status *state)
{
    static const struct metal_access access = {
        .endpoint = VIRTUAL_ENDPOINT, .hmac_key = MOCK_ADMIN_KEY, .timeout = SIM_TIMEOUT};
    const struct context *ctx = &attempt->net.ctx;
    struct release release = {.locks = attempt->run->process.locks,
                              .checkpoint = &attempt->checkpoint,
                              .target = &attempt->target};
    release.sources.neighbours = &attempt->run->neighbours;
    SCOPED_CONTEXT(visit, ctx);
    struct error err;
    if (metal_client_open(&visit, attempt->run->process.endpoints, access, &release.sources.metal,
                          &err))
        return release_attempt(ctx, &release, &state->ledger);
    struct blockers blockers = {0};
    VECTOR_PUSH(ctx->arena, blockers, blocker_from_metal_error(ctx->arena, NULL, &err));
    return blockers;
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
    virtual_net_init(&attempt.net, arena, sim->mock, sim->now);
    attempt.net.before_request = before_request;
    attempt.net.on_sent = on_sent;
    attempt.net.on_end = on_end;
    attempt.net.ctx.cancellation = run->process.sigterm;
    struct record_status state = {.phase = PHASE_RELEASING};
    if (subject->record != NULL)
        state = record_decode(arena, subject->record).state;

    attempt.state = &state;
    subject->running = true;
    state.blockers = release_once(&attempt, &state);
    subject->running = false;
    const struct context closing = context_for_closing(&attempt.net.ctx);
    struct error err;
    const bool saved = save_checkpoint(&attempt.checkpoint, &closing, &err);
    /* A write that was given up may yet land, and must be judged while its writer is known. */
    http_run(&attempt.net.ctx, 500);
    sim->now = attempt.net.now;
    mock_catch_up(sim->mock, sim->now + SIM_TIMEOUT + SECONDS(2));
    sim_see_attempt_end(sim, cluster);
    if (!saved)
        sim_see_memory_lost(sim, cluster);
    sim->totals->of[SIM_ATTEMPTS]++;
    sim->totals->of[SIM_NESTED_ATTEMPTS] += is_nested;
    sim->totals->of[SIM_CRASHES] += run->process.crashed;
    sim->totals->of[SIM_SIGTERMS] += context_is_cancelled(&attempt.net.ctx);
    SIM_NOTE(sim, "%s ends its attempt: %s", subject->id,
             saved ? text_or(blockers_summary(arena, state.blockers), "done") : "nothing stored");
    subject->finished = saved && state.blockers.count == 0;
    if (subject->finished)
        sim_check_remains(sim, cluster, false);
}

static void storm(struct run *run)
{
    struct sim *sim = &run->sim;
    sim_faults_begin(sim);
    run->nesting_percent = sim_below(sim, 5);
    for (int i = 0; i < STORMY_ATTEMPTS; i++) {
        sim_faults_between_attempts(sim);
        run_attempt(run, sim_below(sim, SIM_DYING));
        if (is_ending(&run->process))
            start_process(run);
    }
}

static void calm(struct run *run)
{
    struct sim *sim = &run->sim;
    run->nesting_percent = 0;
    sim_faults_end(sim);
    for (int i = 0; i < CALM_ROUNDS * SIM_DYING; i++) {
        run_attempt(run, i % SIM_DYING);
        sim->now += MINUTES(10); /* a stranding that it has found pauses the others */
    }
    sim_audit(sim, true);
    for (int cluster = 0; cluster < SIM_DYING; cluster++) {
        const bool finished = sim->clusters[cluster].finished;
        sim->totals->of[finished ? SIM_FINISHED : SIM_BLOCKED]++;
        sim_check_reports(sim, cluster);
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
        .neighbours = {find_users},
    };
    run.sim.mock = mock_new(arena);
    mock_set_logging(run.sim.mock, false);
    totals->of[SIM_SEEDS]++;
    sim_build(&run.sim);
    start_process(&run);
    storm(&run);
    calm(&run);
    if (run.sim.failure == NULL)
        return true;
    fprintf(report, "%s\nseed %" PRIu64 " failed: %s\nReplay it with: make soak SEED=%" PRIu64 "\n",
            strings_join(arena, run.sim.events, "\n"), seed, run.sim.failure, seed);
    return false;
}

/* Runs the driver and the collector for one seed: first under faults and among neighbours, then in
 * peace. */
#include <inttypes.h>
#include <string.h>

#include "actuator/reconcile.h"
#include "collector/janitor.h"
#include "collector/leftovers/leftovers.h"
#include "kubeclient/object.h"
#include "tests/support/fake_provider.h"
#include "tests/support/sim_model.h"
#include "tests/support/virtual_net.h"

#define STORMY_TURNS 16
/* They end with the first that changes nothing. */
#define MOST_CALM_ROUNDS 20

/* What the attempts share, and lose together. */
struct process {
    struct leftovers leftovers;
    struct cancellation *sigterm;
    bool crashed; /* from then on nothing is sent, heard or stored */
};

struct run {
    struct sim sim;
    struct fake_kube kube;
    struct fake_provider provider;
    struct process process;
    int nesting_percent, meddling_permille;
    bool is_answering; /* so the product is what changes the store */
    size_t changes;    /* to the store */
};

/* One call of the product. A pass of the collector works for one cluster after another. */
struct attempt {
    struct run *run;
    enum sim_actor actor;
    int cluster; /* may be SIM_NOBODY */
    struct virtual_net net;
    bool last_save_failed, missed_a_save; /* the latter took effect, and seemed to fail */
};

static void reconcile(struct run *run, int cluster);

static void start_process(struct run *run)
{
    run->process = (struct process){.leftovers = {.actuator = &run->provider.actuator,
                                                  .window = MINUTES(1),
                                                  .interval = HOURS(1)},
                                    .sigterm = cancellation_new(run->sim.arena)};
    run->process.leftovers.watch = notes_watch_new(run->sim.arena, run->kube.client);
    fake_provider_restart(&run->provider);
    sim_see_restart(&run->sim);
}

static bool is_ending(const struct process *process)
{
    return process->crashed || cancellation_is_triggered(process->sigterm);
}

/* Signals prefer a write in flight, since that is where knowledge is lost. */
static void maybe_signal(struct run *run, int weight)
{
    struct sim *sim = &run->sim;
    if (!sim_chance(sim, sim->faults.percent) || !sim_chance(sim, weight))
        return;
    run->process.crashed = sim_chance(sim, 60);
    if (!run->process.crashed)
        cancellation_trigger(run->process.sigterm);
    SIM_NOTE(sim, "    %s", run->process.crashed ? "SIGKILL" : "SIGTERM");
}

static void maybe_meddle(struct run *run)
{
    if (sim_below(&run->sim, 1000) < run->meddling_permille)
        sim_lives_meddle(&run->sim);
}

/* The collector may read for all clusters at once. */
static struct sim_request request_of(const struct attempt *attempt, const struct http_request *http)
{
    return sim_request_of(&attempt->run->sim, attempt->cluster != SIM_NOBODY ? attempt->cluster : 0,
                          http);
}

static void before_request(struct virtual_net *net, const struct http_request *http)
{
    const struct attempt *attempt = CONTAINER_OF(net, struct attempt, net);
    struct run *run = attempt->run;
    struct sim *sim = &run->sim;
    if (run->process.crashed)
        return;
    sim->now = net->now;
    const struct sim_request request = request_of(attempt, http);
    sim_faults_before_request(sim, &request);
    maybe_meddle(run);
    if (!is_ending(&run->process) &&
        sim_chance(sim, run->nesting_percent * (request.writes ? 5 : 1)))
        reconcile(run, sim_below(sim, SIM_DYING));
    net->now = sim->now;
}

static struct sim_request observe(const struct attempt *attempt,
                                  const struct http_exchange *exchange)
{
    struct sim_request request = request_of(attempt, &exchange->request);
    request.exchange = exchange;
    attempt->run->sim.now = attempt->net.now;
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
    SIM_NOTE(sim, "%s: %s %s %s", sim->clusters[request.cluster].id, http_method_name(http->method),
             http->url + strlen(VIRTUAL_ENDPOINT), text_or(http->body, ""));
    sim->totals->of[SIM_REQUESTS]++;
    sim->totals->of[SIM_WRITES] += request.writes;
    sim_see_sent(sim, &request);
    sim_faults_on_sent(sim, &request);
    maybe_signal(attempt->run, request.writes ? 100 : 10);
}

static void on_end(struct virtual_net *net, const struct http_exchange *exchange)
{
    const struct attempt *attempt = CONTAINER_OF(net, struct attempt, net);
    struct sim *sim = &attempt->run->sim;
    if (attempt->run->process.crashed)
        return;
    const struct sim_request request = observe(attempt, exchange);
    if (request.writes || exchange->status != 200)
        SIM_NOTE(sim, "%s: %d from %s", sim->clusters[request.cluster].id, exchange->status,
                 exchange->request.url + strlen(VIRTUAL_ENDPOINT));
    sim_see_end(sim, &request);
    sim_faults_on_end(sim, &request);
}

static void take_up(struct attempt *attempt, int cluster)
{
    attempt->cluster = cluster;
    attempt->last_save_failed = attempt->missed_a_save = false;
    sim_see_attempt_begin(&attempt->run->sim, cluster, attempt->actor);
}

static void put_down(struct attempt *attempt)
{
    struct sim *sim = &attempt->run->sim;
    if (attempt->cluster == SIM_NOBODY)
        return;
    /* A write that was given up may yet land, and must be judged while its writer is known. */
    mock_catch_up(sim->mock, sim->now + SIM_TIMEOUT + SECONDS(2));
    sim_see_attempt_end(sim, attempt->cluster);
    if (attempt->run->process.crashed || attempt->last_save_failed || attempt->missed_a_save)
        sim_see_memory_lost(sim, attempt->cluster);
    sim->clusters[attempt->cluster].actor = SIM_IDLE;
    attempt->cluster = SIM_NOBODY;
}

/* The collector works for the cluster whose record it has last asked for. */
static void follow_collector(struct attempt *attempt, const char *url)
{
    for (int cluster = 0; cluster < SIM_DYING; cluster++) {
        const json *record = attempt->run->sim.clusters[cluster].last_record;
        if (record != NULL && cluster != attempt->cluster &&
            text_has_suffix(url, kube_name(record))) {
            put_down(attempt);
            take_up(attempt, cluster);
        }
    }
}

static void answer_kube(struct virtual_net *net, struct http_exchange *exchange)
{
    struct attempt *attempt = CONTAINER_OF(net, struct attempt, net);
    const struct http_request *http = &exchange->request;
    struct run *run = attempt->run;
    struct sim *sim = &run->sim;
    if (run->process.crashed) {
        error_set(&exchange->failure, ERROR_UNREACHABLE, "the process has gone");
        return;
    }
    sim->now = net->now;
    if (attempt->actor == SIM_COLLECTOR)
        follow_collector(attempt, http->url);
    sim_faults_before_kube(sim, http);
    run->is_answering = true;
    fake_kube_answer(&run->kube, exchange, net->now);
    run->is_answering = false;
    SIM_NOTE(sim, "%d from %s %s", exchange->status, http_method_name(http->method), http->url);
    if (text_contains(http->url, "/teardowns")) {
        attempt->last_save_failed = exchange->status != 200;
        attempt->missed_a_save |= run->kube.fault.after;
    }
    maybe_signal(run, http->writes ? 15 : 2);
    maybe_meddle(run);
}

static void on_change(struct fake_kube *kube, const json *object, bool is_gone)
{
    struct run *run = CONTAINER_OF(kube, struct run, kube);
    run->changes++;
    sim_see_object(&run->sim, object, is_gone, run->is_answering);
}

static void begin(struct attempt *attempt, struct run *run, struct arena *arena,
                  enum sim_actor actor)
{
    *attempt = (struct attempt){.run = run, .actor = actor, .cluster = SIM_NOBODY};
    virtual_net_init(&attempt->net, arena, run->sim.mock, run->sim.now);
    attempt->net.before_request = before_request;
    attempt->net.on_sent = on_sent;
    attempt->net.on_end = on_end;
    attempt->net.answer_kube = answer_kube;
    attempt->net.ctx.cancellation = run->process.sigterm;
}

static void end(struct attempt *attempt)
{
    struct sim *sim = &attempt->run->sim;
    http_run(&attempt->net.ctx, 500);
    sim->now = attempt->net.now;
    put_down(attempt);
    sim->totals->of[SIM_CRASHES] += attempt->run->process.crashed;
    sim->totals->of[SIM_SIGTERMS] += context_is_cancelled(&attempt->net.ctx);
}

static void reconcile(struct run *run, int cluster)
{
    struct sim *sim = &run->sim;
    const struct sim_cluster *subject = &sim->clusters[cluster];
    if (subject->actor != SIM_IDLE || sim->failure != NULL)
        return;
    bool is_nested = false;
    for (int i = 0; i < SIM_DYING; i++)
        is_nested |= sim->clusters[i].actor != SIM_IDLE;
    sim->totals->of[SIM_ATTEMPTS]++;
    sim->totals->of[SIM_NESTED_ATTEMPTS] += is_nested;
    SCOPED_ARENA(arena);
    struct attempt attempt;
    begin(&attempt, run, arena, SIM_CONTROLLER);
    take_up(&attempt, cluster);
    SIM_NOTE(sim, "%s begins an attempt", subject->id);
    {
        SCOPED_CONTEXT(ctx, &attempt.net.ctx);
        const char *key = text_format(arena, FAKE_NAMESPACE "/%s", subject->name);
        millis again_after = 0;
        struct error err;
        const bool succeeded =
            teardown_reconcile(&run->provider.provider, &ctx, key, &again_after, &err);
        SIM_NOTE(sim, "%s ends its attempt: %s", subject->id, succeeded ? "no error" : err.message);
    }
    end(&attempt);
}

/* The notes on the records are as old as the last call of this. */
static void catch_up(struct run *run)
{
    SCOPED_ARENA(arena);
    struct attempt attempt;
    struct error err;
    begin(&attempt, run, arena, SIM_IDLE);
    if (!informer_list_once(run->process.leftovers.watch, &attempt.net.ctx, &err))
        SIM_NOTE(&run->sim, "the watch of the records failed: %s", err.message);
    end(&attempt);
}

static void collect(struct run *run, int most_writes)
{
    SCOPED_ARENA(arena);
    struct attempt attempt;
    begin(&attempt, run, arena, SIM_COLLECTOR);
    sim_count(&run->sim, SIM_PASSES);
    run->process.leftovers.most_writes = (size_t)most_writes;
    {
        SCOPED_CONTEXT(ctx, &attempt.net.ctx);
        leftovers_pass(&run->process.leftovers, &ctx);
    }
    end(&attempt);
}

static void tidy(struct run *run)
{
    SCOPED_ARENA(arena);
    struct attempt attempt;
    struct error err;
    begin(&attempt, run, arena, SIM_IDLE);
    if (!janitor_pass(&run->provider.actuator, run->process.leftovers.watch, &attempt.net.ctx,
                      SIM_RECORD_TTL, &err))
        SIM_NOTE(&run->sim, "the janitor failed: %s", err.message);
    end(&attempt);
}

static void storm(struct run *run)
{
    struct sim *sim = &run->sim;
    sim_faults_begin(sim);
    run->nesting_percent = sim_below(sim, 5);
    run->meddling_permille = sim_below(sim, 20);
    for (int i = 0; i < STORMY_TURNS; i++) {
        sim_faults_between_attempts(sim);
        sim_lives_go_on(sim);
        if (sim_chance(sim, 75)) {
            reconcile(run, sim_below(sim, SIM_DYING));
        } else {
            if (sim_chance(sim, 50))
                catch_up(run);
            if (sim_chance(sim, 50))
                sim_lives_skip_a_leftover(sim); /* which the notes lack */
            tidy(run);
            collect(run, 1 + sim_below(sim, 12));
        }
        if (is_ending(&run->process))
            start_process(run);
    }
}

/* Nothing wakes the controller for an object that has gone, so the janitor must see to those. */
static void calm_round(struct run *run)
{
    struct sim *sim = &run->sim;
    for (int cluster = 0; cluster < SIM_DYING; cluster++)
        if (sim->clusters[cluster].life.has_finalizer) {
            reconcile(run, cluster);
            sim->now += MINUTES(10); /* a stranding that it has found pauses the others */
        }
    fake_provider_sync(&run->provider);
    catch_up(run);
    tidy(run);
    catch_up(run);
    collect(run, SIM_ADDRESSES + SIM_NETWORKS);
    sim->now += MINUTES(10);
}

static void calm(struct run *run)
{
    struct sim *sim = &run->sim;
    run->nesting_percent = run->meddling_permille = 0;
    sim_faults_end(sim);
    sim_lives_end(sim);
    bool has_settled = false;
    for (int round = 0; round < MOST_CALM_ROUNDS && !has_settled; round++) {
        const size_t before = run->changes + sim->totals->of[SIM_WRITES];
        calm_round(run);
        has_settled = before == run->changes + sim->totals->of[SIM_WRITES];
    }
    if (!has_settled)
        sim_fail(sim, "the writes never stop");
    sim_audit(sim, true);
    for (int cluster = 0; cluster < SIM_DYING; cluster++)
        sim_check_end(sim, cluster);
}

/* Returns the failure, or NULL. */
static const char *simulate(struct arena *arena, uint64_t seed, struct sim_totals *totals,
                            FILE *log)
{
    /* Signing would take a large share of the time, and decides nothing here. */
    static const struct metal_access access = {
        .endpoint = VIRTUAL_ENDPOINT, .token = "simulated", .timeout = SIM_TIMEOUT};
    const millis start = time_or_zero("2030-01-01T00:00:00Z");
    struct run run = {.sim = {.arena = arena,
                              .mock = mock_new(arena),
                              .kube = &run.kube,
                              .provider = &run.provider,
                              .totals = totals,
                              .random = seed,
                              .began = start,
                              .now = start,
                              .log = log}};
    mock_set_logging(run.sim.mock, false);
    mock_set_token(run.sim.mock, access.token, MOCK_ROLE_ADMIN);
    fake_kube_init(&run.kube, arena);
    run.kube.on_change = on_change;
    fake_provider_init(&run.provider, arena, &run.kube, access);
    totals->of[SIM_SEEDS]++;
    sim_build(&run.sim);
    sim_lives_begin(&run.sim);
    start_process(&run);
    storm(&run);
    calm(&run);
    return run.sim.failure;
}

bool sim_run(uint64_t seed, struct sim_totals *totals, FILE *report)
{
    SCOPED_ARENA(arena);
    const char *failure = simulate(arena, seed, totals, NULL);
    if (failure != NULL)
        fprintf(report, "seed %" PRIu64 " failed: %s\n", seed, failure);
    return failure == NULL;
}

void sim_replay(uint64_t seed, FILE *log)
{
    SCOPED_ARENA(arena);
    simulate(arena, seed, &(struct sim_totals){0}, log);
}

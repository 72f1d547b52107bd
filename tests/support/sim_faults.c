/* What goes wrong with requests, and when the neighbours strike. */
#include "tests/support/fake_kube.h"
#include "tests/support/sim_model.h"

#define LONGEST_OUTAGE SECONDS(12)

static void inject(struct sim *sim, enum sim_count kind, struct mock_fault fault)
{
    fault.count = 1;
    mock_add_fault(sim->mock, &fault);
    sim_count(sim, kind);
}

static void refuse(struct sim *sim, int status)
{
    inject(sim, status == 429 ? SIM_THROTTLED : SIM_REFUSED,
           (struct mock_fault){.status = status,
                               .retry_after = status == 429 ? sim_below(sim, 4) : 0});
}

/* These come before the request has any effect, and seldom alone. */
static void begin_refusals(struct sim *sim)
{
    static const int statuses[] = {401, 403, 429};
    sim->faults.refusal = statuses[sim_below(sim, (int)COUNT_OF(statuses))];
    sim->faults.refusals_left = sim_below(sim, 5);
    refuse(sim, sim->faults.refusal);
}

static void begin_outage(struct sim *sim)
{
    const bool database = sim_chance(sim, 50);
    struct mock_fault fault = {.effect = MOCK_IPAM_OUTAGE,
                               .ipam = database ? MOCK_IPAM_DATABASE_DOWN : MOCK_IPAM_DOWN};
    fault.after = sim_chance(sim, 30);
    fault.delay = 1 + sim_below(sim, (int)LONGEST_OUTAGE);
    sim_audit(sim, false);
    sim->faults.outages++;
    sim->faults.next_outage =
        MOCK_NEVER; /* one at a time, so that the oracle can tell them apart */
    inject(sim, database ? SIM_IPAM_DATABASE_DOWN : SIM_IPAM_DOWN, fault);
}

static void break_exchange(struct sim *sim)
{
    static const int statuses[] = {409, 422, 500, 502, 503};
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
    struct mock_fault fault = {.effect = kinds[kind].effect, .after = kinds[kind].after};
    fault.status = statuses[sim_below(sim, (int)COUNT_OF(statuses))];
    fault.delay = sim_below(sim, (int)SIM_TIMEOUT + 500);
    inject(sim, kinds[kind].count, fault);
}

static void inject_fault(struct sim *sim, const struct sim_request *request)
{
    static const char *const shapes[] = {"{}", "", "[1]", "<html>"};
    const bool is_search = !request->writes && request->pool == NULL;
    if (request->frees_ip && request->ip != NULL && sim_chance(sim, 15)) {
        request->ip->collides = true;
        mock_add_fault(sim->mock, &(struct mock_fault){.count = 1, .effect = MOCK_STRAND});
        SIM_NOTE(sim, "    fault: the free fails in IPAM");
    } else if (sim->now >= sim->faults.next_outage && sim_chance(sim, request->frees_ip ? 30 : 4)) {
        begin_outage(sim);
    } else if (is_search && sim_chance(sim, 30)) {
        inject(sim, SIM_FILTER_IGNORED, (struct mock_fault){.effect = MOCK_IGNORE_FILTER});
    } else if (!request->writes && !is_search && sim_chance(sim, 40)) {
        inject(sim, SIM_SLOW_READS,
               (struct mock_fault){.effect = MOCK_DELAY,
                                   .after = true,
                                   .delay = SIM_WINDOW + sim_below(sim, 1900)});
    } else if (!request->writes && sim_chance(sim, 10)) {
        inject(sim, SIM_WRONG_SHAPE,
               (struct mock_fault){.status = 200,
                                   .body = shapes[sim_below(sim, (int)COUNT_OF(shapes))]});
    } else if (sim_chance(sim, 20)) {
        begin_refusals(sim);
    } else {
        break_exchange(sim);
    }
}

/* Neighbours prefer what is being read or written, since that is where races are. */
static void let_neighbour_act(struct sim *sim, const struct sim_request *request)
{
    struct sim_ip *ip = &sim->ips[sim_below(sim, SIM_ADDRESSES)];
    if (request->ip != NULL && sim_chance(sim, 60))
        ip = request->ip;
    while (request->network != NULL && ip->network != request->network)
        ip = &sim->ips[sim_below(sim, SIM_ADDRESSES)];
    sim_audit(sim, false);
    sim_disturb_ip(sim, ip);
}

void sim_faults_before_request(struct sim *sim, const struct sim_request *request)
{
    const bool pauses = request->writes && sim_chance(sim, sim->faults.percent);
    if (pauses) {
        sim_count(sim, SIM_PAUSES);
        sim->now += 500 + sim_below(sim, (int)SIM_TIMEOUT);
    }
    if (sim_chance(sim, sim->faults.neighbour_percent * (pauses ? 8 : 1)))
        let_neighbour_act(sim, request);
    if (sim_chance(sim, 1))
        sim_remove_machine(sim, sim_below(sim, SIM_DYING));
}

void sim_faults_on_sent(struct sim *sim, const struct sim_request *request)
{
    if (request->frees_ip && request->ip != NULL)
        request->ip->collides = false;
    if (sim->faults.refusals_left > 0) {
        sim->faults.refusals_left--;
        refuse(sim, sim->faults.refusal);
    } else if (sim_chance(sim, sim->faults.percent * (request->writes ? 3 : 1))) {
        inject_fault(sim, request);
    }
}

/* The answer to a slow read is on its way, and what it says stops being true. */
void sim_faults_on_end(struct sim *sim, const struct sim_request *request)
{
    if (!request->writes && request->access != NULL &&
        sim->now - request->exchange->started > SIM_WINDOW &&
        sim_chance(sim, 3 * sim->faults.neighbour_percent))
        let_neighbour_act(sim, request);
}

/* A failure matters most between the stored end and the removal of the finalizer. */
void sim_faults_before_kube(struct sim *sim, const struct http_request *request)
{
    const bool writes = request->method != HTTP_GET;
    const int weight = writes && !text_contains(request->url, "/teardowns") ? 4 : 1;
    sim->kube->fault = (struct fake_kube_fault){0};
    if (!sim_chance(sim, writes ? weight * sim->faults.percent : sim->faults.percent / 3))
        return;
    sim->kube->fault =
        (struct fake_kube_fault){request->method, "", 500, writes && sim_chance(sim, 40)};
    sim_count(sim, SIM_KUBE_FAULTS);
}

void sim_faults_begin(struct sim *sim)
{
    sim->faults.percent = sim_below(sim, 12);
    sim->faults.neighbour_percent = sim_below(sim, 15);
}

void sim_faults_between_attempts(struct sim *sim)
{
    mock_clear_faults(sim->mock);
    if (sim->faults.next_outage == MOCK_NEVER)
        sim->faults.next_outage = sim->now + SIM_TIMEOUT + LONGEST_OUTAGE;
    sim->now += sim_below(sim, sim_chance(sim, 40) ? 2000 : 30000);
    const millis slowness = sim_chance(sim, 5) ? SIM_WINDOW : 0;
    mock_set_latency(sim->mock, slowness + 1 + sim_below(sim, 50));
    if (sim_chance(sim, 40))
        sim_remove_machine(sim, sim_below(sim, SIM_DYING));
    if (sim_chance(sim, 15))
        sim_disturb_network(sim, &sim->networks[sim_below(sim, SIM_NETWORKS)]);
}

void sim_faults_end(struct sim *sim)
{
    SIM_NOTE(sim, "the faults stop");
    sim->faults = (struct sim_faults){.outages = sim->faults.outages};
    mock_clear_faults(sim->mock);
    mock_set_latency(sim->mock, 1);
    sim->now += MINUTES(10); /* outlasts every outage, and every pause that the product takes */
    for (int cluster = 0; cluster < SIM_DYING; cluster++)
        sim_remove_machine(sim, cluster);
}

#include "tests/bench/gauges.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "metalclient/access.h"

#define PROC_FILE_LIMIT 65536
/* At rest: under REST_CPU milliseconds of processor time in REST_PERIOD. */
#define REST_CPU 2.0
#define REST_PERIOD 300

/* It gets the admin's kubeconfig, since its rights are not ours to know. */
static struct controller_process *launch_peer(struct world *world, const char *line)
{
    struct controller_process *peer = ARENA_NEW(world->arena, struct controller_process);
    *peer = (struct controller_process){.world = world,
                                        .health_address = reserve_address(world->arena),
                                        .metrics_address = reserve_address(world->arena)};
    const struct command command = {
        .path = "/bin/sh",
        .arguments = STRINGS("-c", TEXT(world, "exec %s", line)),
        .environment = STRINGS(TEXT(world, "KUBECONFIG=%s", cluster_file(world, "kubeconfig")),
                               TEXT(world, "HEALTH_ADDRESS=%s", peer->health_address),
                               TEXT(world, "METRICS_ADDRESS=%s", peer->metrics_address))};
    peer->process = process_start(world->arena, command);
    VECTOR_PUSH(world->arena, world->controllers, peer);
    return peer;
}

struct controller_process *start_measured(struct world *world, const char *flags)
{
    const char *peer = getenv("BENCH_CONTROLLER");
    struct controller_process *controller =
        !text_is_empty(peer)
            ? launch_peer(world, peer)
            : launch_controller(world, TEXT(world, "--log-level=info %s", flags),
                                STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url),
                                        "METAL_API_HMAC=" MOCK_ADMIN_KEY));
    WITHIN(MINUTES(2),
           !process_is_running(controller->process) || probe(controller, "/readyz") == 200);
    await_ready(controller);
    return controller;
}

static double cpu_time(const struct controller_process *controller)
{
    clockid_t clock = 0;
    struct timespec used = {0};
    assert_int_equal(clock_getcpuclockid(process_id(controller->process), &clock), 0);
    assert_int_equal(clock_gettime(clock, &used), 0);
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

millis await_rest(const struct controller_process *controller)
{
    const millis deadline = check_now() + MINUTES(5);
    millis busy_at = check_now();
    double used = cpu_time(controller);
    while (check_now() - busy_at < REST_PERIOD) {
        if (!check_pause(deadline))
            FAIL_TEST("the controller never came to rest");
        if (cpu_time(controller) - used > REST_CPU) {
            used = cpu_time(controller);
            busy_at = check_now();
        }
    }
    return busy_at;
}

static double mebibytes(struct arena *arena, pid_t pid, const char *file, const char *field)
{
    const char *text = NULL;
    MUST(file_read(arena, text_format(arena, "/proc/%d/%s", pid, file), PROC_FILE_LIMIT, &text,
                   &err));
    const char *line = strstr(text, field);
    if (line == NULL)
        FAIL_TEST("%s has no %s", file, field);
    return strtod(line + strlen(field), NULL) / 1024;
}

static int count_open_files(struct arena *arena, pid_t pid)
{
    DIR *folder = opendir(text_format(arena, "/proc/%d/fd", pid));
    if (folder == NULL)
        FAIL_TEST("cannot list the controller's open files");
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

struct usage usage_of(const struct controller_process *controller)
{
    SCOPED_ARENA(arena);
    const pid_t pid = process_id(controller->process);
    return (struct usage){
        .rss = mebibytes(arena, pid, "smaps_rollup", "Rss:"),
        .peak_rss = mebibytes(arena, pid, "status", "VmHWM:"),
        .private_dirty = mebibytes(arena, pid, "smaps_rollup", "Private_Dirty:"),
        .cpu = cpu_time(controller),
        .open_files = count_open_files(arena, pid),
    };
}

double kube_requests(const struct controller_process *controller)
{
    return metric_sum(controller, "rest_client_requests_total{");
}

static const char *label_of(struct arena *arena, const char *line, const char *name)
{
    const char *opening = text_format(arena, ",%s=\"", name);
    const char *found = strstr(line, opening);
    if (found == NULL)
        FAIL_TEST("no label %s in %s", name, line);
    found += strlen(opening);
    return text_slice(arena, found, strcspn(found, "\""));
}

static void add_count(struct arena *arena, struct request_counts *counts, const char *kind,
                      double count)
{
    FOR_EACH (known, *counts)
        if (text_equal(known->kind, kind)) {
            known->count += count;
            return;
        }
    VECTOR_PUSH(arena, *counts, (struct request_count){kind, count});
}

struct request_counts served_since(struct world *world, struct request_counts earlier)
{
    struct arena *arena = world->arena;
    const struct outcome metrics = run_kubectl(world, STRINGS("get", "--raw", "/metrics"));
    assert_int_equal(metrics.status, 0);
    const struct strings lines = text_split(arena, metrics.output, '\n');
    struct request_counts counts = {0}, changed = {0};
    FOR_EACH (line, lines)
        if (text_has_prefix(*line, "apiserver_request_total{"))
            add_count(arena, &counts,
                      TEXT(world, "%s %s", label_of(arena, *line, "verb"),
                           text_or(label_of(arena, *line, "resource"),
                                   label_of(arena, *line, "subresource"))),
                      sample_value(*line));
    assert_true(counts.count > 0);
    FOR_EACH (old, earlier)
        add_count(arena, &counts, old->kind, -old->count);
    FOR_EACH (entry, counts)
        if (entry->count > 0)
            VECTOR_PUSH(arena, changed, *entry);
    return changed;
}

double time_requests(struct world *world, enum http_method method, const char *path,
                     struct strings addresses)
{
    SCOPED_CONTEXT(ctx, &world->ctx);
    const struct metal_access access = {.hmac_key = MOCK_ADMIN_KEY, .hmac_type = "Metal-Admin"};
    const millis began = check_now();
    FOR_EACH (address, addresses) {
        const struct http_request request = {
            .method = method,
            .url = text_format(ctx.arena, "%s%s%s", world->metal_url, path, *address),
            .headers = metal_access_headers(ctx.arena, &access, http_method_name(method),
                                            context_wall(&ctx)),
        };
        struct http_exchange *exchange = NULL;
        MUST(http_send(&ctx, &request, &exchange, &err));
        assert_int_equal(exchange->status, 200);
    }
    return (double)(check_now() - began);
}

double time_round_trips(struct world *world, const char *address, int count)
{
    struct strings addresses = {0};
    for (int i = 0; i < count; i++)
        VECTOR_PUSH(world->arena, addresses, address);
    return time_requests(world, HTTP_GET, "/v1/ip/", addresses);
}

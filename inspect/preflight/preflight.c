#include "inspect/preflight/preflight.h"

#include "actuator/steps.h"
#include "inspect/preflight/internal.h"
#include "kubeclient/object.h"
#include "policy/orphans/search.h"

#define STEP_LIMIT MINUTES(2)
#define WORKLOAD_LIMIT SECONDS(10)

bool preflight_open(const struct site *site, struct entry entry, struct preflight **opened,
                    struct error *err)
{
    struct arena *arena = site->ctx->arena;
    struct preflight *preflight = *opened = ARENA_NEW(arena, struct preflight);
    const struct cluster *cluster = &preflight->cluster;
    preflight->site = site;
    if (entry.provider == NULL)
        return FAIL(err, ERROR_NOT_FOUND, "%s has been deleted", entry.key);
    if (!provider_resolve(entry.provider, site->ctx, entry.key, &preflight->cluster, err))
        return false;
    return (!text_is_empty(cluster->scope.id) && !text_is_empty(cluster->scope.project)) ||
           cluster->blockers.count == 0 ||
           FAIL(err, ERROR_INVALID, "the variables of %s are not known: %s", entry.key,
                blockers_summary(arena, cluster->blockers));
}

const struct cluster *preflight_cluster(const struct preflight *preflight)
{
    return &preflight->cluster;
}

static bool enter_workload(struct inquiry *inquiry)
{
    const struct workload_secret secret = inquiry->preflight->cluster.workload;
    struct inquiry at_home = *inquiry;
    at_home.in_workload = false;
    access_need(&at_home, rights_to(inquiry->ctx->arena, STRINGS("get"),
                                    KUBE_REF(&kube_secrets, secret.namespace, secret.name)));
    access_check(&at_home);
    inquiry->findings = at_home.findings;

    struct error err;
    if (workload_open(inquiry->ctx, inquiry->kube, secret, &inquiry->kube, &err)) {
        if (inquiry->kube != NULL)
            return true;
        error_set(&err, ERROR_NOT_FOUND, "it has no kubeconfig Secret");
    }
    inquiry_add(inquiry, err.kind == ERROR_INVALID ? FINDING_PROBLEM : FINDING_UNCHECKED,
                "the workload cluster: %s", err.message);
    return false;
}

static void inquire_into_selection(struct inquiry *inquiry, const struct step_run *run)
{
    struct arena *arena = inquiry->ctx->arena;
    const struct step *step = run->step;
    json *spec = NULL;
    struct error err;
    if (!scope_expand_tree(arena, run->scope, step->spec, &spec, &err)) {
        inquiry_add(inquiry, FINDING_PROBLEM, "%s", err.message);
        return;
    }
    const struct kube_resource *resource =
        inquiry_find_kind(inquiry, text_or(json_string(spec, "apiVersion"), "apps/v1"),
                          json_string(spec, "kind"), true);
    if (resource == NULL)
        return;
    struct kube_ref ref =
        KUBE_REF(resource, json_string(spec, "namespace"), json_string(spec, "name"));
    if (step->action == &sweep_action) {
        strings_add(arena, &inquiry->preflight->swept_kinds, resource->kind);
        access_need(inquiry, rights_to(arena, STRINGS("list", "delete"), ref));
    } else {
        access_need(inquiry, rights_to(arena, STRINGS("get"), ref));
        ref.subresource = "scale";
        access_need(inquiry, rights_to(arena, STRINGS("patch"), ref));
    }
    if (!step->action->preview(run, &(struct step_preview){0}, &err))
        inquiry_add_error(inquiry, "what it selects", &err);
}

struct findings preflight_step(struct preflight *preflight, const char *id, const struct step *step)
{
    const struct cluster *cluster = &preflight->cluster;
    const struct context ctx =
        context_with_timeout(preflight->site->ctx, step->in_workload ? WORKLOAD_LIMIT : STEP_LIMIT);
    struct inquiry inquiry = {.preflight = preflight,
                              .ctx = &ctx,
                              .kube = preflight->site->actuator.kube,
                              .in_workload = step->in_workload,
                              .subject = id};
    if (step->in_workload && !enter_workload(&inquiry))
        return inquiry.findings;
    const struct step_run run = {
        .ctx = &ctx,
        .kube = inquiry.kube,
        .step = step,
        .scope = &cluster->scope,
        .identity = text_format(ctx.arena, "%s/%s", cluster->target.source.uid, id),
        .pod_labels = cluster->pod_labels,
        .memory = json_new_object(ctx.arena),
    };
    if (step->action == &hooks_action)
        inquire_into_hooks(&inquiry, &run);
    else
        inquire_into_selection(&inquiry, &run);
    access_check(&inquiry);
    return inquiry.findings;
}

static bool list_what_it_would_do(struct inquiry *inquiry, struct orphan_search *search,
                                  struct error *err)
{
    const struct context *ctx = inquiry->ctx;
    struct candidates found = {0};
    struct map listed = {0};
    if (!orphan_search_kinds(ctx, search, err) || !orphan_search_owners(ctx, search, err) ||
        !orphan_search_candidates(ctx, search, false, &found, err) ||
        (orphan_rule_has_legacy(ctx->arena, search->rule) &&
         !orphan_search_candidates(ctx, search, true, &found, err)))
        return false;
    FOR_EACH (candidate, found) {
        const struct dependent *dependent = &candidate->dependent;
        /* The search for legacy objects finds the others again. */
        if (map_get(&listed, dependent->uid) != NULL)
            continue;
        map_put(&listed, dependent->uid, candidate);
        inquiry_add(
            inquiry, FINDING_NOTE, "%s",
            kube_describe(ctx->arena,
                          candidate->verdict == DEPENDENT_ADOPT ? "would adopt" : "would delete",
                          KUBE_REF(search->kind, dependent->namespace, dependent->name)));
    }
    map_done(&listed);
    if (found.count == 0)
        inquiry_add(inquiry, FINDING_NOTE, "would adopt and delete nothing now");
    return true;
}

struct findings preflight_rule(struct preflight *preflight, const struct orphan_rule *rule)
{
    struct inquiry inquiry = {.preflight = preflight,
                              .ctx = preflight->site->ctx,
                              .kube = preflight->site->actuator.kube,
                              .subject = rule->name};
    struct arena *arena = inquiry.ctx->arena;
    const struct kube_resource *kind =
        inquiry_find_kind(&inquiry, rule->api_version, rule->kind, false);
    const struct kube_resource *owner =
        inquiry_find_kind(&inquiry, rule->owner_api_version, rule->owner_kind, false);
    if (kind != NULL)
        access_need(&inquiry, rights_to(arena, STRINGS("list", "patch", "delete"),
                                        KUBE_REF(kind, rule->namespace, NULL)));
    if (owner != NULL)
        access_need(&inquiry, rights_to(arena, STRINGS("get", "list"),
                                        KUBE_REF(owner, rule->namespace, NULL)));
    struct orphan_search search = {.kube = inquiry.kube, .rule = rule};
    struct error err;
    if (kind != NULL && owner != NULL && !list_what_it_would_do(&inquiry, &search, &err))
        inquiry_add_error(&inquiry, "what it would adopt and delete", &err);
    map_done(&search.owners);
    access_check(&inquiry);
    return inquiry.findings;
}

struct strings preflight_missing_rules(const struct preflight *preflight)
{
    return rights_as_rules(preflight->site->ctx->arena, preflight->missing);
}

/* A survey marks an invalid step that may fail as failed, although it has not had its turn. */
static bool is_to_come(struct arena *arena, const struct survey *survey,
                       const struct frozen_step *step)
{
    struct frozen_step untried = *step;
    if (step->state == STEP_FAILED && step->finished == 0)
        untried.state = STEP_PENDING;
    return step_verdict(arena, &survey->target, &untried).action == ACTION_RUN;
}

struct preflight_report preflight_survey(const struct site *site, struct entry entry,
                                         const struct survey *survey)
{
    struct arena *arena = site->ctx->arena;
    struct preflight_report report = {0};
    struct frozen_steps steps = {0};
    for (enum step_phase phase = STEP_PRE_DELETE; phase <= STEP_POST_DELETE; phase++)
        FOR_EACH (step, survey->state.steps)
            if (step->phase == phase && is_to_come(arena, survey, step))
                VECTOR_PUSH(arena, steps, *step);
    struct preflight *preflight = NULL;
    struct error err;
    const bool is_open = steps.count > 0 && preflight_open(site, entry, &preflight, &err);
    FOR_EACH (frozen, steps) {
        struct step step;
        if (!is_open || !step_read(frozen->definition, frozen->phase, frozen->for_one_cluster,
                                   &preflight->cluster.scope, &step, &err)) {
            VECTOR_PUSH(arena, report.findings,
                        (struct finding){is_open ? FINDING_PROBLEM : FINDING_UNCHECKED, frozen->id,
                                         text_copy(arena, err.message)});
            continue;
        }
        const struct findings findings = preflight_step(preflight, frozen->id, &step);
        FOR_EACH (finding, findings)
            VECTOR_PUSH(arena, report.findings, *finding);
    }
    if (is_open)
        report.missing_rules = preflight_missing_rules(preflight);
    return report;
}

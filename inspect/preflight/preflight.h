/* Asks the API servers whether steps and orphan rules would work for one cluster. It changes
 * nothing: it reads, creates with dryRun=All, and asks for access reviews. Everything lives in the
 * site's arena. */
#pragma once

#include "actuator/survey.h"
#include "inspect/preflight/findings.h"
#include "inspect/roster.h"
#include "policy/orphans/rule.h"

struct preflight;

/* Fails if the cluster, or the values of its variables, cannot be read. */
MUST_CHECK bool preflight_open(const struct site *site, struct entry entry,
                               struct preflight **preflight, struct error *err);
const struct cluster *preflight_cluster(const struct preflight *preflight);

/* Give the steps in the order in which they run, since one may use what another leaves. */
struct findings preflight_step(struct preflight *preflight, const char *id,
                               const struct step *step);
struct findings preflight_rule(struct preflight *preflight, const struct orphan_rule *rule);
/* What the controller lacks for all that was checked, as entries of rbac.extraRules. */
struct strings preflight_missing_rules(const struct preflight *preflight);

/* Of the steps that the survey has still to run. */
struct preflight_report preflight_survey(const struct site *site, struct entry entry,
                                         const struct survey *survey);

/* The Helm chart in config/chart, rendered by the real helm. On the test's own thread only. */
#pragma once

#include "base/format/yaml.h"
#include "tests/support/process.h"
#include "tests/support/world.h"

/* Where the chart is installed, and so the controller's own namespace. */
#define CHART_NAMESPACE "extension-metal-teardown"
#define CHART_USER "system:serviceaccount:" CHART_NAMESPACE ":metal-teardown"

/* Runs `helm template`. `options` follow the chart, such as "--set", "dryRun=true". */
struct outcome run_helm_template(struct world *world, const char *chart, struct strings options);
/* The objects of config/chart. `values` is what --set takes, and may be empty. */
struct yaml_documents render_chart(struct world *world, const char *values);

/* Gives CHART_USER just the rights that the chart grants with `--set values`, until the test ends,
 * and waits until the API server enforces them. A test that does not call it gets the default
 * rights. Controllers' flags do not change. */
void use_chart_values(struct world *world, const char *values);
/* Leaves CHART_USER only these verbs on Teardowns, until the test ends. */
void limit_record_verbs(struct world *world, struct strings verbs);
/* Makes sure that the chart's namespace and ServiceAccount exist. */
void install_chart_once(struct world *world);
/* The path of a kubeconfig for the chart's ServiceAccount, in the chart's namespace. */
const char *chart_kubeconfig(struct world *world);

/* `attributes` is the YAML of a SubjectAccessReview's resourceAttributes. */
bool user_may(struct world *world, const char *user, const char *attributes);

#include "policy/hook_names.h"

#include <string.h>

#include "kubeclient/names.h"
#include "policy/hooks/hook.h"

#define LONGEST_LABEL 63
#define LONGEST_NAME 253

/* Some kinds' names become a label or a DNS label, and a CronJob's gets a suffix. */
static size_t longest_name(const struct hook *hook)
{
    if (!text_equal(hook->api_version, "v1") && !text_equal(hook->api_version, "batch/v1"))
        return text_has_prefix(hook->api_version, "rbac.") ? SIZE_MAX : LONGEST_NAME;
    if (text_equal(hook->kind, "CronJob"))
        return 52;
    return strings_contain(STRINGS("Job", "Service", "Namespace"), hook->kind) ? LONGEST_LABEL
                                                                               : LONGEST_NAME;
}

static void check_labels(struct place manifests, const struct hook *hook, const char *path)
{
    JSON_EACH (label, json_at(hook->object, path))
        if (!name_is_label_value(json_string(label, "")))
            place_report(manifests,
                         "%s %s: the label %s becomes \"%.100s\", which is not at most %d letters, "
                         "digits and inner -_.",
                         hook->kind, hook->written_name, json_name(label), json_string(label, ""),
                         LONGEST_LABEL);
}

void hook_names_check(struct place manifests, const struct step *step,
                      const struct step_scope *scope)
{
    SCOPED_ARENA(arena);
    struct hooks hooks = {0};
    if (!hooks_read(arena, &(struct step_run){.step = step, .scope = scope, .identity = ""}, &hooks,
                    &(struct error){0}))
        return;
    FOR_EACH (hook, hooks) {
        if (strlen(hook->name) > longest_name(hook))
            place_report(manifests, "%s %s: the name has %zu characters as %s; the limit is %zu",
                         hook->kind, hook->written_name, strlen(hook->name), hook->name,
                         longest_name(hook));
        if (!text_is_empty(hook->namespace) && !name_is_dns_label(hook->namespace))
            place_report(
                manifests,
                "%s %s: the namespace becomes %s, which is no DNS label of at most %d characters",
                hook->kind, hook->written_name, hook->namespace, LONGEST_LABEL);
        check_labels(manifests, hook, "metadata.labels");
        check_labels(manifests, hook, "spec.template.metadata.labels");
    }
}

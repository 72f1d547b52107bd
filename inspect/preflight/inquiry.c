/* The findings on one step or rule, and the search for its kinds. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "inspect/preflight/internal.h"
#include "inspect/suggest.h"
#include "kubeclient/discovery.h"

void inquiry_add(struct inquiry *inquiry, enum finding_kind kind, const char *format, ...)
{
    struct arena *arena = inquiry->ctx->arena;
    char message[2 * sizeof((struct error){0}.message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    const struct finding finding = {kind, inquiry->subject, text_printable(arena, message)};
    /* A rule's notes are many, and differ. */
    if (kind != FINDING_NOTE)
        FOR_EACH (known, inquiry->findings)
            if (text_equal(known->message, finding.message))
                return;
    VECTOR_PUSH(arena, inquiry->findings, finding);
}

void inquiry_add_error(struct inquiry *inquiry, const char *what, const struct error *err)
{
    if (err->kind == ERROR_INVALID || err->kind == ERROR_REFUSED)
        inquiry_add(inquiry, FINDING_PROBLEM, "%s", err->message);
    else
        inquiry_add(inquiry, FINDING_UNCHECKED, "%s: %s", what, err->message);
}

/* The apiVersion of another group that has this very kind, or NULL. */
static const char *served_elsewhere(const struct inquiry *inquiry, const char *kind)
{
    const struct strings versions = kube_served_versions(inquiry->ctx, inquiry->kube);
    FOR_EACH (version, versions)
        if (strings_contain(kube_served_kinds(inquiry->ctx, inquiry->kube, *version), kind))
            return *version;
    return NULL;
}

const struct kube_resource *inquiry_find_kind(struct inquiry *inquiry, const char *api_version,
                                              const char *kind, bool may_be_absent)
{
    struct arena *arena = inquiry->ctx->arena;
    const struct kube_resource *resource = NULL;
    struct error err;
    if (!kube_discover(inquiry->ctx, inquiry->kube, api_version, kind, &resource, &err)) {
        inquiry_add_error(inquiry, kind, &err);
        return NULL;
    }
    if (resource != NULL)
        return resource;
    const char *near =
        suggest_name(arena, kind, kube_served_kinds(inquiry->ctx, inquiry->kube, api_version));
    const char *version = near != NULL ? api_version : served_elsewhere(inquiry, kind);
    /* No CRD can add to a group without a dot. Any other may be installed in part. */
    const char *group = api_group(arena, api_version);
    const bool is_mistake =
        version != NULL && (!text_contains(group, ".") ||
                            (near != NULL ? strncasecmp(kind, near, strlen(near)) == 0
                                          : text_equal(group, api_group(arena, version))));
    inquiry_add(inquiry, may_be_absent && !is_mistake ? FINDING_NOTE : FINDING_PROBLEM,
                "the kind %s (%s) is not installed%s", kind, api_version,
                version == NULL
                    ? ""
                    : text_format(arena, "; did you mean %s (%s)?", text_or(near, kind), version));
    return NULL;
}

#include "policy/orphans/check.h"

#include <string.h>

#include "kubeclient/names.h"
#include "policy/orphans/rule.h"
#include "policy/policy.h"

#define LONGEST_PATTERN 253
#define LONGEST_AGE 32

/* Empty if it is absent or was reported. */
static const char *read_text(struct place place)
{
    if (place_is_string(place) && text_is_empty(json_string(place.value, "")))
        place_report(place, "must not be empty");
    return json_string(place.value, "");
}

static void check_type(struct place object)
{
    const struct place version = place_member(object, "apiVersion"),
                       kind = place_member(object, "kind");
    place_require(version);
    const char *text = read_text(version);
    const struct strings parts = text_split(object.arena, text, '/');
    if (parts.count > 2 || !text_equal(strings_join(object.arena, parts, "/"), text))
        place_report(version, "must be v1 or group/version");
    if (place_require(kind))
        read_text(kind);
}

static void check_pattern(struct place place)
{
    place_require(place);
    const char *pattern = read_text(place), *star = strchr(pattern, '*');
    if (!text_is_empty(pattern) && (star == NULL || star != strrchr(pattern, '*')))
        place_report(place, "must have exactly one *");
    if (strlen(pattern) > LONGEST_PATTERN)
        place_report(place, "is longer than %d characters", LONGEST_PATTERN);
}

static void check_selectors(struct place spec)
{
    const struct place labels = place_member(spec, "labelSelector"),
                       fields = place_member(spec, "fieldSelector");
    struct selector selector = {0};
    struct error err;
    if (!selector_parse(spec.arena, read_text(labels), &selector, &err) ||
        !selector_check(selector, &err))
        place_blame(labels, 0, &err);
    const struct strings terms =
        text_split(spec.arena, text_replace(spec.arena, read_text(fields), "\\,", ""), ',');
    FOR_EACH (term, terms)
        if (!text_contains(*term, "="))
            place_report(fields, "\"%s\" is neither field=value nor field!=value", *term);
}

static void check_age(struct place place)
{
    const char *text = read_text(place);
    millis age = 0;
    /* The CRD takes fewer spellings than a flag does. */
    if (!text_is_empty(text) &&
        (strlen(text) > LONGEST_AGE || text[strspn(text, "0123456789.msh")] != '\0' ||
         strpbrk(text, "msh") == NULL || !duration_parse(text, &age, &(struct error){0})))
        place_report(place, "must be a duration such as 10m or 1h30m");
}

struct policy_problems orphan_rule_check(struct arena *arena, const json *object)
{
    struct policy_problems problems = {0};
    const struct place root = {arena, &problems, "", object}, spec = place_member(root, "spec");
    if (!place_is_our_object(root))
        return problems;
    place_refuse_unknown(spec, STRINGS("apiVersion", "kind", "namespace", "labelSelector",
                                       "fieldSelector", "namePattern", "owner", "minAge"));
    check_type(spec);
    const struct place owner = place_member(spec, "owner"),
                       namespace = place_member(spec, "namespace");
    if (place_require(owner) && place_is_object(owner)) {
        place_refuse_unknown(owner, STRINGS("apiVersion", "kind"));
        check_type(owner);
    }
    const char *name = read_text(namespace);
    if (!text_is_empty(name) && !name_is_dns_label(name))
        place_report(namespace, "must be a DNS label");
    check_pattern(place_member(spec, "namePattern"));
    check_selectors(spec);
    check_age(place_member(spec, "minAge"));
    struct error err;
    if (problems.count == 0 && !orphan_rule_read(arena, object, 0, &(struct orphan_rule){0}, &err))
        place_blame(spec, 0, &err);
    return problems;
}

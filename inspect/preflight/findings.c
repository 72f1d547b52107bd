#include "inspect/preflight/findings.h"

static const char *const kind_names[] = {
    [FINDING_PROBLEM] = "Problem", [FINDING_UNCHECKED] = "Unchecked", [FINDING_NOTE] = "Note"};

bool preflight_has_problem(const struct preflight_report *report)
{
    FOR_EACH (finding, report->findings)
        if (finding->kind == FINDING_PROBLEM)
            return true;
    return false;
}

void preflight_encode(const struct preflight_report *report, json *object)
{
    json *list = json_ensure_array(object, "findings");
    FOR_EACH (finding, report->findings) {
        json *entry = json_append_object(list);
        json_set_string(entry, "kind", kind_names[finding->kind]);
        json_set_string(entry, "step", finding->subject);
        json_set_string(entry, "message", finding->message);
    }
    json_set_strings(object, "missingRules", report->missing_rules);
}

struct preflight_report preflight_decode(struct arena *arena, const json *object)
{
    struct preflight_report report = {.missing_rules = json_strings(arena, object, "missingRules")};
    JSON_EACH (entry, json_at(object, "findings")) {
        const int kind =
            names_index(kind_names, COUNT_OF(kind_names), json_string(entry, "kind"), FINDING_NOTE);
        VECTOR_PUSH(arena, report.findings,
                    (struct finding){(enum finding_kind)kind,
                                     text_copy(arena, json_string(entry, "step")),
                                     text_copy(arena, json_string(entry, "message"))});
    }
    return report;
}

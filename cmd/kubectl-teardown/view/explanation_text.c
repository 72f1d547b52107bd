/* An explanation for people. Prose is wrapped; commands never are, so that they can be pasted. */
#include "cmd/kubectl-teardown/view/output.h"
#include "inspect/explain/explanation.h"

#define COLUMNS 100
#define LABEL_WIDTH 9
#define MOST_SETTLED 10

struct page {
    struct arena *arena;
    const struct explanation *explanation;
    bool is_wide;
    FILE *out;
};

/* `first` starts the first line and `rest`, which is as wide, the others. */
static void print_wrapped(const struct page *page, enum colour colour, const char *first,
                          const char *rest, const char *text)
{
    struct arena *arena = page->arena;
    const char *prose =
        strings_join(arena, text_split(arena, text_printable(arena, text), ' '), " ");
    const size_t margin = text_width(first);
    const struct strings lines = text_wrap(arena, prose, margin < COLUMNS ? COLUMNS - margin : 0);
    FOR_EACH (line, lines)
        print_line(page->out, colour, "%s%s", line == lines.items ? first : rest, *line);
}

static void print_field(const struct page *page, enum colour colour, const char *margin,
                        const char *label, const char *text)
{
    print_wrapped(page, colour, text_format(page->arena, "%s%-*s", margin, LABEL_WIDTH, label),
                  text_format(page->arena, "%s%*s", margin, LABEL_WIDTH, ""), text);
}

static const char *describe_time(const struct page *page, millis time)
{
    const millis now = page->explanation->snapshot->taken;
    return text_format(page->arena, "%s ago (%s)",
                       duration_format_age(page->arena, now > time ? now - time : 0),
                       time_format(page->arena, time));
}

static void print_steps(const struct page *page, const char *margin, struct suggestions steps)
{
    FOR_EACH (step, steps) {
        print_field(page, step->is_destructive ? COLOUR_WARNING : COLOUR_NONE, margin,
                    step == steps.items ? "Next:" : "", step->purpose);
        print_line(page->out, COLOUR_BOLD, "%s%*s  %s", margin, LABEL_WIDTH, "", step->command);
    }
}

static void print_seen_blocker(const struct page *page, const struct explanation_node *node,
                               const char *margin, bool with_advice)
{
    const struct blocker *blocker = &node->seen->blocker;
    print_field(page, COLOUR_NONE, margin, "Why:", blocker->message);
    if (blocker->since != 0)
        print_field(page, COLOUR_NONE, margin, "Since:", describe_time(page, blocker->since));
    if (node->seen->witness == WITNESS_CONTROLLER)
        print_field(page, COLOUR_NONE, margin, "Seen:", "by the controller, at its last attempt");
    else if (node->seen->witness == WITNESS_PLUGIN && text_equal(node->kind, "metal-api"))
        print_field(page, COLOUR_NONE, margin,
                    "Seen:", "from here; the controller has not reported it");
    if (!with_advice)
        return;
    print_field(page, COLOUR_NONE, margin, "Waiting:",
                text_format(page->arena,
                            node->advice.waiting_may_help ? "may help: %s" : "will not help: %s",
                            node->advice.waiting));
    if (node->advice.rules.count > 0)
        print_field(page, COLOUR_NONE, margin,
                    "Needs:", "this under rbac.extraRules in the chart's values:");
    FOR_EACH (rule, node->advice.rules)
        print_line(page->out, COLOUR_BOLD, "%s%*s  - %s", margin, LABEL_WIDTH, "", *rule);
    print_steps(page, margin, node->advice.steps);
}

static const char *title_of(const struct page *page, const struct explanation_node *node)
{
    struct strings parts = {0};
    if (!text_equal(node->kind, "object"))
        strings_add(page->arena, &parts, node->kind);
    strings_add(page->arena, &parts, node->id);
    if (!text_is_empty(node->detail))
        strings_add(page->arena, &parts, text_format(page->arena, "(%s)", node->detail));
    if (node->created != 0)
        strings_add(
            page->arena, &parts,
            text_format(page->arena, "allocated %.10s", time_format(page->arena, node->created)));
    if (node->seen != NULL)
        strings_add(page->arena, &parts,
                    text_format(page->arena, "[%s%s]", cause_name(node->seen->blocker.cause),
                                node->seen->is_ahead ? ", not blocking yet" : ""));
    if (node->leftover != NULL)
        strings_add(page->arena, &parts,
                    node->leftover->outcome == OUTCOME_POSSIBLY_STRANDED ? "[possibly stranded]"
                                                                         : "[left behind]");
    return strings_join(page->arena, parts, " ");
}

/* Forty machines need their advice once. */
static bool repeats(const struct explanation_node *node, const struct explanation_node *previous)
{
    return previous != NULL && previous->seen != NULL && !text_equal(node->kind, "step") &&
           previous->seen->blocker.cause == node->seen->blocker.cause &&
           previous->advice.steps.count == node->advice.steps.count;
}

/* The tree is at most four levels deep. NOLINTNEXTLINE(misc-no-recursion) */
static void print_children(const struct page *page, const struct explanation_node *parent,
                           const char *margin)
{
    const struct explanation_node *previous = NULL;
    for (size_t i = 0; i < parent->children.count; i++) {
        const struct explanation_node *node = parent->children.items[i];
        const bool is_last = i + 1 == parent->children.count;
        const char *inner = text_format(page->arena, "%s%s", margin, is_last ? "   " : "│  ");
        print_wrapped(page, node->children.count == 0 ? COLOUR_BAD : COLOUR_NONE,
                      text_format(page->arena, "%s%s", margin, is_last ? "└─ " : "├─ "), inner,
                      title_of(page, node));
        if (node->seen != NULL)
            print_seen_blocker(page, node, inner, page->is_wide || !repeats(node, previous));
        if (node->leftover != NULL) {
            print_field(page, COLOUR_NONE, inner, "Why:", node->leftover->verdict.message);
            print_steps(page, inner, node->advice.steps);
        }
        print_children(page, node, inner);
        previous = node;
    }
}

static const char *describe_progress(const struct page *page)
{
    const struct explanation *explanation = page->explanation;
    const struct snapshot *snapshot = explanation->snapshot;
    if (snapshot_has_rival(snapshot))
        return "is being deleted; the stock controller handles this one";
    if (blockers_have(snapshot->outside_blockers, CAUSE_FINALIZER_STRIPPED))
        return "is being deleted; its finalizer was removed before anything was released";
    if (snapshot->record != NULL && snapshot->standing == STANDING_RELEASED &&
        snapshot->record->state.phase != PHASE_DONE)
        return "is being deleted; its teardown was abandoned, and something of it may remain";
    if (explanation->snapshot->standing == STANDING_AWAITED)
        return "is being deleted; its turn to release has not come yet";
    if (explanation->snapshot->standing == STANDING_RELEASED)
        return "is being deleted; the release has ended, and the rest is going";
    return text_format(page->arena, "is being deleted, with %zu write(s) to metal-api to go",
                       explanation->pending_writes);
}

static void print_headline(const struct page *page)
{
    const struct snapshot *snapshot = page->explanation->snapshot;
    enum colour colour = COLOUR_GOOD;
    const char *state = "is deleted";
    switch (page->explanation->conclusion) {
    case CONCLUSION_LIVE:
        state = snapshot->standing == STANDING_MOVING ? "is moving, and nothing is released"
                                                      : "is live, and is not being deleted";
        if (!snapshot->has_survey && snapshot->record != NULL) {
            colour = COLOUR_WARNING;
            state = text_format(page->arena, "is live, but its %s was deleted and torn down",
                                snapshot->record->target.source.kind);
        }
        break;
    case CONCLUSION_PROGRESSING:
        state = describe_progress(page);
        if (snapshot->standing == STANDING_RELEASED && page->explanation->root.children.count > 0)
            colour = COLOUR_WARNING;
        break;
    case CONCLUSION_BLOCKED:
        colour = COLOUR_BAD;
        state = "is blocked";
        break;
    case CONCLUSION_UNKNOWN:
        colour = COLOUR_WARNING;
        state = "is being deleted, and too little could be read to say more";
        break;
    case CONCLUSION_DELETED:
        if (snapshot->record != NULL && record_is_of_a_cleanup(snapshot->record)) {
            colour = COLOUR_NONE;
            state = "is the record of a cleanup, which does not say that the cluster is gone";
        } else if (snapshot->record != NULL && snapshot->record->state.phase != PHASE_DONE) {
            colour = COLOUR_WARNING;
            state = "is deleted, and something of it may remain";
        }
        break;
    }
    print_wrapped(page, colour, "", "", text_format(page->arena, "%s %s", snapshot->key, state));
}

static void print_settled(const struct page *page, const struct record_status *state)
{
    size_t count = 0;
    FOR_EACH (entry, state->ledger.resources) {
        if (entry->outcome != OUTCOME_DONE)
            continue;
        count++;
        if (page->is_wide || count <= MOST_SETTLED)
            print_field(
                page, COLOUR_NONE, "", count == 1 ? "Did:" : "",
                text_format(page->arena, "%s %s", action_name(entry->verdict.action), entry->id));
    }
    if (!page->is_wide && count > MOST_SETTLED)
        print_field(
            page, COLOUR_NONE, "", "",
            text_format(page->arena, "and %zu more, which -o wide shows", count - MOST_SETTLED));
}

/* The tree has the message of one that is unfinished. */
static const char *describe_step(const struct page *page, const struct frozen_step *step)
{
    const char *title = text_format(page->arena, "%s %s", step->id, step_state_name(step->state));
    return step_is_finished(step) && !text_is_empty(step->message)
               ? text_format(page->arena, "%s: %s", title, step->message)
               : title;
}

static void print_record(const struct page *page, const struct record *record)
{
    const struct record_status *state = &record->state;
    print_field(page, COLOUR_NONE, "", "Record:",
                text_format(page->arena, "%s, phase %s", record->name, phase_name(state->phase)));
    if (state->ended_at != 0)
        print_field(page, COLOUR_NONE, "", "Ended:", describe_time(page, state->ended_at));
    if (!text_is_empty(state->message))
        print_field(page, COLOUR_NONE, "", "Note:", state->message);
    const struct intervention *dismissal = status_dismissal(state);
    if (dismissal != NULL)
        print_field(
            page, COLOUR_NONE, "", "Closed:",
            text_format(page->arena, "dismissed by %s: %s", dismissal->by, dismissal->reason));
    FOR_EACH (skip, record->target.skips)
        print_field(page, COLOUR_NONE, "",
                    "Skipped:", text_format(page->arena, "%s: %s", skip->id, skip->reason));
    FOR_EACH (step, state->steps)
        print_field(page, COLOUR_NONE, "", step == state->steps.items ? "Steps:" : "",
                    describe_step(page, step));
    if (!phase_has_ended(state->phase) && !page->explanation->snapshot->is_gone)
        return;
    print_settled(page, state);
    if (state->blockers.count > 0)
        print_field(page, COLOUR_NONE, "",
                    "Stuck:", blockers_summary(page->arena, state->blockers));
    if (state->phase != PHASE_DONE && (!state->ledger.could_look || state->is_truncated))
        print_field(page, COLOUR_WARNING, "",
                    "Note:", "the record is incomplete, so more may remain than it lists");
}

void explanation_print(struct arena *arena, const struct explanation *explanation, bool is_wide,
                       FILE *out)
{
    const struct page page = {arena, explanation, is_wide, out};
    const struct snapshot *snapshot = explanation->snapshot;
    const struct target *target = explanation->target;
    print_headline(&page);
    if (snapshot->since != 0)
        print_field(&page, COLOUR_NONE, "", "Began:", describe_time(&page, snapshot->since));
    if (snapshot->record != NULL)
        print_record(&page, snapshot->record);
    if (explanation->root.children.count > 0) {
        print_line(out, COLOUR_NONE, "%s", "");
        print_wrapped(&page, COLOUR_NONE, "", "",
                      text_format(arena, "cluster %s (project %s)",
                                  text_or(target->cluster_id, snapshot->key),
                                  text_or(target->project_id, "unknown")));
        print_children(&page, &explanation->root, "");
    }
    if (explanation->unread.count > 0)
        print_line(out, COLOUR_NONE, "%s", "");
    FOR_EACH (sentence, explanation->unread)
        print_field(&page, COLOUR_WARNING, "", "Unread:", *sentence);
}

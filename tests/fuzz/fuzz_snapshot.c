/* Snapshots, through `plan --from` and `explain --from`. No plan writes outside its project or
 * frees a static or shared address. */
#include <sys/mman.h>
#include <unistd.h>

#include "actuator/rules/tags.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "inspect/snapshot/snapshot.h"
#include "tests/fuzz/target.h"

static void replay(struct arena *arena, const char *text, enum output_format output)
{
    const int file = memfd_create("snapshot", 0);
    PROPERTY(write(file, text, strlen(text)) == (ssize_t)strlen(text));
    const struct invocation invocation = {.ctx = {.arena = arena, .clock = &system_clock},
                                          .from = text_format(arena, "/proc/self/fd/%d", file),
                                          .output = output};
    struct error err = {0};
    PROPERTY(verb_plan.run(&invocation, &err) != EXIT_ERROR || !text_is_empty(err.message));
    PROPERTY(verb_explain.run(&invocation, &err) != EXIT_ERROR || !text_is_empty(err.message));
    close(file);
}

static void check_plan(struct arena *arena, const struct snapshot *dossier)
{
    const struct target *target = &dossier->survey.target;
    const struct plan plan = snapshot_plan(arena, dossier);
    FOR_EACH (item, plan.items) {
        if (item->ip == NULL || !action_writes_metal(item->verdict.action))
            continue;
        PROPERTY(text_equal(item->ip->project_id, target->project_id));
        PROPERTY(item->verdict.action != ACTION_FREE ||
                 !(item->ip->is_static || ip_marks_of(target, item->ip).foreign));
    }
}

void fuzz(struct arena *arena, const char *text, size_t length)
{
    const enum output_format output = (enum output_format)(length % (OUTPUT_YAML + 1));
    replay(arena, text, output);

    /* What the reader understood is saved and replayed too. */
    struct snapshot dossier = {0};
    struct error err = {0};
    if (!snapshot_decode(arena, document_or_null(arena, text), &dossier, &err) &&
        dossier.key == NULL)
        return;
    check_plan(arena, &dossier);
    replay(arena, json_print(arena, snapshot_encode(arena, &dossier)), output);
}

#include "actuator/journal.h"

#include "kubeclient/object.h"

/* The annotation is a comma-separated list of this word and the addresses of unconfirmed frees. */
#define SAW_OWN_NETWORK "saw-own-network"
#define MOST_WORDS 100

struct annotation_journal {
    struct journal interface;
    struct kube_client *kube;
    const struct kube_resource *resource;
    const json *object;
    struct arena *arena;
};

static bool save(struct journal *interface, const struct context *ctx, const struct target *target,
                 const struct teardown_state *state, struct error *err)
{
    (void)target;
    struct annotation_journal *journal =
        CONTAINER_OF(interface, struct annotation_journal, interface);
    const struct context lasting = context_with_arena(ctx, journal->arena);
    struct strings words = {0};
    if (state->saw_own_network)
        strings_add(ctx->arena, &words, SAW_OWN_NETWORK);
    FOR_EACH (entry, state->resources)
        if (entry->outcome == OUTCOME_UNCONFIRMED && words.count < MOST_WORDS)
            strings_add(ctx->arena, &words, entry->id);
    const char *value = strings_join(ctx->arena, words, ",");
    return text_equal(value, kube_annotation(journal->object, STATE_ANNOTATION)) ||
           kube_annotate(&lasting, journal->kube, journal->resource, &journal->object,
                         STATE_ANNOTATION, text_or(value, NULL), err);
}

struct journal *annotation_journal_open(struct arena *arena, struct kube_client *kube,
                                        const struct kube_resource *resource, const json *object,
                                        struct teardown_state *state)
{
    const struct strings words = text_split(arena, kube_annotation(object, STATE_ANNOTATION), ',');
    FOR_EACH (word, words) {
        if (text_equal(*word, SAW_OWN_NETWORK))
            state->saw_own_network = true;
        else
            state_note_resource(
                arena, state,
                (struct resource_entry){.kind = ITEM_IP,
                                        .id = *word,
                                        .verdict = {ACTION_FREE, REASON_ONLY_OURS, ""},
                                        .outcome = OUTCOME_UNCONFIRMED});
    }
    struct annotation_journal *journal = ARENA_NEW(arena, struct annotation_journal);
    *journal = (struct annotation_journal){{save}, kube, resource, object, arena};
    return &journal->interface;
}

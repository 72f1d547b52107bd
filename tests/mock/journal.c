/* The request log, and how much was in flight at once. */
#include "tests/mock/model.h"

#define UNLOGGED SIZE_MAX

static struct mock_log_entry copy_entry(struct arena *arena, struct mock_log_entry entry)
{
    entry.method = text_copy(arena, entry.method);
    entry.path = text_copy(arena, entry.path);
    entry.body = text_copy(arena, entry.body);
    return entry;
}

static void raise_to(size_t *peak, size_t value)
{
    if (value > *peak)
        *peak = value;
}

size_t journal_begin(struct journal *journal, struct mock_log_entry entry)
{
    journal->stats.requests++;
    journal->stats.writes += entry.writes;
    raise_to(&journal->stats.peak_requests, ++journal->stats.in_flight);
    if (journal->disabled)
        return UNLOGGED;
    VECTOR_PUSH(journal->arena, journal->log, copy_entry(journal->arena, entry));
    return journal->cleared + journal->log.count - 1;
}

void journal_end(struct journal *journal, size_t number, int status, millis now)
{
    journal->stats.in_flight--;
    if (number == UNLOGGED || number < journal->cleared)
        return;
    struct mock_log_entry *entry = &journal->log.items[number - journal->cleared];
    entry->status = status;
    entry->ended = now;
}

void journal_note_frees(struct journal *journal, const char *network_id, size_t in_flight)
{
    size_t *peak = map_get(&journal->peak_frees, network_id);
    if (peak == NULL) {
        peak = ARENA_NEW(journal->arena, size_t);
        map_put(&journal->peak_frees, text_copy(journal->arena, network_id), peak);
    }
    raise_to(peak, in_flight);
    raise_to(&journal->stats.peak_frees, in_flight);
}

struct mock_log mock_read_log(struct mock *mock, struct arena *arena)
{
    SCOPED_LOCK(mock);
    struct mock_log log = {0};
    FOR_EACH (entry, mock->journal.log)
        VECTOR_PUSH(arena, log, copy_entry(arena, *entry));
    return log;
}

struct mock_stats mock_read_stats(struct mock *mock)
{
    SCOPED_LOCK(mock);
    return mock->journal.stats;
}

size_t mock_peak_frees(struct mock *mock, const char *network_id)
{
    SCOPED_LOCK(mock);
    const size_t *peak = map_get(&mock->journal.peak_frees, network_id);
    return peak == NULL ? 0 : *peak;
}

void mock_clear_log(struct mock *mock)
{
    SCOPED_LOCK(mock);
    struct journal *journal = &mock->journal;
    map_done(&journal->peak_frees);
    arena_unref(journal->arena);
    *journal = (struct journal){
        .arena = arena_new(),
        .cleared = journal->cleared + journal->log.count,
        .disabled = journal->disabled,
        .stats.in_flight = journal->stats.in_flight,
    };
}

void mock_set_logging(struct mock *mock, bool enabled)
{
    SCOPED_LOCK(mock);
    mock->journal.disabled = !enabled;
}

#include "tests/mock/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* Every record is filed under this term too. */
#define EVERYTHING "*"

struct posting {
    TAILQ_ENTRY(posting) siblings;
    struct term *term;
    struct record *record;
};

struct term {
    TAILQ_HEAD(, posting) postings;
    size_t count;
    char text[];
};

static struct term *find_term(const struct table *table, const char *text)
{
    return map_get(&table->terms, text);
}

static bool has_term(const struct record *record, const struct term *term)
{
    for (size_t i = 0; i < record->posting_count; i++)
        if (record->postings[i].term == term)
            return true;
    return false;
}

static void file_under(struct table *table, struct record *record, const char *text)
{
    struct term *term = find_term(table, text);
    if (term == NULL) {
        size_t size = strlen(text) + 1;
        term = must_have(calloc(1, sizeof *term + size));
        memcpy(term->text, text, size);
        TAILQ_INIT(&term->postings);
        map_put(&table->terms, term->text, term);
    } else if (has_term(record, term)) {
        return;
    }
    struct posting *posting = &record->postings[record->posting_count++];
    *posting = (struct posting){.term = term, .record = record};
    TAILQ_INSERT_TAIL(&term->postings, posting, siblings);
    term->count++;
}

void table_put(struct table *table, struct record *record, struct strings terms)
{
    struct record *old = table_get(table, record->id);
    if (old != NULL)
        table_remove(table, old);
    record->owner = arena_new();
    arena_keep(record->owner, record->arena);
    map_put(&table->records, record->id, record);
    record->postings = arena_alloc(record->arena, terms.count + 1, sizeof *record->postings);
    file_under(table, record, EVERYTHING);
    FOR_EACH (text, terms)
        file_under(table, record, *text);
}

struct record *table_get(const struct table *table, const char *id)
{
    return map_get(&table->records, id);
}

void table_remove(struct table *table, struct record *record)
{
    for (size_t i = 0; i < record->posting_count; i++) {
        struct term *term = record->postings[i].term;
        TAILQ_REMOVE(&term->postings, &record->postings[i], siblings);
        if (--term->count == 0) {
            map_remove(&table->terms, term->text);
            free(term);
        }
    }
    map_remove(&table->records, record->id);
    arena_unref(record->owner);
}

struct records table_search(const struct table *table, struct arena *arena, struct strings terms)
{
    struct records found = {0};
    const struct term *rarest = find_term(table, EVERYTHING);
    if (rarest == NULL)
        return found;
    const struct term **wanted = arena_alloc(arena, terms.count + 1, sizeof(struct term *));
    for (size_t i = 0; i < terms.count; i++) {
        wanted[i] = find_term(table, terms.items[i]);
        if (wanted[i] == NULL)
            return found;
        if (wanted[i]->count < rarest->count)
            rarest = wanted[i];
    }
    for (const struct posting *posting = TAILQ_FIRST(&rarest->postings); posting != NULL;
         posting = TAILQ_NEXT(posting, siblings)) {
        size_t matched = 0;
        while (matched < terms.count && has_term(posting->record, wanted[matched]))
            matched++;
        if (matched == terms.count)
            VECTOR_PUSH(arena, found, posting->record);
    }
    return found;
}

size_t table_count(const struct table *table, const char *term)
{
    const struct term *found = find_term(table, term);
    return found == NULL ? 0 : found->count;
}

void table_done(struct table *table)
{
    SCOPED_ARENA(scratch);
    struct records all = table_search(table, scratch, (struct strings){0});
    FOR_EACH (record, all)
        table_remove(table, *record);
    map_done(&table->records);
    map_done(&table->terms);
}

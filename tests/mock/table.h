/* The objects of one kind, indexed so that a search costs about as much as its result.
 *
 * A record is filed under terms such as "projectid=p". A search walks the rarest of its terms and
 * tests the others. Records keep their JSON ready to send, so a change replaces the whole record.
 * The mock's lock guards everything here. */
#pragma once

#include "base/map.h"
#include "tests/mock/address.h"

struct network_prefix {
    struct prefix range;
    bool released;              /* gone from IPAM, though the row still lists it */
    address_number taken_below; /* where the search for a free address resumes */
};

struct network_prefixes {
    VECTOR_OF(struct network_prefix);
};

struct record {
    struct arena *arena; /* holds the record and all it points to */
    struct arena *owner; /* the table's reference to that arena */
    const char *id;
    const char *text; /* a JSON object with sorted keys */
    size_t length;

    /* IPs and stranded addresses. */
    struct address address;
    const char *network_id;
    bool has_machine_tag;

    /* Networks. */
    struct network_prefixes prefixes;
    const char *parent_id;

    struct posting *postings;
    size_t posting_count;
};

struct records {
    VECTOR_OF(struct record *);
};

struct table {
    struct map records, terms;
};

/* Takes the record, and replaces any other with its id. */
void table_put(struct table *table, struct record *record, struct strings terms);
struct record *table_get(const struct table *table, const char *id);
/* Also releases the record. */
void table_remove(struct table *table, struct record *record);
/* The records that have all of `terms`, oldest first. */
struct records table_search(const struct table *table, struct arena *arena, struct strings terms);
size_t table_count(const struct table *table, const char *term);
void table_done(struct table *table);

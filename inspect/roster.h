/* Every cluster that a site knows of: those that are here, each with the record of its deletion,
 * and those of which only a record is left. */
#pragma once

#include "inspect/site.h"

struct roster_entry {
    const char *key;    /* namespace/name */
    const char *name;   /* the shortest of its namespace and its key that means only this cluster */
    struct strings ids; /* empty if they cannot be read */
    const struct entry *cluster; /* NULL if only its record was found */
    const struct record *record; /* may be NULL */
    bool is_gone;
    enum standing standing; /* unless it is gone */
    millis since;           /* when its deletion began; 0 if it has not */
};

struct roster {
    VECTOR_OF(struct roster_entry);
};

/* Clusters that are here come first. What cannot be read goes to the site's `unread`. */
struct roster roster_take(struct site *site);
bool roster_entry_is_being_deleted(const struct roster_entry *entry);

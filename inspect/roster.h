/* Every cluster that a site knows of: those that are here, each with the record of its deletion,
 * and those of which only a record is left. */
#pragma once

#include "inspect/site.h"

/* Pure. Gives each of `clusters` its record, and adds the other records after them. */
struct roster roster_join(struct arena *arena, struct roster clusters, struct records records,
                          bool saw_all_clusters);
/* Pure. Those in the namespace, here or in their garden. All if it is empty. */
struct roster roster_in_namespace(struct arena *arena, struct roster roster, const char *namespace);
/* Pure. `name` is a shoot's namespace, namespace/name here or in the garden, a cluster id, a
 * record's name, or a name that is unique. Clusters that are here win over records, a teardown's
 * record over a cleanup's, and a newer record over an older. The error offers a near miss
 * (ERROR_NOT_FOUND), or the clusters that fit. */
MUST_CHECK bool roster_find(struct arena *arena, struct roster roster, const char *name,
                            struct entry *found, struct error *err);
/* Pure. The same for kubectl's TYPE/NAME; see inspect/typed_name.h. */
MUST_CHECK bool roster_find_typed(struct arena *arena, struct roster roster, const char *word,
                                  struct entry *found, struct error *err);

/* What cannot be read goes to the site's `unread`. */
struct roster roster_take(struct site *site);
/* The same for a table, with whole records only for the clusters that are leaving; see
 * records_list_of(). Those that have gone are left out unless `with_gone`. */
struct roster roster_outline(struct site *site, bool with_gone);
/* As roster_find() within --namespace, but it also takes TYPE/NAME, tells a cluster's record by a
 * fresh read, and lists all records only if it must. */
MUST_CHECK bool site_find(struct site *site, const char *name, struct entry *found,
                          struct error *err);

/* Of its source object. */
const char *entry_kind(const struct entry *entry);
/* It stands for a cleanup's record, and so says nothing about whether its cluster lives. */
bool entry_is_a_cleanup(const struct entry *entry);
/* Being deleted, or moving. */
bool entry_is_leaving(const struct entry *entry);

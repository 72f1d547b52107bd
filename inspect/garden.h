/* What a garden's Shoots say about cluster ids. It knows the shoots of every seed. Only reads. */
#pragma once

#include "inspect/roster.h"

struct garden {
    bool is_listed; /* whole, and it is this seed's garden; otherwise it proves nothing */
    struct strings uids;
};

/* The names are public. */
enum garden_answer {
    GARDEN_UNCHECKED,
    GARDEN_PRESENT,
    GARDEN_ABSENT,
    GARDEN_NOT_A_SHOOT_UID,
};

/* Without --garden-kubeconfig it succeeds, and every answer is GARDEN_UNCHECKED. A garden that
 * is empty, or lacks a shoot that is live in `roster`, fails like one that cannot be listed. */
MUST_CHECK bool garden_list(const struct site *site, struct roster roster, struct garden *garden,
                            struct error *err);
enum garden_answer garden_ask(const struct garden *garden, const char *cluster_id);
bool is_shoot_uid(const char *id);
const char *garden_answer_name(enum garden_answer answer);

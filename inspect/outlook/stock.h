/* What the stock controller's Delete would do differently from our teardown. Pure. */
#pragma once

#include "actuator/rules/inventory.h"

/* The names are public: they appear in JSON output. */
enum stock_effect {
    STOCK_TAKES,      /* frees what we would leave */
    STOCK_LEAKS,      /* leaves a resource or a claim that we would give back */
    STOCK_WIPES_TAGS, /* removes tags that are not the cluster's */
    STOCK_STICKS,     /* never finishes */
    STOCK_EFFECT_COUNT,
};

struct stock_difference {
    const char *id; /* of an address or a network; the cluster's if it is about neither */
    enum stock_effect effect;
    const char *message;
};

struct stock_differences {
    VECTOR_OF(struct stock_difference);
};

/* Once the cluster's machines are gone. The stock controller matches ids by prefix, so `nearby` may
 * add addresses that the inventory has no interest in. The result is a copy. */
struct stock_differences stock_compare(struct arena *arena, const struct target *target,
                                       const struct inventory *inventory, struct metal_ips nearby);
const char *stock_effect_name(enum stock_effect effect);
void stock_differences_encode(struct stock_differences differences, json *list);

/* The one way from "this id is dead" to a target, for the collector and the plugin. Pure. */
#pragma once

#include "actuator/rules/target.h"

/* What a record of the id says. */
struct ending {
    const char *record_name;
    const struct target *target;
    bool has_ended;
    millis ended_at; /* 0 if it does not say */
};

/* A cluster of which an object is still here. */
struct remnant {
    const char *key;
    struct strings ids; /* empty if they cannot be read, so that it may have any */
    bool is_live, is_moving;
    bool is_let_go;            /* by us; another provider may still be deleting it */
    const char *provider_hold; /* these two as in struct target */
    struct strings held_addresses;
};

/* `skips` and `remnants` are the same for all ids, so many can share them. */
struct evidence {
    struct target subject; /* a record's target, or only an id and a project */
    struct {
        VECTOR_OF(struct ending);
    } endings;
    struct skips skips; /* of all records: two clusters may share an address */
    struct {
        VECTOR_OF(struct remnant);
    } remnants;
};

/* Fails, saying why, if anything speaks against the cluster being gone. */
MUST_CHECK bool evidence_to_target(struct arena *arena, const struct evidence *evidence,
                                   struct target *target, struct error *err);

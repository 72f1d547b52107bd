/* What is wrong with a policy and where, and readers that note it and go on. Pure.
 *
 * As on the API server, a field that is null counts as absent. */
#pragma once

#include "base/format/json.h"

struct policy_problem {
    const char *path; /* "spec.preDelete[1].sweep" */
    const char *message;
    int line; /* within the string at `path`, from 1; 0 if it is about the whole */
};

struct policy_notes {
    VECTOR_OF(struct policy_problem);
};

struct policy_problems {
    VECTOR_OF(struct policy_problem);
    struct policy_notes warnings, facts; /* neither makes a policy invalid */
};

/* A value under inspection. `value` is NULL if it is absent. */
struct place {
    struct arena *arena;
    struct policy_problems *problems;
    const char *path;
    const json *value;
};

struct place place_member(struct place object, const char *name);
/* The same without a search, for a loop over the members. */
struct place place_child(struct place object, const json *member);
struct place place_element(struct place array, size_t index);
PRINTF_LIKE(2, 3) void place_report(struct place place, const char *format, ...);
#define PLACE_FAIL(place, ...) (place_report((place), __VA_ARGS__), false)
/* Reports the error's message, about one line of the string unless `line` is 0. Always false. */
bool place_blame(struct place place, int line, const struct error *err);
/* Adds to the warnings or the facts. */
void place_note(struct place place, struct policy_notes *notes, int line, const char *message);

/* Each is true if the value is there and of that type. Another type is reported. */
bool place_is_string(struct place place);
bool place_is_object(struct place place);
/* A longer list is reported and false, so that nobody works through it. */
bool place_is_list(struct place place, size_t limit);
/* Reports an absent value. */
bool place_require(struct place place);
/* The position of the value in `choices`, or -1 if it is absent or was reported. */
int place_choice(struct place place, struct strings choices);
void place_refuse_unknown(struct place object, struct strings known);

/* Fails with the first problem as "path: message", if there is one. */
MUST_CHECK bool problems_are_none(struct policy_problems problems, struct error *err);

/* The counterpart of MUST(), for a call that has to fail and say why. */
#pragma once

#include "tests/support/check.h"

/* MUST_FAIL(duration_parse("x", &duration, &err), ERROR_INVALID, "not a duration"); */
#define MUST_FAIL(call, error_kind, part)                     \
    do {                                                      \
        struct error err = {0};                               \
        if (call)                                             \
            FAIL_TEST("succeeded instead of \"%s\"", (part)); \
        assert_contains(err.message, (part));                 \
        assert_int_equal(err.kind, (error_kind));             \
    } while (0)

#include "policy/linger.h"

#include <string.h>

#define MAX_DURATION_LENGTH 32

millis policy_linger(const json *policy)
{
    const char *text = json_string(policy, "spec.lingerFor");
    struct error invalid;
    millis linger = 0;
    const bool is_valid =
        strlen(text) <= MAX_DURATION_LENGTH && duration_parse(text, &linger, &invalid);
    return is_valid && linger > 0 ? linger : 0;
}

millis policy_lingers_until(const json *policy)
{
    const millis deleted = time_or_zero(json_string(policy, "metadata.deletionTimestamp"));
    const millis linger = policy_linger(policy);
    /* The timestamp is rounded down to a second. */
    return deleted == 0 || linger == 0 ? 0 : deleted + SECONDS(1) + linger;
}

bool policy_has_lapsed(const json *policy, millis now)
{
    const millis until = policy_lingers_until(policy);
    return until != 0 && now >= until;
}

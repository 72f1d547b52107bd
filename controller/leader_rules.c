#include "controller/leader_rules.h"

bool leader_timing_check(struct leader_timing timing, struct error *err)
{
    if (timing.retry_period <= 0)
        return FAIL(err, ERROR_INVALID, "retry-period must be above zero");
    /* A Lease holds seconds. Rounding down would let others in while the leader still acts. */
    if (timing.lease_duration % SECONDS(1) != 0 || timing.lease_duration > HOURS(24))
        return FAIL(err, ERROR_INVALID, "lease-duration must be whole seconds, and at most 24h");
    if (timing.lease_duration <= timing.renew_deadline)
        return FAIL(err, ERROR_INVALID, "lease-duration must be longer than renew-deadline");
    return timing.renew_deadline - timing.retry_period > timing.retry_period / 5 ||
           FAIL(err, ERROR_INVALID, "renew-deadline must be over 1.2 times retry-period");
}

/* Of the record alone: a new label on the Lease is no sign that its holder lives. */
static uint64_t fingerprint(const struct lease *lease)
{
    SCOPED_ARENA(arena);
    return text_hash(TEXT_HASH_SEED,
                     text_format(arena, "%lld %lld %lld %lld %s", (long long)lease->duration,
                                 (long long)lease->acquired, (long long)lease->renewed,
                                 (long long)lease->transitions, lease->holder));
}

bool lease_may_take(struct lease_sighting *sighting, const struct lease *lease,
                    const char *identity, millis fallback, millis now)
{
    /* The holder of a deleted Lease has not noticed yet, so its time still has to run out. */
    if (!lease->exists)
        return now >= sighting->expires;
    if (text_is_empty(lease->holder) || text_equal(lease->holder, identity))
        return true;
    const uint64_t seen = fingerprint(lease);
    if (seen != sighting->fingerprint) {
        if (sighting->fingerprint != 0)
            sighting->renewals++;
        sighting->fingerprint = seen;
        sighting->expires = now + (lease->duration > 0 ? lease->duration : fallback);
    }
    return now >= sighting->expires;
}

struct lease lease_claimed(const struct lease *lease, const char *identity, millis duration,
                           millis wall)
{
    struct lease claimed = *lease;
    if (!text_equal(lease->holder, identity)) {
        claimed.acquired = wall;
        claimed.transitions += lease->exists ? 1 : 0;
    }
    claimed.holder = identity;
    claimed.duration = duration;
    claimed.renewed = wall;
    return claimed;
}

struct lease lease_resigned(const struct lease *lease, millis wall)
{
    struct lease released = *lease;
    released.holder = "";
    released.duration = SECONDS(1);
    released.acquired = released.renewed = wall;
    return released;
}

/* IPAM's outages, in its own words. */
#include "tests/mock/model.h"

#define NO_SERVICE "dial tcp 192.0.2.1:9090: connect: connection refused"
#define NO_DATABASE "unable to read prefix:dial tcp 192.0.2.2:5432: connect: connection refused"

void mock_set_ipam(struct mock *mock, enum mock_ipam ipam)
{
    SCOPED_LOCK(mock);
    mock->settings.outage = (struct outage){ipam, MOCK_NEVER};
}

bool ipam_parse(const char *name, enum mock_ipam *ipam, struct error *err)
{
    static const char *const names[] = {
        [MOCK_IPAM_UP] = "up",
        [MOCK_IPAM_DOWN] = "down",
        [MOCK_IPAM_DATABASE_DOWN] = "database-down",
    };
    int index = names_index(names, COUNT_OF(names), name, -1);
    if (index < 0)
        return FAIL(err, ERROR_INVALID, "ipam must be up, down or database-down");
    *ipam = (enum mock_ipam)index;
    return true;
}

const char *ipam_read_failure(enum mock_ipam ipam)
{
    if (ipam == MOCK_IPAM_UP)
        return NULL;
    return ipam == MOCK_IPAM_DOWN ? "unavailable: " NO_SERVICE : "invalid_argument: " NO_DATABASE;
}

const char *ipam_acquire_failure(struct arena *arena, enum mock_ipam ipam, const char *cidr)
{
    if (ipam != MOCK_IPAM_DATABASE_DOWN)
        return ipam_read_failure(ipam);
    return text_format(
        arena, "invalid_argument: NotFound: unable to find prefix for cidr:%s error:" NO_DATABASE,
        cidr);
}

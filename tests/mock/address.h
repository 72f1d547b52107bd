/* IPv4 and IPv6 addresses and prefixes as numbers. Pure functions. */
#pragma once

#include "base/text.h"

__extension__ typedef unsigned __int128 address_number;

enum family {
    FAMILY_IPV4,
    FAMILY_IPV6,
};

struct address {
    enum family family;
    address_number number;
};

struct prefix {
    const char *cidr;
    enum family family;
    address_number first, last;
};

/* "IPv4" or "IPv6". */
const char *family_name(enum family family);
int family_bits(enum family family);
/* How far the last address of a prefix of this length lies from its first. */
address_number family_span(enum family family, int length);

bool address_parse(const char *text, struct address *address);
char *address_format(struct arena *arena, struct address address);
bool prefix_parse(struct arena *arena, const char *cidr, struct prefix *prefix);
bool prefix_contains(const struct prefix *prefix, struct address address);

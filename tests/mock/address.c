#include "tests/mock/address.h"

#include <arpa/inet.h>
#include <string.h>

const char *family_name(enum family family)
{
    return family == FAMILY_IPV4 ? "IPv4" : "IPv6";
}

int family_bits(enum family family)
{
    return family == FAMILY_IPV4 ? 32 : 128;
}

address_number family_span(enum family family, int length)
{
    int host_bits = family_bits(family) - length;
    return host_bits == 0 ? 0 : ~(address_number)0 >> (128 - host_bits);
}

bool address_parse(const char *text, struct address *address)
{
    unsigned char bytes[16];
    *address = (struct address){.family = strchr(text, ':') != NULL ? FAMILY_IPV6 : FAMILY_IPV4};
    if (inet_pton(address->family == FAMILY_IPV4 ? AF_INET : AF_INET6, text, bytes) != 1)
        return false;
    for (int i = 0; i < family_bits(address->family) / 8; i++)
        address->number = address->number << 8 | bytes[i];
    return true;
}

char *address_format(struct arena *arena, struct address address)
{
    unsigned char bytes[16];
    char text[INET6_ADDRSTRLEN];
    for (int i = family_bits(address.family) / 8 - 1; i >= 0; i--) {
        bytes[i] = (unsigned char)address.number;
        address.number >>= 8;
    }
    int domain = address.family == FAMILY_IPV4 ? AF_INET : AF_INET6;
    return text_copy(arena, inet_ntop(domain, bytes, text, sizeof text));
}

bool prefix_parse(struct arena *arena, const char *cidr, struct prefix *prefix)
{
    const char *slash = strchr(cidr, '/');
    struct address base;
    int64_t length = 0;
    if (slash == NULL || !address_parse(text_slice(arena, cidr, (size_t)(slash - cidr)), &base) ||
        !text_to_integer(slash + 1, &length) || length < 0 || length > family_bits(base.family))
        return false;
    address_number span = family_span(base.family, (int)length);
    *prefix = (struct prefix){.cidr = text_copy(arena, cidr),
                              .family = base.family,
                              .first = base.number & ~span,
                              .last = base.number | span};
    return true;
}

bool prefix_contains(const struct prefix *prefix, struct address address)
{
    return address.family == prefix->family && address.number >= prefix->first &&
           address.number <= prefix->last;
}

#include "base/net/ip_address.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/text.h"

const char *address_normalize(struct arena *arena, const char *text)
{
    char spelled[INET6_ADDRSTRLEN];
    struct in6_addr address;
    text = text_trim(arena, text);
    if (text_has_prefix(text, "[") && text_has_suffix(text, "]"))
        text = text_slice(arena, text + 1, strlen(text) - 2);
    /* IPv4 has no other spelling that is accepted. */
    if (inet_pton(AF_INET, text, &address) == 1)
        return text;
    if (inet_pton(AF_INET6, text, &address) != 1)
        return NULL;
    return text_copy(arena, IN6_IS_ADDR_V4MAPPED(&address)
                                ? inet_ntop(AF_INET, &address.s6_addr[12], spelled, sizeof spelled)
                                : inet_ntop(AF_INET6, &address, spelled, sizeof spelled));
}

#include "controller/internal.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"

static bool split_address(struct arena *arena, const char *address, const char **host,
                          const char **port, struct error *err)
{
    const char *colon = strrchr(address, ':');
    int64_t number;
    if (colon == NULL || !text_to_integer(colon + 1, &number) || number < 0 || number > UINT16_MAX)
        return FAIL(err, ERROR_INVALID, "expected host:port or :port, with a port up to 65535");
    size_t length = (size_t)(colon - address);
    bool bracketed = length > 2 && address[0] == '[' && colon[-1] == ']';
    *host =
        bracketed ? text_slice(arena, address + 1, length - 2) : text_slice(arena, address, length);
    *port = colon + 1;
    if (!bracketed && text_contains(*host, ":"))
        return FAIL(err, ERROR_INVALID, "an IPv6 address needs brackets, as in [::1]:8080");
    return true;
}

/* Returns errno, or 0. */
static int listen_at(const struct addrinfo *candidate, int *descriptor)
{
    int socket_fd = socket(candidate->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (socket_fd < 0)
        return errno;
    setsockopt(socket_fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (candidate->ai_family == AF_INET6)
        setsockopt(socket_fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(socket_fd, candidate->ai_addr, candidate->ai_addrlen) != 0 ||
        listen(socket_fd, SOMAXCONN) != 0) {
        int failure = errno;
        close(socket_fd);
        return failure;
    }
    *descriptor = socket_fd;
    return 0;
}

static bool listen_on(const char *host, const char *port, int *descriptor, struct error *err)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *candidates;
    int failure = getaddrinfo(host, port, &hints, &candidates);
    if (failure != 0)
        return FAIL(err, ERROR_INVALID, "%s", gai_strerror(failure));
    /* A name with both families gets its IPv4 address, as in Go. */
    const struct addrinfo *chosen = candidates;
    for (const struct addrinfo *other = chosen->ai_next; other != NULL; other = other->ai_next)
        if (chosen->ai_family != AF_INET && other->ai_family == AF_INET)
            chosen = other;
    failure = listen_at(chosen, descriptor);
    freeaddrinfo(candidates);
    return failure == 0 || FAIL(err, ERROR_INVALID, "%s", strerrordesc_np(failure));
}

bool listener_open(const char *address, int *descriptor, struct error *err)
{
    SCOPED_ARENA(arena);
    const char *host, *port;
    if (!split_address(arena, address, &host, &port, err))
        return false;
    if (!text_is_empty(host))
        return listen_on(host, port, descriptor, err);
    /* One IPv6 socket serves both families, where the kernel has IPv6. */
    return listen_on("::", port, descriptor, err) || listen_on("0.0.0.0", port, descriptor, err);
}

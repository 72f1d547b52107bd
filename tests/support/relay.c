#include "tests/support/relay.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/check.h"
#include "tests/support/process.h"

enum {
    MAX_LINKS = 128,
    CHUNK_BYTES = 16384,
    POLL_MILLIS = 20
};
enum side {
    CLIENT,
    SERVER,
    SIDES
};

struct link {
    int sockets[SIDES];
    bool open, watches, silent;
    int write_number; /* of the request in flight; 0 for a read */
};

struct relay {
    const char *address, *target;
    int listener;
    pthread_t thread;
    pthread_mutex_t lock; /* guards all below */
    struct link links[MAX_LINKS];
    bool frozen, stopping;
    int writes, last_write;
};

static struct sockaddr_in loopback(const char *address)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtol(strrchr(address, ':') + 1, NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
}

int connect_loopback(const char *address)
{
    struct sockaddr_in target = loopback(address);
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&target, sizeof(target)) == 0)
        return connection;
    close(connection);
    return -1;
}

static void close_link(struct link *link)
{
    for (int side = 0; link->open && side < SIDES; side++)
        close(link->sockets[side]);
    *link = (struct link){0};
}

static void accept_link(struct relay *relay)
{
    int client = accept4(relay->listener, NULL, NULL, SOCK_CLOEXEC);
    if (client < 0)
        return;
    struct link *link = relay->links;
    while (link < relay->links + MAX_LINKS && link->open)
        link++;
    int server = link < relay->links + MAX_LINKS ? connect_loopback(relay->target) : -1;
    if (server < 0) {
        close(client);
        return;
    }
    *link = (struct link){.sockets = {client, server}, .open = true};
    for (int side = 0; side < SIDES; side++)
        setsockopt(link->sockets[side], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

/* Clients do not pipeline, so a request line always starts a chunk. */
static void note_request(struct relay *relay, struct link *link, const char *chunk)
{
    SCOPED_ARENA(arena);
    const char *line = text_slice(arena, chunk, strcspn(chunk, "\r"));
    if (!text_has_suffix(line, " HTTP/1.1"))
        return;
    bool reads = text_has_prefix(line, "GET ") || text_contains(line, "/find ");
    link->watches = text_contains(line, "watch=");
    link->write_number = reads ? 0 : ++relay->writes;
}

static void forward(struct relay *relay, struct link *link, enum side from)
{
    char chunk[CHUNK_BYTES + 1];
    ssize_t length = recv(link->sockets[from], chunk, CHUNK_BYTES, 0);
    if (length <= 0) {
        close_link(link);
        return;
    }
    chunk[length] = '\0';
    if (from == CLIENT)
        note_request(relay, link, chunk);
    else if (link->write_number > 0 && link->write_number == relay->last_write)
        relay->frozen = true;
    int to = link->sockets[from == CLIENT ? SERVER : CLIENT];
    if (!relay->frozen && send(to, chunk, (size_t)length, MSG_NOSIGNAL) != length)
        close_link(link);
}

/* The listener comes last. A socket that must not be read is -1, which poll() passes over. */
static void list_sockets(const struct relay *relay, struct pollfd *sockets)
{
    for (const struct link *link = relay->links; link < relay->links + MAX_LINKS; link++) {
        bool passes = link->open && !link->silent && !relay->frozen;
        for (int side = 0; side < SIDES; side++)
            *sockets++ = (struct pollfd){passes ? link->sockets[side] : -1, POLLIN, 0};
    }
    *sockets = (struct pollfd){relay->frozen ? -1 : relay->listener, POLLIN, 0};
}

static void *run(void *argument)
{
    struct relay *relay = argument;
    struct pollfd sockets[MAX_LINKS * SIDES + 1];
    const size_t last = COUNT_OF(sockets) - 1;
    pthread_mutex_lock(&relay->lock);
    while (!relay->stopping) {
        list_sockets(relay, sockets);
        pthread_mutex_unlock(&relay->lock);
        poll(sockets, COUNT_OF(sockets), POLL_MILLIS);
        pthread_mutex_lock(&relay->lock);
        for (size_t i = 0; i < last && !relay->frozen; i++) {
            struct link *link = &relay->links[i / SIDES];
            if (sockets[i].revents != 0 && link->open && !link->silent)
                forward(relay, link, i % SIDES == 0 ? CLIENT : SERVER);
        }
        if (sockets[last].revents != 0)
            accept_link(relay);
    }
    pthread_mutex_unlock(&relay->lock);
    return NULL;
}

static void stop(void *resource)
{
    struct relay *relay = resource;
    pthread_mutex_lock(&relay->lock);
    relay->stopping = true;
    pthread_mutex_unlock(&relay->lock);
    pthread_join(relay->thread, NULL);
    relay_reset(relay);
    close(relay->listener);
    pthread_mutex_destroy(&relay->lock);
}

struct relay *relay_start(struct arena *arena, const char *target)
{
    struct relay *relay = ARENA_NEW(arena, struct relay);
    *relay = (struct relay){
        .address = reserve_address(arena),
        .target = text_copy(arena, target),
        .listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
    };
    struct sockaddr_in address = loopback(relay->address);
    if (relay->listener < 0 ||
        setsockopt(relay->listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(relay->listener, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        listen(relay->listener, MAX_LINKS) != 0)
        FAIL_TEST("cannot listen on %s", relay->address);
    pthread_mutex_init(&relay->lock, NULL);
    assert_int_equal(pthread_create(&relay->thread, NULL, run, relay), 0);
    arena_adopt(arena, relay, stop);
    return relay;
}

const char *relay_address(const struct relay *relay)
{
    return relay->address;
}

void relay_freeze(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    relay->frozen = true;
    pthread_mutex_unlock(&relay->lock);
}

void relay_freeze_after_write(struct relay *relay, int number)
{
    pthread_mutex_lock(&relay->lock);
    relay->last_write = number;
    pthread_mutex_unlock(&relay->lock);
}

bool relay_is_frozen(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    bool frozen = relay->frozen;
    pthread_mutex_unlock(&relay->lock);
    return frozen;
}

int relay_writes(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    int writes = relay->writes;
    pthread_mutex_unlock(&relay->lock);
    return writes;
}

int relay_silence_watches(struct relay *relay)
{
    int count = 0;
    pthread_mutex_lock(&relay->lock);
    for (struct link *link = relay->links; link < relay->links + MAX_LINKS; link++) {
        link->silent = link->watches;
        count += link->silent;
    }
    pthread_mutex_unlock(&relay->lock);
    return count;
}

void relay_reset(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    for (size_t i = 0; i < MAX_LINKS; i++)
        close_link(&relay->links[i]);
    relay->frozen = false;
    relay->writes = relay->last_write = 0;
    pthread_mutex_unlock(&relay->lock);
}

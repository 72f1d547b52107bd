/* A TCP relay between two loopback ports, which can stop forwarding as a broken network does.
 *
 * It tells requests apart only in plain HTTP; TLS passes through unread. It runs on a thread of its
 * own until its arena goes. Call these on the test's own thread. */
#pragma once

#include "base/text.h"

struct relay;

/* `target` ends in ":<port>" and is reached on 127.0.0.1. */
struct relay *relay_start(struct arena *arena, const char *target);
/* "127.0.0.1:<port>" */
const char *relay_address(const struct relay *relay);

/* Nothing passes any more, and no connection is closed. */
void relay_freeze(struct relay *relay);
/* Freezes when the reply to this write, counted from 1, arrives: the write has taken effect and the
 * client never learns of it. A write is any request but a GET or one of metal-api's finds. */
void relay_freeze_after_write(struct relay *relay, int number);
bool relay_is_frozen(struct relay *relay);
int relay_writes(struct relay *relay);

/* The watches that are open now stay open and pass nothing more. Returns how many there are. */
int relay_silence_watches(struct relay *relay);

/* Closes every connection, counts from 0 again and forwards as at the start. */
void relay_reset(struct relay *relay);

/* A socket connected to the port that ends `address`, on 127.0.0.1; -1 if it is refused. */
int connect_loopback(const char *address);

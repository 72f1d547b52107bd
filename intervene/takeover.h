/* Holding the controller's lease, so that the plugin can write in its place. */
#pragma once

#include "controller/leader.h"
#include "intervene/deletion.h"

/* Only reads, so it can come before a question. Fails if it is not known where the lease is, or if
 * a controller that does not use the lease may be acting. */
MUST_CHECK bool takeover_check(const struct site *site, struct error *err);

/* Checks again, takes the lease, and brings the providers' caches up to date. ERROR_CONFLICT means
 * that someone else is renewing the lease. After success, takeover_end() must follow. */
MUST_CHECK bool takeover_begin(const struct deletion *deletion, struct leader **leader,
                               struct error *err);
/* Frees the lease, also after an interrupt. Warns if it had been lost. */
void takeover_end(const struct deletion *deletion, struct leader *leader);

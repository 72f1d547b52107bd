/* What can hold up the deletion of any provider's source object. Private to dossier.c. */
#pragma once

#include "inspect/snapshot/snapshot.h"

/* Adds to the dossier's findings and unread. Stores nothing on the server. */
void diagnose_subject(const struct session *session, struct provider *provider,
                      const struct subject *subject, struct dossier *dossier);

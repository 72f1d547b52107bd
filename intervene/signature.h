/* Who does something with the plugin, for the record. */
#pragma once

#include "inspect/site.h"

/* Dated now, and signed with the name under which the site's API server knows the operator. Where
 * that does not tell, it is the login name here. */
struct intervention intervention_sign(const struct site *site, enum intervention_verb verb,
                                      const char *reason);

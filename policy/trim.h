/* The part of a step's definition that is stored or shown. Pure. */
#pragma once

#include "policy/step.h"

/* What a record keeps of a definition: of manifests, only the hooks that will run, and if those are
 * not valid, only the reason, which step_read() gives again. `memory` is the step's, still empty.
 */
json *step_trim(struct arena *arena, const json *definition, enum step_phase phase,
                bool for_one_cluster, const struct step_scope *scope, json *memory);
/* `definition` itself if it holds no Secret's data, and otherwise a copy without it. */
const json *step_conceal(struct arena *arena, const json *definition, enum step_phase phase);

/* What a Job's or Pod's status says about it. Pure. */
#pragma once

#include "policy/hooks/manifests.h"

/* The message continues a sentence that starts with the object: "is suspended". */
struct step_result hook_health(struct arena *arena, enum hook_role role, const json *live);
/* The name of the container whose log best explains the Pod's failure. */
const char *hook_failed_container(const json *pod);

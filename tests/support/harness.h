/* Everything that a whole-program test uses. Start reading at world.h. */
#pragma once

#include "tests/support/controller_process.h"
#include "tests/support/shoot_checks.h"
#include "tests/support/shoot_status.h"

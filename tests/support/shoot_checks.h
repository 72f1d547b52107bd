/* How a shoot's deletion ends. An await_ function polls; an assert_ function looks once. */
#pragma once

#include "tests/support/shoot.h"

#define NO_CODE ""

/* The Infrastructure is gone. */
void await_gone(const struct shoot *shoot);
/* So are the service address, the node network and the webhook configurations. */
void await_torn_down(const struct shoot *shoot);

/* A failed Delete whose lastError names `culprit` and has exactly this code, with the finalizer
 * still there. Returns the Infrastructure. */
const json *await_stuck(const struct shoot *shoot, const char *code, const char *culprit);

/* The service address and node network were never written to, and the webhook configurations are
 * still there. */
void assert_lost_nothing(const struct shoot *shoot);

/* Tears down one more shoot, to give the controller its chance to act on what came before. With
 * ONE_WORKER that is certain, since the queue keeps order. */
void await_idle(struct world *world);
#define ONE_WORKER "--infrastructure-max-concurrent-reconciles=1"

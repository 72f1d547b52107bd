/* A controller's metrics, under controller-runtime's names so that existing dashboards and alerts
 * keep working. Safe from any thread; call with no lock held. */
#pragma once

#include "controller/queue.h"

/* Makes every series appear, at zero. */
void instruments_declare(const char *controller, int workers);
void instruments_count_add(const char *controller);
void instruments_count_run(const char *controller, struct queue_outcome outcome, millis waited,
                           millis worked);
void instruments_show_load(const char *controller, struct queue_load load);

/* Printing figures as rows of a Markdown table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct comparison {
    const char *work, *unit;
    double figure, baseline;
    double most_ratio;
};

void print_comparison(struct comparison comparison);
/* For a target that only dropping a guard would reach. A miss prints `miss`, and fails nothing. */
void print_left_target(struct comparison comparison, const char *miss);
void print_limit(const char *work, double figure, const char *unit, double most);
/* An empty `baseline` or `ratio` is shown as a dash. */
void print_row(const char *work, const char *figure, const char *baseline, const char *ratio,
               const char *target, bool holds);
/* Sorts `values`. */
double median(double *values, size_t count);

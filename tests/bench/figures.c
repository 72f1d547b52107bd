#include "tests/bench/figures.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

static void print_cells(const char *work, const char *figure, const char *baseline,
                        const char *ratio, const char *target, const char *verdict)
{
    printf("| %s | %s | %s | %s | %s | %s |\n", work, figure, text_or(baseline, "-"),
           text_or(ratio, "-"), target, verdict);
}

void print_row(const char *work, const char *figure, const char *baseline, const char *ratio,
               const char *target, bool holds)
{
    print_cells(work, figure, baseline, ratio, target, holds ? "yes" : "NO");
}

void print_left_target(struct comparison comparison, const char *miss)
{
    SCOPED_ARENA(arena);
    const double ratio = comparison.figure / comparison.baseline;
    print_cells(comparison.work, text_format(arena, "%.1f %s", comparison.figure, comparison.unit),
                text_format(arena, "%.1f %s", comparison.baseline, comparison.unit),
                text_format(arena, "%.2f", ratio),
                text_format(arena, "at most %g ×", comparison.most_ratio),
                ratio <= comparison.most_ratio ? "yes" : miss);
}

void print_comparison(struct comparison comparison)
{
    print_left_target(comparison, "NO");
}

void print_limit(const char *work, double figure, const char *unit, double most)
{
    SCOPED_ARENA(arena);
    print_row(work, text_format(arena, "%.3g %s", figure, unit), NULL, NULL,
              text_format(arena, "at most %g %s", most, unit), figure <= most);
}

static int compare(const void *one, const void *other)
{
    const double left = *(const double *)one, right = *(const double *)other;
    return (left > right) - (left < right);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

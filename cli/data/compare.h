/* How far one array's numbers are from another's. */
#ifndef CLI_DATA_COMPARE_H
#define CLI_DATA_COMPARE_H

#include "cli/data/array.h"

/* Zero it to begin. It sums over any number of pairs of arrays. */
typedef struct cli_difference {
    size_t count, differing;
    size_t first; /* the first element that differs, and its two values */
    double first_expected, first_actual;
    double largest_error; /* infinite where just one of a pair is NaN */
    double signal, noise; /* sums of squares */
} cli_difference;

/* Whether the shapes are equal, but for axes of length 1 or for channels first against last. */
bool cli_shapes_correspond(const isn_shape *a, const isn_shape *b);

/* For arrays whose shapes correspond. Elements are counted in the order of `actual`. */
void cli_compare(const cli_array *expected, const cli_array *actual, cli_difference *difference);

/* Where a shape such as [1, 32, 32, 32] hides which axis has the channels, the values tell. */
cli_difference cli_compare_any_layout(const cli_array *expected, const cli_array *actual);

/* The signal-to-noise ratio in decibels; infinite if nothing differs. */
double cli_decibels(const cli_difference *difference);

/* The numbers of `array` as float64, in a shape that corresponds to its own. */
isonn_status cli_rearrange(const cli_array *array, const isn_shape *shape, cli_array *result);

#endif

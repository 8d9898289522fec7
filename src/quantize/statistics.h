/* What calibration keeps of one float tensor. Its size does not depend on the number of samples. */
#ifndef ISN_QUANTIZE_STATISTICS_H
#define ISN_QUANTIZE_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ISN_HISTOGRAM_BINS 8192

typedef struct isn_range {
    float low, high;
} isn_range;

/* Equal bins from -limit to limit, which is a power of two and doubles as the values ask. */
typedef struct isn_histogram {
    float limit;
    uint64_t zeros; /* are counted apart */
    uint64_t counts[ISN_HISTOGRAM_BINS];
} isn_histogram;

/* The optional parts are kept where their pointers or lengths are set. */
typedef struct isn_statistics {
    isn_range seen;
    size_t sample_count;
    bool has_fractions; /* of a graph's input */
    isn_histogram *histogram;
    /* Of the input of a layer: totals for each of `depth` channels, over `rows` values. */
    double *sums;
    size_t depth, rows;
    /* Of the input of a softmax: the least of its rows' maxima, but for rows that are all masked.
     */
    size_t row_length;
    float lowest_peak;
} isn_statistics;

/* With a NaN among the values, it is from minus to plus infinity, and this returns false. The
 * values may be misaligned. */
bool isn_range_of(const void *values, size_t count, isn_range *range);

/* Adds one sample's values. False if there is a NaN among them. */
bool isn_statistics_add(isn_statistics *statistics, const float *values, size_t count);

/* ---- ranges.c: each is inside `seen` ---- */

isn_range isn_percentile_range(const isn_statistics *statistics, double percentile);
/* The range at which `levels` steps lose the least, by Kullback and Leibler's divergence. */
isn_range isn_least_divergent_range(const isn_statistics *statistics, int levels);

#endif

#include "quantize/statistics.h"

#include "base/checked.h"

#include <math.h>
#include <string.h>

#define LANES 16
/* Masks add -10,000 or less to a score. */
#define MASKED_PEAK (-1e3F)
/* A histogram takes about this many values of one sample. */
#define HISTOGRAM_SHARE 65536
#define LARGEST_COUNTED 0x1p100F
#define SMALLEST_LIMIT 0x1p-100F

bool isn_range_of(const void *values, size_t count, isn_range *range) {
    float low[LANES], high[LANES], block[LANES];
    int32_t is_nan[LANES] = {0};
    for (size_t lane = 0; lane < LANES; lane++) {
        low[lane] = INFINITY;
        high[lane] = -INFINITY;
    }
    for (size_t i = 0; i < count; i += LANES) {
        const char *next = (const char *)values + i * sizeof(float);
        if (count - i >= LANES)
            memcpy(block, next, sizeof block);
        else
            for (size_t lane = 0; lane < LANES; lane++)
                memcpy(&block[lane], next + lane % (count - i) * sizeof(float), sizeof(float));
#pragma GCC unroll 1
        for (size_t lane = 0; lane < LANES; lane++) {
            low[lane] = low[lane] < block[lane] ? low[lane] : block[lane];
            high[lane] = high[lane] > block[lane] ? high[lane] : block[lane];
            is_nan[lane] |= block[lane] != block[lane];
        }
    }
    *range = count ? (isn_range){low[0], high[0]} : (isn_range){0};
    for (size_t lane = 0; lane < LANES; lane++) {
        if (is_nan[lane]) {
            *range = (isn_range){-INFINITY, INFINITY};
            return false;
        }
        *range = (isn_range){ISN_MIN(range->low, low[lane]), ISN_MAX(range->high, high[lane])};
    }
    return true;
}

static void double_limit(isn_histogram *histogram) {
    enum {
        HALF = ISN_HISTOGRAM_BINS / 2
    };
    uint64_t *above = histogram->counts + HALF, *below = above - 1;
    for (ptrdiff_t i = 0; i < HALF; i++) {
        above[i] = i < HALF / 2 ? above[2 * i] + above[2 * i + 1] : 0;
        below[-i] = i < HALF / 2 ? below[-2 * i] + below[-2 * i - 1] : 0;
    }
    histogram->limit *= 2;
}

/* A step through the values that comes to every channel. */
static size_t sampling_step(size_t count) {
    static const size_t primes[] = {1021, 509, 251, 127, 61, 31, 17, 13, 11, 7, 5, 3};
    for (size_t i = 0; i < ISN_COUNT_OF(primes); i++)
        if (count / primes[i] >= HISTOGRAM_SHARE && count % primes[i] != 0)
            return primes[i];
    return 1;
}

static void count_values(isn_statistics *statistics, const float *values, size_t count) {
    isn_histogram *histogram = statistics->histogram;
    const float largest = fmaxf(-statistics->seen.low, statistics->seen.high);
    if (!(largest < LARGEST_COUNTED)) {
        statistics->histogram = NULL;
        return;
    }
    if (histogram->limit == 0 && largest > 0)
        histogram->limit = fmaxf(ldexpf(1, ilogbf(largest)), SMALLEST_LIMIT);
    while (largest > 0 && largest >= histogram->limit)
        double_limit(histogram);
    const float middle = ISN_HISTOGRAM_BINS / 2.0F,
                gain = largest > 0 ? middle / histogram->limit : 0;
    const size_t step = sampling_step(count);
    for (size_t i = statistics->sample_count % step; i < count; i += step) {
        const size_t bin = (size_t)(int32_t)(values[i] * gain + middle);
        histogram->zeros += values[i] == 0;
        histogram->counts[ISN_MIN(bin, (size_t)ISN_HISTOGRAM_BINS - 1)] += values[i] != 0;
    }
}

static void add_to_sums(isn_statistics *statistics, const float *values, size_t count) {
    double *sums = statistics->sums;
    const size_t depth = statistics->depth;
    for (size_t start = 0; start < count; start += depth, statistics->rows++)
        for (size_t i = 0; i < depth; i++)
            sums[i] += values[start + i];
}

static void note_peaks(isn_statistics *statistics, const float *values, size_t count) {
    if (statistics->sample_count == 0)
        statistics->lowest_peak = INFINITY;
    for (size_t start = 0; start < count; start += statistics->row_length) {
        isn_range row;
        (void)isn_range_of(values + start, statistics->row_length, &row);
        if (row.high > MASKED_PEAK)
            statistics->lowest_peak = fminf(statistics->lowest_peak, row.high);
    }
}

bool isn_statistics_add(isn_statistics *statistics, const float *values, size_t count) {
    isn_range range;
    const bool is_sound = isn_range_of(values, count, &range);
    if (statistics->sample_count > 0)
        range = (isn_range){fminf(range.low, statistics->seen.low),
                            fmaxf(range.high, statistics->seen.high)};
    statistics->seen = range;
    if (statistics->histogram)
        count_values(statistics, values, count);
    if (statistics->sums)
        add_to_sums(statistics, values, count);
    if (statistics->row_length)
        note_peaks(statistics, values, count);
    statistics->sample_count++;
    return is_sound;
}

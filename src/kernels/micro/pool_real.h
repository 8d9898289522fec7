/* Pools of float32. `more` is the least and the greatest output. */
#ifndef ISN_KERNELS_MICRO_POOL_REAL_H
#define ISN_KERNELS_MICRO_POOL_REAL_H

#include "kernels/micro/pool.h"
#include "kernels/micro/real.h"

#include <math.h>

typedef struct isn_area_summary {
    float sum, squares, largest;
} isn_area_summary;

ISN_INLINE isn_area_summary isn_summarize(const isn_area *area, const float *x) {
    isn_area_summary summary = {0, 0, -INFINITY};
    for (int32_t row = 0; row < area->rows; row++)
        for (int32_t i = 0; i < area->columns; i++) {
            const float value = x[area->start + row * area->row_step + i * area->column_step];
            summary.sum += value;
            summary.squares += value * value;
            summary.largest = value > summary.largest ? value : summary.largest;
        }
    return summary;
}

#define ISN_REAL_POOL(name, result)                                                                \
    ISN_MICRO void name(const isn_pool_params *p, const isn_area *area, const void *x, void *y,    \
                        int32_t index) {                                                           \
        const isn_area_summary summary = isn_summarize(area, x);                                   \
        const float *limits = p->more;                                                             \
        ((float *)y)[index] = isn_limited(result, limits[0], limits[1]);                           \
    }

ISN_REAL_POOL(isn_average_real, summary.sum / (float)area->divisor)
ISN_REAL_POOL(isn_largest_real, summary.largest)
ISN_REAL_POOL(isn_l2_real, sqrtf(summary.squares / (float)area->divisor))

#endif

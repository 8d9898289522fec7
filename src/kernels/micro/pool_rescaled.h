/* Pools of integers whose output has a scale of its own. `more` is the scales of x and y. */
#ifndef ISN_KERNELS_MICRO_POOL_RESCALED_H
#define ISN_KERNELS_MICRO_POOL_RESCALED_H

#include "kernels/micro/pool.h"
#include "kernels/micro/real.h"

ISN_MICRO void isn_store_rescaled(const isn_pool_params *p, double steps, void *y, int32_t index) {
    const float *scales = p->more;
    isn_store_steps(&p->y, y, index,
                    isn_steps_of((float)(steps * (double)scales[0]), scales[1], p->rule));
}

ISN_MICRO void isn_average_rescaled(const isn_pool_params *p, const isn_area *area, const void *x,
                                    void *y, int32_t index) {
    isn_store_rescaled(p, (double)isn_area_steps(p, area, x) / area->divisor, y, index);
}

ISN_MICRO void isn_largest_rescaled(const isn_pool_params *p, const isn_area *area, const void *x,
                                    void *y, int32_t index) {
    if (area->rows * area->columns == 0)
        isn_put(p->y.type, y, index, p->y.min);
    else
        isn_store_rescaled(p, isn_area_fold(0, p->input_type, area, x) - p->input_zero, y, index);
}

#endif

/* Finishes sums under any rounding rule, into any integer type. */
#ifndef ISN_KERNELS_MICRO_FINISH_H
#define ISN_KERNELS_MICRO_FINISH_H

#include "kernels/micro/factor.h"
#include "kernels/micro/target.h"

ISN_MICRO void isn_finish_exactly(const isn_scaling *scaling, const int32_t *sums, int32_t first,
                                  int32_t count, int32_t pixels, void *output) {
    const isn_storage storage = {scaling->type, scaling->zero, scaling->min, scaling->max};
    for (int32_t c = first; c < first + count; c++, sums++) {
        const isn_factor factor = {scaling->multipliers[c * scaling->step],
                                   scaling->exponents[c * scaling->step], (int16_t)scaling->rule};
        for (int32_t p = 0; p < pixels; p++) {
            const int32_t sum = isn_wrapping_add(sums[p * ISN_CHUNK], scaling->biases[c]);
            isn_store_steps(&storage, output, p * scaling->channels + c, isn_scale(&factor, sum));
        }
    }
}

#endif

#include "base/fixed_point.h"
#include "kernels/normalize.h"

int isn_softmax_q8_kernel(const void *params, const isn_call *call) {
    const isn_softmax_q8_params *softmax = params;
    const size_t length = softmax->length;
    const uint8_t flip = softmax->flip;
    for (size_t row = call->begin; row < call->end; row++) {
        const uint8_t *x = (const uint8_t *)call->buffers[0] + row * length;
        uint8_t *y = (uint8_t *)call->buffers[1] + row * length;
        int largest = 0;
        for (size_t i = 0; i < length; i++)
            largest = (x[i] ^ flip) > largest ? x[i] ^ flip : largest;
        const int32_t *exponentials = softmax->exponentials + largest;
        uint64_t sum = 0;
        for (size_t i = 0; i < length; i++)
            sum +=
                ((uint32_t)exponentials[-(x[i] ^ flip)] + (1U << (ISN_SOFTMAX_Q8_SUM_BITS - 1))) >>
                ISN_SOFTMAX_Q8_SUM_BITS;
        int shift;
        const int32_t reciprocal = isn_reciprocal_wide(sum, &shift);
        for (size_t i = 0; i < length; i++) {
            const int32_t steps =
                isn_shift_right_away(isn_multiply_q31(reciprocal, exponentials[-(x[i] ^ flip)]),
                                     shift + ISN_SOFTMAX_Q8_SUM_BITS - 8);
            y[i] = (uint8_t)((steps < UINT8_MAX ? steps : UINT8_MAX) ^ flip);
        }
    }
    return ISN_KERNEL_OK;
}

#include "kernels/wide.h"

static inline int64_t sum_at(const void *sums, size_t index, bool is_float) {
    return is_float ? (int64_t)((const float *)sums)[index] : ((const int32_t *)sums)[index];
}

/* The two functions of base/rescale.h, with their usual case in line. */
static inline int64_t rescale_sum(const isn_rescale *rescale, int64_t sum, bool in_64_bits) {
    const bool is_usual = rescale->rounding == ISONN_ROUND_DOUBLE && rescale->exponent < 0;
    if (in_64_bits) {
        const int64_t multiplier = ((int64_t)rescale->multiplier + (1 << 15)) >> 16;
        const int64_t limit = INT64_C(1) << 47;
        if (!is_usual || multiplier > INT16_MAX || sum < -limit || sum > limit)
            return isn_rescale_apply_wide(rescale, sum);
        return ((sum * multiplier >> (14 - rescale->exponent)) + 1) >> 1;
    }
    const int32_t wrapped = (int32_t)(uint32_t)sum;
    if (!is_usual)
        return isn_rescale_apply(rescale, wrapped);
    const int64_t product = ((int64_t)wrapped * rescale->multiplier + (1 << 30)) >> 31;
    return (((product - (product < 0)) >> (-1 - rescale->exponent)) + 1) >> 1;
}

int isn_join_wide_kernel(const void *params, const isn_call *call) {
    const isn_join_wide_params join = *(const isn_join_wide_params *)params;
    const void *high = call->buffers[0];
    const void *low = call->buffers[1];
    int16_t *y = call->buffers[2];
    size_t at = call->begin % join.channel_count;
    for (size_t i = call->begin, end = call->end; i < end;
         i++, at = at + 1 < join.channel_count ? at + 1 : 0) {
        const isn_wide_channel *channel = &join.channels[at];
        const int64_t products =
            256 * sum_at(high, i, join.from_floats) + sum_at(low, i, join.from_floats);
        const uint64_t sum = (uint64_t)products + (uint64_t)channel->bias;
        int64_t value =
            join.zero_point + rescale_sum(&channel->rescale, (int64_t)sum, join.sums_in_64_bits);
        value = value < join.min ? join.min : value;
        y[i] = (int16_t)(value > join.max ? join.max : value);
    }
    return ISN_KERNEL_OK;
}

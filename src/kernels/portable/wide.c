#include "kernels/wide.h"

int isn_split_wide_kernel(const void *params, const isn_call *call) {
    const bool as_floats = ((const isn_split_wide_params *)params)->as_floats;
    const int16_t *x = call->buffers[0];
    void *high = call->buffers[1];
    void *low = call->buffers[2];
    const size_t end = call->end;
    for (size_t i = call->begin; i < end && as_floats; i++) {
        ((float *)high)[i] = (float)(x[i] >> 8);
        ((float *)low)[i] = (float)(x[i] & 0xff);
    }
    for (size_t i = call->begin; i < end && !as_floats; i++) {
        ((int8_t *)high)[i] = (int8_t)(x[i] >> 8);
        ((uint8_t *)low)[i] = (uint8_t)x[i];
    }
    return ISN_KERNEL_OK;
}

static inline int64_t sum_at(const void *sums, size_t index, bool is_float) {
    return is_float ? (int64_t)((const float *)sums)[index] : ((const int32_t *)sums)[index];
}

int isn_join_wide_kernel(const void *params, const isn_call *call) {
    const isn_join_wide_params join = *(const isn_join_wide_params *)params;
    int16_t *y = call->buffers[2];
    size_t at = call->begin % join.channel_count;
    for (size_t i = call->begin; i < call->end;
         i++, at = at + 1 < join.channel_count ? at + 1 : 0) {
        const isn_wide_channel *channel = &join.channels[at];
        const int64_t products = 256 * sum_at(call->buffers[0], i, join.from_floats) +
                                 sum_at(call->buffers[1], i, join.from_floats);
        const uint64_t sum = (uint64_t)products + (uint64_t)channel->bias;
        const int64_t value =
            (int64_t)join.zero_point +
            (join.sums_in_64_bits ? isn_rescale_apply_wide(&channel->rescale, (int64_t)sum)
                                  : isn_rescale_apply(&channel->rescale, (int32_t)(uint32_t)sum));
        y[i] = (int16_t)(value < join.min ? join.min : value > join.max ? join.max : value);
    }
    return ISN_KERNEL_OK;
}

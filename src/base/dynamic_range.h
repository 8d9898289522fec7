/* Quantizing float activations to int8 as a run meets them, for weights that are stored so. */
#ifndef ISN_BASE_DYNAMIC_RANGE_H
#define ISN_BASE_DYNAMIC_RANGE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A quantized value q means scale * (q - zero_point). */
typedef struct isn_dynamic_range {
    float scale, inverse_scale;
    int32_t zero_point;
} isn_dynamic_range;

/* For values from `low`, which is 0 or less, to `high`, which is 0 or more. */
static inline isn_dynamic_range isn_dynamic_range_between(float low, float high,
                                                          bool is_asymmetric) {
    if (low == high)
        return (isn_dynamic_range){1, 1, 0};
    if (!is_asymmetric) {
        const float largest = -low > high ? -low : high;
        return (isn_dynamic_range){largest / INT8_MAX, INT8_MAX / largest, 0};
    }
    const double scale = ((double)high - low) / UINT8_MAX;
    const double exact = INT8_MIN - low / scale;
    /* round(), without a call into libm for each row */
    const double bounded = exact > INT8_MAX ? INT8_MAX : exact >= INT8_MIN ? exact : INT8_MIN;
    const int32_t whole = (int32_t)bounded;
    return (isn_dynamic_range){(float)scale, 1 / (float)scale,
                               whole + (bounded - whole >= 0.5) - (bounded - whole <= -0.5)};
}

/* For `count` values that lie `stride` apart. A NaN among them makes the scale NaN. */
static inline isn_dynamic_range isn_dynamic_range_of(const float *values, size_t count,
                                                     size_t stride, bool is_asymmetric) {
    float low = 0;
    float high = 0;
    for (size_t i = 0; i < count; i++) {
        const float value = values[i * stride];
        if (isnan(value))
            return (isn_dynamic_range){NAN, 0, 0};
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    return isn_dynamic_range_between(low, high, is_asymmetric);
}

static inline int8_t isn_dynamic_quantize(isn_dynamic_range range, float value) {
    const float stored = roundf((float)range.zero_point + value * range.inverse_scale);
    return (int8_t)(stored > INT8_MAX ? INT8_MAX : stored >= INT8_MIN ? stored : INT8_MIN);
}

#endif

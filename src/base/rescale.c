#include "base/rescale.h"

#include "base/checked.h"

#include <math.h>

#define WIDE_ACCUMULATOR_LIMIT (INT64_C(1) << 47)

isn_rescale isn_rescale_make(double factor, isonn_rounding rounding) {
    isn_rescale rescale = {.rounding = rounding, .factor = (float)fmin(factor, 0x1p64)};
    if (!(factor > 0))
        return rescale;
    int exponent = 0;
    int64_t multiplier = llround(frexp(fmin(factor, 0x1p31 - 1), &exponent) * 0x1p31);
    if (multiplier == INT64_C(1) << 31) {
        multiplier /= 2;
        exponent++;
    }
    if (exponent >= -31) {
        rescale.multiplier = (int32_t)multiplier;
        rescale.exponent = exponent;
    }
    return rescale;
}

static int32_t round_nearest_even(float value) {
    return isn_saturate_i32((int64_t)rintf(fminf(fmaxf(value, -0x1p32F), 0x1p32F)));
}

/* value * 2^exponent, ties upward. */
static int32_t scale_by_power_of_two(int64_t value, int exponent) {
    if (exponent >= 0)
        return isn_saturate_i32(isn_saturate_i32(value) * (INT64_C(1) << exponent));
    return isn_saturate_i32(((value >> (-exponent - 1)) + 1) >> 1);
}

int32_t isn_rescale_apply(const isn_rescale *rescale, int32_t value) {
    if (rescale->rounding != ISONN_ROUND_DOUBLE)
        return isn_rescale_apply_wide(rescale, value);
    const int32_t shifted = scale_by_power_of_two(value, ISN_MAX(rescale->exponent, 0));
    return isn_shift_right_away(isn_multiply_q31(shifted, rescale->multiplier),
                                ISN_MAX(-rescale->exponent, 0));
}

int32_t isn_rescale_apply_wide(const isn_rescale *rescale, int64_t value) {
    if (rescale->rounding == ISONN_ROUND_NEAREST_EVEN)
        return round_nearest_even((float)value * rescale->factor);
    if (rescale->rounding == ISONN_ROUND_SHIFT && rescale->multiplier == 1 << 30)
        return scale_by_power_of_two(value, rescale->exponent - 1);
    const int64_t multiplier = ISN_MIN(((int64_t)rescale->multiplier + (1 << 15)) >> 16, INT16_MAX);
    const int64_t bounded = isn_clamp_i64(value, -WIDE_ACCUMULATOR_LIMIT, WIDE_ACCUMULATOR_LIMIT);
    return scale_by_power_of_two(bounded * multiplier, rescale->exponent - 15);
}

/* Between integers and float32, without libm. A core with no FPU gets the same bits from its
 * compiler. */
#ifndef ISN_KERNELS_MICRO_REAL_H
#define ISN_KERNELS_MICRO_REAL_H

#include "kernels/micro/factor.h"

/* A result that has been through here is rounded, and cannot be fused with the next operation. */
ISN_INLINE float isn_settled(float value) {
    volatile float settled = value;
    return settled;
}

ISN_INLINE float isn_limited(float value, float min, float max) {
    return value < min ? min : value > max ? max : value;
}

/* Truncates and saturates. NaN gives 0. */
ISN_MICRO int32_t isn_truncate(float value) {
    if (value >= 0x1p31F)
        return INT32_MAX;
    return value > -0x1p31F ? (int32_t)value : value < 0 ? INT32_MIN : 0;
}

/* value / scale. Ties go away from zero for ISN_TWICE, and upward for ISN_ONCE. */
ISN_MICRO int32_t isn_steps_of(float value, float scale, int rule) {
    const float steps = isn_settled(value / scale);
    const int32_t whole = isn_truncate(steps);
    if (!(steps > -0x1p23F && steps < 0x1p23F))
        return whole;
    const float rest = steps < 0 ? (float)whole - steps : steps - (float)whole;
    const int tie_leaves = rule == ISN_EVEN ? whole & 1 : rule == ISN_TWICE || steps > 0;
    if (rest > 0.5F || (rest >= 0.5F && tie_leaves))
        return steps < 0 ? whole - 1 : whole + 1;
    return whole;
}

#endif

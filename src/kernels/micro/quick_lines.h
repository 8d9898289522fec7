/* Lines of integer.h for the commonest layers: 8 or 16 bits under ISN_TWICE, where the generator
 * has checked that nothing passes 32 bits. */
#ifndef ISN_KERNELS_MICRO_QUICK_LINES_H
#define ISN_KERNELS_MICRO_QUICK_LINES_H

#include "kernels/micro/integer.h"

/* The first two have no positive exponent. */
enum isn_line_kind {
    ISN_ADDS,
    ISN_MULTIPLIES,
    ISN_BENDS /* as isn_two_slopes() */
};

ISN_INLINE int32_t isn_narrow_at(int type, const char *at) {
    return type == ISN_I16  ? *(const int16_t *)(const void *)at
           : type == ISN_I8 ? *(const int8_t *)at
                            : *(const uint8_t *)at;
}

ISN_INLINE int32_t isn_gain(const isn_factor *factor, int32_t sign) {
    return sign * ((int32_t)1 << (factor->exponent > 0 ? factor->exponent : 0));
}

ISN_INLINE int isn_quick_line(int kind, int from, int to, const isn_integer_params *params,
                              char *const *at, const int32_t *steps, int32_t count) {
    const isn_integer_input a = params->a, b = params->b;
    const isn_factor factor = params->factor;
    const isn_storage storage = params->y;
    const int32_t unit = (int32_t)1 << params->left_shift, sign = params->sign;
    const int32_t below = isn_gain(&a.factor, sign), above = isn_gain(&factor, params->outcomes);
    const int32_t y_step = steps[0], a_step = steps[1], b_step = steps[2];
    const char *first = at[1], *second = at[2];
    char *y = at[0];
    for (int32_t i = 0; i < count; i++) {
        const int32_t u = isn_narrow_at(from, first + i * a_step) - a.zero;
        int32_t value;
        if (kind == ISN_BENDS) {
            value = u < 0 ? isn_shrink(&a.factor, u * below) : isn_shrink(&factor, u * above);
        } else {
            const int32_t v = isn_narrow_at(from, second + i * b_step) - b.zero;
            value = isn_shrink(&factor, kind == ISN_MULTIPLIES
                                            ? u * v
                                            : isn_shrink(&a.factor, u * unit) +
                                                  sign * isn_shrink(&b.factor, v * unit));
        }
        value = isn_bound(value + storage.zero, storage.min, storage.max);
        if (to == ISN_I16)
            *(int16_t *)(void *)(y + i * y_step) = (int16_t)value;
        else
            *(uint8_t *)(y + i * y_step) = (uint8_t)value;
    }
    return ISN_KERNEL_OK;
}

#define ISN_QUICK_LINE(name, kind, from, to)                                                       \
    ISN_MICRO int name(const void *params, char *const *at, const int32_t *steps, int32_t count) { \
        return isn_quick_line(kind, from, to, params, at, steps, count);                           \
    }

ISN_QUICK_LINE(isn_add_int8_to_int8, ISN_ADDS, ISN_I8, ISN_I8)
ISN_QUICK_LINE(isn_add_uint8_to_uint8, ISN_ADDS, ISN_U8, ISN_U8)
ISN_QUICK_LINE(isn_add_int16_to_int16, ISN_ADDS, ISN_I16, ISN_I16)
ISN_QUICK_LINE(isn_mul_int8_to_int8, ISN_MULTIPLIES, ISN_I8, ISN_I8)
ISN_QUICK_LINE(isn_mul_uint8_to_uint8, ISN_MULTIPLIES, ISN_U8, ISN_U8)
ISN_QUICK_LINE(isn_mul_int16_to_int16, ISN_MULTIPLIES, ISN_I16, ISN_I16)
ISN_QUICK_LINE(isn_bend_int8_to_int16, ISN_BENDS, ISN_I8, ISN_I16)
ISN_QUICK_LINE(isn_bend_int16_to_int8, ISN_BENDS, ISN_I16, ISN_I8)
ISN_QUICK_LINE(isn_bend_int16_to_int16, ISN_BENDS, ISN_I16, ISN_I16)

#endif

/* Elementwise operators in float32, whose operands may be stored as integers. Buffers: y, a, and
 * for binary functions b. Nothing here needs libm. */
#ifndef ISN_KERNELS_MICRO_MIXED_H
#define ISN_KERNELS_MICRO_MIXED_H

#include "kernels/micro/integer.h"
#include "kernels/micro/real.h"

/* A unary function's b is its constant. */
typedef float isn_real_function(float a, float b);

typedef struct isn_real_input {
    int32_t type, zero;
    float scale;
} isn_real_input;

typedef struct isn_mixed_params {
    isn_walk walk;
    isn_real_function *function;
    int32_t is_unary;
    float constant;
    isn_real_input a, b;
    float min, max; /* of a float y */
    isn_storage y;
    float y_scale; /* 0: an integer y is truncated */
    int32_t rule;
} isn_mixed_params;

ISN_INLINE float isn_real_at(const isn_real_input *input, const void *data) {
    if (input->type == ISN_F32)
        return *(const float *)data;
    const int32_t steps = isn_narrow((int64_t)isn_get(input->type, data, 0) - input->zero);
    return isn_settled((float)steps * input->scale);
}

ISN_MICRO int isn_mixed_line(const void *params, char *const *at, const int32_t *steps,
                             int32_t count) {
    const isn_mixed_params *p = params;
    for (int32_t i = 0; i < count; i++) {
        const float b = p->is_unary ? p->constant : isn_real_at(&p->b, &ISN_AT(char, 2, i));
        const float value = p->function(isn_real_at(&p->a, &ISN_AT(char, 1, i)), b);
        if (p->y.type == ISN_F32)
            ISN_AT(float, 0, i) = isn_limited(value, p->min, p->max);
        else
            isn_store_steps(&p->y, &ISN_AT(char, 0, i), 0,
                            p->y_scale > 0 ? isn_steps_of(value, p->y_scale, p->rule)
                                           : isn_truncate(value));
    }
    return ISN_KERNEL_OK;
}

#define ISN_REAL_FUNCTION(name, result)                                                            \
    ISN_MICRO float name(float a, float b) {                                                       \
        (void)b;                                                                                   \
        return result;                                                                             \
    }

/* Only NaN is in no order with b. */
ISN_REAL_FUNCTION(isn_real_minimum, a < b || !(a <= a) ? a : b)
ISN_REAL_FUNCTION(isn_real_maximum, a > b || !(a <= a) ? a : b)
ISN_REAL_FUNCTION(isn_real_same, a)
ISN_REAL_FUNCTION(isn_real_add, a + b)
ISN_REAL_FUNCTION(isn_real_sub, a - b)
ISN_REAL_FUNCTION(isn_real_mul, (a * b))
ISN_REAL_FUNCTION(isn_real_div, a / b)
ISN_REAL_FUNCTION(isn_real_squared_difference, (a - b) * (a - b))
ISN_REAL_FUNCTION(isn_real_prelu, a < 0 ? a * b : a)
ISN_REAL_FUNCTION(isn_real_equal, a == b)
ISN_REAL_FUNCTION(isn_real_not_equal, a != b)
ISN_REAL_FUNCTION(isn_real_less, a < b)
ISN_REAL_FUNCTION(isn_real_less_equal, a <= b)
ISN_REAL_FUNCTION(isn_real_greater, a > b)
ISN_REAL_FUNCTION(isn_real_greater_equal, a >= b)
ISN_REAL_FUNCTION(isn_real_abs, a <= 0 ? 0 - a : a)
ISN_REAL_FUNCTION(isn_real_neg, -a)
ISN_REAL_FUNCTION(isn_real_sign, a > 0 ? 1 : a < 0 ? -1 : a)
ISN_REAL_FUNCTION(isn_real_square, (a * a))
ISN_REAL_FUNCTION(isn_real_hard_swish, (a * isn_limited(a + 3, 0, 6) / 6))

/* For float32 throughout. */
ISN_INLINE int isn_line_of_reals(isn_real_function *function, const isn_mixed_params *p,
                                 char *const *at, const int32_t *steps, int32_t count) {
    const float min = p->min, max = p->max;
    const int32_t y_step = steps[0], a_step = steps[1], b_step = p->is_unary ? 0 : steps[2];
    const char *a = at[1], *b = p->is_unary ? (const char *)&p->constant : at[2];
    char *y = at[0];
    for (int32_t i = 0; i < count; i++) {
        const float value = function(*(const float *)(const void *)(a + i * a_step),
                                     *(const float *)(const void *)(b + i * b_step));
        *(float *)(void *)(y + i * y_step) = isn_limited(value, min, max);
    }
    return ISN_KERNEL_OK;
}

#define ISN_LINE_OF_REALS(name, function)                                                          \
    ISN_MICRO int name(const void *params, char *const *at, const int32_t *steps, int32_t count) { \
        return isn_line_of_reals(function, params, at, steps, count);                              \
    }

ISN_LINE_OF_REALS(isn_real_line, ((const isn_mixed_params *)params)->function)
ISN_LINE_OF_REALS(isn_real_add_line, isn_real_add)
ISN_LINE_OF_REALS(isn_real_mul_line, isn_real_mul)

/* From float32 to 8 bits. */
ISN_MICRO int isn_quantize_line(const void *params, char *const *at, const int32_t *steps,
                                int32_t count) {
    const isn_mixed_params *p = params;
    const isn_storage storage = p->y;
    const float scale = p->y_scale;
    const int32_t rule = p->rule, y_step = steps[0], x_step = steps[1];
    const char *x = at[1];
    uint8_t *y = (uint8_t *)at[0];
    for (int32_t i = 0; i < count; i++) {
        const float value = *(const float *)(const void *)(x + i * x_step);
        y[i * y_step] = (uint8_t)isn_stored(&storage, isn_steps_of(value, scale, rule));
    }
    return ISN_KERNEL_OK;
}

#endif

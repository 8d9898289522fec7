/* Elementwise arithmetic on integers of up to 32 bits. Buffers: y, a, and for most of them b. */
#ifndef ISN_KERNELS_MICRO_INTEGER_H
#define ISN_KERNELS_MICRO_INTEGER_H

#include "kernels/micro/factor.h"
#include "kernels/micro/walk.h"

typedef struct isn_integer_params isn_integer_params;

/* Takes and gives steps from the zero points. */
typedef int32_t isn_integer_function(const isn_integer_params *p, int32_t a, int32_t b);

typedef struct isn_integer_input {
    int32_t type, zero; /* a unary function's b is not read */
    isn_factor factor;
} isn_integer_input;

/* The outcomes that a comparison accepts. */
enum {
    ISN_BELOW = 1,
    ISN_SAME = 2,
    ISN_ABOVE = 4,
    ISN_UNORDERED = 8
};

struct isn_integer_params {
    isn_walk walk;
    isn_integer_function *function;
    int32_t is_unary, divides;
    isn_integer_input a, b;
    int32_t left_shift, sign, outcomes;
    isn_factor factor;
    isn_storage y;
    const void *more; /* what the function says */
};

ISN_MICRO int isn_integer_line(const void *params, char *const *at, const int32_t *steps,
                               int32_t count) {
    const isn_integer_params *p = params;
    for (int32_t i = 0; i < count; i++) {
        const int32_t a = isn_get(p->a.type, &ISN_AT(char, 1, i), 0);
        const int32_t b = p->is_unary ? 0 : isn_get(p->b.type, &ISN_AT(char, 2, i), 0);
        if (p->divides && b == p->b.zero)
            return ISN_KERNEL_DIVISION_BY_ZERO;
        isn_store_steps(&p->y, &ISN_AT(char, 0, i), 0,
                        p->function(p, isn_narrow((int64_t)a - p->a.zero), b - p->b.zero));
    }
    return ISN_KERNEL_OK;
}

#define ISN_INTEGER_FUNCTION(name, result)                                                         \
    ISN_MICRO int32_t name(const isn_integer_params *p, int32_t a, int32_t b) {                    \
        (void)p, (void)a, (void)b;                                                                 \
        return result;                                                                             \
    }

ISN_MICRO int32_t isn_term(const isn_integer_params *p, const isn_integer_input *input,
                           int32_t steps) {
    return isn_scale(&input->factor, isn_scale_binary(steps, p->left_shift));
}

ISN_MICRO int32_t isn_terms(const isn_integer_params *p, int32_t a, int32_t b) {
    return isn_narrow(isn_term(p, &p->a, a) + (int64_t)p->sign * isn_term(p, &p->b, b));
}

ISN_INLINE int32_t isn_product(int32_t a, int32_t b) {
    return isn_narrow((int64_t)a * b);
}

ISN_INLINE int32_t isn_outcome(int32_t a, int32_t b) {
    return a < b ? ISN_BELOW : a > b ? ISN_ABOVE : ISN_SAME;
}

/* Quantized. A slope's sign is in `sign` below zero, and in `outcomes` above it. */
ISN_INTEGER_FUNCTION(isn_two_slopes, a < 0 ? isn_scale(&p->a.factor, p->sign *a)
                                           : isn_scale(&p->factor, p->outcomes *a))
ISN_INTEGER_FUNCTION(isn_quantized_add, isn_scale(&p->factor, isn_terms(p, a, b)))
ISN_INTEGER_FUNCTION(isn_quantized_mul, isn_scale(&p->factor, isn_product(a, b)))
ISN_INTEGER_FUNCTION(isn_quantized_prelu,
                     a < 0 ? isn_quantized_mul(p, a, b) : isn_scale(&p->a.factor, a))
ISN_INTEGER_FUNCTION(isn_quantized_squared_difference,
                     isn_scale(&p->factor, isn_product(isn_terms(p, a, b), isn_terms(p, a, b))))
ISN_INTEGER_FUNCTION(isn_quantized_compare, p->outcomes &isn_outcome(isn_terms(p, a, b), 0))
ISN_INTEGER_FUNCTION(isn_quantized_choose, p->outcomes &isn_outcome(isn_terms(p, a, b), 0)
                                               ? isn_term(p, &p->a, a)
                                               : isn_term(p, &p->b, b))

/* Plain int32, which wraps, and bool. */
ISN_INLINE int32_t isn_wrapping_mul(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a * (uint32_t)b);
}

ISN_INLINE int isn_rounds_up(int32_t a, int32_t b) {
    return b != -1 && a % b != 0 && (a < 0) != (b < 0);
}

ISN_INTEGER_FUNCTION(isn_plain_same, a)
ISN_INTEGER_FUNCTION(isn_plain_abs, isn_wrapping_mul(a, a < 0 ? -1 : 1))
ISN_INTEGER_FUNCTION(isn_plain_neg, isn_wrapping_mul(a, -1))
ISN_INTEGER_FUNCTION(isn_plain_add, isn_wrapping_add(a, isn_wrapping_mul(b, p->sign)))
ISN_INTEGER_FUNCTION(isn_plain_mul, isn_wrapping_mul(a, b))
ISN_INTEGER_FUNCTION(isn_plain_div, b == -1 ? isn_wrapping_mul(a, b) : a / b)
ISN_INTEGER_FUNCTION(isn_plain_mod, b == -1 ? 0 : a % b)
ISN_INTEGER_FUNCTION(isn_plain_floor_div, isn_plain_div(p, a, b) - isn_rounds_up(a, b))
ISN_INTEGER_FUNCTION(isn_plain_floor_mod, isn_plain_mod(p, a, b) + (isn_rounds_up(a, b) ? b : 0))
ISN_INTEGER_FUNCTION(isn_plain_and, (a & b))
ISN_INTEGER_FUNCTION(isn_plain_or, a | b)
ISN_INTEGER_FUNCTION(isn_plain_xor, a ^ b)
ISN_INTEGER_FUNCTION(isn_plain_compare, p->outcomes &isn_outcome(a, b))
ISN_INTEGER_FUNCTION(isn_plain_choose, p->outcomes &isn_outcome(a, b) ? a : b)

#endif

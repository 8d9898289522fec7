/* Integer functions that need tables or Newton steps. */
#ifndef ISN_KERNELS_MICRO_CURVES_H
#define ISN_KERNELS_MICRO_CURVES_H

#include "kernels/micro/private.h"

#include "base/activation.h"
#include "base/reciprocal.h"
#include "kernels/micro/integer.h"

/* `more` is the knots. */
ISN_INTEGER_FUNCTION(isn_interpolated, isn_interpolate_i16(p->more, (int16_t)a))

/* The multiplier and exponent of a's factor are the sigmoid's input. */
ISN_INLINE isn_sigmoid_input isn_sigmoid_input_in(const isn_integer_params *p) {
    return (isn_sigmoid_input){p->a.factor.multiplier, p->a.factor.exponent};
}

ISN_INTEGER_FUNCTION(isn_logistic16, isn_logistic_i16(isn_sigmoid_input_in(p), (int16_t)a))
ISN_INTEGER_FUNCTION(isn_tanh16, isn_tanh_i16(isn_sigmoid_input_in(p), (int16_t)a))

/* The dividend is shifted as far left as it goes, and multiplied by the divisor's reciprocal. */
ISN_MICRO int32_t isn_quantized_div(const isn_integer_params *p, int32_t a, int32_t b) {
    const int32_t dividend = b < 0 ? -a : a;
    const isn_rescale reciprocal = isn_reciprocal(b < 0 ? -b : b);
    const int headroom =
        isn_leading_zeros((uint32_t)(dividend < 0 ? ~dividend : dividend) * 2 + 1) - 32;
    const int32_t quotient =
        isn_multiply_q31(isn_shift_left_saturating(dividend, headroom), reciprocal.multiplier);
    const int exponent = p->factor.exponent + reciprocal.exponent - headroom;
    return exponent < -31 ? 0 : isn_scale_twice(quotient, p->factor.multiplier, exponent);
}

#endif

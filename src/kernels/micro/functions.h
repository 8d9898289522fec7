/* The elementwise functions of float32 that need libm. */
#ifndef ISN_KERNELS_MICRO_FUNCTIONS_H
#define ISN_KERNELS_MICRO_FUNCTIONS_H

#include "kernels/micro/mixed.h"

#include <math.h>

ISN_MICRO float isn_real_floor_mod(float a, float b) {
    const float rest = fmodf(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

ISN_REAL_FUNCTION(isn_real_mod, fmodf(a, b))
ISN_REAL_FUNCTION(isn_real_floor_div, floorf(a / b))
ISN_REAL_FUNCTION(isn_real_pow, powf(a, b))
ISN_REAL_FUNCTION(isn_real_atan2, atan2f(a, b))
ISN_REAL_FUNCTION(isn_real_floor, floorf(a))
ISN_REAL_FUNCTION(isn_real_ceil, ceilf(a))
ISN_REAL_FUNCTION(isn_real_round, rintf(a))
ISN_REAL_FUNCTION(isn_real_sqrt, sqrtf(a))
ISN_REAL_FUNCTION(isn_real_rsqrt, 1 / sqrtf(a))
ISN_REAL_FUNCTION(isn_real_exp, expf(a))
ISN_REAL_FUNCTION(isn_real_log, logf(a))
ISN_REAL_FUNCTION(isn_real_sin, sinf(a))
ISN_REAL_FUNCTION(isn_real_cos, cosf(a))
ISN_REAL_FUNCTION(isn_real_tanh, tanhf(a))
ISN_REAL_FUNCTION(isn_real_erf, erff(a))
ISN_REAL_FUNCTION(isn_real_logistic, 1 / (1 + expf(-a)))
ISN_REAL_FUNCTION(isn_real_elu, a < 0 ? b * expm1f(a) : a)
ISN_REAL_FUNCTION(isn_real_gelu, (a * 0.5F * erfcf(a * -0.70710678F)))
ISN_REAL_FUNCTION(isn_real_gelu_tanh,
                  (a * 0.5F * (1 + tanhf(0.79788456F * (a + 0.044715F * a * a * a)))))
ISN_REAL_FUNCTION(isn_real_softplus, (a > 0 ? a : 0) + log1pf(expf(-fabsf(a))))

#endif

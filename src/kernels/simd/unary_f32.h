/* The unary float kernel of kernels/elementwise.h. */
#ifndef ISN_KERNELS_SIMD_UNARY_F32_H
#define ISN_KERNELS_SIMD_UNARY_F32_H

#include "kernels/elementwise.h"
#include "kernels/simd/functions.h"

ALWAYS_INLINE vf32 apply_function(isn_unary_function function, vf32 x, vf32 alpha, vf32 beta) {
    switch (function) {
    case ISN_FUNCTION_CLAMP: return clamp_f32(x, alpha, beta);
    case ISN_FUNCTION_ABS: return abs_f32(x);
    case ISN_FUNCTION_NEG: return -x;
    case ISN_FUNCTION_SQUARE: return x * x;
    case ISN_FUNCTION_SQRT: return square_root(x);
    case ISN_FUNCTION_RSQRT: return 1.0F / square_root(x);
    case ISN_FUNCTION_EXP: return exp_f32(x);
    case ISN_FUNCTION_LOG: return log_f32(x);
    case ISN_FUNCTION_SIN:
    case ISN_FUNCTION_COS: return wave_f32(x, function == ISN_FUNCTION_COS);
    case ISN_FUNCTION_LOGISTIC: return logistic_f32(x);
    case ISN_FUNCTION_SWISH: return x * logistic_f32(x);
    case ISN_FUNCTION_TANH: return tanh_f32(x);
    case ISN_FUNCTION_ERF: return erf_f32(x);
    case ISN_FUNCTION_GELU: return gelu_f32(x);
    case ISN_FUNCTION_GELU_TANH: return gelu_tanh_f32(x);
    case ISN_FUNCTION_HARD_SWISH:
        return x * (clamp_f32(x + 3.0F, splat_f32(0), splat_f32(6.0F)) * (1.0F / 6));
    case ISN_FUNCTION_LEAKY_RELU: return select_f32(x < 0.0F, x * alpha, x);
    case ISN_FUNCTION_ELU:
        return select_f32(x < 0.0F, exp_minus_one(at_most(x, splat_f32(0))) * alpha, x);
    case ISN_FUNCTION_ROUND: return round_f32(x);
    default: return to_f32((vi32)x);
    }
}

ALWAYS_INLINE void map_floats(const isn_unary_f32_params *unary, const float *x, float *y,
                              size_t count, isn_unary_function function) {
    const vf32 alpha = splat_f32(unary->alpha);
    const vf32 beta = splat_f32(unary->beta);
    for (size_t i = 0; i < count; i += LANES)
        store_f32(y + i, apply_function(function, load_f32(x + i), alpha, beta));
}

/* `count` is a multiple of LANES. */
NEVER_INLINE void map_whole_vectors(const isn_unary_f32_params *unary, const float *x, float *y,
                                    size_t count) {
#define FUNCTION_CASE(function)                                                                    \
    case function: map_floats(unary, x, y, count, function); break
    switch (unary->function) {
        FUNCTION_CASE(ISN_FUNCTION_CLAMP);
        FUNCTION_CASE(ISN_FUNCTION_ABS);
        FUNCTION_CASE(ISN_FUNCTION_NEG);
        FUNCTION_CASE(ISN_FUNCTION_SQUARE);
        FUNCTION_CASE(ISN_FUNCTION_SQRT);
        FUNCTION_CASE(ISN_FUNCTION_RSQRT);
        FUNCTION_CASE(ISN_FUNCTION_EXP);
        FUNCTION_CASE(ISN_FUNCTION_LOG);
        FUNCTION_CASE(ISN_FUNCTION_SIN);
        FUNCTION_CASE(ISN_FUNCTION_COS);
        FUNCTION_CASE(ISN_FUNCTION_LOGISTIC);
        FUNCTION_CASE(ISN_FUNCTION_SWISH);
        FUNCTION_CASE(ISN_FUNCTION_TANH);
        FUNCTION_CASE(ISN_FUNCTION_ERF);
        FUNCTION_CASE(ISN_FUNCTION_GELU);
        FUNCTION_CASE(ISN_FUNCTION_GELU_TANH);
        FUNCTION_CASE(ISN_FUNCTION_HARD_SWISH);
        FUNCTION_CASE(ISN_FUNCTION_LEAKY_RELU);
        FUNCTION_CASE(ISN_FUNCTION_ELU);
        FUNCTION_CASE(ISN_FUNCTION_ROUND);
        FUNCTION_CASE(ISN_FUNCTION_FROM_I32);
    }
#undef FUNCTION_CASE
}

static int unary_f32(const void *params, const isn_call *call) {
    const float *x = (const float *)call->buffers[0] + call->begin;
    float *y = (float *)call->buffers[1] + call->begin;
    const size_t rest = (call->end - call->begin) % LANES;
    const size_t whole = call->end - call->begin - rest;
    map_whole_vectors(params, x, y, whole);
    if (rest > 0) {
        float last[LANES];
        store_f32(last, load_few_f32(x + whole, rest));
        map_whole_vectors(params, last, last, LANES);
        store_few_f32(y + whole, load_f32(last), rest);
    }
    return ISN_KERNEL_OK;
}

#endif

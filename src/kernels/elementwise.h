/* Kernels that work position by position, with a row for each. All may run in place. */
#ifndef ISN_KERNELS_ELEMENTWISE_H
#define ISN_KERNELS_ELEMENTWISE_H

#include "kernels/requant.h"
#include "kernels/walk.h"

typedef enum isn_binary_function {
    ISN_BINARY_ADD,
    ISN_BINARY_SUB,
    ISN_BINARY_MUL,
    ISN_BINARY_DIV,
    ISN_BINARY_MIN,
    ISN_BINARY_MAX,
    ISN_BINARY_SQUARED_DIFFERENCE,
    ISN_BINARY_PRELU,
    ISN_BINARY_ADD_I32,
    ISN_BINARY_SUB_I32,
    ISN_BINARY_MUL_I32
} isn_binary_function;

/* Buffers, and the walk's arrays: a, b, y. Along a run, y is dense and an input is dense or still.
 */
typedef struct isn_binary_f32_params {
    isn_walk walk;
    isn_binary_function function;
    float min, max; /* not for integers */
} isn_binary_f32_params;

/* In these, a and b are the inputs' bytes XORed with their flips and read as unsigned, and A and B
 * are those less their zero points. */
typedef enum isn_binary_q8_form {
    ISN_Q8_LINEAR,      /* (a * factor[0] + b * factor[1] + constant) >> shift */
    ISN_Q8_STAGES,      /* block 2 of (block 0 of A << shift + sign * block 1 of B << shift) */
    ISN_Q8_SQUARED,     /* the same, with the sum squared before block 2 */
    ISN_Q8_PRODUCT,     /* block 0 of A * B */
    ISN_Q8_PRELU,       /* that where A is negative, and elsewhere block 1 of A */
    ISN_Q8_REAL_SUM,    /* (A * scale[0] + B * scale[1]) / scale[2], to nearest even */
    ISN_Q8_REAL_PRODUCT /* (A * scale[0]) * (B * scale[1]) / scale[2], to nearest even */
} isn_binary_q8_form;

/* Laid out like isn_binary_f32_params. The blocks are all ISN_REQUANT_FIXED, but for a product's.
 */
typedef struct isn_binary_q8_params {
    isn_walk walk;
    isn_binary_q8_form form;
    uint8_t flip[2];
    int32_t zero_point[2], factor[2], constant, shift, sign;
    float scale[3];
    isn_requant requant;
} isn_binary_q8_params;

typedef enum isn_unary_function {
    ISN_FUNCTION_CLAMP, /* from alpha to beta */
    ISN_FUNCTION_ABS,
    ISN_FUNCTION_NEG,
    ISN_FUNCTION_SQUARE,
    ISN_FUNCTION_SQRT,
    ISN_FUNCTION_RSQRT,
    ISN_FUNCTION_EXP,
    ISN_FUNCTION_LOG,
    ISN_FUNCTION_SIN,
    ISN_FUNCTION_COS,
    ISN_FUNCTION_LOGISTIC,
    ISN_FUNCTION_SWISH, /* x times its logistic */
    ISN_FUNCTION_TANH,
    ISN_FUNCTION_ERF,
    ISN_FUNCTION_GELU,
    ISN_FUNCTION_GELU_TANH,
    ISN_FUNCTION_HARD_SWISH,
    ISN_FUNCTION_LEAKY_RELU, /* with slope alpha */
    ISN_FUNCTION_ELU,        /* with scale alpha */
    ISN_FUNCTION_ROUND,
    ISN_FUNCTION_FROM_I32
} isn_unary_function;

/* Buffers, for this and the rest: x, y. */
typedef struct isn_unary_f32_params {
    isn_unary_function function;
    float alpha, beta;
} isn_unary_f32_params;

typedef struct isn_lookup_params {
    uint8_t table[256];
} isn_lookup_params;

typedef enum isn_tie_rule {
    ISN_TIES_AWAY,
    ISN_TIES_EVEN,
    ISN_TIES_UP,
    ISN_TIES_TRUNCATE /* no rounding at all */
} isn_tie_rule;

/* Floats to bytes: x / scale, rounded. NaN counts as 0. */
typedef struct isn_quantize_params {
    float scale;
    isn_tie_rule ties;
    isn_output_range range;
} isn_quantize_params;

/* Bytes to floats: ((x ^ flip) - zero_point) * scale. */
typedef struct isn_dequantize_params {
    uint8_t flip;
    int32_t zero_point;
    float scale;
} isn_dequantize_params;

#endif

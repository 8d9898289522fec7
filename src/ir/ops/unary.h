/* Elementwise operators (x) -> y.
 *
 * Floats: all but NOT and LOOKUP. NaN gives NaN. ROUND takes ties to even, HARD_SWISH is
 *     x * clamp(x + 3, 0, 6) / 6, and GELU uses erf where GELU_TANH approximates it.
 * Plain integers: ABS, NEG, SIGN, SQUARE, CLAMP and the roundings, which wrap; and NOT, which is
 *     bitwise, and logical on bool.
 * Quantized, per tensor, x and y both of 8 bits or both int16: all that floats have, as a function
 *     of the stored value that isn_unary_integer_of() describes. With ISONN_ROUND_NEAREST_EVEN it
 *     is isn_dequantize(), the operator in float32, then isn_quantize(). RSQRT and LOG saturate
 *     at and below 0.
 *
 * LOOKUP (x, table) -> y, where y has the table's type, and quantization plays no part. For an
 *     8-bit x it is table[x - the type's minimum], from 256 entries. For int16 it is
 *     isn_interpolate_i16(), from 513 int16 entries. */
#ifndef ISN_IR_OPS_UNARY_H
#define ISN_IR_OPS_UNARY_H

#include "base/activation.h"
#include "ir/ops/clamp.h"
#include "ir/ops/convert.h"

#define ISN_BYTE_TABLE_SIZE 256

/* For CLAMP. */
typedef struct isn_clamp_attrs {
    isn_clamp clamp;
} isn_clamp_attrs;

/* Below 0, LEAKY_RELU is alpha * x (by default 0.01), and ELU alpha * (e^x - 1) (by default 1). */
typedef struct isn_alpha_attrs {
    float alpha;
} isn_alpha_attrs;

/* The node's operator on one real value. */
double isn_unary_real(const isn_node *node, double x);

/* For a quantized node with an 8-bit input: the output's byte for each input byte, read as
 * unsigned. LOOKUP is not such a node. */
void isn_unary_byte_table(const isn_node *node, uint8_t table[ISN_BYTE_TABLE_SIZE]);

typedef enum isn_unary_form {
    ISN_UNARY_BYTE_TABLE,   /* every 8-bit node */
    ISN_UNARY_TWO_SLOPES,   /* ABS, NEG, CLAMP and LEAKY_RELU */
    ISN_UNARY_LOGISTIC,     /* isn_logistic_i16() */
    ISN_UNARY_TANH,         /* isn_tanh_i16() */
    ISN_UNARY_INTERPOLATED, /* isn_interpolate_i16() */
    ISN_UNARY_THROUGH_FLOAT /* the rest: isn_unary_through_float() */
} isn_unary_form;

/* rescale(sign * (x - x_zero)) + y_zero */
typedef struct isn_slope {
    int32_t sign;
    isn_rescale rescale;
} isn_slope;

typedef struct isn_two_slopes {
    isn_slope below, above; /* of x_zero, which itself counts as above */
    isn_int_range range;
} isn_two_slopes;

int64_t isn_two_slopes_apply(const isn_two_slopes *slopes, int32_t steps, int32_t y_zero);
int64_t isn_unary_through_float(const isn_node *node, int64_t stored);

typedef struct isn_unary_integer {
    isn_unary_form form;
    union {
        uint8_t bytes[ISN_BYTE_TABLE_SIZE];
        isn_two_slopes slopes;
        isn_sigmoid_input sigmoid;
        int16_t knots[ISN_INTERPOLATED_KNOTS];
    };
} isn_unary_integer;

/* For a quantized node. */
void isn_unary_integer_of(const isn_node *node, isn_unary_integer *function);

#endif

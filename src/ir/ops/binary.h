/* Elementwise operators (a, b) -> y, with numpy's broadcasting, and SELECT (condition, a, b).
 *
 * a, b and y have one type, except that comparisons give bool and POW takes any real exponent.
 * DIV truncates integers, and MOD goes with it; FLOOR_DIV and FLOOR_MOD round down. An integer
 * divisor of 0 is ISONN_ERROR_DATA. Plain integers wrap. MINIMUM and MAXIMUM pass NaN on.
 * PRELU is a < 0 ? a * b : a. AND, OR and XOR are logical on bool and bitwise on integers.
 * Shifts take a negative count as 0, and a count past the width shifts every bit out.
 * ADD, SUB and MUL also take complex64.
 *
 * A node is quantized if any of a, b and y is. Then each has 8 or 16 bits, and one scale.
 * - With ISONN_ROUND_NEAREST_EVEN: isn_dequantize() of each input, one float32 operation (so two
 *   products and a sum, none fused), the clamp, then isn_quantize(), which divides.
 * - MINIMUM, MAXIMUM and SELECT, in any mode: isn_requantize() of each input to y's encoding, which
 *   changes nothing where they agree, then the choice.
 * - Otherwise the functions below say, and operators that they leave out go through float32. With
 *   ISONN_ROUND_SHIFT and power-of-two scales they come to the exact result, rounded once.
 */
#ifndef ISN_IR_OPS_BINARY_H
#define ISN_IR_OPS_BINARY_H

#include "base/rescale.h"
#include "ir/ops/clamp.h"

/* For ADD, SUB, MUL and DIV. */
typedef struct isn_arithmetic_attrs {
    isn_clamp clamp;
    int32_t round_inputs; /* a quantized ADD or SUB first rounds each input to the output's scale */
} isn_arithmetic_attrs;

bool isn_op_is_comparison(isn_op op);
bool isn_binary_is_quantized(const isn_node *node);

/* The node's clamp, or none if its operator has none. */
isn_clamp isn_binary_clamp_of(const isn_node *node);

/* A quantized ADD or SUB with ISONN_ROUND_DOUBLE or SHIFT, in which `a`, `b` and `y` are rescales:
 * y(a((x0 - zero0) << left_shift) +- b((x1 - zero1) << left_shift)) + zero.
 * An 8-bit SQUARED_DIFFERENCE squares the difference before `y`. An 8-bit comparison with
 * ISONN_ROUND_DOUBLE compares the two terms. */
typedef struct isn_add_rescales {
    int left_shift;
    isn_rescale a, b, y;
} isn_add_rescales;

isn_add_rescales isn_add_rescales_of(const isn_node *node);

/* A quantized MUL: rescale((x0 - zero0) * (x1 - zero1)) + zero. PRELU is that where x0 < zero0. */
isn_rescale isn_mul_rescale_of(const isn_node *node);

/* The rest of a quantized PRELU: rescale(x0 - zero0) + zero. */
isn_rescale isn_prelu_rescale_of(const isn_node *node);

/* An 8-bit DIV with ISONN_ROUND_DOUBLE: rescale((x0 - zero0) / (x1 - zero1)) + zero, where the
 * quotient is a product with isn_reciprocal(). */
isn_rescale isn_div_rescale_of(const isn_node *node);

#endif

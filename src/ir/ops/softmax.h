/* The fixed-point forms of SOFTMAX and LOG_SOFTMAX, for verified nodes. */
#ifndef ISN_IR_OPS_SOFTMAX_H
#define ISN_IR_OPS_SOFTMAX_H

#include "base/activation.h"
#include "base/fixed_point.h"
#include "ir/ops/normalize.h"

/* The fixed-point forms need ISONN_ROUND_DOUBLE, and the output's customary scale and zero point.
 */
typedef enum isn_softmax_form {
    ISN_SOFTMAX_REAL,
    ISN_SOFTMAX_8BIT, /* to the same type, or for SOFTMAX also to int16 */
    ISN_SOFTMAX_16BIT
} isn_softmax_form;

isn_softmax_form isn_softmax_form_of(const isn_node *node);

/* ---- 8 bits. With d = max(x) - x, e = exponentials[d], and y of n bits:
 *   sum = the total of isn_shift_right_away(e, 12), in Q12.19
 *   r = isn_reciprocal_wide(sum, &shift)
 *   y = min(y_min + isn_shift_right_away(isn_multiply_q31(r, e), shift + 12 - n), y_max) */

#define ISN_SOFTMAX_DISTANCES 256
#define ISN_SOFTMAX_SUM_BITS 12

/* -beta * scale * d in Q5.26, or INT32_MIN for a distance so great that it counts for nothing. */
void isn_softmax_exponents(const isn_node *node, int32_t exponents[ISN_SOFTMAX_DISTANCES]);
/* e to each of those, in Q0.31. */
void isn_softmax_exponentials(const isn_node *node, int32_t exponentials[ISN_SOFTMAX_DISTANCES]);

/* ---- 16 bits. With the knots read by isn_interpolate_i16(), and their arguments saturated:
 *   e = exp_knots(rescale(x - max(x)) + 32767), and z = the leading zeros of their 32-bit sum
 *   r = reciprocal_knots((((sum << (z - 1)) + 2^13) >> 14) - 3 * 2^15)
 *   y = min((e * r + 2^(30 - z)) >> (31 - z), 32767) */
typedef struct isn_softmax_int16 {
    isn_rescale rescale;
    int16_t exp_knots[ISN_INTERPOLATED_KNOTS], reciprocal_knots[ISN_INTERPOLATED_KNOTS];
} isn_softmax_int16;

void isn_softmax_int16_of(const isn_node *node, isn_softmax_int16 *tables);

#endif

/* Operators on Q formats, as small fixed-point libraries have them. They work on stored values.
 *
 * FIXED_POINT_POOL (x) -> y, on int8 with isn_pool_attrs, is the low byte of a window's
 *     sum / max(its taps inside x >> divisor_shift, 1), truncated.
 * FIXED_POINT_SOFTMAX (x) -> y, on int8 along the last axis, is in base 2. A value that lies d
 * below the largest has the power 256 >> d, or 0 from a d of 8. It gives min((2^20 / the sum of the
 * powers) * its power >> 13, 127), truncating twice.
 *
 * FIXED_POINT_RNN (x, state, weights, recurrent, biases, curves) -> y, state. At each step, each
 * row of each gate has two terms,
 *     a = saturate((weights x + biases[0]) >> input_shift)
 *     b = saturate((recurrent hidden + biases[1]) >> recurrent_shift)
 * whose sums wrap at 32 bits. A negative input_shift moves the product left before the bias is
 * added. Every + below saturates too, and u * v is saturate((u v + half a step) >> 15).
 *     simple  hidden = curves[0][a + b, as an unsigned byte]; it saturates to 8 bits, and y is
 *             the low byte of hidden
 *     gru     update = f(a0 + b0), candidate = g(a2 + f(a1 + b1) * b2),
 *             hidden = update * hidden + (32767 - update) * candidate
 *     lstm    cell = f(a1 + b1) * cell + f(a0 + b0) * g(a2 + b2), the last shifted by admit_shift;
 *             hidden = f(a3 + b3) * g(cell)
 * These two saturate to 16 bits, and y is hidden >> 8. f and g are curves[0] and curves[1]: with
 * i = v >> bits, the line from knot i to knot i + 1 (both modulo 256), rounded down. It is flat
 * where i is 127. */
#ifndef ISN_IR_OPS_Q_FORMAT_H
#define ISN_IR_OPS_Q_FORMAT_H

#include "ir/graph.h"

#define ISN_CELL_KNOTS 256

typedef enum isn_cell_kind {
    ISN_SIMPLE_CELL,
    ISN_GRU_CELL,
    ISN_LSTM_CELL
} isn_cell_kind;

enum isn_cell_input {
    ISN_CELL_X,         /* int8 [steps, depth] */
    ISN_CELL_STATE,     /* int16 [1, units]; in an LSTM [2, units], the hidden values first */
    ISN_CELL_WEIGHTS,   /* int8 [gates * units, depth] */
    ISN_CELL_RECURRENT, /* int8 [gates * units, units] */
    ISN_CELL_BIASES,    /* int32 [2, gates * units] */
    ISN_CELL_CURVES,    /* int16 [2, 256]; in a simple cell [1, 256] */
    ISN_CELL_INPUT_COUNT
};

typedef struct isn_cell_attrs {
    int32_t cell;      /* isn_cell_kind */
    int32_t reverse;   /* from the last step to the first; each row of y stays with its input */
    int32_t last_only; /* y is int8 [1, units], and not [steps, units] */
    int32_t truncate;  /* u * v adds no half step */
    int32_t input_shift, recurrent_shift, admit_shift;
    int32_t gate_bits, cell_bits; /* the `bits` of the curves: of gates, and of an LSTM's cell */
} isn_cell_attrs;

static inline int isn_cell_gate_count(int32_t cell) {
    return cell == ISN_LSTM_CELL ? 4 : cell == ISN_GRU_CELL ? 3 : 1;
}

#endif

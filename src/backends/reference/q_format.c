#include "ir/ops/q_format.h"

#include "backends/reference/ops.h"
#include "base/checked.h"

#include <string.h>

#define Q15 15
#define LAST_KNOT 127

/* One step: its input, and the state before it. */
typedef struct step {
    const isn_reference_call *call;
    const isn_cell_attrs *attrs;
    size_t depth, units;
    const int8_t *x;
    const int16_t *state;
} step;

static int64_t saturate(const step *s, int64_t value) {
    return s->attrs->cell == ISN_SIMPLE_CELL ? isn_clamp_i64(value, INT8_MIN, INT8_MAX)
                                             : isn_clamp_i64(value, INT16_MIN, INT16_MAX);
}

static int64_t input_term(const step *s, size_t gate, size_t unit) {
    const size_t row = gate * s->units + unit;
    const int8_t *weights = s->call->inputs[ISN_CELL_WEIGHTS];
    const int32_t *biases = s->call->inputs[ISN_CELL_BIASES], shift = s->attrs->input_shift;
    uint32_t sum = 0;
    for (size_t k = 0; k < s->depth; k++)
        sum += (uint32_t)(weights[row * s->depth + k] * s->x[k]);
    sum = (sum << ISN_MAX(-shift, 0)) + (uint32_t)biases[row];
    return saturate(s, (int32_t)sum >> ISN_MAX(shift, 0));
}

static int64_t recurrent_term(const step *s, size_t gate, size_t unit) {
    const size_t row = gate * s->units + unit;
    const size_t rows = (size_t)isn_cell_gate_count(s->attrs->cell) * s->units;
    const int8_t *weights = s->call->inputs[ISN_CELL_RECURRENT];
    uint32_t sum = ((const uint32_t *)s->call->inputs[ISN_CELL_BIASES])[rows + row];
    for (size_t k = 0; k < s->units; k++)
        sum += (uint32_t)(weights[row * s->units + k] * s->state[k]);
    return saturate(s, (int32_t)sum >> s->attrs->recurrent_shift);
}

static int64_t gate_sum(const step *s, size_t gate, size_t unit) {
    return saturate(s, input_term(s, gate, unit) + recurrent_term(s, gate, unit));
}

static int64_t multiply(const step *s, int64_t u, int64_t v, int32_t shift) {
    return saturate(s, (u * v + (s->attrs->truncate ? 0 : INT64_C(1) << shift >> 1)) >> shift);
}

static int64_t curve(const step *s, size_t which, int32_t bits, int64_t value) {
    const int16_t *knots =
        (const int16_t *)s->call->inputs[ISN_CELL_CURVES] + which * ISN_CELL_KNOTS;
    const int64_t i = value >> bits, span = INT64_C(1) << bits, past = value - i * span;
    if (i == LAST_KNOT)
        return knots[i];
    return (knots[(uint8_t)i] * (span - past) + knots[(uint8_t)(i + 1)] * past) >> bits;
}

static int64_t gate(const step *s, size_t index, size_t unit) {
    return curve(s, 0, s->attrs->gate_bits, gate_sum(s, index, unit));
}

static void advance_gru(const step *s, size_t unit, int16_t *next) {
    const int64_t recalled = multiply(s, gate(s, 1, unit), recurrent_term(s, 2, unit), Q15);
    const int64_t candidate =
        curve(s, 1, s->attrs->gate_bits, saturate(s, input_term(s, 2, unit) + recalled));
    const int64_t update = gate(s, 0, unit), rest = saturate(s, INT16_MAX - update);
    next[unit] = (int16_t)saturate(s, multiply(s, update, s->state[unit], Q15) +
                                          multiply(s, rest, candidate, Q15));
}

static void advance_lstm(const step *s, size_t unit, int16_t *next) {
    const int64_t candidate = curve(s, 1, s->attrs->gate_bits, gate_sum(s, 2, unit));
    const int64_t cell =
        saturate(s, multiply(s, gate(s, 1, unit), s->state[s->units + unit], Q15) +
                        multiply(s, gate(s, 0, unit), candidate, s->attrs->admit_shift));
    next[s->units + unit] = (int16_t)cell;
    next[unit] =
        (int16_t)multiply(s, gate(s, 3, unit), curve(s, 1, s->attrs->cell_bits, cell), Q15);
}

static size_t state_bytes(const isn_node *node) {
    return isn_tensor_bytes(node->inputs[ISN_CELL_STATE]);
}

static isonn_status run_rnn(const isn_reference_call *call) {
    const isn_cell_attrs *attrs = call->node->attrs;
    const isn_shape *x = &call->node->inputs[ISN_CELL_X]->shape;
    const size_t steps = (size_t)x->dim[0], depth = (size_t)x->dim[1];
    const size_t units = (size_t)call->node->outputs[0]->shape.dim[1];
    const int16_t *table = call->inputs[ISN_CELL_CURVES];
    int16_t *next = call->outputs[1];
    for (size_t time = 0; time < steps; time++) {
        const size_t row = attrs->reverse ? steps - 1 - time : time;
        const step s = {call,
                        attrs,
                        depth,
                        units,
                        (const int8_t *)call->inputs[ISN_CELL_X] + row * depth,
                        memcpy(call->scratch, time ? next : call->inputs[ISN_CELL_STATE],
                               state_bytes(call->node))};
        int8_t *y = (int8_t *)call->outputs[0] + (attrs->last_only ? 0 : row * units);
        for (size_t unit = 0; unit < units; unit++) {
            if (attrs->cell == ISN_SIMPLE_CELL)
                next[unit] = table[(uint8_t)gate_sum(&s, 0, unit)];
            else
                (attrs->cell == ISN_GRU_CELL ? advance_gru : advance_lstm)(&s, unit, next);
            y[unit] = (int8_t)(attrs->cell == ISN_SIMPLE_CELL ? next[unit] : next[unit] >> 8);
        }
    }
    return ISONN_OK;
}

static int64_t power_of(int64_t below_largest) {
    return below_largest < 8 ? 256 >> below_largest : 0;
}

static isonn_status run_softmax(const isn_reference_call *call) {
    const size_t length = (size_t)isn_tensor_dim(call->node->inputs[0], -1);
    for (size_t start = 0; start < isn_tensor_elements(call->node->inputs[0]); start += length) {
        const int8_t *x = (const int8_t *)call->inputs[0] + start;
        int8_t *y = (int8_t *)call->outputs[0] + start;
        int64_t largest = INT8_MIN, sum = 0;
        for (size_t i = 0; i < length; i++)
            largest = ISN_MAX(largest, x[i]);
        for (size_t i = 0; i < length; i++)
            sum += power_of(largest - x[i]);
        const int64_t unit = (1 << 20) / ISN_MAX(sum, 1);
        for (size_t i = 0; i < length; i++)
            y[i] = (int8_t)ISN_MIN(unit * power_of(largest - x[i]) >> 13, INT8_MAX);
    }
    return ISONN_OK;
}

const isn_reference_op isn_reference_q_format_ops[] = {
    {ISN_OP_FIXED_POINT_SOFTMAX, run_softmax},
    {ISN_OP_FIXED_POINT_RNN, run_rnn, state_bytes},
    {0},
};

/* isonn's recurrent operators round otherwise than NNoM's cells, so each step is spelled out. */
#include "emit.h"

#include <stdlib.h>

#define Q15 15
#define WIDENING 8
#define LAST_KNOT 127

typedef struct stepper {
    isn_emitter *e;
    const isn_nnom_cell *cell;
    int32_t units;
    isonn_tensor hidden, memory; /* the second is an LSTM's cell */
} stepper;

static isonn_tensor add(const stepper *s, isonn_tensor a, isonn_tensor b) {
    return isn_nnom_combine(s->e, "ADD", 0, ISN_INPUTS(a, b));
}

static isonn_tensor multiply(const stepper *s, isonn_tensor a, isonn_tensor b, int32_t shift) {
    return isn_nnom_combine(s->e, "MUL", shift, ISN_INPUTS(a, b));
}

static isonn_tensor gates(const stepper *s, isonn_tensor all, int32_t first, int32_t count) {
    return isn_nnom_slice(s->e, all, 1, first * s->units, (first + count) * s->units);
}

/* Between two knots, the curve is (slope * x + intercept) >> bits, which wraps on the way. */
static isonn_tensor curve(const stepper *s, nnom_activation_type_t type, int32_t whole_bits,
                          isonn_tensor x) {
    isn_emitter *e = s->e;
    const int32_t bits = ISN_NNOM_KNOT_BITS(whole_bits), count = (UINT16_MAX >> bits) + 1;
    int32_t *lines = isn_nnom_temporary(e, 2 * (size_t)count, sizeof *lines);
    if (!lines)
        return ISONN_NO_TENSOR;
    for (int32_t i = 0; i < count; i++) {
        const int32_t index = i < count / 2 ? i : i - count, left = isn_nnom_knot(type, index);
        lines[i] = index == LAST_KNOT ? 0 : isn_nnom_knot(type, index + 1) - left;
        lines[count + i] =
            (int32_t)(((uint32_t)left - (uint32_t)lines[i] * (uint32_t)index) << bits);
    }
    const isonn_tensor index = isn_nnom_rescale(e, x, bits, false, ISONN_INT32);
    isonn_tensor y = isn_nnom_op(e, "CAST", ISONN_INT32, &x, 1, ISN_NONE);
    for (int i = 0; i < 2; i++) {
        const isonn_tensor table = isn_nnom_numbers(e, lines + i * count, (size_t)count);
        const isonn_tensor term = isn_nnom_op(e, "GATHER", ISONN_INT32, ISN_INPUTS(table, index),
                                              ISN_ATTRIBUTES({"wrap_negative", 1, {1}}));
        y = isn_nnom_op(e, i ? "ADD" : "MUL", ISONN_INT32, ISN_INPUTS(y, term), ISN_NONE);
    }
    free(lines);
    return isn_nnom_rescale(e, y, bits, false, ISONN_INT16);
}

static isonn_tensor step_simple(stepper *s, isonn_tensor input, isonn_tensor recurrent) {
    const nnom_simple_cell_config_t *config = (nnom_simple_cell_config_t *)s->cell->super.config;
    int8_t table[UINT8_MAX + 1];
    for (size_t i = 0; i < sizeof table; i++)
        table[i] = (int8_t)((int)i + INT8_MIN);
    isn_nnom_curve8(config->act_type, s->cell->gate_bits, table, sizeof table);
    const isonn_tensor inputs[] = {
        add(s, input, recurrent),
        isn_nnom_constant(s->e, isn_nnom_shaped(ISONN_INT8, ISN_NUMBERS(sizeof table)), table)};
    return isn_nnom_op(s->e, "LOOKUP", ISONN_INT8, inputs, 2, ISN_NONE);
}

static isonn_tensor step_gru(stepper *s, isonn_tensor input, isonn_tensor recurrent) {
    const int32_t bits = s->cell->gate_bits;
    const isonn_tensor sums = gates(s, add(s, input, recurrent), 0, 2);
    const isonn_tensor both = curve(s, ACT_SIGMOID, bits, sums), reset = gates(s, both, 1, 1);
    const isonn_tensor recalled = multiply(s, reset, gates(s, recurrent, 2, 1), Q15);
    const isonn_tensor candidate =
        curve(s, ACT_TANH, bits, add(s, gates(s, input, 2, 1), recalled));
    const isonn_tensor update = gates(s, both, 0, 1);
    const isonn_tensor one =
        isn_nnom_constant(s->e, isn_nnom_values(ISONN_INT16), &(int16_t){INT16_MAX});
    const isonn_tensor rest = isn_nnom_combine(s->e, "SUB", 0, ISN_INPUTS(one, update));
    const isonn_tensor kept = multiply(s, update, s->hidden, Q15);
    return add(s, kept, multiply(s, rest, candidate, Q15));
}

static isonn_tensor step_lstm(stepper *s, isonn_tensor input, isonn_tensor recurrent) {
    const isonn_tensor sums = add(s, input, recurrent);
    isonn_tensor gate[4];
    for (int32_t i = 0; i < 4; i++)
        gate[i] =
            curve(s, i == 2 ? ACT_TANH : ACT_SIGMOID, s->cell->gate_bits, gates(s, sums, i, 1));
    const isonn_tensor kept = multiply(s, gate[1], s->memory, Q15);
    s->memory =
        add(s, kept, multiply(s, gate[0], gate[2], ISN_NNOM_ADMIT_SHIFT(s->cell->cell_bits)));
    return multiply(s, gate[3], curve(s, ACT_TANH, s->cell->cell_bits, s->memory), Q15);
}

/* Returns the step's output. */
static isonn_tensor step(stepper *s, isonn_tensor x) {
    const isn_nnom_cell *cell = s->cell;
    const nnom_rnn_cell_type_t type = cell->super.type;
    const bool is_simple = type == NNOM_SIMPLE_CELL;
    const int32_t rows = s->units * (is_simple ? 1 : type == NNOM_GRU_CELL ? 3 : 4);
    const int32_t block = is_simple ? 4 : 2;
    isn_nnom_scaling scaling = isn_nnom_cell_scaling(cell, false);
    /* Unless the biases have finer steps, the input need not be widened to be multiplied. */
    const int32_t narrow_shifts[] = {cell->bias_shift - WIDENING, cell->input_shift - WIDENING};
    if (!is_simple && narrow_shifts[0] >= 0) {
        scaling.bias_shifts = &narrow_shifts[0];
        scaling.output_shifts = &narrow_shifts[1];
    } else if (!is_simple) {
        x = isn_nnom_rescale(s->e, x, -WIDENING, false, ISONN_INT16);
    }
    const isonn_type sums = is_simple ? ISONN_INT8 : ISONN_INT16;
    const isonn_tensor input = isn_nnom_multiply(s->e, x, cell->super.feature_size,
                                                 cell->weights->p_data, rows, block, scaling, sums);
    const isonn_tensor recurrent =
        isn_nnom_multiply(s->e, s->hidden, s->units, cell->recurrent_weights->p_data, rows, block,
                          isn_nnom_cell_scaling(cell, true), sums);
    s->hidden = (is_simple               ? step_simple
                 : type == NNOM_GRU_CELL ? step_gru
                                         : step_lstm)(s, input, recurrent);
    return is_simple ? s->hidden : isn_nnom_rescale(s->e, s->hidden, WIDENING, false, ISONN_INT8);
}

static isonn_tensor new_state(isn_emitter *e, const nnom_rnn_layer_t *rnn) {
    const isonn_type type = rnn->cell->type == NNOM_SIMPLE_CELL ? ISONN_INT8 : ISONN_INT16;
    isonn_tensor_spec spec = isn_nnom_shaped(type, ISN_NUMBERS(1, rnn->cell->units));
    if (rnn->stateful) {
        spec.role = ISONN_ROLE_VARIABLE;
        return isn_nnom_tensor(e, spec);
    }
    int16_t *zeros = isn_nnom_temporary(e, rnn->cell->units, sizeof *zeros);
    const isonn_tensor state = isn_nnom_constant(e, spec, zeros);
    free(zeros);
    return state;
}

isonn_tensor isn_nnom_capture_rnn(isn_emitter *e, const nnom_layer_t *layer, isonn_tensor x) {
    const nnom_rnn_layer_t *rnn = (const nnom_rnn_layer_t *)layer;
    if (!isn_nnom_is_own_cell(rnn->cell))
        return isn_nnom_refuse(e, ISONN_ERROR_UNSUPPORTED, "its cell is the user's own code");
    const int32_t steps = rnn->timestamp_size;
    isonn_tensor *outputs = isn_nnom_temporary(e, (size_t)steps, sizeof *outputs);
    if (!outputs)
        return ISONN_NO_TENSOR;
    const isonn_tensor hidden = new_state(e, rnn);
    const isonn_tensor memory =
        rnn->cell->type == NNOM_LSTM_CELL ? new_state(e, rnn) : ISONN_NO_TENSOR;
    stepper s = {e, (const isn_nnom_cell *)rnn->cell, rnn->cell->units, hidden, memory};
    isonn_tensor y = ISONN_NO_TENSOR;
    for (int32_t i = 0; i < steps; i++) {
        const int32_t at = rnn->go_backwards ? steps - 1 - i : i;
        y = outputs[at] = step(&s, isn_nnom_slice(e, x, 0, at, at + 1));
    }
    if (rnn->stateful)
        isn_nnom_node(e, "IDENTITY", ISONN_ROUND_SHIFT, hidden, &s.hidden, 1, ISN_NONE);
    if (rnn->stateful && memory)
        isn_nnom_node(e, "IDENTITY", ISONN_ROUND_SHIFT, memory, &s.memory, 1, ISN_NONE);
    if (rnn->return_sequence && steps > 1)
        y = isn_nnom_op(e, "CONCAT", ISONN_INT8, outputs, (size_t)steps, ISN_NONE);
    free(outputs);
    return y;
}

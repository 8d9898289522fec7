/* A recurrent layer is one FIXED_POINT_RNN. */
#include "emit.h"

#include <stdlib.h>

#define WIDENING 8
#define KNOTS 256

/* One of a cell's two matrices, as the operator takes it. */
typedef struct product {
    const nnom_tensor_t *weights;
    int32_t depth;
    isn_nnom_scaling scaling;
    int32_t widening; /* the bits by which NNoM moves the vector left first */
    int64_t largest;  /* magnitude in that vector */
} product;

/* Writes a bias for each row, with its rounding. Taking the widening out of the bias and the shift
 * alike leaves the result as it was. */
static isonn_tensor add_matrix(isn_emitter *e, product p, int32_t rows, int32_t block,
                               int32_t *biases) {
    int8_t *plain = isn_nnom_plain_rows(e, p.weights->p_data, rows, p.depth, block);
    const int32_t shift = p.scaling.output_shifts[0], dropped = MIN(shift, p.widening);
    for (int32_t row = 0; plain && row < rows; row++) {
        const uint32_t bias = isn_nnom_bias(&p.scaling, row) + (uint32_t)NNOM_ROUND(shift);
        biases[row] = (int32_t)bias >> dropped;
        int64_t reach = llabs(biases[row]);
        for (int32_t k = 0; k < p.depth; k++)
            reach += abs(plain[row * p.depth + k]) * (p.largest >> dropped);
        if (reach > INT32_MAX)
            isn_nnom_refuse(e, ISONN_ERROR_LIMIT, "its sums could pass 32 bits");
    }
    const isonn_tensor matrix =
        isn_nnom_constant(e, isn_nnom_shaped(ISONN_INT8, ISN_NUMBERS(rows, p.depth)), plain);
    free(plain);
    return matrix;
}

static isonn_tensor add_curves(isn_emitter *e, const isn_nnom_cell *cell) {
    const bool is_simple = cell->super.type == NNOM_SIMPLE_CELL;
    int16_t knots[2][KNOTS];
    for (int32_t i = 0; i < KNOTS; i++) {
        int8_t value = (int8_t)i;
        if (is_simple)
            isn_nnom_curve8(((nnom_simple_cell_config_t *)cell->super.config)->act_type,
                            cell->gate_bits, &value, 1);
        knots[0][i] = (int16_t)(is_simple ? value : isn_nnom_knot(ACT_SIGMOID, i));
        knots[1][i] = (int16_t)isn_nnom_knot(ACT_TANH, i);
    }
    return isn_nnom_constant(e, isn_nnom_shaped(ISONN_INT16, ISN_NUMBERS(is_simple ? 1 : 2, KNOTS)),
                             knots);
}

static isonn_tensor add_state(isn_emitter *e, const nnom_rnn_layer_t *rnn) {
    const int32_t parts = rnn->cell->type == NNOM_LSTM_CELL ? 2 : 1;
    isonn_tensor_spec spec = isn_nnom_shaped(ISONN_INT16, ISN_NUMBERS(parts, rnn->cell->units));
    if (rnn->stateful) {
        spec.role = ISONN_ROLE_VARIABLE;
        return isn_nnom_tensor(e, spec);
    }
    int16_t *zeros = isn_nnom_temporary(e, (size_t)parts * rnn->cell->units, sizeof *zeros);
    const isonn_tensor state = isn_nnom_constant(e, spec, zeros);
    free(zeros);
    return state;
}

isonn_tensor isn_nnom_capture_rnn(isn_emitter *e, const nnom_layer_t *layer, isonn_tensor x) {
    const nnom_rnn_layer_t *rnn = (const nnom_rnn_layer_t *)layer;
    if (!isn_nnom_is_own_cell(rnn->cell))
        return isn_nnom_refuse(e, ISONN_ERROR_UNSUPPORTED, "its cell is the user's own code");
    const isn_nnom_cell *cell = (const isn_nnom_cell *)rnn->cell;
    const bool is_simple = cell->super.type == NNOM_SIMPLE_CELL;
    const bool is_lstm = cell->super.type == NNOM_LSTM_CELL;
    const int32_t units = cell->super.units, rows = units * isn_nnom_gate_count(&cell->super);
    const int32_t widening = is_simple ? 0 : WIDENING, block = is_simple ? 4 : 2;
    const int64_t largest = (int64_t)-INT8_MIN << widening;
    const product products[] = {
        {cell->weights, cell->super.feature_size, isn_nnom_cell_scaling(cell, false), widening,
         largest},
        {cell->recurrent_weights, units, isn_nnom_cell_scaling(cell, true), 0, largest}};
    int32_t *biases = isn_nnom_temporary(e, 2 * (size_t)rows, sizeof *biases);
    if (!biases)
        return ISONN_NO_TENSOR;
    isonn_tensor inputs[6] = {x, add_state(e, rnn)};
    for (int i = 0; i < 2; i++)
        inputs[2 + i] = add_matrix(e, products[i], rows, block, biases + i * rows);
    inputs[4] = isn_nnom_constant(e, isn_nnom_shaped(ISONN_INT32, ISN_NUMBERS(2, rows)), biases);
    inputs[5] = add_curves(e, cell);
    free(biases);
    isonn_tensor outputs[] = {isn_nnom_tensor(e, isn_nnom_values(ISONN_INT8)), inputs[1]};
    if (!rnn->stateful)
        outputs[1] = isn_nnom_tensor(e, isn_nnom_values(ISONN_INT16));
    const isonn_attribute attributes[] = {
        {"cell", .choice = is_simple ? "simple"
                           : is_lstm ? "lstm"
                                     : "gru"},
        {"reverse", 1, {rnn->go_backwards}},
        {"last_only", 1, {!rnn->return_sequence}},
        {"truncate", 1, {NNOM_ROUND(1) == 0}},
        {"input_shift", 1, {cell->input_shift - widening}},
        {"recurrent_shift", 1, {cell->recurrent_shift}},
        {"admit_shift", 1, {ISN_NNOM_ADMIT_SHIFT(cell->cell_bits)}},
        {"gate_bits", 1, {is_simple ? 0 : ISN_NNOM_KNOT_BITS(cell->gate_bits)}},
        {"cell_bits", 1, {ISN_NNOM_KNOT_BITS(cell->cell_bits)}}};
    const isonn_op_spec spec = {sizeof spec,
                                "FIXED_POINT_RNN",
                                e->name,
                                inputs,
                                6,
                                outputs,
                                2,
                                attributes,
                                sizeof attributes / sizeof *attributes};
    if (e->status == ISONN_OK)
        e->status = isonn_builder_add_op(e->builder, &spec);
    return e->status == ISONN_OK ? outputs[0] : ISONN_NO_TENSOR;
}

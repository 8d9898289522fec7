/* The simple cell, in 8 bits; and the GRU and LSTM, whose gates and state have 16. Gates are in
 * Keras's order. A GRU has a second set of biases, for its state's products. */
#include "nnom_internal.h"

#include "kernels/micro/element.h"

#define Q15 15
#define WIDENING 8

isn_nnom_scaling isn_nnom_cell_scaling(const isn_nnom_cell *cell, bool is_recurrent) {
    const int8_t *biases = cell->bias->p_data;
    if (!is_recurrent)
        return (isn_nnom_scaling){biases, &cell->bias_shift, &cell->input_shift, 0};
    biases = cell->super.type == NNOM_GRU_CELL ? biases + 3 * cell->super.units : NULL;
    return (isn_nnom_scaling){biases, &cell->bias_shift, &cell->recurrent_shift, 0};
}

/* The arguments are bits after the point, as for 8-bit values. */
static nnom_status_t prepare(nnom_rnn_cell_t *base, int32_t sum_bits, int32_t state_bits) {
    isn_nnom_cell *cell = (isn_nnom_cell *)base;
    const int64_t rows = isn_nnom_gate_count(base) * base->units;
    ISN_NNOM_TRY(isn_nnom_check_constant(cell->weights, rows * base->feature_size));
    ISN_NNOM_TRY(isn_nnom_check_constant(cell->recurrent_weights, rows * base->units));
    ISN_NNOM_TRY(
        isn_nnom_check_constant(cell->bias, base->type == NNOM_GRU_CELL ? 2 * rows : rows));
    const int32_t product_bits = base->layer->in->tensor->q_dec[0] + cell->weights->q_dec[0];
    cell->input_shift = product_bits - sum_bits;
    cell->recurrent_shift = state_bits + cell->recurrent_weights->q_dec[0] - sum_bits;
    cell->bias_shift =
        product_bits - cell->bias->q_dec[0] + (base->type == NNOM_SIMPLE_CELL ? 0 : WIDENING);
    cell->gate_bits = 7 - sum_bits;
    base->macc = (size_t)rows * ((size_t)base->feature_size + base->units);
    ISN_NNOM_TRY(isn_nnom_check_shift(cell->input_shift));
    ISN_NNOM_TRY(isn_nnom_check_shift(cell->recurrent_shift));
    return isn_nnom_check_shift(cell->bias_shift);
}

static nnom_status_t build_simple(nnom_rnn_cell_t *base) {
    const nnom_simple_cell_config_t *config = (nnom_simple_cell_config_t *)base->config;
    ISN_NNOM_REQUIRE(config->act_type == ACT_TANH || config->act_type == ACT_SIGMOID,
                     NN_ARGUMENT_ERROR, "a simple cell ends in tanh or sigmoid");
    base->state_size = base->units;
    return prepare(base, MIN(config->q_dec_iw, config->q_dec_hw), config->q_dec_h);
}

static nnom_status_t run_simple(nnom_rnn_cell_t *base) {
    const isn_nnom_cell *cell = (isn_nnom_cell *)base;
    const isn_nnom_scaling input = isn_nnom_cell_scaling(cell, false);
    const isn_nnom_scaling recurrent = isn_nnom_cell_scaling(cell, true);
    int8_t *y = base->out_data, *state = base->out_state;
    isn_nnom_multiply8(base->in_data, base->feature_size, cell->weights->p_data, base->units, true,
                       &input, y);
    isn_nnom_multiply8(base->in_state, base->units, cell->recurrent_weights->p_data, base->units,
                       true, &recurrent, state);
    for (int32_t i = 0; i < base->units; i++)
        state[i] = isn_nnom_saturate(state[i] + y[i]);
    isn_nnom_curve8(((nnom_simple_cell_config_t *)base->config)->act_type, cell->gate_bits, state,
                    base->units);
    nnom_memcpy(y, state, base->units);
    return NN_SUCCESS;
}

static nnom_status_t check_format(int32_t whole_bits) {
    ISN_NNOM_REQUIRE(whole_bits >= -4 && ISN_NNOM_KNOT_BITS(whole_bits) >= 0, NN_ARGUMENT_ERROR,
                     "a cell's bits after the point are not from -4 to 11");
    return NN_SUCCESS;
}

/* Scratch: the products with the input, those with the state, and the widened input. */
static nnom_status_t prepare_gated(nnom_rnn_cell_t *base, int32_t sum_bits, int32_t state_bits) {
    base->comp_buf_size = sizeof(int16_t) * (size_t)(2 * isn_nnom_gate_count(base) * base->units +
                                                     base->feature_size);
    ISN_NNOM_TRY(check_format(7 - sum_bits));
    return prepare(base, sum_bits, state_bits);
}

static int16_t *multiply_gates(const isn_nnom_cell *cell) {
    const nnom_rnn_cell_t *base = &cell->super;
    const isn_nnom_scaling input = isn_nnom_cell_scaling(cell, false);
    const isn_nnom_scaling recurrent = isn_nnom_cell_scaling(cell, true);
    const int32_t rows = isn_nnom_gate_count(base) * base->units, depth = base->feature_size;
    int16_t *sums = base->layer->comp->mem->blk, *wide = sums + 2 * rows;
    const int8_t *x = base->in_data;
    for (int32_t k = 0; k < depth; k++)
        wide[k] = (int16_t)(x[k] * (1 << WIDENING));
    isn_nnom_multiply16(wide, depth, cell->weights->p_data, rows, &input, sums);
    isn_nnom_multiply16(base->in_state, base->units, cell->recurrent_weights->p_data, rows,
                        &recurrent, sums + rows);
    return sums;
}

static int16_t add(int32_t a, int32_t b) {
    return (int16_t)isn_bound(a + b, INT16_MIN, INT16_MAX);
}

static int16_t multiply(int32_t a, int32_t b, int32_t shift) {
    return (int16_t)isn_bound(isn_nnom_shift((uint32_t)(a * b), shift), INT16_MIN, INT16_MAX);
}

static nnom_status_t build_gru(nnom_rnn_cell_t *base) {
    const nnom_gru_cell_config_t *config = (nnom_gru_cell_config_t *)base->config;
    base->state_size = base->units * sizeof(int16_t);
    return prepare_gated(base, config->q_dec_z, config->q_dec_h);
}

static nnom_status_t run_gru(nnom_rnn_cell_t *base) {
    const isn_nnom_cell *cell = (isn_nnom_cell *)base;
    const int32_t units = base->units;
    int16_t *update = multiply_gates(cell), *reset = update + units, *candidate = reset + units;
    const int16_t *recurrent = candidate + units, *before = base->in_state;
    int16_t *after = base->out_state;
    int8_t *y = base->out_data;
    for (int32_t i = 0; i < 2 * units; i++)
        update[i] = add(update[i], recurrent[i]);
    isn_nnom_curve16(ACT_SIGMOID, cell->gate_bits, update, 2 * (size_t)units);
    for (int32_t i = 0; i < units; i++)
        candidate[i] = add(candidate[i], multiply(reset[i], recurrent[2 * units + i], Q15));
    isn_nnom_curve16(ACT_TANH, cell->gate_bits, candidate, (size_t)units);
    for (int32_t i = 0; i < units; i++) {
        after[i] = add(multiply(update[i], before[i], Q15),
                       multiply(INT16_MAX - update[i], candidate[i], Q15));
        y[i] = (int8_t)(after[i] >> WIDENING);
    }
    return NN_SUCCESS;
}

/* The state is the output, then the cell. */
static nnom_status_t build_lstm(nnom_rnn_cell_t *base) {
    const nnom_lstm_cell_config_t *config = (nnom_lstm_cell_config_t *)base->config;
    base->state_size = 2 * sizeof(int16_t) * base->units;
    ((isn_nnom_cell *)base)->cell_bits = 7 - config->q_dec_c;
    ISN_NNOM_TRY(check_format(7 - config->q_dec_c));
    return prepare_gated(base, config->q_dec_z, config->q_dec_h);
}

static nnom_status_t run_lstm(nnom_rnn_cell_t *base) {
    const isn_nnom_cell *cell = (isn_nnom_cell *)base;
    const int32_t units = base->units, admit_shift = ISN_NNOM_ADMIT_SHIFT(cell->cell_bits);
    int16_t *admit = multiply_gates(cell), *keep = admit + units, *candidate = keep + units;
    int16_t *show = candidate + units, *hidden = base->out_state, *after = hidden + units;
    const int16_t *before = (int16_t *)base->in_state + units;
    int8_t *y = base->out_data;
    for (int32_t i = 0; i < 4 * units; i++)
        admit[i] = add(admit[i], admit[4 * units + i]);
    isn_nnom_curve16(ACT_SIGMOID, cell->gate_bits, admit, 2 * (size_t)units);
    isn_nnom_curve16(ACT_TANH, cell->gate_bits, candidate, (size_t)units);
    isn_nnom_curve16(ACT_SIGMOID, cell->gate_bits, show, (size_t)units);
    for (int32_t i = 0; i < units; i++)
        hidden[i] = after[i] =
            add(multiply(admit[i], candidate[i], admit_shift), multiply(keep[i], before[i], Q15));
    isn_nnom_curve16(ACT_TANH, cell->cell_bits, hidden, (size_t)units);
    for (int32_t i = 0; i < units; i++) {
        hidden[i] = multiply(show[i], hidden[i], Q15);
        y[i] = (int8_t)(hidden[i] >> WIDENING);
    }
    return NN_SUCCESS;
}

bool isn_nnom_is_own_cell(const nnom_rnn_cell_t *cell) {
    return cell->run == run_simple || cell->run == run_gru || cell->run == run_lstm;
}

static nnom_status_t release(nnom_rnn_cell_t *cell) {
    nnom_free(cell);
    return NN_SUCCESS;
}

static nnom_rnn_cell_t *new_cell(nnom_rnn_cell_type_t type, const void *config, uint16_t units,
                                 const nnom_tensor_t *weights,
                                 const nnom_tensor_t *recurrent_weights,
                                 const nnom_tensor_t *bias) {
    isn_nnom_cell *cell = nnom_mem(sizeof *cell);
    if (!cell)
        return NULL;
    const bool is_gru = type == NNOM_GRU_CELL, is_lstm = type == NNOM_LSTM_CELL;
    cell->super.build = is_gru ? build_gru : is_lstm ? build_lstm : build_simple;
    cell->super.run = is_gru ? run_gru : is_lstm ? run_lstm : run_simple;
    cell->super.free = release;
    cell->super.type = type;
    cell->super.config = (nnom_layer_config_t *)config;
    cell->super.units = units;
    cell->weights = weights;
    cell->recurrent_weights = recurrent_weights;
    cell->bias = bias;
    return &cell->super;
}

#define NEW_CELL(type, config)                                                                     \
    (isn_nnom_has(config) ? new_cell(type, config, (config)->units, (config)->weights,             \
                                     (config)->recurrent_weights, (config)->bias)                  \
                          : NULL)

nnom_rnn_cell_t *simple_cell_s(const nnom_simple_cell_config_t *config) {
    return NEW_CELL(NNOM_SIMPLE_CELL, config);
}

nnom_rnn_cell_t *gru_cell_s(const nnom_gru_cell_config_t *config) {
    return NEW_CELL(NNOM_GRU_CELL, config);
}

nnom_rnn_cell_t *lstm_cell_s(const nnom_lstm_cell_config_t *config) {
    return NEW_CELL(NNOM_LSTM_CELL, config);
}

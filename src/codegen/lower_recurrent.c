#include "codegen/lower.h"
#include "codegen/product.h"
#include "ir/ops/q_format.h"
#include "ir/ops/recurrent.h"

#include <stdio.h>

#define SUMS_BYTES 128 /* a chunk of sums, as in kernels/micro/target.h */
#define PRODUCT_COST 2

static isn_token member(const char *parent, const char *name) {
    isn_token token;
    snprintf(token.text, sizeof token.text, "%.64s.%s", parent, name);
    return token;
}

static isn_token gate_member(size_t gate, const char *name) {
    isn_token token;
    snprintf(token.text, sizeof token.text, "gates[%zu].%s", gate, name);
    return token;
}

/* A copy of the incoming state, or zeros, which the kernel turns into the outgoing one. */
static isn_place copy_state(isn_unit *unit, size_t input, size_t output, size_t count) {
    const isn_node *node = unit->node;
    const isn_tensor *state = isn_node_input(node, input);
    const size_t bytes = count * (state ? isn_type_size(state->type) : sizeof(float));
    const isn_place place = output < node->output_count ? isn_place_of(unit, node->outputs[output])
                                                        : isn_new_buffer(unit, bytes);
    if (state)
        isn_add_plain_copy(unit, place, isn_place_of(unit, state), bytes);
    else
        isn_add_fill(unit, place, ISONN_FLOAT32, count, 0);
    return place;
}

/* An isn_matrix8, for vectors whose zero point is `zero`. */
static void set_matrix8(isn_unit *unit, const char *name, const isn_tensor *matrix,
                        const isn_tensor *bias, int32_t zero, isn_rescale rescale) {
    const size_t rows = (size_t)matrix->shape.dim[0], depth = (size_t)matrix->shape.dim[1];
    const int8_t *weights = matrix->data;
    uint32_t *biases = isn_unit_memory(unit, rows, sizeof *biases);
    for (size_t row = 0; biases && row < rows; row++) {
        biases[row] = bias ? (uint32_t)isn_load_integer(bias->type, bias->data, row) : 0;
        for (size_t k = 0; k < depth; k++)
            biases[row] -= (uint32_t)(weights[row * depth + k] * zero);
    }
    isn_set_array(unit, member(name, "weights").text, ISONN_INT8,
                  isn_pack_rows(unit, weights, rows, depth), rows * depth);
    isn_set_array(unit, member(name, "biases").text, ISONN_INT32, biases, rows);
    isn_set_factor(unit, member(name, "factor").text, isn_factor_of(rescale, false));
}

/* Sets an optional input, as it is stored or as real values. */
static void set_input(isn_unit *unit, const char *name, size_t input, bool as_reals) {
    const isn_tensor *tensor = isn_node_input(unit->node, input);
    if (tensor)
        isn_set_array(unit, name, as_reals ? ISONN_FLOAT32 : tensor->type,
                      as_reals ? (const void *)isn_real_values(unit, tensor) : tensor->data,
                      isn_tensor_elements(tensor));
}

static void set_gate8(isn_unit *unit, const isn_lstm_integer *integer, size_t gate) {
    const isn_node *node = unit->node;
    const bool has_norm = isn_node_input(node, ISN_RECURRENT_NORM + gate);
    set_matrix8(unit, gate_member(gate, "input").text, node->inputs[ISN_RECURRENT_WEIGHTS + gate],
                has_norm ? NULL : isn_node_input(node, ISN_RECURRENT_BIAS + gate),
                isn_tensor_zero_point(node->inputs[ISN_RECURRENT_X], 0),
                integer->gates[gate].input);
    set_matrix8(unit, gate_member(gate, "recurrent").text,
                node->inputs[ISN_RECURRENT_RECURRENT + gate], NULL,
                isn_tensor_zero_point(node->inputs[ISN_RECURRENT_HIDDEN], 0),
                integer->gates[gate].recurrent);
    if (isn_node_input(node, ISN_RECURRENT_PEEPHOLE + gate)) {
        set_input(unit, gate_member(gate, "peephole").text, ISN_RECURRENT_PEEPHOLE + gate, false);
        isn_set_factor(unit, gate_member(gate, "peephole_factor").text,
                       isn_factor_of(integer->gates[gate].peephole, false));
    }
    if (has_norm) {
        set_input(unit, gate_member(gate, "norm").text, ISN_RECURRENT_NORM + gate, false);
        set_input(unit, gate_member(gate, "norm_biases").text, ISN_RECURRENT_BIAS + gate, false);
        isn_set_factor(unit, gate_member(gate, "norm_factor").text,
                       isn_factor_of(integer->gates[gate].norm, false));
        isn_set(unit, gate_member(gate, "least_variance").text,
                integer->gates[gate].least_variance);
    }
}

static void begin_lstm8(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_lstm_integer integer = isn_lstm_integer_of(node);
    const int32_t product_zero = ((const isn_recurrent_attrs *)node->attrs)->product_zero_point;
    const isn_tensor *projection = isn_node_input(node, ISN_RECURRENT_PROJECTION);
    isn_begin_layer(unit, "recurrent8", "isn_lstm8", "isn_lstm8_params");
    for (size_t gate = 0; gate < ISN_MAX_GATES; gate++)
        if (node->inputs[ISN_RECURRENT_WEIGHTS + gate])
            set_gate8(unit, &integer, gate);
    isn_set(unit, "cell_integer_bits", integer.cell_integer_bits);
    isn_set(unit, "cell_min", integer.cell_range.min);
    isn_set(unit, "cell_max", integer.cell_range.max);
    isn_set_factor(unit, "product_factor", isn_factor_of(integer.product, false));
    isn_set_text(unit, "product", "{ISN_I8, %d, INT8_MIN, INT8_MAX}", (int)product_zero);
    if (projection) {
        set_matrix8(unit, "projection", projection,
                    isn_node_input(node, ISN_RECURRENT_PROJECTION_BIAS), product_zero,
                    integer.projection);
        isn_set_storage(unit, "hidden", node->inputs[ISN_RECURRENT_HIDDEN],
                        &integer.projection_range);
    }
}

static isonn_status set_curve(isn_unit *unit, const char *name, isn_activation activation) {
    const char *function = "same";
    float slope = 1, offset = 0;
    isn_clamp limits = ISN_NO_CLAMP;
    switch (activation.kind) {
    case ISN_ACTIVATION_LOGISTIC: function = "logistic"; break;
    case ISN_ACTIVATION_TANH: function = "tanh"; break;
    case ISN_ACTIVATION_RELU: limits.min = 0; break;
    case ISN_ACTIVATION_CLAMP: limits = (isn_clamp){activation.alpha, activation.beta}; break;
    case ISN_ACTIVATION_HARD_SIGMOID:
    case ISN_ACTIVATION_AFFINE:
        slope = activation.alpha;
        offset = activation.beta;
        if (activation.kind == ISN_ACTIVATION_HARD_SIGMOID)
            limits = (isn_clamp){0, 1};
        break;
    default: return ISN_NO_KERNEL("has its activation function");
    }
    isn_unit_needs(unit, "kernels/micro/functions.h");
    isn_set_text(unit, name, "{isn_real_%s, %s, %s, %s, %s}", function, isn_float_token(slope).text,
                 isn_float_token(offset).text, isn_float_token(limits.min).text,
                 isn_float_token(limits.max).text);
    return ISONN_OK;
}

static void set_clip(isn_unit *unit, const char *name, float clip) {
    isn_set_real(unit, name, clip > 0 ? clip : INFINITY);
}

static isonn_status begin_real(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_recurrent_attrs *attrs = node->attrs;
    isn_begin_layer(unit, "recurrent_real", "isn_recurrent", "isn_recurrent_params");
    isn_set_text(unit, "advance", "isn_%s_advance",
                 node->op == ISN_OP_LSTM  ? "lstm"
                 : node->op == ISN_OP_GRU ? "gru"
                                          : "rnn");
    for (size_t gate = 0; gate < ISN_MAX_GATES; gate++) {
        if (isn_node_input(node, ISN_RECURRENT_NORM + gate))
            return ISN_NO_KERNEL("normalizes the gates of a float LSTM");
        set_input(unit, gate_member(gate, "input").text, ISN_RECURRENT_WEIGHTS + gate, true);
        set_input(unit, gate_member(gate, "recurrent").text, ISN_RECURRENT_RECURRENT + gate, true);
        set_input(unit, gate_member(gate, "biases").text, ISN_RECURRENT_BIAS + gate, true);
        set_input(unit, gate_member(gate, "peephole").text, ISN_RECURRENT_PEEPHOLE + gate, true);
    }
    set_input(unit, "projection", ISN_RECURRENT_PROJECTION, true);
    set_input(unit, "projection_biases", ISN_RECURRENT_PROJECTION_BIAS, true);
    set_input(unit, "candidate_biases", ISN_RECURRENT_CANDIDATE_BIAS, true);
    set_clip(unit, "sum_clip", attrs->sum_clip);
    set_clip(unit, "cell_clip", attrs->cell_clip);
    set_clip(unit, "projection_clip", attrs->projection_clip);
    isn_set(unit, "linear_before_reset", attrs->linear_before_reset);
    ISN_TRY(set_curve(unit, "gate", attrs->gate));
    ISN_TRY(set_curve(unit, "candidate", attrs->candidate));
    return set_curve(unit, "output", attrs->output);
}

/* Checks the inputs from `first` on, but for `state`. */
static isonn_status check_weights(const isn_node *node, size_t first, size_t state,
                                  int32_t input_quantization) {
    ISN_REQUIRE_SUPPORTED(isn_tensor_elements(node->inputs[0]) > 0, "its input is empty");
    for (size_t i = first; i < node->input_count; i++) {
        const isn_tensor *tensor = i == state ? NULL : node->inputs[i];
        ISN_REQUIRE_SUPPORTED(!tensor || tensor->data, "input %zu must be a constant", i);
        if (tensor && isn_tensor_is_quantized(tensor) && node->inputs[0]->type == ISONN_FLOAT32 &&
            input_quantization != ISN_INPUT_STAYS_FLOAT)
            return ISN_NO_KERNEL("does a dynamic-range %s", node->def->name);
    }
    return ISONN_OK;
}

isonn_status isn_lower_recurrent(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_recurrent_attrs *attrs = node->attrs;
    const isn_recurrent_sizes sizes = isn_recurrent_sizes_of(node);
    const isn_tensor *x = node->inputs[0], *lengths = isn_node_input(node, ISN_RECURRENT_LENGTHS);
    if (isn_node_input(node, ISN_RECURRENT_AUX))
        return ISN_NO_KERNEL("takes an auxiliary input");
    ISN_TRY(check_weights(node, ISN_RECURRENT_LENGTHS, 0, attrs->input_quantization));
    for (size_t i = 0; lengths && i < sizes.batch; i++)
        if (isn_load_integer(lengths->type, lengths->data, i) != (int64_t)sizes.steps)
            return ISN_NO_KERNEL("takes sequences of unequal lengths");
    const isn_place hidden = copy_state(unit, ISN_RECURRENT_HIDDEN, 1, sizes.batch * sizes.outputs);
    const isn_place cell = node->op == ISN_OP_LSTM
                               ? copy_state(unit, ISN_RECURRENT_CELL, 2, sizes.batch * sizes.units)
                               : hidden;
    if (x->type == ISONN_INT8)
        begin_lstm8(unit);
    else
        ISN_TRY(begin_real(unit));
    isn_set_text(unit, "sequence", "{%zu, %zu, %zu, %zu, %zu, %zu, %zu, %d}", sizes.batch,
                 sizes.steps, sizes.depth, sizes.units, sizes.outputs, sizes.batch_stride,
                 sizes.step_stride, attrs->reverse != 0);
    const uint64_t products = (uint64_t)sizes.batch * sizes.steps * ISN_MAX_GATES * sizes.units *
                              (sizes.depth + sizes.outputs);
    isn_add_step(
        unit,
        (isn_micro_step){
            .task = {.scratch_bytes = x->type == ISONN_INT8
                                          ? SUMS_BYTES + 3 * sizes.units * sizeof(int16_t)
                                          : 2 * sizes.units * sizeof(float),
                     .cost = products * PRODUCT_COST},
            .places = {isn_place_of(unit, node->outputs[0]), isn_place_of(unit, x), hidden, cell}});
    return ISONN_OK;
}

static void begin_svdf8(isn_unit *unit, size_t units) {
    const isn_node *node = unit->node;
    const isn_svdf_integer integer = isn_svdf_integer_of(node);
    isn_begin_layer(unit, "recurrent8", "isn_svdf8", "isn_svdf8_params");
    set_matrix8(unit, "feature", node->inputs[ISN_SVDF_FEATURE], NULL,
                isn_tensor_zero_point(node->inputs[ISN_SVDF_X], 0), integer.feature);
    set_input(unit, "time", ISN_SVDF_TIME, false);
    if (isn_node_input(node, ISN_SVDF_BIAS))
        set_input(unit, "biases", ISN_SVDF_BIAS, false);
    else
        isn_set_array(unit, "biases", ISONN_INT32, isn_unit_memory(unit, units, 4), units);
    isn_set_factor(unit, "factor", isn_factor_of(integer.time, false));
    isn_set_storage(unit, "state", node->inputs[ISN_SVDF_STATE], NULL);
    isn_set_storage(unit, "y", node->outputs[0], NULL);
}

isonn_status isn_lower_svdf(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_svdf_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[ISN_SVDF_X], *y = node->outputs[0];
    ISN_TRY(check_weights(node, ISN_SVDF_FEATURE, ISN_SVDF_STATE, attrs->input_quantization));
    const isn_place state =
        copy_state(unit, ISN_SVDF_STATE, 1, isn_tensor_elements(node->inputs[ISN_SVDF_STATE]));
    if (x->type == ISONN_INT8) {
        begin_svdf8(unit, (size_t)y->shape.dim[1]);
    } else {
        isn_begin_layer(unit, "recurrent_real", "isn_svdf", "isn_svdf_params");
        set_input(unit, "feature", ISN_SVDF_FEATURE, true);
        set_input(unit, "time", ISN_SVDF_TIME, true);
        set_input(unit, "biases", ISN_SVDF_BIAS, true);
        ISN_TRY(set_curve(unit, "curve", attrs->activation));
    }
    isn_set(unit, "batch", x->shape.dim[0]);
    isn_set(unit, "depth", x->shape.dim[1]);
    isn_set(unit, "units", y->shape.dim[1]);
    isn_set(unit, "rank", attrs->rank);
    isn_set(unit, "memory", node->inputs[ISN_SVDF_TIME]->shape.dim[1]);
    isn_add_step(unit,
                 (isn_micro_step){.task = {.scratch_bytes = x->type == ISONN_INT8 ? SUMS_BYTES : 0},
                                  .places = {isn_place_of(unit, y), isn_place_of(unit, x), state}});
    return ISONN_OK;
}

static void set_cell_matrix(isn_unit *unit, const char *name, size_t input, int32_t shift) {
    const isn_tensor *matrix = unit->node->inputs[input];
    const size_t rows = (size_t)matrix->shape.dim[0], depth = (size_t)matrix->shape.dim[1];
    const int32_t *biases = unit->node->inputs[ISN_CELL_BIASES]->data;
    isn_set_array(unit, member(name, "weights").text, ISONN_INT8,
                  isn_pack_rows(unit, matrix->data, rows, depth), rows * depth);
    isn_set_array(unit, member(name, "biases").text, ISONN_INT32,
                  biases + (input - ISN_CELL_WEIGHTS) * rows, rows);
    isn_set(unit, member(name, "left").text, ISN_MAX(-shift, 0));
    isn_set(unit, member(name, "right").text, ISN_MAX(shift, 0));
}

isonn_status isn_lower_cells(isn_unit *unit) {
    static const char *const names[] = {"simple", "gru", "lstm"};
    const isn_node *node = unit->node;
    const isn_cell_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[ISN_CELL_X], *y = node->outputs[0];
    const int64_t steps = x->shape.dim[0], depth = x->shape.dim[1], units = y->shape.dim[1];
    const int64_t rows = units * isn_cell_gate_count(attrs->cell), rounds = !attrs->truncate;
    ISN_TRY(check_weights(node, ISN_CELL_WEIGHTS, 0, ISN_INPUT_STAYS_FLOAT));
    const isn_place state =
        copy_state(unit, ISN_CELL_STATE, 1, isn_tensor_elements(node->inputs[ISN_CELL_STATE]));
    isn_begin_layer(unit, "cells", "isn_cells", "isn_cell_params");
    isn_set_text(unit, "advance", "isn_%s_cell", names[attrs->cell]);
    isn_set(unit, "steps", steps);
    isn_set(unit, "depth", depth);
    isn_set(unit, "units", units);
    isn_set(unit, "rows", rows);
    isn_set(unit, "reverse", attrs->reverse != 0);
    isn_set(unit, "y_step", attrs->last_only ? 0 : units);
    set_cell_matrix(unit, "input", ISN_CELL_WEIGHTS, attrs->input_shift);
    set_cell_matrix(unit, "recurrent", ISN_CELL_RECURRENT, attrs->recurrent_shift);
    set_input(unit, "curves", ISN_CELL_CURVES, false);
    isn_set(unit, "gate_bits", attrs->gate_bits);
    isn_set(unit, "cell_bits", attrs->cell_bits);
    isn_set(unit, "half", rounds << 14);
    isn_set(unit, "admit_half", rounds << attrs->admit_shift >> 1);
    isn_set(unit, "admit_shift", attrs->admit_shift);
    const isn_row_task task = {.scratch_bytes = SUMS_BYTES + 2 * (size_t)rows * sizeof(int16_t),
                               .cost = (uint64_t)(steps * rows * (depth + units)) * PRODUCT_COST};
    isn_add_step(unit,
                 (isn_micro_step){task, {isn_place_of(unit, y), isn_place_of(unit, x), state}});
    return ISONN_OK;
}

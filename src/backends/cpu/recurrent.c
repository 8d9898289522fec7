/* The common forms of LSTM and GRU. The input's products are taken for the whole sequence at once,
 * and each step in time is then the hidden state's products and one update. */
#include "ir/ops/recurrent.h"

#include "backends/cpu/layer.h"
#include "backends/cpu/strided.h"
#include "kernels/recurrent.h"

enum {
    /* Each step in time takes about 4 KB of plan. */
    MOST_STEPS = 1 << 14
};

static size_t gate_count(const isn_node *node) {
    return node->op == ISN_OP_LSTM ? ISN_LSTM_GATES : ISN_GRU_GATES;
}

static bool is_integer(const isn_node *node) {
    return node->inputs[ISN_RECURRENT_X]->type == ISONN_INT8;
}

/* The product of one gate's matrix with x or with the hidden state. An integer one is plain sums.
 */
static const isn_node *gate_node(isn_stand_in *stand_in, const isn_node *node, bool of_hidden,
                                 size_t gate) {
    isn_tensor *matrix =
        isn_node_input(node, (of_hidden ? ISN_RECURRENT_RECURRENT : ISN_RECURRENT_WEIGHTS) + gate);
    isn_tensor *bias = isn_node_input(node, ISN_RECURRENT_BIAS + gate);
    if (of_hidden)
        bias =
            gate == ISN_GRU_CANDIDATE ? isn_node_input(node, ISN_RECURRENT_CANDIDATE_BIAS) : NULL;
    isn_tensor *x =
        node->inputs[of_hidden && is_integer(node) ? ISN_RECURRENT_HIDDEN : ISN_RECURRENT_X];
    return matrix ? isn_stand_in_node(stand_in, node, x, matrix, bias) : NULL;
}

static bool supports_recurrent(const isn_node *node) {
    const isn_recurrent_attrs *attrs = node->attrs;
    const isn_recurrent_sizes sizes = isn_recurrent_sizes_of(node);
    for (size_t i = ISN_RECURRENT_PEEPHOLE; i < ISN_RECURRENT_CANDIDATE_BIAS; i++)
        if (isn_node_input(node, i))
            return false;
    for (size_t i = 0; i < 2 * gate_count(node); i++) {
        isn_stand_in stand_in;
        const isn_node *product = gate_node(&stand_in, node, i % 2, i / 2);
        if (!product || !product->inputs[1]->data ||
            !isn_layer_is_supported(product, sizes.units) ||
            (is_integer(node) && isn_tensor_zero_point(product->inputs[1], 0) != 0))
            return false;
    }
    const bool is_lstm = node->op == ISN_OP_LSTM;
    return !isn_node_input(node, ISN_RECURRENT_LENGTHS) && sizes.steps <= MOST_STEPS &&
           attrs->sum_clip == 0 && attrs->gate.kind == ISN_ACTIVATION_LOGISTIC &&
           attrs->candidate.kind == ISN_ACTIVATION_TANH &&
           (is_lstm ? attrs->output.kind == ISN_ACTIVATION_TANH : attrs->linear_before_reset);
}

/* Writes [gate][rows][units]. */
static isonn_status multiply_gates(isn_lowering *lowering, bool of_hidden, size_t rows,
                                   isn_slot input, isn_slot products) {
    const isn_recurrent_attrs *attrs = lowering->node->attrs;
    for (size_t gate = 0; gate < gate_count(lowering->node); gate++) {
        isn_stand_in stand_in;
        const isn_node *node = gate_node(&stand_in, lowering->node, of_hidden, gate);
        const isn_tensor *matrix = node->inputs[1];
        const size_t units = (size_t)matrix->shape.dim[0];
        isn_layer layer = isn_matrix_layer(node, rows, (size_t)matrix->shape.dim[1], units, false);
        if (!is_integer(lowering->node) && !isn_cpu_is_f32(matrix))
            layer.input_quantization = attrs->input_quantization;
        layer.input = isn_cpu_reread(input);
        layer.output = products;
        layer.addend = isn_cpu_read(lowering, NULL);
        ISN_TRY(isn_lower_product(lowering, &layer));
        products.offset += rows * units * sizeof(float);
    }
    return ISONN_OK;
}

static isonn_status copy_bytes(isn_lowering *lowering, isn_slot source, isn_slot target,
                               size_t bytes) {
    isn_walk walk = ISN_EMPTY_WALK;
    isn_walk_add_axis(&walk, bytes, 1, 1, 0);
    return isn_cpu_copy(lowering, isn_cpu_reread(source), target, &walk, 1);
}

/* State 0 is the hidden one and state 1 the cell. Each lives in its output, if the node has that.
 */
static isonn_status open_state(isn_lowering *lowering, size_t index, size_t count,
                               isn_slot *state) {
    const isn_node *node = lowering->node;
    const isn_tensor *initial = isn_node_input(node, ISN_RECURRENT_HIDDEN + index);
    const size_t bytes = initial ? isn_tensor_bytes(initial) : count * sizeof(float);
    *state = index + 1 < node->output_count ? isn_cpu_write(lowering, node->outputs[index + 1])
                                            : isn_cpu_temporary(lowering, bytes);
    if (initial)
        return copy_bytes(lowering, isn_cpu_read(lowering, initial), *state, bytes);
    static const uint8_t zero = 0;
    isn_walk walk = ISN_EMPTY_WALK;
    isn_walk_add_axis(&walk, bytes, 0, 1, 0);
    return isn_cpu_copy(lowering, isn_cpu_constant(lowering, &zero, 1), *state, &walk, 1);
}

static isn_lstm_q8_params integer_params(const isn_node *node, isn_cell_layout layout) {
    const isn_lstm_integer integer = isn_lstm_integer_of(node);
    isn_lstm_q8_params params = {
        .layout = layout,
        .product = integer.product,
        .cell_integer_bits = integer.cell_integer_bits,
        .cell_min = (int32_t)integer.cell_range.min,
        .cell_max = (int32_t)integer.cell_range.max,
        .zero_point = ((const isn_recurrent_attrs *)node->attrs)->product_zero_point};
    for (size_t gate = 0; gate < ISN_LSTM_GATES; gate++) {
        params.input[gate] = integer.gates[gate].input;
        params.hidden[gate] = integer.gates[gate].recurrent;
    }
    return params;
}

static isonn_status add_update(isn_lowering *lowering, const isn_recurrent_sizes *sizes,
                               const isn_slot slots[5]) {
    const isn_node *node = lowering->node;
    const float clip = ((const isn_recurrent_attrs *)node->attrs)->cell_clip;
    const bool is_lstm = node->op == ISN_OP_LSTM;
    const isn_cell_f32_params floats = {{sizes->units, sizes->batch_stride * sizes->units,
                                         sizes->batch * sizes->steps * sizes->units,
                                         sizes->batch * sizes->units},
                                        clip > 0 ? clip : INFINITY};
    isn_step step = {
        .name = is_lstm ? "lstm_f32" : "gru_f32",
        .kernel = is_lstm ? lowering->cpu->vectors->lstm_f32 : lowering->cpu->vectors->gru_f32,
        .params = &floats,
        .slots = slots,
        .slot_count = is_lstm ? 5 : 4,
        .rows = sizes->batch,
        .grain = isn_cpu_grain(lowering, sizes->batch,
                               (is_integer(node) ? 300.0 : 8.0) * (double)sizes->units, 1)};
    if (!is_integer(node))
        return isn_cpu_add_step(lowering, &step, sizeof floats);
    const isn_lstm_q8_params integers = integer_params(node, floats.layout);
    step.name = "lstm_q8";
    step.kernel = isn_lstm_q8_kernel;
    step.params = &integers;
    return isn_cpu_add_step(lowering, &step, sizeof integers);
}

static isonn_status lower_recurrent(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_tensor *y = node->outputs[0];
    const isn_recurrent_sizes sizes = isn_recurrent_sizes_of(node);
    const size_t step_bytes = gate_count(node) * sizes.batch * sizes.units * sizeof(float);
    const isn_slot from_input = isn_cpu_temporary(lowering, sizes.steps * step_bytes);
    const isn_slot from_hidden = isn_cpu_temporary(lowering, step_bytes);
    ISN_TRY(multiply_gates(lowering, false, sizes.batch * sizes.steps,
                           isn_cpu_read(lowering, node->inputs[ISN_RECURRENT_X]), from_input));
    isn_slot slots[5] = {isn_cpu_reread(from_input), isn_cpu_reread(from_hidden),
                         isn_cpu_write(lowering, y)};
    for (size_t i = 0; i < (node->op == ISN_OP_LSTM ? 2U : 1U); i++)
        ISN_TRY(open_state(lowering, i, sizes.batch * sizes.units, &slots[3 + i]));
    for (size_t step = 0; step < sizes.steps; step++) {
        const size_t time =
            ((const isn_recurrent_attrs *)node->attrs)->reverse ? sizes.steps - 1 - step : step;
        slots[0].offset = time * sizes.step_stride * sizes.units * sizeof(float);
        slots[2].offset = time * sizes.step_stride * sizes.units * isn_type_size(y->type);
        ISN_TRY(multiply_gates(lowering, true, sizes.batch, slots[3], from_hidden));
        ISN_TRY(add_update(lowering, &sizes, slots));
    }
    return ISONN_OK;
}

const isn_cpu_op isn_cpu_recurrent_ops[] = {
    {ISN_OP_LSTM, supports_recurrent, lower_recurrent},
    {ISN_OP_GRU, supports_recurrent, lower_recurrent},
    {0},
};

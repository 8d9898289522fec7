#include "backends/reference/recurrent_integer.h"

#include "backends/reference/copy.h"
#include "base/checked.h"
#include "base/gate.h"
#include "ir/ops/convert.h"
#include "ir/ops/recurrent.h"

/* One sequence of the batch. */
typedef struct lstm {
    const isn_reference_call *call;
    isn_recurrent_sizes sizes;
    isn_lstm_integer integer;
    int16_t *gates, *cell;
    int8_t *product, *hidden;
} lstm;

/* bias[row] + matrix[row] (vector - zero), wrapping. */
static int32_t row_sum(const int8_t *matrix, const int32_t *bias, size_t row, const int8_t *vector,
                       int32_t zero, size_t length) {
    uint32_t sum = bias ? (uint32_t)bias[row] : 0;
    for (size_t i = 0; i < length; i++)
        sum += (uint32_t)(matrix[row * length + i] * (vector[i] - zero));
    return (int32_t)sum;
}

static int16_t accumulate(int16_t sum, const isn_rescale *rescale, int32_t term) {
    return isn_gate_saturate((int64_t)sum + isn_rescale_apply(rescale, term));
}

/* NULL if the layer lacks the gate. */
static const int16_t *compute_gate(const lstm *layer, size_t gate, const int8_t *x) {
    const isn_reference_call *call = layer->call;
    const isn_recurrent_sizes *sizes = &layer->sizes;
    const int8_t *weights = isn_reference_input(call, ISN_RECURRENT_WEIGHTS + gate);
    const int8_t *recurrent = isn_reference_input(call, ISN_RECURRENT_RECURRENT + gate);
    const int32_t *bias = isn_reference_input(call, ISN_RECURRENT_BIAS + gate);
    const int16_t *peephole = isn_reference_input(call, ISN_RECURRENT_PEEPHOLE + gate);
    const int16_t *norm = isn_reference_input(call, ISN_RECURRENT_NORM + gate);
    const int32_t x_zero = isn_tensor_zero_point(call->node->inputs[ISN_RECURRENT_X], 0);
    const int32_t hidden_zero = isn_tensor_zero_point(call->node->inputs[ISN_RECURRENT_HIDDEN], 0);
    int16_t *sums = layer->gates + gate * sizes->units;
    if (!call->node->inputs[ISN_RECURRENT_WEIGHTS + gate])
        return NULL;
    for (size_t i = 0; i < sizes->units; i++) {
        sums[i] = accumulate(0, &layer->integer.gates[gate].input,
                             row_sum(weights, norm ? NULL : bias, i, x, x_zero, sizes->depth));
        sums[i] =
            accumulate(sums[i], &layer->integer.gates[gate].recurrent,
                       row_sum(recurrent, NULL, i, layer->hidden, hidden_zero, sizes->outputs));
        if (peephole)
            sums[i] = accumulate(sums[i], &layer->integer.gates[gate].peephole,
                                 peephole[i] * layer->cell[i]);
    }
    if (norm)
        isn_gate_normalize(sums, sizes->units, norm, bias, &layer->integer.gates[gate].norm,
                           layer->integer.gates[gate].least_variance);
    for (size_t i = 0; i < sizes->units; i++)
        sums[i] = gate == ISN_LSTM_CANDIDATE ? isn_gate_tanh(sums[i], ISN_GATE_INTEGER_BITS)
                                             : isn_gate_logistic(sums[i]);
    return sums;
}

static void update_cell(const lstm *layer, const int8_t *x) {
    const isn_lstm_integer *integer = &layer->integer;
    const int16_t *input = compute_gate(layer, ISN_LSTM_INPUT, x);
    const int16_t *forget = compute_gate(layer, ISN_LSTM_FORGET, x);
    const int16_t *candidate = compute_gate(layer, ISN_LSTM_CANDIDATE, x);
    for (size_t i = 0; i < layer->sizes.units; i++) {
        const int16_t kept = (int16_t)(forget ? forget[i] : INT16_MAX - input[i]);
        const int16_t admitted = (int16_t)(input ? input[i] : INT16_MAX - kept);
        const int16_t cell = isn_gate_update_cell(layer->cell[i], kept, admitted, candidate[i],
                                                  integer->cell_integer_bits);
        layer->cell[i] =
            (int16_t)isn_clamp_i64(cell, integer->cell_range.min, integer->cell_range.max);
    }
}

static void update_hidden(const lstm *layer, const int8_t *x) {
    const isn_node *node = layer->call->node;
    const isn_lstm_integer *integer = &layer->integer;
    const int32_t product_zero = ((const isn_recurrent_attrs *)node->attrs)->product_zero_point;
    const int8_t *projection = isn_reference_input(layer->call, ISN_RECURRENT_PROJECTION);
    const int32_t *bias = isn_reference_input(layer->call, ISN_RECURRENT_PROJECTION_BIAS);
    const bool projects = isn_node_input(node, ISN_RECURRENT_PROJECTION);
    const int16_t *output = compute_gate(layer, ISN_LSTM_OUTPUT, x);
    int8_t *product = projects ? layer->product : layer->hidden;
    for (size_t i = 0; i < layer->sizes.units; i++) {
        const int32_t gated = output[i] * isn_gate_tanh(layer->cell[i], integer->cell_integer_bits);
        const int64_t steps = isn_rescale_apply(&integer->product, gated);
        product[i] = (int8_t)isn_clamp_i64(steps + product_zero, INT8_MIN, INT8_MAX);
    }
    for (size_t i = 0; projects && i < layer->sizes.outputs; i++) {
        const int64_t steps =
            isn_rescale_apply(&integer->projection, row_sum(projection, bias, i, product,
                                                            product_zero, layer->sizes.units));
        layer->hidden[i] = (int8_t)isn_clamp_i64(
            steps + isn_tensor_zero_point(node->inputs[ISN_RECURRENT_HIDDEN], 0),
            integer->projection_range.min, integer->projection_range.max);
    }
}

void isn_reference_integer_lstm(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const isn_recurrent_sizes sizes = isn_recurrent_sizes_of(node);
    const bool reverse = ((const isn_recurrent_attrs *)node->attrs)->reverse;
    lstm layer = {call, sizes, isn_lstm_integer_of(node), call->scratch};
    layer.cell = layer.gates + ISN_MAX_GATES * sizes.units;
    layer.product = (int8_t *)(layer.cell + sizes.units);
    layer.hidden = layer.product + sizes.units;
    for (size_t entry = 0; entry < sizes.batch; entry++) {
        isn_copy_elements(ISONN_INT8, layer.hidden, 0, call->inputs[ISN_RECURRENT_HIDDEN],
                          entry * sizes.outputs, sizes.outputs);
        isn_copy_elements(ISONN_INT16, layer.cell, 0, call->inputs[ISN_RECURRENT_CELL],
                          entry * sizes.units, sizes.units);
        for (size_t step = 0; step < sizes.steps; step++) {
            const size_t row = entry * sizes.batch_stride +
                               (reverse ? sizes.steps - 1 - step : step) * sizes.step_stride;
            const int8_t *x = (const int8_t *)call->inputs[ISN_RECURRENT_X] + row * sizes.depth;
            update_cell(&layer, x);
            update_hidden(&layer, x);
            isn_copy_elements(ISONN_INT8, call->outputs[0], row * sizes.outputs, layer.hidden, 0,
                              sizes.outputs);
        }
        if (node->output_count > 1)
            isn_copy_elements(ISONN_INT8, call->outputs[1], entry * sizes.outputs, layer.hidden, 0,
                              sizes.outputs);
        if (node->output_count > 2)
            isn_copy_elements(ISONN_INT16, call->outputs[2], entry * sizes.units, layer.cell, 0,
                              sizes.units);
    }
}

/* Moves one filter's memory on, and returns its sum over time. */
static uint32_t advance_filter(const isn_reference_call *call, const isn_rescale *rescale,
                               size_t entry, size_t filter) {
    const isn_tensor *x = call->node->inputs[ISN_SVDF_X], *time = call->node->inputs[ISN_SVDF_TIME];
    const isn_encoding state = isn_encoding_of(call->node->inputs[ISN_SVDF_STATE], 0);
    const size_t depth = (size_t)x->shape.dim[1], memory = (size_t)time->shape.dim[1];
    const size_t start = entry * isn_tensor_elements(time) + filter * memory;
    const int32_t feature = row_sum(call->inputs[ISN_SVDF_FEATURE], NULL, filter,
                                    (const int8_t *)call->inputs[ISN_SVDF_X] + entry * depth,
                                    isn_tensor_zero_point(x, 0), depth);
    isn_copy_elements(time->type, call->outputs[1], start, call->inputs[ISN_SVDF_STATE], start + 1,
                      memory - 1);
    isn_store_integer(time->type, call->outputs[1], start + memory - 1,
                      isn_encode_steps(&state, isn_rescale_apply(rescale, feature)));
    uint32_t sum = 0;
    for (size_t i = 0; i < memory; i++)
        sum += (uint32_t)(isn_load_integer(time->type, call->inputs[ISN_SVDF_TIME],
                                           filter * memory + i) *
                          (isn_load_integer(time->type, call->outputs[1], start + i) -
                           state.zero_point));
    return sum;
}

void isn_reference_integer_svdf(const isn_reference_call *call) {
    const isn_tensor *y = call->node->outputs[0];
    const isn_svdf_integer integer = isn_svdf_integer_of(call->node);
    const isn_encoding encoding = isn_encoding_of(y, 0);
    const size_t rank = (size_t)((const isn_svdf_attrs *)call->node->attrs)->rank;
    const size_t units = (size_t)y->shape.dim[1];
    const int32_t *bias = isn_reference_input(call, ISN_SVDF_BIAS);
    for (size_t i = 0, count = isn_tensor_elements(y); i < count; i++) {
        uint32_t sum = bias ? (uint32_t)bias[i % units] : 0;
        for (size_t part = 0; part < rank; part++)
            sum += advance_filter(call, &integer.feature, i / units, i % units * rank + part);
        ((int8_t *)call->outputs[0])[i] =
            (int8_t)isn_encode_steps(&encoding, isn_rescale_apply(&integer.time, (int32_t)sum));
    }
}

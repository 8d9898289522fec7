/* The integer form of an LSTM that keeps its own state: int8 matrices with one scale each, an int8
 * hidden state that is encoded as the output is, and an int16 cell. */
#include "base/checked.h"
#include "ir/ops/control.h"
#include "ir/ops/recurrent.h"
#include "quantize/quantizer.h"

#define WEIGHT_STEPS 127
#define LARGEST_BIAS 0x1p30F
#define SMALLEST_SCALE 0x1p-40F
/* Calibration sees the cell only after a sequence's last step, so its range gets room to spare. */
#define CELL_HEADROOM 2
#define LEAST_CELL_RANGE 8
#define LARGEST_CELL_RANGE 64

static float largest_of(const isn_tensor *constant) {
    isn_range range;
    (void)isn_range_of(constant->data, isn_tensor_elements(constant), &range);
    return fmaxf(-range.low, range.high);
}

static void quantize_constant(isn_node *lstm, size_t input, isonn_type type, float scale) {
    const isn_tensor *reals = lstm->inputs[input];
    void *data;
    isn_tensor *steps = isn_emit_blank_constant(lstm->graph, type, reals->shape, &data);
    steps->name = reals->name;
    isn_tensor_set_quant(lstm->graph, steps, &scale, NULL, 1, 0);
    for (size_t i = 0; data && i < isn_tensor_elements(reals); i++)
        isn_store_real(type, data, i, round(isn_load_real(reals->type, reals->data, i) / scale));
    if (lstm->graph->status == ISONN_OK)
        isn_node_set_input(lstm, input, steps);
}

static void quantize_gate(isn_node *lstm, size_t gate) {
    const size_t weights = ISN_RECURRENT_WEIGHTS + gate, bias = ISN_RECURRENT_BIAS + gate;
    const size_t recurrent = ISN_RECURRENT_RECURRENT + gate;
    const float input_scale = isn_tensor_scale(lstm->inputs[ISN_RECURRENT_X], 0);
    const float least = largest_of(lstm->inputs[bias]) / LARGEST_BIAS / input_scale;
    const float scale =
        fmaxf(largest_of(lstm->inputs[weights]) / WEIGHT_STEPS, fmaxf(least, SMALLEST_SCALE));
    quantize_constant(lstm, weights, ISONN_INT8, scale);
    quantize_constant(lstm, bias, ISONN_INT32, scale * input_scale);
    quantize_constant(lstm, recurrent, ISONN_INT8,
                      fmaxf(largest_of(lstm->inputs[recurrent]) / WEIGHT_STEPS, SMALLEST_SCALE));
}

/* `state` is 0 for the hidden state, and 1 for the cell. */
static void encode_state(isn_node *lstm, size_t state, isn_grid grid) {
    isn_tensor *before = lstm->inputs[ISN_RECURRENT_HIDDEN + state];
    const isn_variable_attrs *read = before->producer->attrs;
    isn_tensor *const tensors[] = {before, lstm->outputs[1 + state],
                                   &lstm->graph->module->variables[read->variable]};
    for (size_t i = 0; i < ISN_COUNT_OF(tensors); i++) {
        tensors[i]->type = grid.type;
        isn_tensor_set_quant(lstm->graph, tensors[i], &grid.scale, &grid.zero_point, 1, 0);
    }
}

void isn_quantize_lstm(const isn_quantizer *self, isn_node *lstm) {
    for (size_t gate = 0; gate < ISN_MAX_GATES; gate++)
        quantize_gate(lstm, gate);
    const isn_range seen = self->tensors[lstm->outputs[2]->id].statistics.seen;
    float range = LEAST_CELL_RANGE;
    while (range < LARGEST_CELL_RANGE && range < CELL_HEADROOM * fmaxf(-seen.low, seen.high))
        range *= 2;
    const isn_grid hidden = isn_grid_of(self, lstm->outputs[0]->id, ISONN_INT8);
    encode_state(lstm, 0, hidden);
    encode_state(lstm, 1, (isn_grid){ISONN_INT16, range / -INT16_MIN});
    isn_recurrent_attrs *attrs = lstm->attrs;
    attrs->product_scale = hidden.scale;
    attrs->product_zero_point = hidden.zero_point;
}

/* Scales are combined in float32, and the order of the operations is part of the result. */
#include "ir/ops/recurrent_integer.h"

#include "base/checked.h"
#include "base/error.h"
#include "ir/ops/convert.h"
#include "ir/ops/recurrent.h"

#define GATE_FRACTION_BITS 12
#define MAX_CELL_INTEGER_BITS 6
#define VARIANCE_PER_NORM_SCALE 10000

static isonn_status check_operand(const isn_tensor *tensor, size_t index, isonn_type type,
                                  bool is_symmetric) {
    if (!tensor)
        return ISONN_OK;
    ISN_REQUIRE_SUPPORTED(tensor->type == type,
                          "input %zu (\"%s\") of an integer layer must be %s, not %s", index,
                          tensor->name, isn_type_name(type), isn_type_name(tensor->type));
    if (type == ISONN_INT32)
        return ISONN_OK;
    ISN_REQUIRE_SUPPORTED(tensor->quant.count == 1 &&
                              (!is_symmetric || tensor->quant.zero_points[0] == 0),
                          "input %zu (\"%s\") must have one scale%s", index, tensor->name,
                          is_symmetric ? ", and zero point 0" : "");
    return ISONN_OK;
}

static isonn_type lstm_input_type(size_t input) {
    if (input == ISN_RECURRENT_CELL ||
        (input >= ISN_RECURRENT_PEEPHOLE && input < ISN_RECURRENT_AUX_WEIGHTS))
        return ISONN_INT16;
    const bool is_bias = input >= ISN_RECURRENT_BIAS && input < ISN_RECURRENT_PEEPHOLE;
    return is_bias || input == ISN_RECURRENT_PROJECTION_BIAS ? ISONN_INT32 : ISONN_INT8;
}

static bool is_scale(float value) {
    return value > 0 && isfinite(value);
}

static isonn_status check_lstm_attrs(const isn_node *node) {
    const isn_recurrent_attrs *attrs = node->attrs;
    ISN_REQUIRE_SUPPORTED(attrs->gate.kind == ISN_ACTIVATION_LOGISTIC &&
                              attrs->candidate.kind == ISN_ACTIVATION_TANH &&
                              attrs->output.kind == ISN_ACTIVATION_TANH && attrs->sum_clip == 0,
                          "an integer LSTM has only the default activations, and no clip on sums");
    ISN_REQUIRE_VALID(is_scale(attrs->product_scale) && attrs->product_zero_point >= INT8_MIN &&
                          attrs->product_zero_point <= -INT8_MIN,
                      "an integer LSTM needs an int8 encoding for its gated cell");
    for (size_t gate = 0; gate < ISN_MAX_GATES; gate++)
        ISN_REQUIRE_VALID(!isn_node_input(node, ISN_RECURRENT_NORM + gate) ||
                              is_scale(attrs->norm_input_scales[gate]),
                          "gate %zu needs a scale for the sums that it normalizes", gate);
    return ISONN_OK;
}

isonn_status isn_check_integer_lstm(const isn_node *node) {
    const isn_tensor *hidden = isn_node_input(node, ISN_RECURRENT_HIDDEN),
                     *cell = isn_node_input(node, ISN_RECURRENT_CELL);
    ISN_REQUIRE_VALID(hidden && cell, "an integer LSTM needs both of its states");
    ISN_REQUIRE_SUPPORTED(!isn_node_input(node, ISN_RECURRENT_LENGTHS) &&
                              !isn_node_input(node, ISN_RECURRENT_AUX),
                          "an integer LSTM takes no lengths and no auxiliary input");
    for (size_t i = 0; i < node->input_count; i++)
        ISN_TRY(check_operand(node->inputs[i], i, lstm_input_type(i), i > ISN_RECURRENT_HIDDEN));
    int exponent;
    ISN_REQUIRE_SUPPORTED(isn_scale_is_power_of_two(isn_tensor_scale(cell, 0), &exponent) &&
                              exponent >= -15 && exponent <= MAX_CELL_INTEGER_BITS - 15,
                          "the cell's scale %g is not a power of two from 2^-15 to 2^%d",
                          isn_tensor_scale(cell, 0), MAX_CELL_INTEGER_BITS - 15);
    for (size_t i = 0; i < node->output_count; i++)
        ISN_REQUIRE_VALID(node->outputs[i]->type == (i < 2 ? hidden : cell)->type &&
                              node->outputs[i]->quant.count <= 1,
                          "output %zu must be stored as its state is", i);
    return check_lstm_attrs(node);
}

static float scale_at(const isn_node *node, size_t input) {
    const isn_tensor *tensor = isn_node_input(node, input);
    return tensor ? isn_tensor_scale(tensor, 0) : 1;
}

static isn_rescale rescale_of(const isn_node *node, float first, float second, float result) {
    return isn_rescale_make(first * second / result, node->rounding);
}

/* The limit is truncated to whole steps, and counts for nothing if that leaves none. */
static isn_int_range clip_range(float clip, const isn_tensor *tensor) {
    const int64_t max = isn_type_max(tensor->type);
    const int64_t steps = (int64_t)fminf(clip / isn_tensor_scale(tensor, 0), (float)max);
    return clip > 0 && steps > 0 ? (isn_int_range){-steps, steps} : (isn_int_range){-max - 1, max};
}

isn_lstm_integer isn_lstm_integer_of(const isn_node *node) {
    const isn_recurrent_attrs *attrs = node->attrs;
    const float x_scale = scale_at(node, ISN_RECURRENT_X),
                hidden_scale = scale_at(node, ISN_RECURRENT_HIDDEN);
    int cell_exponent;
    isn_scale_is_power_of_two(scale_at(node, ISN_RECURRENT_CELL), &cell_exponent);
    isn_lstm_integer lstm = {
        .cell_integer_bits = 15 + cell_exponent,
        .cell_range = clip_range(attrs->cell_clip, node->inputs[ISN_RECURRENT_CELL]),
        .projection_range = clip_range(attrs->projection_clip, node->outputs[0]),
        .product = rescale_of(node, 0x1p-15F, 0x1p-15F, attrs->product_scale),
        .projection = rescale_of(node, scale_at(node, ISN_RECURRENT_PROJECTION),
                                 attrs->product_scale, hidden_scale)};
    for (size_t gate = 0; gate < ISN_MAX_GATES; gate++) {
        const float sum_scale = isn_node_input(node, ISN_RECURRENT_NORM + gate)
                                    ? attrs->norm_input_scales[gate]
                                    : ldexpf(1, -GATE_FRACTION_BITS);
        const float norm_scale = scale_at(node, ISN_RECURRENT_NORM + gate);
        lstm.gates[gate].input =
            rescale_of(node, scale_at(node, ISN_RECURRENT_WEIGHTS + gate), x_scale, sum_scale);
        lstm.gates[gate].recurrent = rescale_of(
            node, scale_at(node, ISN_RECURRENT_RECURRENT + gate), hidden_scale, sum_scale);
        lstm.gates[gate].peephole = rescale_of(node, scale_at(node, ISN_RECURRENT_PEEPHOLE + gate),
                                               ldexpf(1, cell_exponent), sum_scale);
        lstm.gates[gate].norm =
            isn_rescale_make(ldexp(norm_scale, GATE_FRACTION_BITS), node->rounding);
        lstm.gates[gate].least_variance =
            (int32_t)fminf(fmaxf(VARIANCE_PER_NORM_SCALE * norm_scale, 1), 0x1p30F);
    }
    return lstm;
}

isonn_status isn_check_integer_svdf(const isn_node *node) {
    const isn_activation activation = ((const isn_svdf_attrs *)node->attrs)->activation;
    const isn_tensor *state = node->inputs[ISN_SVDF_STATE];
    const isonn_type memory_type = state->type == ISONN_INT8 ? ISONN_INT8 : ISONN_INT16;
    const isonn_type types[] = {ISONN_INT8, ISONN_INT8, memory_type, memory_type, ISONN_INT32};
    for (size_t i = 0; i < node->input_count && i < ISN_COUNT_OF(types); i++)
        ISN_TRY(check_operand(node->inputs[i], i, types[i],
                              i == ISN_SVDF_FEATURE || i == ISN_SVDF_TIME));
    ISN_REQUIRE_SUPPORTED(activation.kind == ISN_ACTIVATION_AFFINE && activation.alpha == 1 &&
                              activation.beta == 0,
                          "an integer SVDF has no activation");
    ISN_REQUIRE_SUPPORTED(node->outputs[0]->type == ISONN_INT8 &&
                              node->outputs[0]->quant.count == 1,
                          "the output must be int8 with one scale");
    ISN_REQUIRE_VALID(isn_tensor_same_encoding(node->outputs[1], state),
                      "the new state must be stored as the old one is");
    return ISONN_OK;
}

isn_svdf_integer isn_svdf_integer_of(const isn_node *node) {
    const float state_scale = scale_at(node, ISN_SVDF_STATE);
    return (isn_svdf_integer){
        rescale_of(node, scale_at(node, ISN_SVDF_X), scale_at(node, ISN_SVDF_FEATURE), state_scale),
        rescale_of(node, state_scale, scale_at(node, ISN_SVDF_TIME),
                   isn_tensor_scale(node->outputs[0], 0))};
}

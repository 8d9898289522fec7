/* The builtins that keep their own state, in variable tensors. */
#include "base/error.h"
#include "formats/tflite/write_call.h"
#include "ir/emit.h"
#include "ir/ops/control.h"
#include "ir/ops/recurrent.h"

#define LSTM_INPUTS 24
#define LSTM_INTERMEDIATES (ISN_MAX_GATES + 1)
#define GATE_SUM_SCALE 0x1p-12F

static int32_t variable_of(const isn_node *node) {
    const bool has_one =
        node && (node->op == ISN_OP_READ_VARIABLE || node->op == ISN_OP_ASSIGN_VARIABLE);
    return has_one ? ((const isn_variable_attrs *)node->attrs)->variable : -1;
}

/* Whether the variable only carries `after` to the next run's `before`, and starts as zeros. */
static bool is_private_state(const isn_module *module, const isn_tensor *before,
                             const isn_tensor *after) {
    const int32_t variable = before ? variable_of(before->producer) : -1;
    if (variable < 0 || module->variables[variable].data || !isn_tensor_sole_user(before) ||
        variable_of(isn_tensor_sole_user(after)) != variable)
        return false;
    size_t accesses = 0;
    for (size_t i = 0; i < module->graph_count; i++)
        ISN_FOR_EACH_NODE(node, module->graphs[i])
            accesses += variable_of(node) == variable;
    return accesses == 2;
}

bool isn_tflite_keeps_state(const isn_node *node) {
    if (!node || (node->op != ISN_OP_LSTM && node->op != ISN_OP_SVDF))
        return false;
    const size_t count = node->op == ISN_OP_LSTM ? 2 : 1;
    const size_t first = node->op == ISN_OP_LSTM ? (size_t)ISN_RECURRENT_HIDDEN : ISN_SVDF_STATE;
    bool keeps = node->output_count == 1 + count;
    for (size_t i = 0; keeps && i < count; i++)
        keeps = is_private_state(node->graph->module, isn_node_input(node, first + i),
                                 node->outputs[1 + i]);
    return keeps;
}

bool isn_tflite_is_inner_access(const isn_node *node) {
    if (node->op == ISN_OP_ASSIGN_VARIABLE) {
        const isn_node *layer = node->inputs[0]->producer;
        return isn_tflite_keeps_state(layer) && layer->outputs[0] != node->inputs[0];
    }
    const isn_node *layer =
        node->op == ISN_OP_READ_VARIABLE ? isn_tensor_sole_user(node->outputs[0]) : NULL;
    if (!isn_tflite_keeps_state(layer))
        return false;
    for (size_t i = 1; i < layer->output_count; i++)
        if (variable_of(isn_tensor_sole_user(layer->outputs[i])) == variable_of(node))
            return true;
    return false;
}

static bool has_builtin_form(const isn_node *node) {
    const isn_recurrent_attrs *attrs = node->attrs;
    bool suits =
        node->inputs[0]->shape.rank == 3 && !attrs->reverse && attrs->sum_clip == 0 &&
        attrs->gate.kind == ISN_ACTIVATION_LOGISTIC &&
        attrs->candidate.kind == ISN_ACTIVATION_TANH && attrs->output.kind == ISN_ACTIVATION_TANH &&
        !isn_node_input(node, ISN_RECURRENT_LENGTHS) && !isn_node_input(node, ISN_RECURRENT_AUX) &&
        isn_node_input(node, ISN_RECURRENT_WEIGHTS + ISN_LSTM_FORGET);
    for (size_t gate = 0; gate < ISN_MAX_GATES; gate++)
        suits &= !isn_node_input(node, ISN_RECURRENT_WEIGHTS + gate) ==
                 !isn_node_input(node, ISN_RECURRENT_BIAS + gate);
    return suits;
}

bool isn_tflite_is_plain_lstm(const isn_node *node) {
    if (node->op != ISN_OP_LSTM || !has_builtin_form(node))
        return false;
    for (size_t i = ISN_RECURRENT_WEIGHTS; i < ISN_RECURRENT_INPUT_COUNT; i++) {
        const isn_tensor *given = isn_node_input(node, i);
        if (i < ISN_RECURRENT_PEEPHOLE ? !given || !given->data : given != NULL)
            return false;
    }
    return isn_tflite_keeps_state(node);
}

bool isn_tflite_is_dynamic_range_lstm(const isn_node *node) {
    return node->op == ISN_OP_LSTM && node->inputs[0]->type == ISONN_FLOAT32 &&
           isn_tensor_is_quantized(node->inputs[ISN_RECURRENT_WEIGHTS + ISN_LSTM_OUTPUT]);
}

static isonn_status require_own_state(const isn_node *node, isn_tflite_call *call) {
    ISN_REQUIRE_SUPPORTED(
        isn_tflite_keeps_state(node),
        "the builtin keeps its state between runs, and shows it to no other node");
    ISN_REQUIRE_SUPPORTED(node->inputs[0]->type != ISONN_INT8 ||
                              node->rounding == ISONN_ROUND_DOUBLE,
                          "the builtin rounds otherwise");
    call->output_count = 1;
    return ISONN_OK;
}

/* Empty tensors, whose scales are the integer kernel's inner ones. */
static isonn_status add_intermediates(const isn_node *node, isn_tflite_call *call) {
    const isn_recurrent_attrs *attrs = node->attrs;
    isn_graph *graph = node->graph;
    call->intermediates = ISN_REGION_NEW(&graph->region, isn_tensor *, LSTM_INTERMEDIATES);
    if (!call->intermediates)
        return ISONN_ERROR_MEMORY;
    call->intermediate_count = LSTM_INTERMEDIATES;
    /* On the way to a projection, the kernel subtracts the zero point. */
    const int32_t zero_point = isn_node_input(node, ISN_RECURRENT_PROJECTION)
                                   ? -attrs->product_zero_point
                                   : attrs->product_zero_point;
    for (size_t i = 0; i < LSTM_INTERMEDIATES; i++) {
        const bool is_sum = i < ISN_MAX_GATES;
        const float scale = !is_sum ? attrs->product_scale
                            : isn_node_input(node, ISN_RECURRENT_NORM + i)
                                ? attrs->norm_input_scales[i]
                                : GATE_SUM_SCALE;
        isn_tensor *empty = isn_graph_add_tensor(graph, is_sum ? ISONN_INT16 : ISONN_INT8);
        empty->shape = ISN_SHAPE(0);
        isn_tensor_set_quant(graph, empty, &scale, is_sum ? NULL : &zero_point, 1, 0);
        call->intermediates[i] = empty;
    }
    return ISONN_OK;
}

#define EACH_GATE(first) (first), (first) + 1, (first) + 2, (first) + 3

isonn_status isn_export_lstm(const isn_node *node, isn_tflite_call *call) {
    static const size_t places[LSTM_INPUTS] = {ISN_RECURRENT_X,
                                               EACH_GATE(ISN_RECURRENT_WEIGHTS),
                                               EACH_GATE(ISN_RECURRENT_RECURRENT),
                                               ISN_RECURRENT_PEEPHOLE + ISN_LSTM_INPUT,
                                               ISN_RECURRENT_PEEPHOLE + ISN_LSTM_FORGET,
                                               ISN_RECURRENT_PEEPHOLE + ISN_LSTM_OUTPUT,
                                               EACH_GATE(ISN_RECURRENT_BIAS),
                                               ISN_RECURRENT_PROJECTION,
                                               ISN_RECURRENT_PROJECTION_BIAS,
                                               ISN_RECURRENT_HIDDEN,
                                               ISN_RECURRENT_CELL,
                                               EACH_GATE(ISN_RECURRENT_NORM)};
    const isn_recurrent_attrs *attrs = node->attrs;
    ISN_REQUIRE_SUPPORTED(has_builtin_form(node),
                          "the builtin takes whole sequences forward, with the usual activations");
    ISN_TRY(require_own_state(node, call));
    call->inputs = ISN_REGION_NEW(&node->graph->region, isn_tensor *, LSTM_INPUTS);
    if (!call->inputs)
        return ISONN_ERROR_MEMORY;
    call->input_count = LSTM_INPUTS;
    for (size_t i = 0; i < LSTM_INPUTS; i++)
        call->inputs[i] = isn_node_input(node, places[i]);
    isn_flat_field *slot = call->options.slot;
    slot[ISN_TFL_UNIDIRECTIONAL_SEQUENCE_LSTM_ACTIVATION] = isn_flat_byte(ISN_TFL_ACTIVATION_TANH);
    slot[ISN_TFL_UNIDIRECTIONAL_SEQUENCE_LSTM_CELL_CLIP] = isn_flat_real(attrs->cell_clip);
    slot[ISN_TFL_UNIDIRECTIONAL_SEQUENCE_LSTM_PROJ_CLIP] = isn_flat_real(attrs->projection_clip);
    slot[ISN_TFL_UNIDIRECTIONAL_SEQUENCE_LSTM_TIME_MAJOR] = isn_flat_byte(attrs->time_major != 0);
    const bool is_asymmetric = attrs->input_quantization == ISN_INPUT_ASYMMETRIC;
    slot[ISN_TFL_UNIDIRECTIONAL_SEQUENCE_LSTM_ASYMMETRIC] = isn_flat_byte(is_asymmetric);
    isn_tflite_need_version(call, isn_tflite_is_dynamic_range_lstm(node), is_asymmetric ? 3 : 2);
    return node->inputs[0]->type == ISONN_INT8 ? add_intermediates(node, call) : ISONN_OK;
}

/* The fused activation that does the same, or ISN_TFLITE_NO_ACTIVATION. */
static int activation_code(isn_activation activation, const isn_tensor *y) {
    switch (activation.kind) {
    case ISN_ACTIVATION_TANH: return ISN_TFL_ACTIVATION_TANH;
    case ISN_ACTIVATION_RELU: return ISN_TFL_ACTIVATION_RELU;
    case ISN_ACTIVATION_CLAMP:
        return isn_tflite_activation_of((isn_clamp){activation.alpha, activation.beta}, y);
    case ISN_ACTIVATION_AFFINE:
        return activation.alpha == 1 && activation.beta == 0 ? ISN_TFL_ACTIVATION_NONE
                                                             : ISN_TFLITE_NO_ACTIVATION;
    default: return ISN_TFLITE_NO_ACTIVATION;
    }
}

isonn_status isn_export_svdf(const isn_node *node, isn_tflite_call *call) {
    const isn_svdf_attrs *attrs = node->attrs;
    isn_tensor *const *own = node->inputs;
    ISN_TRY(require_own_state(node, call));
    /* The integer kernel must name a ReLU, and does not apply it. */
    const bool is_integer = own[ISN_SVDF_X]->type == ISONN_INT8;
    const int activation =
        is_integer ? ISN_TFL_ACTIVATION_RELU : activation_code(attrs->activation, node->outputs[0]);
    ISN_REQUIRE_SUPPORTED(activation != ISN_TFLITE_NO_ACTIVATION,
                          "the builtin lacks its activation");
    const bool is_dynamic_range = !is_integer && own[ISN_SVDF_FEATURE]->type != ISONN_FLOAT32;
    const bool is_asymmetric = attrs->input_quantization == ISN_INPUT_ASYMMETRIC;
    isn_tflite_set_inputs(call,
                          ISN_TENSORS(own[ISN_SVDF_X], own[ISN_SVDF_FEATURE], own[ISN_SVDF_TIME],
                                      isn_node_input(node, ISN_SVDF_BIAS), own[ISN_SVDF_STATE]));
    call->options.slot[ISN_TFL_SVDF_RANK] = isn_flat_word(attrs->rank);
    call->options.slot[ISN_TFL_SVDF_ACTIVATION] = isn_flat_byte(activation);
    call->options.slot[ISN_TFL_SVDF_ASYMMETRIC] = isn_flat_byte(is_asymmetric);
    isn_tflite_need_version(call, is_dynamic_range, is_asymmetric ? 4 : 2);
    return ISONN_OK;
}

#include "formats/tflite/operator.h"

#include "formats/tflite/model.h"
#include "ir/ops/control.h"

#include <string.h>

const isn_tflite_builtin *const isn_tflite_groups[] = {isn_tflite_binary_ops,
                                                       isn_tflite_circle_ops,
                                                       isn_tflite_control_ops,
                                                       isn_tflite_conv_ops,
                                                       isn_tflite_convert_ops,
                                                       isn_tflite_detection_ops,
                                                       isn_tflite_index_ops,
                                                       isn_tflite_matmul_ops,
                                                       isn_tflite_mediapipe_ops,
                                                       isn_tflite_move_ops,
                                                       isn_tflite_normalize_ops,
                                                       isn_tflite_pool_ops,
                                                       isn_tflite_recurrent_ops,
                                                       isn_tflite_reduce_ops,
                                                       isn_tflite_reshape_ops,
                                                       isn_tflite_resize_ops,
                                                       isn_tflite_signal_ops,
                                                       isn_tflite_unary_ops,
                                                       NULL};

const isn_tflite_builtin *isn_tflite_find_builtin(int32_t code, const char *custom_name) {
    for (const isn_tflite_builtin *const *group = isn_tflite_groups; *group; group++)
        for (const isn_tflite_builtin *row = *group; row->import; row++)
            if (row->code == code &&
                (code != ISN_TFL_CUSTOM || strcmp(row->custom_name, custom_name) == 0))
                return row;
    return code == ISN_TFL_CUSTOM && custom_name[0] ? isn_tflite_find_builtin(code, "") : NULL;
}

isonn_status isn_tflite_activation_clamp(int activation, isn_clamp *clamp) {
    static const isn_clamp clamps[] = {[ISN_TFL_ACTIVATION_NONE] = ISN_NO_CLAMP,
                                       [ISN_TFL_ACTIVATION_RELU] = {0, INFINITY},
                                       [ISN_TFL_ACTIVATION_RELU_N1_TO_1] = {-1, 1},
                                       [ISN_TFL_ACTIVATION_RELU6] = {0, 6}};
    ISN_REQUIRE_VALID(activation >= 0 && activation <= ISN_TFL_ACTIVATION_SIGN_BIT,
                      "fused activation %d is unknown", activation);
    ISN_REQUIRE_SUPPORTED(activation <= ISN_TFL_ACTIVATION_RELU6,
                          "the fused activation %s is not supported",
                          activation == ISN_TFL_ACTIVATION_TANH ? "TANH" : "SIGN_BIT");
    *clamp = clamps[activation];
    return ISONN_OK;
}

isonn_status isn_tflite_clamp(const isn_tflite_op *op, int slot, isn_clamp *clamp) {
    return isn_tflite_activation_clamp(isn_flat_int8(op->options, slot, 0), clamp);
}

isonn_status isn_tflite_emit(isn_tflite_op *op, const void *attrs) {
    isn_graph_add_node(op->graph, op->builtin->ir_op, attrs, op->inputs, op->input_count,
                       op->outputs, op->output_count);
    return op->graph->status;
}

isonn_status isn_tflite_import_plain(isn_tflite_op *op) {
    return isn_tflite_emit(op, NULL);
}

isonn_status isn_tflite_store_state(isn_tflite_op *op, size_t index, isn_tensor *value) {
    ISN_TRY(op->graph->status);
    const isn_tflite_value *state = index < op->input_count ? op->input_values[index] : NULL;
    ISN_REQUIRE_VALID(state && state->is_state, "input %zu must be a variable tensor", index);
    const isn_variable_attrs attrs = {state->variable->index};
    isn_graph_add_node(op->graph, ISN_OP_ASSIGN_VARIABLE, &attrs, &value, 1, NULL, 0);
    return op->graph->status;
}

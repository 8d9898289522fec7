#include "formats/tflite/weights.h"
#include "ir/ops/matmul.h"

static isonn_status import_fully_connected(isn_tflite_op *op) {
    ISN_REQUIRE_SUPPORTED(!isn_tflite_flag(op, ISN_TFL_FULLY_CONNECTED_WEIGHTS_FORMAT),
                          "shuffled weights are not supported");
    ISN_REQUIRE_VALID(op->output_count == 1, "has %zu outputs, and needs 1", op->output_count);
    isn_tensor *x = op->inputs[0];
    isn_tensor *weights = op->inputs[1];
    isn_fully_connected_attrs attrs = {
        .keep_rank = isn_tflite_flag(op, ISN_TFL_FULLY_CONNECTED_KEEP_NUM_DIMS)};
    ISN_TRY(isn_tflite_clamp(op, ISN_TFL_FULLY_CONNECTED_ACTIVATION, &attrs.clamp));
    attrs.input_quantization = isn_tflite_dynamic_range(
        op->graph, x, &weights, isn_tflite_flag(op, ISN_TFL_FULLY_CONNECTED_ASYMMETRIC));
    isn_tensor *bias = isn_tflite_bias(op, x, weights, isn_tflite_input(op, 2),
                                       ISN_TFL_FULLY_CONNECTED_QUANTIZED_BIAS_TYPE);
    isn_emit(op->graph, ISN_OP_FULLY_CONNECTED, &attrs, ISN_TENSORS(x, weights, bias),
             op->outputs[0]);
    return ISONN_OK;
}

static isonn_status import_batch_matmul(isn_tflite_op *op) {
    const isn_matmul_attrs attrs = {
        isn_tflite_flag(op, ISN_TFL_BATCH_MATMUL_ADJ_X),
        isn_tflite_flag(op, ISN_TFL_BATCH_MATMUL_ADJ_Y),
        isn_tflite_dynamic_range(op->graph, op->inputs[0], &op->inputs[1],
                                 isn_tflite_flag(op, ISN_TFL_BATCH_MATMUL_ASYMMETRIC))};
    /* An int32 result is the sum itself, whatever scale the file gives it. */
    if (op->outputs[0]->type == ISONN_INT32)
        op->outputs[0]->quant = (isn_quant){0};
    return isn_tflite_emit(op, &attrs);
}

const isn_tflite_builtin isn_tflite_matmul_ops[] = {
    {ISN_TFL_FULLY_CONNECTED, 13, 2, 3, ISN_ANY_COUNT, ISN_TFL_OPTIONS_FULLY_CONNECTED,
     import_fully_connected, ISN_OP_FULLY_CONNECTED,
     "float32 int8 uint8 int16 dynamic-range int4-weights"},
    {ISN_TFL_BATCH_MATMUL, 4, 2, 2, 1, ISN_TFL_OPTIONS_BATCH_MATMUL, import_batch_matmul,
     ISN_OP_MATMUL, "float32 int8 int16 dynamic-range"},
    {0},
};

#include "formats/tflite/operator.h"
#include "ir/ops/normalize.h"

static isonn_status import_softmax(isn_tflite_op *op) {
    const isn_softmax_attrs attrs = {-1, isn_flat_float(op->options, ISN_TFL_SOFTMAX_BETA, 0)};
    return isn_tflite_emit(op, &attrs);
}

static isonn_status import_l2_norm(isn_tflite_op *op) {
    ISN_REQUIRE_SUPPORTED(!isn_tflite_flag(op, ISN_TFL_L2_NORM_ACTIVATION),
                          "a fused activation is not supported");
    return isn_tflite_emit(op, NULL);
}

static isonn_status import_local_response(isn_tflite_op *op) {
    const int32_t radius = isn_tflite_int(op, ISN_TFL_LOCAL_RESPONSE_NORMALIZATION_RADIUS);
    const isn_local_response_attrs attrs = {
        radius, radius, isn_flat_float(op->options, ISN_TFL_LOCAL_RESPONSE_NORMALIZATION_BIAS, 0),
        isn_flat_float(op->options, ISN_TFL_LOCAL_RESPONSE_NORMALIZATION_ALPHA, 0),
        isn_flat_float(op->options, ISN_TFL_LOCAL_RESPONSE_NORMALIZATION_BETA, 0)};
    return isn_tflite_emit(op, &attrs);
}

const isn_tflite_builtin isn_tflite_normalize_ops[] = {
    {ISN_TFL_SOFTMAX, 3, 1, 1, 1, ISN_TFL_OPTIONS_SOFTMAX, import_softmax, ISN_OP_SOFTMAX,
     "float32 int8 uint8 int16"},
    {ISN_TFL_LOG_SOFTMAX, 2, 1, 1, 1, ISN_TFL_NO_OPTIONS, isn_tflite_import_plain,
     ISN_OP_LOG_SOFTMAX, "float32 int8 uint8"},
    {ISN_TFL_L2_NORMALIZATION, 2, 1, 1, 1, ISN_TFL_OPTIONS_L2_NORM, import_l2_norm, ISN_OP_L2_NORM,
     "float32 int8 uint8"},
    {ISN_TFL_LOCAL_RESPONSE_NORMALIZATION, 1, 1, 1, 1, ISN_TFL_OPTIONS_LOCAL_RESPONSE_NORMALIZATION,
     import_local_response, ISN_OP_LOCAL_RESPONSE_NORM, "float32"},
    {0},
};

#include "formats/tflite/stored.h"
#include "ir/ops/reduce.h"

static isonn_status import_reduction(isn_tflite_op *op) {
    const isn_reduce_attrs attrs = {isn_tflite_flag(op, ISN_TFL_REDUCER_KEEP_DIMS)};
    return isn_tflite_emit_numbers(op, &attrs);
}

static isonn_status import_any_or_all(isn_tflite_op *op) {
    ISN_REQUIRE_VALID(op->inputs[0]->type == ISONN_BOOL, "the input must be bool, not %s",
                      isn_type_name(op->inputs[0]->type));
    return import_reduction(op);
}

static isonn_status import_cumsum(isn_tflite_op *op) {
    const isn_cumsum_attrs attrs = {isn_tflite_flag(op, ISN_TFL_CUMSUM_EXCLUSIVE),
                                    isn_tflite_flag(op, ISN_TFL_CUMSUM_REVERSE)};
    return isn_tflite_emit_numbers(op, &attrs);
}

#define REDUCTION(code, version, import, ir_op, types)                                             \
    { code, version, 2, 2, 1, ISN_TFL_OPTIONS_REDUCER, import, ir_op, types }
#define USUAL "float32 int8 uint8 int16 int32 int64"

const isn_tflite_builtin isn_tflite_reduce_ops[] = {
    REDUCTION(ISN_TFL_MEAN, 3, import_reduction, ISN_OP_MEAN, USUAL),
    REDUCTION(ISN_TFL_SUM, 2, import_reduction, ISN_OP_SUM, USUAL),
    REDUCTION(ISN_TFL_REDUCE_PROD, 2, import_reduction, ISN_OP_REDUCE_PRODUCT,
              "float32 int8 int16 int32 int64"),
    REDUCTION(ISN_TFL_REDUCE_MAX, 3, import_reduction, ISN_OP_REDUCE_MAX, USUAL),
    REDUCTION(ISN_TFL_REDUCE_MIN, 3, import_reduction, ISN_OP_REDUCE_MIN, USUAL),
    REDUCTION(ISN_TFL_REDUCE_ANY, 1, import_any_or_all, ISN_OP_REDUCE_MAX, "bool"),
    REDUCTION(ISN_TFL_REDUCE_ALL, 1, import_any_or_all, ISN_OP_REDUCE_MIN, "bool"),
    {ISN_TFL_ARG_MAX, 3, 2, 2, 1, ISN_TFL_NO_OPTIONS, isn_tflite_import_numbers, ISN_OP_ARG_MAX,
     "float32 int8 uint8 int32 bool"},
    {ISN_TFL_ARG_MIN, 3, 2, 2, 1, ISN_TFL_NO_OPTIONS, isn_tflite_import_numbers, ISN_OP_ARG_MIN,
     "float32 int8 uint8 int32 bool"},
    {ISN_TFL_CUMSUM, 1, 2, 2, 1, ISN_TFL_OPTIONS_CUMSUM, import_cumsum, ISN_OP_CUMSUM,
     "float32 int32 int64"},
    {ISN_TFL_TOPK_V2, 3, 2, 2, 2, ISN_TFL_NO_OPTIONS, isn_tflite_import_numbers, ISN_OP_TOP_K,
     USUAL},
    {0},
};

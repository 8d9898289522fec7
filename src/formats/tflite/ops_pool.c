#include "formats/tflite/window.h"
#include "ir/ops/pool.h"

static isonn_status import_pool(isn_tflite_op *op) {
    isn_pool_attrs attrs = {.kernel = {isn_tflite_int(op, ISN_TFL_POOL_2D_FILTER_HEIGHT),
                                       isn_tflite_int(op, ISN_TFL_POOL_2D_FILTER_WIDTH), 1}};
    ISN_TRY(isn_tflite_window_2d(op, op->inputs[0], &attrs.window));
    ISN_TRY(isn_tflite_clamp(op, ISN_TFL_POOL_2D_ACTIVATION, &attrs.clamp));
    return isn_tflite_emit(op, &attrs);
}

const isn_tflite_builtin isn_tflite_pool_ops[] = {
    {ISN_TFL_AVERAGE_POOL_2D, 3, 1, 1, 1, ISN_TFL_OPTIONS_POOL_2D, import_pool, ISN_OP_AVERAGE_POOL,
     "float32 int8 uint8 int16"},
    {ISN_TFL_MAX_POOL_2D, 3, 1, 1, 1, ISN_TFL_OPTIONS_POOL_2D, import_pool, ISN_OP_MAX_POOL,
     "float32 int8 uint8 int16"},
    {ISN_TFL_L2_POOL_2D, 1, 1, 1, 1, ISN_TFL_OPTIONS_POOL_2D, import_pool, ISN_OP_L2_POOL,
     "float32"},
    {0},
};

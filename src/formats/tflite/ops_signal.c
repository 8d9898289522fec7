#include "formats/tflite/operator.h"
#include "ir/compose.h"
#include "ir/ops/signal.h"

/* (x [..., height, width], lengths [2]): the rows are transformed, and then the columns. */
static isonn_status import_rfft2d(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    isn_tensor *height = isn_emit_slice(graph, op->inputs[1], 0, 0, 1, NULL);
    isn_tensor *width = isn_emit_slice(graph, op->inputs[1], 0, 1, INT64_MAX, NULL);
    isn_tensor *x = isn_emit_unsqueeze(graph, op->inputs[0], -1, NULL);
    const isn_dft_attrs rows = {.axis = -2, .one_sided = true}, columns = {.axis = -3};
    x = isn_emit(graph, ISN_OP_DFT, &rows, ISN_TENSORS(x, width), NULL);
    x = isn_emit(graph, ISN_OP_DFT, &columns, ISN_TENSORS(x, height), NULL);
    isn_emit(graph, ISN_OP_BITCAST, NULL, &x, 1, op->outputs[0]);
    return ISONN_OK;
}

const isn_tflite_builtin isn_tflite_signal_ops[] = {
    {ISN_TFL_RFFT2D, 1, 2, 2, 1, ISN_TFL_NO_OPTIONS, import_rfft2d, .types = "float32"},
    {0},
};

#include "formats/tflite/operator.h"
#include "ir/compose.h"

static isonn_status read_option_list(const isn_tflite_op *op, int slot, const char *role,
                                     int64_t values[ISONN_MAX_RANK], size_t *count) {
    const isn_flat_vector list = isn_flat_array(op->options, slot, sizeof(int32_t));
    ISN_REQUIRE(list.count <= ISONN_MAX_RANK, ISONN_ERROR_LIMIT,
                "%s has %zu values, past the limit of %d", role, list.count, ISONN_MAX_RANK);
    for (size_t i = 0; i < list.count; i++)
        values[i] = isn_flat_signed_at(list, i);
    *count = list.count;
    return ISONN_OK;
}

/* Old files keep the shape in the options, where [0] stands for a scalar. */
static isonn_status import_reshape(isn_tflite_op *op) {
    isn_tensor *shape = isn_tflite_input(op, 1);
    if (!shape || !isn_dim_compatible(shape->shape.rank, 1) || !isn_type_is_integer(shape->type)) {
        int64_t dims[ISONN_MAX_RANK];
        size_t rank;
        ISN_TRY(read_option_list(op, ISN_TFL_RESHAPE_NEW_SHAPE, "the shape", dims, &rank));
        shape = isn_emit_integers(op->graph, dims, rank == 1 && dims[0] == 0 ? 0 : rank);
    }
    isn_emit_reshape(op->graph, op->inputs[0], shape, op->outputs[0]);
    return ISONN_OK;
}

static isonn_status import_squeeze(isn_tflite_op *op) {
    int64_t axes[ISONN_MAX_RANK];
    size_t count, distinct = 0;
    ISN_TRY(read_option_list(op, ISN_TFL_SQUEEZE_SQUEEZE_DIMS, "the list of axes", axes, &count));
    const int rank = op->inputs[0]->shape.rank;
    for (size_t i = 0; i < count; i++) {
        const int64_t axis = axes[i] < 0 && axes[i] >= -rank ? axes[i] + rank : axes[i];
        size_t place = 0;
        while (place < distinct && axes[place] != axis)
            place++;
        axes[place] = axis;
        distinct += place == distinct;
    }
    isn_tensor *list = count ? isn_emit_integers(op->graph, axes, distinct) : NULL;
    isn_emit(op->graph, ISN_OP_SQUEEZE, NULL, ISN_TENSORS(op->inputs[0], list), op->outputs[0]);
    return ISONN_OK;
}

static isonn_status import_rank(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    isn_tensor *shape = isn_emit(graph, ISN_OP_SHAPE, NULL, op->inputs, 1, NULL);
    isn_tensor *rank =
        isn_emit(graph, ISN_OP_SHAPE, NULL, &shape, 1, isn_emit_tensor_like(graph, op->outputs[0]));
    isn_emit_squeeze(graph, rank, 0, op->outputs[0]);
    return ISONN_OK;
}

static isonn_status import_broadcast_args(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    isn_tensor *model = isn_emit_scalar(graph, ISONN_BOOL, 0);
    for (size_t i = 0; i < op->input_count; i++)
        model = isn_emit(graph, ISN_OP_BROADCAST, NULL, ISN_TENSORS(model, op->inputs[i]), NULL);
    isn_emit(graph, ISN_OP_SHAPE, NULL, &model, 1, op->outputs[0]);
    return ISONN_OK;
}

const isn_tflite_builtin isn_tflite_reshape_ops[] = {
    {ISN_TFL_RESHAPE, 1, 1, 2, 1, ISN_TFL_OPTIONS_RESHAPE, import_reshape, .types = "any"},
    {ISN_TFL_SQUEEZE, 2, 1, 1, 1, ISN_TFL_OPTIONS_SQUEEZE, import_squeeze, .types = "any"},
    {ISN_TFL_EXPAND_DIMS, 1, 2, 2, 1, ISN_TFL_NO_OPTIONS, isn_tflite_import_plain, ISN_OP_UNSQUEEZE,
     "any"},
    {ISN_TFL_SHAPE, 1, 1, 1, 1, ISN_TFL_OPTIONS_SHAPE, isn_tflite_import_plain, ISN_OP_SHAPE,
     "any"},
    {ISN_TFL_RANK, 1, 1, 1, 1, ISN_TFL_NO_OPTIONS, import_rank, .types = "any"},
    {ISN_TFL_RANGE, 2, 3, 3, 1, ISN_TFL_NO_OPTIONS, isn_tflite_import_plain, ISN_OP_RANGE,
     "float32 int32 int64"},
    {ISN_TFL_BROADCAST_ARGS, 1, 2, 2, 1, ISN_TFL_NO_OPTIONS, import_broadcast_args,
     .types = "int32 int64"},
    {0},
};

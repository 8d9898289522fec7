/* Gathers, scatters, and operators that find positions. */
#include "formats/onnx/operators.h"
#include "ir/ops/index.h"

static isonn_status import_gather(isn_onnx_call *call) {
    isn_gather_attrs attrs = {.wrap_negative = true};
    if (call->variant == ISN_OP_GATHER_ND)
        attrs.batch_axes = isn_onnx_int(call, "batch_dims", 0);
    else
        attrs.axis = isn_onnx_int(call, "axis", 0);
    return isn_onnx_return(
        call, isn_emit(call->graph, (isn_op)call->variant, &attrs, call->inputs, 2, NULL));
}

static isonn_status import_scatter(isn_onnx_call *call) {
    isn_scatter_attrs attrs = {.reduction = isn_onnx_choice(
                                   call, "reduction", "none add mul min max", ISN_SCATTER_REPLACE),
                               .negative = ISN_NEGATIVE_WRAPS};
    if (call->variant == ISN_OP_SCATTER_ELEMENTS)
        attrs.axis = isn_onnx_int(call, "axis", 0);
    return isn_onnx_return(
        call, isn_emit(call->graph, (isn_op)call->variant, &attrs, call->inputs, 3, NULL));
}

static isonn_status import_tensor_scatter(isn_onnx_call *call) {
    const bool wraps = isn_onnx_choice(call, "mode", "linear circular", 0);
    isn_scatter_attrs attrs = {0};
    int axis;
    ISN_TRY(isn_onnx_axis(call, isn_onnx_int(call, "axis", -2), &axis));
    ISN_ONNX_VALID(call, axis > 0, "the sequence axis may not be the batch axis");
    attrs.axis = axis;
    isn_graph *graph = call->graph;
    isn_tensor *cache = call->inputs[0], *update = call->inputs[1];
    const int last = cache->shape.rank - 1;
    isn_tensor *places =
        isn_onnx_column(graph, isn_onnx_positions(graph, update, axis), last - axis);
    if (call->inputs[2])
        places = isn_onnx_add(graph, places, isn_onnx_column(graph, call->inputs[2], last));
    if (wraps)
        places = isn_onnx_binary(graph, ISN_OP_FLOOR_MOD, places, isn_emit_dim(graph, cache, axis));
    places = isn_onnx_binary(graph, ISN_OP_BROADCAST, places, isn_onnx_shape(graph, update));
    return isn_onnx_return(call, isn_emit(graph, ISN_OP_SCATTER_ELEMENTS, &attrs,
                                          ISN_TENSORS(cache, places, update), NULL));
}

static isonn_status import_nonzero(isn_onnx_call *call) {
    isn_graph *graph = call->graph;
    isn_tensor *places = isn_onnx_unary(graph, ISN_OP_NONZERO, call->inputs[0]);
    return isn_onnx_return(call, isn_emit_transpose(graph, places, ISN_PERMUTATION(1, 0), NULL));
}

/* Without an axis, the operator works on its input flattened. */
static isn_tensor *along_optional_axis(isn_onnx_call *call, int32_t *axis) {
    *axis = isn_onnx_int(call, "axis", 0);
    return isn_onnx_attribute_of(call, "axis", ISN_ONNX_INT)
               ? call->inputs[0]
               : isn_onnx_column(call->graph, call->inputs[0], 0);
}

static isonn_status import_compress(isn_onnx_call *call) {
    isn_graph *graph = call->graph;
    int32_t axis;
    isn_tensor *x = along_optional_axis(call, &axis);
    isn_tensor *places = isn_onnx_unary(graph, ISN_OP_NONZERO, call->inputs[1]);
    places = isn_emit_squeeze(graph, places, 1, NULL);
    return isn_onnx_return(call, isn_emit_gather(graph, x, places, axis, NULL));
}

static isonn_status import_unique(isn_onnx_call *call) {
    isn_unique_attrs attrs = {.sorted = isn_onnx_flag(call, "sorted", true)};
    isn_tensor *x = along_optional_axis(call, &attrs.axis);
    isn_tensor **outputs = call->outputs;
    for (size_t i = 0; i < 4; i++)
        outputs[i] = isn_graph_add_tensor(call->graph, ISONN_TYPE_NONE);
    isn_graph_add_node(call->graph, ISN_OP_UNIQUE, &attrs, &x, 1,
                       ISN_TENSORS(outputs[0], outputs[2], outputs[1], outputs[3]));
    return call->graph->status;
}

static isonn_status import_reverse_sequence(isn_onnx_call *call) {
    isn_reverse_sequence_attrs attrs = {.batch_axis = isn_onnx_int(call, "batch_axis", 1)};
    attrs.sequence_axis = isn_onnx_int(call, "time_axis", 0);
    return isn_onnx_return(
        call, isn_emit(call->graph, ISN_OP_REVERSE_SEQUENCE, &attrs, call->inputs, 2, NULL));
}

const isn_onnx_operator isn_onnx_index_operators[] = {
    {"Compress", import_compress, 2, 2},
    {"Gather", import_gather, 2, 2, ISN_OP_GATHER, ISN_ONNX_KEEPS_SCALE},
    {"GatherElements", import_gather, 2, 2, ISN_OP_GATHER_ELEMENTS},
    {"GatherND", import_gather, 2, 2, ISN_OP_GATHER_ND},
    {"NonZero", import_nonzero, 1, 1},
    {"ReverseSequence", import_reverse_sequence, 2, 2},
    {"Scatter", import_scatter, 3, 3, ISN_OP_SCATTER_ELEMENTS},
    {"ScatterElements", import_scatter, 3, 3, ISN_OP_SCATTER_ELEMENTS},
    {"ScatterND", import_scatter, 3, 3, ISN_OP_SCATTER_ND},
    {"TensorScatter", import_tensor_scatter, 2, 3},
    {"Unique", import_unique, 1, 1},
    {0}};

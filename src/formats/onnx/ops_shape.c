/* Operators that measure, reshape, join, cut and pad. */
#include "formats/onnx/operators.h"
#include "ir/ops/reshape.h"

static isonn_status import_identity(isn_onnx_call *call) {
    return isn_onnx_return(call, call->inputs[0]);
}

static isonn_status import_direct(isn_onnx_call *call) {
    return isn_onnx_return(call, isn_emit(call->graph, (isn_op)call->variant, NULL, call->inputs,
                                          call->input_count, NULL));
}

static isonn_status import_shape(isn_onnx_call *call) {
    const isn_onnx_attribute *start = isn_onnx_attribute_of(call, "start", ISN_ONNX_INT);
    const isn_onnx_attribute *end = isn_onnx_attribute_of(call, "end", ISN_ONNX_INT);
    return isn_onnx_return(call,
                           isn_emit_dims(call->graph, call->inputs[0], start ? start->integer : 0,
                                         end ? end->integer : INT64_MAX));
}

static isonn_status import_size(isn_onnx_call *call) {
    isn_tensor *size = isn_onnx_extent(call->graph, call->inputs[0], 0, INT64_MAX);
    return isn_onnx_return(call, isn_onnx_scalar(call->graph, size));
}

static isonn_status import_reshape(isn_onnx_call *call) {
    const isn_reshape_attrs attrs = {.zero_copies = !isn_onnx_flag(call, "allowzero", false)};
    return isn_onnx_return(call,
                           isn_emit(call->graph, ISN_OP_RESHAPE, &attrs, call->inputs, 2, NULL));
}

static isonn_status import_flatten(isn_onnx_call *call) {
    const int32_t axis = isn_onnx_int(call, "axis", 1);
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0];
    const int rank = x->shape.rank;
    ISN_ONNX_VALID(call, rank == ISONN_UNKNOWN || (axis >= -rank && axis <= rank),
                   "axis %" PRId32 " is outside rank %d", axis, rank);
    isn_tensor *columns = isn_onnx_extent(graph, x, axis, INT64_MAX);
    if (columns->data && isn_load_integer(ISONN_INT64, columns->data, 0) > 0)
        return isn_onnx_return(
            call, ISN_ONNX_REGROUP(graph, x, -1, isn_load_integer(ISONN_INT64, columns->data, 0)));
    isn_tensor *shape = ISN_ONNX_JOIN(graph, isn_onnx_extent(graph, x, 0, axis), columns);
    return isn_onnx_return(call, isn_emit_reshape(graph, x, shape, NULL));
}

static isonn_status import_squeeze(isn_onnx_call *call) {
    isn_tensor *axes = isn_onnx_moved_list(call, "axes", 13, 1);
    /* Runtimes agree that an empty list of axes to drop is like none. */
    if (axes && call->variant == ISN_OP_SQUEEZE && axes->shape.rank == 1 && axes->shape.dim[0] == 0)
        axes = NULL;
    return isn_onnx_return(call, isn_emit(call->graph, (isn_op)call->variant, NULL,
                                          ISN_TENSORS(call->inputs[0], axes), NULL));
}

static isonn_status import_transpose(isn_onnx_call *call) {
    const isn_onnx_attribute *order = isn_onnx_list_of(call, "perm", ISN_ONNX_INTS);
    ISN_ONNX_SUPPORTED(call, order->count <= ISONN_MAX_RANK, "rank %zu is past the limit of %d",
                       order->count, ISONN_MAX_RANK);
    isn_transpose_attrs attrs = {.rank = (int32_t)order->count};
    for (size_t i = 0; i < order->count; i++)
        attrs.permutation[i] = isn_saturate_i32(order->integers[i]);
    return isn_onnx_return(call,
                           isn_emit(call->graph, ISN_OP_TRANSPOSE, &attrs, call->inputs, 1, NULL));
}

static isonn_status import_concat(isn_onnx_call *call) {
    isn_onnx_required(call, "axis", ISN_ONNX_INT);
    const isn_join_attrs attrs = {isn_onnx_int(call, "axis", 0)};
    return isn_onnx_return(
        call, isn_emit(call->graph, ISN_OP_CONCAT, &attrs, call->inputs, call->input_count, NULL));
}

static isonn_status import_split(isn_onnx_call *call) {
    const isn_join_attrs attrs = {isn_onnx_int(call, "axis", 0)};
    const int32_t count = isn_onnx_int(call, "num_outputs", (int32_t)call->output_count);
    isn_tensor *sizes = isn_onnx_moved_list(call, "split", 13, 1);
    ISN_ONNX_VALID(call, (size_t)count == call->output_count,
                   "num_outputs is %" PRId32 ", but it has %zu", count, call->output_count);
    if (sizes && sizes->shape.rank == 1 && sizes->shape.dim[0] == 0)
        sizes = NULL;
    for (size_t i = 0; i < call->output_count; i++)
        call->outputs[i] = isn_graph_add_tensor(call->graph, ISONN_TYPE_NONE);
    isn_graph_add_node(call->graph, ISN_OP_SPLIT, &attrs, ISN_TENSORS(call->inputs[0], sizes),
                       call->outputs, call->output_count);
    return call->graph->status;
}

static isonn_status import_slice(isn_onnx_call *call) {
    isn_tensor *starts = isn_onnx_moved_list(call, "starts", 10, 1);
    isn_tensor *ends = isn_onnx_moved_list(call, "ends", 10, 2);
    isn_tensor *axes = isn_onnx_moved_list(call, "axes", 10, 3);
    return isn_onnx_return(
        call, isn_emit(call->graph, ISN_OP_SLICE, NULL,
                       ISN_TENSORS(call->inputs[0], starts, ends, axes, call->inputs[4]), NULL));
}

static isonn_status import_pad(isn_onnx_call *call) {
    static const isn_pad_mode modes[] = {ISN_PAD_CONSTANT, ISN_PAD_REFLECT, ISN_PAD_EDGE,
                                         ISN_PAD_WRAP};
    const isn_pad_attrs attrs = {
        modes[isn_onnx_choice(call, "mode", "constant reflect edge wrap", 0)]};
    isn_tensor *x = call->inputs[0], *value = call->inputs[2];
    isn_tensor *amounts = isn_onnx_moved_list(call, "pads", 11, 1);
    if (call->version < 11)
        value = isn_emit_scalar(call->graph, x->type, isn_onnx_float(call, "value", 0));
    if (value && value->shape.rank == 1 && value->shape.dim[0] == 0)
        value = NULL;
    return isn_onnx_return(call, isn_emit(call->graph, ISN_OP_PAD, &attrs,
                                          ISN_TENSORS(x, amounts, value, call->inputs[3]), NULL));
}

static isonn_status import_center_crop_pad(isn_onnx_call *call) {
    const isn_onnx_attribute *listed = isn_onnx_attribute_of(call, "axes", ISN_ONNX_INTS);
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0], *dims = isn_onnx_shape(graph, x), *axes = NULL;
    if (listed) {
        int64_t resolved[ISONN_MAX_RANK];
        ISN_ONNX_VALID(call, listed->count <= ISONN_MAX_RANK, "has too many axes");
        for (size_t i = 0; i < listed->count; i++) {
            int axis;
            ISN_TRY(isn_onnx_axis(call, listed->integers[i], &axis));
            resolved[i] = axis;
        }
        axes = isn_emit_integers(graph, resolved, listed->count);
        dims = isn_emit_gather(graph, dims, axes, 0, NULL);
    }
    isn_tensor *growth =
        isn_onnx_binary(graph, ISN_OP_SUB, isn_emit_list(graph, call->inputs[1]), dims);
    isn_tensor *before = isn_onnx_with(graph, ISN_OP_DIV, growth, 2);
    isn_tensor *amounts =
        ISN_ONNX_JOIN(graph, before, isn_onnx_binary(graph, ISN_OP_SUB, growth, before));
    return isn_onnx_return(
        call, isn_emit(graph, ISN_OP_PAD, NULL, ISN_TENSORS(x, amounts, NULL, axes), NULL));
}

/* Only a tensor that is plainly there, or plainly not, gets this far. */
static isonn_status import_optional_has_element(isn_onnx_call *call) {
    return isn_onnx_return(call, isn_emit_scalar(call->graph, ISONN_BOOL, call->inputs[0] != NULL));
}

const isn_onnx_operator isn_onnx_shape_operators[] = {
    {"CenterCropPad", import_center_crop_pad, 2, 2},
    {"Concat", import_concat, 1, ISN_ANY_COUNT},
    {"Expand", import_direct, 2, 2, ISN_OP_BROADCAST},
    {"Flatten", import_flatten, 1, 1, .flags = ISN_ONNX_KEEPS_SCALE},
    {"Identity", import_identity, 1, 1, .flags = ISN_ONNX_SEES_SCALES | ISN_ONNX_SEES_SEQUENCES},
    {"OptionalGetElement", import_identity, 1, 1},
    {"OptionalHasElement", import_optional_has_element, 0, 1},
    {"Pad", import_pad, 1, 4},
    {"Reshape", import_reshape, 2, 2, .flags = ISN_ONNX_KEEPS_SCALE},
    {"Shape", import_shape, 1, 1, .flags = ISN_ONNX_SEES_SCALES},
    {"Size", import_size, 1, 1, .flags = ISN_ONNX_SEES_SCALES},
    {"Slice", import_slice, 1, 5, .flags = ISN_ONNX_KEEPS_SCALE},
    {"Split", import_split, 1, 2, .flags = ISN_ONNX_KEEPS_SCALE},
    {"Squeeze", import_squeeze, 1, 2, ISN_OP_SQUEEZE, ISN_ONNX_KEEPS_SCALE},
    {"Tile", import_direct, 2, 2, ISN_OP_TILE},
    {"Transpose", import_transpose, 1, 1, .flags = ISN_ONNX_KEEPS_SCALE},
    {"Unsqueeze", import_squeeze, 1, 2, ISN_OP_UNSQUEEZE, ISN_ONNX_KEEPS_SCALE},
    {0}};

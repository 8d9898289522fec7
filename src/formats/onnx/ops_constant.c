/* Operators that make tensors from attributes and shapes. */
#include "formats/onnx/operators.h"
#include "formats/onnx/tensor.h"

static isonn_status read_value(isn_onnx_call *call, const isn_onnx_attribute *value,
                               isn_tensor **tensor) {
    ISN_TRY(call->graph->status);
    isn_onnx_importer *importer = call->scope->importer;
    isn_graph *graph = call->graph;
    isn_bytes name;
    switch (value->kind) {
    case ISN_ONNX_TENSOR: return isn_onnx_read_tensor(importer, graph, value->bytes, &name, tensor);
    case ISN_ONNX_SPARSE_TENSOR:
        return isn_onnx_read_sparse_tensor(importer, graph, value->bytes, &name, tensor);
    case ISN_ONNX_FLOAT: *tensor = isn_emit_scalar(graph, ISONN_FLOAT32, value->real); break;
    case ISN_ONNX_INT:
        *tensor = isn_emit_constant(graph, ISONN_INT64, (isn_shape){.rank = 0}, &value->integer);
        break;
    case ISN_ONNX_FLOATS:
        *tensor =
            isn_emit_constant(graph, ISONN_FLOAT32, ISN_SHAPE((int64_t)value->count), value->reals);
        break;
    default: *tensor = isn_emit_integers(graph, value->integers, value->count); break;
    }
    return graph->status;
}

static isonn_status import_constant(isn_onnx_call *call) {
    static const struct {
        const char *name;
        isn_onnx_kind kind;
    } forms[] = {{"value", ISN_ONNX_TENSOR},      {"sparse_value", ISN_ONNX_SPARSE_TENSOR},
                 {"value_float", ISN_ONNX_FLOAT}, {"value_floats", ISN_ONNX_FLOATS},
                 {"value_int", ISN_ONNX_INT},     {"value_ints", ISN_ONNX_INTS}};
    for (size_t i = 0; i < ISN_COUNT_OF(forms); i++) {
        const isn_onnx_attribute *value = isn_onnx_attribute_of(call, forms[i].name, forms[i].kind);
        if (value)
            return read_value(call, value, &call->outputs[0]);
    }
    ISN_ONNX_VALID(call, call->node.attribute_count > 0, "has no value");
    return ISONN_OK;
}

static isonn_status import_constant_of_shape(isn_onnx_call *call) {
    const isn_onnx_attribute *stored = isn_onnx_attribute_of(call, "value", ISN_ONNX_TENSOR);
    isn_graph *graph = call->graph;
    isn_tensor *value = isn_emit_scalar(graph, ISONN_FLOAT32, 0);
    if (stored)
        ISN_TRY(read_value(call, stored, &value));
    return isn_onnx_return(
        call, isn_emit_fill(graph, isn_onnx_scalar(graph, value), call->inputs[0], NULL));
}

static isonn_status import_range(isn_onnx_call *call) {
    const isonn_type stash = isn_onnx_type(call, "stash_type", ISONN_FLOAT32);
    const isonn_type type = call->inputs[0]->type;
    isn_graph *graph = call->graph;
    for (size_t i = 0; i < 3 && (type == ISONN_FLOAT16 || type == ISONN_BFLOAT16); i++)
        call->inputs[i] = isn_emit_cast(graph, call->inputs[i], stash);
    isn_tensor *y = isn_emit(graph, ISN_OP_RANGE, NULL, call->inputs, 3, NULL);
    return isn_onnx_return(call, isn_emit_cast(graph, y, type));
}

/* For each place in x's last two axes, its column less its row. */
static isn_tensor *diagonals(isn_graph *graph, isn_tensor *x) {
    isn_tensor *rows = isn_emit_unsqueeze(graph, isn_onnx_positions(graph, x, -2), 1, NULL);
    return isn_onnx_binary(graph, ISN_OP_SUB, isn_onnx_positions(graph, x, -1), rows);
}

static isonn_status import_eye_like(isn_onnx_call *call) {
    isn_tensor *x = call->inputs[0];
    const isonn_type type = isn_onnx_type(call, "dtype", x->type);
    const int32_t diagonal = isn_onnx_int(call, "k", 0);
    ISN_ONNX_VALID(call, isn_dim_compatible(x->shape.rank, 2), "the input must have rank 2");
    isn_graph *graph = call->graph;
    isn_tensor *is_one = isn_onnx_with(graph, ISN_OP_EQUAL, diagonals(graph, x), diagonal);
    return isn_onnx_return(call, isn_emit_cast(graph, is_one, type));
}

static isonn_status import_trilu(isn_onnx_call *call) {
    const isn_op keeps =
        isn_onnx_flag(call, "upper", true) ? ISN_OP_GREATER_EQUAL : ISN_OP_LESS_EQUAL;
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0];
    isn_tensor *diagonal = call->inputs[1] ? isn_onnx_scalar(graph, call->inputs[1])
                                           : isn_emit_scalar(graph, ISONN_INT64, 0);
    isn_tensor *is_kept = isn_onnx_binary(graph, keeps, diagonals(graph, x), diagonal);
    return isn_onnx_return(call, isn_onnx_where(graph, is_kept, x, 0));
}

static isonn_status import_one_hot(isn_onnx_call *call) {
    const int32_t axis = isn_onnx_int(call, "axis", -1);
    int rank;
    ISN_TRY(isn_onnx_rank(call, call->inputs[0], "the indices", &rank));
    isn_graph *graph = call->graph;
    isn_tensor *indices = isn_emit_cast(graph, call->inputs[0], ISONN_INT64);
    isn_tensor *depth = isn_onnx_scalar(graph, isn_emit_cast(graph, call->inputs[1], ISONN_INT64));
    isn_tensor *is_negative = isn_onnx_with(graph, ISN_OP_LESS, indices, 0);
    indices = isn_onnx_add(graph, indices, isn_onnx_where(graph, is_negative, depth, 0));
    isn_tensor *off = isn_onnx_pick(graph, call->inputs[2], 0, 0);
    isn_tensor *on = isn_onnx_pick(graph, call->inputs[2], 0, 1);
    return isn_onnx_return(call, isn_emit_one_hot(graph, indices, depth, on, off, axis, NULL));
}

const isn_onnx_operator isn_onnx_constant_operators[] = {
    {"Constant", import_constant, 0, 0},
    {"ConstantOfShape", import_constant_of_shape, 1, 1},
    {"EyeLike", import_eye_like, 1, 1},
    {"OneHot", import_one_hot, 3, 3},
    {"Range", import_range, 3, 3},
    {"Trilu", import_trilu, 1, 2},
    {0}};

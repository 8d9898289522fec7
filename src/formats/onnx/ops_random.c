/* Random draws. Each node counts its runs in a variable, so that every run draws afresh. */
#include "base/half.h"
#include "formats/onnx/operators.h"
#include "ir/ops/control.h"
#include "ir/ops/random.h"

static isonn_status draw(isn_onnx_call *call, isn_random_attrs attrs, isn_tensor *shape,
                         isn_tensor **values) {
    isn_graph *graph = call->graph;
    ISN_TRY(graph->status);
    size_t index;
    const isn_tensor counter = {.name = "draws", .type = ISONN_INT64};
    ISN_TRY(isn_module_add_variable(graph->module, &counter, &index));
    const isn_variable_attrs variable = {(int32_t)index};
    isn_tensor *count = isn_emit(graph, ISN_OP_READ_VARIABLE, &variable, NULL, 0, NULL);
    *values = isn_emit(graph, ISN_OP_RANDOM, &attrs, ISN_TENSORS(shape, count), NULL);
    count = isn_onnx_with(graph, ISN_OP_ADD, count, 1);
    isn_graph_add_node(graph, ISN_OP_ASSIGN_VARIABLE, &variable, &count, 1, NULL, 0);
    return graph->status;
}

/* A node without a seed takes its place in the model, so that no two draw alike. */
static int32_t read_seed(isn_onnx_call *call) {
    const isn_onnx_attribute *seed = isn_onnx_attribute_of(call, "seed", ISN_ONNX_FLOAT);
    return seed ? (int32_t)isn_float_bits(seed->real) : (int32_t)call->scope->importer->node_count;
}

/* The variant says that the distribution is normal, not uniform. */
static isonn_status import_random(isn_onnx_call *call) {
    const isn_random_attrs attrs = {.seed = read_seed(call), .normal = call->variant};
    const float offset = isn_onnx_float(call, attrs.normal ? "mean" : "low", 0);
    const float spread =
        attrs.normal ? isn_onnx_float(call, "scale", 1) : isn_onnx_float(call, "high", 1) - offset;
    isn_graph *graph = call->graph;
    isn_tensor *like = call->inputs[0], *values;
    const isonn_type type = isn_onnx_type(call, "dtype", like ? like->type : ISONN_FLOAT32);
    const isn_onnx_attribute *dims = like ? NULL : isn_onnx_required(call, "shape", ISN_ONNX_INTS);
    ISN_TRY(draw(call, attrs,
                 like ? isn_onnx_shape(graph, like)
                      : isn_emit_integers(graph, dims->integers, dims->count),
                 &values));
    values = isn_onnx_times(graph, values, spread);
    values = offset != 0 ? isn_onnx_with(graph, ISN_OP_ADD, values, offset) : values;
    return isn_onnx_return(call, isn_emit_cast(graph, values, type));
}

static isonn_status import_bernoulli(isn_onnx_call *call) {
    isn_graph *graph = call->graph;
    isn_tensor *chances = call->inputs[0], *values;
    const isonn_type type = isn_onnx_type(call, "dtype", chances->type);
    const isn_random_attrs attrs = {.seed = read_seed(call)};
    ISN_TRY(draw(call, attrs, isn_onnx_shape(graph, chances), &values));
    chances = isn_emit_cast(graph, chances, ISONN_FLOAT32);
    return isn_onnx_return(
        call, isn_emit_cast(graph, isn_onnx_binary(graph, ISN_OP_LESS, values, chances), type));
}

/* A sample's class is the number of running totals that its draw has passed. */
static isonn_status import_multinomial(isn_onnx_call *call) {
    const isonn_type type = isn_onnx_type(call, "dtype", ISONN_INT32);
    const int32_t samples = isn_onnx_int(call, "sample_size", 1);
    const isn_random_attrs attrs = {.seed = read_seed(call)};
    isn_graph *graph = call->graph;
    isn_tensor *x = isn_emit_cast(graph, call->inputs[0], ISONN_FLOAT32), *values;
    isn_tensor *last = ISN_EMIT_INTEGERS(graph, -1);
    ISN_TRY(
        draw(call, attrs,
             ISN_ONNX_JOIN(graph, isn_emit_dim(graph, x, 0), ISN_EMIT_INTEGERS(graph, samples, 1)),
             &values));
    x = isn_onnx_softmax(graph, ISN_OP_SOFTMAX, isn_emit_unsqueeze(graph, x, 1, NULL), -1);
    isn_tensor *totals = isn_onnx_binary(graph, ISN_OP_CUMSUM, x, last);
    values =
        isn_onnx_multiply(graph, values, isn_emit_slice(graph, totals, 2, -1, INT64_MAX, NULL));
    totals = isn_emit_slice(graph, totals, 2, 0, -1, NULL);
    isn_tensor *passed = isn_onnx_binary(graph, ISN_OP_GREATER_EQUAL, values, totals);
    return isn_onnx_return(
        call, isn_onnx_reduce(graph, ISN_OP_SUM, isn_emit_cast(graph, passed, type), last, false));
}

static isonn_status import_dropout(isn_onnx_call *call) {
    const isn_random_attrs attrs = {.seed = isn_onnx_int(call, "seed", 0)};
    isn_onnx_float(call, "ratio", 0); /* the attribute is of opsets that never train */
    isn_onnx_only(call, "is_test", 1);
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0], *ratio = call->inputs[1], *trains = call->inputs[2], *values;
    ISN_ONNX_VALID(call, !trains || trains->type == ISONN_BOOL, "training_mode must be bool");
    if (!trains || (trains->data && isn_tensor_elements(trains) == 1 &&
                    !isn_load_integer(ISONN_BOOL, trains->data, 0))) {
        if (isn_onnx_wants(call, 1))
            call->outputs[1] = isn_onnx_filled(graph, call->version < 10 ? x->type : ISONN_BOOL, 1,
                                               isn_onnx_shape(graph, x));
        return isn_onnx_return(call, x);
    }
    ISN_TRY(draw(call, attrs, isn_onnx_shape(graph, x), &values));
    ratio = ratio ? isn_emit_cast(graph, ratio, ISONN_FLOAT32)
                  : isn_emit_scalar(graph, ISONN_FLOAT32, 0.5);
    ratio = isn_onnx_where(graph, trains, ratio, 0);
    call->outputs[1] = isn_onnx_binary(graph, ISN_OP_GREATER_EQUAL, values, ratio);
    isn_tensor *share = isn_emit_cast(graph, isn_onnx_from(graph, ISN_OP_SUB, 1, ratio), x->type);
    return isn_onnx_return(call, isn_onnx_where(graph, call->outputs[1],
                                                isn_onnx_binary(graph, ISN_OP_DIV, x, share), 0));
}

const isn_onnx_operator isn_onnx_random_operators[] = {
    {"Bernoulli", import_bernoulli, 1, 1},
    {"Dropout", import_dropout, 1, 3},
    {"Multinomial", import_multinomial, 1, 1},
    {"RandomNormal", import_random, 0, 0, true},
    {"RandomNormalLike", import_random, 1, 1, true},
    {"RandomUniform", import_random, 0, 0, false},
    {"RandomUniformLike", import_random, 1, 1, false},
    {0}};

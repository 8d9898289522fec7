#include "formats/onnx/loop.h"

#include "ir/ops/control.h"

isn_tensor *isn_onnx_add_parameter(isn_graph *graph, const isn_tensor *argument) {
    isn_tensor *parameter = isn_graph_add_tensor(graph, argument->type);
    if (graph->status == ISONN_OK) {
        parameter->name = argument->name;
        parameter->shape = argument->shape;
    }
    isn_graph_add_input(graph, parameter);
    return parameter;
}

void isn_onnx_add_result(isn_graph *graph, isn_tensor *value) {
    value = isn_onnx_plain(graph, value);
    if (!value->producer || value->is_output)
        value = isn_onnx_unary(graph, ISN_OP_IDENTITY, value);
    isn_graph_add_output(graph, value);
}

isn_tensor *isn_onnx_loop_carry(isn_onnx_loop *loop, isn_tensor *initial) {
    initial = isn_onnx_plain(loop->outer, initial);
    isn_graph_fail(loop->body, loop->outer->status);
    isn_onnx_loop_value *values =
        isn_region_grow(&loop->call->region, loop->values, loop->count, sizeof *values);
    if (!values)
        isn_graph_fail(loop->body, ISONN_ERROR_MEMORY);
    isn_tensor *current = isn_onnx_add_parameter(loop->body, initial);
    if (values) {
        values[loop->count++] = (isn_onnx_loop_value){initial, .current = current};
        loop->values = values;
    }
    return current;
}

isonn_status isn_onnx_loop_begin(isn_onnx_loop *loop, isn_onnx_call *call, isn_graph *outer,
                                 isn_tensor *limit, isn_tensor *goes_on) {
    *loop = (isn_onnx_loop){.call = call, .outer = outer};
    ISN_TRY(outer->status);
    ISN_TRY(isn_onnx_add_graph(call->scope->importer, isn_bytes_of("body"), &loop->body));
    limit = isn_onnx_scalar(outer, limit ? limit : ISN_EMIT_INTEGERS(outer, INT64_MAX));
    goes_on = goes_on ? isn_onnx_scalar(outer, goes_on) : isn_emit_scalar(outer, ISONN_BOOL, true);
    loop->step = isn_onnx_loop_carry(loop, isn_emit_scalar(outer, ISONN_INT64, 0));
    isn_onnx_loop_carry(loop, isn_emit_cast(outer, limit, ISONN_INT64));
    isn_onnx_loop_carry(loop, goes_on);
    ISN_TRY(loop->body->status);
    loop->values[ISN_ONNX_LOOP_STEP].next = isn_onnx_with(loop->body, ISN_OP_ADD, loop->step, 1);
    return loop->body->status;
}

isn_tensor *isn_onnx_loop_scan(isn_onnx_loop *loop, isn_tensor *x, int axis, bool backwards) {
    isn_graph *body = loop->body;
    isn_tensor *whole = isn_onnx_loop_carry(loop, x);
    isn_tensor *place = backwards ? isn_onnx_from(body, ISN_OP_SUB, -1, loop->step) : loop->step;
    return isn_emit_gather(body, whole, place, axis, NULL);
}

isonn_status isn_onnx_loop_stack(isn_onnx_loop *loop, isn_tensor *row, const isn_shape *declared) {
    ISN_TRY(loop->body->status);
    const isn_shape *known = row->shape.rank == ISONN_UNKNOWN ? declared : &row->shape;
    isn_shape empty = ISN_SHAPE(0);
    if (known->rank != ISONN_UNKNOWN)
        ISN_TRY(isn_stack_shape(known, 0, &empty));
    for (int axis = 0; axis < known->rank; axis++)
        if (known->dim[axis] == ISONN_UNKNOWN)
            empty.dim[axis + 1] =
                declared->rank == known->rank ? ISN_MAX(declared->dim[axis], 0) : 0;
    isn_onnx_loop_carry(loop, isn_emit_constant(loop->outer, row->type, empty, NULL));
    ISN_TRY(loop->body->status);
    loop->values[loop->count - 1].next = row;
    loop->stack_count++;
    return ISONN_OK;
}

static isonn_status add_condition(const isn_onnx_loop *loop) {
    isn_graph *graph;
    ISN_TRY(isn_onnx_add_graph(loop->call->scope->importer, isn_bytes_of("condition"), &graph));
    for (size_t i = 0; i < loop->count; i++)
        isn_onnx_add_parameter(graph, loop->values[i].current);
    ISN_TRY(graph->status);
    isn_tensor *const *inputs = graph->inputs;
    isn_tensor *is_short = isn_onnx_binary(graph, ISN_OP_LESS, inputs[ISN_ONNX_LOOP_STEP],
                                           inputs[ISN_ONNX_LOOP_LIMIT]);
    isn_graph_add_output(
        graph, isn_onnx_binary(graph, ISN_OP_AND, is_short, inputs[ISN_ONNX_LOOP_GOES_ON]));
    return graph->status;
}

static isonn_status close_body(const isn_onnx_loop *loop) {
    for (size_t i = 0; i < loop->count && loop->body->status == ISONN_OK; i++) {
        const isn_onnx_loop_value *value = &loop->values[i];
        if (!value->next || value->next == value->current) {
            isn_graph_add_output(loop->body, value->current);
            continue;
        }
        ISN_REQUIRE_VALID(value->next->type == value->current->type,
                          "the body turns \"%s\" from %s into %s", value->current->name,
                          isn_type_name(value->current->type), isn_type_name(value->next->type));
        ISN_REQUIRE_SUPPORTED(
            i + loop->stack_count >= loop->count ||
                isn_dim_compatible(value->next->shape.rank, value->current->shape.rank),
            "the body changes the rank of \"%s\"", value->current->name);
        isn_onnx_add_result(loop->body, value->next);
    }
    return loop->body->status;
}

isonn_status isn_onnx_loop_end(isn_onnx_loop *loop) {
    isn_graph *outer = loop->outer;
    const isn_module *module = outer->module;
    ISN_TRY(close_body(loop));
    ISN_TRY(add_condition(loop));
    isn_while_attrs attrs = {.condition_graph = (int32_t)module->graph_count - 1,
                             .stack_count = (int32_t)loop->stack_count};
    for (attrs.body_graph = attrs.condition_graph; module->graphs[attrs.body_graph] != loop->body;)
        attrs.body_graph--;
    isn_tensor **initials = ISN_REGION_NEW(&loop->call->region, isn_tensor *, 2 * loop->count);
    if (!initials)
        return ISONN_ERROR_MEMORY;
    isn_tensor **results = initials + loop->count;
    for (size_t i = 0; i < loop->count; i++) {
        initials[i] = loop->values[i].initial;
        results[i] = loop->values[i].result = isn_graph_add_tensor(outer, initials[i]->type);
    }
    isn_graph_add_node(outer, ISN_OP_WHILE, &attrs, initials, loop->count, results, loop->count);
    return outer->status;
}

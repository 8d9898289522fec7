#include "ir/ops/control.h"

#include "base/error.h"
#include "ir/module.h"
#include "ir/ops/groups.h"

#include <inttypes.h>

enum {
    MAX_CUSTOM_TENSORS = 4096
};

size_t isn_node_callees(const isn_node *node, int32_t callees[2]) {
    if (node->op == ISN_OP_IF) {
        const isn_if_attrs *attrs = node->attrs;
        callees[0] = attrs->then_graph;
        callees[1] = attrs->else_graph;
        return 2;
    }
    if (node->op == ISN_OP_WHILE) {
        const isn_while_attrs *attrs = node->attrs;
        callees[0] = attrs->condition_graph;
        callees[1] = attrs->body_graph;
        return 2;
    }
    return 0;
}

/* Result `index` of a called graph; NULL if the graph has not been built that far. */
static const isn_tensor *callee_result(const isn_node *node, int32_t callee, size_t index) {
    const isn_module *module = node->graph->module;
    if (callee < 0 || (size_t)callee >= module->graph_count)
        return NULL;
    const isn_graph *graph = module->graphs[callee];
    return index < graph->output_count ? graph->outputs[index] : NULL;
}

/* What holds of a shape that may be either of two. */
static isn_shape either_shape(const isn_tensor *a, const isn_tensor *b) {
    if (!a || !b || a->shape.rank != b->shape.rank)
        return isn_shape_unknown(ISONN_UNKNOWN);
    isn_shape shape = a->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dim[axis] != b->shape.dim[axis])
            shape.dim[axis] = ISONN_UNKNOWN;
    return shape;
}

static void default_encoding(isn_tensor *output, const isn_tensor *like) {
    if (output->type != ISONN_TYPE_NONE || !like)
        return;
    output->type = like->type;
    output->quant = like->quant;
}

static isonn_status check_condition(const isn_tensor *condition) {
    const int64_t elements = isn_shape_product(&condition->shape, 0, condition->shape.rank);
    ISN_REQUIRE_VALID(condition->type == ISONN_BOOL && isn_dim_compatible(elements, 1),
                      "the condition must be one bool, not %s %s", isn_type_name(condition->type),
                      isn_shape_text(&condition->shape).text);
    return ISONN_OK;
}

static void if_types(isn_node *node) {
    const isn_if_attrs *attrs = node->attrs;
    for (size_t i = 0; i < node->output_count; i++)
        default_encoding(node->outputs[i], callee_result(node, attrs->then_graph, i));
}

static isonn_status infer_if(isn_node *node) {
    const isn_if_attrs *attrs = node->attrs;
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i]->shape = either_shape(callee_result(node, attrs->then_graph, i),
                                               callee_result(node, attrs->else_graph, i));
    return check_condition(node->inputs[0]);
}

static void while_types(isn_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        default_encoding(node->outputs[i], isn_node_input(node, i));
}

isonn_status isn_stack_shape(const isn_shape *row, int64_t rows, isn_shape *stack) {
    ISN_REQUIRE(row->rank < ISONN_MAX_RANK, ISONN_ERROR_LIMIT,
                "a stack's rank is past the limit of %d", ISONN_MAX_RANK);
    *stack = (isn_shape){row->rank + 1, {rows}};
    for (int axis = 0; axis < row->rank; axis++)
        stack->dim[axis + 1] = row->dim[axis];
    return isn_shape_check(stack);
}

static isonn_status infer_while(isn_node *node) {
    const isn_while_attrs *attrs = node->attrs;
    ISN_REQUIRE_VALID(node->input_count == node->output_count,
                      "takes %zu values, but gives back %zu", node->input_count,
                      node->output_count);
    ISN_REQUIRE_VALID(attrs->stack_count >= 0 && (size_t)attrs->stack_count <= node->input_count,
                      "has %" PRId32 " stacks among %zu values", attrs->stack_count,
                      node->input_count);
    for (size_t i = 0; i < node->output_count; i++) {
        const isn_tensor *next = callee_result(node, attrs->body_graph, i);
        isn_tensor stack = {.shape = isn_shape_unknown(ISONN_UNKNOWN)};
        const bool is_stack = i + (size_t)attrs->stack_count >= node->output_count;
        if (is_stack && next && next->shape.rank != ISONN_UNKNOWN)
            ISN_TRY(isn_stack_shape(&next->shape, ISONN_UNKNOWN, &stack.shape));
        node->outputs[i]->shape = either_shape(node->inputs[i], is_stack ? &stack : next);
    }
    return ISONN_OK;
}

static isonn_status check_types(const char *what, isn_tensor *const *expected,
                                size_t expected_count, isn_tensor *const *actual, size_t count) {
    ISN_REQUIRE_VALID(count == expected_count, "has %zu %ss, where %zu are needed", count, what,
                      expected_count);
    for (size_t i = 0; i < count; i++)
        ISN_REQUIRE_VALID(actual[i]->type == expected[i]->type, "%s %zu is %s, where %s is needed",
                          what, i, isn_type_name(actual[i]->type),
                          isn_type_name(expected[i]->type));
    return ISONN_OK;
}

static isonn_status check_callee(const isn_node *node, const isn_graph *graph, bool is_condition) {
    const size_t skipped = node->op == ISN_OP_IF;
    ISN_TRY(check_types("input", node->inputs + skipped, node->input_count - skipped, graph->inputs,
                        graph->input_count));
    if (!is_condition)
        return check_types("output", node->outputs, node->output_count, graph->outputs,
                           graph->output_count);
    ISN_REQUIRE_VALID(graph->output_count == 1, "has %zu outputs, where one condition is needed",
                      graph->output_count);
    return check_condition(graph->outputs[0]);
}

isonn_status isn_check_call(const isn_node *node) {
    const isn_module *module = node->graph->module;
    int32_t callees[2];
    const size_t count = isn_node_callees(node, callees);
    if (node->op == ISN_OP_WHILE)
        ISN_TRY(check_types("output", node->inputs, node->input_count, node->outputs,
                            node->output_count));
    for (size_t i = 0; i < count; i++) {
        ISN_REQUIRE_VALID(callees[i] >= 0 && (size_t)callees[i] < module->graph_count,
                          "calls graph %" PRId32 ", but the model has %zu", callees[i],
                          module->graph_count);
        const isonn_status status =
            check_callee(node, module->graphs[callees[i]], node->op == ISN_OP_WHILE && i == 0);
        if (status != ISONN_OK)
            return ISN_FAIL_AT(status, "graph %" PRId32, callees[i]);
    }
    return ISONN_OK;
}

static const isn_tensor *variable_of(const isn_node *node) {
    const isn_module *module = node->graph->module;
    const int32_t index = ((const isn_variable_attrs *)node->attrs)->variable;
    return index >= 0 && (size_t)index < module->variable_count ? &module->variables[index] : NULL;
}

static void read_types(isn_node *node) {
    default_encoding(node->outputs[0], variable_of(node));
}

static isonn_status infer_variable(isn_node *node) {
    const isn_tensor *variable = variable_of(node);
    ISN_REQUIRE_VALID(variable, "there is no variable %" PRId32,
                      ((const isn_variable_attrs *)node->attrs)->variable);
    if (node->op == ISN_OP_READ_VARIABLE)
        node->outputs[0]->shape = variable->shape;
    const isn_tensor *value = node->output_count ? node->outputs[0] : node->inputs[0];
    ISN_REQUIRE_VALID(value->type == variable->type &&
                          isn_shape_compatible(&value->shape, &variable->shape),
                      "variable \"%s\" is %s %s, but the value is %s %s", variable->name,
                      isn_type_name(variable->type), isn_shape_text(&variable->shape).text,
                      isn_type_name(value->type), isn_shape_text(&value->shape).text);
    return ISONN_OK;
}

static isonn_status infer_custom(isn_node *node) {
    const isn_module *module = node->graph->module;
    const int32_t index = ((const isn_custom_attrs *)node->attrs)->index;
    ISN_REQUIRE_VALID(index >= 0 && (size_t)index < module->custom_count,
                      "there is no custom operator %" PRId32, index);
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i]->declared_shape)
            node->outputs[i]->shape = *node->outputs[i]->declared_shape;
    return module->customs[index].infer ? module->customs[index].infer(node) : ISONN_OK;
}

static const isn_attr_layout if_layout = {
    sizeof(isn_if_attrs), &(const isn_if_attrs){0},
    (const isn_attr_field[]){
        ISN_INT_FIELD(isn_if_attrs, then_graph), ISN_INT_FIELD(isn_if_attrs, else_graph), {0}}};

static const isn_attr_layout while_layout = {
    sizeof(isn_while_attrs), &(const isn_while_attrs){0},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_while_attrs, condition_graph),
                             ISN_INT_FIELD(isn_while_attrs, body_graph),
                             ISN_INT_FIELD(isn_while_attrs, stack_count),
                             {0}}};

static const isn_attr_layout variable_layout = {
    sizeof(isn_variable_attrs), &(const isn_variable_attrs){0},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_variable_attrs, variable), {0}}};

static const isn_attr_layout custom_layout = {
    sizeof(isn_custom_attrs), &(const isn_custom_attrs){0},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_custom_attrs, index), {0}}};

#define FLAGS (ISN_OP_HAS_EFFECTS | ISN_OP_INFERS_ANY_RANK)

const isn_op_def isn_control_ops[] = {
    {ISN_OP_IF, "IF", 1, ISN_ANY_COUNT, 0, ISN_ANY_COUNT, &if_layout, infer_if, FLAGS, 0, if_types},
    {ISN_OP_WHILE, "WHILE", 0, ISN_ANY_COUNT, 0, ISN_ANY_COUNT, &while_layout, infer_while, FLAGS,
     0, while_types},
    {ISN_OP_READ_VARIABLE, "READ_VARIABLE", 0, 0, 1, 1, &variable_layout, infer_variable, FLAGS, 0,
     read_types},
    {ISN_OP_ASSIGN_VARIABLE, "ASSIGN_VARIABLE", 1, 1, 0, 0, &variable_layout, infer_variable,
     FLAGS},
    {ISN_OP_CUSTOM, "CUSTOM", 0, MAX_CUSTOM_TENSORS, 0, MAX_CUSTOM_TENSORS, &custom_layout,
     infer_custom, FLAGS},
    {0},
};

/* Calls of subgraphs, and variables. Handles on variables are resolved here, and never reach the
 * IR: so a subgraph is imported anew for each call, with the handles that the call brings. */
#include "formats/tflite/model.h"

#include "ir/ops/control.h"

#include <inttypes.h>
#include <string.h>

static isonn_status enter_callee(isn_tflite_op *op, int32_t subgraph, isn_graph *graph,
                                 size_t input_count, size_t output_count, isn_tflite_scope *scope) {
    ISN_TRY(isn_tflite_enter(op->scope->model, subgraph, graph, scope));
    ISN_REQUIRE_VALID(scope->inputs.count == input_count && scope->outputs.count == output_count,
                      "subgraph %" PRId32 " has %zu inputs and %zu outputs, not %zu and %zu",
                      subgraph, scope->inputs.count, scope->outputs.count, input_count,
                      output_count);
    return ISONN_OK;
}

static isn_tflite_value argument(const isn_tflite_op *op, size_t index) {
    isn_tensor *tensor = op->inputs[index];
    return (isn_tflite_value){tensor, tensor ? NULL : op->input_values[index]->variable};
}

/* A called graph takes its dimensions from each call. Files write an unknown rank as 0. */
static isonn_status add_parameter(isn_tflite_scope *scope, size_t position,
                                  isn_tflite_value value) {
    if (!value.tensor)
        return isn_tflite_bind_input(scope, position, value);
    ISN_TRY(isn_tflite_add_input(scope, position));
    isn_tensor *parameter = scope->graph->inputs[scope->graph->input_count - 1];
    const int declared = parameter->shape.rank;
    const int given = value.tensor->shape.rank;
    const bool keeps_declared = declared == given || given == ISONN_UNKNOWN;
    parameter->shape = isn_shape_unknown(declared == 0    ? given
                                         : keeps_declared ? declared
                                                          : ISONN_UNKNOWN);
    return ISONN_OK;
}

/* Notes that the operator's output `index` is the handle `result`. */
static isonn_status pass_handle(isn_tflite_op *op, size_t index, isn_tflite_value result) {
    isn_tflite_value *output = &op->output_values[index];
    ISN_REQUIRE_VALID(!op->outputs[index] && !result.tensor,
                      "output %zu is a resource on only one side of the call", index);
    ISN_REQUIRE_SUPPORTED(!output->variable || output->variable == result.variable,
                          "output %zu may be either of two resources", index);
    output->variable = result.variable;
    return ISONN_OK;
}

/* Imports the subgraph in `slot` as a new graph, which takes the inputs from `first` on. */
static isonn_status import_callee(isn_tflite_op *op, int slot, size_t first, bool is_condition,
                                  int32_t *index) {
    isn_module *module = op->graph->module;
    isn_graph *graph;
    isn_tflite_scope scope;
    ISN_TRY(isn_module_add_graph(module, &graph));
    *index = (int32_t)module->graph_count - 1;
    ISN_TRY(enter_callee(op, isn_tflite_int(op, slot), graph, op->input_count - first,
                         is_condition ? 1 : op->output_count, &scope));
    for (size_t i = 0; i < scope.inputs.count; i++)
        ISN_TRY(add_parameter(&scope, i, argument(op, first + i)));
    ISN_TRY(isn_tflite_add_operators(&scope));
    for (size_t i = 0; i < scope.outputs.count; i++) {
        isn_tflite_value result;
        ISN_TRY(isn_tflite_output(&scope, i, &result));
        ISN_REQUIRE_VALID(result.tensor || !is_condition, "the condition is a resource");
        if (is_condition || (result.tensor && op->outputs[i]))
            isn_graph_add_output(graph, result.tensor);
        else
            ISN_TRY(pass_handle(op, i, result));
    }
    return graph->status;
}

/* The tensors of a list, without its handles. NULL when memory runs out. */
static isn_tensor **tensors_among(isn_tflite_op *op, isn_tensor **list, size_t length,
                                  size_t *count) {
    isn_tensor **tensors = ISN_REGION_NEW(op->scope->model->scratch, isn_tensor *, length);
    *count = 0;
    for (size_t i = 0; tensors && i < length; i++)
        if (list[i])
            tensors[(*count)++] = list[i];
    return tensors;
}

static isonn_status emit_call(isn_tflite_op *op, const void *attrs) {
    size_t input_count;
    size_t output_count;
    isn_tensor **inputs = tensors_among(op, op->inputs, op->input_count, &input_count);
    isn_tensor **outputs = tensors_among(op, op->outputs, op->output_count, &output_count);
    if (!inputs || !outputs)
        return ISONN_ERROR_MEMORY;
    const isn_node *node = isn_graph_add_node(op->graph, op->builtin->ir_op, attrs, inputs,
                                              input_count, outputs, output_count);
    return node ? isn_check_call(node) : op->graph->status;
}

static isonn_status import_if(isn_tflite_op *op) {
    isn_if_attrs attrs;
    ISN_REQUIRE_VALID(op->inputs[0], "the condition is a resource");
    ISN_TRY(import_callee(op, ISN_TFL_IF_THEN_SUBGRAPH_INDEX, 1, false, &attrs.then_graph));
    ISN_TRY(import_callee(op, ISN_TFL_IF_ELSE_SUBGRAPH_INDEX, 1, false, &attrs.else_graph));
    return emit_call(op, &attrs);
}

static isonn_status import_while(isn_tflite_op *op) {
    ISN_REQUIRE_VALID(op->input_count == op->output_count, "takes %zu values, but gives back %zu",
                      op->input_count, op->output_count);
    for (size_t i = 0; i < op->input_count; i++)
        if (!op->inputs[i] || !op->outputs[i])
            ISN_TRY(pass_handle(op, i, argument(op, i)));
    isn_while_attrs attrs = {0};
    ISN_TRY(import_callee(op, ISN_TFL_WHILE_COND_SUBGRAPH_INDEX, 0, true, &attrs.condition_graph));
    ISN_TRY(import_callee(op, ISN_TFL_WHILE_BODY_SUBGRAPH_INDEX, 0, false, &attrs.body_graph));
    return emit_call(op, &attrs);
}

/* Its decomposition takes its place. */
static isonn_status import_composite(isn_tflite_op *op) {
    isn_tflite_scope scope;
    ISN_TRY(enter_callee(op, isn_tflite_int(op, ISN_TFL_COMPOSITE_DECOMPOSITION_SUBGRAPH_INDEX),
                         op->graph, op->input_count, op->output_count, &scope));
    for (size_t i = 0; i < op->input_count; i++)
        ISN_TRY(isn_tflite_bind_input(&scope, i, argument(op, i)));
    ISN_TRY(isn_tflite_add_operators(&scope));
    for (size_t i = 0; i < op->output_count; i++) {
        isn_tflite_value result;
        ISN_TRY(isn_tflite_output(&scope, i, &result));
        if (result.tensor && op->outputs[i])
            isn_emit(op->graph, ISN_OP_IDENTITY, NULL, ISN_TENSORS(result.tensor), op->outputs[i]);
        else
            ISN_TRY(pass_handle(op, i, result));
    }
    return ISONN_OK;
}

/* The module's init graph runs every such subgraph, once. */
static isonn_status import_call_once(isn_tflite_op *op) {
    isn_module *module = op->graph->module;
    if (module->init_graph == ISN_NO_GRAPH) {
        isn_graph *graph;
        ISN_TRY(isn_module_add_graph(module, &graph));
        module->init_graph = module->graph_count - 1;
    }
    isn_tflite_scope scope;
    ISN_TRY(enter_callee(op, isn_tflite_int(op, ISN_TFL_CALL_ONCE_INIT_SUBGRAPH_INDEX),
                         module->graphs[module->init_graph], 0, 0, &scope));
    if (scope.model->is_initializer[scope.index])
        return ISONN_OK;
    scope.model->is_initializer[scope.index] = true;
    return isn_tflite_add_operators(&scope);
}

static isonn_status import_var_handle(isn_tflite_op *op) {
    isn_tflite_model *model = op->scope->model;
    const char *container = isn_tflite_string(model, op->options, ISN_TFL_VAR_HANDLE_CONTAINER);
    const char *name = isn_tflite_string(model, op->options, ISN_TFL_VAR_HANDLE_SHARED_NAME);
    if (!container || !name)
        return ISONN_ERROR_MEMORY;
    isn_tflite_variable **link = &model->variables;
    for (; *link; link = &(*link)->next, model->work++)
        if (strcmp((*link)->name, name) == 0 && strcmp((*link)->container, container) == 0)
            break;
    if (!*link) {
        *link = ISN_REGION_NEW(model->scratch, isn_tflite_variable, 1);
        if (!*link)
            return ISONN_ERROR_MEMORY;
        **link = (isn_tflite_variable){container, name};
    }
    /* Old files call a handle an int32. */
    op->outputs[0] = NULL;
    op->output_values[0].variable = *link;
    return ISONN_OK;
}

static isonn_status import_variable_access(isn_tflite_op *op) {
    const bool is_read = op->builtin->code == ISN_TFL_READ_VARIABLE;
    isn_tflite_variable *variable = argument(op, 0).variable;
    isn_tensor *value = is_read ? op->outputs[0] : op->inputs[1];
    ISN_REQUIRE_SUPPORTED(variable && value, "needs a handle from VAR_HANDLE, and a tensor");
    ISN_TRY(isn_tflite_define_variable(op->graph->module, variable, value));
    const isn_variable_attrs attrs = {variable->index};
    isn_graph_add_node(op->graph, op->builtin->ir_op, &attrs, &value, !is_read, &value, is_read);
    return ISONN_OK;
}

/* An operator that a program may supply. */
static isonn_status import_custom(isn_tflite_op *op) {
    const isn_custom custom = {op->graph->origin.op_name, op->custom_options.data,
                               op->custom_options.count};
    size_t index;
    ISN_TRY(isn_module_add_custom(op->graph->module, &custom, &index));
    return isn_tflite_emit(op, &(isn_custom_attrs){(int32_t)index});
}

const isn_tflite_builtin isn_tflite_control_ops[] = {
    {ISN_TFL_IF, 1, 1, ISN_ANY_COUNT, ISN_ANY_COUNT, ISN_TFL_OPTIONS_IF, import_if, ISN_OP_IF,
     "any"},
    {ISN_TFL_WHILE, 1, 0, ISN_ANY_COUNT, ISN_ANY_COUNT, ISN_TFL_OPTIONS_WHILE, import_while,
     ISN_OP_WHILE, "any"},
    {ISN_TFL_STABLEHLO_COMPOSITE, 1, 0, ISN_ANY_COUNT, ISN_ANY_COUNT, ISN_TFL_OPTIONS_COMPOSITE,
     import_composite, .types = "any"},
    {ISN_TFL_CALL_ONCE, 1, 0, 0, 0, ISN_TFL_OPTIONS_CALL_ONCE, import_call_once, .types = "any"},
    {ISN_TFL_VAR_HANDLE, 1, 0, 0, 1, ISN_TFL_OPTIONS_VAR_HANDLE, import_var_handle, .types = "any"},
    {ISN_TFL_READ_VARIABLE, 1, 1, 1, 1, ISN_TFL_NO_OPTIONS, import_variable_access,
     ISN_OP_READ_VARIABLE, "any"},
    {ISN_TFL_ASSIGN_VARIABLE, 1, 2, 2, 0, ISN_TFL_NO_OPTIONS, import_variable_access,
     ISN_OP_ASSIGN_VARIABLE, "any"},
    {ISN_TFL_DENSIFY, 1, 1, 1, 1, ISN_TFL_NO_OPTIONS, isn_tflite_import_plain, ISN_OP_IDENTITY,
     "float32 float16 int8"},
    /* The row without a name takes every custom operator that has none of its own. */
    {ISN_TFL_CUSTOM, INT32_MAX, 0, ISN_ANY_COUNT - 1, ISN_ANY_COUNT, ISN_TFL_NO_OPTIONS,
     import_custom, ISN_OP_CUSTOM, "any", ""},
    {0},
};

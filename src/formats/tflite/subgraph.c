#include "formats/tflite/model.h"

#include "base/checked.h"
#include "base/limits.h"

#include <inttypes.h>
#include <string.h>

enum {
    ABSENT_TENSOR = -1,
    BYTE_VALUES = 256,
    /* What each counts for in the model's work, which then bounds the time in all graphs. */
    OPERATOR_WORK = 24,
    PROBLEM_WORK = 256,
    CIRCLE_CHANNELS_FIRST = 1,
    CIRCLE_SUBGRAPH_DATA_FORMAT = 5
};

isonn_status isn_tflite_enter(isn_tflite_model *model, int64_t subgraph, isn_graph *graph,
                              isn_tflite_scope *scope) {
    ISN_REQUIRE_VALID((uint64_t)subgraph < model->subgraphs.count,
                      "subgraph %" PRId64 " is not among the file's %zu", subgraph,
                      model->subgraphs.count);
    const isn_flat_table table = isn_flat_table_at(model->subgraphs, (size_t)subgraph);
    *scope = (isn_tflite_scope){
        .model = model,
        .graph = graph,
        .index = (size_t)subgraph,
        .table = table,
        .tensors = isn_flat_tables(table, ISN_TFL_SUBGRAPH_TENSORS),
        .inputs = isn_flat_array(table, ISN_TFL_SUBGRAPH_INPUTS, sizeof(int32_t)),
        .outputs = isn_flat_array(table, ISN_TFL_SUBGRAPH_OUTPUTS, sizeof(int32_t))};
    ISN_TRY(isn_tflite_check_file(model, scope->tensors.count + 1));
    ISN_REQUIRE(scope->tensors.count <= ISN_MAX_TENSORS, ISONN_ERROR_LIMIT,
                "the graph is past the limit of %d tensors", ISN_MAX_TENSORS);
    ISN_REQUIRE_SUPPORTED(!model->is_circle || isn_flat_int8(table, CIRCLE_SUBGRAPH_DATA_FORMAT,
                                                             0) != CIRCLE_CHANNELS_FIRST,
                          "circle's CHANNELS_FIRST data format is not supported");
    scope->values = ISN_REGION_NEW(model->scratch, isn_tflite_value, scope->tensors.count);
    return scope->values ? ISONN_OK : ISONN_ERROR_MEMORY;
}

static isonn_status bind(isn_tflite_scope *scope, int64_t index, isn_tflite_value value) {
    ISN_REQUIRE_VALID((uint64_t)index < scope->tensors.count,
                      "tensor %" PRId64 " is not among the graph's %zu", index,
                      scope->tensors.count);
    scope->values[index] = value;
    return ISONN_OK;
}

isonn_status isn_tflite_bind_input(isn_tflite_scope *scope, size_t position,
                                   isn_tflite_value value) {
    return bind(scope, isn_flat_signed_at(scope->inputs, position), value);
}

isonn_status isn_tflite_add_input(isn_tflite_scope *scope, size_t position) {
    isn_tensor *tensor;
    ISN_TRY(isn_tflite_declare(scope, isn_flat_signed_at(scope->inputs, position), &tensor));
    isn_graph_add_input(scope->graph, tensor);
    ISN_TRY(scope->graph->status);
    ISN_TRY(isn_tensor_check(tensor));
    return isn_tflite_bind_input(scope, position, (isn_tflite_value){.tensor = tensor});
}

isonn_status isn_tflite_output(isn_tflite_scope *scope, size_t position, isn_tflite_value *value) {
    isn_tflite_value *found;
    isn_tensor *tensor;
    const isonn_status status =
        isn_tflite_read(scope, isn_flat_signed_at(scope->outputs, position), &found, &tensor);
    if (status != ISONN_OK)
        return ISN_FAIL_AT(status, "output %zu", position);
    *value = (isn_tflite_value){.tensor = tensor, .variable = tensor ? NULL : found->variable};
    return ISONN_OK;
}

/* A code lies in a byte, an int or both. circle's own are negative, or in old files unsigned. */
static int32_t code_of(const isn_tflite_model *model, isn_flat_table opcode) {
    const int32_t narrow = isn_flat_int8(opcode, ISN_TFL_OPCODE_DEPRECATED_BUILTIN_CODE, 0);
    const int32_t wide = isn_flat_int32(opcode, ISN_TFL_OPCODE_BUILTIN_CODE, 0);
    if (model->is_circle && (narrow < 0 || wide < 0))
        return wide < 0 ? wide : narrow;
    if (model->is_circle && wide >= BYTE_VALUES + ISN_TFL_ROPE && wide < BYTE_VALUES)
        return wide - BYTE_VALUES;
    return narrow < 0 ? narrow : ISN_MAX(narrow, wide);
}

/* Finds the operator's row, and its name for messages. */
static isonn_status identify(isn_tflite_op *op, isn_flat_table table) {
    isn_tflite_model *model = op->scope->model;
    const uint32_t index = (uint32_t)isn_flat_int32(table, ISN_TFL_OPERATOR_OPCODE_INDEX, 0);
    ISN_REQUIRE_VALID(index < model->opcodes.count,
                      "operator code %" PRIu32 " is not among the file's %zu", index,
                      model->opcodes.count);
    const isn_flat_table opcode = isn_flat_table_at(model->opcodes, index);
    const int32_t code = code_of(model, opcode);
    const char *name = isn_tflite_builtin_name(code);
    ISN_REQUIRE_SUPPORTED(name && (code >= 0 || model->is_circle),
                          "builtin operator %" PRId32 " is unknown", code);
    if (code == ISN_TFL_CUSTOM)
        name = isn_tflite_string(model, opcode, ISN_TFL_OPCODE_CUSTOM_CODE);
    if (!name)
        return ISONN_ERROR_MEMORY;
    op->graph->origin.op_name = name;
    op->version = isn_flat_int32(opcode, ISN_TFL_OPCODE_VERSION, 1);
    op->builtin = isn_tflite_find_builtin(code, name);
    ISN_REQUIRE_SUPPORTED(op->builtin, "this operator is not supported");
    ISN_REQUIRE_SUPPORTED(op->version <= op->builtin->max_version,
                          "version %" PRId32 " is not supported, only versions up to %" PRId32,
                          op->version, op->builtin->max_version);
    return ISONN_OK;
}

static isonn_status read_options(isn_tflite_op *op, isn_flat_table table) {
    const int wanted = (int)op->builtin->options;
    const bool is_second = wanted > ISN_TFL_SECOND_UNION;
    const int tag_slot =
        is_second ? ISN_TFL_OPERATOR_BUILTIN_OPTIONS_2_TAG : ISN_TFL_OPERATOR_BUILTIN_OPTIONS_TAG;
    op->options = (isn_flat_table){.buffer = table.buffer};
    if (wanted && (uint8_t)isn_flat_int8(table, tag_slot, 0) == (uint8_t)wanted)
        op->options = isn_flat_child(table, tag_slot + 1);
    return isn_tflite_bytes(op->scope->model, table, ISN_TFL_OPERATOR_CUSTOM_OPTIONS,
                            ISN_TFL_OPERATOR_LARGE_CUSTOM_OPTIONS_OFFSET,
                            ISN_TFL_OPERATOR_LARGE_CUSTOM_OPTIONS_SIZE, &op->custom_options);
}

static bool takes_handles(const isn_tflite_op *op) {
    const isn_tflite_code code = op->builtin->code;
    return code == ISN_TFL_IF || code == ISN_TFL_WHILE || code == ISN_TFL_STABLEHLO_COMPOSITE ||
           code == ISN_TFL_VAR_HANDLE || code == ISN_TFL_READ_VARIABLE ||
           code == ISN_TFL_ASSIGN_VARIABLE;
}

static isonn_status read_inputs(isn_tflite_op *op, isn_flat_vector indices) {
    const isn_tflite_builtin *builtin = op->builtin;
    size_t count = indices.count;
    while (count > builtin->max_inputs && isn_flat_signed_at(indices, count - 1) == ABSENT_TENSOR)
        count--;
    ISN_REQUIRE_VALID(count >= builtin->min_inputs, "has %zu inputs, and needs at least %zu", count,
                      builtin->min_inputs);
    ISN_REQUIRE_VALID(count <= builtin->max_inputs, "has %zu inputs, and takes at most %zu", count,
                      builtin->max_inputs);
    op->input_count = count;
    op->inputs = ISN_REGION_NEW(op->scope->model->scratch, isn_tensor *, count);
    op->input_values = ISN_REGION_NEW(op->scope->model->scratch, isn_tflite_value *, count);
    if (!op->inputs || !op->input_values)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const int64_t index = isn_flat_signed_at(indices, i);
        const bool is_optional = i >= builtin->min_inputs && builtin->max_inputs != ISN_ANY_COUNT;
        ISN_REQUIRE_VALID(index != ABSENT_TENSOR || is_optional, "input %zu is missing", i);
        if (index == ABSENT_TENSOR)
            continue;
        ISN_TRY(isn_tflite_read(op->scope, index, &op->input_values[i], &op->inputs[i]));
        ISN_REQUIRE_VALID(op->inputs[i] || takes_handles(op), "input %zu is a resource", i);
    }
    return ISONN_OK;
}

/* A handle stays NULL. */
static isonn_status declare_all(isn_tflite_op *op, isn_flat_vector indices, isn_tensor ***tensors,
                                size_t *count) {
    *count = indices.count;
    *tensors = ISN_REGION_NEW(op->scope->model->scratch, isn_tensor *, indices.count);
    if (!*tensors)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < indices.count; i++) {
        const int64_t index = isn_flat_signed_at(indices, i);
        if (!takes_handles(op) || !isn_tflite_is_handle(op->scope, index))
            ISN_TRY(isn_tflite_declare(op->scope, index, &(*tensors)[i]));
    }
    return ISONN_OK;
}

static isonn_status bind_outputs(isn_tflite_op *op, isn_flat_vector indices) {
    for (size_t i = 0; i < op->output_count; i++) {
        isn_tflite_value *value = &op->output_values[i];
        value->tensor = op->outputs[i];
        ISN_REQUIRE_VALID(value->tensor ? value->tensor->producer != NULL : value->variable != NULL,
                          "does not write its output %zu", i);
        ISN_TRY(bind(op->scope, isn_flat_signed_at(indices, i), *value));
    }
    return ISONN_OK;
}

static isonn_status import_operator(isn_tflite_scope *scope, isn_flat_table table,
                                    isn_flat_vector outputs) {
    const isn_flat_vector inputs = isn_flat_array(table, ISN_TFL_OPERATOR_INPUTS, sizeof(int32_t));
    const isn_flat_vector intermediates =
        isn_flat_array(table, ISN_TFL_OPERATOR_INTERMEDIATES, sizeof(int32_t));
    ISN_TRY(isn_tflite_check_file(scope->model, inputs.count + outputs.count + intermediates.count +
                                                    OPERATOR_WORK));
    isn_tflite_op op = {.scope = scope, .graph = scope->graph};
    ISN_TRY(identify(&op, table));
    ISN_TRY(read_options(&op, table));
    ISN_TRY(read_inputs(&op, inputs));
    const size_t wanted = op.builtin->output_count;
    ISN_REQUIRE_VALID(outputs.count == wanted || wanted == ISN_ANY_COUNT,
                      "has %zu outputs, and needs %zu", outputs.count, wanted);
    ISN_TRY(declare_all(&op, outputs, &op.outputs, &op.output_count));
    ISN_TRY(declare_all(&op, intermediates, &op.intermediates, &op.intermediate_count));
    op.output_values = ISN_REGION_NEW(scope->model->scratch, isn_tflite_value, outputs.count);
    if (!op.output_values)
        return ISONN_ERROR_MEMORY;
    const isonn_status status = op.builtin->import(&op);
    ISN_TRY(isn_graph_fail(op.graph, status));
    return bind_outputs(&op, outputs);
}

/* Lets later nodes be checked, by passing off a failed node's outputs as given from outside. */
static isonn_status stand_in_for(isn_tflite_scope *scope, isn_flat_vector outputs) {
    scope->graph->status = ISONN_OK;
    for (size_t i = 0; i < outputs.count; i++) {
        const int64_t index = isn_flat_signed_at(outputs, i);
        isn_tensor *tensor;
        const isonn_status status = isn_tflite_declare(scope, index, &tensor);
        if (status == ISONN_ERROR_MEMORY || status == ISONN_ERROR_LIMIT)
            return status;
        if (status != ISONN_OK || isn_tensor_check(tensor) != ISONN_OK)
            continue;
        /* Files write a shape that they do not know as that of a scalar. */
        if (tensor->shape.rank == 0)
            tensor->shape = isn_shape_unknown(ISONN_UNKNOWN);
        tensor->is_input = true;
        scope->values[index] = (isn_tflite_value){.tensor = tensor};
    }
    return ISONN_OK;
}

/* An operator goes by the name of its first output. */
static const char *operator_name(isn_tflite_scope *scope, isn_flat_vector outputs) {
    const uint64_t index = outputs.count ? isn_flat_unsigned_at(outputs, 0) : UINT64_MAX;
    if (index >= scope->tensors.count)
        return "";
    return isn_tflite_string(scope->model, isn_flat_table_at(scope->tensors, (size_t)index),
                             ISN_TFL_TENSOR_NAME);
}

static isonn_status add_operator(isn_tflite_scope *scope, isn_flat_table table, size_t index) {
    const isn_flat_vector outputs =
        isn_flat_array(table, ISN_TFL_OPERATOR_OUTPUTS, sizeof(int32_t));
    const char *name = operator_name(scope, outputs);
    if (!name)
        return ISONN_ERROR_MEMORY;
    scope->graph->origin = (isn_origin){"unknown", name[0] ? name : NULL, index};
    const isonn_status status = import_operator(scope, table, outputs);
    if (status == ISONN_ERROR_MEMORY)
        return status;
    ISN_TRY(isn_tflite_check_file(scope->model, status == ISONN_OK ? 0 : PROBLEM_WORK));
    if (status == ISONN_OK)
        return status;
    /* A limit that an inner graph passed has its place already. */
    if (status == ISONN_ERROR_LIMIT && scope->model->depth > 1)
        return status;
    isn_fail_at_origin(status, &scope->graph->origin);
    if (scope->index > 0)
        isn_error_add_place("subgraph %zu", scope->index);
    if (scope->model->label)
        isn_error_add_place("%s", scope->model->label);
    ISN_TRY(isn_module_add_problem(scope->model->module, status));
    return stand_in_for(scope, outputs);
}

isonn_status isn_tflite_add_operators(isn_tflite_scope *scope) {
    ISN_REQUIRE(scope->model->depth < ISN_MAX_NESTING, ISONN_ERROR_LIMIT,
                "subgraphs call each other past the limit of %d levels", ISN_MAX_NESTING);
    const isn_flat_vector operators = isn_flat_tables(scope->table, ISN_TFL_SUBGRAPH_OPERATORS);
    ISN_REQUIRE(operators.count <= ISN_MAX_NODES, ISONN_ERROR_LIMIT,
                "the graph is past the limit of %d nodes", ISN_MAX_NODES);
    const isn_origin outer = scope->graph->origin;
    isonn_status status = ISONN_OK;
    scope->model->depth++;
    for (size_t i = 0; i < operators.count && status == ISONN_OK; i++)
        status = add_operator(scope, isn_flat_table_at(operators, i), i);
    scope->model->depth--;
    scope->graph->origin = outer;
    return status;
}

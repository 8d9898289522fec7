/* The tables of a .tflite file: tensors, buffers, operators and their codes. */
#include "base/checked.h"
#include "base/error.h"
#include "formats/tflite/write_call.h"
#include "ir/emit.h"
#include "ir/ops/control.h"

#include <stdio.h>
#include <string.h>

#define LARGEST_SMALL_CODE 127
#define NAME_CAPACITY 40

typedef struct table_list {
    isn_flat_place *tables;
    size_t count;
} table_list;

typedef struct opcode {
    isn_tflite_code code;
    int32_t version;
} opcode;

typedef struct writer {
    isn_flat_builder *builder; /* keeps the first failure */
    isn_region scratch;
    table_list buffers, opcode_tables, subgraphs;
    opcode *opcodes;
    /* Of the subgraph that is being written. Numbers count from 1, and are 0 until given. */
    table_list tensors, operators;
    int32_t *numbers, *handles;
} writer;

static void *checked(writer *self, void *memory) {
    if (!memory && self->builder->status == ISONN_OK)
        self->builder->status = ISONN_ERROR_MEMORY;
    return memory;
}

/* Returns the table's index. */
static int32_t append(writer *self, table_list *list, const isn_flat_fields *fields) {
    isn_flat_place *tables =
        checked(self, isn_region_grow(&self->scratch, list->tables, list->count, sizeof *tables));
    if (!tables)
        return 0;
    list->tables = tables;
    tables[list->count] = isn_flat_add_table(self->builder, fields);
    return (int32_t)list->count++;
}

static isn_flat_field list_field(writer *self, const table_list *list) {
    return isn_flat_object(isn_flat_add_list(self->builder, list->tables, list->count));
}

static isn_flat_field vector_field(writer *self, const void *data, size_t count, size_t size) {
    return isn_flat_object(isn_flat_add_vector(self->builder, data, count, size));
}

static isn_flat_field string_field(writer *self, const char *text) {
    return isn_flat_object(text ? isn_flat_add_string(self->builder, text) : 0);
}

static isn_flat_field buffer_field(writer *self, const void *data, size_t size) {
    const isn_flat_fields buffer = {{vector_field(self, data, size, 1)}};
    return isn_flat_word(append(self, &self->buffers, &buffer));
}

static isn_flat_field quantization_field(writer *self, const isn_quant *quant) {
    int64_t *zero_points = checked(self, ISN_REGION_NEW(&self->scratch, int64_t, quant->count));
    if (!zero_points || quant->count == 0)
        return isn_flat_object(0);
    for (size_t i = 0; i < quant->count; i++)
        zero_points[i] = quant->zero_points[i];
    isn_flat_fields fields = {0};
    fields.slot[ISN_TFL_QUANT_SCALE] =
        vector_field(self, quant->scales, quant->count, sizeof(float));
    fields.slot[ISN_TFL_QUANT_ZERO_POINT] =
        vector_field(self, zero_points, quant->count, sizeof(int64_t));
    if (quant->count > 1)
        fields.slot[ISN_TFL_QUANT_QUANTIZED_DIMENSION] = isn_flat_word(quant->axis);
    return isn_flat_object(isn_flat_add_table(self->builder, &fields));
}

static int type_code(isonn_type type) {
    for (int code = 0; isn_tflite_type_name(code); code++)
        if (isn_tflite_type(code) == type)
            return code;
    return ISN_TFL_TYPE_FLOAT32;
}

static int32_t add_tensor(writer *self, const isn_tensor *tensor, int type) {
    int32_t dims[ISONN_MAX_RANK];
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        if (tensor->shape.dim[axis] > INT32_MAX)
            self->builder->status = ISN_FAIL(ISONN_ERROR_LIMIT, "\"%s\" is too long", tensor->name);
        dims[axis] = (int32_t)tensor->shape.dim[axis];
    }
    isn_flat_fields fields = {0};
    if (tensor->data && !tensor->producer && !tensor->is_input)
        fields.slot[ISN_TFL_TENSOR_BUFFER] =
            buffer_field(self, tensor->data, isn_tensor_bytes(tensor));
    char name[NAME_CAPACITY];
    (void)snprintf(name, sizeof name, "tensor_%zu", tensor->id);
    fields.slot[ISN_TFL_TENSOR_SHAPE] =
        vector_field(self, dims, (size_t)tensor->shape.rank, sizeof(int32_t));
    fields.slot[ISN_TFL_TENSOR_TYPE] = isn_flat_byte(type);
    fields.slot[ISN_TFL_TENSOR_NAME] = string_field(self, tensor->name[0] ? tensor->name : name);
    fields.slot[ISN_TFL_TENSOR_QUANTIZATION] = quantization_field(self, &tensor->quant);
    if (tensor->producer && isn_tflite_is_inner_access(tensor->producer))
        fields.slot[ISN_TFL_TENSOR_IS_VARIABLE] = isn_flat_byte(true);
    return append(self, &self->tensors, &fields);
}

static int32_t number_of(writer *self, const isn_tensor *tensor) {
    if (tensor && !self->numbers[tensor->id])
        self->numbers[tensor->id] = 1 + add_tensor(self, tensor, type_code(tensor->type));
    return tensor ? self->numbers[tensor->id] - 1 : -1;
}

/* The tensors' numbers, after `first` unless that is negative. */
static isn_flat_field numbers_field(writer *self, int32_t first, isn_tensor *const *tensors,
                                    size_t count) {
    int32_t *numbers = checked(self, ISN_REGION_NEW(&self->scratch, int32_t, count + 1));
    if (!numbers)
        return isn_flat_object(0);
    numbers[0] = first;
    for (size_t i = 0; i < count; i++)
        numbers[i + 1] = number_of(self, tensors[i]);
    return vector_field(self, numbers + (first < 0), count + (first >= 0), sizeof(int32_t));
}

static int32_t opcode_of(writer *self, const isn_tflite_call *call) {
    const size_t count = self->opcode_tables.count;
    for (size_t i = 0; i < count; i++)
        if (self->opcodes[i].code == call->code && self->opcodes[i].version == call->version)
            return (int32_t)i;
    opcode *grown =
        checked(self, isn_region_grow(&self->scratch, self->opcodes, count, sizeof(opcode)));
    if (!grown)
        return 0;
    self->opcodes = grown;
    grown[count] = (opcode){call->code, call->version};
    const isn_flat_fields fields = {{isn_flat_byte(ISN_MIN((int)call->code, LARGEST_SMALL_CODE)),
                                     string_field(self, call->custom_name),
                                     isn_flat_word(call->version), isn_flat_word(call->code)}};
    return append(self, &self->opcode_tables, &fields);
}

/* A variable's handle, if it is not negative, goes in front of the inputs or the outputs. */
static void add_operator(writer *self, const isn_tflite_call *call, int32_t input_handle,
                         int32_t output_handle) {
    isn_flat_fields fields = {{isn_flat_word(opcode_of(self, call))}};
    fields.slot[ISN_TFL_OPERATOR_INPUTS] =
        numbers_field(self, input_handle, call->inputs, call->input_count);
    fields.slot[ISN_TFL_OPERATOR_OUTPUTS] =
        numbers_field(self, output_handle, call->outputs, call->output_count);
    if (call->intermediate_count > 0)
        fields.slot[ISN_TFL_OPERATOR_INTERMEDIATES] =
            numbers_field(self, -1, call->intermediates, call->intermediate_count);
    if (call->tag != ISN_TFL_NO_OPTIONS) {
        fields.slot[ISN_TFL_OPERATOR_BUILTIN_OPTIONS_TAG] = isn_flat_byte((int)call->tag);
        fields.slot[ISN_TFL_OPERATOR_BUILTIN_OPTIONS] =
            isn_flat_object(isn_flat_add_table(self->builder, &call->options));
    }
    if (call->custom_name)
        fields.slot[ISN_TFL_OPERATOR_CUSTOM_OPTIONS] =
            vector_field(self, call->custom_options.data, call->custom_options.size, 1);
    append(self, &self->operators, &fields);
}

static int32_t handle_of(writer *self, const isn_node *node) {
    if (node->op != ISN_OP_READ_VARIABLE && node->op != ISN_OP_ASSIGN_VARIABLE)
        return -1;
    const int32_t variable = ((const isn_variable_attrs *)node->attrs)->variable;
    if (!self->handles[variable]) {
        char name[NAME_CAPACITY];
        (void)snprintf(name, sizeof name, "variable_%d", (int)variable);
        const int32_t handle = add_tensor(self, &(isn_tensor){name}, ISN_TFL_TYPE_RESOURCE);
        isn_tflite_call call = {ISN_TFL_VAR_HANDLE, 1, ISN_TFL_OPTIONS_VAR_HANDLE};
        call.options.slot[ISN_TFL_VAR_HANDLE_CONTAINER] = string_field(self, "");
        call.options.slot[ISN_TFL_VAR_HANDLE_SHARED_NAME] = string_field(self, name);
        add_operator(self, &call, -1, handle);
        self->handles[variable] = handle + 1;
    }
    return self->handles[variable] - 1;
}

static isonn_status add_subgraph(writer *self, isn_graph *graph, bool calls_initializer) {
    isn_tflite_call *calls = ISN_REGION_NEW(&self->scratch, isn_tflite_call, graph->node_id_limit);
    if (!calls)
        return ISONN_ERROR_MEMORY;
    ISN_FOR_EACH_NODE(node, graph) {
        const isonn_status status = isn_tflite_call_of(node, &calls[node->id]);
        if (status != ISONN_OK)
            return isn_fail_at_node(status, node);
    }
    self->tensors = self->operators = (table_list){0};
    self->numbers = ISN_REGION_NEW(&self->scratch, int32_t, graph->tensor_count);
    self->handles = ISN_REGION_NEW(&self->scratch, int32_t, graph->module->variable_count);
    if (!self->numbers || !self->handles)
        return ISONN_ERROR_MEMORY;
    isn_flat_fields fields = {0};
    fields.slot[ISN_TFL_SUBGRAPH_INPUTS] =
        numbers_field(self, -1, graph->inputs, graph->input_count);
    if (calls_initializer) {
        const isn_tflite_call call = {
            ISN_TFL_CALL_ONCE, 1, ISN_TFL_OPTIONS_CALL_ONCE, {{isn_flat_word(1)}}};
        add_operator(self, &call, -1, -1);
    }
    ISN_FOR_EACH_NODE(node, graph)
        if (!isn_tflite_is_inner_access(node))
            add_operator(self, &calls[node->id], handle_of(self, node), -1);
    fields.slot[ISN_TFL_SUBGRAPH_OUTPUTS] =
        numbers_field(self, -1, graph->outputs, graph->output_count);
    fields.slot[ISN_TFL_SUBGRAPH_TENSORS] = list_field(self, &self->tensors);
    fields.slot[ISN_TFL_SUBGRAPH_OPERATORS] = list_field(self, &self->operators);
    fields.slot[ISN_TFL_SUBGRAPH_NAME] =
        string_field(self, self->subgraphs.count ? "initializer" : "main");
    append(self, &self->subgraphs, &fields);
    return self->builder->status;
}

static isn_flat_field ports_field(writer *self, const char *const *names,
                                  isn_tensor *const *tensors, size_t count) {
    table_list ports = {0};
    for (size_t i = 0; names && i < count; i++) {
        const isn_flat_fields fields = {
            {string_field(self, names[i]), isn_flat_word(number_of(self, tensors[i]))}};
        if (names[i])
            append(self, &ports, &fields);
    }
    return list_field(self, &ports);
}

static isn_flat_field signatures_field(writer *self, const isn_signature *signature,
                                       const isn_graph *graph) {
    table_list signatures = {0};
    isn_flat_fields fields = {0};
    fields.slot[ISN_TFL_SIGNATURE_INPUTS] =
        ports_field(self, signature->input_names, graph->inputs, graph->input_count);
    fields.slot[ISN_TFL_SIGNATURE_OUTPUTS] =
        ports_field(self, signature->output_names, graph->outputs, graph->output_count);
    fields.slot[ISN_TFL_SIGNATURE_SIGNATURE_KEY] = string_field(self, signature->name);
    append(self, &signatures, &fields);
    return list_field(self, &signatures);
}

static isn_flat_field metadata_field(writer *self, const isn_tflite_contents *contents) {
    table_list entries = {0};
    for (size_t i = 0; i < contents->metadata_count; i++) {
        const isn_metadata *entry = &contents->metadata[i];
        isn_flat_fields fields = {0};
        fields.slot[ISN_TFL_METADATA_NAME] = string_field(self, entry->name);
        fields.slot[ISN_TFL_METADATA_BUFFER] = buffer_field(self, entry->data, entry->size);
        append(self, &entries, &fields);
    }
    return list_field(self, &entries);
}

static isonn_status add_model(writer *self, const isn_tflite_contents *contents, isn_bytes *bytes) {
    isn_flat_fields fields = {{isn_flat_word(ISN_TFL_SCHEMA_VERSION)}};
    append(self, &self->buffers, &(isn_flat_fields){0}); /* buffer 0 stands for no data */
    ISN_TRY(add_subgraph(self, contents->graph, contents->initializer != NULL));
    if (contents->signature)
        fields.slot[ISN_TFL_MODEL_SIGNATURE_DEFS] =
            signatures_field(self, contents->signature, contents->graph);
    if (contents->initializer)
        ISN_TRY(add_subgraph(self, contents->initializer, false));
    fields.slot[ISN_TFL_MODEL_METADATA] = metadata_field(self, contents);
    fields.slot[ISN_TFL_MODEL_OPERATOR_CODES] = list_field(self, &self->opcode_tables);
    fields.slot[ISN_TFL_MODEL_SUBGRAPHS] = list_field(self, &self->subgraphs);
    fields.slot[ISN_TFL_MODEL_DESCRIPTION] = string_field(self, "isonn");
    fields.slot[ISN_TFL_MODEL_BUFFERS] = list_field(self, &self->buffers);
    const isn_flat_place root = isn_flat_add_table(self->builder, &fields);
    return isn_flat_finish(self->builder, root, ISN_TFL_IDENTIFIER, bytes);
}

isonn_status isn_tflite_write(const isn_tflite_contents *contents, isn_flat_builder *builder,
                              isn_bytes *bytes) {
    writer self = {builder, {.allocator = builder->allocator}};
    const isonn_status status = add_model(&self, contents, bytes);
    isn_region_clear(&self.scratch);
    return status;
}

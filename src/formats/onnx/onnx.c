/* The model as a whole: its opsets, metadata, and the main graph's inputs and outputs. */
#include "formats/onnx/onnx.h"

#include "formats/onnx/operators.h"
#include "formats/onnx/sequence.h"
#include "formats/onnx/tensor.h"

enum {
    FIELD_IR_VERSION = 1,
    FIELD_GRAPH = 7,
    LARGEST_IR_VERSION = 127
};

/* The format has no signature. Writers put the IR version first, which marks even a damaged file;
 * in any other order the fields must be whole. */
bool isn_onnx_recognizes(const isn_source *source) {
    isn_protobuf reader = isn_protobuf_open((isn_bytes){source->data, source->size});
    bool has_version = false, has_graph = false;
    while (isn_protobuf_next(&reader)) {
        has_graph |= reader.number == FIELD_GRAPH && reader.wire_type == ISN_WIRE_BYTES;
        has_version |= reader.number == FIELD_IR_VERSION && reader.wire_type == ISN_WIRE_VARINT &&
                       reader.integer > 0 && reader.integer <= LARGEST_IR_VERSION;
        if (has_version && reader.field_start == source->data)
            return true;
    }
    return has_version && has_graph && !reader.is_damaged;
}

static isonn_status import_metadata(isn_onnx_importer *importer, isn_onnx_list entries) {
    for (size_t i = 0; i < entries.count; i++) {
        isn_bytes key, value;
        ISN_TRY(isn_onnx_decode_entry(&importer->decoder, entries.items[i], &key, &value));
        const isn_metadata metadata = {
            isn_region_string(&importer->module->region, (const char *)key.data, key.size),
            value.data, value.size};
        if (!metadata.name)
            return ISONN_ERROR_MEMORY;
        ISN_TRY(isn_module_add_metadata(importer->module, &metadata));
    }
    return ISONN_OK;
}

static isonn_status state_shape(isn_graph *graph, const isn_onnx_value_info *info,
                                isn_tensor *port) {
    if (info->shape.rank == ISONN_UNKNOWN)
        return graph->status;
    isn_stated_shape *stated = ISN_REGION_NEW(&graph->region, isn_stated_shape, 1);
    if (!stated)
        return ISONN_ERROR_MEMORY;
    *stated = (isn_stated_shape){info->shape};
    for (int axis = 0; axis < info->shape.rank; axis++) {
        const isn_bytes name = info->dimension_names[axis];
        if (name.size == 0 || info->shape.dim[axis] != ISONN_UNKNOWN)
            continue;
        stated->names[axis] = isn_region_string(&graph->region, (const char *)name.data, name.size);
        if (!stated->names[axis])
            return ISONN_ERROR_MEMORY;
    }
    port->stated = stated;
    return graph->status;
}

static isonn_status add_input(isn_graph *graph, const isn_onnx_value_info *info,
                              isn_tensor **input) {
    ISN_REQUIRE_SUPPORTED(!info->other_kind, "%s is not supported here", info->other_kind);
    isn_tensor described = {.name = "", .shape = info->shape};
    ISN_TRY(isn_onnx_element_type(info->data_type, &described.type));
    ISN_TRY(isn_tensor_check(&described));
    *input = isn_graph_add_tensor(graph, described.type);
    (*input)->shape = described.shape;
    isn_tensor_set_name(graph, *input, (const char *)info->name.data, info->name.size);
    isn_graph_add_input(graph, *input);
    return state_shape(graph, info, *input);
}

/* Old files list their initializers as inputs too. Those stay constants. */
static isonn_status import_input(isn_onnx_scope *scope, isn_bytes message) {
    isn_onnx_importer *importer = scope->importer;
    isn_onnx_value_info info;
    isonn_status status = isn_onnx_decode_value_info(&importer->decoder, message, &info);
    isn_tensor *input = isn_names_find(&scope->values, info.name);
    if (input && !input->is_input && status == ISONN_OK)
        return ISONN_OK;
    if (status == ISONN_OK)
        status = input ? ISN_FAIL(ISONN_ERROR_MODEL, "is listed twice")
                       : add_input(scope->graph, &info, &input);
    ISN_TRY(isn_onnx_report(importer, status, "input", info.name));
    return isn_onnx_bind(scope, info.name, status == ISONN_OK ? input : &importer->lost);
}

static isonn_status add_output(isn_onnx_scope *scope, const isn_onnx_value_info *info) {
    ISN_REQUIRE_SUPPORTED(!info->other_kind, "%s is not supported here", info->other_kind);
    isonn_type declared = ISONN_TYPE_NONE;
    if (info->data_type)
        ISN_TRY(isn_onnx_element_type(info->data_type, &declared));
    isn_tensor *output;
    ISN_TRY(isn_onnx_look_up(scope, info->name, &output));
    if (output == &scope->importer->lost)
        return ISONN_OK;
    ISN_REQUIRE_SUPPORTED(!isn_onnx_is_sequence(output), "a sequence is not supported here");
    ISN_REQUIRE_VALID(!declared || declared == output->type, "is declared %s, but comes out %s",
                      isn_type_name(declared), isn_type_name(output->type));
    isn_graph *graph = scope->graph;
    if (!output->producer || output->is_output)
        output = isn_onnx_unary(graph, ISN_OP_IDENTITY, output);
    isn_tensor_set_name(graph, output, (const char *)info->name.data, info->name.size);
    isn_graph_add_output(graph, output);
    return state_shape(graph, info, output);
}

static isonn_status import_output(isn_onnx_scope *scope, isn_bytes message) {
    isn_onnx_value_info info;
    isonn_status status = isn_onnx_decode_value_info(&scope->importer->decoder, message, &info);
    if (status == ISONN_OK)
        status = add_output(scope, &info);
    return isn_onnx_report(scope->importer, status, "output", info.name);
}

static isonn_status import_model(isn_onnx_importer *importer) {
    isn_onnx_model model;
    isn_onnx_graph main;
    ISN_TRY(isn_onnx_decode_model(&importer->decoder, &model));
    ISN_REQUIRE_VALID(model.graph.data, "the model has no graph; it may be cut short");
    ISN_REQUIRE_VALID(model.opsets.count, "the model imports no opset; it may be cut short");
    ISN_TRY(isn_onnx_decode_graph(&importer->decoder, model.graph, &main));
    ISN_REQUIRE_VALID(main.outputs.count, "the graph has no outputs");

    isn_onnx_frame frame = {0};
    isn_onnx_scope scope = {.importer = importer, .frame = &frame, .region = &importer->region};
    ISN_TRY(isn_onnx_add_operators(importer));
    ISN_TRY(isn_onnx_read_opsets(importer, model.opsets, &importer->region, &frame));
    ISN_TRY(isn_onnx_add_functions(importer, model.functions));
    ISN_TRY(import_metadata(importer, model.metadata));
    ISN_TRY(isn_onnx_add_graph(importer, main.name, &scope.graph));
    ISN_TRY(isn_onnx_import_initializers(&scope, &main));
    for (size_t i = 0; i < main.inputs.count; i++)
        ISN_TRY(import_input(&scope, main.inputs.items[i]));
    ISN_TRY(isn_onnx_import_nodes(&scope, main.nodes));
    for (size_t i = 0; i < main.outputs.count; i++)
        ISN_TRY(import_output(&scope, main.outputs.items[i]));
    const isn_module *module = importer->module;
    for (size_t i = 0; i < module->graph_count && module->problem_count == 0; i++)
        ISN_TRY(isn_onnx_align_constants(module->graphs[i]));
    return ISONN_OK;
}

isonn_status isn_onnx_add_graph(isn_onnx_importer *importer, isn_bytes name, isn_graph **graph) {
    ISN_TRY(isn_module_add_graph(importer->module, graph));
    const char *copy = isn_region_string(&(*graph)->region, (const char *)name.data, name.size);
    if (!copy)
        return ISONN_ERROR_MEMORY;
    (*graph)->name = copy;
    (*graph)->rounding = ISONN_ROUND_NEAREST_EVEN;
    if (importer->call)
        (*graph)->origin = importer->call->origin;
    return ISONN_OK;
}

isonn_status isn_onnx_import(const isn_source *source, isn_module *module) {
    isn_onnx_importer importer = {.module = module,
                                  .path = source->path,
                                  .region = {.allocator = module->allocator},
                                  .decoder = {&importer.region, {source->data, source->size}},
                                  .lost = {.name = "", .shape = {.rank = ISONN_UNKNOWN}}};
    const isonn_status status = import_model(&importer);
    isn_region_clear(&importer.region);
    return status;
}

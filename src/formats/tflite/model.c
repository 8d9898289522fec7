#include "formats/tflite/model.h"

#include "base/checked.h"
#include "base/limits.h"
#include "formats/tflite/tflite.h"

#include <inttypes.h>
#include <string.h>

/* Beyond the file's own size. */
#define MAX_WORK (UINT64_C(4) * ISN_MAX_TENSORS)

bool isn_tflite_recognizes(const isn_source *source) {
    return isn_flat_has_identifier(source->data, source->size, ISN_TFL_IDENTIFIER) ||
           isn_flat_has_identifier(source->data, source->size, ISN_CIRCLE_IDENTIFIER);
}

isonn_status isn_tflite_check_file(isn_tflite_model *model, size_t work) {
    ISN_REQUIRE_VALID(!model->file.is_damaged,
                      "the file is cut short or damaged: it refers to data outside its %zu bytes",
                      model->file.size);
    model->work += work;
    ISN_REQUIRE(model->work <= MAX_WORK + model->file.size, ISONN_ERROR_LIMIT,
                "the model's tables expand past the limit of %" PRIu64 " entries", MAX_WORK);
    return ISONN_OK;
}

const char *isn_tflite_string(isn_tflite_model *model, isn_flat_table table, int slot) {
    const isn_flat_vector text = isn_flat_array(table, slot, 1);
    model->work += text.count;
    if (text.count == 0)
        return "";
    return isn_region_string(&model->module->region, (const char *)text.data, text.count);
}

isonn_status isn_tflite_bytes(isn_tflite_model *model, isn_flat_table table, int vector_slot,
                              int offset_slot, int size_slot, isn_flat_vector *bytes) {
    *bytes = isn_flat_array(table, vector_slot, 1);
    const uint64_t offset = (uint64_t)isn_flat_int64(table, offset_slot, 0);
    const uint64_t size = (uint64_t)isn_flat_int64(table, size_slot, 0);
    /* Writers use an offset of 1 to hold the field's place. */
    if (offset > 1) {
        if (offset <= model->file.size && size <= model->file.size - offset)
            *bytes = (isn_flat_vector){&model->file, model->file.data + offset, (size_t)size, 1};
        else
            model->file.is_damaged = true;
    }
    return isn_tflite_check_file(model, 1);
}

isonn_status isn_tflite_buffer(isn_tflite_model *model, int32_t index, isn_flat_vector *bytes) {
    *bytes = (isn_flat_vector){.buffer = &model->file, .element_size = 1};
    if (index == 0 && model->buffers.count == 0)
        return ISONN_OK;
    ISN_REQUIRE_VALID((uint32_t)index < model->buffers.count,
                      "buffer %" PRIu32 " is not among the file's %zu", (uint32_t)index,
                      model->buffers.count);
    return isn_tflite_bytes(model, isn_flat_table_at(model->buffers, (uint32_t)index),
                            ISN_TFL_BUFFER_DATA, ISN_TFL_BUFFER_OFFSET, ISN_TFL_BUFFER_SIZE, bytes);
}

isonn_status isn_tflite_open(const isn_source *source, isn_module *module, isn_region *scratch,
                             isn_tflite_model *model) {
    ISN_REQUIRE_VALID(isn_tflite_recognizes(source), "not a TensorFlow Lite or circle model");
    *model = (isn_tflite_model){
        .module = module,
        .scratch = scratch,
        .file = {source->data, source->size},
        .is_circle = isn_flat_has_identifier(source->data, source->size, ISN_CIRCLE_IDENTIFIER)};
    model->root = isn_flat_root(&model->file);
    model->opcodes = isn_flat_tables(model->root, ISN_TFL_MODEL_OPERATOR_CODES);
    model->subgraphs = isn_flat_tables(model->root, ISN_TFL_MODEL_SUBGRAPHS);
    model->buffers = isn_flat_tables(model->root, ISN_TFL_MODEL_BUFFERS);
    const int32_t version = isn_flat_int32(model->root, ISN_TFL_MODEL_VERSION, 0);
    ISN_TRY(isn_tflite_check_file(model, 0));
    ISN_REQUIRE_SUPPORTED(model->is_circle || version == ISN_TFL_SCHEMA_VERSION,
                          "schema version %" PRId32 " is not supported, only version %d", version,
                          ISN_TFL_SCHEMA_VERSION);
    ISN_REQUIRE_VALID(model->subgraphs.count > 0, "the model has no graph");
    /* A cut file is found here, once, rather than at each node that has lost its weights. */
    for (size_t i = 0; i < model->buffers.count; i++) {
        isn_flat_vector bytes;
        ISN_TRY(isn_tflite_buffer(model, (int32_t)i, &bytes));
    }
    model->is_initializer = ISN_REGION_NEW(scratch, bool, model->subgraphs.count);
    return model->is_initializer ? ISONN_OK : ISONN_ERROR_MEMORY;
}

static isonn_status add_outputs(isn_tflite_scope *scope) {
    for (size_t i = 0; i < scope->outputs.count; i++) {
        isn_tflite_value value;
        ISN_TRY(isn_tflite_output(scope, i, &value));
        ISN_REQUIRE_SUPPORTED(value.tensor, "output %zu is a resource, which is not supported", i);
        isn_graph_add_output(scope->graph, value.tensor);
    }
    return scope->graph->status;
}

/* Imports a subgraph that users call, unless `graphs`, which has an entry for each, shows that it
 * has been. Only subgraph 0 becomes graph 0. */
static isonn_status import_entry(isn_tflite_model *model, int64_t subgraph, size_t *graphs) {
    isn_module *module = model->module;
    if ((uint64_t)subgraph < model->subgraphs.count && module->graph_count > 0 &&
        (subgraph == 0 || graphs[subgraph]))
        return ISONN_OK;
    isn_graph *graph;
    isn_tflite_scope scope;
    ISN_TRY(isn_module_add_graph(module, &graph));
    ISN_TRY(isn_tflite_enter(model, subgraph, graph, &scope));
    graphs[subgraph] = module->graph_count - 1;
    graph->name = isn_tflite_string(model, scope.table, ISN_TFL_SUBGRAPH_NAME);
    if (!graph->name)
        return ISONN_ERROR_MEMORY;
    /* Programs written for TensorFlow Lite know tensors by the file's numbers. */
    for (size_t i = 0; i < scope.tensors.count; i++)
        isn_graph_add_tensor(graph, ISONN_TYPE_NONE);
    ISN_TRY(graph->status);
    scope.keeps_numbers = true;
    for (size_t i = 0; i < scope.inputs.count; i++)
        ISN_TRY(isn_module_add_problem(module, isn_tflite_add_input(&scope, i)));
    ISN_TRY(isn_tflite_add_operators(&scope));
    return module->problem_count ? ISONN_OK : add_outputs(&scope);
}

/* Finds the name that a signature gives to each of a subgraph's inputs, or outputs. */
static isonn_status name_tensors(isn_tflite_model *model, isn_flat_vector map,
                                 isn_flat_vector tensors, const char ***result) {
    const char **names = ISN_REGION_NEW(&model->module->region, const char *, tensors.count);
    if (!names)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < map.count; i++) {
        const isn_flat_table entry = isn_flat_table_at(map, i);
        const int32_t index = isn_flat_int32(entry, ISN_TFL_TENSOR_MAP_TENSOR_INDEX, 0);
        ISN_TRY(isn_tflite_check_file(model, tensors.count));
        size_t place = 0;
        while (place < tensors.count &&
               (names[place] || isn_flat_signed_at(tensors, place) != index))
            place++;
        if (place == tensors.count)
            continue;
        names[place] = isn_tflite_string(model, entry, ISN_TFL_TENSOR_MAP_NAME);
        if (!names[place])
            return ISONN_ERROR_MEMORY;
    }
    *result = names;
    return isn_tflite_check_file(model, tensors.count);
}

static isonn_status import_signature(isn_tflite_model *model, isn_flat_table table,
                                     size_t *graphs) {
    const int32_t index = isn_flat_int32(table, ISN_TFL_SIGNATURE_SUBGRAPH_INDEX, 0);
    ISN_TRY(import_entry(model, index, graphs));
    const isn_flat_table subgraph = isn_flat_table_at(model->subgraphs, (size_t)index);
    isn_signature signature = {isn_tflite_string(model, table, ISN_TFL_SIGNATURE_SIGNATURE_KEY),
                               graphs[index]};
    if (!signature.name)
        return ISONN_ERROR_MEMORY;
    ISN_TRY(name_tensors(model, isn_flat_tables(table, ISN_TFL_SIGNATURE_INPUTS),
                         isn_flat_array(subgraph, ISN_TFL_SUBGRAPH_INPUTS, sizeof(int32_t)),
                         &signature.input_names));
    ISN_TRY(name_tensors(model, isn_flat_tables(table, ISN_TFL_SIGNATURE_OUTPUTS),
                         isn_flat_array(subgraph, ISN_TFL_SUBGRAPH_OUTPUTS, sizeof(int32_t)),
                         &signature.output_names));
    return isn_module_add_signature(model->module, &signature);
}

static isonn_status import_metadata(isn_tflite_model *model, isn_flat_table table) {
    isn_flat_vector bytes;
    const char *name = isn_tflite_string(model, table, ISN_TFL_METADATA_NAME);
    if (!name)
        return ISONN_ERROR_MEMORY;
    const int32_t buffer = isn_flat_int32(table, ISN_TFL_METADATA_BUFFER, 0);
    /* Tools that strip buffers leave such entries behind, and the model still runs. */
    if ((uint32_t)buffer >= model->buffers.count)
        return isn_tflite_check_file(model, 1);
    ISN_TRY(isn_tflite_buffer(model, buffer, &bytes));
    return isn_module_add_metadata(model->module, &(isn_metadata){name, bytes.data, bytes.count});
}

static isonn_status import_model(const isn_source *source, isn_module *module,
                                 isn_region *scratch) {
    isn_tflite_model model;
    ISN_TRY(isn_tflite_open(source, module, scratch, &model));
    module->format = model.is_circle ? "circle" : "tflite";
    size_t *graphs = ISN_REGION_NEW(scratch, size_t, model.subgraphs.count);
    if (!graphs)
        return ISONN_ERROR_MEMORY;
    ISN_TRY(import_entry(&model, 0, graphs));
    const isn_flat_vector signatures = isn_flat_tables(model.root, ISN_TFL_MODEL_SIGNATURE_DEFS);
    for (size_t i = 0; i < signatures.count; i++)
        ISN_TRY(import_signature(&model, isn_flat_table_at(signatures, i), graphs));
    const isn_flat_vector metadata = isn_flat_tables(model.root, ISN_TFL_MODEL_METADATA);
    for (size_t i = 0; i < metadata.count; i++)
        ISN_TRY(import_metadata(&model, isn_flat_table_at(metadata, i)));
    return isn_tflite_check_file(&model, 0);
}

isonn_status isn_tflite_import(const isn_source *source, isn_module *module) {
    isn_region scratch = {.allocator = module->allocator};
    const isonn_status status = import_model(source, module, &scratch);
    isn_region_clear(&scratch);
    return status;
}

/* Connected models become one graph, so that passes and the memory plan see across them. */
#include "formats/nnpackage/nnpackage.h"

#include "formats/nnpackage/archive.h"
#include "formats/nnpackage/manifest.h"
#include "formats/tflite/model.h"
#include "formats/tflite/tflite.h"

#include <string.h>

#define ZIP_MARK "PK\3\4"

typedef struct member {
    isn_tflite_model model;
    isn_tflite_scope scope;
    bool *is_fed; /* for each input */
    size_t unfed; /* connections that have not yet delivered */
    bool is_imported;
} member;

typedef struct package {
    const isn_source *source;
    isn_module *module;
    isn_region scratch;
    isn_manifest manifest;
    isn_graph *graph;
    member *members;
} package;

bool isn_nnpackage_recognizes(const isn_source *source) {
    return source->size >= strlen(ZIP_MARK) &&
           memcmp(source->data, ZIP_MARK, strlen(ZIP_MARK)) == 0;
}

static isonn_status within(const char *name, isonn_status status) {
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", name);
}

static isonn_status open_member(package *p, size_t index) {
    member *m = &p->members[index];
    isn_source file;
    ISN_TRY(isn_archive_read(p->source, p->manifest.models[index], p->module, &file));
    ISN_TRY(isn_tflite_open(&file, p->module, &p->scratch, &m->model));
    m->model.label = p->manifest.models[index];
    ISN_TRY(isn_tflite_enter(&m->model, 0, p->graph, &m->scope));
    m->is_fed = ISN_REGION_NEW(&p->scratch, bool, m->scope.inputs.count);
    return m->is_fed ? ISONN_OK : ISONN_ERROR_MEMORY;
}

static isonn_status claim_input(package *p, isn_port port) {
    member *m = &p->members[port.model];
    ISN_REQUIRE_VALID(port.position < m->scope.inputs.count, "%s has no input %zu", m->model.label,
                      port.position);
    ISN_REQUIRE_VALID(!m->is_fed[port.position], "input %zu of %s is fed twice", port.position,
                      m->model.label);
    m->is_fed[port.position] = true;
    return ISONN_OK;
}

static isonn_status claim_inputs(package *p) {
    const isn_manifest *manifest = &p->manifest;
    for (size_t i = 0; i < manifest->input_count; i++) {
        const isn_port port = manifest->inputs[i];
        ISN_TRY(claim_input(p, port));
        ISN_TRY(isn_tflite_add_input(&p->members[port.model].scope, port.position));
    }
    for (size_t i = 0; i < manifest->connection_count; i++) {
        ISN_TRY(claim_input(p, manifest->connections[i].to));
        p->members[manifest->connections[i].to.model].unfed++;
    }
    for (const member *m = p->members; m < p->members + manifest->model_count; m++)
        for (size_t i = 0; i < m->scope.inputs.count; i++)
            ISN_REQUIRE_VALID(m->is_fed[i], "nothing feeds input %zu of %s", i, m->model.label);
    return ISONN_OK;
}

static isonn_status output_at(package *p, isn_port port, isn_tensor **tensor) {
    member *m = &p->members[port.model];
    ISN_REQUIRE_VALID(port.position < m->scope.outputs.count, "%s has no output %zu",
                      m->model.label, port.position);
    isn_tflite_value value;
    ISN_TRY(within(m->model.label, isn_tflite_output(&m->scope, port.position, &value)));
    ISN_REQUIRE_SUPPORTED(value.tensor, "output %zu of %s is a resource", port.position,
                          m->model.label);
    *tensor = value.tensor;
    return ISONN_OK;
}

/* Where the two ends encode values differently, the connection converts them. */
static isonn_status deliver(package *p, isn_connection connection) {
    member *target = &p->members[connection.to.model];
    isn_tensor *given;
    isn_tensor *taken;
    ISN_TRY(output_at(p, connection.from, &given));
    ISN_TRY(isn_tflite_declare(
        &target->scope, isn_flat_signed_at(target->scope.inputs, connection.to.position), &taken));
    const bool is_alike = isn_tensor_same_encoding(given, taken);
    ISN_REQUIRE_VALID(
        isn_shape_compatible(&given->shape, &taken->shape) &&
            (is_alike || isn_tensor_is_quantized(given) || isn_tensor_is_quantized(taken)),
        "input %zu of %s is %s %s, but is fed %s %s", connection.to.position, target->model.label,
        isn_type_name(taken->type), isn_shape_text(&taken->shape).text, isn_type_name(given->type),
        isn_shape_text(&given->shape).text);
    const isn_op op = is_alike                         ? ISN_OP_IDENTITY
                      : isn_tensor_is_quantized(taken) ? ISN_OP_QUANTIZE
                                                       : ISN_OP_DEQUANTIZE;
    isn_emit(p->graph, op, NULL, ISN_TENSORS(given), taken);
    ISN_TRY(p->graph->status);
    target->unfed--;
    return isn_tflite_bind_input(&target->scope, connection.to.position, (isn_tflite_value){taken});
}

/* Imports a model whose inputs are all there. */
static isonn_status import_next(package *p) {
    size_t index = 0;
    while (index < p->manifest.model_count &&
           (p->members[index].is_imported || p->members[index].unfed))
        index++;
    ISN_REQUIRE_VALID(index < p->manifest.model_count, "the models are connected in a circle");
    p->members[index].is_imported = true;
    ISN_TRY(within(p->manifest.models[index], isn_tflite_add_operators(&p->members[index].scope)));
    for (size_t i = 0; i < p->manifest.connection_count; i++)
        if (p->manifest.connections[i].from.model == index)
            ISN_TRY(deliver(p, p->manifest.connections[i]));
    return ISONN_OK;
}

static isonn_status import_connected(package *p) {
    const isn_manifest *manifest = &p->manifest;
    ISN_REQUIRE_VALID(manifest->output_count > 0, "%s: lists no \"pkg-outputs\"",
                      ISN_MANIFEST_PATH);
    ISN_TRY(isn_module_add_graph(p->module, &p->graph));
    p->members = ISN_REGION_NEW(&p->scratch, member, manifest->model_count);
    if (!p->members)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < manifest->model_count; i++)
        ISN_TRY(within(manifest->models[i], open_member(p, i)));
    ISN_TRY(within(ISN_MANIFEST_PATH, claim_inputs(p)));
    for (size_t i = 0; i < manifest->model_count; i++)
        ISN_TRY(import_next(p));
    for (size_t i = 0; i < manifest->output_count; i++) {
        isn_tensor *output;
        ISN_TRY(output_at(p, manifest->outputs[i], &output));
        isn_graph_add_output(p->graph, output);
    }
    return p->graph->status;
}

static isonn_status import_package(package *p) {
    isn_source file;
    ISN_TRY(within(ISN_MANIFEST_PATH,
                   isn_archive_read(p->source, ISN_MANIFEST_PATH, p->module, &file)));
    ISN_TRY(within(ISN_MANIFEST_PATH, isn_manifest_parse(&file, &p->scratch, &p->manifest)));
    if (p->manifest.input_count || p->manifest.output_count || p->manifest.connection_count)
        return import_connected(p);
    /* Without wiring, the first model is the one to run. */
    const char *name = p->manifest.models[0];
    ISN_TRY(within(name, isn_archive_read(p->source, name, p->module, &file)));
    return within(name, isn_tflite_import(&file, p->module));
}

isonn_status isn_nnpackage_import(const isn_source *source, isn_module *module) {
    package p = {source, module, {.allocator = module->allocator}};
    const isonn_status status = import_package(&p);
    isn_region_clear(&p.scratch);
    module->format = "nnpackage";
    return status;
}

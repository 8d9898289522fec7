/* What a model tells of itself: its tensors, signatures and metadata. */
#include "ir/ops/move.h"
#include "runtime/model.h"

#include <string.h>

enum {
    LAYOUT_SEARCH_DEPTH = 16
};

static isonn_layout layout_beside_transpose(const isn_node *node, bool is_output) {
    static const int32_t to_nhwc[] = {0, 2, 3, 1};
    static const int32_t to_nchw[] = {0, 3, 1, 2};
    const isn_transpose_attrs *attrs = node->attrs;
    const int32_t *axes = attrs->permutation;
    if (attrs->rank != 4)
        return ISONN_LAYOUT_NONE;
    if (memcmp(axes, is_output ? to_nchw : to_nhwc, sizeof to_nhwc) == 0)
        return ISONN_LAYOUT_NCHW;
    return memcmp(axes, is_output ? to_nhwc : to_nchw, sizeof to_nhwc) == 0 ? ISONN_LAYOUT_NHWC
                                                                            : ISONN_LAYOUT_NONE;
}

/* The IR is NHWC, so the nearest transpose tells what the port is. Without one, the format does. */
isonn_layout isn_model_layout(const isonn_model *model, const isn_tensor *port) {
    const bool is_output = !port->is_input;
    const isn_tensor *tensor = port;
    for (int depth = 0; tensor && depth < LAYOUT_SEARCH_DEPTH; depth++) {
        const isn_node *node = is_output      ? tensor->producer
                               : tensor->uses ? tensor->uses->node
                                              : NULL;
        if (node && node->op == ISN_OP_TRANSPOSE && layout_beside_transpose(node, is_output))
            return layout_beside_transpose(node, is_output);
        if (!node || !(node->def->flags & ISN_OP_IS_ELEMENTWISE || node->op == ISN_OP_PAD ||
                       node->op == ISN_OP_IDENTITY))
            break;
        tensor = is_output ? node->inputs[0] : node->outputs[0];
    }
    return strcmp(model->module->format, "onnx") == 0 ? ISONN_LAYOUT_NCHW : ISONN_LAYOUT_NHWC;
}

static isonn_status write_info(const isonn_model *model, const isn_tensor *tensor,
                               isonn_tensor_info *info) {
    isonn_tensor_info own = isn_describe(tensor, &tensor->shape);
    if ((tensor->is_input || tensor->is_output) && own.rank == 4)
        own.layout = isn_model_layout(model, tensor);
    if (!isn_tensor_is_constant(tensor))
        own.data = NULL;
    return ISN_WRITE_STRUCT(&own, info);
}

static isonn_status check_index(const isonn_model *model, const char *what, size_t index,
                                size_t count) {
    ISN_REQUIRE_POINTER(model);
    ISN_REQUIRE_ARGUMENT(index < count, "%s: there is no %s %zu: the model has %zu",
                         model->module->source, what, index, count);
    return ISONN_OK;
}

size_t isonn_model_input_count(const isonn_model *model) {
    return model ? model->module->graphs[0]->input_count : 0;
}

size_t isonn_model_output_count(const isonn_model *model) {
    return model ? model->module->graphs[0]->output_count : 0;
}

isonn_status isonn_model_input_info(const isonn_model *model, size_t index,
                                    isonn_tensor_info *info) {
    ISN_TRY(check_index(model, "input", index, isonn_model_input_count(model)));
    return write_info(model, model->module->graphs[0]->inputs[index], info);
}

isonn_status isonn_model_output_info(const isonn_model *model, size_t index,
                                     isonn_tensor_info *info) {
    ISN_TRY(check_index(model, "output", index, isonn_model_output_count(model)));
    return write_info(model, model->module->graphs[0]->outputs[index], info);
}

bool isn_model_find_port(const isonn_model *model, size_t graph, bool is_output, const char *name,
                         size_t *index) {
    const isn_module *module = model->module;
    const isn_graph *searched = module->graphs[graph];
    const size_t count = is_output ? searched->output_count : searched->input_count;
    for (*index = 0; *index < count; ++*index)
        if (strcmp((is_output ? searched->outputs : searched->inputs)[*index]->name, name) == 0)
            return true;
    for (size_t i = 0; i < module->signature_count; i++) {
        const isn_signature *signature = &module->signatures[i];
        const char **names = is_output ? signature->output_names : signature->input_names;
        for (*index = 0; names && signature->graph == graph && *index < count; ++*index)
            if (names[*index] && strcmp(names[*index], name) == 0)
                return true;
    }
    return false;
}

static isonn_status find_port(const isonn_model *model, bool is_output, const char *name,
                              size_t *index) {
    ISN_REQUIRE_POINTER(model);
    ISN_REQUIRE_POINTER(name);
    ISN_REQUIRE_POINTER(index);
    if (isn_model_find_port(model, 0, is_output, name, index))
        return ISONN_OK;
    const isn_graph *graph = model->module->graphs[0];
    isn_error_set("%s: there is no %s \"%.200s\"", model->module->source,
                  is_output ? "output" : "input", name);
    for (size_t i = 0; i < (is_output ? graph->output_count : graph->input_count); i++)
        isn_error_set("%s%s \"%s\"", isn_error_message(), i ? "," : "; the model has",
                      (is_output ? graph->outputs : graph->inputs)[i]->name);
    return ISONN_ERROR_ARGUMENT;
}

isonn_status isonn_model_find_input(const isonn_model *model, const char *name, size_t *index) {
    return find_port(model, false, name, index);
}

isonn_status isonn_model_find_output(const isonn_model *model, const char *name, size_t *index) {
    return find_port(model, true, name, index);
}

size_t isonn_model_tensor_count(const isonn_model *model) {
    return model ? model->module->graphs[0]->tensor_count + model->module->variable_count : 0;
}

isonn_status isonn_model_tensor_info(const isonn_model *model, size_t number,
                                     isonn_tensor_info *info) {
    ISN_TRY(check_index(model, "tensor", number, isonn_model_tensor_count(model)));
    const isn_graph *graph = model->module->graphs[0];
    if (number < graph->tensor_count)
        return write_info(model, graph->tensors[number], info);
    const isn_tensor *variable = &model->module->variables[number - graph->tensor_count];
    isonn_tensor_info own = isn_describe(variable, &variable->shape);
    own.role = ISONN_ROLE_VARIABLE;
    own.number = number;
    own.data = NULL;
    return ISN_WRITE_STRUCT(&own, info);
}

size_t isonn_model_signature_count(const isonn_model *model) {
    return model ? model->module->signature_count : 0;
}

isonn_status isonn_model_signature_info(const isonn_model *model, size_t index,
                                        isonn_signature_info *info) {
    ISN_TRY(check_index(model, "signature", index, isonn_model_signature_count(model)));
    const isn_signature *signature = &model->module->signatures[index];
    const isn_graph *graph = model->module->graphs[signature->graph];
    const isonn_signature_info own = {.name = signature->name,
                                      .input_count = graph->input_count,
                                      .output_count = graph->output_count,
                                      .input_names = signature->input_names,
                                      .output_names = signature->output_names,
                                      .graph = signature->graph};
    return ISN_WRITE_STRUCT(&own, info);
}

isonn_status isn_model_find_graph(const isonn_model *model, const char *signature, size_t *graph) {
    const isn_module *module = model->module;
    *graph = 0;
    if (!signature)
        return ISONN_OK;
    for (size_t i = 0; i < module->signature_count; i++) {
        *graph = module->signatures[i].graph;
        if (strcmp(module->signatures[i].name, signature) == 0)
            return ISONN_OK;
    }
    isn_error_set("there is no signature \"%.200s\"", signature);
    for (size_t i = 0; i < module->signature_count; i++)
        isn_error_set("%s%s \"%s\"", isn_error_message(), i ? "," : "; the model has",
                      module->signatures[i].name);
    return ISONN_ERROR_ARGUMENT;
}

size_t isonn_model_metadata_count(const isonn_model *model) {
    return model ? model->module->metadata_count : 0;
}

isonn_status isonn_model_metadata(const isonn_model *model, size_t index,
                                  isonn_metadata *metadata) {
    ISN_TRY(check_index(model, "metadata entry", index, isonn_model_metadata_count(model)));
    const isn_metadata *entry = &model->module->metadata[index];
    const isonn_metadata own = {.name = entry->name, .data = entry->data, .size = entry->size};
    return ISN_WRITE_STRUCT(&own, metadata);
}

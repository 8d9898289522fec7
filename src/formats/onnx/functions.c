/* Functions that the model defines. Each call is inlined, in a scope that sees only its arguments.
 */
#include "formats/onnx/call.h"

#include <string.h>

/* A function is known by its domain, name and overload together. NULL data: memory ran out. */
static isn_bytes key_of(isn_region *region, isn_bytes domain, isn_bytes name, isn_bytes overload) {
    const isn_bytes parts[] = {isn_onnx_domain(domain), name, overload};
    const size_t size = parts[0].size + name.size + overload.size + ISN_COUNT_OF(parts);
    unsigned char *key = isn_region_array(region, size, 1);
    for (size_t i = 0, place = 0; key && i < ISN_COUNT_OF(parts); place += parts[i++].size + 1)
        if (parts[i].size)
            memcpy(key + place, parts[i].data, parts[i].size);
    return (isn_bytes){key, size};
}

isonn_status isn_onnx_add_functions(isn_onnx_importer *importer, isn_onnx_list functions) {
    isn_region *region = &importer->region;
    for (size_t i = 0; i < functions.count; i++) {
        isn_onnx_function *function = ISN_REGION_NEW(region, isn_onnx_function, 1);
        if (!function)
            return ISONN_ERROR_MEMORY;
        ISN_TRY(isn_onnx_decode_function(&importer->decoder, functions.items[i], function));
        const isn_bytes key = key_of(region, function->domain, function->name, function->overload);
        if (!key.data)
            return ISONN_ERROR_MEMORY;
        ISN_REQUIRE_VALID(!isn_names_find(&importer->functions, key),
                          "function \"%.*s\" is defined twice", ISN_BYTES_TEXT(function->name));
        ISN_TRY(isn_names_set(&importer->functions, region, key, function));
    }
    return ISONN_OK;
}

static isonn_status bind_attributes(isn_onnx_call *call, const isn_onnx_function *function,
                                    isn_names *attributes) {
    isn_region *region = &call->region;
    const isn_onnx_decoder decoder = {region, call->scope->importer->decoder.file};
    isn_names declared = {0};
    for (size_t i = 0; i < function->attribute_names.count; i++)
        ISN_TRY(isn_names_set(&declared, region, function->attribute_names.items[i], &declared));
    for (size_t i = 0; i < function->attribute_defaults.count; i++) {
        isn_onnx_attribute *value = ISN_REGION_NEW(region, isn_onnx_attribute, 1);
        if (!value)
            return ISONN_ERROR_MEMORY;
        ISN_TRY(isn_onnx_decode_attribute(&decoder, function->attribute_defaults.items[i], value));
        ISN_TRY(isn_names_set(&declared, region, value->name, &declared));
        ISN_TRY(isn_names_set(attributes, region, value->name, value));
    }
    for (size_t i = 0; i < call->node.attribute_count; i++) {
        isn_onnx_attribute *value = &call->node.attributes[i];
        ISN_REQUIRE_VALID(isn_names_find(&declared, value->name),
                          "the function has no attribute \"%.*s\"", ISN_BYTES_TEXT(value->name));
        ISN_TRY(isn_names_set(attributes, region, value->name, value));
    }
    return ISONN_OK;
}

static isonn_status inline_function(isn_onnx_call *call, const isn_onnx_function *function) {
    isn_onnx_importer *importer = call->scope->importer;
    ISN_REQUIRE_VALID(call->input_count <= function->inputs.count &&
                          call->output_count <= function->outputs.count,
                      "has %zu inputs and %zu outputs, but the function has %zu and %zu",
                      call->input_count, call->output_count, function->inputs.count,
                      function->outputs.count);
    ISN_TRY(isn_onnx_expand(importer, function->size));
    isn_onnx_frame frame = {.is_function = true};
    if (function->opsets.count == 0)
        frame.versions = call->scope->frame->versions;
    ISN_TRY(isn_onnx_read_opsets(importer, function->opsets, &call->region, &frame));
    ISN_TRY(bind_attributes(call, function, &frame.attributes));
    isn_onnx_scope scope = {
        .importer = importer, .frame = &frame, .graph = call->graph, .region = &call->region};
    for (size_t i = 0; i < function->inputs.count; i++) {
        isn_tensor *argument = i < call->input_count ? call->inputs[i] : NULL;
        ISN_TRY(argument ? isn_onnx_bind(&scope, function->inputs.items[i], argument)
                         : isn_names_set(&frame.absent_inputs, &call->region,
                                         function->inputs.items[i], &frame));
    }
    ISN_TRY(isn_onnx_import_nodes(&scope, function->nodes));
    for (size_t i = 0; i < call->output_count; i++)
        if (isn_onnx_wants(call, i))
            ISN_TRY(isn_onnx_look_up(&scope, function->outputs.items[i], &call->outputs[i]));
    return ISONN_OK;
}

isonn_status isn_onnx_call_function(isn_onnx_call *call, bool *found) {
    const isn_names *functions = &call->scope->importer->functions;
    *found = false;
    if (functions->count == 0)
        return ISONN_OK;
    const isn_onnx_node *node = &call->node;
    const isn_bytes key = key_of(&call->region, node->domain, node->op_type, node->overload);
    if (!key.data)
        return ISONN_ERROR_MEMORY;
    const isn_onnx_function *function = isn_names_find(functions, key);
    *found = function != NULL;
    return function ? inline_function(call, function) : ISONN_OK;
}

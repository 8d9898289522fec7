#include "formats/onnx/sequence.h"

#include <stdio.h>
#include <string.h>

isn_onnx_scope isn_onnx_inner_scope(isn_onnx_scope *parent, isn_graph *graph, isn_region *region) {
    return (isn_onnx_scope){.importer = parent->importer,
                            .frame = parent->frame,
                            .graph = graph,
                            .region = region,
                            .parent = parent};
}

isonn_status isn_onnx_bind(isn_onnx_scope *scope, isn_bytes name, isn_tensor *value) {
    return isn_names_set(&scope->values, scope->region, name, value);
}

/* Brings a value of the parent's graph into the scope's. Constants need no passing. */
static isonn_status capture(isn_onnx_scope *scope, isn_bytes name, isn_tensor *outer) {
    if (outer == &scope->importer->lost)
        return isn_onnx_bind(scope, name, outer);
    if (isn_onnx_is_sequence(outer))
        return isn_onnx_capture_sequence(scope, name, outer);
    if (!outer->data)
        return scope->capture(scope->context, name, outer);
    isn_tensor *constant = isn_onnx_shared_constant(scope->graph, outer);
    ISN_TRY(scope->graph->status);
    return isn_onnx_bind(scope, name, constant);
}

/* The recursion is as deep as the nesting, which is limited. */
static isonn_status find(isn_onnx_scope *scope, isn_bytes name, isn_tensor **value) {
    *value = isn_names_find(&scope->values, name);
    if (*value)
        return ISONN_OK;
    ISN_REQUIRE_VALID(scope->parent, "is read before anything writes it");
    ISN_TRY(find(scope->parent, name, value));
    if (scope->parent->graph == scope->graph)
        return ISONN_OK;
    ISN_TRY(capture(scope, name, *value));
    *value = isn_names_find(&scope->values, name);
    return ISONN_OK;
}

isonn_status isn_onnx_look_up(isn_onnx_scope *scope, isn_bytes name, isn_tensor **value) {
    const isonn_status status = find(scope, name, value);
    if (status != ISONN_OK)
        *value = &scope->importer->lost;
    return isn_onnx_report(scope->importer, status, "value", name);
}

/* Notes the message with the operator that met it, and says whether they are new. */
static isonn_status note_problem(isn_onnx_importer *importer, bool *is_new) {
    char text[ISN_MESSAGE_CAPACITY];
    (void)snprintf(text, sizeof text, "%s %s", importer->call ? importer->call->origin.op_name : "",
                   isn_error_message());
    *is_new = !isn_names_find(&importer->problems, isn_bytes_of(text));
    if (!*is_new)
        return ISONN_OK;
    char *copy = isn_region_string(&importer->region, text, strlen(text));
    return copy ? isn_names_set(&importer->problems, &importer->region, isn_bytes_of(copy), copy)
                : ISONN_ERROR_MEMORY;
}

isonn_status isn_onnx_report(isn_onnx_importer *importer, isonn_status status, const char *what,
                             isn_bytes name) {
    if (status == ISONN_OK || status == ISONN_ERROR_MEMORY)
        return status;
    bool is_new = true;
    if (status != ISONN_ERROR_LIMIT)
        ISN_TRY(note_problem(importer, &is_new));
    if (!is_new)
        return ISONN_OK;
    if (what)
        isn_error_add_place("%s \"%.*s\"", what, ISN_BYTES_TEXT(name));
    /* A limit ends the import, and gains its places on the way out. */
    for (const isn_onnx_call *call = importer->call; call && status != ISONN_ERROR_LIMIT;
         call = call->outer)
        isn_fail_at_origin(status, &call->origin);
    return isn_module_add_problem(importer->module, status);
}

isn_bytes isn_onnx_domain(isn_bytes domain) {
    return isn_bytes_are(domain, "ai.onnx") ? (isn_bytes){0} : domain;
}

isonn_status isn_onnx_read_opsets(isn_onnx_importer *importer, isn_onnx_list opsets,
                                  isn_region *region, isn_onnx_frame *frame) {
    int64_t *versions = ISN_REGION_NEW(region, int64_t, opsets.count);
    if (!versions)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < opsets.count; i++) {
        isn_bytes domain;
        ISN_TRY(isn_onnx_decode_opset(&importer->decoder, opsets.items[i], &domain, &versions[i]));
        domain = isn_onnx_domain(domain);
        /* Of a domain that is listed twice, the highest version counts. */
        const int64_t *earlier = isn_names_find(&frame->versions, domain);
        if (!earlier || *earlier < versions[i])
            ISN_TRY(isn_names_set(&frame->versions, region, domain, &versions[i]));
        if (domain.size == 0 && versions[i] > ISN_ONNX_NEWEST_OPSET)
            ISN_TRY(isn_module_add_problem(
                importer->module, ISN_FAIL(ISONN_ERROR_UNSUPPORTED,
                                           "opset %" PRId64 " is not supported; the newest is %d",
                                           versions[i], ISN_ONNX_NEWEST_OPSET)));
    }
    return ISONN_OK;
}

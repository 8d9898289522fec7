#include "runtime/custom.h"

#include "base/checked.h"
#include "ir/ops/control.h"
#include "runtime/api.h"

#include <stdio.h>
#include <string.h>

static size_t index_of(const isn_node *node) {
    return (size_t)((const isn_custom_attrs *)node->attrs)->index;
}

static const isn_custom *custom_of(const isn_node *node) {
    return &node->graph->module->customs[index_of(node)];
}

size_t isn_custom_scratch_bytes(const isn_node *node) {
    return (node->input_count + node->output_count) *
           (sizeof(isonn_tensor_info) + sizeof(isonn_tensor_info *));
}

/* The scratch memory starts with the descriptions of the inputs, then of the outputs. */
static isonn_custom_call make_call(const isn_node *node, void *scratch) {
    const size_t count = node->input_count + node->output_count;
    isonn_tensor_info *infos = scratch;
    isonn_tensor_info **pointers = (isonn_tensor_info **)(infos + count);
    for (size_t i = 0; i < count; i++) {
        const isn_tensor *tensor =
            i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
        pointers[i] = tensor ? &infos[i] : NULL;
        if (tensor)
            infos[i] = isn_describe(tensor, &tensor->shape);
    }
    return (isonn_custom_call){.struct_size = sizeof(isonn_custom_call),
                               .node = index_of(node),
                               .options = custom_of(node)->options,
                               .options_size = custom_of(node)->options_size,
                               .input_count = node->input_count,
                               .output_count = node->output_count,
                               .inputs = (const isonn_tensor_info *const *)pointers,
                               .outputs = pointers + node->input_count};
}

static isonn_status explain(const isn_node *node, const isonn_custom_call *call,
                            isonn_status status) {
    if (status == ISONN_OK)
        return status;
    const bool is_failure = status > ISONN_OK && status < ISONN_PENDING;
    return ISN_FAIL(is_failure ? status : ISONN_ERROR_DATA, "custom operator \"%.200s\": %s",
                    custom_of(node)->name, call->error ? call->error : "it failed");
}

isonn_status isn_run_custom(const isn_node *node, const void *const *inputs, void *const *outputs,
                            void *scratch) {
    const isonn_custom_op *op = custom_of(node)->implementation;
    isonn_custom_call call = make_call(node, scratch);
    isonn_tensor_info *infos = scratch;
    for (size_t i = 0; i < node->input_count; i++)
        infos[i].data = (void *)inputs[i];
    for (size_t i = 0; i < node->output_count; i++)
        infos[node->input_count + i].data = outputs[i];
    return explain(node, &call, op->run(op->user, &call));
}

static isonn_status infer_custom(isn_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i]->shape = isn_shape_unknown(ISONN_UNKNOWN);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !isn_shape_is_static(&node->inputs[i]->shape))
            return ISONN_OK;
    const isonn_allocator *allocator = node->graph->region.allocator;
    void *scratch = isn_allocate(allocator, isn_custom_scratch_bytes(node));
    if (!scratch)
        return ISONN_ERROR_MEMORY;
    const isonn_custom_op *op = custom_of(node)->implementation;
    isonn_custom_call call = make_call(node, scratch);
    isonn_status status = explain(node, &call, op->infer(op->user, &call));
    for (size_t i = 0; i < node->output_count && status == ISONN_OK; i++)
        status = isn_read_shape(call.outputs[i]->rank, call.outputs[i]->shape, true,
                                &node->outputs[i]->shape);
    isn_release(allocator, scratch);
    return status;
}

static isonn_status read_ops(const isonn_custom_op *const *ops, size_t count,
                             isonn_custom_op *own) {
    for (size_t i = 0; i < count; i++) {
        const isonn_custom_op *custom_op = ops[i];
        ISN_TRY(ISN_READ_STRUCT(custom_op, &own[i]));
        ISN_REQUIRE_ARGUMENT(own[i].name && own[i].run, "custom operator %zu lacks `name` or `run`",
                             i);
    }
    return ISONN_OK;
}

static void add_to_missing(const isn_node *node, size_t missing_count) {
    char quoted[200 + sizeof "\"\""];
    (void)snprintf(quoted, sizeof quoted, "\"%.200s\"", custom_of(node)->name);
    if (missing_count == 0)
        isn_error_set("no implementation is given for the custom operator %s", quoted);
    else if (!strstr(isn_error_message(), quoted))
        isn_error_set("%s, nor for %s", isn_error_message(), quoted);
}

isonn_status isn_resolve_customs(isn_module *module, const isonn_custom_op *const *ops,
                                 size_t count) {
    isonn_custom_op *own = ISN_REGION_NEW(&module->region, isonn_custom_op, count);
    module->customs = isn_region_copy(&module->region, module->customs,
                                      module->custom_count * sizeof *module->customs);
    if (!own || !module->customs)
        return ISONN_ERROR_MEMORY;
    ISN_TRY(read_ops(ops, count, own));
    for (size_t i = 0; i < module->custom_count; i++) {
        for (size_t j = 0; j < count; j++) {
            if (strcmp(own[j].name, module->customs[i].name) != 0)
                continue;
            module->customs[i].implementation = &own[j];
            module->customs[i].infer = own[j].infer ? infer_custom : NULL;
        }
    }
    const isn_node *first_missing = NULL;
    size_t missing_count = 0;
    for (size_t i = 0; i < module->graph_count; i++) {
        ISN_FOR_EACH_NODE(node, module->graphs[i]) {
            if (node->op != ISN_OP_CUSTOM || custom_of(node)->implementation)
                continue;
            add_to_missing(node, missing_count++);
            first_missing = first_missing ? first_missing : node;
        }
    }
    return first_missing ? isn_fail_at_node(ISONN_ERROR_UNSUPPORTED, first_missing) : ISONN_OK;
}

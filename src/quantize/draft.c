#include "quantize/draft.h"

#include "ir/infer.h"
#include "ir/ops/control.h"
#include "passes/inline.h"
#include "passes/passes.h"
#include "quantize/lower/lower.h"
#include "runtime/program.h"

#include <string.h>

/* The second round sees the branches that the first one decided, and the loops that it unrolled. */
#define PASS_ROUNDS 2
#define MOST_UNROLLED_NODES 100000

static isonn_status fix_shapes(isn_graph *graph) {
    for (size_t i = 0; i < graph->input_count; i++) {
        isn_tensor *input = graph->inputs[i];
        const isn_shape open = input->shape;
        if (open.rank > 0 && open.dim[0] == ISONN_UNKNOWN)
            input->shape.dim[0] = 1;
        ISN_REQUIRE_ARGUMENT(isn_shape_is_static(&input->shape),
                             "input \"%s\" has the open shape %s, and needs a fixed one",
                             input->name, isn_shape_text(&open).text);
    }
    return ISONN_OK;
}

/* The passes whose results no builtin stands for. */
static uint32_t unwanted_passes(void) {
    uint32_t mask = 0;
    for (size_t i = 0; isn_pass_name(i); i++)
        if (!strcmp(isn_pass_name(i), "fuse_attention") || !strcmp(isn_pass_name(i), "tabulate"))
            mask |= 1U << i;
    return mask;
}

static isonn_status rewrite(isn_module *module, isn_graph *graph, bool reads_weights) {
    for (size_t i = 0; i < module->graph_count; i++)
        ISN_TRY(isn_infer_graph(module->graphs[i]));
    for (int round = 0; round < PASS_ROUNDS; round++) {
        ISN_TRY(isn_rewrite_graph(graph, isn_widen_weights, &reads_weights));
        ISN_TRY(isn_run_passes(module, &(isn_pass_options){.disabled = unwanted_passes()}));
        ISN_TRY(isn_unroll_loops(graph, MOST_UNROLLED_NODES));
        ISN_TRY(isn_infer_graph(graph));
        ISN_TRY(isn_fold_graph(graph));
    }
    return isn_infer_graph(graph);
}

/* Leaves `graph`, and after it any graph that sets the variables. */
static void keep_only(isn_module *module, isn_graph *graph) {
    isn_graph *initializer =
        module->init_graph == ISN_NO_GRAPH ? NULL : module->graphs[module->init_graph];
    for (size_t i = 0; i < module->graph_count; i++)
        if (module->graphs[i] != graph && module->graphs[i] != initializer)
            isn_graph_destroy(module->graphs[i]);
    module->graphs[0] = graph;
    module->graph_count = 1;
    module->signature_count = 0;
    if (initializer) {
        module->init_graph = module->graph_count++;
        module->graphs[module->init_graph] = initializer;
    }
}

/* TensorFlow Lite's variables have no value until one is assigned. */
static isonn_status initialize_variables(isn_module *module) {
    bool *is_set = ISN_REGION_NEW(&module->region, bool, module->variable_count);
    if (!is_set)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < module->graph_count; i++)
        ISN_FOR_EACH_NODE(node, module->graphs[i])
            if (node->op == ISN_OP_ASSIGN_VARIABLE && (i > 0 || isn_tflite_is_inner_access(node)))
                is_set[((const isn_variable_attrs *)node->attrs)->variable] = true;
    if (!memchr(is_set, false, module->variable_count))
        return ISONN_OK;
    isn_graph *graph;
    if (module->init_graph == ISN_NO_GRAPH)
        ISN_TRY(isn_module_add_graph(module, &graph));
    module->init_graph = 1;
    graph = module->graphs[1];
    graph->insert_before = graph->first;
    for (size_t i = 0; i < module->variable_count; i++) {
        const isn_tensor *variable = &module->variables[i];
        if (is_set[i])
            continue;
        void *data;
        isn_tensor *value = isn_emit_blank_constant(graph, variable->type, variable->shape, &data);
        value->quant = variable->quant;
        if (data && variable->data)
            memcpy(data, variable->data, isn_tensor_bytes(variable));
        for (size_t k = 0; data && !variable->data && k < isn_tensor_elements(variable); k++)
            isn_store_real(variable->type, data, k, isn_tensor_zero_point(variable, 0));
        isn_graph_add_node(graph, ISN_OP_ASSIGN_VARIABLE, &(isn_variable_attrs){(int32_t)i}, &value,
                           1, NULL, 0);
    }
    return graph->status;
}

isonn_status isn_draft_begin(isonn_model *model, const isonn_convert_options *options,
                             bool reads_weights, isn_draft *draft) {
    *draft = (isn_draft){model};
    ISN_REQUIRE_ARGUMENT(options->input_shapes || !options->input_shape_count,
                         "`input_shapes` is NULL");
    const isn_module *source = model->module;
    size_t index;
    ISN_TRY(isn_model_check(model));
    ISN_TRY(isn_model_find_graph(model, options->signature, &index));
    for (size_t i = 0; i < source->graph_count; i++)
        ISN_TRY(source->graphs[i]->status);
    for (size_t i = source->signature_count; i-- > 0;)
        if (source->signatures[i].graph == index &&
            (!options->signature || !strcmp(options->signature, source->signatures[i].name)))
            draft->signature = &source->signatures[i];
    isn_module *module = draft->rewritten = isn_module_clone(source);
    if (!module)
        return ISONN_ERROR_MEMORY;
    isn_graph *graph = module->graphs[index];
    const isonn_program_options shapes = {.input_shapes = options->input_shapes,
                                          .input_shape_count = options->input_shape_count,
                                          .shaped_signature = options->signature};
    ISN_TRY(isn_replace_shapes(model, module, &shapes));
    ISN_TRY(fix_shapes(graph));
    ISN_TRY(rewrite(module, graph, reads_weights));
    ISN_FOR_EACH_NODE(node, graph)
        if (node->op == ISN_OP_IF || node->op == ISN_OP_WHILE)
            return isn_fail_at_node(
                ISN_FAIL(ISONN_ERROR_UNSUPPORTED,
                         "loops and branches that depend on the data are not written"),
                node);
    ISN_TRY(isn_restore_names(source->graphs[index], graph));
    draft->module = isn_module_clone(module);
    if (!draft->module)
        return ISONN_ERROR_MEMORY;
    keep_only(draft->module, draft->module->graphs[index]);
    return ISONN_OK;
}

void isn_draft_clear(isn_draft *draft) {
    isn_module_destroy(draft->module);
    isn_module_destroy(draft->rewritten);
}

isonn_status isn_check_writable(isn_graph *graph, bool (*is_excused)(const isn_node *node)) {
    isn_findings refused = {&graph->region};
    ISN_FOR_EACH_NODE(node, graph)
        if (!(is_excused && is_excused(node)) && isn_tflite_check_node(node) != ISONN_OK)
            isn_add_finding(&refused, node);
    ISN_TRY(graph->status);
    return isn_report_findings(&refused, "cannot be written as .tflite");
}

isonn_status isn_draft_write(const isn_draft *draft, isn_module *module, bool allow_inexact,
                             isonn_tflite *tflite) {
    for (size_t i = 0; i < module->graph_count; i++) {
        isn_lowering lowering = {module->graphs[i], ISONN_FLOAT32, &tflite->inexact};
        ISN_TRY(isn_lower_to_builtins(&lowering));
        isn_invent_names(module->graphs[i]);
        ISN_TRY(isn_check_writable(module->graphs[i], NULL));
        /* Only the lowered graph shows which variables lie inside builtins. */
        if (i == 0)
            ISN_TRY(initialize_variables(module));
    }
    if (!allow_inexact)
        ISN_TRY(isn_report_findings(&tflite->inexact, "would give other bits as .tflite"));
    isn_metadata *own = ISN_REGION_NEW(&module->region, isn_metadata, module->metadata_count);
    if (!own)
        return ISONN_ERROR_MEMORY;
    isn_tflite_contents contents = {module->graphs[0],
                                    module->graph_count > 1 ? module->graphs[1] : NULL,
                                    draft->signature, own};
    for (size_t i = 0; i < module->metadata_count; i++)
        if (strncmp(module->metadata[i].name, ISN_OWN_METADATA, strlen(ISN_OWN_METADATA)) == 0)
            own[contents.metadata_count++] = module->metadata[i];
    return isn_tflite_write(&contents, &tflite->builder, &tflite->bytes);
}

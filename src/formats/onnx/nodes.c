/* The walk over a graph's nodes: finds each one's operator, calls it, and steps over its problems.
 */
#include "base/limits.h"
#include "formats/onnx/operators.h"
#include "formats/onnx/sequence.h"
#include "formats/onnx/tensor.h"

#include <stdio.h>
#include <string.h>

enum {
    LONGEST_OPERATOR_NAME = 256,
    MAX_EXPANDED_BYTES = 1 << 26
};

static const isn_onnx_operator *const groups[] = {
    isn_onnx_activation_operators,  isn_onnx_attention_operators, isn_onnx_constant_operators,
    isn_onnx_control_operators,     isn_onnx_conv_operators,      isn_onnx_einsum_operators,
    isn_onnx_elementwise_operators, isn_onnx_image_operators,     isn_onnx_index_operators,
    isn_onnx_integer_operators,     isn_onnx_loss_operators,      isn_onnx_matmul_operators,
    isn_onnx_microsoft_operators,   isn_onnx_normalize_operators, isn_onnx_pool_operators,
    isn_onnx_qlinear_operators,     isn_onnx_quantize_operators,  isn_onnx_random_operators,
    isn_onnx_recurrent_operators,   isn_onnx_reduce_operators,    isn_onnx_sequence_operators,
    isn_onnx_shape_operators,       isn_onnx_signal_operators};

isonn_status isn_onnx_add_operators(isn_onnx_importer *importer) {
    for (size_t i = 0; i < ISN_COUNT_OF(groups); i++)
        for (const isn_onnx_operator *row = groups[i]; row->name; row++)
            ISN_TRY(isn_names_set(&importer->operators, &importer->region, isn_bytes_of(row->name),
                                  (void *)row));
    return ISONN_OK;
}

isonn_status isn_onnx_expand(isn_onnx_importer *importer, size_t bytes) {
    importer->expanded_bytes += ISN_MIN(bytes, (size_t)MAX_EXPANDED_BYTES + 1);
    ISN_REQUIRE(importer->expanded_bytes <= MAX_EXPANDED_BYTES, ISONN_ERROR_LIMIT,
                "the model's functions and sequences expand past the limit of %d bytes",
                MAX_EXPANDED_BYTES);

    return ISONN_OK;
}

static isonn_status name_origin(isn_onnx_call *call) {
    const isn_onnx_node *node = &call->node;
    const isn_bytes domain = isn_onnx_domain(node->domain);
    char text[2 * LONGEST_OPERATOR_NAME];
    (void)snprintf(text, sizeof text, "%.*s%s%.*s", ISN_BYTES_TEXT(domain), domain.size ? "." : "",
                   ISN_BYTES_TEXT(node->op_type));
    isn_region *region = &call->graph->region;
    call->origin.op_name = isn_region_string(region, text, strlen(text));
    call->origin.name = isn_region_string(region, (const char *)node->name.data, node->name.size);
    return call->origin.op_name && call->origin.name ? ISONN_OK : ISONN_ERROR_MEMORY;
}

/* Puts the function's caller's attributes in place of references, and drops those that it lacks. */
static isonn_status resolve_references(isn_onnx_call *call) {
    isn_onnx_node *node = &call->node;
    size_t kept = 0;
    for (size_t i = 0; i < node->attribute_count; i++) {
        const isn_bytes name = node->attributes[i].name, reference = node->attributes[i].reference;
        const isn_onnx_attribute *value =
            reference.size ? isn_names_find(&call->scope->frame->attributes, reference)
                           : &node->attributes[i];
        if (!value)
            continue;
        ISN_TRY(isn_onnx_expand(call->scope->importer,
                                reference.size ? value->bytes.size + value->count : 0));
        node->attributes[kept] = *value;
        node->attributes[kept].name = name;
        node->attributes[kept++].was_read = false;
    }
    node->attribute_count = kept;
    return ISONN_OK;
}

static isonn_status find_inputs(isn_onnx_call *call) {
    const isn_onnx_node *node = &call->node;
    call->output_count = node->outputs.count;
    call->inputs =
        ISN_REGION_NEW(&call->region, isn_tensor *, node->inputs.count + ISN_ONNX_MIN_PLACES);
    call->outputs =
        ISN_REGION_NEW(&call->region, isn_tensor *, node->outputs.count + ISN_ONNX_MIN_PLACES);
    if (!call->inputs || !call->outputs)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < node->inputs.count; i++) {
        const isn_bytes name = node->inputs.items[i];
        if (name.size == 0 || isn_names_find(&call->scope->frame->absent_inputs, name))
            continue;
        ISN_TRY(isn_onnx_look_up(call->scope, name, &call->inputs[i]));
        call->input_count = i + 1;
    }
    return ISONN_OK;
}

static isonn_status prepare_inputs(isn_onnx_call *call, const isn_onnx_operator *row) {
    ISN_REQUIRE_SUPPORTED(call->input_count <= row->max_inputs, "input %zu is not supported",
                          call->input_count - 1);
    for (size_t i = 0; i < row->min_inputs; i++)
        ISN_REQUIRE_VALID(call->inputs[i], "input %zu is missing", i);
    for (size_t i = 0; i < call->input_count; i++) {
        isn_tensor *input = call->inputs[i];
        ISN_REQUIRE_SUPPORTED(!input || !isn_onnx_is_sequence(input) ||
                                  row->flags & ISN_ONNX_SEES_SEQUENCES,
                              "a sequence is not supported as input %zu", i);
    }
    for (size_t i = 0; i < call->input_count; i++) {
        isn_tensor *input = call->inputs[i];
        if (input == &call->scope->importer->lost && call->graph->status == ISONN_OK) {
            call->graph->status = ISONN_ERROR_MODEL;
            call->is_reported = true;
        }
        if (input && !(row->flags & ISN_ONNX_SEES_SCALES) &&
            !(i == 0 && input->quant.count == 1 && row->flags & ISN_ONNX_KEEPS_SCALE))
            call->inputs[i] = isn_onnx_plain(call->graph, input);
    }
    return ISONN_OK;
}

static isonn_status import_widened(isn_onnx_call *call, const isn_onnx_operator *row) {
    isonn_type narrow = ISONN_TYPE_NONE;
    for (size_t i = 0; i < call->input_count; i++) {
        isn_tensor *input = call->inputs[i];
        if (!input || (input->type != ISONN_FLOAT16 && input->type != ISONN_BFLOAT16))
            continue;
        narrow = i == 0 ? input->type : narrow;
        call->inputs[i] = isn_emit_cast(call->graph, input, ISONN_FLOAT32);
    }
    ISN_TRY(row->import(call));
    for (size_t i = 0; narrow && i < call->output_count; i++)
        if (call->outputs[i] && call->outputs[i]->type == ISONN_FLOAT32)
            call->outputs[i] = isn_emit_cast(call->graph, call->outputs[i], narrow);
    return ISONN_OK;
}

static bool is_fatal(isonn_status status) {
    return status == ISONN_ERROR_MEMORY || status == ISONN_ERROR_LIMIT;
}

static isonn_status call_operator(isn_onnx_call *call) {
    isn_onnx_importer *importer = call->scope->importer;
    const isn_onnx_operator *row =
        isn_names_find(&importer->operators, isn_bytes_of(call->origin.op_name));
    ISN_REQUIRE_SUPPORTED(row, "this operator is not supported");
    const int64_t *version =
        isn_names_find(&call->scope->frame->versions, isn_onnx_domain(call->node.domain));
    ISN_REQUIRE_VALID(version, "the model imports no opset for this operator's domain");
    call->version = *version;
    call->variant = row->variant;
    ISN_TRY(prepare_inputs(call, row));

    isn_graph *graph = call->graph;
    isonn_status status =
        row->flags & ISN_ONNX_WIDENS ? import_widened(call, row) : row->import(call);
    if (graph->status != ISONN_OK && !is_fatal(status))
        status = graph->status;
    if (is_fatal(status))
        return status;
    if (status != ISONN_OK && !call->is_reported) {
        graph->status = ISONN_OK;
        isn_onnx_refuse(call, status);
    }
    for (size_t i = 0; i < call->node.attribute_count && !is_fatal(graph->status); i++)
        if (!call->node.attributes[i].was_read)
            isn_onnx_refuse(call,
                            ISN_FAIL(ISONN_ERROR_UNSUPPORTED, "attribute \"%.*s\" is not supported",
                                     ISN_BYTES_TEXT(call->node.attributes[i].name)));
    for (size_t i = 0; i < call->output_count && graph->status == ISONN_OK; i++)
        ISN_REQUIRE_SUPPORTED(call->outputs[i] || !isn_onnx_wants(call, i),
                              "output %zu is not supported", i);
    return graph->status;
}

static isonn_status bind_outputs(isn_onnx_call *call, bool are_lost) {
    isn_onnx_scope *scope = call->scope;
    isn_tensor *lost = &scope->importer->lost;
    for (size_t i = 0; i < call->output_count; i++) {
        const isn_bytes name = call->node.outputs.items[i];
        isn_tensor *output = are_lost ? lost : call->outputs[i];
        if (name.size == 0)
            continue;
        if (isn_names_find(&scope->values, name))
            ISN_TRY(isn_onnx_report(
                scope->importer, ISN_FAIL(ISONN_ERROR_MODEL, "is written twice"), "value", name));
        if (output != lost && !output->name[0])
            isn_tensor_set_name(call->graph, output, (const char *)name.data, name.size);
        ISN_TRY(isn_onnx_bind(scope, name, output));
    }
    return call->graph->status;
}

static isonn_status run_call(isn_onnx_call *call) {
    ISN_REQUIRE(call->depth <= ISN_MAX_NESTING, ISONN_ERROR_LIMIT,
                "subgraphs and functions nest past the limit of %d", ISN_MAX_NESTING);
    ISN_TRY(resolve_references(call));
    ISN_TRY(find_inputs(call));
    call->graph->origin = call->origin;
    bool is_function;
    isonn_status status = isn_onnx_call_function(call, &is_function);
    if (status == ISONN_OK && !is_function)
        status = call_operator(call);
    if (is_fatal(status))
        return status;
    call->graph->status = ISONN_OK;
    if (!call->is_reported)
        ISN_TRY(isn_onnx_report(call->scope->importer, status, NULL, (isn_bytes){0}));
    return bind_outputs(call, status != ISONN_OK);
}

static isonn_status import_node(isn_onnx_call *call, isn_bytes message) {
    isn_onnx_importer *importer = call->scope->importer;

    ISN_TRY(isn_onnx_expand(importer, call->scope->frame->is_function ? message.size : 0));
    const isn_onnx_decoder decoder = {&call->region, importer->decoder.file};
    ISN_TRY(isn_onnx_decode_node(&decoder, message, &call->node));
    ISN_TRY(name_origin(call));
    importer->call = call;
    const isonn_status status = run_call(call);
    importer->call = call->outer;
    return status == ISONN_OK ? status : isn_fail_at_origin(status, &call->origin);
}

isonn_status isn_onnx_import_nodes(isn_onnx_scope *scope, isn_onnx_list nodes) {
    const isn_onnx_call *outer = scope->importer->call;

    for (size_t i = 0; i < nodes.count; i++) {
        ISN_REQUIRE(scope->importer->node_count++ + nodes.count - i <= ISN_MAX_NODES,
                    ISONN_ERROR_LIMIT, "the model is past the limit of %d nodes", ISN_MAX_NODES);
        isn_onnx_call call = {.scope = scope,
                              .graph = scope->graph,
                              .region = {.allocator = scope->importer->module->allocator},
                              .origin = {.index = i},
                              .outer = outer,
                              .depth = outer ? outer->depth + 1 : 0};
        const isonn_status status = import_node(&call, nodes.items[i]);
        isn_region_clear(&call.region);
        ISN_TRY(status);
    }
    if (outer)
        scope->graph->origin = outer->origin;
    return ISONN_OK;
}

isonn_status isn_onnx_import_initializers(isn_onnx_scope *scope, const isn_onnx_graph *graph) {
    isn_onnx_importer *importer = scope->importer;
    const size_t dense_count = graph->initializers.count;
    for (size_t i = 0; i < dense_count + graph->sparse_initializers.count; i++) {
        isn_bytes name;
        isn_tensor *tensor;
        isonn_status status =
            i < dense_count
                ? isn_onnx_read_tensor(importer, scope->graph, graph->initializers.items[i], &name,
                                       &tensor)
                : isn_onnx_read_sparse_tensor(importer, scope->graph,
                                              graph->sparse_initializers.items[i - dense_count],
                                              &name, &tensor);
        if (status == ISONN_OK && !scope->parent && isn_names_find(&scope->values, name))
            status = ISN_FAIL(ISONN_ERROR_MODEL, "is given twice");
        ISN_TRY(isn_onnx_report(importer, status, "initializer", name));
        scope->graph->status = ISONN_OK;
        if (!isn_names_find(&scope->values, name))
            ISN_TRY(isn_onnx_bind(scope, name, status == ISONN_OK ? tensor : &importer->lost));
    }
    return ISONN_OK;
}

isonn_status isn_onnx_import_subgraph(isn_onnx_scope *scope, const isn_onnx_graph *graph,
                                      isn_tensor ***outputs) {
    ISN_TRY(isn_onnx_import_initializers(scope, graph));
    ISN_TRY(isn_onnx_import_nodes(scope, graph->nodes));
    *outputs = ISN_REGION_NEW(scope->region, isn_tensor *, graph->outputs.count);
    if (!*outputs)
        return ISONN_ERROR_MEMORY;
    const isn_onnx_decoder decoder = {scope->region, scope->importer->decoder.file};
    for (size_t i = 0; i < graph->outputs.count; i++) {
        isn_onnx_value_info info;
        ISN_TRY(isn_onnx_decode_value_info(&decoder, graph->outputs.items[i], &info));
        ISN_TRY(isn_onnx_look_up(scope, info.name, &(*outputs)[i]));
    }
    return ISONN_OK;
}

#include "cli/model/describe.h"

#include "cli/frame/print.h"
#include "cli/model/inputs.h"
#include "ir/infer.h"
#include "ir/ops/attention.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "ir/ops/recurrent.h"

void cli_describe_tensor(cli_json *json, const isonn_tensor_info *info) {
    const isn_shape shape = cli_info_shape(info);
    cli_json_text(json, "name", info->name);
    cli_json_text(json, "type", isn_type_name(info->type));
    cli_json_shape(json, "shape", &shape);
    if (info->scale_count == 0)
        return;
    cli_json_array(json, "scales");
    for (size_t i = 0; i < info->scale_count; i++)
        cli_json_real(json, NULL, info->scales[i]);
    cli_json_end(json);
    cli_json_array(json, "zero_points");
    for (size_t i = 0; i < info->scale_count; i++)
        cli_json_integer(json, NULL, info->zero_points[i]);
    cli_json_end(json);
    if (info->scale_count > 1)
        cli_json_integer(json, "scale_axis", info->scale_axis);
}

const char *cli_node_operator(const isn_node *node) {
    return node->origin.op_name ? node->origin.op_name : node->def->name;
}

const char *cli_node_name(const isn_node *node) {
    if (node->origin.name && node->origin.name[0])
        return node->origin.name;
    return node->output_count > 0 ? node->outputs[0]->name : "";
}

static double elements_of(const isn_tensor *tensor) {
    return tensor ? (double)isn_tensor_elements(tensor) : 0;
}

/* How often each weight is used: once for each run of the last axis. */
static double rows_of(const isn_tensor *tensor) {
    return (double)isn_shape_product(&tensor->shape, 0, ISN_MAX(tensor->shape.rank - 1, 0));
}

static double recurrent_weights(const isn_node *node) {
    double weights = elements_of(isn_node_input(node, ISN_RECURRENT_PROJECTION));
    for (size_t gate = 0; gate < ISN_MAX_GATES; gate++)
        weights += elements_of(isn_node_input(node, ISN_RECURRENT_WEIGHTS + gate)) +
                   elements_of(isn_node_input(node, ISN_RECURRENT_RECURRENT + gate)) +
                   elements_of(isn_node_input(node, ISN_RECURRENT_AUX_WEIGHTS + gate));
    return weights;
}

double cli_node_multiply_adds(const isn_node *node) {
    if (!isn_node_is_static(node))
        return 0;
    isn_tensor *const *inputs = node->inputs;
    switch (node->op) {
    case ISN_OP_CONV:
    case ISN_OP_FULLY_CONNECTED: return rows_of(node->outputs[0]) * elements_of(inputs[1]);
    case ISN_OP_TRANSPOSE_CONV: return rows_of(inputs[0]) * elements_of(inputs[1]);
    case ISN_OP_MATMUL: {
        const isn_matmul_attrs *attrs = node->attrs;
        const int depth_axis = attrs->transpose_a && inputs[0]->shape.rank > 1 ? -2 : -1;
        return elements_of(node->outputs[0]) * (double)isn_tensor_dim(inputs[0], depth_axis);
    }
    case ISN_OP_ATTENTION: {
        const isn_attention_geometry sizes = isn_attention_geometry_of(node);
        return rows_of(inputs[0]) * (double)sizes.keys * (double)(sizes.depth + sizes.value_depth);
    }
    case ISN_OP_LSTM:
    case ISN_OP_GRU:
    case ISN_OP_RNN: return rows_of(inputs[0]) * recurrent_weights(node);
    case ISN_OP_SVDF: return rows_of(inputs[0]) * (elements_of(inputs[1]) + elements_of(inputs[2]));
    default: return 0;
    }
}

static void destroy_module(void *module) {
    isn_module_destroy(module);
}

isonn_status cli_trial_graph(cli_call *call, const cli_session *session, const isn_module *module,
                             const isn_graph **graph) {
    isn_module *clone = isn_module_clone(module);
    if (!clone)
        return ISN_OUT_OF_MEMORY();
    ISN_TRY(cli_defer(call, destroy_module, clone));
    isn_graph *shaped = clone->graphs[session->graph];
    for (size_t i = 0; i < shaped->input_count; i++)
        shaped->inputs[i]->shape = cli_trial_shape(session, i);
    *graph = shaped;
    if (isn_infer_graph(shaped) == ISONN_OK)
        return ISONN_OK;
    cli_note("at these shapes, %s", isn_error_message());
    *graph = module->graphs[session->graph];
    return ISONN_OK;
}

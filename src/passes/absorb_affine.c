/* Folds a float32 product or sum with a constant for each channel, such as a batch norm or a bias,
 * into the convolution or FULLY_CONNECTED before it. */
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "passes/rewrite.h"

#define MAX_LAYER_INPUTS 4

static bool is_per_channel(const isn_tensor *constant, const isn_tensor *y) {
    if (!constant->data || constant->type != ISONN_FLOAT32 || constant->shape.rank > y->shape.rank)
        return false;
    const int64_t count = (int64_t)isn_tensor_elements(constant);
    return count == 1 || (count == isn_tensor_dim(y, -1) && count == isn_tensor_dim(constant, -1));
}

static float channel_value(const isn_tensor *constant, size_t count, size_t channel) {
    return (float)isn_load_real(constant->type, constant->data, count > 1 ? channel : 0);
}

/* The axis of the weights that has one entry for each output channel, or -1. */
static int channel_axis(const isn_node *layer) {
    if (layer->op == ISN_OP_FULLY_CONNECTED)
        return ((const isn_fully_connected_attrs *)layer->attrs)->weights_transposed != 0;
    const isn_conv_attrs *attrs = layer->attrs;
    const int last = layer->inputs[1]->shape.rank - 1;
    const int outputs[] = {[ISN_FILTER_IHWO] = last, [ISN_FILTER_HWIO] = last};
    const int inputs[] = {
        [ISN_FILTER_OHWI] = last, [ISN_FILTER_OIHW] = 1, [ISN_FILTER_HWIO] = last - 1};
    if (layer->op == ISN_OP_CONV)
        return outputs[attrs->filter_layout];
    return attrs->groups <= 1 ? inputs[attrs->filter_layout] : -1;
}

/* Scaling copies the weights, which pays only if no other node keeps the first copy in use, and for
 * a FULLY_CONNECTED, which has far more weights than results, only to remove a batch norm. */
static bool can_scale(const isn_node *layer, isn_op op, const isn_tensor *factors) {
    const isn_tensor *weights = layer->inputs[1];
    const size_t count = isn_tensor_elements(factors);
    for (size_t i = 0; i < count; i++) {
        const float factor = channel_value(factors, count, i);
        if (!isfinite(op == ISN_OP_DIV ? 1 / factor : factor))
            return false;
    }
    return weights->data && weights->type == ISONN_FLOAT32 && isn_tensor_sole_user(weights) &&
           channel_axis(layer) >= 0 && (layer->op != ISN_OP_FULLY_CONNECTED || count > 1);
}

static float apply(isn_op op, float value, float operand) {
    switch (op) {
    case ISN_OP_ADD: return value + operand;
    case ISN_OP_SUB: return value - operand;
    case ISN_OP_MUL: return value * operand;
    default: return value / operand;
    }
}

static isn_tensor *scaled_weights(const isn_node *layer, isn_op op, const isn_tensor *factors) {
    const isn_tensor *weights = layer->inputs[1];
    const int axis = channel_axis(layer);
    const size_t channels = (size_t)weights->shape.dim[axis], count = isn_tensor_elements(factors);
    const size_t run = (size_t)isn_shape_product(&weights->shape, axis + 1, weights->shape.rank);
    isn_tensor *result =
        isn_emit_constant(layer->graph, ISONN_FLOAT32, weights->shape, weights->data);
    if (layer->graph->status != ISONN_OK)
        return result;
    float *value = (float *)result->data, *end = value + isn_tensor_elements(weights);
    for (size_t channel = 0; value < end; channel = channel + 1 < channels ? channel + 1 : 0) {
        const float factor = apply(op, 1, channel_value(factors, count, channel));
        for (size_t i = 0; i < run; i++)
            *value++ *= factor;
    }
    result->name = weights->name;
    isn_module_evict(layer->graph->module, weights);
    return result;
}

static isn_tensor *changed_bias(const isn_node *layer, isn_op op, const isn_tensor *constant) {
    const isn_tensor *bias = isn_node_input(layer, 2);
    const int64_t channels = isn_tensor_dim(layer->outputs[0], -1);
    const size_t count = isn_tensor_elements(constant);
    void *data;
    isn_tensor *result =
        isn_emit_blank_constant(layer->graph, ISONN_FLOAT32, ISN_SHAPE(channels), &data);
    for (size_t i = 0; data && i < (size_t)channels; i++)
        ((float *)data)[i] = apply(op, bias ? (float)isn_load_real(bias->type, bias->data, i) : 0,
                                   channel_value(constant, count, i));
    return result;
}

static isn_node *layer_before(const isn_tensor *y) {
    isn_node *layer = y->producer ? isn_private_producer(y, y->producer->op) : NULL;
    if (!layer || (layer->op != ISN_OP_CONV && layer->op != ISN_OP_TRANSPOSE_CONV &&
                   layer->op != ISN_OP_FULLY_CONNECTED))
        return NULL;
    const isn_tensor *bias = isn_node_input(layer, 2);
    return y->type == ISONN_FLOAT32 && isn_tensor_dim(y, -1) > 0 && !isn_node_clamps(layer) &&
                   (!bias || bias->data)
               ? layer
               : NULL;
}

static void absorb(isn_node *node, void *context) {
    (void)context;
    const bool commutes = node->op == ISN_OP_ADD || node->op == ISN_OP_MUL;
    const bool scales = node->op == ISN_OP_MUL || node->op == ISN_OP_DIV;
    if (!commutes && !scales && node->op != ISN_OP_SUB)
        return;
    const size_t side = commutes && node->inputs[0]->data;
    const isn_tensor *constant = node->inputs[1 - side];
    isn_tensor *y = node->inputs[side];
    isn_node *layer = layer_before(y);
    if (!layer || !is_per_channel(constant, y) || (scales && !can_scale(layer, node->op, constant)))
        return;
    isn_tensor *inputs[MAX_LAYER_INPUTS] = {layer->inputs[0], layer->inputs[1], NULL,
                                            isn_node_input(layer, 3)};
    if (scales)
        inputs[1] = scaled_weights(layer, node->op, constant);
    inputs[2] = changed_bias(layer, node->op, constant);
    isn_graph_build_before(node->graph, layer);
    layer = isn_try_replace(layer, layer->op, layer->attrs, inputs, inputs[3] ? 4 : 3);
    if (!layer)
        return;
    *isn_node_clamp(layer) = *isn_node_clamp(node);
    isn_replace_output(node, 0, y);
}

isonn_status isn_absorb_affine(isn_graph *graph) {
    return isn_rewrite_graph(graph, absorb, NULL);
}

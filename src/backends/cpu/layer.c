#include "backends/cpu/layer.h"

#include "backends/cpu/requant.h"
#include "ir/ops/binary.h"

static bool has_byte_weights(const isn_tensor *weights) {
    return isn_type_is_8bit(weights->type) || (weights->type == ISONN_INT4 && weights->data);
}

bool isn_layer_is_supported(const isn_node *node, size_t channels) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *weights = node->inputs[1];
    const isn_tensor *bias = isn_node_input(node, 2);
    const isn_tensor *y = node->outputs[0];
    if (isn_cpu_is_f32(x) && isn_cpu_is_f32(y) && (!bias || isn_cpu_is_f32(bias)))
        return isn_cpu_is_f32(weights) ||
               (has_byte_weights(weights) && weights->data && (!bias || bias->data));
    if (x->type == ISONN_INT16)
        return isn_wide_layer_is_supported(node, channels);
    if (!isn_cpu_is_q8(x) || !has_byte_weights(weights) || (bias && bias->type != ISONN_INT32) ||
        (weights->type == ISONN_INT4 && bias && !bias->data))
        return false;
    if (y->type == ISONN_INT32)
        return !isn_tensor_is_quantized(y) && !isn_node_clamps(node);
    for (size_t i = 0; i < channels && node->rounding == ISONN_ROUND_SHIFT; i++)
        if (!isn_cpu_can_rescale(isn_weighted_rescale(node, i)))
            return false;
    return isn_cpu_is_q8(y) && isn_tensor_is_quantized(y);
}

void isn_layer_connect_output(isn_lowering *lowering, isn_layer *layer, bool may_add) {
    const isn_tensor *output = layer->node->outputs[0];
    const isn_tensor *addend = NULL;
    const isn_node *user = isn_cpu_fusable_user(lowering);
    if (may_add && user && user->op == ISN_OP_ADD && isn_layer_is_float(layer) &&
        isn_clamp_is_none(layer->clamp) &&
        isn_shape_equal(&user->inputs[0]->shape, &user->inputs[1]->shape)) {
        addend = user->inputs[user->inputs[0] == output];
        output = user->outputs[0];
        layer->clamp = isn_binary_clamp_of(user);
        lowering->fused_nodes++;
    }
    layer->addend = isn_cpu_read_in_place(lowering, addend, output);
    layer->output = isn_cpu_write(lowering, output);
}

void isn_layer_connect(isn_lowering *lowering, isn_layer *layer, bool may_add) {
    layer->input = isn_cpu_read(lowering, layer->node->inputs[0]);
    isn_layer_connect_output(lowering, layer, may_add);
    if (layer->addend.buffer == layer->input.buffer)
        layer->addend.access = ISN_READ;
}

isonn_status isn_layer_quantize_input(isn_lowering *lowering, isn_layer *layer, isn_slot *scales) {
    const size_t rows = layer->batch;
    const isn_quantize_rows_params params = {layer->input_elements / rows,
                                             layer->input_quantization == ISN_INPUT_ASYMMETRIC,
                                             lowering->cpu->dots->input_is_signed ? 0 : 128};
    const isn_slot slots[] = {
        layer->input,
        isn_cpu_temporary(lowering, layer->input_elements * (scales ? 1 : sizeof(float))),
        scales ? isn_cpu_temporary(lowering, rows * sizeof(isn_row_scale))
               : isn_cpu_read(lowering, NULL)};
    layer->input = isn_cpu_reread(slots[1]);
    if (scales)
        *scales = isn_cpu_reread(slots[2]);
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = "quantize_rows",
                    .kernel = lowering->cpu->vectors->quantize_rows,
                    .params = &params,
                    .slots = slots,
                    .slot_count = ISN_COUNT_OF(slots),
                    .rows = rows,
                    .grain = isn_cpu_grain(lowering, rows, (double)params.length, 1)},
        sizeof params);
}

isn_layer isn_matrix_layer(const isn_node *node, size_t rows, size_t depth, size_t channels,
                           bool is_transposed) {
    return (isn_layer){.node = node,
                       .view = {.groups = 1,
                                .channels = channels,
                                .channel_stride = is_transposed ? 1 : depth,
                                .size = {1, 1, 1, depth},
                                .stride = {0, 0, 0, is_transposed ? (ptrdiff_t)channels : 1}},
                       .clamp = ISN_NO_CLAMP,
                       .batch = rows,
                       .depth = ISN_POINT_AXIS,
                       .height = ISN_POINT_AXIS,
                       .width = ISN_POINT_AXIS,
                       .pixel_elements = depth,
                       .input_elements = rows * depth,
                       .output_stride = channels,
                       .group_stride = rows * channels};
}

const isn_node *isn_stand_in_node(isn_stand_in *stand_in, const isn_node *like, isn_tensor *x,
                                  isn_tensor *weights, isn_tensor *bias) {
    *stand_in =
        (isn_stand_in){.node = *like,
                       .tensors = {x, weights, bias, &stand_in->sums},
                       .sums = {.type = isn_type_is_float(x->type) ? x->type : ISONN_INT32}};
    stand_in->node.inputs = stand_in->tensors;
    stand_in->node.input_count = 3;
    stand_in->node.outputs = stand_in->tensors + 3;
    stand_in->node.output_count = 1;
    return &stand_in->node;
}

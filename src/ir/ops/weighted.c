#include "ir/ops/weighted.h"

#include "base/error.h"
#include "ir/graph.h"

#include <inttypes.h>

const char *const isn_input_quantization_names[] = {"none", "symmetric", "asymmetric", NULL};

bool isn_weighted_is_wide(const isn_node *node) {
    const isn_tensor *bias = isn_node_input(node, 2);
    return node->inputs[0]->type == ISONN_INT16 &&
           !(bias && bias->type == ISONN_INT32 && node->rounding == ISONN_ROUND_DOUBLE);
}

isn_rescale isn_weighted_rescale(const isn_node *node, size_t channel) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *weights = node->inputs[1];
    const bool is_per_channel = weights->quant.count > 1;
    const float x_scale = isn_tensor_scale(x, 0);
    const float scale =
        isn_tensor_scale(weights, is_per_channel ? channel % weights->quant.count : 0);
    const float y_scale = isn_tensor_scale(node->outputs[0], 0);
    if (node->rounding == ISONN_ROUND_NEAREST_EVEN)
        return isn_rescale_make(x_scale * scale / y_scale, node->rounding);
    const bool is_convolution = node->op == ISN_OP_CONV || node->op == ISN_OP_TRANSPOSE_CONV;
    const bool multiplies_in_float = !is_per_channel && (!is_convolution || x->type == ISONN_UINT8);
    const double product = multiplies_in_float ? x_scale * scale : (double)x_scale * scale;
    return isn_rescale_make(product / y_scale, node->rounding);
}

static bool is_narrow(isonn_type type) {
    return isn_type_is_8bit(type) || type == ISONN_INT16;
}

static bool types_go_together(const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *weights = node->inputs[1];
    const isn_tensor *bias = isn_node_input(node, 2);
    const isn_tensor *y = node->outputs[0];
    const bool has_narrow_weights =
        is_narrow(weights->type) || weights->type == ISONN_INT4 || weights->type == ISONN_UINT4;
    if (isn_type_is_float(x->type))
        return y->type == x->type && (!bias || isn_type_is_float(bias->type)) &&
               (isn_type_is_float(weights->type) ||
                (has_narrow_weights && isn_tensor_is_quantized(weights)));
    return is_narrow(x->type) && has_narrow_weights &&
           (!bias || bias->type == ISONN_INT32 ||
            (bias->type == ISONN_INT64 && x->type == ISONN_INT16)) &&
           (is_narrow(y->type) || y->type == ISONN_INT32);
}

isonn_status isn_weighted_check(const isn_node *node, int channel_axis, int64_t channels,
                                int32_t input_quantization) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *weights = node->inputs[1];
    const isn_tensor *bias = isn_node_input(node, 2);
    const isn_tensor *y = node->outputs[0];
    ISN_REQUIRE_SUPPORTED(types_go_together(node),
                          "%s input, %s weights, %s bias and %s output are not supported together",
                          isn_type_name(x->type), isn_type_name(weights->type),
                          bias ? isn_type_name(bias->type) : "no", isn_type_name(y->type));
    ISN_REQUIRE_SUPPORTED(x->quant.count <= 1 && y->quant.count <= 1,
                          "only weights may be quantized per channel");
    ISN_REQUIRE_SUPPORTED(weights->quant.count <= 1 || weights->quant.axis == channel_axis,
                          "the weights are quantized along axis %d, not their output channels (%d)",
                          weights->quant.axis, channel_axis);
    ISN_REQUIRE_VALID(!is_narrow(y->type) ||
                          (isn_tensor_is_quantized(x) && isn_tensor_is_quantized(weights) &&
                           isn_tensor_is_quantized(y)),
                      "its %s tensors need scales", isn_type_name(x->type));
    ISN_REQUIRE_VALID(input_quantization == ISN_INPUT_STAYS_FLOAT ||
                          (x->type == ISONN_FLOAT32 && isn_tensor_is_quantized(weights)),
                      "only a float32 input can be quantized, and only for quantized weights");
    const int64_t bias_count =
        bias ? isn_shape_product(&bias->shape, 0, bias->shape.rank) : channels;
    ISN_REQUIRE_VALID(isn_dim_compatible(bias_count, channels),
                      "bias has %" PRId64 " values for %" PRId64 " output channels", bias_count,
                      channels);
    return ISONN_OK;
}

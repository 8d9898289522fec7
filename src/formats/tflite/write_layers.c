/* The builtins that compute. */
#include "base/checked.h"
#include "base/error.h"
#include "formats/tflite/operator.h"
#include "formats/tflite/write_call.h"
#include "ir/ops/binary.h"
#include "ir/ops/control.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalize.h"
#include "ir/ops/pool.h"
#include "ir/ops/resize.h"
#include "ir/ops/unary.h"

static bool clamps_alike(isn_clamp a, isn_clamp b, const isn_tensor *y) {
    if (!isn_tensor_is_quantized(y))
        return a.min == b.min && a.max == b.max;
    const isn_int_range first = isn_clamp_quantized(a, y, ISONN_ROUND_DOUBLE);
    const isn_int_range second = isn_clamp_quantized(b, y, ISONN_ROUND_DOUBLE);
    return first.min == second.min && first.max == second.max;
}

int isn_tflite_activation_of(isn_clamp clamp, const isn_tensor *y) {
    int found = ISN_TFLITE_NO_ACTIVATION;
    for (int code = ISN_TFL_ACTIVATION_RELU6; code >= ISN_TFL_ACTIVATION_NONE; code--) {
        isn_clamp own;
        if (isn_tflite_activation_clamp(code, &own) != ISONN_OK || !clamps_alike(own, clamp, y))
            continue;
        if (own.min == clamp.min && own.max == clamp.max)
            return code;
        found = code;
    }
    return found;
}

static isonn_status set_activation(const isn_node *node, isn_clamp clamp, isn_flat_field *field) {
    const int code = isn_tflite_activation_of(clamp, node->outputs[0]);
    ISN_REQUIRE_SUPPORTED(code != ISN_TFLITE_NO_ACTIVATION,
                          "no fused activation clamps from %g to %g", clamp.min, clamp.max);
    *field = isn_flat_byte(code);
    return ISONN_OK;
}

static isn_flat_field padding_field(const isn_window *window) {
    const bool is_same = window->padding == ISN_PADDING_SAME;
    return isn_flat_byte(is_same ? ISN_TFL_PADDING_SAME : ISN_TFL_PADDING_VALID);
}

/* All the option tables of windows begin with the padding and the strides. */
static isonn_status set_window(const isn_node *node, const isn_window *window,
                               isn_tflite_call *call) {
    ISN_REQUIRE_SUPPORTED(node->inputs[0]->shape.rank == 4, "its window has three dimensions");
    const bool is_same = window->padding == ISN_PADDING_SAME;
    ISN_REQUIRE_SUPPORTED(is_same || (window->padding == ISN_PADDING_EXPLICIT &&
                                      !(window->pad_before[0] | window->pad_before[1] |
                                        window->pad_after[0] | window->pad_after[1])),
                          "its padding is neither SAME nor VALID");
    isn_flat_field *slot = call->options.slot;
    slot[ISN_TFL_CONV_2D_PADDING] = padding_field(window);
    slot[ISN_TFL_CONV_2D_STRIDE_W] = isn_flat_word(window->stride[1]);
    slot[ISN_TFL_CONV_2D_STRIDE_H] = isn_flat_word(window->stride[0]);
    return ISONN_OK;
}

static bool is_dilated(const isn_window *window) {
    return window->dilation[0] != 1 || window->dilation[1] != 1;
}

static bool is_dynamic_range(const isn_node *node) {
    return node->inputs[0]->type == ISONN_FLOAT32 && node->inputs[1]->type != ISONN_FLOAT32;
}

/* An int16 layer sums in 64 bits, unless this says that its bias has 32. */
static void set_bias_type(const isn_node *node, isn_tflite_call *call, int slot, int32_t version) {
    if (node->inputs[0]->type == ISONN_INT16 && !isn_weighted_is_wide(node)) {
        call->options.slot[slot] = isn_flat_byte(ISN_TFL_TYPE_INT32);
        call->version = version;
    }
}

static isonn_status export_depthwise(const isn_node *node, isn_tflite_call *call) {
    const isn_conv_attrs *attrs = node->attrs;
    isn_flat_field *slot = call->options.slot;
    call->code = ISN_TFL_DEPTHWISE_CONV_2D;
    call->tag = ISN_TFL_OPTIONS_DEPTHWISE_CONV_2D;
    slot[ISN_TFL_DEPTHWISE_CONV_2D_DEPTH_MULTIPLIER] = isn_flat_word(
        isn_tensor_dim(node->outputs[0], -1) / ISN_MAX(isn_tensor_dim(node->inputs[0], -1), 1));
    slot[ISN_TFL_DEPTHWISE_CONV_2D_DILATION_W] = isn_flat_word(attrs->window.dilation[1]);
    slot[ISN_TFL_DEPTHWISE_CONV_2D_DILATION_H] = isn_flat_word(attrs->window.dilation[0]);
    isn_tflite_need_version(call, is_dilated(&attrs->window), 2);
    isn_tflite_need_version(call, node->inputs[0]->type == ISONN_INT16, 5);
    isn_tflite_need_version(call, is_dynamic_range(node), node->inputs[1]->quant.count > 1 ? 6 : 4);
    return set_activation(node, attrs->clamp, &slot[ISN_TFL_DEPTHWISE_CONV_2D_ACTIVATION]);
}

static isonn_status export_conv_3d(const isn_node *node, isn_tflite_call *call) {
    static const int strides[] = {ISN_TFL_CONV_3D_STRIDE_D, ISN_TFL_CONV_3D_STRIDE_H,
                                  ISN_TFL_CONV_3D_STRIDE_W};
    static const int dilations[] = {ISN_TFL_CONV_3D_DILATION_D, ISN_TFL_CONV_3D_DILATION_H,
                                    ISN_TFL_CONV_3D_DILATION_W};
    const isn_conv_attrs *attrs = node->attrs;
    isn_flat_field *slot = call->options.slot;
    ISN_REQUIRE_SUPPORTED(isn_conv_geometry_of(node).groups == 1, "CONV_3D has no groups");
    call->code = ISN_TFL_CONV_3D;
    call->tag = ISN_TFL_OPTIONS_CONV_3D;
    slot[ISN_TFL_CONV_3D_PADDING] = padding_field(&attrs->window);
    for (int i = 0; i < ISN_SPATIAL_AXES; i++) {
        slot[strides[i]] = isn_flat_word(attrs->window.stride[i]);
        slot[dilations[i]] = isn_flat_word(attrs->window.dilation[i]);
    }
    return set_activation(node, attrs->clamp, &slot[ISN_TFL_CONV_3D_ACTIVATION]);
}

isonn_status isn_export_conv(const isn_node *node, isn_tflite_call *call) {
    const isn_conv_attrs *attrs = node->attrs;
    const isn_tensor *filter = node->inputs[1];
    if (filter->shape.rank == 2 + ISN_SPATIAL_AXES)
        return export_conv_3d(node, call);
    ISN_TRY(set_window(node, &attrs->window, call));
    if (attrs->filter_layout == ISN_FILTER_IHWO && filter->shape.dim[0] == 1)
        return export_depthwise(node, call);
    isn_flat_field *slot = call->options.slot;
    slot[ISN_TFL_CONV_2D_DILATION_W] = isn_flat_word(attrs->window.dilation[1]);
    slot[ISN_TFL_CONV_2D_DILATION_H] = isn_flat_word(attrs->window.dilation[0]);
    isn_tflite_need_version(call, is_dynamic_range(node), filter->quant.count > 1 ? 5 : 2);
    isn_tflite_need_version(call, isn_conv_geometry_of(node).groups > 1, 6);
    set_bias_type(node, call, ISN_TFL_CONV_2D_QUANTIZED_BIAS_TYPE, 8);
    return set_activation(node, attrs->clamp, &slot[ISN_TFL_CONV_2D_ACTIVATION]);
}

isonn_status isn_export_transpose_conv(const isn_node *node, isn_tflite_call *call) {
    const isn_conv_attrs *attrs = node->attrs;
    ISN_REQUIRE_SUPPORTED(attrs->groups <= 1 && !is_dilated(&attrs->window),
                          "TRANSPOSE_CONV has no groups or dilation");
    ISN_REQUIRE_SUPPORTED(attrs->filter_layout == ISN_FILTER_IHWO, "its filter is not a constant");
    ISN_TRY(set_window(node, &attrs->window, call));
    isn_tensor *bias = isn_node_input(node, 2);
    isn_tflite_set_inputs(call,
                          ISN_TENSORS(isn_tflite_list(node->graph, node->outputs[0]->shape.dim, 4),
                                      node->inputs[1], node->inputs[0], bias));
    call->input_count -= !bias;
    isn_flat_field *activation = &call->options.slot[ISN_TFL_TRANSPOSE_CONV_ACTIVATION];
    ISN_TRY(set_activation(node, attrs->clamp, activation));
    isn_tflite_need_version(call, bias, 3);
    isn_tflite_need_version(call, activation->value != ISN_TFL_ACTIVATION_NONE, 4);
    set_bias_type(node, call, ISN_TFL_TRANSPOSE_CONV_QUANTIZED_BIAS_TYPE, 5);
    return ISONN_OK;
}

isonn_status isn_export_fully_connected(const isn_node *node, isn_tflite_call *call) {
    const isn_fully_connected_attrs *attrs = node->attrs;
    isn_flat_field *slot = call->options.slot;
    const bool is_asymmetric = attrs->input_quantization == ISN_INPUT_ASYMMETRIC;
    isn_tflite_set_inputs(call,
                          ISN_TENSORS(node->inputs[0], node->inputs[1], isn_node_input(node, 2)));
    slot[ISN_TFL_FULLY_CONNECTED_KEEP_NUM_DIMS] = isn_flat_byte(attrs->keep_rank != 0);
    slot[ISN_TFL_FULLY_CONNECTED_ASYMMETRIC] = isn_flat_byte(is_asymmetric);
    isn_tflite_need_version(call, attrs->keep_rank, 5);
    isn_tflite_need_version(call, is_dynamic_range(node), is_asymmetric ? 9 : 3);
    isn_tflite_need_version(call, is_dynamic_range(node) && node->inputs[1]->quant.count > 1, 12);
    set_bias_type(node, call, ISN_TFL_FULLY_CONNECTED_QUANTIZED_BIAS_TYPE, 11);
    return set_activation(node, attrs->clamp, &slot[ISN_TFL_FULLY_CONNECTED_ACTIVATION]);
}

isonn_status isn_export_matmul(const isn_node *node, isn_tflite_call *call) {
    const isn_matmul_attrs *attrs = node->attrs;
    const bool is_asymmetric = attrs->input_quantization == ISN_INPUT_ASYMMETRIC;
    call->options.slot[ISN_TFL_BATCH_MATMUL_ADJ_X] = isn_flat_byte(attrs->transpose_a != 0);
    call->options.slot[ISN_TFL_BATCH_MATMUL_ADJ_Y] = isn_flat_byte(attrs->transpose_b != 0);
    call->options.slot[ISN_TFL_BATCH_MATMUL_ASYMMETRIC] = isn_flat_byte(is_asymmetric);
    isn_tflite_need_version(call, is_asymmetric, 4);
    return ISONN_OK;
}

isonn_status isn_export_pool(const isn_node *node, isn_tflite_call *call) {
    const isn_pool_attrs *attrs = node->attrs;
    ISN_REQUIRE_SUPPORTED(node->output_count == 1 && !is_dilated(&attrs->window),
                          "the builtin has no dilation, and gives no indices");
    ISN_TRY(set_window(node, &attrs->window, call));
    call->options.slot[ISN_TFL_POOL_2D_FILTER_WIDTH] = isn_flat_word(attrs->kernel[1]);
    call->options.slot[ISN_TFL_POOL_2D_FILTER_HEIGHT] = isn_flat_word(attrs->kernel[0]);
    return set_activation(node, attrs->clamp, &call->options.slot[ISN_TFL_POOL_2D_ACTIVATION]);
}

isonn_status isn_export_softmax(const isn_node *node, isn_tflite_call *call) {
    const isn_softmax_attrs *attrs = node->attrs;
    ISN_REQUIRE_SUPPORTED(node->op == ISN_OP_SOFTMAX || attrs->beta == 1,
                          "LOG_SOFTMAX has no beta");
    call->options.slot[ISN_TFL_SOFTMAX_BETA] = isn_flat_real(attrs->beta);
    return ISONN_OK;
}

isonn_status isn_export_l2_norm(const isn_node *node, isn_tflite_call *call) {
    (void)call;
    const int axis = ((const isn_norm_attrs *)node->attrs)->axis;
    ISN_REQUIRE_SUPPORTED(axis == -1 || axis == node->inputs[0]->shape.rank - 1,
                          "the builtin works only along the last axis");
    return ISONN_OK;
}

/* Whether the builtin, with these coordinates, reads what the node reads. */
static bool resizes_alike(const isn_node *node, isn_resize_coordinates coordinates) {
    const bool is_linear = ((const isn_resize_attrs *)node->attrs)->mode == ISN_RESIZE_LINEAR;
    const bool aligns = coordinates == ISN_COORDINATES_ALIGN_CORNERS;
    const float offset = coordinates == ISN_COORDINATES_HALF_PIXEL ? 0.5F : 0;
    for (int index = 1; index <= 2; index++) {
        const isn_resize_axis axis = isn_resize_axis_of(node, index);
        const int ends = aligns && axis.output > 1;
        const float step = (float)(axis.input - ends) / (float)(axis.output - ends);
        for (int32_t i = 0; i < axis.output; i++) {
            const float source = isn_resize_source(node, &axis, i);
            const float own = ((float)i + offset) * step;
            const int32_t nearest = (int32_t)(aligns ? roundf(own) : floorf(own));
            if (is_linear ? fabsf(own - offset - source) > 1e-6F * (float)axis.input
                          : ISN_MIN(nearest, axis.input - 1) !=
                                isn_resize_nearest_to(node, &axis, source))
                return false;
        }
    }
    return true;
}

isonn_status isn_export_resize(const isn_node *node, isn_tflite_call *call) {
    ISN_REQUIRE_SUPPORTED(isn_resize_is_plain(node),
                          "only nearest and bilinear resizing of height and width have builtins");
    const bool is_plain = resizes_alike(node, ISN_COORDINATES_ASYMMETRIC);
    const bool has_half_pixels = !is_plain && resizes_alike(node, ISN_COORDINATES_HALF_PIXEL);
    const bool aligns = !is_plain && !has_half_pixels;
    ISN_REQUIRE_SUPPORTED(!aligns || resizes_alike(node, ISN_COORDINATES_ALIGN_CORNERS),
                          "no builtin samples at its coordinates");
    int slot = ISN_TFL_RESIZE_BILINEAR_ALIGN_CORNERS;
    if (((const isn_resize_attrs *)node->attrs)->mode == ISN_RESIZE_NEAREST) {
        call->code = ISN_TFL_RESIZE_NEAREST_NEIGHBOR;
        call->tag = ISN_TFL_OPTIONS_RESIZE_NEAREST_NEIGHBOR;
        slot = ISN_TFL_RESIZE_NEAREST_NEIGHBOR_ALIGN_CORNERS;
        isn_tflite_need_version(call, aligns, 3);
    }
    call->options.slot[slot] = isn_flat_byte(aligns);
    call->options.slot[slot + 1] = isn_flat_byte(has_half_pixels);
    isn_tflite_need_version(call, has_half_pixels, 3);
    isn_tensor *size = isn_tflite_list(node->graph, node->outputs[0]->shape.dim + 1, 2);
    isn_tflite_set_inputs(call, ISN_TENSORS(node->inputs[0], size));
    return ISONN_OK;
}

isonn_status isn_export_arithmetic(const isn_node *node, isn_tflite_call *call) {
    const isn_arithmetic_attrs *attrs = node->attrs;
    const isn_tensor *a = node->inputs[0], *b = node->inputs[1], *y = node->outputs[0];
    ISN_REQUIRE_SUPPORTED(isn_type_bits(y->type) > 16 || isn_tensor_is_quantized(y),
                          "the builtin has no kernel for plain %s", isn_type_name(y->type));
    const bool is_wide_broadcast = y->shape.rank > 4 && !isn_shape_equal(&a->shape, &b->shape);
    if (node->op == ISN_OP_ADD || node->op == ISN_OP_SUB) {
        call->options.slot[ISN_TFL_ADD_POT_SCALE_INT16] = isn_flat_byte(attrs->round_inputs != 0);
        isn_tflite_need_version(call, y->type == ISONN_INT64, 4);
        isn_tflite_need_version(call, node->op == ISN_OP_SUB && is_wide_broadcast, 3);
    } else if (node->op == ISN_OP_MUL) {
        const float gain = isn_tensor_scale(a, 0) * isn_tensor_scale(b, 0) / isn_tensor_scale(y, 0);
        isn_tflite_need_version(call, isn_tensor_is_quantized(y) && gain >= 1, 3);
        isn_tflite_need_version(call, y->type == ISONN_INT64, 5);
    } else {
        isn_tflite_need_version(call, is_wide_broadcast, 2);
    }
    return set_activation(node, attrs->clamp, &call->options.slot[ISN_TFL_ADD_ACTIVATION]);
}

isonn_status isn_export_clamp(const isn_node *node, isn_tflite_call *call) {
    static const struct {
        isn_tflite_code code;
        isn_clamp clamp;
    } builtins[] = {{ISN_TFL_RELU, {0, INFINITY}},
                    {ISN_TFL_RELU6, {0, 6}},
                    {ISN_TFL_RELU_N1_TO_1, {-1, 1}},
                    {ISN_TFL_RELU_0_TO_1, {0, 1}}};
    const isn_clamp clamp = ((const isn_clamp_attrs *)node->attrs)->clamp;
    for (size_t i = 0; i < ISN_COUNT_OF(builtins); i++) {
        if (clamp.min != builtins[i].clamp.min || clamp.max != builtins[i].clamp.max)
            continue;
        call->code = builtins[i].code;
        call->version = clamp.max == 1 ? 1 : call->version;
        return ISONN_OK;
    }
    return ISN_FAIL(ISONN_ERROR_UNSUPPORTED, "no builtin clamps from %g to %g", clamp.min,
                    clamp.max);
}

isonn_status isn_export_activation(const isn_node *node, isn_tflite_call *call) {
    if (call->code == ISN_TFL_GELU) {
        call->options.slot[ISN_TFL_GELU_APPROXIMATE] = isn_flat_byte(node->op == ISN_OP_GELU_TANH);
        return ISONN_OK;
    }
    const float alpha = ((const isn_alpha_attrs *)node->attrs)->alpha;
    call->options.slot[ISN_TFL_LEAKY_RELU_ALPHA] = isn_flat_real(alpha);
    return ISONN_OK;
}

isonn_status isn_export_logic(const isn_node *node, isn_tflite_call *call) {
    const isonn_type type = node->inputs[0]->type;
    ISN_REQUIRE_SUPPORTED(node->inputs[1]->type == type, "its inputs have different types");
    if (node->op == ISN_OP_XOR && type == ISONN_BOOL)
        call->code = ISN_TFL_NOT_EQUAL;
    isn_tflite_need_version(call, node->op == ISN_OP_FLOOR_DIV && type == ISONN_FLOAT32, 2);
    return ISONN_OK;
}

isonn_status isn_export_convert(const isn_node *node, isn_tflite_call *call) {
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    if (node->op == ISN_OP_CAST) {
        const struct {
            isonn_type type;
            int32_t version;
        } newer[] = {{ISONN_UINT32, 2},  {ISONN_INT8, 3},    {ISONN_UINT16, 4},
                     {ISONN_FLOAT16, 5}, {ISONN_FLOAT64, 5}, {ISONN_BFLOAT16, 7}};
        for (size_t i = 0; i < ISN_COUNT_OF(newer); i++)
            isn_tflite_need_version(call, x->type == newer[i].type || y->type == newer[i].type,
                                    newer[i].version);
        return ISONN_OK;
    }
    const bool quantizes = node->op == ISN_OP_QUANTIZE;
    ISN_REQUIRE_SUPPORTED(isn_tensor_is_quantized(quantizes ? y : x), "its integers have no scale");
    ISN_REQUIRE_SUPPORTED(quantizes ? isn_type_is_8bit(y->type) || y->type == ISONN_INT16 ||
                                          (y->type == ISONN_INT32 && x->type == ISONN_INT16)
                                    : y->type == ISONN_FLOAT32,
                          "the builtin gives no %s", isn_type_name(y->type));
    isn_tflite_need_version(call, y->type == ISONN_INT16, 2);
    isn_tflite_need_version(call, y->quant.count > 1, 3);
    isn_tflite_need_version(call, x->quant.count > 1, 5);
    return ISONN_OK;
}

isonn_status isn_export_custom(const isn_node *node, isn_tflite_call *call) {
    const isn_module *module = node->graph->module;
    const isn_custom *custom = &module->customs[((const isn_custom_attrs *)node->attrs)->index];
    call->custom_name = custom->name;
    call->custom_options = (isn_bytes){custom->options, custom->options_size};
    return ISONN_OK;
}

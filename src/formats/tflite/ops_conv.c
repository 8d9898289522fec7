#include "formats/tflite/weights.h"
#include "formats/tflite/window.h"
#include "ir/ops/conv.h"

static bool has_one_scale(const isn_tensor *filter) {
    for (size_t i = 1; i < filter->quant.count; i++)
        if (filter->quant.scales[i] != filter->quant.scales[0])
            return false;
    return true;
}

static isonn_status import_conv(isn_tflite_op *op) {
    isn_tensor *x = op->inputs[0];
    isn_tensor *filter = op->inputs[1];
    isn_conv_attrs attrs = {.filter_layout = ISN_FILTER_OHWI};
    ISN_TRY(isn_tflite_window_2d(op, x, &attrs.window));
    ISN_TRY(isn_tflite_clamp(op, ISN_TFL_CONV_2D_ACTIVATION, &attrs.clamp));
    attrs.window.dilation[0] = isn_flat_int32(op->options, ISN_TFL_CONV_2D_DILATION_H, 1);
    attrs.window.dilation[1] = isn_flat_int32(op->options, ISN_TFL_CONV_2D_DILATION_W, 1);
    const bool is_grouped = x->shape.rank > 0 && filter->shape.rank > 0 &&
                            !isn_dim_compatible(isn_tensor_dim(x, -1), isn_tensor_dim(filter, -1));
    attrs.input_quantization =
        isn_tflite_dynamic_range(op->graph, x, &filter, is_grouped || !has_one_scale(filter));
    isn_tensor *bias = isn_tflite_bias(op, x, filter, isn_tflite_input(op, 2),
                                       ISN_TFL_CONV_2D_QUANTIZED_BIAS_TYPE);
    isn_emit(op->graph, ISN_OP_CONV, &attrs, ISN_TENSORS(x, filter, bias), op->outputs[0]);
    return ISONN_OK;
}

/* The shapes decide the depth multiplier: files have the option wrong. */
static isonn_status import_depthwise(isn_tflite_op *op) {
    const isn_shape *filter = &op->inputs[1]->shape;
    ISN_REQUIRE_VALID(filter->rank < 1 || isn_dim_compatible(filter->dim[0], 1),
                      "filter %s must have a first axis of 1", isn_shape_text(filter).text);
    isn_conv_attrs attrs = {.filter_layout = ISN_FILTER_IHWO};
    ISN_TRY(isn_tflite_window_2d(op, op->inputs[0], &attrs.window));
    ISN_TRY(isn_tflite_clamp(op, ISN_TFL_DEPTHWISE_CONV_2D_ACTIVATION, &attrs.clamp));
    attrs.window.dilation[0] = isn_flat_int32(op->options, ISN_TFL_DEPTHWISE_CONV_2D_DILATION_H, 1);
    attrs.window.dilation[1] = isn_flat_int32(op->options, ISN_TFL_DEPTHWISE_CONV_2D_DILATION_W, 1);
    attrs.input_quantization =
        isn_tflite_dynamic_range(op->graph, op->inputs[0], &op->inputs[1], true);
    return isn_tflite_emit(op, &attrs);
}

static isonn_status read_3d(const isn_tflite_op *op, const isn_tensor *x, isn_conv_attrs *attrs) {
    static const int strides[] = {ISN_TFL_CONV_3D_STRIDE_D, ISN_TFL_CONV_3D_STRIDE_H,
                                  ISN_TFL_CONV_3D_STRIDE_W};
    static const int dilations[] = {ISN_TFL_CONV_3D_DILATION_D, ISN_TFL_CONV_3D_DILATION_H,
                                    ISN_TFL_CONV_3D_DILATION_W};
    attrs->filter_layout = ISN_FILTER_HWIO;
    ISN_TRY(isn_tflite_window(x, ISN_SPATIAL_AXES,
                              isn_flat_int8(op->options, ISN_TFL_CONV_3D_PADDING, 0),
                              &attrs->window));
    for (int i = 0; i < ISN_SPATIAL_AXES; i++) {
        attrs->window.stride[i] = isn_tflite_int(op, strides[i]);
        attrs->window.dilation[i] = isn_flat_int32(op->options, dilations[i], 1);
    }
    return isn_tflite_clamp(op, ISN_TFL_CONV_3D_ACTIVATION, &attrs->clamp);
}

static isonn_status import_conv_3d(isn_tflite_op *op) {
    isn_conv_attrs attrs = {0};
    ISN_TRY(read_3d(op, op->inputs[0], &attrs));
    return isn_tflite_emit(op, &attrs);
}

/* The inputs of both transposed convolutions. */
enum {
    OUTPUT_SHAPE,
    FILTER,
    INPUT,
    BIAS
};

static isonn_status import_transposed(isn_tflite_op *op) {
    isn_tensor *x = op->inputs[INPUT];
    isn_tensor *filter = op->inputs[FILTER];
    isn_tensor *bias = isn_tflite_input(op, BIAS);
    isn_transpose_conv_attrs attrs = {.conv = {.filter_layout = ISN_FILTER_IHWO}};
    if (op->builtin->code == ISN_TFL_CONV_3D_TRANSPOSE) {
        ISN_TRY(read_3d(op, x, &attrs.conv));
    } else {
        ISN_TRY(isn_tflite_window_2d(op, x, &attrs.conv.window));
        ISN_TRY(isn_tflite_clamp(op, ISN_TFL_TRANSPOSE_CONV_ACTIVATION, &attrs.conv.clamp));
        attrs.conv.input_quantization = isn_tflite_dynamic_range(op->graph, x, &filter, true);
        bias = isn_tflite_bias(op, x, filter, bias, ISN_TFL_TRANSPOSE_CONV_QUANTIZED_BIAS_TYPE);
    }
    isn_emit(op->graph, ISN_OP_TRANSPOSE_CONV, &attrs,
             ISN_TENSORS(x, filter, bias, op->inputs[OUTPUT_SHAPE]), op->outputs[0]);
    return ISONN_OK;
}

#define CONV_TYPES "float32 int8 uint8 int16 dynamic-range"

const isn_tflite_builtin isn_tflite_conv_ops[] = {
    {ISN_TFL_CONV_2D, 8, 2, 3, 1, ISN_TFL_OPTIONS_CONV_2D, import_conv, ISN_OP_CONV,
     CONV_TYPES " int4-weights"},
    {ISN_TFL_DEPTHWISE_CONV_2D, 7, 2, 3, 1, ISN_TFL_OPTIONS_DEPTHWISE_CONV_2D, import_depthwise,
     ISN_OP_CONV, CONV_TYPES " int4-weights"},
    {ISN_TFL_CONV_3D, 1, 2, 3, 1, ISN_TFL_OPTIONS_CONV_3D, import_conv_3d, ISN_OP_CONV, "float32"},
    {ISN_TFL_TRANSPOSE_CONV, 5, 3, 4, 1, ISN_TFL_OPTIONS_TRANSPOSE_CONV, import_transposed,
     ISN_OP_TRANSPOSE_CONV, CONV_TYPES},
    {ISN_TFL_CONV_3D_TRANSPOSE, 1, 3, 4, 1, ISN_TFL_OPTIONS_CONV_3D, import_transposed,
     ISN_OP_TRANSPOSE_CONV, "float32"},
    {0},
};

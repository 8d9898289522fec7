/* CONV (x, filter, bias?) -> y: plain, grouped and depthwise convolution in 1 to 3 dimensions.
 *
 * Quantized: y = clamp(rescale(sum((x - x_zero) * (w - w_zero)) + bias) + y_zero), where padding
 * adds nothing to the sum. The sum wraps in 32 bits, unless isn_weighted_is_wide() says 64. An
 * int32 y that is not quantized receives the sum itself.
 *
 * TRANSPOSE_CONV (x, filter, bias?, size?) -> y: input position p adds its products with tap t to
 * output position p * stride + t * dilation - pad_before. The arithmetic is CONV's. `size` holds
 * y's spatial sizes, or its whole shape. With it, SAME padding is what CONV would use from y back
 * to x, and explicit padding needs no pad_after. Without it, SAME makes y's size input * stride. */
#ifndef ISN_IR_OPS_CONV_H
#define ISN_IR_OPS_CONV_H

#include "ir/ops/clamp.h"
#include "ir/ops/weighted.h"
#include "ir/ops/window.h"

/* Filters stay as their files store them, so that loading copies nothing. O is the output channel,
 * I the input channel within its group, and HW stands for all the spatial axes. */
typedef enum isn_filter_layout {
    ISN_FILTER_OHWI,
    ISN_FILTER_IHWO,
    ISN_FILTER_OIHW,
    ISN_FILTER_HWIO
} isn_filter_layout;

typedef struct isn_conv_attrs {
    isn_window window;
    int32_t groups;             /* 0: the input's channels over the filter's I */
    int32_t filter_layout;      /* isn_filter_layout */
    int32_t input_quantization; /* isn_input_quantization */
    isn_clamp clamp;
} isn_conv_attrs;

/* The filter is laid out as that of the CONV from y back to x: its O is x's channel, and its I is
 * y's channel within the group. So ONNX's is ISN_FILTER_OIHW, and TensorFlow Lite's
 * ISN_FILTER_IHWO. Per-channel quantization lies along I. */
typedef struct isn_transpose_conv_attrs {
    isn_conv_attrs conv;                      /* groups of 0 mean 1 */
    int32_t output_padding[ISN_SPATIAL_AXES]; /* more positions at the end, without `size` */
    int32_t size_sets_padding;                /* ONNX: SAME pads by however much `size` cuts off */
} isn_transpose_conv_attrs;

/* The weight of output channel o, tap t (spatial positions in C order) and input channel i is
 * element o * output_stride + t * tap_stride + i * input_stride of the filter. */
typedef struct isn_conv_geometry {
    isn_window_geometry window;
    int32_t groups;
    size_t output_stride, tap_stride, input_stride;
} isn_conv_geometry;

/* For a verified node with static shapes. For TRANSPOSE_CONV the window's input is still x, but the
 * strides keep to the filter's letters: o is x's channel, and i is y's within its group. */
isn_conv_geometry isn_conv_geometry_of(const isn_node *node);

#endif

/* The windows of convolutions and pools, as their options give them. */
#ifndef ISN_FORMATS_TFLITE_WINDOW_H
#define ISN_FORMATS_TFLITE_WINDOW_H

#include "formats/tflite/operator.h"
#include "ir/ops/window.h"

#include <inttypes.h>

/* The input must have `axes` spatial axes. The strides and dilations are left at 1. */
static inline isonn_status isn_tflite_window(const isn_tensor *x, int axes, int32_t padding,
                                             isn_window *window) {
    ISN_REQUIRE_VALID(x->shape.rank == axes + 2 || x->shape.rank == ISONN_UNKNOWN,
                      "its input %s must have rank %d", isn_shape_text(&x->shape).text, axes + 2);
    ISN_REQUIRE_VALID(padding == ISN_TFL_PADDING_SAME || padding == ISN_TFL_PADDING_VALID,
                      "padding %" PRId32 " is unknown", padding);
    *window = (isn_window)ISN_DEFAULT_WINDOW;
    window->padding = padding == ISN_TFL_PADDING_SAME ? ISN_PADDING_SAME : ISN_PADDING_EXPLICIT;
    return ISONN_OK;
}

/* A 2-D window from option tables that start with padding, stride_w and stride_h, as all do. */
static inline isonn_status isn_tflite_window_2d(const isn_tflite_op *op, const isn_tensor *x,
                                                isn_window *window) {
    ISN_TRY(
        isn_tflite_window(x, 2, isn_flat_int8(op->options, ISN_TFL_CONV_2D_PADDING, 0), window));
    window->stride[0] = isn_tflite_int(op, ISN_TFL_CONV_2D_STRIDE_H);
    window->stride[1] = isn_tflite_int(op, ISN_TFL_CONV_2D_STRIDE_W);
    return ISONN_OK;
}

#endif

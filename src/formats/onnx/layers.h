/* What the float and the quantized forms of convolutions, pools and matrix products share. */
#ifndef ISN_FORMATS_ONNX_LAYERS_H
#define ISN_FORMATS_ONNX_LAYERS_H

#include "formats/onnx/call.h"
#include "ir/ops/conv.h"
#include "ir/ops/pool.h"

typedef struct isn_onnx_window {
    isn_window window;
    int32_t kernel[ISN_SPATIAL_AXES]; /* zeros if it is not given */
    int axis_count;                   /* 0 while nothing has said */
} isn_onnx_window;

/* Reads auto_pad, kernel_shape, strides, dilations and pads. */
isn_onnx_window isn_onnx_read_window(isn_onnx_call *call);
/* Reads a list with a value for each spatial axis, if it is there, and says whether it is. */
bool isn_onnx_read_per_axis(isn_onnx_call *call, const char *name, isn_onnx_window *window,
                            int32_t values[ISN_SPATIAL_AXES]);

/* Reads a convolution's attributes, and checks them against its filter. *rank is that of x. */
isonn_status isn_onnx_read_conv(isn_onnx_call *call, isn_onnx_window *window,
                                const isn_tensor *filter, isn_conv_attrs *attrs, int *rank);
/* Reads a pool's window and ceil_mode. */
isonn_status isn_onnx_read_pool(isn_onnx_call *call, isn_pool_attrs *attrs, int *rank);
/* The spatial axes of a tensor with its channels last. */
isn_tensor *isn_onnx_spatial_axes(isn_graph *graph, int rank);

typedef struct isn_onnx_product {
    isn_tensor *a, *b;
    bool transpose_a, transpose_b;
    isn_tensor *bias;   /* added to the sums; may be NULL */
    isn_tensor *output; /* as for isn_emit() */
} isn_onnx_product;

/* Whether the product is a FULLY_CONNECTED, which alone can take a bias among integers. */
bool isn_onnx_has_weights(const isn_onnx_product *product);
/* numpy's matmul. */
isn_tensor *isn_onnx_matmul(isn_graph *graph, isn_onnx_product product);

#endif

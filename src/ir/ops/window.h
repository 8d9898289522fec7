/* The sliding window of convolutions and pools, over [batch, 1 to 3 spatial axes, channels]. */
#ifndef ISN_IR_OPS_WINDOW_H
#define ISN_IR_OPS_WINDOW_H

#include "ir/op.h"

#define ISN_SPATIAL_AXES 3

typedef enum isn_padding {
    ISN_PADDING_EXPLICIT,  /* pad_before and pad_after; all zeros is TensorFlow's VALID */
    ISN_PADDING_SAME,      /* output = ceil(input / stride); odd padding has its extra at the end */
    ISN_PADDING_SAME_LOWER /* the extra is at the start */
} isn_padding;

/* The arrays list the node's spatial axes in order: height and width are [0] and [1] in 2-D. */
typedef struct isn_window {
    int32_t padding; /* isn_padding */
    int32_t stride[ISN_SPATIAL_AXES], dilation[ISN_SPATIAL_AXES];
    int32_t pad_before[ISN_SPATIAL_AXES], pad_after[ISN_SPATIAL_AXES];
} isn_window;

#define ISN_DEFAULT_WINDOW                                                                         \
    { .stride = {1, 1, 1}, .dilation = {1, 1, 1}, }

typedef struct isn_window_axis {
    int32_t input, output, kernel, stride, dilation, pad_before, pad_after;
} isn_window_axis;

/* A window with its sizes and padding resolved. A node with fewer than three spatial axes has the
 * last ones, and the others are of size 1. */
typedef struct isn_window_geometry {
    int32_t batch, input_channels, output_channels;
    isn_window_axis depth, height, width;
} isn_window_geometry;

#endif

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

/* The taps [begin, end) of output `position` that fall inside the input. */
typedef struct isn_tap_range {
    int32_t begin, end;
} isn_tap_range;

isn_tap_range isn_window_taps(const isn_window_axis *axis, int32_t position);

/* Where a tap of output `position` lies in the input. */
static inline int64_t isn_window_source(const isn_window_axis *axis, int32_t position,
                                        int32_t tap) {
    return (int64_t)position * axis->stride + (int64_t)tap * axis->dilation - axis->pad_before;
}

/* ---- For the definitions of operators ---- */

extern const char *const isn_padding_names[];

/* For the field list of an attribute struct with a member `window`. */
#define ISN_WINDOW_FIELDS(type)                                                                    \
    ISN_ATTR_FIELD("padding", ISN_ATTR_INT, type, window.padding, isn_padding_names),              \
        ISN_ATTR_FIELD("stride", ISN_ATTR_INT, type, window.stride, NULL),                         \
        ISN_ATTR_FIELD("dilation", ISN_ATTR_INT, type, window.dilation, NULL),                     \
        ISN_ATTR_FIELD("pad_before", ISN_ATTR_INT, type, window.pad_before, NULL),                 \
        ISN_ATTR_FIELD("pad_after", ISN_ATTR_INT, type, window.pad_after, NULL)

/* Checks the rank of x, and the strides and dilations of its spatial axes. */
isonn_status isn_window_check(const isn_window *window, const isn_tensor *x);

/* Works out spatial axis `index`. If the input's or the kernel's size is unknown, so is the
 * output's. With `round_up`, a last, partial window counts unless it starts in the padding. */
isonn_status isn_window_resolve(const isn_window *window, int index, int64_t input, int64_t kernel,
                                bool round_up, isn_window_axis *axis);

/* A geometry with the batch and the channels of x and y, whose three axes are of size 1. */
isn_window_geometry isn_window_begin(const isn_tensor *x, int64_t output_channels);
/* The axis that stands for spatial axis `index` of x. */
isn_window_axis *isn_window_axis_of(isn_window_geometry *geometry, const isn_tensor *x, int index);
/* The shape of y. */
isn_shape isn_window_output_shape(isn_window_geometry geometry, const isn_tensor *x);

#endif

#include "ir/ops/window.h"

#include "base/checked.h"
#include "base/error.h"

#include <inttypes.h>

const char *const isn_padding_names[] = {"explicit", "same", "same_lower", NULL};

isn_tap_range isn_window_taps(const isn_window_axis *axis, int32_t position) {
    const int64_t start = isn_window_source(axis, position, 0);
    const int64_t step = axis->dilation;
    const int64_t begin = start < 0 ? ISN_MIN((step - 1 - start) / step, axis->kernel) : 0;
    const int64_t end = (axis->input - start + step - 1) / step;
    return (isn_tap_range){(int32_t)begin, (int32_t)isn_clamp_i64(end, begin, axis->kernel)};
}

isonn_status isn_window_check(const isn_window *window, const isn_tensor *x) {
    const int axes = x->shape.rank - 2;
    ISN_REQUIRE_VALID(axes >= 1 && axes <= ISN_SPATIAL_AXES,
                      "its input %s needs a batch, 1 to 3 spatial axes and channels",
                      isn_shape_text(&x->shape).text);
    for (int i = 0; i < axes; i++)
        ISN_REQUIRE_VALID(window->stride[i] > 0 && window->dilation[i] > 0,
                          "stride %" PRId32 " and dilation %" PRId32 " must both be positive",
                          window->stride[i], window->dilation[i]);
    return ISONN_OK;
}

isonn_status isn_window_resolve(const isn_window *window, int index, int64_t input, int64_t kernel,
                                bool round_up, isn_window_axis *axis) {
    const int64_t stride = window->stride[index];
    *axis = (isn_window_axis){(int32_t)input, ISONN_UNKNOWN, (int32_t)kernel, (int32_t)stride,
                              window->dilation[index]};
    ISN_REQUIRE_VALID(kernel != 0, "the window is empty");
    if (input == ISONN_UNKNOWN || kernel == ISONN_UNKNOWN)
        return ISONN_OK;
    const int64_t span = (kernel - 1) * axis->dilation + 1;
    int64_t before = window->pad_before[index];
    int64_t after = window->pad_after[index];
    int64_t output = (input + stride - 1) / stride;
    if (window->padding == ISN_PADDING_EXPLICIT) {
        ISN_REQUIRE_VALID(before >= 0 && after >= 0, "the padding is negative");
        const int64_t room = input + before + after - span;
        ISN_REQUIRE_VALID(room > -2 * stride,
                          "the window spans %" PRId64 " positions, its input only %" PRId64, span,
                          input + before + after);
        output = (room + stride) / stride;
        if (round_up && room > -stride && room % stride != 0 && output * stride < input + before)
            output++;
    } else {
        const int64_t total = ISN_MAX((output - 1) * stride + span - input, 0);
        after = window->padding == ISN_PADDING_SAME ? total - total / 2 : total / 2;
        before = total - after;
    }
    ISN_REQUIRE(span <= INT32_MAX && input + before + after + stride <= INT32_MAX,
                ISONN_ERROR_LIMIT, "the padded input is past the limit of %d positions", INT32_MAX);
    axis->output = (int32_t)output;
    axis->pad_before = (int32_t)before;
    axis->pad_after = (int32_t)after;
    return ISONN_OK;
}

isn_window_geometry isn_window_begin(const isn_tensor *x, int64_t output_channels) {
    const isn_window_axis unit = {1, 1, 1, 1, 1, 0, 0};
    return (isn_window_geometry){(int32_t)isn_tensor_dim(x, 0),
                                 (int32_t)isn_tensor_dim(x, -1),
                                 (int32_t)output_channels,
                                 unit,
                                 unit,
                                 unit};
}

isn_window_axis *isn_window_axis_of(isn_window_geometry *geometry, const isn_tensor *x, int index) {
    const int later_axes = x->shape.rank - 3 - index;
    return later_axes == 0   ? &geometry->width
           : later_axes == 1 ? &geometry->height
                             : &geometry->depth;
}

isn_shape isn_window_output_shape(isn_window_geometry geometry, const isn_tensor *x) {
    isn_shape shape = x->shape;
    for (int i = 0; i < shape.rank - 2; i++)
        shape.dim[i + 1] = isn_window_axis_of(&geometry, x, i)->output;
    shape.dim[shape.rank - 1] = geometry.output_channels;
    return shape;
}

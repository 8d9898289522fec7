/* The attributes that describe a sliding window. */
#include "formats/onnx/layers.h"

/* Reads `rows` lists, stored one after the other, each with a value for every spatial axis. */
static bool read_rows(isn_onnx_call *call, const char *name, isn_onnx_window *window,
                      int32_t *const *rows, size_t row_count) {
    const isn_onnx_attribute *list = isn_onnx_list_of(call, name, ISN_ONNX_INTS);
    const size_t axis_count = list->count / row_count;
    if (list->count == 0)
        return false;
    if (axis_count > ISN_SPATIAL_AXES) {
        ISN_ONNX_REFUSE(call, ISONN_ERROR_UNSUPPORTED,
                        "attribute \"%s\" has %zu spatial axes, past the limit of %d", name,
                        axis_count, ISN_SPATIAL_AXES);
        return false;
    }
    if (list->count % row_count || (window->axis_count && window->axis_count != (int)axis_count)) {
        ISN_ONNX_REFUSE(call, ISONN_ERROR_MODEL, "attribute \"%s\" has the wrong length, %zu", name,
                        list->count);
        return false;
    }
    window->axis_count = (int)axis_count;
    for (size_t i = 0; i < list->count; i++) {
        if (list->integers[i] < 0 || list->integers[i] > INT32_MAX)
            ISN_ONNX_REFUSE(call, ISONN_ERROR_MODEL, "attribute \"%s\" holds %" PRId64, name,
                            list->integers[i]);
        rows[i / axis_count][i % axis_count] =
            (int32_t)isn_clamp_i64(list->integers[i], 0, INT32_MAX);
    }
    return true;
}

bool isn_onnx_read_per_axis(isn_onnx_call *call, const char *name, isn_onnx_window *window,
                            int32_t values[ISN_SPATIAL_AXES]) {
    return read_rows(call, name, window, &values, 1);
}

isn_onnx_window isn_onnx_read_window(isn_onnx_call *call) {
    static const isn_padding paddings[] = {ISN_PADDING_EXPLICIT, ISN_PADDING_EXPLICIT,
                                           ISN_PADDING_SAME, ISN_PADDING_SAME_LOWER};
    isn_onnx_window read = {.window = ISN_DEFAULT_WINDOW};
    isn_window *window = &read.window;
    const int automatic =
        isn_onnx_choice(call, "auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER", 0);
    window->padding = paddings[automatic];
    isn_onnx_read_per_axis(call, "kernel_shape", &read, read.kernel);
    isn_onnx_read_per_axis(call, "strides", &read, window->stride);
    isn_onnx_read_per_axis(call, "dilations", &read, window->dilation);
    read_rows(call, "pads", &read, (int32_t *[]){window->pad_before, window->pad_after}, 2);
    for (int i = 0; i < ISN_SPATIAL_AXES; i++)
        if (automatic && (window->pad_before[i] || window->pad_after[i]))
            ISN_ONNX_REFUSE(call, ISONN_ERROR_MODEL, "has both \"auto_pad\" and \"pads\"");
    return read;
}

isonn_status isn_onnx_read_conv(isn_onnx_call *call, isn_onnx_window *window,
                                const isn_tensor *filter, isn_conv_attrs *attrs, int *rank) {
    *attrs = (isn_conv_attrs){.window = window->window,
                              .groups = isn_onnx_int(call, "group", 1),
                              .filter_layout = ISN_FILTER_OIHW,
                              .clamp = ISN_NO_CLAMP};
    ISN_ONNX_VALID(call, attrs->groups > 0, "group must be positive, not %" PRId32, attrs->groups);
    *rank = window->axis_count + 2;
    if (window->axis_count == 0)
        ISN_TRY(isn_onnx_rank(call, filter, "the filter", rank));
    ISN_REQUIRE_VALID(*rank > 2 && isn_dim_compatible(filter->shape.rank, *rank),
                      "the filter's shape %s does not suit its attributes",
                      isn_shape_text(&filter->shape).text);
    ISN_REQUIRE_SUPPORTED(*rank - 2 <= ISN_SPATIAL_AXES, "%d spatial axes are past the limit of %d",
                          *rank - 2, ISN_SPATIAL_AXES);
    for (int i = 2; i < filter->shape.rank && window->kernel[0]; i++)
        ISN_REQUIRE_VALID(isn_dim_compatible(filter->shape.dim[i], window->kernel[i - 2]),
                          "kernel_shape disagrees with the filter's shape %s",
                          isn_shape_text(&filter->shape).text);
    return ISONN_OK;
}

isonn_status isn_onnx_read_pool(isn_onnx_call *call, isn_pool_attrs *attrs, int *rank) {
    isn_onnx_required(call, "kernel_shape", ISN_ONNX_INTS);
    const isn_onnx_window window = isn_onnx_read_window(call);
    attrs->window = window.window;
    attrs->ceil_mode = isn_onnx_flag(call, "ceil_mode", false);
    attrs->clamp = (isn_clamp)ISN_NO_CLAMP;
    for (int i = 0; i < ISN_SPATIAL_AXES; i++)
        attrs->kernel[i] = i < window.axis_count ? window.kernel[i] : 1;
    *rank = window.axis_count + 2;
    ISN_ONNX_VALID(call, window.axis_count > 0, "kernel_shape is empty");
    return ISONN_OK;
}

isn_tensor *isn_onnx_spatial_axes(isn_graph *graph, int rank) {
    static const int64_t axes[ISONN_MAX_RANK] = {1, 2, 3, 4, 5, 6};
    return isn_emit_integers(graph, axes, (size_t)ISN_MAX(rank - 2, 0));
}

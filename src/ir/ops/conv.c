#include "ir/ops/conv.h"

#include "base/checked.h"
#include "base/error.h"
#include "ir/graph.h"
#include "ir/ops/groups.h"

#include <inttypes.h>

enum {
    SIZE_INPUT = 3
};

/* Which axes of a filter are O, I and the first spatial one. */
typedef struct filter_axes {
    int output, input, spatial;
} filter_axes;

static filter_axes axes_of(const isn_node *node) {
    const int last = node->inputs[1]->shape.rank - 1;
    switch (((const isn_conv_attrs *)node->attrs)->filter_layout) {
    case ISN_FILTER_OHWI: return (filter_axes){0, last, 1};
    case ISN_FILTER_IHWO: return (filter_axes){last, 0, 1};
    case ISN_FILTER_OIHW: return (filter_axes){0, 1, 2};
    default: return (filter_axes){last, last - 1, 0};
    }
}

static isonn_status resolve_conv(const isn_node *node, isn_conv_geometry *geometry) {
    const isn_conv_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0];
    const int64_t *filter = node->inputs[1]->shape.dim;
    const filter_axes axes = axes_of(node);
    const int64_t channels = isn_tensor_dim(x, -1);
    const int64_t depth = filter[axes.input];
    const int64_t outputs = filter[axes.output];
    geometry->window = isn_window_begin(x, outputs);
    geometry->groups = attrs->groups;
    if (channels != ISONN_UNKNOWN && depth != ISONN_UNKNOWN) {
        if (attrs->groups == 0)
            geometry->groups = depth ? (int32_t)ISN_MAX(channels / depth, 1) : 1;
        ISN_REQUIRE_VALID(depth * geometry->groups == channels,
                          "filter has %" PRId64 " input channels, its input has %" PRId64,
                          depth * ISN_MAX(attrs->groups, 1), channels);
    }
    ISN_REQUIRE_VALID(!geometry->groups || outputs == ISONN_UNKNOWN ||
                          outputs % geometry->groups == 0,
                      "%" PRId64 " output channels do not divide into %" PRId32 " groups", outputs,
                      geometry->groups);
    for (int i = 0; i < x->shape.rank - 2; i++)
        ISN_TRY(isn_window_resolve(&attrs->window, i, x->shape.dim[i + 1], filter[axes.spatial + i],
                                   false, isn_window_axis_of(&geometry->window, x, i)));
    return ISONN_OK;
}

/* Sets the output's size and the padding of an axis whose other fields are known. `size` is what
 * the node asks for, or ISONN_UNKNOWN. */
static isonn_status resolve_transposed_axis(const isn_transpose_conv_attrs *attrs, int index,
                                            int64_t size, isn_window_axis *axis) {
    const isn_window *window = &attrs->conv.window;
    const int64_t stride = axis->stride;
    const int64_t span = (int64_t)(axis->kernel - 1) * axis->dilation + 1;
    const int64_t written = (axis->input - 1) * stride + span;
    const int64_t full = written + attrs->output_padding[index];
    int64_t before = window->pad_before[index];
    if (window->padding == ISN_PADDING_EXPLICIT) {
        size = size != ISONN_UNKNOWN ? size : full - before - window->pad_after[index];
        ISN_REQUIRE_VALID(size >= 0, "the padding is larger than the output");
    } else {
        const bool mirrors_conv = size != ISONN_UNKNOWN && !attrs->size_sets_padding;
        size = size != ISONN_UNKNOWN ? size : axis->input * stride;
        const int64_t total =
            mirrors_conv ? ISN_MAX(((size + stride - 1) / stride - 1) * stride + span - size, 0)
                         : full - size;
        /* What `size` leaves over goes at the end, as output padding does. */
        before = total < 0                             ? 0
                 : window->padding == ISN_PADDING_SAME ? total / 2
                                                       : total - total / 2;
    }
    ISN_REQUIRE(span <= INT32_MAX && written <= INT32_MAX / 2 && size <= INT32_MAX / 2 &&
                    before <= INT32_MAX / 2 && before >= INT32_MIN / 2,
                ISONN_ERROR_LIMIT, "the padded output is past the limit of %d positions",
                INT32_MAX / 2);
    axis->output = (int32_t)size;
    axis->pad_before = (int32_t)before;
    axis->pad_after = (int32_t)isn_clamp_i64(written - before - size, INT32_MIN, INT32_MAX);
    return ISONN_OK;
}

/* The spatial sizes that a TRANSPOSE_CONV asks for. They stay unknown if it does not. */
static isonn_status read_sizes(const isn_node *node, int64_t channels, isn_shape *sizes) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *size = isn_node_input(node, SIZE_INPUT);
    *sizes = isn_shape_unknown(x->shape.rank - 2);
    if (!size || !size->data)
        return ISONN_OK;
    int64_t values[ISONN_MAX_RANK];
    size_t count;
    ISN_TRY(isn_tensor_integers(size, "the output's size", values, ISONN_MAX_RANK, &count));
    const bool is_whole = count == (size_t)x->shape.rank;
    ISN_REQUIRE_VALID(is_whole || count == (size_t)sizes->rank,
                      "the output's size has %zu values for rank %d", count, x->shape.rank);
    ISN_REQUIRE_VALID(!is_whole || channels == ISONN_UNKNOWN || values[count - 1] == channels,
                      "filter has %" PRId64 " output channels, the output's shape has %" PRId64,
                      channels, values[count - 1]);
    for (int i = 0; i < sizes->rank; i++) {
        sizes->dim[i] = values[i + is_whole];
        ISN_REQUIRE_VALID(sizes->dim[i] >= 0 && sizes->dim[i] <= INT32_MAX,
                          "the output's size %" PRId64 " is out of range", sizes->dim[i]);
    }
    return ISONN_OK;
}

static isonn_status resolve_transposed(const isn_node *node, isn_conv_geometry *geometry) {
    const isn_transpose_conv_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0];
    const int64_t *filter = node->inputs[1]->shape.dim;
    const filter_axes axes = axes_of(node);
    const int64_t depth = filter[axes.output];
    geometry->groups = ISN_MAX(attrs->conv.groups, 1);
    ISN_REQUIRE_VALID(isn_dim_compatible(depth, isn_tensor_dim(x, -1)),
                      "filter has %" PRId64 " input channels, its input has %" PRId64, depth,
                      isn_tensor_dim(x, -1));
    ISN_REQUIRE_VALID(depth == ISONN_UNKNOWN || depth % geometry->groups == 0,
                      "%" PRId64 " input channels do not divide into %" PRId32 " groups", depth,
                      geometry->groups);
    const int64_t outputs =
        filter[axes.input] == ISONN_UNKNOWN ? ISONN_UNKNOWN : filter[axes.input] * geometry->groups;
    ISN_REQUIRE(outputs <= INT32_MAX, ISONN_ERROR_LIMIT, "the output has too many channels");
    geometry->window = isn_window_begin(x, outputs);
    isn_shape sizes;
    ISN_TRY(read_sizes(node, outputs, &sizes));
    const isn_tensor *size = isn_node_input(node, SIZE_INPUT);
    for (int i = 0; i < sizes.rank; i++) {
        isn_window_axis *axis = isn_window_axis_of(&geometry->window, x, i);
        *axis = (isn_window_axis){(int32_t)x->shape.dim[i + 1], (int32_t)sizes.dim[i],
                                  (int32_t)filter[axes.spatial + i], attrs->conv.window.stride[i],
                                  attrs->conv.window.dilation[i]};
        ISN_REQUIRE_VALID(axis->kernel != 0, "the window is empty");
        if (axis->input != ISONN_UNKNOWN && axis->kernel != ISONN_UNKNOWN && (!size || size->data))
            ISN_TRY(resolve_transposed_axis(attrs, i, sizes.dim[i], axis));
    }
    return ISONN_OK;
}

static isonn_status resolve(const isn_node *node, isn_conv_geometry *geometry) {
    return node->op == ISN_OP_CONV ? resolve_conv(node, geometry)
                                   : resolve_transposed(node, geometry);
}

isn_conv_geometry isn_conv_geometry_of(const isn_node *node) {
    isn_conv_geometry geometry = {0};
    (void)resolve(node, &geometry);
    const isn_shape *filter = &node->inputs[1]->shape;
    const filter_axes axes = axes_of(node);
    size_t strides[ISONN_MAX_RANK];
    isn_shape_strides(filter, strides);
    geometry.output_stride = strides[axes.output];
    geometry.input_stride = strides[axes.input];
    geometry.tap_stride = strides[axes.spatial + filter->rank - 3];
    return geometry;
}

static isonn_status infer_conv(isn_node *node) {
    const isn_conv_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0];
    ISN_TRY(isn_window_check(&attrs->window, x));
    ISN_TRY(isn_clamp_check(attrs->clamp));
    ISN_REQUIRE_VALID(node->inputs[1]->shape.rank == x->shape.rank,
                      "filter has rank %d, its input has rank %d", node->inputs[1]->shape.rank,
                      x->shape.rank);
    ISN_REQUIRE_VALID(attrs->groups >= 0, "the number of groups is negative");
    isn_conv_geometry geometry;
    ISN_TRY(resolve(node, &geometry));
    node->outputs[0]->shape = isn_window_output_shape(geometry.window, x);
    const filter_axes axes = axes_of(node);
    return isn_weighted_check(node, node->op == ISN_OP_CONV ? axes.output : axes.input,
                              geometry.window.output_channels, attrs->input_quantization);
}

static const char *const layout_names[] = {"ohwi", "ihwo", "oihw", "hwio", NULL};

/* A TRANSPOSE_CONV's attributes start with a CONV's. */
#define CONV_FIELDS                                                                                \
    ISN_WINDOW_FIELDS(isn_conv_attrs), ISN_INT_FIELD(isn_conv_attrs, groups),                      \
        ISN_ENUM_FIELD(isn_conv_attrs, filter_layout, layout_names),                               \
        ISN_ENUM_FIELD(isn_conv_attrs, input_quantization, isn_input_quantization_names),          \
        ISN_CLAMP_FIELD(isn_conv_attrs)

static const isn_transpose_conv_attrs defaults = {
    .conv = {.window = ISN_DEFAULT_WINDOW, .clamp = ISN_NO_CLAMP}};
static const isn_attr_field conv_fields[] = {CONV_FIELDS, {0}};
static const isn_attr_field transposed_fields[] = {
    CONV_FIELDS,
    ISN_INT_FIELD(isn_transpose_conv_attrs, output_padding),
    ISN_INT_FIELD(isn_transpose_conv_attrs, size_sets_padding),
    {0}};
static const isn_attr_layout conv_layout = {sizeof defaults.conv, &defaults.conv, conv_fields};
static const isn_attr_layout transposed_layout = {sizeof defaults, &defaults, transposed_fields};

const isn_op_def isn_conv_ops[] = {
    {ISN_OP_CONV, "CONV", 2, 3, 1, 1, &conv_layout, infer_conv},
    {ISN_OP_TRANSPOSE_CONV, "TRANSPOSE_CONV", 2, 4, 1, 1, &transposed_layout, infer_conv,
     .shape_inputs = 1U << SIZE_INPUT},
    {0},
};

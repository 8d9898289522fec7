/* Resizing, resampling and rearranging pictures, and choosing boxes. */
#include "formats/onnx/layers.h"
#include "formats/onnx/operators.h"
#include "ir/ops/detection.h"
#include "ir/ops/resize.h"
#include "ir/ops/sample.h"

#define DEFAULT_CUBIC_A (-0.75F)

/* A picture is resized with its channels last. Its lists keep their order, and the axes follow. */
static isonn_status resize(isn_onnx_call *call, isn_resize_attrs attrs, isn_tensor *x,
                           isn_tensor *sizes, isn_tensor *scales, isn_tensor *region) {
    isn_graph *graph = call->graph;
    const int rank = x->shape.rank;
    const bool is_picture = rank >= 3 && rank <= ISN_SPATIAL_AXES + 2;
    ISN_TRY(graph->status);
    if (is_picture) {
        const bool has_axes = attrs.axis_count > 0;
        attrs.axis_count = has_axes ? attrs.axis_count : rank;
        for (int i = 0; i < attrs.axis_count; i++) {
            int axis;
            ISN_TRY(isn_resolve_axis(has_axes ? attrs.axes[i] : i, rank, &axis));
            attrs.axes[i] = axis == 1 ? rank - 1 : axis - (axis > 1);
        }
        x = isn_onnx_channels_last(graph, x, rank);
    }
    isn_tensor *y =
        isn_emit(graph, ISN_OP_RESIZE, &attrs, ISN_TENSORS(x, sizes, scales, region), NULL);
    return isn_onnx_return(call, is_picture ? isn_onnx_channels_first(graph, y, rank) : y);
}

static bool never_shrinks(const isn_tensor *scales) {
    for (size_t i = 0; scales->data && i < isn_tensor_elements(scales); i++)
        if (isn_load_real(scales->type, scales->data, i) < 1)
            return false;
    return scales->data != NULL;
}

/* Upsample, and Resize of opset 10, whose nearest mode rounds up along axes that shrink. */
static isonn_status import_upsample(isn_onnx_call *call) {
    const int mode = isn_onnx_choice(call, "mode", "nearest linear bilinear", 0);
    isn_resize_attrs attrs = {.mode = mode ? ISN_RESIZE_LINEAR : ISN_RESIZE_NEAREST,
                              .coordinates = ISN_COORDINATES_ASYMMETRIC,
                              .nearest = ISN_NEAREST_FLOOR,
                              .cubic_a = DEFAULT_CUBIC_A};
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0], *scales = call->inputs[1];
    if (call->version < 9) {
        const isn_onnx_attribute *list = isn_onnx_required(call, "scales", ISN_ONNX_FLOATS);
        scales =
            isn_emit_constant(graph, ISONN_FLOAT32, ISN_SHAPE((int64_t)list->count), list->reals);
    }
    ISN_ONNX_VALID(call, scales && call->input_count <= 2, "must have the inputs X and scales");
    if (mode || never_shrinks(scales))
        return resize(call, attrs, x, NULL, scales, NULL);
    ISN_TRY(resize(call, attrs, x, NULL, isn_onnx_with(graph, ISN_OP_MAXIMUM, scales, 1), NULL));
    attrs.nearest = ISN_NEAREST_CEIL;
    return resize(call, attrs, call->outputs[0], NULL,
                  isn_onnx_with(graph, ISN_OP_MINIMUM, scales, 1), NULL);
}

static isn_tensor *unless_empty(isn_tensor *list) {
    return list && list->shape.rank == 1 && list->shape.dim[0] == 0 ? NULL : list;
}

static isonn_status import_resize(isn_onnx_call *call) {
    if (call->version < 11)
        return import_upsample(call);
    isn_resize_attrs attrs = {.mode = isn_onnx_choice(call, "mode", "nearest linear cubic", 0)};
    attrs.coordinates =
        isn_onnx_choice(call, "coordinate_transformation_mode",
                        "half_pixel asymmetric align_corners half_pixel_symmetric "
                        "pytorch_half_pixel tf_half_pixel_for_nn tf_crop_and_resize",
                        0);
    attrs.nearest =
        isn_onnx_choice(call, "nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil", 0);
    attrs.aspect =
        isn_onnx_choice(call, "keep_aspect_ratio_policy", "stretch not_larger not_smaller", 0);
    attrs.antialias = isn_onnx_flag(call, "antialias", false);
    attrs.exclude_outside = isn_onnx_flag(call, "exclude_outside", false);
    attrs.cubic_a = isn_onnx_float(call, "cubic_coeff_a", DEFAULT_CUBIC_A);
    attrs.fill = isn_onnx_float(call, "extrapolation_value", 0);
    const isn_onnx_attribute *axes = isn_onnx_list_of(call, "axes", ISN_ONNX_INTS);
    ISN_ONNX_VALID(call, axes->count <= ISONN_MAX_RANK, "has too many axes");
    for (; (size_t)attrs.axis_count < axes->count; attrs.axis_count++)
        attrs.axes[attrs.axis_count] = isn_saturate_i32(axes->integers[attrs.axis_count]);
    isn_tensor *region = attrs.coordinates == ISN_COORDINATES_CROP ? call->inputs[1] : NULL;
    return resize(call, attrs, call->inputs[0], unless_empty(call->inputs[3]),
                  unless_empty(call->inputs[2]), unless_empty(region));
}

/* The variant says that it is DepthToSpace. */
static isonn_status import_blocks(isn_onnx_call *call) {
    const int32_t block = isn_onnx_positive(call, "blocksize");
    const bool channel_major = call->variant && isn_onnx_choice(call, "mode", "DCR CRD", 0);
    isn_graph *graph = call->graph;
    isn_tensor *x = isn_onnx_channels_last(graph, call->inputs[0], 4);
    isn_tensor *y = call->variant ? isn_emit_depth_to_space(graph, x, block, channel_major, NULL)
                                  : isn_emit_space_to_depth(graph, x, block, NULL);
    return isn_onnx_return(call, isn_onnx_channels_first(graph, y, 4));
}

static isonn_status import_grid_sample(isn_onnx_call *call) {
    static const isn_sample_mode modes[] = {ISN_SAMPLE_LINEAR, ISN_SAMPLE_LINEAR,
                                            ISN_SAMPLE_NEAREST, ISN_SAMPLE_CUBIC, ISN_SAMPLE_CUBIC};
    isn_grid_sample_attrs attrs = {
        .mode = modes[isn_onnx_choice(call, "mode", "linear bilinear nearest cubic bicubic", 0)]};
    attrs.outside = isn_onnx_choice(call, "padding_mode", "zeros border reflection", 0);
    attrs.align_corners = isn_onnx_flag(call, "align_corners", false);
    isn_tensor *x = call->inputs[0], *grid = call->inputs[1];
    int rank;
    ISN_TRY(isn_onnx_rank(call, x->shape.rank == ISONN_UNKNOWN ? grid : x, "an input", &rank));
    ISN_REQUIRE_VALID(rank > 2, "the input has rank %d, and so no spatial axes", rank);
    isn_graph *graph = call->graph;
    x = isn_onnx_channels_last(graph, x, rank);
    isn_tensor *y = isn_emit(graph, ISN_OP_GRID_SAMPLE, &attrs, ISN_TENSORS(x, grid), NULL);
    return isn_onnx_return(call, isn_onnx_channels_first(graph, y, rank));
}

/* From pixel positions along an axis of `size` to GRID_SAMPLE's range of -1 to 1. */
static isn_tensor *normalized(isn_graph *graph, isn_tensor *positions, isn_tensor *size,
                              bool align_corners) {
    size = isn_emit_cast(graph, size, positions->type);
    isn_tensor *doubled = isn_onnx_times(graph, positions, 2);
    if (align_corners)
        size = isn_onnx_with(graph, ISN_OP_MAXIMUM, isn_onnx_with(graph, ISN_OP_SUB, size, 1), 1);
    else
        doubled = isn_onnx_with(graph, ISN_OP_ADD, doubled, 1);
    return isn_onnx_with(graph, ISN_OP_SUB, isn_onnx_binary(graph, ISN_OP_DIV, doubled, size), 1);
}

static isonn_status import_affine_grid(isn_onnx_call *call) {
    const bool align_corners = isn_onnx_flag(call, "align_corners", false);
    isn_graph *graph = call->graph;
    isn_tensor *theta = call->inputs[0], *size = call->inputs[1];
    const int64_t length = size->shape.rank == 1 ? size->shape.dim[0] : 0;
    ISN_ONNX_SUPPORTED(call, length == 4 || length == 5, "size must have a fixed length of 4 or 5");
    const int axes = (int)length - 2;
    theta = axes == 2 ? ISN_ONNX_REGROUP(graph, theta, 0, 1, 1, 2, 3)
                      : ISN_ONNX_REGROUP(graph, theta, 0, 1, 1, 1, 3, 4);
    isn_tensor *grid = isn_onnx_pick(graph, theta, -1, axes);
    for (int i = 0; i < axes; i++) {
        isn_tensor *count = isn_onnx_pick(graph, size, 0, length - 1 - i);
        isn_tensor *positions = isn_emit_cast(graph, isn_emit_positions(graph, count), theta->type);
        positions =
            isn_onnx_column(graph, normalized(graph, positions, count, align_corners), i + 1);
        grid = isn_onnx_add(
            graph, grid, isn_onnx_multiply(graph, isn_onnx_pick(graph, theta, -1, i), positions));
    }
    return isn_onnx_return(call, grid);
}

/* Where each tap of a deformable convolution reads along one axis, from `offsets` [entries, kernel
 * height, kernel width, 2, height, width], which lose their axis of 2. */
static isn_tensor *deformed_positions(isn_graph *graph, const isn_window *window, int axis,
                                      isn_tensor *x, isn_tensor *offsets) {
    isn_tensor *taps =
        isn_onnx_column(graph, isn_onnx_positions(graph, offsets, 1 + axis), 3 - axis);
    isn_tensor *places =
        isn_onnx_column(graph, isn_onnx_positions(graph, offsets, 4 + axis), 1 - axis);
    taps = isn_onnx_times(graph, taps, window->dilation[axis]);
    places = isn_onnx_add(graph, isn_onnx_times(graph, places, window->stride[axis]), taps);
    places = isn_onnx_with(graph, ISN_OP_SUB, places, window->pad_before[axis]);
    places = isn_emit_cast(graph, places, offsets->type);
    places = isn_onnx_add(graph, places, isn_onnx_pick(graph, offsets, 3, axis));
    places = normalized(graph, places, isn_emit_dim(graph, x, 2 + axis), false);
    return isn_emit_unsqueeze(graph, places, -1, NULL);
}

/* Samples every tap, with each offset group as a batch entry, and convolves the samples 1 x 1. */
static isonn_status import_deform_conv(isn_onnx_call *call) {
    isn_onnx_window window = isn_onnx_read_window(call);
    const int32_t offset_groups = isn_onnx_int(call, "offset_group", 1);
    isn_tensor *x = call->inputs[0], *filter = call->inputs[1], *mask = call->inputs[4];
    isn_conv_attrs attrs;
    int rank;
    ISN_TRY(isn_onnx_read_conv(call, &window, filter, &attrs, &rank));
    ISN_REQUIRE_SUPPORTED(rank == 4 && attrs.window.padding == ISN_PADDING_EXPLICIT,
                          "only two spatial axes with explicit padding are supported");
    isn_graph *graph = call->graph;
    isn_tensor *batch = isn_emit_dim(graph, x, 0), *rest = ISN_EMIT_INTEGERS(graph, -1);
    isn_tensor *two = ISN_EMIT_INTEGERS(graph, 2),
               *size = isn_emit_dims(graph, call->inputs[2], 2, 4);
    isn_tensor *entries = isn_onnx_times(graph, batch, offset_groups);
    isn_tensor *taps = isn_onnx_extent(graph, filter, 2, 4);
    isn_tensor *offsets = isn_emit_reshape(
        graph, call->inputs[2],
        ISN_ONNX_JOIN(graph, entries, isn_emit_dims(graph, filter, 2, 4), two, size), NULL);
    isn_tensor *rows = deformed_positions(graph, &attrs.window, 0, x, offsets);
    isn_tensor *columns = deformed_positions(graph, &attrs.window, 1, x, offsets);
    isn_tensor *grid = isn_emit_concat(graph, ISN_TENSORS(columns, rows), -1, NULL);
    grid = isn_emit_reshape(graph, grid, ISN_ONNX_JOIN(graph, entries, taps, rest, two), NULL);
    isn_tensor *y = isn_emit_reshape(
        graph, x, ISN_ONNX_JOIN(graph, entries, rest, isn_emit_dims(graph, x, 2, 4)), NULL);
    y = isn_onnx_binary(graph, ISN_OP_GRID_SAMPLE, isn_onnx_channels_last(graph, y, 4), grid);
    if (mask) {
        mask = isn_emit_reshape(graph, mask, ISN_ONNX_JOIN(graph, entries, taps, rest), NULL);
        y = isn_onnx_multiply(graph, y, isn_emit_unsqueeze(graph, mask, -1, NULL));
    }
    y = isn_emit_reshape(graph, isn_onnx_channels_first(graph, y, 4),
                         ISN_ONNX_JOIN(graph, batch, rest, size), NULL);
    attrs.window = (isn_window)ISN_DEFAULT_WINDOW;
    y = isn_onnx_channels_last(graph, y, 4);
    filter = ISN_ONNX_REGROUP(graph, filter, 0, -1, 1, 1);
    y = isn_emit(graph, ISN_OP_CONV, &attrs, ISN_TENSORS(y, filter, call->inputs[3]), NULL);
    return isn_onnx_return(call, isn_onnx_channels_first(graph, y, 4));
}

static isonn_status import_roi_align(isn_onnx_call *call) {
    isn_roi_align_attrs attrs = {.output_height = isn_onnx_int(call, "output_height", 1)};
    attrs.output_width = isn_onnx_int(call, "output_width", 1);
    attrs.sampling_ratio = isn_onnx_int(call, "sampling_ratio", 0);
    attrs.maximum = isn_onnx_choice(call, "mode", "avg max", 0);
    attrs.half_pixel = isn_onnx_choice(call, "coordinate_transformation_mode",
                                       "output_half_pixel half_pixel", call->version >= 16);
    attrs.spatial_scale = isn_onnx_float(call, "spatial_scale", 1);
    isn_graph *graph = call->graph;
    call->inputs[0] = isn_onnx_channels_last(graph, call->inputs[0], 4);
    isn_tensor *y = isn_emit(graph, ISN_OP_ROI_ALIGN, &attrs, call->inputs, 3, NULL);
    return isn_onnx_return(call, isn_onnx_channels_first(graph, y, 4));
}

static isonn_status import_suppression(isn_onnx_call *call) {
    const isn_suppression_attrs attrs = {isn_onnx_flag(call, "center_point_box", false)};
    isn_graph *graph = call->graph;
    isn_tensor *zero = ISN_EMIT_INTEGERS(graph, 0), *results[3];
    call->inputs[2] = call->inputs[2] ? call->inputs[2] : zero;
    for (size_t i = 0; i < ISN_COUNT_OF(results); i++)
        results[i] = isn_graph_add_tensor(graph, ISONN_TYPE_NONE);
    isn_graph_add_node(graph, ISN_OP_NON_MAX_SUPPRESSION, &attrs, call->inputs, 5, results,
                       ISN_COUNT_OF(results));
    return isn_onnx_return(call, isn_onnx_slice(graph, results[0], 0, zero, results[2], NULL));
}

const isn_onnx_operator isn_onnx_image_operators[] = {
    {"AffineGrid", import_affine_grid, 2, 2, .flags = ISN_ONNX_WIDENS},
    {"DeformConv", import_deform_conv, 3, 5, .flags = ISN_ONNX_WIDENS},
    {"DepthToSpace", import_blocks, 1, 1, true, ISN_ONNX_KEEPS_SCALE},
    {"GridSample", import_grid_sample, 2, 2},
    {"NonMaxSuppression", import_suppression, 2, 5},
    {"Resize", import_resize, 1, 4},
    {"RoiAlign", import_roi_align, 3, 3},
    {"SpaceToDepth", import_blocks, 1, 1, false, ISN_ONNX_KEEPS_SCALE},
    {"Upsample", import_upsample, 1, 2},
    {"com.microsoft.GridSample", import_grid_sample, 2, 2},
    {0}};

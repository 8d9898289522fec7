#include "ir/ops/resize.h"

#include "base/checked.h"
#include "base/error.h"
#include "ir/graph.h"
#include "ir/ops/groups.h"

#include <inttypes.h>
#include <math.h>

#define FIXED_ONE (1 << ISN_RESIZE_FRACTION_BITS)

static int64_t element_count(const isn_tensor *tensor) {
    return isn_shape_product(&tensor->shape, 0, tensor->shape.rank);
}

static const isn_tensor *given(const isn_node *node, size_t index) {
    const isn_tensor *input = isn_node_input(node, index);
    return input && element_count(input) != 0 ? input : NULL;
}

static int listed_count(const isn_node *node) {
    const isn_resize_attrs *attrs = node->attrs;
    return attrs->axis_count ? attrs->axis_count : node->inputs[0]->shape.rank;
}

static int listed_axis(const isn_node *node, int place) {
    const isn_resize_attrs *attrs = node->attrs;
    return attrs->axis_count ? isn_shape_axis(&node->inputs[0]->shape, attrs->axes[place]) : place;
}

static double value_at(const isn_tensor *tensor, int place) {
    return isn_load_real(tensor->type, tensor->data, (size_t)place);
}

/* The scale that all the axes share to keep their aspect; NaN while a size is unknown. */
static float common_scale(const isn_node *node, const isn_tensor *sizes) {
    const bool takes_least =
        ((const isn_resize_attrs *)node->attrs)->aspect == ISN_ASPECT_NOT_LARGER;
    float common = takes_least ? INFINITY : 0;
    for (int place = 0; place < listed_count(node); place++) {
        const int64_t input = node->inputs[0]->shape.dim[listed_axis(node, place)];
        if (input == ISONN_UNKNOWN)
            return NAN;
        const float scale = (float)value_at(sizes, place) / (float)ISN_MAX(input, 1);
        common = takes_least ? fminf(common, scale) : fmaxf(common, scale);
    }
    return common;
}

/* The output's size along the axis listed at `place`, or NaN while it is unknown. */
static double output_size(const isn_node *node, int place, float *scale) {
    const isn_tensor *sizes = given(node, ISN_RESIZE_SIZES);
    const int64_t dim = node->inputs[0]->shape.dim[listed_axis(node, place)];
    const float input = dim == ISONN_UNKNOWN ? NAN : (float)dim;
    if (!sizes) {
        *scale = (float)value_at(node->inputs[ISN_RESIZE_SCALES], place);
        return *scale == 1 && dim != ISONN_UNKNOWN ? (double)dim : floorf(*scale * input);
    }
    if (((const isn_resize_attrs *)node->attrs)->aspect == ISN_ASPECT_STRETCH) {
        *scale = (float)value_at(sizes, place) / input;
        return value_at(sizes, place);
    }
    *scale = common_scale(node, sizes);
    return roundf(*scale * input);
}

isn_resize_axis isn_resize_axis_of(const isn_node *node, int axis) {
    const isn_resize_attrs *attrs = node->attrs;
    const isn_tensor *region = given(node, ISN_RESIZE_REGION);
    isn_resize_axis result = {(int32_t)node->inputs[0]->shape.dim[axis],
                              (int32_t)node->outputs[0]->shape.dim[axis], 1, 0, 1};
    for (int place = 0; place < listed_count(node); place++) {
        if (listed_axis(node, place) != axis)
            continue;
        output_size(node, place, &result.scale);
        if (region && attrs->coordinates == ISN_COORDINATES_CROP) {
            result.start = (float)value_at(region, place);
            result.end = (float)value_at(region, listed_count(node) + place);
        }
    }
    return result;
}

static bool is_like_tflite(const isn_node *node) {
    return node->rounding == ISONN_ROUND_DOUBLE && given(node, ISN_RESIZE_SIZES) &&
           ((const isn_resize_attrs *)node->attrs)->aspect == ISN_ASPECT_STRETCH;
}

/* position / scale. Which way float32 rounds here decides ties, so each format has its order. */
static float unscale(const isn_node *node, const isn_resize_axis *axis, float position) {
    if (is_like_tflite(node))
        return position * ((float)axis->input / (float)axis->output);
    return position / axis->scale;
}

float isn_resize_source(const isn_node *node, const isn_resize_axis *axis, int32_t position) {
    const float at = (float)position;
    const float last_input = (float)(axis->input - 1);
    const float last_output = (float)(axis->output - 1);
    const float center = unscale(node, axis, at + 0.5F);
    switch (((const isn_resize_attrs *)node->attrs)->coordinates) {
    case ISN_COORDINATES_HALF_PIXEL: return center - 0.5F;
    case ISN_COORDINATES_ASYMMETRIC: return unscale(node, axis, at);
    case ISN_COORDINATES_PIXEL_CENTER: return center;
    case ISN_COORDINATES_PYTORCH_HALF_PIXEL: return axis->output > 1 ? center - 0.5F : 0;
    case ISN_COORDINATES_HALF_PIXEL_SYMMETRIC:
        return ((float)axis->input - (float)axis->output / axis->scale) / 2 + center - 0.5F;
    case ISN_COORDINATES_ALIGN_CORNERS:
        if (axis->output == 1)
            return 0;
        return is_like_tflite(node) ? at * (last_input / last_output)
                                    : at * last_input / last_output;
    default:
        if (axis->output == 1)
            return (axis->start + axis->end) / 2 * last_input;
        return axis->start * last_input + at * (axis->end - axis->start) * last_input / last_output;
    }
}

static int32_t position_within(const isn_resize_axis *axis, float position) {
    return (int32_t)fmin(fmax(position, 0), axis->input - 1);
}

int32_t isn_resize_nearest_to(const isn_node *node, const isn_resize_axis *axis, float source) {
    const float below = floorf(source);
    switch (((const isn_resize_attrs *)node->attrs)->nearest) {
    case ISN_NEAREST_ROUND_DOWN:
        return position_within(axis, below + (float)(source - below > 0.5F));
    case ISN_NEAREST_ROUND_UP:
        return position_within(axis, below + (float)(source - below >= 0.5F));
    case ISN_NEAREST_FLOOR: return position_within(axis, below);
    default: return position_within(axis, ceilf(source));
    }
}

bool isn_resize_is_plain(const isn_node *node) {
    const isn_resize_attrs *attrs = node->attrs;
    if (node->inputs[0]->shape.rank != 4 || attrs->mode == ISN_RESIZE_CUBIC || attrs->antialias ||
        attrs->coordinates == ISN_COORDINATES_CROP)
        return false;
    const isn_resize_axis batch = isn_resize_axis_of(node, 0);
    const isn_resize_axis channels = isn_resize_axis_of(node, 3);
    return batch.scale == 1 && batch.input == batch.output && channels.scale == 1 &&
           channels.input == channels.output;
}

/* The source in steps of 2^-10. TensorFlow Lite rounds the distance between outputs to those. */
static int64_t fixed_source(const isn_node *node, const isn_resize_axis *axis, int32_t position) {
    const int32_t coordinates = ((const isn_resize_attrs *)node->attrs)->coordinates;
    if (!is_like_tflite(node) || coordinates > ISN_COORDINATES_ALIGN_CORNERS)
        return llroundf(isn_resize_source(node, axis, position) * FIXED_ONE);
    const int64_t corner = coordinates == ISN_COORDINATES_ALIGN_CORNERS && axis->output > 1;
    const int64_t outputs = axis->output - corner;
    const int64_t step = (FIXED_ONE * (axis->input - corner) + outputs / 2) / outputs;
    return position * step +
           (coordinates == ISN_COORDINATES_HALF_PIXEL ? step / 2 - FIXED_ONE / 2 : 0);
}

void isn_resize_taps(const isn_node *node, int axis, isn_resize_tap *taps) {
    const isn_resize_axis sizes = isn_resize_axis_of(node, axis);
    const isonn_type type = node->inputs[0]->type;
    const bool is_fixed =
        node->rounding == ISONN_ROUND_DOUBLE && (type == ISONN_INT8 || type == ISONN_INT16);
    const int64_t last = (int64_t)(sizes.input - 1) * FIXED_ONE;
    for (int32_t i = 0; i < sizes.output; i++) {
        const float source = isn_resize_source(node, &sizes, i);
        if (((const isn_resize_attrs *)node->attrs)->mode == ISN_RESIZE_NEAREST) {
            const int32_t nearest = isn_resize_nearest_to(node, &sizes, source);
            taps[i] = (isn_resize_tap){nearest, nearest, 0, 0};
        } else if (is_fixed) {
            const int64_t fixed = isn_clamp_i64(fixed_source(node, &sizes, i), 0, last);
            const int32_t low = (int32_t)(fixed / FIXED_ONE);
            const int32_t fraction = (int32_t)(fixed % FIXED_ONE);
            taps[i] =
                (isn_resize_tap){low, low + (fraction > 0), fraction, (float)fraction / FIXED_ONE};
        } else {
            const int32_t low = position_within(&sizes, floorf(source));
            taps[i] = (isn_resize_tap){low, position_within(&sizes, ceilf(source)), 0,
                                       source - (float)low};
        }
    }
}

static isonn_status check_axes(const isn_node *node) {
    const isn_resize_attrs *attrs = node->attrs;
    const int rank = node->inputs[0]->shape.rank;
    ISN_REQUIRE_VALID(attrs->axis_count >= 0 && attrs->axis_count <= rank && rank > 0,
                      "resizes %d axes of an input of rank %d", (int)attrs->axis_count, rank);
    bool is_listed[ISONN_MAX_RANK] = {false};
    for (int place = 0; place < attrs->axis_count; place++) {
        int axis;
        ISN_TRY(isn_resolve_axis(attrs->axes[place], rank, &axis));
        ISN_REQUIRE_VALID(!is_listed[axis], "axis %d is listed twice", axis);
        is_listed[axis] = true;
    }
    return ISONN_OK;
}

static isonn_status check_list(const isn_tensor *list, const char *role, bool is_integer,
                               int count) {
    if (!list)
        return ISONN_OK;
    ISN_REQUIRE_VALID((is_integer ? isn_type_is_integer : isn_type_is_float)(list->type) &&
                          isn_dim_compatible(element_count(list), count),
                      "its %s must be %d %s, not %s %s", role, count,
                      is_integer ? "integers" : "floats", isn_type_name(list->type),
                      isn_shape_text(&list->shape).text);
    for (int place = 0; place < count && list->data; place++)
        ISN_REQUIRE_VALID(isfinite(value_at(list, place)), "its %s must be finite", role);
    return ISONN_OK;
}

static isonn_status check_inputs(const isn_node *node) {
    const isn_resize_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0];
    ISN_REQUIRE_VALID(isn_tensor_same_encoding(x, node->outputs[0]) && x->quant.count <= 1,
                      "its input and output must have the same type and one scale, or none");
    ISN_REQUIRE_SUPPORTED(isn_type_bits(x->type) >= 8 && x->type != ISONN_COMPLEX64,
                          "%s is not supported", isn_type_name(x->type));
    ISN_REQUIRE_VALID(attrs->mode == ISN_RESIZE_NEAREST ||
                          attrs->coordinates != ISN_COORDINATES_PIXEL_CENTER,
                      "pixel_center coordinates are for the nearest mode only");
    ISN_TRY(check_axes(node));
    const int count = listed_count(node);
    ISN_TRY(check_list(given(node, ISN_RESIZE_SIZES), "sizes", true, count));
    ISN_TRY(check_list(given(node, ISN_RESIZE_SCALES), "scales", false, count));
    if (attrs->coordinates != ISN_COORDINATES_CROP)
        return ISONN_OK;
    return check_list(given(node, ISN_RESIZE_REGION), "region", false, 2 * count);
}

static isonn_status infer_resize(isn_node *node) {
    ISN_TRY(check_inputs(node));
    const isn_tensor *sizes = given(node, ISN_RESIZE_SIZES);
    const isn_tensor *scales = given(node, ISN_RESIZE_SCALES);
    ISN_REQUIRE_VALID(sizes || scales, "has neither sizes nor scales");
    ISN_REQUIRE_VALID(!sizes || !scales || element_count(sizes) == ISONN_UNKNOWN ||
                          element_count(scales) == ISONN_UNKNOWN,
                      "has both sizes and scales");
    const isn_tensor *region = given(node, ISN_RESIZE_REGION);
    const bool crops = ((const isn_resize_attrs *)node->attrs)->coordinates == ISN_COORDINATES_CROP;
    const bool aligns =
        ((const isn_resize_attrs *)node->attrs)->coordinates == ISN_COORDINATES_ALIGN_CORNERS;
    const bool is_known = (sizes ? sizes : scales)->data && (!crops || !region || region->data);
    isn_shape *y = &node->outputs[0]->shape;
    *y = node->inputs[0]->shape;
    for (int place = 0; place < listed_count(node); place++) {
        int64_t *dim = &y->dim[listed_axis(node, place)];
        float scale = 1;
        const double size = is_known ? output_size(node, place, &scale) : NAN;
        ISN_REQUIRE_VALID(!(size < 0) && !(scale < 0) && (sizes || scale > 0),
                          "a size or a scale is not positive");
        ISN_REQUIRE(!(size > INT32_MAX), ISONN_ERROR_LIMIT, "size %g is past the limit of %d", size,
                    INT32_MAX);
        ISN_REQUIRE_VALID(*dim != 0 || !(size > 0), "an empty axis cannot grow");
        /* ONNX's own tests put the far corner at the fractional size, and runtimes at the whole
         * one. */
        ISN_REQUIRE_SUPPORTED(
            sizes || !aligns || !(size > 1) || (double)scale * (double)*dim < size * (1 + 1e-5),
            "aligned corners with a scale that gives no whole size (%g of %" PRId64
            ") are not supported, since runtimes disagree on them; give sizes",
            scale, *dim);
        *dim = isnan(size) ? ISONN_UNKNOWN : (int64_t)size;
    }
    return ISONN_OK;
}

static const char *const mode_names[] = {"nearest", "linear", "cubic", NULL};
static const char *const coordinate_names[] = {
    "half_pixel",         "asymmetric",   "align_corners", "half_pixel_symmetric",
    "pytorch_half_pixel", "pixel_center", "crop",          NULL};
static const char *const nearest_names[] = {"round_down", "round_up", "floor", "ceil", NULL};
static const char *const aspect_names[] = {"stretch", "not_larger", "not_smaller", NULL};

static const isn_resize_attrs defaults = {.cubic_a = -0.75F};
static const isn_attr_field fields[] = {
    ISN_ENUM_FIELD(isn_resize_attrs, mode, mode_names),
    ISN_ENUM_FIELD(isn_resize_attrs, coordinates, coordinate_names),
    ISN_ENUM_FIELD(isn_resize_attrs, nearest, nearest_names),
    ISN_ENUM_FIELD(isn_resize_attrs, aspect, aspect_names),
    ISN_LIST_FIELD(isn_resize_attrs, axes),
    ISN_INT_FIELD(isn_resize_attrs, antialias),
    ISN_INT_FIELD(isn_resize_attrs, exclude_outside),
    ISN_FLOAT_FIELD(isn_resize_attrs, cubic_a),
    ISN_FLOAT_FIELD(isn_resize_attrs, fill),
    {0}};
static const isn_attr_layout layout = {sizeof defaults, &defaults, fields};

const isn_op_def isn_resize_ops[] = {
    {ISN_OP_RESIZE, "RESIZE", 1, 4, 1, 1, &layout, infer_resize,
     .shape_inputs = 1U << ISN_RESIZE_SIZES | 1U << ISN_RESIZE_SCALES | 1U << ISN_RESIZE_REGION},
    {0},
};

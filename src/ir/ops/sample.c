#include "ir/ops/sample.h"

#include "base/error.h"
#include "ir/ops/groups.h"
#include "ir/ops/moved.h"
#include "ir/ops/window.h"

static isonn_status check_picture(const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    ISN_REQUIRE_SUPPORTED(x->type != ISONN_COMPLEX64 && !isn_tensor_is_quantized(x),
                          "the input cannot be complex or quantized");
    for (int axis = 1; axis < x->shape.rank - 1; axis++)
        ISN_REQUIRE_VALID(x->shape.dim[axis] != 0, "the input of shape %s has no pixels",
                          isn_shape_text(&x->shape).text);
    ISN_TRY(isn_require_kind(node->inputs[1], "the positions", ISN_FLOATS));
    return isn_check_moved_type(node->outputs[0], "the output", x);
}

static isonn_status infer_grid_sample(isn_node *node) {
    const isn_shape *x = &node->inputs[0]->shape;
    const int axes = x->rank - 2;
    ISN_TRY(check_picture(node));
    ISN_REQUIRE_SUPPORTED(axes >= 1 && axes <= ISN_SPATIAL_AXES,
                          "the input must have rank 3 to 5, not %d", x->rank);
    isn_shape grid = isn_shape_unknown(x->rank);
    grid.dim[0] = x->dim[0];
    grid.dim[axes + 1] = axes;
    ISN_TRY(isn_check_shape_is(node->inputs[1], "the grid", grid));
    node->outputs[0]->shape = node->inputs[1]->shape;
    node->outputs[0]->shape.dim[axes + 1] = x->dim[axes + 1];
    return ISONN_OK;
}

static isonn_status infer_roi_align(isn_node *node) {
    const isn_roi_align_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0], *boxes = node->inputs[1];
    ISN_TRY(check_picture(node));
    ISN_TRY(isn_check_shape_is(x, "the input", isn_shape_unknown(4)));
    ISN_TRY(isn_check_shape_is(boxes, "the boxes", ISN_SHAPE(ISONN_UNKNOWN, 4)));
    ISN_TRY(isn_check_integer_type(node->inputs[2], "the batch entries"));
    const int64_t count = boxes->shape.dim[0];
    ISN_TRY(isn_check_shape_is(node->inputs[2], "the batch entries", ISN_SHAPE(count)));
    ISN_REQUIRE_VALID(attrs->output_height > 0 && attrs->output_width > 0,
                      "the output's size must be positive");
    ISN_REQUIRE_VALID(attrs->sampling_ratio >= 0 && attrs->sampling_ratio <= ISN_MAX_ROI_SAMPLES,
                      "the sampling ratio must be from 0 to %d", ISN_MAX_ROI_SAMPLES);
    node->outputs[0]->shape =
        ISN_SHAPE(count, attrs->output_height, attrs->output_width, x->shape.dim[3]);
    return ISONN_OK;
}

static const char *const modes[] = {"linear", "nearest", "cubic", NULL};
static const char *const outside_rules[] = {"zeros", "border", "reflection", NULL};

static const isn_attr_layout grid_sample_attrs = {
    sizeof(isn_grid_sample_attrs), &(const isn_grid_sample_attrs){0},
    (const isn_attr_field[]){ISN_ENUM_FIELD(isn_grid_sample_attrs, mode, modes),
                             ISN_ENUM_FIELD(isn_grid_sample_attrs, outside, outside_rules),
                             ISN_INT_FIELD(isn_grid_sample_attrs, align_corners),
                             {0}}};

static const isn_attr_layout roi_align_attrs = {
    sizeof(isn_roi_align_attrs),
    &(const isn_roi_align_attrs){
        .output_height = 1, .output_width = 1, .half_pixel = true, .spatial_scale = 1},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_roi_align_attrs, output_height),
                             ISN_INT_FIELD(isn_roi_align_attrs, output_width),
                             ISN_INT_FIELD(isn_roi_align_attrs, sampling_ratio),
                             ISN_INT_FIELD(isn_roi_align_attrs, maximum),
                             ISN_INT_FIELD(isn_roi_align_attrs, half_pixel),
                             ISN_FLOAT_FIELD(isn_roi_align_attrs, spatial_scale),
                             {0}}};

const isn_op_def isn_sample_ops[] = {
    {ISN_OP_GRID_SAMPLE, "GRID_SAMPLE", 2, 2, 1, 1, &grid_sample_attrs, infer_grid_sample},
    {ISN_OP_ROI_ALIGN, "ROI_ALIGN", 3, 3, 1, 1, &roi_align_attrs, infer_roi_align},
    {0},
};

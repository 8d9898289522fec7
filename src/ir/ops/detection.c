#include "ir/ops/detection.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"
#include "ir/list.h"
#include "ir/ops/groups.h"
#include "ir/ops/moved.h"

#include <inttypes.h>

#define OPEN ISONN_UNKNOWN

static void default_suppression_types(isn_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        isn_default_output_type(node, i, i == 1 ? node->inputs[1]->type : ISONN_INT64);
}

static isonn_status check_suppression(const isn_node *node) {
    static const char *const roles[] = {"the boxes",           "the scores",
                                        "the limit",           "the overlap threshold",
                                        "the score threshold", "sigma"};
    ISN_TRY(isn_require_kind(node->inputs[0], roles[0], ISN_FLOATS));
    ISN_TRY(isn_require_kind(node->inputs[1], roles[1], ISN_FLOATS));
    for (size_t i = 2; i < ISN_COUNT_OF(roles); i++) {
        const isn_tensor *number = isn_node_input(node, i);
        ISN_TRY(isn_check_single(number, roles[i]));
        if (number)
            ISN_TRY(isn_require_kind(number, roles[i], i == 2 ? ISN_INTEGERS : ISN_FLOATS));
    }
    const isn_shape *boxes = &node->inputs[0]->shape;
    ISN_TRY(isn_check_shape_is(node->inputs[0], roles[0], ISN_SHAPE(OPEN, OPEN, 4)));
    ISN_TRY(isn_check_shape_is(node->inputs[1], roles[1],
                               ISN_SHAPE(boxes->dim[0], OPEN, boxes->dim[1])));
    ISN_TRY(isn_check_integer_type(node->outputs[0], "the selection"));
    ISN_TRY(isn_require_kind(node->outputs[1], "the selected scores", ISN_FLOATS));
    return isn_check_integer_type(node->outputs[2], "the count");
}

static isonn_status infer_suppression(isn_node *node) {
    const isn_suppression_attrs *attrs = node->attrs;
    const isn_shape *scores = &node->inputs[1]->shape;
    ISN_TRY(check_suppression(node));
    int64_t limit, rows = OPEN;
    if (isn_shape_is_static(scores) && isn_tensor_known_integer(node->inputs[2], 0, &limit))
        rows = isn_shape_product(scores, 0, 2) *
               isn_clamp_i64(limit, 0, attrs->rows_for_limit ? ISN_MAX_ELEMENTS : scores->dim[2]);
    node->outputs[0]->shape = ISN_SHAPE(rows, 3);
    node->outputs[1]->shape = ISN_SHAPE(rows);
    node->outputs[2]->shape = ISN_SHAPE(1);
    return ISONN_OK;
}

static isonn_status check_detection_attrs(const isn_detection_attrs *attrs) {
    ISN_REQUIRE_VALID(attrs->class_count > 0 && attrs->max_detections >= 0 &&
                          attrs->max_classes_per_detection > 0 &&
                          (!attrs->per_class || attrs->detections_per_class > 0),
                      "the counts of classes and detections must be positive");
    ISN_REQUIRE_VALID(attrs->overlap_threshold > 0 && attrs->overlap_threshold <= 1,
                      "the overlap threshold %g is outside (0, 1]", attrs->overlap_threshold);
    for (size_t i = 0; i < ISN_COUNT_OF(attrs->scales); i++)
        ISN_REQUIRE_VALID(attrs->scales[i] > 0, "the box scale %g is not positive",
                          attrs->scales[i]);
    return ISONN_OK;
}

static isonn_status infer_postprocess(isn_node *node) {
    const isn_detection_attrs *attrs = node->attrs;
    const isn_tensor *encodings = node->inputs[0], *scores = node->inputs[1];
    ISN_TRY(check_detection_attrs(attrs));
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        const isonn_type type =
            (i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count])->type;
        ISN_REQUIRE_SUPPORTED(type == ISONN_FLOAT32, "takes float32, not %s", isn_type_name(type));
    }
    ISN_TRY(isn_check_shape_is(encodings, "the box encodings", ISN_SHAPE(1, OPEN, OPEN)));
    const int64_t count = encodings->shape.dim[1], width = encodings->shape.dim[2];
    ISN_REQUIRE_VALID(width == OPEN || width >= 4, "a box has %" PRId64 " coordinates", width);
    ISN_TRY(isn_check_shape_is(scores, "the scores", ISN_SHAPE(1, count, OPEN)));
    ISN_TRY(isn_check_shape_is(node->inputs[2], "the anchors", ISN_SHAPE(count, 4)));
    const int64_t columns = scores->shape.dim[2];
    ISN_REQUIRE_VALID(
        isn_dim_compatible(columns, attrs->class_count) || columns - 1 == attrs->class_count,
        "%" PRId64 " scores are given for %" PRId32 " classes", columns, attrs->class_count);
    const int64_t rows = (int64_t)attrs->max_detections * attrs->max_classes_per_detection;
    node->outputs[0]->shape = ISN_SHAPE(1, rows, 4);
    node->outputs[1]->shape = node->outputs[2]->shape = ISN_SHAPE(1, rows);
    node->outputs[3]->shape = ISN_SHAPE(1);
    return ISONN_OK;
}

static const isn_attr_layout suppression_attrs = {
    sizeof(isn_suppression_attrs), &(const isn_suppression_attrs){0},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_suppression_attrs, centered_boxes),
                             ISN_INT_FIELD(isn_suppression_attrs, threshold_inclusive),
                             ISN_INT_FIELD(isn_suppression_attrs, rows_for_limit),
                             {0}}};

static const isn_attr_layout detection_attrs = {
    sizeof(isn_detection_attrs),
    &(const isn_detection_attrs){.max_classes_per_detection = 1, .scales = {1, 1, 1, 1}},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_detection_attrs, class_count),
                             ISN_INT_FIELD(isn_detection_attrs, max_detections),
                             ISN_INT_FIELD(isn_detection_attrs, max_classes_per_detection),
                             ISN_INT_FIELD(isn_detection_attrs, per_class),
                             ISN_INT_FIELD(isn_detection_attrs, detections_per_class),
                             ISN_FLOAT_FIELD(isn_detection_attrs, score_threshold),
                             ISN_FLOAT_FIELD(isn_detection_attrs, overlap_threshold),
                             ISN_FLOAT_FIELD(isn_detection_attrs, scales),
                             {0}}};

const isn_op_def isn_detection_ops[] = {
    {ISN_OP_NON_MAX_SUPPRESSION, "NON_MAX_SUPPRESSION", 3, 6, 3, 3, &suppression_attrs,
     infer_suppression, 0, 1 << 2, default_suppression_types},
    {ISN_OP_DETECTION_POSTPROCESS, "DETECTION_POSTPROCESS", 3, 3, 4, 4, &detection_attrs,
     infer_postprocess},
    {0},
};

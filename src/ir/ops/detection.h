/* Choosing among overlapping boxes. Of equal scores, the earlier box comes first.
 *
 * NON_MAX_SUPPRESSION (boxes [batch, n, 4], scores [batch, classes, n], limit, overlap_threshold?,
 *         score_threshold?, sigma?) -> selected [rows, 3], selected_scores [rows], count [1]
 *     For each batch entry and class, takes up to `limit` boxes that score above the threshold,
 *     best first, and passes over any whose intersection over union with a taken one is above the
 *     overlap threshold (by default 0). With sigma > 0, each taken box also multiplies the others'
 *     scores by exp(-overlap^2 / (2 * sigma)). The last four inputs hold one number each.
 *     The first `count` rows are (batch entry, class, box), and the others are 0: a SLICE up to
 *     `count` gives ONNX's result. rows = batch * classes * min(limit, n). `selected` and `count`
 *     are int64, unless they are given another integer type.
 *
 * DETECTION_POSTPROCESS (encodings [1, n, 4 or more], scores [1, n, classes, perhaps after one for
 *         the background], anchors [n, 4])
 *         -> boxes [1, rows, 4], classes [1, rows], scores [1, rows], count [1]
 *     TensorFlow Lite's last step of an SSD detector, all in float32: decodes (y, x, height, width)
 *     against the anchors to (top, left, bottom, right), and suppresses overlaps.
 *     rows = max_detections * max_classes_per_detection, and the unused ones are 0. */
#ifndef ISN_IR_OPS_DETECTION_H
#define ISN_IR_OPS_DETECTION_H

#include "ir/op.h"

typedef struct isn_suppression_attrs {
    int32_t centered_boxes;      /* (x, y, width, height), and not two opposite corners (y, x) */
    int32_t threshold_inclusive; /* an overlap equal to the threshold suppresses too */
    int32_t rows_for_limit;      /* rows = batch * classes * limit, even if there are fewer boxes */
} isn_suppression_attrs;

typedef struct isn_detection_attrs {
    int32_t class_count, max_detections, max_classes_per_detection;
    int32_t per_class; /* suppress within each class, and not by each box's best score */
    int32_t detections_per_class;
    float score_threshold, overlap_threshold;
    float scales[4]; /* what the encodings' y, x, height and width are divided by */
} isn_detection_attrs;

#endif

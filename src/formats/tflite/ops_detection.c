#include "base/checked.h"
#include "formats/tflite/operator.h"
#include "ir/compose.h"
#include "ir/ops/detection.h"

#define DEFAULT_DETECTIONS_PER_CLASS 100
#define BOX_COLUMN 2

/* V4 gives (indices, count), and V5 (indices, scores, count). */
static isonn_status import_suppression(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    isn_tensor *count = op->outputs[op->output_count - 1];
    op->inputs[0] = isn_emit_unsqueeze(graph, op->inputs[0], 0, NULL);
    op->inputs[1] = isn_emit(graph, ISN_OP_UNSQUEEZE, NULL,
                             ISN_TENSORS(op->inputs[1], ISN_EMIT_INTEGERS(graph, 0, 1)), NULL);
    isn_tensor *results[3] = {isn_emit_tensor_like(graph, op->outputs[0])};
    results[1] =
        op->output_count == 3 ? op->outputs[1] : isn_emit_tensor_like(graph, op->inputs[1]);
    results[2] = isn_emit_tensor_like(graph, count);
    const isn_suppression_attrs attrs = {.threshold_inclusive = true, .rows_for_limit = true};
    isn_graph_add_node(graph, ISN_OP_NON_MAX_SUPPRESSION, &attrs, op->inputs, op->input_count,
                       results, ISN_COUNT_OF(results));
    isn_emit_gather(graph, results[0], isn_emit_scalar(graph, ISONN_INT32, BOX_COLUMN), 1,
                    op->outputs[0]);
    isn_emit_squeeze(graph, results[2], 0, count);
    return ISONN_OK;
}

static isonn_status read_float(const isn_tflite_op *op, const char *key, float *value) {
    double number;
    ISN_REQUIRE_VALID(isn_flex_number(op->custom_options, key, &number), "the option %s is missing",
                      key);
    *value = (float)number;
    return ISONN_OK;
}

static int32_t read_count(const isn_tflite_op *op, const char *key, int32_t fallback) {
    double number;
    if (!isn_flex_number(op->custom_options, key, &number))
        return fallback;
    return number >= 0 && number <= INT32_MAX ? (int32_t)number : -1;
}

static isonn_status import_postprocess(isn_tflite_op *op) {
    static const char *const scale_keys[] = {"y_scale", "x_scale", "h_scale", "w_scale"};
    isn_detection_attrs attrs = {
        .class_count = read_count(op, "num_classes", 0),
        .max_detections = read_count(op, "max_detections", 0),
        .max_classes_per_detection = read_count(op, "max_classes_per_detection", 0),
        .per_class = read_count(op, "use_regular_nms", false) != 0,
        .detections_per_class =
            read_count(op, "detections_per_class", DEFAULT_DETECTIONS_PER_CLASS)};
    ISN_TRY(read_float(op, "nms_score_threshold", &attrs.score_threshold));
    ISN_TRY(read_float(op, "nms_iou_threshold", &attrs.overlap_threshold));
    for (size_t i = 0; i < ISN_COUNT_OF(scale_keys); i++)
        ISN_TRY(read_float(op, scale_keys[i], &attrs.scales[i]));
    for (size_t i = 0; i < op->input_count; i++)
        if (isn_tensor_is_quantized(op->inputs[i]))
            op->inputs[i] = isn_emit(op->graph, ISN_OP_DEQUANTIZE, NULL, &op->inputs[i], 1, NULL);
    /* Converters leave the outputs with any type, and TensorFlow Lite sets it. */
    for (size_t i = 0; i < op->output_count; i++) {
        op->outputs[i]->type = ISONN_FLOAT32;
        op->outputs[i]->quant = (isn_quant){0};
    }
    return isn_tflite_emit(op, &attrs);
}

const isn_tflite_builtin isn_tflite_detection_ops[] = {
    {ISN_TFL_NON_MAX_SUPPRESSION_V4, 1, 5, 5, 2, ISN_TFL_NO_OPTIONS, import_suppression,
     .types = "float32"},
    {ISN_TFL_NON_MAX_SUPPRESSION_V5, 1, 6, 6, 3, ISN_TFL_NO_OPTIONS, import_suppression,
     .types = "float32"},
    {ISN_TFL_CUSTOM, 1, 3, 3, 4, ISN_TFL_NO_OPTIONS, import_postprocess,
     ISN_OP_DETECTION_POSTPROCESS, "float32 uint8", "TFLite_Detection_PostProcess"},
    {0},
};

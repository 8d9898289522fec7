/* One node as the builtin that the writer stores for it. */
#ifndef ISN_FORMATS_TFLITE_WRITE_CALL_H
#define ISN_FORMATS_TFLITE_WRITE_CALL_H

#include "formats/tflite/schema.h"
#include "formats/tflite/write.h"

#define ISN_TFLITE_OWN_INPUTS 5

/* It may point into itself, and so must not move. */
typedef struct isn_tflite_call {
    isn_tflite_code code;
    int32_t version;
    isn_tflite_options tag;
    isn_flat_fields options;
    const char *custom_name;
    isn_bytes custom_options;
    isn_tensor **inputs, **outputs; /* an input may be NULL */
    isn_tensor **intermediates;
    size_t input_count, output_count, intermediate_count;
    isn_tensor *own_inputs[ISN_TFLITE_OWN_INPUTS];
} isn_tflite_call;

/* A call comes to each of these with its row's code, version and tag, and the node's tensors. */
typedef isonn_status isn_tflite_exporter(const isn_node *node, isn_tflite_call *call);

typedef struct isn_tflite_export {
    isn_op op;
    isn_tflite_code code;
    int32_t int8_version, int16_version; /* that brought each type; 0 if it has no such kernel */
    int max_rank;
    isn_tflite_options tag;
    isn_tflite_exporter *describe; /* NULL: the row says all */
} isn_tflite_export;

isonn_status isn_tflite_call_of(const isn_node *node, isn_tflite_call *call);

void isn_tflite_set_inputs(isn_tflite_call *call, isn_tensor *const *inputs, size_t count);
/* Raises the call's version to `version`, if `condition` holds. */
void isn_tflite_need_version(isn_tflite_call *call, bool condition, int32_t version);

/* ---- write_layers.c ---- */

isn_tflite_exporter isn_export_conv, isn_export_transpose_conv, isn_export_fully_connected,
    isn_export_matmul, isn_export_pool, isn_export_softmax, isn_export_l2_norm, isn_export_resize,
    isn_export_arithmetic, isn_export_clamp, isn_export_activation, isn_export_logic,
    isn_export_convert, isn_export_custom;

/* ---- write_detection.c ---- */

isn_tflite_exporter isn_export_detection;

/* ---- write_recurrent.c ---- */

isn_tflite_exporter isn_export_lstm, isn_export_svdf;

/* ---- write_moves.c ---- */

isn_tflite_exporter isn_export_shaped, isn_export_transpose, isn_export_join, isn_export_slice,
    isn_export_pad, isn_export_gather, isn_export_reduction, isn_export_along;

/* A constant int32 list. */
isn_tensor *isn_tflite_list(isn_graph *graph, const int64_t *values, int count);

#endif

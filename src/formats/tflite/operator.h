/* What the import of one operator sees, and the table that lists such imports. */
#ifndef ISN_FORMATS_TFLITE_OPERATOR_H
#define ISN_FORMATS_TFLITE_OPERATOR_H

#include "base/error.h"
#include "formats/tflite/flatbuffer.h"
#include "formats/tflite/schema.h"
#include "ir/emit.h"
#include "ir/ops/clamp.h"

typedef struct isn_tflite_builtin isn_tflite_builtin;

/* Tensors have the file's types and quantization, and its shapes as `declared_shape`. */
typedef struct isn_tflite_op {
    const isn_tflite_builtin *builtin;
    isn_graph *graph; /* its origin is set */
    int32_t version;
    isn_flat_table options; /* absent unless the file has the kind that the row names */
    isn_flat_vector custom_options;
    /* The first min_inputs are present; later ones may be NULL, unless any count is allowed. A
     * variable tensor arrives as its current value. A sparse one arrives dense. */
    isn_tensor **inputs;
    isn_tensor **outputs;       /* the import must write each */
    isn_tensor **intermediates; /* only their types and quantization mean anything */
    size_t input_count, output_count, intermediate_count;

    struct isn_tflite_scope *scope;
    struct isn_tflite_value **input_values, *output_values;
} isn_tflite_op;

struct isn_tflite_builtin {
    isn_tflite_code code;
    int32_t max_version;
    size_t min_inputs, max_inputs; /* the latter may be ISN_ANY_COUNT */
    size_t output_count;           /* or ISN_ANY_COUNT */
    isn_tflite_options options;
    /* The caller also checks graph->status, and adds the node's place to any message. */
    isonn_status (*import)(isn_tflite_op *op);
    isn_op ir_op;            /* for imports that serve several rows */
    const char *types;       /* for the manual: "float32 int8 uint8 int16 dynamic-range" */
    const char *custom_name; /* with ISN_TFL_CUSTOM */
};

/* Each group is in ops_<group>.c, and ends with a zeroed row. */
extern const isn_tflite_builtin isn_tflite_binary_ops[];
extern const isn_tflite_builtin isn_tflite_circle_ops[];
extern const isn_tflite_builtin isn_tflite_control_ops[];
extern const isn_tflite_builtin isn_tflite_conv_ops[];
extern const isn_tflite_builtin isn_tflite_convert_ops[];
extern const isn_tflite_builtin isn_tflite_detection_ops[];
extern const isn_tflite_builtin isn_tflite_index_ops[];
extern const isn_tflite_builtin isn_tflite_matmul_ops[];
extern const isn_tflite_builtin isn_tflite_mediapipe_ops[];
extern const isn_tflite_builtin isn_tflite_move_ops[];
extern const isn_tflite_builtin isn_tflite_normalize_ops[];
extern const isn_tflite_builtin isn_tflite_pool_ops[];
extern const isn_tflite_builtin isn_tflite_recurrent_ops[];
extern const isn_tflite_builtin isn_tflite_reduce_ops[];
extern const isn_tflite_builtin isn_tflite_reshape_ops[];
extern const isn_tflite_builtin isn_tflite_resize_ops[];
extern const isn_tflite_builtin isn_tflite_signal_ops[];
extern const isn_tflite_builtin isn_tflite_unary_ops[];
/* All of them, ending with NULL. */
extern const isn_tflite_builtin *const isn_tflite_groups[];

/* NULL if there is no such row. `custom_name` counts only for ISN_TFL_CUSTOM, which has one row for
 * all the names that isonn does not know. */
const isn_tflite_builtin *isn_tflite_find_builtin(int32_t code, const char *custom_name);

/* An optional input, or NULL. */
static inline isn_tensor *isn_tflite_input(const isn_tflite_op *op, size_t index) {
    return index < op->input_count ? op->inputs[index] : NULL;
}

static inline bool isn_tflite_flag(const isn_tflite_op *op, int slot) {
    return isn_flat_int8(op->options, slot, 0) != 0;
}

static inline int32_t isn_tflite_int(const isn_tflite_op *op, int slot) {
    return isn_flat_int32(op->options, slot, 0);
}

/* A fused activation, by its code or as the option in `slot`. One that is no clamp is refused. */
isonn_status isn_tflite_activation_clamp(int activation, isn_clamp *clamp);
isonn_status isn_tflite_clamp(const isn_tflite_op *op, int slot, isn_clamp *clamp);

/* Adds one node of the row's ir_op, with the operator's own inputs and outputs. */
isonn_status isn_tflite_emit(isn_tflite_op *op, const void *attrs);
/* The same with default attributes, to stand in a row. */
isonn_status isn_tflite_import_plain(isn_tflite_op *op);

/* Keeps `value` in the variable tensor that is input `index`, for later nodes and runs. */
isonn_status isn_tflite_store_state(isn_tflite_op *op, size_t index, isn_tensor *value);

#endif

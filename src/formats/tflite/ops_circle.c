/* circle's own operators, but for the recurrent one. */
#include "formats/tflite/operator.h"
#include "ir/compose.h"
#include "ir/ops/binary.h"
#include "ir/ops/normalize.h"
#include "ir/ops/unary.h"

enum {
    ROPE_GPT_NEOX = 0
};

/* Rank 4 is [batch, height, width, channels], but rank 3 is [batch, channels, length]. */
static isonn_status import_instance_norm(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    isn_tensor *x = op->inputs[0];
    isn_tensor *y = op->outputs[0];
    const isn_instance_norm_attrs attrs = {
        0, isn_flat_float(op->options, ISN_TFL_INSTANCE_NORM_EPSILON, 0)};
    isn_clamp clamp;
    ISN_TRY(isn_tflite_clamp(op, ISN_TFL_INSTANCE_NORM_ACTIVATION, &clamp));
    ISN_REQUIRE_VALID(x->shape.rank == 3 || x->shape.rank == 4,
                      "its input %s must have rank 3 or 4", isn_shape_text(&x->shape).text);
    if (x->shape.rank == 3)
        x = isn_emit_transpose(graph, x, ISN_PERMUTATION(0, 2, 1), NULL);
    x = isn_emit(graph, ISN_OP_INSTANCE_NORM, &attrs, ISN_TENSORS(x, op->inputs[1], op->inputs[2]),
                 isn_emit_tensor_like(graph, y));
    if (x->shape.rank == 3)
        x = isn_emit_transpose(graph, x, ISN_PERMUTATION(0, 2, 1), NULL);
    if (isn_tflite_flag(op, ISN_TFL_INSTANCE_NORM_ACTIVATION))
        isn_emit(graph, ISN_OP_CLAMP, &(isn_clamp_attrs){clamp}, ISN_TENSORS(x), y);
    else
        isn_emit(graph, ISN_OP_IDENTITY, NULL, ISN_TENSORS(x), y);
    return ISONN_OK;
}

static isonn_status import_rms_norm(isn_tflite_op *op) {
    const isn_norm_attrs attrs = {-1, isn_flat_float(op->options, ISN_TFL_RMS_NORM_EPSILON, 0)};
    return isn_tflite_emit(op, &attrs);
}

/* (x, sines, cosines): with a and b the halves of the last axis, x * cosines + (-b, a) * sines. */
static isonn_status import_rope(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    isn_tensor *x = op->inputs[0];
    ISN_REQUIRE_SUPPORTED(isn_tflite_int(op, ISN_TFL_ROPE_MODE) == ROPE_GPT_NEOX,
                          "only the mode GPT_NEOX is supported");
    ISN_REQUIRE_SUPPORTED(isn_type_is_float(x->type), "%s is not supported",
                          isn_type_name(x->type));
    ISN_REQUIRE_VALID(x->shape.rank > 0 && isn_tensor_dim(x, -1) % 2 == 0,
                      "the last axis of its input %s must be of even length",
                      isn_shape_text(&x->shape).text);
    const int last = x->shape.rank - 1;
    const int64_t half = x->shape.dim[last] / 2;
    isn_tensor *a = isn_emit_slice(graph, x, last, 0, half, NULL);
    isn_tensor *b = isn_emit_slice(graph, x, last, half, INT64_MAX, NULL);
    b = isn_emit(graph, ISN_OP_NEG, NULL, ISN_TENSORS(b), NULL);
    isn_tensor *turned = isn_emit_concat(graph, ISN_TENSORS(b, a), last, NULL);
    turned = isn_emit(graph, ISN_OP_MUL, NULL, ISN_TENSORS(turned, op->inputs[1]), NULL);
    isn_tensor *kept = isn_emit(graph, ISN_OP_MUL, NULL, ISN_TENSORS(x, op->inputs[2]), NULL);
    isn_emit(graph, ISN_OP_ADD, NULL, ISN_TENSORS(kept, turned), op->outputs[0]);
    return ISONN_OK;
}

const isn_tflite_builtin isn_tflite_circle_ops[] = {
    {ISN_TFL_INSTANCE_NORM, 1, 3, 3, 1, ISN_TFL_OPTIONS_INSTANCE_NORM, import_instance_norm,
     ISN_OP_INSTANCE_NORM, "float32"},
    {ISN_TFL_RMS_NORM, 1, 2, 3, 1, ISN_TFL_OPTIONS_RMS_NORM, import_rms_norm, ISN_OP_RMS_NORM,
     "float32"},
    {ISN_TFL_ROPE, 1, 3, 3, 1, ISN_TFL_OPTIONS_ROPE, import_rope, .types = "float32"},
    {0},
};

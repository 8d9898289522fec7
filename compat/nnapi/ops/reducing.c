/* Operations along an axis: reductions, rankings and normalizations. */
#include "op.h"

static void lower_reduction(isnn_op *op) {
    const bool keeps_dims =
        op->code == ANEURALNETWORKS_MEAN ? isnn_int(op, 2) > 0 : isnn_flag(op, 2);
    const isonn_tensor y = isnn_out(op, 0);
    const isonn_tensor reduced =
        isnn_emit(op, op->target, ISNN_WITH({"keep_dims", 1, {keeps_dims}}),
                  ISNN_OF(isnn_in(op, 0), isnn_shaping(op, 1)), isnn_like(op, y));
    isnn_give(op, reduced, y);
}

static void lower_position(isnn_op *op) {
    const isonn_tensor positions =
        isnn_emit(op, op->target, NULL, ISNN_OF(isnn_in(op, 0), isnn_shaping(op, 1)),
                  isnn_new(op, ISONN_INT32, 0));
    isnn_give(op, positions, isnn_out(op, 0));
}

/* Among equals the interface puts the last first, so the rows are ranked backwards. */
static void lower_top_k(isnn_op *op) {
    const isonn_tensor x = isnn_in(op, 0), last = ISNN_LIST(op, -1);
    const isonn_tensor reversed = isnn_emit(
        op, "SLICE", NULL, ISNN_OF(x, last, ISNN_LIST(op, INT32_MIN), last, last), ISNN_NEW);
    const isonn_tensor outputs[] = {isnn_out(op, 0), isnn_new(op, ISONN_INT32, 0)};
    isnn_emit_several(op, "TOP_K", NULL, ISNN_OF(reversed, isnn_shaping(op, 1)), outputs, 2);
    const isonn_tensor end = isnn_constant_int(op, (int32_t)isnn_dim(op, x, -1) - 1);
    isnn_emit(op, "SUB", NULL, ISNN_OF(end, outputs[1]), isnn_out(op, 1));
}

static void lower_softmax(isnn_op *op) {
    const float beta = isnn_float(op, 1);
    isnn_require(op, beta > 0, "beta must be positive");
    isnn_emit(op, op->target, ISNN_WITH({"beta", 1, {beta}}, {"axis", 1, {isnn_int_or(op, 2, -1)}}),
              ISNN_OF(isnn_in(op, 0)), isnn_out(op, 0));
}

static void lower_l2_norm(isnn_op *op) {
    isnn_emit(op, "L2_NORM", ISNN_WITH({"axis", 1, {isnn_int_or(op, 1, -1)}}),
              ISNN_OF(isnn_in(op, 0)), isnn_out(op, 0));
}

/* isonn's operator works along the last axis, so any other changes places with it. */
static void lower_local_response_norm(isnn_op *op) {
    const isonn_tensor x = isnn_in(op, 0), y = isnn_out(op, 0);
    const int32_t radius = isnn_int(op, 1);
    const isonn_attribute *attributes =
        ISNN_WITH({"before", 1, {radius}}, {"after", 1, {radius}}, {"bias", 1, {isnn_float(op, 2)}},
                  {"alpha", 1, {isnn_float(op, 3)}}, {"beta", 1, {isnn_float(op, 4)}});
    const int axis = isnn_axis(op, x, isnn_int_or(op, 5, -1)), last = isnn_axis(op, x, -1);
    if (axis == last) {
        isnn_emit(op, "LOCAL_RESPONSE_NORM", attributes, ISNN_OF(x), y);
        return;
    }
    int32_t axes[ISONN_MAX_RANK];
    for (int i = 0; i <= last; i++)
        axes[i] = i == axis ? last : i == last ? axis : i;
    const isonn_tensor moved = isnn_transpose(op, x, axes, (size_t)last + 1, ISNN_NEW);
    isnn_transpose(op, isnn_emit(op, "LOCAL_RESPONSE_NORM", attributes, ISNN_OF(moved), ISNN_NEW),
                   axes, (size_t)last + 1, y);
}

static void lower_instance_norm(isnn_op *op) {
    const bool is_nchw = isnn_flag(op, 4);
    const isonn_tensor gamma = isnn_reshape(op, isnn_in(op, 1), ISNN_ARRAY(int64_t, 1), ISNN_NEW);
    const isonn_tensor beta = isnn_reshape(op, isnn_in(op, 2), ISNN_ARRAY(int64_t, 1), ISNN_NEW);
    isnn_picture_out(op, "INSTANCE_NORM", ISNN_WITH({"epsilon", 1, {isnn_float(op, 3)}}),
                     ISNN_OF(isnn_picture_in(op, 0, is_nchw), gamma, beta), is_nchw);
}

const isnn_definition isnn_reducing_ops[] = {
    {ANEURALNETWORKS_MEAN, ISNN_REALS | ISNN_4D, "TIi>T", lower_reduction, "MEAN"},
    {ANEURALNETWORKS_REDUCE_SUM, ISNN_FLOATS | ISNN_4D, "TIb>T", lower_reduction, "SUM"},
    {ANEURALNETWORKS_REDUCE_PROD, ISNN_FLOATS | ISNN_4D, "TIb>T", lower_reduction,
     "REDUCE_PRODUCT"},
    {ANEURALNETWORKS_REDUCE_MAX, ISNN_REALS | ISNN_4D, "TIb>T", lower_reduction, "REDUCE_MAX"},
    {ANEURALNETWORKS_REDUCE_MIN, ISNN_REALS | ISNN_4D, "TIb>T", lower_reduction, "REDUCE_MIN"},
    {ANEURALNETWORKS_REDUCE_ANY, ISNN_BOOLS | ISNN_4D, "TIb>T", lower_reduction, "REDUCE_MAX"},
    {ANEURALNETWORKS_REDUCE_ALL, ISNN_BOOLS | ISNN_4D, "TIb>T", lower_reduction, "REDUCE_MIN"},
    {ANEURALNETWORKS_ARGMAX, ISNN_NUMBERS, "Ti>I", lower_position, "ARG_MAX"},
    {ANEURALNETWORKS_ARGMIN, ISNN_NUMBERS, "Ti>I", lower_position, "ARG_MIN"},
    {ANEURALNETWORKS_TOPK_V2, ISNN_NUMBERS, "Ti>SI", lower_top_k},
    {ANEURALNETWORKS_SOFTMAX, ISNN_REALS | ISNN_4D, "Tf|i>T", lower_softmax, "SOFTMAX"},
    {ANEURALNETWORKS_LOG_SOFTMAX, ISNN_FLOATS, "Tfi>T", lower_softmax, "LOG_SOFTMAX"},
    {ANEURALNETWORKS_L2_NORMALIZATION, ISNN_REALS | ISNN_4D, "T|i>T", lower_l2_norm},
    {ANEURALNETWORKS_LOCAL_RESPONSE_NORMALIZATION, ISNN_FLOATS | ISNN_4D, "Ti3f|i>T",
     lower_local_response_norm},
    {ANEURALNETWORKS_INSTANCE_NORMALIZATION, ISNN_FLOATS, "T3fb>T", lower_instance_norm},
    /* Their results depend on Android's own hash function and random numbers. */
    {ANEURALNETWORKS_LSH_PROJECTION, ISNN_FLOATS, "T.Ti>I"},
    {ANEURALNETWORKS_RANDOM_MULTINOMIAL, ISNN_FLOATS, "TiI>I"},
    {0},
};

/* Operators that scale each value by a statistic of its neighbours. y has the shape of x.
 *
 * SOFTMAX and LOG_SOFTMAX (x) -> y, of beta * x along `axis`. Integer forms are in softmax.h.
 * LAYER_NORM (x, scale?, bias?) -> y, mean?, inverse deviation?: y = (x - mean) / sqrt(variance +
 *     epsilon) * scale + bias, over the axes from `axis` on. `scale` and `bias` broadcast to x. The
 *     statistics keep x's rank, and are float32 unless they are given another float type.
 * RMS_NORM (x, scale?, bias?) -> y: the same, with the mean taken as 0.
 * INSTANCE_NORM (x [batch, ..., channels], scale?, bias?) -> y: the same, over the inner axes and
 *     the channels of one group. `scale` and `bias` hold a value for each channel, for each group,
 *     or one for all.
 * L2_NORM (x) -> y: x / max(sqrt(sum(x^2)), epsilon), along `axis`.
 * LOCAL_RESPONSE_NORM (x) -> y: x * (bias + alpha * sum(x^2))^-beta, where the sum for channel c of
 *     the last axis is over channels c - before to c + after.
 *
 * All take any float type. Quantized tensors go through their real values, in double precision,
 * except for the forms that TensorFlow Lite computes in fixed point. */
#ifndef ISN_IR_OPS_NORMALIZE_H
#define ISN_IR_OPS_NORMALIZE_H

#include "ir/op.h"

/* For SOFTMAX and LOG_SOFTMAX. By default: the last axis, and 1. */
typedef struct isn_softmax_attrs {
    int32_t axis;
    float beta;
} isn_softmax_attrs;

/* For LAYER_NORM, RMS_NORM and L2_NORM. */
typedef struct isn_norm_attrs {
    int32_t axis;
    float epsilon;
} isn_norm_attrs;

typedef struct isn_instance_norm_attrs {
    int32_t groups; /* 0: each channel is a group */
    float epsilon;
} isn_instance_norm_attrs;

typedef struct isn_local_response_attrs {
    int32_t before, after;
    float bias, alpha, beta;
} isn_local_response_attrs;

#endif

/* The clamp that an operator applies to its result: ReLU, ReLU6 and their kin. */
#ifndef ISN_IR_OPS_CLAMP_H
#define ISN_IR_OPS_CLAMP_H

#include "ir/op.h"

#include <math.h>

/* In real values. The limits are infinite where there is none. */
typedef struct isn_clamp {
    float min, max;
} isn_clamp;

#define ISN_NO_CLAMP                                                                               \
    { -INFINITY, INFINITY }
/* For the field list of an attribute struct with a member `clamp`. */
#define ISN_CLAMP_FIELD(type) ISN_FLOAT_FIELD(type, clamp)

typedef struct isn_int_range {
    int64_t min, max;
} isn_int_range;

isonn_status isn_clamp_check(isn_clamp clamp);

static inline bool isn_clamp_is_none(isn_clamp clamp) {
    return clamp.min == -INFINITY && clamp.max == INFINITY;
}

/* The clamp among the node's attributes, or NULL. */
isn_clamp *isn_node_clamp(const isn_node *node);
/* Whether the node has a clamp with a limit. */
bool isn_node_clamps(const isn_node *node);

/* The stored values that an integer output may take: the clamp, quantized with ties away from zero
 * (ISONN_ROUND_NEAREST_EVEN: to even), within the type's range. */
isn_int_range isn_clamp_quantized(isn_clamp clamp, const isn_tensor *output,
                                  isonn_rounding rounding);

/* NaN passes through. */
static inline float isn_clamp_apply(isn_clamp clamp, float value) {
    return value < clamp.min ? clamp.min : value > clamp.max ? clamp.max : value;
}

#endif

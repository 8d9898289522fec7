/* RANDOM (shape, draw) -> float32 values, uniform in [0, 1) or standard normal. They are a function
 * of the seed, their positions and `draw`, one integer, so a graph that wants new values in each
 * run counts its runs in a variable. */
#ifndef ISN_IR_OPS_RANDOM_H
#define ISN_IR_OPS_RANDOM_H

#include "ir/op.h"

typedef struct isn_random_attrs {
    int32_t seed;
    int32_t normal;
} isn_random_attrs;

#endif

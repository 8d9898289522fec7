/* AVERAGE_POOL, MAX_POOL and L2_POOL (x) -> y, in 1 to 3 dimensions. */
#ifndef ISN_IR_OPS_POOL_H
#define ISN_IR_OPS_POOL_H

#include "ir/ops/clamp.h"
#include "ir/ops/window.h"

typedef struct isn_pool_attrs {
    isn_window window;
    int32_t kernel[ISN_SPATIAL_AXES];
    int32_t ceil_mode;     /* a last, partial window counts, unless it starts in the padding */
    int32_t count_padding; /* an average's divisor includes the padding */
    isn_clamp clamp;
} isn_pool_attrs;

/* For a verified node with static shapes. */
isn_window_geometry isn_pool_geometry_of(const isn_node *node);

#endif

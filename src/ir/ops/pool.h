/* AVERAGE_POOL, MAX_POOL and L2_POOL (x) -> y, in 1 to 3 dimensions. L2_POOL is the root of the
 * mean of squares. A window of padding alone gives 0, or the lowest value to MAX_POOL.
 *
 * An integer average of tensors quantized alike is that of the stored values, with ties away from
 * zero, unless the rounding is ISONN_ROUND_NEAREST_EVEN. Otherwise the result less x's zero point,
 * as a float32, is multiplied by x's scale and given to isn_quantize().
 *
 * MAX_POOL may have a second, integer output: where the first largest value of each window lies. */
#ifndef ISN_IR_OPS_POOL_H
#define ISN_IR_OPS_POOL_H

#include "ir/ops/clamp.h"
#include "ir/ops/window.h"

typedef enum isn_pool_index {
    ISN_POOL_INDEX_ROW_MAJOR,    /* in x as if it were [batch, channels, spatial axes]: ONNX */
    ISN_POOL_INDEX_COLUMN_MAJOR, /* the same, with the spatial axes reversed */
    ISN_POOL_INDEX_WINDOW        /* among the window's taps */
} isn_pool_index;

typedef struct isn_pool_attrs {
    isn_window window;
    int32_t kernel[ISN_SPATIAL_AXES];
    int32_t ceil_mode;     /* a last, partial window counts, unless it starts in the padding */
    int32_t count_padding; /* an average's divisor includes the padding */
    isn_clamp clamp;
    int32_t index;         /* isn_pool_index */
    int32_t divisor_shift; /* of a FIXED_POINT_POOL */
} isn_pool_attrs;

/* For a verified node with static shapes. */
isn_window_geometry isn_pool_geometry_of(const isn_node *node);

/* Whether the window is far larger than the input. A file can ask for billions of taps in the
 * padding, which a kernel that visits each tap must leave to the reference. */
bool isn_pool_dwarfs_input(const isn_node *node);

#endif

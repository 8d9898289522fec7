/* How a matrix product's work is cut into tiles, and shared among threads. */
#ifndef ISN_BACKENDS_CPU_TILING_H
#define ISN_BACKENDS_CPU_TILING_H

#include "backends/cpu/layer.h"

typedef struct isn_product_work {
    size_t pixels, depth;
    size_t most_pixels;   /* in a tile */
    size_t part_multiple; /* of channels */
    double products_per_cycle;
} isn_product_work;

/* Also sets the step's rows and grain. Leaves `staged_bytes` 0. */
isn_conv_layout isn_tile_product(const isn_lowering *lowering, const isn_layer *layer,
                                 isn_product_work work, isn_step *step);

#endif

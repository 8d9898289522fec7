/* Moving elements of any type. These need no vector tier. */
#ifndef ISN_KERNELS_COPY_H
#define ISN_KERNELS_COPY_H

#include "kernels/walk.h"

#include <string.h>

/* Buffers, and the walk's arrays: source, target. Each position is an item of `item_bytes`. */
typedef struct isn_copy_params {
    isn_walk walk;
    size_t item_bytes;
} isn_copy_params;

isn_kernel isn_copy_kernel;
/* The same where both arrays are dense, without the cost of a walk. */
isn_kernel isn_copy_dense_kernel;

/* The side of the squares that a transposition moves. */
#define ISN_TRANSPOSE_TILE 16

/* The same, where each position is a matrix of items of 1, 2, 4 or 8 bytes, `width` wide in the
 * source and `height` wide in the target. The walk's last axis steps down it, a tile at a time. */
typedef struct isn_transpose_params {
    isn_walk walk;
    size_t item_bytes, height, width;
    ptrdiff_t source_stride, target_stride;
} isn_transpose_params;

isn_kernel isn_transpose_kernel;

/* Fills what lies around and between the items of a walk, whose first array is unused. The items
 * rise in memory. Buffers: target. Its one row does it all. */
typedef struct isn_fill_params {
    isn_copy_params items;
    size_t item_count, first_item, bytes;
    uint8_t pattern[16]; /* whole elements */
} isn_fill_params;

isn_kernel isn_fill_kernel;

/* Buffers: x [batches * outer, length, item], indices [batches, count], y. A row is an item of y.
 */
typedef struct isn_gather_params {
    size_t outer, length, count, item_bytes;
    bool is_int64; /* else int32 */
    bool wraps;    /* a negative index counts from the end */
} isn_gather_params;

isn_kernel isn_gather_kernel;

/* memcpy(), without the call when there are few bytes. */
static inline void isn_copy_bytes(uint8_t *target, const uint8_t *source, size_t count) {
    if (count > 128) {
        memcpy(target, source, count);
    } else if (count >= 16) {
        for (size_t done = 0; done < count - 16; done += 16)
            memcpy(target + done, source + done, 16);
        memcpy(target + count - 16, source + count - 16, 16);
    } else if (count >= 8) {
        memcpy(target, source, 8);
        memcpy(target + count - 8, source + count - 8, 8);
    } else if (count >= 4) {
        memcpy(target, source, 4);
        memcpy(target + count - 4, source + count - 4, 4);
    } else if (count > 0) {
        target[0] = source[0];
        target[count / 2] = source[count / 2];
        target[count - 1] = source[count - 1];
    }
}

#endif

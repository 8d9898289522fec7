/* int16 activations on the 8-bit and float kernels: a value is 256 * high + low, each part goes
 * through the layer alone, and the two exact sums are joined in 64 bits. A row is an element. */
#ifndef ISN_KERNELS_WIDE_H
#define ISN_KERNELS_WIDE_H

#include "base/rescale.h"
#include "kernels/kernel.h"

#include <stdbool.h>

/* Buffers: x, then the high parts as int8 and the low parts as uint8, or both as floats. */
typedef struct isn_split_wide_params {
    bool as_floats;
} isn_split_wide_params;

typedef struct isn_wide_channel {
    int64_t bias;
    isn_rescale rescale;
} isn_wide_channel;

/* Buffers: the high and the low sums, as int32 or floats, and y, which is int16. */
typedef struct isn_join_wide_params {
    const isn_wide_channel *channels;
    size_t channel_count;
    bool from_floats;
    bool sums_in_64_bits; /* else the sum wraps in 32 */
    int32_t zero_point, min, max;
} isn_join_wide_params;

isn_kernel isn_join_wide_kernel;

#endif

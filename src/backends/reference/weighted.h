/* The sums of products that convolutions and matrix products share.
 *
 * Every type is summed in double precision, which is exact for integers of up to 16 bits, less
 * their zero points. A tile is a few output channels, whose sums advance side by side. */
#ifndef ISN_BACKENDS_REFERENCE_WEIGHTED_H
#define ISN_BACKENDS_REFERENCE_WEIGHTED_H

#include "backends/reference/ops.h"
#include "base/dynamic_range.h"
#include "ir/ops/clamp.h"
#include "ir/ops/weighted.h"

#define ISN_TILE_CHANNELS 8

/* A matrix within a tensor, in elements. */
typedef struct isn_strided {
    size_t offset;
    size_t rows, row_stride;
    size_t columns, column_stride;
} isn_strided;

typedef struct isn_weighted_sums {
    const isn_reference_call *call;
    int32_t input_quantization;
    isn_clamp clamp;
    isn_int_range range;
    bool is_float, is_wide;

    size_t channel_count; /* of the tile */
    double *weights;      /* [depth][ISN_TILE_CHANNELS] */
    struct {
        isn_rescale rescale;
        float scale;
        double real_bias;
        int64_t bias;
    } channels[ISN_TILE_CHANNELS];
} isn_weighted_sums;

/* Scratch for a tile of `depth` products, and then for `values` more doubles. */
size_t isn_weighted_scratch_bytes(size_t depth, size_t values);
/* Returns those doubles. */
double *isn_weighted_begin(isn_weighted_sums *sums, const isn_reference_call *call, size_t depth,
                           int32_t input_quantization, isn_clamp clamp);

/* How to quantize `count` elements of x, if the node does that. Otherwise its scale is 1. */
isn_dynamic_range isn_weighted_range(const isn_weighted_sums *sums, size_t offset, size_t count,
                                     size_t stride);
/* Reads a part of x, in C order. */
void isn_weighted_load_input(const isn_weighted_sums *sums, isn_strided part,
                             isn_dynamic_range range, double *values);
/* Makes the tile start at `channel`, and stop short of `end`. `part` is the first channel's
 * weights, and the next one's lie `stride` further on. */
void isn_weighted_load_tile(isn_weighted_sums *sums, size_t channel, size_t end, isn_strided part,
                            size_t stride);

static inline void isn_weighted_accumulate(double *restrict totals, const double *values,
                                           const double *weights, size_t depth) {
    for (size_t i = 0; i < depth; i++)
#pragma GCC unroll 8
        for (size_t channel = 0; channel < ISN_TILE_CHANNELS; channel++)
            totals[channel] += values[i] * weights[i * ISN_TILE_CHANNELS + channel];
}

/* Finishes the tile's totals into y, from element `offset` on. */
void isn_weighted_store(const isn_weighted_sums *sums, const double *totals, float input_scale,
                        size_t offset);

#endif

/* The inner loops that each target supplies: micro/portable.h, cortex_m/dsp.h or cortex_m/helium.h.
 * The 8-bit layers work on tiles of a few pixels and a chunk of channels. They first gather 32-bit
 * sums, as sums[pixel * ISN_CHUNK + channel], then finish them into outputs. */
#ifndef ISN_KERNELS_MICRO_TARGET_H
#define ISN_KERNELS_MICRO_TARGET_H

#include "kernels/micro/element.h"

#define ISN_TILE 4
#define ISN_CHUNK 32

typedef struct isn_scaling isn_scaling;

/* Writes the channels [first, first + count) of up to a tile of pixels. `output` is the tensor's
 * channel 0 in the first pixel. */
typedef void isn_finish(const isn_scaling *scaling, const int32_t *sums, int32_t first,
                        int32_t count, int32_t pixels, void *output);

/* Assembly reads this struct, and those of the windows below, by position. */
struct isn_scaling {
    isn_finish *finish;
    const int32_t *biases;
    /* One for each channel if `step` is 1. If it is 0, four copies of one. */
    const int32_t *multipliers;
    const int8_t *exponents;
    int32_t step, channels;
    int32_t zero, min, max;
    int32_t flip;               /* quick finishes work in int8, then XOR this: 0x80 gives uint8 */
    int32_t rule, type;         /* for those of finish.h */
    const int64_t *wide_biases; /* for isn_finish_wide(), in the place of `biases` */
};

/* The quick finishes: a Q31 multiply, then a shift whose ties go away from zero, or upward.
 * Exponents are negative, and a sum with its bias is below 2^30 in magnitude. */
static isn_finish isn_finish_away, isn_finish_upward;

/* The two may overlap if `to` is the lower. */
ISN_INLINE void isn_copy(void *to, const void *from, int32_t bytes);
ISN_INLINE void isn_fill(void *to, int8_t value, int32_t bytes);

/* y may be a. */
ISN_INLINE void isn_take_larger(int8_t *y, const int8_t *a, const int8_t *b, int32_t count);

/* Arranges a tile's patches in `work`. It may read each up to the next multiple of 4 bytes. */
static void isn_tile_arrange(const int8_t *const *patches, int32_t depth, void *work);
static void isn_tile_sums(const void *work, const int8_t *weights, int32_t depth, int32_t channels,
                          int32_t *sums);

/* The sums of one vector with each of `channels` rows of weights. */
static void isn_row_sums(const int8_t *x, const int8_t *weights, int32_t depth, int32_t channels,
                         int32_t *sums);
/* The same weights, with sums that wrap at 32 bits. */
static void isn_row_sums16(const int16_t *x, const int8_t *weights, int32_t depth, int32_t channels,
                           int32_t *sums);

/* A depthwise filter is [channels / ISN_LANES][height][width][ISN_LANES]. Steps are in bytes. */
typedef struct isn_window_steps {
    int32_t x_row, x_column, weight_row, weight_group;
    int32_t x_offset; /* added to each input */
} isn_window_steps;

/* The taps of one output pixel that lie inside the input; there may be none. */
typedef struct isn_window_part {
    const int8_t *x, *weights;
    int32_t rows, columns;
} isn_window_part;

/* `first` and `count` are multiples of the target's ISN_LANES. */
static void isn_window_sums(const isn_window_steps *steps, const isn_window_part *part,
                            int32_t first, int32_t count, int32_t *sums);

/* `sum` plus the products of a + a_offset and b + b_offset, which wraps. */
ISN_INLINE int32_t isn_offset_dot(const int8_t *a, int32_t a_offset, const int8_t *b,
                                  int32_t b_offset, int32_t depth, int32_t sum);
static int64_t isn_dot16(const int16_t *x, const int8_t *weights, int32_t depth);

/* y = clamp((a * a_multiplier + b * b_multiplier + offset) >> shift), on int8. Assembly reads this
 * by position too. */
typedef struct isn_linear_params {
    int32_t a_multiplier, b_multiplier, offset, shift, min, max;
} isn_linear_params;

/* Buffers: y, a, b. A row is one element. */
static int isn_linear8(const void *params, const isn_call *call);

#endif

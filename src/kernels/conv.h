/* Convolution as a matrix product: each output pixel's patch of the input, times packed weights.
 * Fully connected layers and matrix products are the case of a 1x1 window.
 *
 * The output channels are cut into parts, none of which spans two groups, and row
 * part * part_rows + pixel is that part of that pixel. Rows past a part's pixels are skipped.
 *
 * Weights are packed in panels of the tier's `panel_vectors` vectors of channels. A group's last
 * panel has only the vectors that it needs. A panel is its channels' biases, then for each step
 * along the patch its channels' weights: one float each, or `dot_depth` int8 values each. */
#ifndef ISN_KERNELS_CONV_H
#define ISN_KERNELS_CONV_H

#include "kernels/requant.h"
#include "kernels/window.h"

/* Staging may write this far past its last row. */
#define ISN_STAGING_SLACK 128
/* The most pixels that a tier multiplies at once. */
#define ISN_TILE_ROWS 6

typedef struct isn_patches {
    isn_axis depth, height, width;
    size_t tap_bytes;   /* of one group's channels */
    size_t pixel_bytes; /* from one input pixel to the next */
    size_t input_bytes;
    const size_t *group_offsets; /* in elements; NULL: a pixel holds its groups in turn */
    bool is_pointwise;           /* output pixel i reads input pixel i, and no other */
    uint8_t padding;             /* the byte that stands for 0 */
} isn_patches;

static inline size_t isn_group_input(const isn_patches *patches, size_t group,
                                     size_t element_bytes) {
    return patches->group_offsets ? patches->group_offsets[group] * element_bytes
                                  : group * patches->tap_bytes;
}

typedef struct isn_conv_layout {
    size_t pixels;
    size_t depth;    /* values in a patch, rounded up to whole steps */
    size_t channels; /* outputs of one group */
    size_t padded_channels;
    size_t part_channels, parts_per_group, part_rows;
    size_t tile_pixels;                 /* staged at a time */
    size_t staged_bytes;                /* of one staged 8-bit patch */
    size_t output_stride, group_stride; /* elements to the next output pixel, and group */
} isn_conv_layout;

/* The most output channels for which a float patch is multiplied by vectors along its length. */
#define ISN_NARROW_CHANNELS 3

/* Buffers: input, packed weights, output, and addend or NULL. The addend is shaped like the output
 * and is added before the clamp. Patches are read where they lie, so the input holds its own
 * padding. Scratch: a pointer for each pixel of a tile.
 *
 * The narrow kernel takes panels of a single channel. */
typedef struct isn_conv_f32_params {
    isn_patches patches;
    isn_conv_layout layout;
    /* A patch is `run_count` runs of equal length, at these offsets in floats from its start. */
    const size_t *run_offsets;
    size_t run_count;
    float min, max;
} isn_conv_f32_params;

/* What the rows of an 8-bit input stand for, where that is only known as the model runs. */
typedef struct isn_row_scale {
    float scale;
    int32_t zero_point; /* as staged */
} isn_row_scale;

/* Quantizes each row of `length` floats by its own range, as base/dynamic_range.h does. Buffers: x,
 * y, and the rows' isn_row_scale. With a NULL for that, y is floats: what the int8 values stand
 * for. */
typedef struct isn_quantize_rows_params {
    size_t length;
    bool is_asymmetric;
    int32_t staged_offset; /* added to each zero point */
} isn_quantize_rows_params;

/* The output is clamp(row scale * scales[c] * (sum - row zero point * weight sum) + biases[c]).
 * Each channel's sum of weights is packed where its bias would be. */
typedef struct isn_dequant {
    const float *scales, *biases;

    size_t pixels_per_scale;
    float min, max;
} isn_dequant;

#define ISN_SPILL_BYTES 32

/* For dot products that sum each pair of products in 16 bits. Where two neighbouring weights could
 * overflow that, the panel has a 0 for the second, and an extra step multiplies it alone. Vector v
 * of channels has the extra steps from starts[v] to starts[v + 1]. */
typedef struct isn_spills {
    const uint32_t *starts;  /* NULL if there are none */
    const uint32_t *offsets; /* into a staged patch */
    const int8_t *weights;   /* ISN_SPILL_BYTES for each */
} isn_spills;

typedef enum isn_conv_result {
    ISN_CONV_REQUANTIZED,
    ISN_CONV_SUMS,       /* int32 */
    ISN_CONV_DEQUANTIZED /* float32 */
} isn_conv_result;

/* Buffers: input, packed weights, output, and for a dequantized result the isn_row_scale array,
 * whose zero points then also serve as the padding. Scratch: isn_conv_q8_scratch_of(). Arrays by
 * channel have `padded_channels` entries for each group. */
typedef struct isn_conv_q8_params {
    isn_patches patches;
    isn_conv_layout layout;
    uint8_t input_flip; /* XORed in, to give the signedness that the tier multiplies */
    /* Each channel's weight zero point, negated, and `depth` staged weights that are 1 for each
     * true value of a patch, padded with zeros to whole vectors. Both NULL if all zero points are
     * 0. */
    const int32_t *weight_offsets;
    const void *patch_ones;
    isn_spills spills;
    isn_conv_result result;
    isn_requant requant;
    isn_dequant dequant;
} isn_conv_q8_params;

/* A planar, undilated, requantized convolution of one group, whose blocks share a split form. Its
 * channels are a whole panel or at most half of one, and a tile's row is as many pixels as fit a
 * panel: 1, 2 or 4. An output line is whole rows, and a line of the window is whole steps. Row
 * picture * strips + strip is that share of the picture's lines, which has at least a tile.
 *
 * Buffers: input, packed weights, output. Scratch: a strip's input lines, with their padding. */
typedef struct isn_conv_strips_params {
    isn_patches patches;
    size_t channels, output_stride, strips;
    size_t line_bytes; /* in the scratch: whole vectors */
    uint8_t input_flip;
    isn_requant requant;
} isn_conv_strips_params;

/* How many inputs, with padding, lie under that many neighbouring outputs. */
static inline size_t isn_strip_reach(isn_axis axis, int32_t outputs) {
    return (size_t)(outputs - 1) * (size_t)axis.stride + (size_t)axis.kernel;
}

#define ISN_FEWEST_SUM_ROWS 16

typedef struct isn_conv_q8_scratch {
    size_t patch_sums, patches, bytes; /* offsets; a panel's sums come first */
} isn_conv_q8_scratch;

static inline isn_conv_q8_scratch isn_conv_q8_scratch_of(const isn_conv_layout *layout,
                                                         size_t panel_channels) {
    const size_t rows =
        (layout->tile_pixels + ISN_FEWEST_SUM_ROWS - 1) / ISN_FEWEST_SUM_ROWS * ISN_FEWEST_SUM_ROWS;
    isn_conv_q8_scratch scratch;
    scratch.patch_sums = rows * panel_channels * sizeof(int32_t);
    scratch.patches = scratch.patch_sums + rows * sizeof(int32_t);
    scratch.bytes =
        scratch.patches + layout->tile_pixels * layout->staged_bytes + ISN_STAGING_SLACK;
    return scratch;
}

#endif

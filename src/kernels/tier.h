/* A tier: the vector kernels, compiled for one instruction set. Tiers that differ only in their dot
 * products share their other kernels. */
#ifndef ISN_KERNELS_TIER_H
#define ISN_KERNELS_TIER_H

#include "kernels/kernel.h"

#include <stdbool.h>

typedef struct isn_vector_kernels {
    size_t lanes;
    size_t panel_vectors;
    bool has_split_requant;

    isn_kernel *conv_f32, *conv_narrow_f32, *winograd_f32;
    isn_kernel *depthwise_f32;
    isn_kernel *attention_f32, *lstm_f32, *gru_f32;

    isn_kernel *binary_f32, *binary_q8;
    isn_kernel *unary_f32, *lookup;
    isn_kernel *quantize, *dequantize, *quantize_rows;
    isn_kernel *pool_f32, *pool_q8, *reduce_rows_f32, *reduce_rows_q8, *arg_max_q8, *arg_columns;
    isn_kernel *softmax_f32, *softmax_q8, *layer_norm_f32;
    isn_kernel *resize_bilinear;
    isn_kernel *binary_q16, *convert_q16, *split_wide;
} isn_vector_kernels;

typedef struct isn_dot_kernels {
    size_t dot_depth; /* 2: inputs are staged as 16 bits. 4: as bytes */
    bool input_is_signed;
    bool pairs_steps; /* as in isn_pack_params */
    isn_kernel *conv_q8;
    isn_kernel *depthwise_q8;
    isn_kernel *conv_strips_q8; /* or NULL */
    /* A faster convolution for weights with few isn_spills, or NULL. */
    const struct isn_dot_kernels *spilling;
} isn_dot_kernels;

extern const isn_vector_kernels isn_portable_vectors, isn_avx2_vectors, isn_avx512_vectors,
    isn_neon_vectors;
extern const isn_dot_kernels isn_portable_dots, isn_avx2_dots, isn_avx2_byte_dots,
    isn_avx_vnni_dots, isn_avx512_dots, isn_neon_dots, isn_dotprod_dots, isn_i8mm_dots;

#endif

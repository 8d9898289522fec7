/* Everything in an isn_vector_kernels, for the tier whose operations were included first. */
#ifndef ISN_KERNELS_SIMD_VECTOR_KERNELS_H
#define ISN_KERNELS_SIMD_VECTOR_KERNELS_H

#include "kernels/simd/attention_f32.h"
#include "kernels/simd/binary.h"
#include "kernels/simd/conv_f32.h"
#include "kernels/simd/convert.h"
#include "kernels/simd/depthwise_f32.h"
#include "kernels/simd/int16.h"
#include "kernels/simd/normalize_f32.h"
#include "kernels/simd/pool.h"
#include "kernels/simd/recurrent_f32.h"
#include "kernels/simd/resize.h"
#include "kernels/simd/softmax_q8.h"
#include "kernels/simd/unary_f32.h"
#include "kernels/simd/winograd_f32.h"
#include "kernels/tier.h"

#define VECTOR_KERNELS                                                                             \
    {                                                                                              \
        .lanes = LANES, .panel_vectors = PANEL_VECTORS, .has_split_requant = HAS_SPLIT_REQUANT,    \
        .conv_f32 = conv_f32, .lstm_f32 = lstm_f32, .gru_f32 = gru_f32,                            \
        .conv_narrow_f32 = conv_narrow_f32, .winograd_f32 = winograd_f32,                          \
        .quantize_rows = quantize_rows, .arg_columns = arg_columns,                                \
        .depthwise_f32 = depthwise_f32, .attention_f32 = attention_f32, .binary_f32 = binary_f32,  \
        .binary_q8 = binary_q8, .unary_f32 = unary_f32, .lookup = lookup, .quantize = quantize,    \
        .dequantize = dequantize, .pool_f32 = pool_f32, .pool_q8 = pool_q8,                        \
        .reduce_rows_f32 = reduce_rows_f32, .arg_max_q8 = arg_max_q8, .softmax_f32 = softmax_f32,  \
        .reduce_rows_q8 = reduce_rows_q8, .softmax_q8 = softmax_q8,                                \
        .layer_norm_f32 = layer_norm_f32, .resize_bilinear = resize_bilinear,                      \
        .binary_q16 = binary_q16, .convert_q16 = convert_q16, .split_wide = split_wide,            \
    }

#endif

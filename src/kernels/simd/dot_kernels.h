/* Everything in an isn_dot_kernels, for the tier whose operations were included first. */
#ifndef ISN_KERNELS_SIMD_DOT_KERNELS_H
#define ISN_KERNELS_SIMD_DOT_KERNELS_H

#include "kernels/simd/conv_q8.h"
#include "kernels/simd/depthwise_q8.h"
#include "kernels/tier.h"

/* The start of its initializer. */
#define DOT_KERNELS                                                                                \
    .dot_depth = DOT_DEPTH, .input_is_signed = DOT_INPUT_IS_SIGNED, .conv_q8 = conv_q8,            \
    .depthwise_q8 = depthwise_q8

#endif

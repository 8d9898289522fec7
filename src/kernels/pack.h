/* Packing weights into the panels of kernels/conv.h. These are kernels, so that the same code packs
 * a constant once and a computed matrix in every run. Buffers: weights, which need no alignment,
 * biases or NULL, panels. A row is a panel, over all groups. */
#ifndef ISN_KERNELS_PACK_H
#define ISN_KERNELS_PACK_H

#include "kernels/kernel.h"

#include <stdbool.h>

#define ISN_PATCH_AXES 4

/* Where weights lie, in elements. A patch runs over depth, height, width and input channel. */
typedef struct isn_weight_view {
    size_t groups, channels;     /* the channels of one group */
    const size_t *group_offsets; /* NULL: group g is at g * group_stride */
    size_t offset, group_stride, channel_stride;
    size_t size[ISN_PATCH_AXES];
    ptrdiff_t stride[ISN_PATCH_AXES];
} isn_weight_view;

static inline size_t isn_patch_values(const isn_weight_view *view) {
    return view->size[0] * view->size[1] * view->size[2] * view->size[3];
}

static inline size_t isn_channel_offset(const isn_weight_view *view, size_t group, size_t channel) {
    return view->offset + channel * view->channel_stride +
           (view->group_offsets ? view->group_offsets[group] : group * view->group_stride);
}

typedef struct isn_pack_params {
    isn_weight_view view;
    size_t lanes, panel_channels;
    /* The rest is for bytes, with int32 biases. A packed weight is the stored one XOR `flip`. A
     * packed bias is less input_zero_point times the channel's sum of weights less their zero
     * point. */
    size_t dot_depth;
    bool pairs_steps; /* a channel's weights of two steps lie together, but for an odd last step */
    uint8_t flip;
    int32_t input_zero_point;      /* as staged */
    const int32_t *weight_offsets; /* as in isn_conv_q8_params */
} isn_pack_params;

isn_kernel isn_pack_f32_kernel;
/* Scratch: this many patches, each rounded up to whole steps. */
#define ISN_PACKED_TOGETHER 4
isn_kernel isn_pack_q8_kernel;

#endif

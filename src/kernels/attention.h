/* Scaled dot-product attention, a block of queries at a time, so that the scores stay in cache.
 * Buffers: q, k, v, mask or NULL, y. Row (batch * heads + head) * queries + query is that query. */
#ifndef ISN_KERNELS_ATTENTION_H
#define ISN_KERNELS_ATTENTION_H

#include "kernels/kernel.h"

#include <stdbool.h>

#define ISN_ATTENTION_QUERIES 24

/* In elements. */
typedef struct isn_head_strides {
    size_t batch, head, row;
} isn_head_strides;

typedef struct isn_attention_params {
    size_t heads, heads_per_key, queries, keys, depth, value_depth;
    isn_head_strides q, k, v, y, mask; /* the mask's rows are dense */
    float scale;
    bool mask_is_bool, is_causal;
} isn_attention_params;

/* Offsets in floats. The packed keys come first. */
typedef struct isn_attention_scratch {
    size_t values, scores, score_stride, floats;
} isn_attention_scratch;

static inline isn_attention_scratch
isn_attention_scratch_of(const isn_attention_params *attention) {
    isn_attention_scratch scratch;
    scratch.score_stride = (attention->keys + 15) / 16 * 16;
    scratch.values = scratch.score_stride * (attention->depth + 1);
    scratch.scores =
        scratch.values + (attention->value_depth + 15) / 16 * 16 * (attention->keys + 1);
    scratch.floats = scratch.scores + ISN_ATTENTION_QUERIES * scratch.score_stride;
    return scratch;
}

#endif

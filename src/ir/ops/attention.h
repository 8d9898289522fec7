/* ATTENTION (q, k, v, mask?) -> y = softmax(scale * q k^T + mask) v, in one float type.
 *
 * q is [batch, heads, queries, depth], k [batch, key_heads, keys, depth], v [batch, key_heads,
 * keys, value_depth] and y [batch, heads, queries, value_depth]. Head h reads key head h / (heads /
 * key_heads), and any input with a batch of 1 serves every entry. The mask broadcasts to [batch,
 * heads, queries, keys]. It has q's type, or is bool, where false hides a key. A query whose scores
 * are all minus infinity gives zeros. */
#ifndef ISN_IR_OPS_ATTENTION_H
#define ISN_IR_OPS_ATTENTION_H

#include "ir/op.h"

typedef struct isn_attention_attrs {
    float scale;            /* 0: 1 / sqrt(depth) */
    int32_t causal;         /* query i sees only the keys up to i */
    int32_t sequence_first; /* q, k, v and y, but not the mask, have axes 1 and 2 swapped */
} isn_attention_attrs;

/* Steps in elements, which are 0 along an axis that broadcasts. */
typedef struct isn_attention_strides {
    size_t batch, head, row, column;
} isn_attention_strides;

typedef struct isn_attention_geometry {
    size_t batch, heads, key_heads, queries, keys, depth, value_depth;
    float scale;
    isn_attention_strides q, k, v, y, mask; /* a row is a query or key; only the mask's `column` may
                                               be other than 1 */
} isn_attention_geometry;

/* For a verified node with static shapes. */
isn_attention_geometry isn_attention_geometry_of(const isn_node *node);

#endif

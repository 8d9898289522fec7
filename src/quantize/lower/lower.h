/* Rewrites a graph with static shapes until each node has the form of a builtin that TensorFlow
 * Lite's reference kernels have. What has no such form is left for the writer to refuse. */
#ifndef ISN_QUANTIZE_LOWER_LOWER_H
#define ISN_QUANTIZE_LOWER_LOWER_H

#include "passes/rewrite.h"
#include "quantize/findings.h"

/* Notes for the quantizer. The nodes that one is lowered to inherit its own. */
typedef enum isn_mark {
    ISN_MARK_16_BITS = 1 << 0, /* 8 would ruin it */
    ISN_MARK_FLOAT = 1 << 1    /* the user wants it left so */
} isn_mark;

typedef struct isn_lowering {
    isn_graph *graph;
    /* What float nodes are about to become, so that they take the forms that quantize well; or
     * ISONN_FLOAT32 if they stay. */
    isonn_type activations;
    isn_findings *inexact; /* integer nodes whose bits change */
    unsigned char *marks;  /* by node id */
    size_t mark_count;
    isonn_type target; /* what the node at hand is about to become */
    bool wants_int8;   /* some uint8 node has no kernel, so all of them become int8 */
} isn_lowering;

isonn_status isn_lower_to_builtins(isn_lowering *self);

unsigned isn_marks_of(const isn_lowering *self, const isn_node *node);
/* Marks the nodes with ids from `first` up to `end`. */
void isn_add_marks(isn_lowering *self, size_t first, size_t end, unsigned marks);

/* An isn_rewrite. Where a float meets narrower weights, they become float32. Those of dynamic-range
 * builtins do only if `context` points to true. */
void isn_widen_weights(isn_node *node, void *context);

/* Whether the operator is a function of one quantized value, which a table can hold. */
static inline bool isn_op_is_curve(isn_op op) {
    return op >= ISN_OP_ABS && op <= ISN_OP_SOFTPLUS;
}

static inline bool isn_op_is_layer(isn_op op) {
    return op == ISN_OP_CONV || op == ISN_OP_TRANSPOSE_CONV || op == ISN_OP_FULLY_CONNECTED;
}

/* ---- For the rules ---- */

/* Builds in front of the node, and returns what stands for its first output; or NULL to leave it.
 * What it builds is lowered in turn. */
typedef isn_tensor *isn_rule(isn_lowering *self, isn_node *node);

isn_rule isn_integers_rule, isn_bias_rule, isn_lookup_rule;     /* integers.c */
isn_rule isn_conv_rule, isn_transpose_conv_rule, isn_pool_rule; /* windows.c */
isn_rule isn_resize_rule;                                       /* resize.c */
isn_rule isn_curve_rule, isn_arithmetic_rule, isn_clamp_rule;   /* elementwise.c */
isn_rule isn_product_rule, isn_softmax_rule, isn_norm_rule,     /* layers.c */
    isn_local_response_rule, isn_attention_rule, isn_reduction_rule, isn_cumsum_rule;
isn_rule isn_transpose_rule, isn_concat_rule, isn_tile_rule, /* moves.c */
    isn_split_rule, isn_pad_rule, isn_gather_rule, isn_by_positions_rule;
isn_rule isn_recurrent_rule; /* recurrent.c */
isn_rule isn_rank_rule;      /* ranks.c */

/* The same node between DEQUANTIZE and QUANTIZE. It is filed as inexact, for this thread's message.
 */
isn_rule isn_through_float;

/* For an output after the first, which keeps the node alive until the rule returns. */
void isn_set_result(isn_node *node, size_t index, isn_tensor *value);

/* The node again, with other attributes or inputs. */
isn_tensor *isn_again(const isn_node *node, const void *attrs, isn_tensor *const *inputs,
                      size_t input_count);
isn_tensor *isn_unary(isn_graph *graph, isn_op op, isn_tensor *x);
isn_tensor *isn_binary(isn_graph *graph, isn_op op, isn_tensor *a, isn_tensor *b);
/* `value` is stored as x's values are. */
isn_tensor *isn_scalar_like(isn_graph *graph, const isn_tensor *x, double value);
isn_tensor *isn_with_scalar(isn_graph *graph, isn_op op, isn_tensor *x, double value);
isn_tensor *isn_clamped(isn_graph *graph, isn_tensor *x, float min, float max);
isn_tensor *isn_chosen(isn_graph *graph, isn_tensor *condition, isn_tensor *a, isn_tensor *b);
isn_tensor *isn_reshaped(isn_graph *graph, isn_tensor *x, isn_shape shape);
/* Swaps an axis with the last one, and so undoes itself. */
isn_tensor *isn_swapped(isn_graph *graph, isn_tensor *x, int axis);
/* `amounts` has a pair for each axis. `value` may be NULL. */
isn_tensor *isn_padded(isn_graph *graph, isn_tensor *x, const int64_t *amounts, isn_tensor *value);
/* An int32 list, for the caller to fill through *positions, which is NULL after a failure. */
isn_tensor *isn_blank_positions(isn_graph *graph, int64_t count, int32_t **positions);
isn_tensor *isn_gathered(isn_graph *graph, isn_tensor *x, isn_tensor *positions, int axis);

#endif

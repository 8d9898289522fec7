/* The reference's table of operators, in the IR's groups. Each group ends with a zeroed row. */
#ifndef ISN_BACKENDS_REFERENCE_OPS_H
#define ISN_BACKENDS_REFERENCE_OPS_H

#include "ir/graph.h"

/* Outputs never overlap inputs. Tensors may be empty, but not all the outputs. */
typedef struct isn_reference_call {
    const isn_node *node;
    const void *const *inputs; /* node->input_count of them, NULL where absent */
    void *const *outputs;
    void *scratch;
} isn_reference_call;

/* A row handles every node of its operator that inference accepts. */
typedef struct isn_reference_op {
    isn_op op;
    isonn_status (*run)(const isn_reference_call *call); /* fails only with ISONN_ERROR_DATA */
    size_t (*scratch_bytes)(const isn_node *node);       /* NULL: it needs none */
} isn_reference_op;

/* An optional input, or NULL. */
static inline const void *isn_reference_input(const isn_reference_call *call, size_t index) {
    return index < call->node->input_count ? call->inputs[index] : NULL;
}

extern const isn_reference_op isn_reference_attention_ops[];
extern const isn_reference_op isn_reference_binary_ops[];
extern const isn_reference_op isn_reference_conv_ops[];
extern const isn_reference_op isn_reference_convert_ops[];
extern const isn_reference_op isn_reference_detection_ops[];
extern const isn_reference_op isn_reference_index_ops[];
extern const isn_reference_op isn_reference_matmul_ops[];
extern const isn_reference_op isn_reference_move_ops[];
extern const isn_reference_op isn_reference_normalize_ops[];
extern const isn_reference_op isn_reference_pool_ops[];
extern const isn_reference_op isn_reference_q_format_ops[];
extern const isn_reference_op isn_reference_random_ops[];
extern const isn_reference_op isn_reference_recurrent_ops[];
extern const isn_reference_op isn_reference_reduce_ops[];
extern const isn_reference_op isn_reference_reshape_ops[];
extern const isn_reference_op isn_reference_resize_ops[];
extern const isn_reference_op isn_reference_sample_ops[];
extern const isn_reference_op isn_reference_signal_ops[];
extern const isn_reference_op isn_reference_unary_ops[];

#endif

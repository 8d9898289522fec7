#include "quantize/lower/lower.h"

#include "base/error.h"
#include "ir/infer.h"
#include "passes/passes.h"

/* More than the longest chain of rules. */
#define MAX_ROUNDS 16

unsigned isn_marks_of(const isn_lowering *self, const isn_node *node) {
    return node->id < self->mark_count ? self->marks[node->id] : 0;
}

void isn_add_marks(isn_lowering *self, size_t first, size_t end, unsigned marks) {
    for (; marks && self->mark_count < end; self->mark_count++) {
        unsigned char *grown =
            isn_region_grow(&self->graph->region, self->marks, self->mark_count, 1);
        if (!grown) {
            isn_graph_fail(self->graph, ISONN_ERROR_MEMORY);
            return;
        }
        grown[self->mark_count] = 0;
        self->marks = grown;
    }
    for (size_t id = first; marks && id < end; id++)
        self->marks[id] |= marks;
}

static isn_rule *rule_for(isn_op op) {
    switch (op) {
    case ISN_OP_CONV: return isn_conv_rule;
    case ISN_OP_TRANSPOSE_CONV: return isn_transpose_conv_rule;
    case ISN_OP_FULLY_CONNECTED:
    case ISN_OP_MATMUL: return isn_product_rule;
    case ISN_OP_AVERAGE_POOL:
    case ISN_OP_MAX_POOL:
    case ISN_OP_L2_POOL: return isn_pool_rule;
    case ISN_OP_SOFTMAX:
    case ISN_OP_LOG_SOFTMAX: return isn_softmax_rule;
    case ISN_OP_LAYER_NORM:
    case ISN_OP_RMS_NORM:
    case ISN_OP_INSTANCE_NORM:
    case ISN_OP_L2_NORM: return isn_norm_rule;
    case ISN_OP_LOCAL_RESPONSE_NORM: return isn_local_response_rule;
    case ISN_OP_RESIZE: return isn_resize_rule;
    case ISN_OP_ATTENTION: return isn_attention_rule;
    case ISN_OP_LOOKUP: return isn_lookup_rule;
    case ISN_OP_SUM:
    case ISN_OP_ARG_MAX:
    case ISN_OP_ARG_MIN:
    case ISN_OP_TOP_K: return isn_reduction_rule;
    case ISN_OP_CUMSUM: return isn_cumsum_rule;
    case ISN_OP_TRANSPOSE: return isn_transpose_rule;
    case ISN_OP_CONCAT: return isn_concat_rule;
    case ISN_OP_SPLIT: return isn_split_rule;
    case ISN_OP_TILE: return isn_tile_rule;
    case ISN_OP_PAD: return isn_pad_rule;
    case ISN_OP_GATHER:
    case ISN_OP_GATHER_ND:
    case ISN_OP_GATHER_ELEMENTS: return isn_gather_rule;
    case ISN_OP_UPDATE_SLICE:
    case ISN_OP_SCATTER_ND:
    case ISN_OP_SCATTER_ELEMENTS:
    case ISN_OP_REVERSE_SEQUENCE: return isn_by_positions_rule;
    case ISN_OP_LSTM:
    case ISN_OP_GRU:
    case ISN_OP_RNN: return isn_recurrent_rule;
    default: return isn_op_is_curve(op) ? isn_curve_rule : isn_arithmetic_rule;
    }
}

void isn_set_result(isn_node *node, size_t index, isn_tensor *value) {
    const isn_tensor *result = node->outputs[index];
    /* A node that is no longer needed has lost its inputs. */
    if (node->graph->status != ISONN_OK || !node->inputs[0])
        return;
    if (!value->name[0] && !result->is_output)
        value->name = result->name;
    isn_replace_output(node, index, value);
}

static void lower_node(isn_node *node, void *context) {
    isn_lowering *self = context;
    if (!isn_node_input(node, 0) || !isn_node_is_static(node))
        return;
    const unsigned marks = isn_marks_of(self, node);
    const bool stays = self->activations == ISONN_FLOAT32 || marks & ISN_MARK_FLOAT ||
                       node->inputs[0]->type != ISONN_FLOAT32;
    self->target = stays                      ? ISONN_FLOAT32
                   : marks & ISN_MARK_16_BITS ? ISONN_INT16
                                              : self->activations;
    const size_t first = self->graph->node_id_limit;
    isn_rule *const rules[] = {isn_integers_rule, isn_clamp_rule, rule_for(node->op), isn_bias_rule,
                               isn_rank_rule};
    isn_tensor *result = NULL;
    for (size_t i = 0; i < sizeof rules / sizeof *rules && !result && node->inputs[0]; i++)
        result = rules[i](self, node);
    if (result)
        isn_set_result(node, 0, result);
    isn_add_marks(self, first, self->graph->node_id_limit, marks);
}

static bool needs_int8(const isn_node *node) {
    const bool has_weights = isn_op_is_layer(node->op) || node->op == ISN_OP_MATMUL;
    const isn_tensor *weights = has_weights ? node->inputs[1] : NULL;
    return weights && (node->inputs[0]->type == ISONN_UINT8 || weights->type == ISONN_UINT8) &&
           (node->inputs[0]->type != weights->type || weights->quant.count > 1 ||
            node->op == ISN_OP_MATMUL);
}

isonn_status isn_lower_to_builtins(isn_lowering *self) {
    isn_graph *graph = self->graph;
    ISN_FOR_EACH_NODE(node, graph)
        self->wants_int8 |= needs_int8(node);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        const size_t before = graph->node_id_limit;
        ISN_TRY(isn_rewrite_graph(graph, lower_node, self));
        ISN_TRY(isn_fold_graph(graph));
        if (graph->node_id_limit == before)
            break;
    }
    ISN_TRY(isn_view_transposes(graph));
    ISN_TRY(isn_simplify(graph));
    ISN_TRY(isn_fold_graph(graph));
    return isn_infer_graph(graph);
}

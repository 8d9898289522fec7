/* The range of each float tensor: what calibration saw, less what its readers cannot tell apart. */
#include "ir/ops/normalize.h"
#include "quantize/quantizer.h"

#define BYTE_LEVELS 256
/* Scores this far below their row's best have a share of e^-8 among them all. */
#define SOFTMAX_DEPTH 8

static const isn_range everything = {-INFINITY, INFINITY};

static isn_range calibrated(const isn_quantizer *self, const isn_tensor *tensor) {
    const isn_statistics *statistics = &self->tensors[tensor->id].statistics;
    isn_range range = statistics->seen;
    const isn_node *reader = isn_tensor_sole_user(tensor);
    /* The infinite padding of a maximum only has to saturate. */
    const isn_node *pad = isn_producer(tensor, ISN_OP_PAD);
    if (reader && reader->op == ISN_OP_MAX_POOL && pad)
        return calibrated(self, pad->inputs[0]);
    if (tensor->data)
        (void)isn_range_of(tensor->data, isn_tensor_elements(tensor), &range);
    const bool is_fine = tensor->producer && isn_marks_of(&self->lowering, tensor->producer);
    /* A classifier's best scores are its rarest values. */
    if (!statistics->histogram || is_fine || statistics->row_length || tensor->is_output)
        return range;
    if (self->options.ranges == ISONN_RANGE_PERCENTILE)
        return isn_percentile_range(statistics, self->options.percentile);
    return self->options.activations == ISONN_INT8
               ? isn_least_divergent_range(statistics, BYTE_LEVELS)
               : range;
}

static isn_range softmax_needs(const isn_quantizer *self, const isn_node *node) {
    const isn_statistics *scores = &self->tensors[node->inputs[0]->id].statistics;
    const float beta = ((const isn_softmax_attrs *)node->attrs)->beta;
    if (!(beta > 0) || !scores->row_length || isinf(scores->lowest_peak))
        return everything;
    return (isn_range){
        scores->lowest_peak - (SOFTMAX_DEPTH + logf((float)scores->row_length)) / beta, INFINITY};
}

/* Where the node's result still depends on the input. The curves are flat to within half a step
 * beyond their limits. */
static isn_range needs(const isn_quantizer *self, const isn_node *node, size_t index) {
    const bool is_coarse =
        self->options.activations == ISONN_INT8 && !isn_marks_of(&self->lowering, node);
    switch (node->op) {
    case ISN_OP_LOGISTIC: return is_coarse ? (isn_range){-6.3F, 6.3F} : (isn_range){-12, 12};
    case ISN_OP_TANH: return is_coarse ? (isn_range){-3.2F, 3.2F} : (isn_range){-6, 6};
    case ISN_OP_HARD_SWISH: return (isn_range){-3, INFINITY};
    case ISN_OP_GELU:
    case ISN_OP_GELU_TANH: return (isn_range){-5, INFINITY};
    case ISN_OP_CLAMP: return (isn_range){isn_node_clamp(node)->min, isn_node_clamp(node)->max};
    case ISN_OP_SOFTMAX: return softmax_needs(self, node);
    default: break;
    }
    if (node->output_count != 1)
        return everything;
    const isn_range result = self->tensors[node->outputs[0]->id].useful;
    if (node->op == ISN_OP_ADD && isfinite(result.low))
        return (isn_range){
            result.low - fmaxf(self->tensors[node->inputs[1 - index]->id].range.high, 0), INFINITY};
    const isn_role role = isn_role_of(node);
    return role == ISN_PICKS || role == ISN_JOINS ? result : everything;
}

void isn_choose_ranges(isn_quantizer *self) {
    const isn_graph *graph = self->graph;
    for (size_t id = 0; id < graph->tensor_count; id++) {
        const isn_tensor *tensor = graph->tensors[id];
        bool is_activation = tensor->producer || tensor->is_input;
        ISN_FOR_EACH_USE(use, tensor)
            is_activation |= isn_is_operand(use->node, (size_t)(use - use->node->uses));
        if (tensor->type == ISONN_FLOAT32 && is_activation)
            self->tensors[id].range = calibrated(self, tensor);
        self->tensors[id].useful =
            tensor->is_output || !tensor->uses ? everything : (isn_range){INFINITY, -INFINITY};
    }
    for (const isn_node *node = graph->last; node; node = node->previous) {
        for (size_t i = 0; i < node->input_count; i++) {
            if (!node->inputs[i])
                continue;
            isn_range *useful = &self->tensors[node->inputs[i]->id].useful;
            const isn_range own = needs(self, node, i);
            *useful = (isn_range){fminf(useful->low, own.low), fmaxf(useful->high, own.high)};
        }
    }
    for (size_t id = 0; id < graph->tensor_count; id++) {
        isn_tensor_note *note = &self->tensors[id];
        note->range = (isn_range){fminf(fmaxf(note->range.low, note->useful.low), 0),
                                  fmaxf(fminf(note->range.high, note->useful.high), 0)};
    }
}

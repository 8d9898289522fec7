#include "ir/ops/attention.h"

#include "backends/reference/ops.h"
#include "base/checked.h"

#include <math.h>

static size_t row_start(const isn_attention_strides *strides, size_t batch, size_t head,
                        size_t row) {
    return batch * strides->batch + head * strides->head + row * strides->row;
}

/* The mask is added in float32, as a graph would: a huge one then swallows the score. */
static double apply_mask(const isn_reference_call *call, double score, size_t index) {
    const isn_tensor *mask = isn_node_input(call->node, 3);
    if (!mask)
        return score;
    const double value = isn_load_real(mask->type, call->inputs[3], index);
    if (mask->type == ISONN_BOOL)
        return value != 0 ? score : -INFINITY;
    return mask->type == ISONN_FLOAT64 ? score + value : (float)(score + value);
}

static void attend(const isn_reference_call *call, const isn_attention_geometry *shape,
                   size_t batch, size_t head, size_t query) {
    const isonn_type type = call->node->inputs[0]->type;
    const bool is_causal = ((const isn_attention_attrs *)call->node->attrs)->causal;
    const size_t keys = is_causal ? ISN_MIN(shape->keys, query + 1) : shape->keys;
    const size_t key_head = head / (shape->heads / shape->key_heads);
    const size_t q = row_start(&shape->q, batch, head, query);
    const size_t mask = row_start(&shape->mask, batch, head, query);
    double *weights = call->scratch, largest = -INFINITY, total = 0;
    for (size_t key = 0; key < keys; key++) {
        const size_t k = row_start(&shape->k, batch, key_head, key);
        double product = 0;
        for (size_t i = 0; i < shape->depth; i++)
            product += isn_load_real(type, call->inputs[0], q + i) *
                       isn_load_real(type, call->inputs[1], k + i);
        weights[key] = apply_mask(call, product * shape->scale, mask + key * shape->mask.column);
        largest = fmax(largest, weights[key]);
    }
    for (size_t key = 0; key < keys; key++) {
        weights[key] = weights[key] == -INFINITY ? 0 : exp(weights[key] - largest);
        total += weights[key];
    }
    const size_t v = row_start(&shape->v, batch, key_head, 0);
    const size_t y = row_start(&shape->y, batch, head, query);
    for (size_t i = 0; i < shape->value_depth; i++) {
        double sum = 0;
        for (size_t key = 0; key < keys; key++)
            sum += weights[key] * isn_load_real(type, call->inputs[2], v + key * shape->v.row + i);
        isn_store_real(type, call->outputs[0], y + i, total == 0 ? 0 : sum / total);
    }
}

static isonn_status run_attention(const isn_reference_call *call) {
    const isn_attention_geometry shape = isn_attention_geometry_of(call->node);
    for (size_t batch = 0; batch < shape.batch; batch++)
        for (size_t head = 0; head < shape.heads; head++)
            for (size_t query = 0; query < shape.queries; query++)
                attend(call, &shape, batch, head, query);
    return ISONN_OK;
}

static size_t attention_scratch_bytes(const isn_node *node) {
    size_t bytes;
    return isn_mul_size(isn_attention_geometry_of(node).keys, sizeof(double), &bytes) ? bytes
                                                                                      : SIZE_MAX;
}

const isn_reference_op isn_reference_attention_ops[] = {
    {ISN_OP_ATTENTION, run_attention, attention_scratch_bytes},
    {0},
};

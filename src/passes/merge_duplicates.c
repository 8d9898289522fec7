/* Computes once what several nodes compute alike. Small constants count as alike by their values.
 */
#include "base/hash.h"
#include "ir/infer.h"
#include "passes/rewrite.h"

#include <string.h>

/* A crowded place in the table costs a missed duplicate, and never time. */
#define MAX_PROBES 16

typedef struct node_set {
    isn_node **slots;
    size_t size;
} node_set;

static bool is_small_constant(const isn_tensor *tensor) {
    return tensor && tensor->data && isn_tensor_elements(tensor) <= ISN_SMALL_TENSOR_ELEMENTS;
}

static size_t attrs_size(const isn_node *node) {
    return node->def->attrs ? node->def->attrs->size : 0;
}

static uint64_t hash_node(const isn_node *node) {
    uint64_t hash = isn_hash(ISN_HASH_START, &node->op, sizeof node->op);
    hash = isn_hash(hash, node->attrs, attrs_size(node));
    for (size_t i = 0; i < node->input_count; i++) {
        const isn_tensor *input = node->inputs[i];
        if (is_small_constant(input))
            hash = isn_hash(hash, input->data, isn_tensor_bytes(input));
        else if (input)
            hash = isn_hash(hash, &input->id, sizeof input->id);
    }
    return hash;
}

static bool same_value(const isn_tensor *a, const isn_tensor *b) {
    return a == b || (is_small_constant(a) && is_small_constant(b) &&
                      isn_tensor_same_encoding(a, b) && isn_shape_equal(&a->shape, &b->shape) &&
                      memcmp(a->data, b->data, isn_tensor_bytes(a)) == 0);
}

static bool same_work(const isn_node *a, const isn_node *b) {
    if (a->op != b->op || a->rounding != b->rounding || a->input_count != b->input_count ||
        a->output_count != b->output_count ||
        (a->attrs && memcmp(a->attrs, b->attrs, attrs_size(a)) != 0))
        return false;
    for (size_t i = 0; i < a->input_count; i++)
        if (!same_value(a->inputs[i], b->inputs[i]))
            return false;
    for (size_t i = 0; i < a->output_count; i++)
        if (a->outputs[i]->producer != a || b->outputs[i]->is_output ||
            !isn_tensor_same_encoding(a->outputs[i], b->outputs[i]))
            return false;
    return true;
}

static void merge(isn_node *node, void *context) {
    const node_set *seen = context;
    const uint64_t hash = hash_node(node);
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        isn_node **slot = &seen->slots[(hash + probe) % seen->size];
        if (!*slot) {
            *slot = node;
            return;
        }
        if (same_work(*slot, node)) {
            for (size_t i = 0; i < node->output_count; i++)
                isn_tensor_redirect_uses(node->outputs[i], (*slot)->outputs[i]);
            isn_drop_if_unused(node);
            return;
        }
    }
}

isonn_status isn_merge_duplicates(isn_graph *graph) {
    node_set seen = {.size = 4 * graph->node_count + 1};
    seen.slots = isn_allocate_zeroed(graph->region.allocator, seen.size, sizeof(isn_node *));
    if (!seen.slots)
        return ISONN_ERROR_MEMORY;
    const isonn_status status = isn_rewrite_graph(graph, merge, &seen);
    isn_release(graph->region.allocator, seen.slots);
    return status;
}

/* A MATMUL by a constant matrix becomes a FULLY_CONNECTED, whose weights a back end packs once and
 * which takes a bias and a clamp. */
#include "ir/ops/matmul.h"
#include "passes/rewrite.h"

static void name_weights(isn_node *node, void *context) {
    (void)context;
    if (node->op != ISN_OP_MATMUL)
        return;
    const isn_matmul_attrs *product = node->attrs;
    isn_tensor *a = node->inputs[0], *b = node->inputs[1];
    const int leading = b->shape.rank - 2;
    if (!b->data || product->transpose_a || product->input_quantization != ISN_INPUT_STAYS_FLOAT ||
        isn_shape_product(&b->shape, 0, leading) != 1 || b->shape.rank > a->shape.rank)
        return;
    isn_tensor *matrix = b;
    if (leading > 0) {
        matrix = isn_emit_tensor_like(node->graph, b);
        matrix->shape = ISN_SHAPE(b->shape.dim[leading], b->shape.dim[leading + 1]);
        matrix->quant.axis -= b->quant.count > 1 ? leading : 0;
        matrix->name = b->name;
        matrix->data = b->data;
    }
    const isn_fully_connected_attrs attrs = {
        .keep_rank = true, .weights_transposed = !product->transpose_b, .clamp = ISN_NO_CLAMP};
    isn_try_replace(node, ISN_OP_FULLY_CONNECTED, &attrs, ISN_TENSORS(a, matrix));
}

isonn_status isn_name_weights(isn_graph *graph) {
    return isn_rewrite_graph(graph, name_weights, NULL);
}

/* Matrix products. */
#include "formats/onnx/layers.h"
#include "formats/onnx/operators.h"
#include "ir/ops/matmul.h"

enum {
    /* Weights may be dequantized, cast, reshaped and transposed on their way. */
    LONGEST_WEIGHT_CHAIN = 8
};

bool isn_onnx_has_weights(const isn_onnx_product *product) {
    const isn_tensor *source = product->b;
    if (source->shape.rank != 2 || product->transpose_a || product->a->shape.rank == 0 ||
        !(isn_type_is_float(source->type) || isn_type_is_8bit(source->type)))
        return false;
    for (int i = 0; i < LONGEST_WEIGHT_CHAIN && !source->data; i++) {
        const isn_node *producer = source->producer;
        if (!producer || !isn_node_input(producer, 0) || producer->def->flags & ISN_OP_HAS_EFFECTS)
            return false;
        source = producer->inputs[0];
    }
    return source->data != NULL;
}

static isn_tensor *with_weights(isn_graph *graph, const isn_onnx_product *product) {
    const isn_fully_connected_attrs attrs = {
        .keep_rank = true, .weights_transposed = !product->transpose_b, .clamp = ISN_NO_CLAMP};
    const int64_t outputs = product->b->shape.dim[!product->transpose_b];
    isn_tensor *bias = product->bias;
    const bool is_row = bias && bias->shape.rank == 1 && bias->shape.dim[0] == outputs;
    isn_tensor *y =
        isn_emit(graph, ISN_OP_FULLY_CONNECTED, &attrs,
                 ISN_TENSORS(product->a, product->b, is_row ? bias : NULL), product->output);
    return is_row ? y : isn_onnx_add(graph, y, bias);
}

isn_tensor *isn_onnx_matmul(isn_graph *graph, isn_onnx_product product) {
    if (isn_onnx_has_weights(&product))
        return with_weights(graph, &product);
    const bool is_row = product.a->shape.rank == 1, is_column = product.b->shape.rank == 1;
    const isn_matmul_attrs attrs = {.transpose_a = product.transpose_a && !is_row,
                                    .transpose_b = product.transpose_b && !is_column};
    isn_tensor *a = is_row ? isn_emit_unsqueeze(graph, product.a, 0, NULL) : product.a;
    isn_tensor *b = is_column ? isn_emit_unsqueeze(graph, product.b, 1, NULL) : product.b;
    isn_tensor *y = isn_emit(graph, ISN_OP_MATMUL, &attrs, ISN_TENSORS(a, b), product.output);
    y = is_row ? isn_emit_squeeze(graph, y, -2, NULL) : y;
    y = is_column ? isn_emit_squeeze(graph, y, -1, NULL) : y;
    return isn_onnx_add(graph, y, product.bias);
}

static isonn_status import_matmul(isn_onnx_call *call) {
    return isn_onnx_return(
        call, isn_onnx_matmul(call->graph, (isn_onnx_product){call->inputs[0], call->inputs[1]}));
}

static isonn_status scaled_product(isn_onnx_call *call, float beta) {
    isn_onnx_product product = {call->inputs[0], call->inputs[1]};
    product.transpose_a = isn_onnx_flag(call, "transA", false);
    product.transpose_b = isn_onnx_flag(call, "transB", false);
    const float alpha = isn_onnx_float(call, "alpha", 1);
    ISN_ONNX_SUPPORTED(call,
                       isn_type_is_float(product.a->type) ||
                           (alpha == truncf(alpha) && beta == truncf(beta)),
                       "alpha and beta must be whole numbers for a product of integers");
    isn_graph *graph = call->graph;
    isn_tensor *bias =
        call->inputs[2] && beta != 0 ? isn_onnx_times(graph, call->inputs[2], beta) : NULL;
    product.bias = alpha == 1 ? bias : NULL;
    isn_tensor *y = isn_onnx_times(graph, isn_onnx_matmul(graph, product), alpha);
    return isn_onnx_return(call, alpha == 1 ? y : isn_onnx_add(graph, y, bias));
}

isonn_status isn_onnx_import_gemm(isn_onnx_call *call) {
    const float beta = isn_onnx_float(call, "beta", 1);
    if (call->version < 7)
        isn_onnx_flag(call, "broadcast", false); /* without it the shapes are equal anyway */
    ISN_TRY(scaled_product(call, beta));
    ISN_REQUIRE_VALID(isn_dim_compatible(call->inputs[0]->shape.rank, 2) &&
                          isn_dim_compatible(call->inputs[1]->shape.rank, 2),
                      "both inputs must have rank 2");
    return ISONN_OK;
}

static isonn_status import_fused_matmul(isn_onnx_call *call) {
    isn_onnx_only(call, "transBatchA", 0);
    isn_onnx_only(call, "transBatchB", 0);
    return scaled_product(call, 0);
}

const isn_onnx_operator isn_onnx_matmul_operators[] = {
    {"Gemm", isn_onnx_import_gemm, 2, 3},
    {"MatMul", import_matmul, 2, 2},
    {"com.microsoft.FusedMatMul", import_fused_matmul, 2, 2},
    {0}};

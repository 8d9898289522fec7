/* Classification losses, which some models keep from training. */
#include "formats/onnx/operators.h"
#include "ir/ops/index.h"

enum reduction {
    REDUCE_NONE,
    REDUCE_SUM,
    REDUCE_MEAN
};

/* The variant says that the input holds scores, not yet logarithms of probabilities. */
static isonn_status import_loss(isn_onnx_call *call) {
    const int reduction = isn_onnx_choice(call, "reduction", "none sum mean", REDUCE_MEAN);
    const isn_onnx_attribute *ignored = isn_onnx_attribute_of(call, "ignore_index", ISN_ONNX_INT);
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0], *labels = isn_emit_cast(graph, call->inputs[1], ISONN_INT64);
    if (call->variant)
        x = call->outputs[1] = isn_onnx_softmax(graph, ISN_OP_LOG_SOFTMAX, x, 1);
    isn_tensor *counts = isn_emit_scalar(graph, ISONN_BOOL, true);
    if (ignored) {
        counts = isn_onnx_binary(graph, ISN_OP_NOT_EQUAL, labels,
                                 ISN_EMIT_INTEGERS(graph, ignored->integer));
        labels = isn_onnx_where(graph, counts, labels, 0);
    }
    isn_tensor *weights = call->inputs[2]
                              ? isn_emit_gather(graph, call->inputs[2], labels, 0, NULL)
                              : isn_onnx_filled(graph, x->type, 1, isn_onnx_shape(graph, labels));
    isn_tensor *chosen = isn_emit(graph, ISN_OP_GATHER_ELEMENTS, &(isn_gather_attrs){.axis = 1},
                                  ISN_TENSORS(x, isn_emit_unsqueeze(graph, labels, 1, NULL)), NULL);
    isn_tensor *loss = isn_onnx_unary(graph, ISN_OP_NEG, isn_emit_squeeze(graph, chosen, 1, NULL));
    loss = isn_onnx_where(graph, counts, isn_onnx_multiply(graph, loss, weights), 0);
    if (reduction != REDUCE_NONE)
        loss = isn_onnx_reduce(graph, ISN_OP_SUM, loss, NULL, false);
    if (reduction == REDUCE_MEAN) {
        weights = isn_onnx_where(graph, counts, weights, 0);
        loss = isn_onnx_binary(graph, ISN_OP_DIV, loss,
                               isn_onnx_reduce(graph, ISN_OP_SUM, weights, NULL, false));
    }
    return isn_onnx_return(call, loss);
}

const isn_onnx_operator isn_onnx_loss_operators[] = {
    {"NegativeLogLikelihoodLoss", import_loss, 2, 3, false, ISN_ONNX_WIDENS},
    {"SoftmaxCrossEntropyLoss", import_loss, 2, 3, true, ISN_ONNX_WIDENS},
    {0}};

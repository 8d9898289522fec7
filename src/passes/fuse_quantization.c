/* Turns DEQUANTIZE, a float operator and QUANTIZE into that operator on integers. This is how ONNX
 * spells a quantized network, so only its rounding takes part. Weights must not be folded yet. */
#include "ir/infer.h"
#include "passes/rewrite.h"

/* Views, transposes and clamps that may lie between an operator and its QUANTIZE. */
#define MAX_STEPS_BACK 8
#define MAX_CONSTANT_DEPTH 4

/* The integers that `tensor` was dequantized from, or NULL. */
static isn_tensor *integers_of(const isn_tensor *tensor) {
    const isn_node *dequantize = isn_producer(tensor, ISN_OP_DEQUANTIZE);
    return dequantize && isn_tensor_is_quantized(dequantize->inputs[0]) ? dequantize->inputs[0]
                                                                        : NULL;
}

static bool make_known(const isn_tensor *tensor, int depth) {
    isn_node *node = tensor->producer;
    if (tensor->data || !node || depth == 0)
        return tensor->data != NULL;
    if (!isn_node_input(node, 0) || !make_known(node->inputs[0], depth - 1) ||
        !isn_node_can_be_evaluated(node))
        return false;
    const isonn_status status = isn_node_evaluate(node);
    isn_graph_fail(node->graph, status == ISONN_ERROR_MEMORY ? status : ISONN_OK);
    return status == ISONN_OK;
}

/* The bias in steps of the sum's own scale; NULL if it is not constant or does not fit. */
static isn_tensor *integer_bias(const isn_node *node, const isn_tensor *x,
                                const isn_tensor *weights) {
    const isn_tensor *bias = node->inputs[2], *stored = integers_of(bias);
    bias = stored ? stored : bias;
    if (!make_known(bias, MAX_CONSTANT_DEPTH))
        return NULL;
    const size_t count = isn_tensor_elements(bias);
    void *data;
    isn_tensor *result =
        isn_emit_blank_constant(node->graph, ISONN_INT32, ISN_SHAPE((int64_t)count), &data);
    for (size_t i = 0; data && i < count; i++) {
        const float step =
            isn_tensor_scale(x, 0) * isn_tensor_scale(weights, i % weights->quant.count);
        const double value =
            isn_load_real(bias->type, bias->data, i) - isn_tensor_zero_point(bias, i);
        const double steps = rint(value * isn_tensor_scale(bias, i) / step);
        if (!(fabs(steps) <= INT32_MAX / 2))
            return NULL;
        isn_store_real(ISONN_INT32, data, i, steps);
    }
    return result;
}

static bool has_weights(const isn_node *node) {
    return node->op == ISN_OP_CONV || node->op == ISN_OP_TRANSPOSE_CONV ||
           node->op == ISN_OP_FULLY_CONNECTED || node->op == ISN_OP_MATMUL;
}

/* How many of the first inputs are values, for an operator that has an integer form; else 0. */
static size_t count_operands(const isn_node *node) {
    switch (node->op) {
    case ISN_OP_CONCAT: return node->input_count;
    case ISN_OP_AVERAGE_POOL:
    case ISN_OP_MEAN:
    case ISN_OP_SUM:
    case ISN_OP_REDUCE_MAX:
    case ISN_OP_REDUCE_MIN:
    case ISN_OP_SOFTMAX:
    case ISN_OP_RESIZE: return 1;
    case ISN_OP_ADD:
    case ISN_OP_SUB:
    case ISN_OP_MUL:
    case ISN_OP_MINIMUM:
    case ISN_OP_MAXIMUM:
    case ISN_OP_PRELU: return 2;
    default: return has_weights(node) ? 2 : node->op >= ISN_OP_ABS && node->op < ISN_OP_NOT;
    }
}

static void fuse_operator(isn_node *quantize, const isn_node *node, isn_clamp clamp) {
    isn_graph *graph = node->graph;
    const size_t operands = count_operands(node);
    for (size_t i = 0; i < operands; i++) {
        const isn_tensor *integers = integers_of(node->inputs[i]);
        const bool is_weights = i == 1 && has_weights(node);
        if (!integers || !(isn_type_is_8bit(integers->type) || is_weights))
            return;
    }
    isn_tensor **inputs = ISN_REGION_NEW(&graph->region, isn_tensor *, node->input_count);
    if (operands == 0 || isn_graph_fail(graph, inputs ? ISONN_OK : ISONN_ERROR_MEMORY))
        return;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = i < operands ? integers_of(node->inputs[i]) : node->inputs[i];
    if (has_weights(node) && isn_node_input(node, 2)) {
        inputs[2] = integer_bias(node, inputs[0], inputs[1]);
        if (!inputs[2])
            return;
    }
    graph->origin = node->origin;
    const isn_node *fused =
        isn_try_replace(quantize, node->op, node->attrs, inputs, node->input_count);
    if (fused && isn_node_clamp(fused) && !isn_clamp_is_none(clamp))
        *isn_node_clamp(fused) = clamp;
}

static bool reorders(const isn_node *node) {
    return node->def->flags & ISN_OP_IS_VIEW || node->op == ISN_OP_TRANSPOSE;
}

/* QUANTIZE(move(x)) becomes move(QUANTIZE(x)). Returns the new QUANTIZE. */
static isn_node *hoist(isn_node *quantize, isn_node *move) {
    isn_graph *graph = quantize->graph;
    graph->insert_before = quantize;
    isn_node *early =
        isn_try_node(graph, ISN_OP_QUANTIZE, NULL, move->inputs, 1, quantize->outputs, 1);
    if (!early)
        return NULL;
    graph->origin = move->origin;
    isn_tensor *inputs[] = {early->outputs[0], isn_node_input(move, 1)};
    if (isn_try_replace(quantize, move->op, move->attrs, inputs, move->input_count))
        return early;
    isn_drop_if_unused(early);
    return NULL;
}

/* Whether quantizing saturates wherever the clamp would act. */
static bool is_implied(isn_clamp clamp, const isn_tensor *y) {
    const isn_int_range range = isn_clamp_quantized(clamp, y, ISONN_ROUND_NEAREST_EVEN);
    return range.min == isn_type_min(y->type) && range.max == isn_type_max(y->type);
}

/* The node before a CLAMP, if that can take the clamp over. */
static const isn_node *clamped_operator(const isn_node *clamp) {
    const isn_tensor *x = clamp->inputs[0];
    const isn_node *node = isn_tensor_sole_user(x) ? x->producer : NULL;
    return node && isn_node_clamp(node) && !isn_node_clamps(node) ? node : NULL;
}

/* CLAMP(move(x)) becomes move(CLAMP(x)). */
static bool clamp_earlier(isn_node *clamp) {
    const isn_tensor *moved = clamp->inputs[0];
    isn_node *move = isn_tensor_sole_user(moved) ? moved->producer : NULL;
    if (!move || !reorders(move))
        return false;
    clamp->graph->insert_before = clamp;
    isn_tensor *inputs[] = {
        isn_emit(clamp->graph, ISN_OP_CLAMP, clamp->attrs, move->inputs, 1, NULL),
        isn_node_input(move, 1)};
    return isn_try_replace(clamp, move->op, move->attrs, inputs, move->input_count) != NULL;
}

/* Returns the QUANTIZE to go on from, or NULL. */
static isn_node *step_back(isn_node *quantize) {
    isn_tensor *x = quantize->inputs[0], *y = quantize->outputs[0], *integers = integers_of(x);
    if (integers && integers->quant.count == 1 && isn_type_bits(integers->type) <= 16) {
        if (isn_tensor_same_encoding(integers, y))
            isn_replace_output(quantize, 0, integers);
        else
            isn_try_replace(quantize, ISN_OP_QUANTIZE, NULL, &integers, 1);
        return NULL;
    }
    isn_node *node =
        isn_tensor_sole_user(x) && x->producer ? isn_producer(x, x->producer->op) : NULL;
    if (!node || node->output_count != 1)
        return NULL;
    if (reorders(node))
        return hoist(quantize, node);
    if (node->op == ISN_OP_CLAMP && is_implied(*isn_node_clamp(node), y)) {
        isn_change_input(quantize, 0, node->inputs[0]);
        return quantize;
    }
    if (node->op == ISN_OP_CLAMP && clamp_earlier(node))
        return quantize;
    if (node->op == ISN_OP_CLAMP && clamped_operator(node))
        fuse_operator(quantize, clamped_operator(node), *isn_node_clamp(node));
    else
        fuse_operator(quantize, node, (isn_clamp)ISN_NO_CLAMP);
    return NULL;
}

static void fuse(isn_node *node, void *context) {
    (void)context;
    if (node->op != ISN_OP_QUANTIZE || node->rounding != ISONN_ROUND_NEAREST_EVEN ||
        node->inputs[0]->type != ISONN_FLOAT32 || node->outputs[0]->quant.count != 1 ||
        !isn_type_is_8bit(node->outputs[0]->type))
        return;
    for (int step = 0; node && step < MAX_STEPS_BACK && node->graph->status == ISONN_OK; step++)
        node = step_back(node);
}

isonn_status isn_fuse_quantization(isn_graph *graph) {
    return isn_rewrite_graph(graph, fuse, NULL);
}

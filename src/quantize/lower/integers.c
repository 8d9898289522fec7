/* Integer arithmetic that TensorFlow Lite lacks: other roundings, and types or scales that its
 * kernels refuse or misread. */
#include "base/checked.h"
#include "base/error.h"
#include "formats/tflite/write.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/index.h"
#include "ir/ops/matmul.h"
#include "ir/ops/move.h"
#include "ir/ops/recurrent.h"
#include "ir/ops/resize.h"
#include "ir/ops/softmax.h"
#include "ir/ops/unary.h"
#include "quantize/lower/lower.h"

#include <string.h>

#define SIGN_OFFSET 128

static int32_t *input_quantization_of(const isn_node *node) {
    switch (node->op) {
    case ISN_OP_CONV:
    case ISN_OP_TRANSPOSE_CONV: return &((isn_conv_attrs *)node->attrs)->input_quantization;
    case ISN_OP_FULLY_CONNECTED:
        return &((isn_fully_connected_attrs *)node->attrs)->input_quantization;
    case ISN_OP_MATMUL: return &((isn_matmul_attrs *)node->attrs)->input_quantization;
    case ISN_OP_LSTM:
    case ISN_OP_GRU:
    case ISN_OP_RNN: return &((isn_recurrent_attrs *)node->attrs)->input_quantization;
    case ISN_OP_SVDF: return &((isn_svdf_attrs *)node->attrs)->input_quantization;
    default: return NULL;
    }
}

void isn_widen_weights(isn_node *node, void *context) {
    int32_t *method = input_quantization_of(node);
    const bool is_whole_lstm =
        isn_tflite_is_dynamic_range_lstm(node) && isn_tflite_check_node(node) == ISONN_OK;
    const bool is_builtin = isn_op_is_layer(node->op) || node->op == ISN_OP_MATMUL ||
                            node->op == ISN_OP_SVDF || is_whole_lstm;
    if (!method || node->inputs[0]->type != ISONN_FLOAT32 ||
        (is_builtin && *method != ISN_INPUT_STAYS_FLOAT && !*(const bool *)context))
        return;
    *method = ISN_INPUT_STAYS_FLOAT;
    for (size_t i = 1; i < node->input_count; i++) {
        isn_tensor *weights = node->inputs[i];
        if (weights && isn_tensor_is_quantized(weights))
            isn_node_set_input(node, i, isn_unary(node->graph, ISN_OP_DEQUANTIZE, weights));
        else if (weights && isn_type_is_float(weights->type))
            isn_node_set_input(node, i, isn_emit_cast(node->graph, weights, ISONN_FLOAT32));
    }
}

static isn_tensor *requantized(isn_graph *graph, isn_tensor *x, const isn_tensor *like) {
    return isn_emit(graph, ISN_OP_QUANTIZE, NULL, &x, 1, isn_emit_tensor_like(graph, like));
}

/* Replaces the node with one whose quantized tensors are as `convert` gives them. It makes the
 * value of an input, or with `is_result` a tensor that is still to be written. */
static isn_tensor *rebuild(isn_node *node,
                           isn_tensor *(*convert)(isn_graph *, isn_tensor *, bool is_result)) {
    isn_graph *graph = node->graph;
    const size_t count = node->input_count + node->output_count;
    isn_tensor **inputs = ISN_REGION_NEW(&graph->region, isn_tensor *, count);
    if (isn_graph_fail(graph, inputs ? ISONN_OK : ISONN_ERROR_MEMORY) != ISONN_OK || !inputs)
        return NULL;
    isn_tensor **outputs = inputs + node->input_count;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = node->inputs[i] ? convert(graph, node->inputs[i], false) : NULL;
    for (size_t i = 0; i < node->output_count; i++)
        outputs[i] = convert(graph, node->outputs[i], true);
    isn_graph_add_node(graph, node->op, node->attrs, inputs, node->input_count, outputs,
                       node->output_count);
    for (size_t i = node->output_count; i-- > 0;) {
        if (outputs[i]->type != node->outputs[i]->type) {
            outputs[i]->name = node->outputs[i]->is_output ? "" : node->outputs[i]->name;
            node->outputs[i]->name = node->outputs[i]->is_output ? node->outputs[i]->name : "";
            outputs[i] = requantized(graph, outputs[i], node->outputs[i]);
        }
        if (i > 0)
            isn_set_result(node, i, outputs[i]);
    }
    return outputs[0];
}

static isn_tensor *as_float(isn_graph *graph, isn_tensor *x, bool is_result) {
    if (!isn_tensor_is_quantized(x))
        return is_result ? isn_emit_tensor_like(graph, x) : x;
    return is_result ? isn_graph_add_tensor(graph, ISONN_FLOAT32)
                     : isn_unary(graph, ISN_OP_DEQUANTIZE, x);
}

static isn_tensor *as_int8(isn_graph *graph, isn_tensor *x, bool is_result) {
    if (x->type != ISONN_UINT8 || !isn_tensor_is_quantized(x))
        return is_result ? isn_emit_tensor_like(graph, x) : x;
    void *data = NULL;
    isn_tensor *twin = x->data && !is_result
                           ? isn_emit_blank_constant(graph, ISONN_INT8, x->shape, &data)
                           : isn_graph_add_tensor(graph, ISONN_INT8);
    isn_tensor_set_quant(graph, twin, x->quant.scales, x->quant.zero_points, x->quant.count,
                         x->quant.axis);
    for (size_t i = 0; i < twin->quant.count; i++)
        ((int32_t *)twin->quant.zero_points)[i] -= SIGN_OFFSET;
    for (size_t i = 0; data && i < isn_tensor_elements(x); i++)
        ((int8_t *)data)[i] = (int8_t)(((const uint8_t *)x->data)[i] - SIGN_OFFSET);
    if (is_result || x->data)
        return twin;
    const isn_node *earlier = isn_producer(x, ISN_OP_QUANTIZE);
    if (earlier && isn_tensor_same_encoding(earlier->inputs[0], twin))
        return earlier->inputs[0];
    return isn_emit(graph, ISN_OP_QUANTIZE, NULL, &x, 1, twin);
}

static bool is_quantized_uint8(const isn_tensor *x) {
    return x && x->type == ISONN_UINT8 && isn_tensor_is_quantized(x);
}

static bool should_be_int8(const isn_lowering *self, const isn_node *node) {
    const isn_tensor *x = node->inputs[node->op == ISN_OP_SELECT], *y = node->outputs[0];
    const bool only_shifts = node->op == ISN_OP_QUANTIZE && isn_type_is_8bit(x->type) &&
                             isn_type_is_8bit(y->type) && x->type != y->type;
    const bool has_uint8 = is_quantized_uint8(x) || is_quantized_uint8(y) ||
                           is_quantized_uint8(isn_node_input(node, 1));
    return has_uint8 && !only_shifts &&
           (self->wants_int8 || (!isn_tflite_computes_in(node->op, ISONN_UINT8) &&
                                 isn_tflite_computes_in(node->op, ISONN_INT8)));
}

isn_tensor *isn_through_float(isn_lowering *self, isn_node *node) {
    isn_add_finding(self->inexact, node);
    isn_tensor *bias = isn_op_is_layer(node->op) ? isn_node_input(node, 2) : NULL;
    if (bias && !isn_tensor_is_quantized(bias))
        return NULL;
    if (node->op == ISN_OP_QUANTIZE)
        return requantized(self->graph, as_float(self->graph, node->inputs[0], false),
                           node->outputs[0]);
    return rebuild(node, as_float);
}

/* What the kernels of LOGISTIC, TANH and their kin ask of their scales. */
static bool curve_suits(const isn_node *node) {
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    const float scale = isn_tensor_scale(y, 0), steps = (float)(1 << isn_type_bits(y->type));
    const bool is_wide = y->type == ISONN_INT16;
    const int64_t lowest = is_wide ? 0 : isn_type_min(y->type);
    if (x->type != y->type ||
        (is_wide && (isn_tensor_zero_point(x, 0) | isn_tensor_zero_point(y, 0))))
        return false;
    if (node->op == ISN_OP_LOGISTIC)
        return scale == (is_wide ? 2 : 1) / steps && isn_tensor_zero_point(y, 0) == lowest;
    if (node->op == ISN_OP_HARD_SWISH)
        return isn_tensor_scale(x, 0) < SIGN_OFFSET * scale;
    return node->op != ISN_OP_TANH || !is_wide || scale == 2 / steps;
}

/* Whether only TensorFlow Lite has the builtin for the node's quantized type. */
static bool micro_lacks(const isn_node *node) {
    const isn_op op = node->op;
    if (node->inputs[0]->type == ISONN_INT16 && op == ISN_OP_PAD)
        return ((const isn_pad_attrs *)node->attrs)->mode != ISN_PAD_CONSTANT;
    if (node->inputs[0]->type == ISONN_INT16)
        return op == ISN_OP_GATHER || op == ISN_OP_GATHER_ND || op == ISN_OP_REDUCE_MAX ||
               op == ISN_OP_REDUCE_MIN;
    return op == ISN_OP_GELU || op == ISN_OP_GELU_TANH || op == ISN_OP_EXP || op == ISN_OP_LOG;
}

/* An 8-bit curve is its builtin if that gives the same bytes, and otherwise a table. */
static isn_tensor *lower_byte_curve(isn_node *node) {
    uint8_t own[ISN_BYTE_TABLE_SIZE], theirs[ISN_BYTE_TABLE_SIZE];
    isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    isn_unary_byte_table(node, own);
    node->rounding = node->graph->rounding = ISONN_ROUND_DOUBLE;
    isn_unary_byte_table(node, theirs);
    if (memcmp(own, theirs, sizeof own) == 0 && curve_suits(node) && !micro_lacks(node) &&
        isn_tflite_check_node(node) == ISONN_OK)
        return NULL;
    if (node->op == ISN_OP_CLAMP && memcmp(own, theirs, sizeof own) == 0 &&
        isn_node_keeps_encoding(node))
        return NULL;
    void *data;
    isn_tensor *table =
        isn_emit_blank_constant(node->graph, y->type, ISN_SHAPE(ISN_BYTE_TABLE_SIZE), &data);
    for (int i = 0; data && i < ISN_BYTE_TABLE_SIZE; i++)
        ((uint8_t *)data)[i] = own[(uint8_t)(isn_type_min(x->type) + i)];
    return isn_emit(node->graph, ISN_OP_LOOKUP, NULL, ISN_TENSORS(x, table),
                    isn_emit_tensor_like(node->graph, y));
}

isn_tensor *isn_lookup_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    isn_tensor *x = node->inputs[0];
    if (!isn_type_is_8bit(x->type))
        return NULL;
    isn_tensor *table = isn_emit(graph, ISN_OP_IDENTITY, NULL, &node->inputs[1], 1,
                                 isn_emit_tensor_like(graph, node->outputs[0]));
    isn_tensor *places = isn_emit_cast(graph, x, ISONN_INT32);
    if (x->type == ISONN_INT8)
        places = isn_with_scalar(graph, ISN_OP_ADD, places, SIGN_OFFSET);
    return isn_gathered(graph, table, places, 0);
}

static bool has_one_encoding(const isn_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->type == node->outputs[0]->type &&
            !isn_tensor_same_encoding(node->inputs[i], node->outputs[0]))
            return false;
    return true;
}

static bool only_picks(const isn_node *node) {
    switch (node->op) {
    case ISN_OP_RESIZE: return ((const isn_resize_attrs *)node->attrs)->mode == ISN_RESIZE_NEAREST;
    case ISN_OP_MAX_POOL:
    case ISN_OP_MINIMUM:
    case ISN_OP_MAXIMUM:
    case ISN_OP_SELECT:
    case ISN_OP_REDUCE_MAX:
    case ISN_OP_REDUCE_MIN:
    case ISN_OP_TOP_K:
    case ISN_OP_CONCAT: return true;
    default: return false;
    }
}

static bool clamp_has_a_tie(const isn_node *node) {
    const isn_clamp clamp = isn_node_clamps(node) ? *isn_node_clamp(node) : (isn_clamp)ISN_NO_CLAMP;
    const isn_int_range own = isn_clamp_quantized(clamp, node->outputs[0], node->rounding);
    const isn_int_range theirs = isn_clamp_quantized(clamp, node->outputs[0], ISONN_ROUND_DOUBLE);
    return own.min != theirs.min || own.max != theirs.max;
}

static bool rounds(const isn_node *node) {
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    if (node->op == ISN_OP_QUANTIZE)
        return !isn_tensor_is_quantized(x) || isn_tensor_scale(x, 0) != isn_tensor_scale(y, 0);
    if (!only_picks(node))
        return node->op != ISN_OP_DEQUANTIZE && node->op != ISN_OP_ARG_MAX &&
               node->op != ISN_OP_ARG_MIN;
    return !has_one_encoding(node) || clamp_has_a_tie(node);
}

/* Integers without a scale are rounded only by an average, or at a clamp's limits. */
static bool rounds_plain_integers(const isn_node *node) {
    return node->rounding == ISONN_ROUND_NEAREST_EVEN && node->output_count > 0 &&
           isn_type_is_integer(node->outputs[0]->type) &&
           (node->op == ISN_OP_AVERAGE_POOL || clamp_has_a_tie(node));
}

static void round_as_tflite(isn_lowering *self, isn_node *node, bool changes_bits) {
    if (changes_bits) {
        isn_error_set("rounds %s, but TensorFlow Lite rounds ties away from zero",
                      node->rounding == ISONN_ROUND_SHIFT ? "ties upward" : "ties to even");
        isn_add_finding(self->inexact, node);
    }
    if (node->op != ISN_OP_RESIZE || !only_picks(node))
        node->rounding = self->graph->rounding = ISONN_ROUND_DOUBLE;
}

static bool is_symmetric(const isn_tensor *x) {
    for (size_t i = 0; i < x->quant.count; i++)
        if (x->quant.zero_points[i] != 0)
            return false;
    return true;
}

static isonn_status check_layer(const isn_node *node) {
    const isn_tensor *x = node->inputs[0], *weights = node->inputs[1];
    const bool is_product = node->op == ISN_OP_MATMUL;
    const isonn_type wanted = is_product || x->type == ISONN_UINT8 ? x->type : ISONN_INT8;
    ISN_REQUIRE_SUPPORTED(weights->type == wanted || (weights->type == ISONN_INT4 && !is_product),
                          "no kernel multiplies %s by %s", isn_type_name(x->type),
                          isn_type_name(weights->type));
    ISN_REQUIRE_SUPPORTED(is_product ? weights->quant.count == 1
                                     : wanted == ISONN_UINT8 || is_symmetric(weights),
                          "no kernel takes its weights' %s", is_product ? "scales" : "zero points");
    ISN_REQUIRE_SUPPORTED(node->op == ISN_OP_FULLY_CONNECTED || is_product || x->shape.rank < 5,
                          "convolution in three dimensions has no integer kernel");
    return ISONN_OK;
}

static isonn_status check_kernel(const isn_node *node) {
    const isn_tensor *x = node->inputs[node->op == ISN_OP_SELECT], *y = node->outputs[0];
    if (node->op == ISN_OP_QUANTIZE || node->op == ISN_OP_DEQUANTIZE) {
        ISN_REQUIRE_SUPPORTED(!(isn_type_is_8bit(x->type) && y->type == ISONN_INT16) &&
                                  !(x->type == ISONN_INT16 && y->type == ISONN_UINT8),
                              "no kernel turns %s into %s", isn_type_name(x->type),
                              isn_type_name(y->type));
        return ISONN_OK;
    }
    /* The uint8 DIV overflows on small quotients. */
    ISN_REQUIRE_SUPPORTED(isn_tflite_computes_in(node->op, x->type) && node->op != ISN_OP_DIV,
                          "%s has no exact kernel for %s", node->def->name, isn_type_name(x->type));
    if (!isn_tensor_is_quantized(y))
        return ISONN_OK;
    ISN_REQUIRE_SUPPORTED(x->type == y->type || node->op == ISN_OP_SOFTMAX,
                          "no kernel turns %s into %s", isn_type_name(x->type),
                          isn_type_name(y->type));
    bool suits = x->type != ISONN_INT16 || (is_symmetric(x) && is_symmetric(y));
    if (isn_op_is_layer(node->op) || node->op == ISN_OP_MATMUL)
        ISN_TRY(check_layer(node));
    else if (isn_op_is_curve(node->op))
        suits = curve_suits(node);
    else if (node->op == ISN_OP_SOFTMAX || node->op == ISN_OP_LOG_SOFTMAX)
        suits = isn_softmax_form_of(node) != ISN_SOFTMAX_REAL;
    else if (node->op == ISN_OP_L2_NORM)
        suits = isn_tensor_scale(y, 0) == 1.0F / SIGN_OFFSET;
    else if (node->op == ISN_OP_ADD || node->op == ISN_OP_SUB)
        suits &= isn_add_rescales_of(node).y.exponent <= 0;
    else if (only_picks(node) || node->op == ISN_OP_AVERAGE_POOL)
        suits = has_one_encoding(node) || (node->op == ISN_OP_CONCAT && x->type == ISONN_UINT8);
    ISN_REQUIRE_SUPPORTED(suits, "the kernel does not take its scales and zero points");
    return ISONN_OK;
}

/* Whether a scale takes part in the node's result. */
static bool reads_scales(const isn_node *node) {
    if (node->op == ISN_OP_QUANTIZE)
        return true;
    if (!isn_tensor_is_quantized(node->inputs[node->op == ISN_OP_SELECT]))
        return false;
    return node->op == ISN_OP_CONCAT || (node->op <= ISN_OP_TOP_K && node->op != ISN_OP_CAST &&
                                         node->op != ISN_OP_BITCAST && node->op != ISN_OP_LOOKUP);
}

/* The high or the low bytes of an int16 table, less 128 for the low ones, gathered as int32. */
static isn_tensor *gathered_bytes(const isn_node *node, bool is_high) {
    isn_graph *graph = node->graph;
    const isn_tensor *table = node->inputs[0];
    void *data;
    isn_tensor *bytes = isn_emit_blank_constant(graph, ISONN_INT8, table->shape, &data);
    isn_tensor_set_quant(graph, bytes, table->quant.scales, NULL, 1, 0);
    for (size_t i = 0; data && i < isn_tensor_elements(table); i++) {
        const int32_t value = (int32_t)isn_load_real(ISONN_INT16, table->data, i) - INT16_MIN;
        ((int8_t *)data)[i] = (int8_t)((is_high ? value >> 8 : value & UINT8_MAX) - SIGN_OFFSET);
    }
    bytes = isn_emit(graph, node->op, node->attrs, ISN_TENSORS(bytes, node->inputs[1]), NULL);
    return isn_emit_cast(graph, bytes, ISONN_INT32);
}

/* Floats hold int16 values exactly, but would double the size of a table. */
static isn_tensor *pick_without_int16(isn_node *node) {
    isn_graph *graph = node->graph;
    const isn_tensor *place = node->op == ISN_OP_GATHER ? node->inputs[1] : NULL;
    if (place && place->data && isn_tensor_elements(place) == 1) {
        isn_tensor *x = node->inputs[0];
        const int given = ((const isn_gather_attrs *)node->attrs)->axis;
        const int axis = given < 0 ? given + x->shape.rank : given;
        const int64_t index = isn_load_integer(place->type, place->data, 0);
        const int64_t first = index < 0 ? index + x->shape.dim[axis] : index;
        return isn_reshaped(graph, isn_emit_slice(graph, x, axis, first, first + 1, NULL),
                            node->outputs[0]->shape);
    }
    if (!node->inputs[0]->data)
        return rebuild(node, as_float);
    isn_tensor *high = isn_with_scalar(graph, ISN_OP_MUL, gathered_bytes(node, true), 1 << 8);
    isn_tensor *y = isn_binary(graph, ISN_OP_ADD, high, gathered_bytes(node, false));
    y = isn_with_scalar(graph, ISN_OP_ADD, y, SIGN_OFFSET);
    return isn_emit(graph, ISN_OP_CAST, NULL, &y, 1, isn_emit_tensor_like(graph, node->outputs[0]));
}

/* A move copies stored values whatever its output's scale, but the rules keep their inputs'. */
static void relabel_moved_values(isn_node *node) {
    const isn_op op = node->op;
    if (op < ISN_OP_TRANSPOSE || op > ISN_OP_REVERSE_SEQUENCE || op == ISN_OP_CONCAT ||
        node->output_count > 1)
        return;
    const bool scatters = op == ISN_OP_SCATTER_ND || op == ISN_OP_SCATTER_ELEMENTS;
    const size_t places[] = {0, scatters || op == ISN_OP_PAD ? 2 : op == ISN_OP_UPDATE_SLICE};
    const isn_tensor *y = node->outputs[0];
    for (size_t i = 0; i < ISN_COUNT_OF(places); i++) {
        isn_tensor *x = isn_node_input(node, places[i]);
        if (!x || x->quant.count > 1 || y->quant.count > 1 || isn_tensor_same_encoding(x, y))
            continue;
        x = isn_emit(node->graph, ISN_OP_IDENTITY, NULL, &x, 1,
                     isn_emit_tensor_like(node->graph, y));
        if (node->graph->status == ISONN_OK)
            isn_node_set_input(node, places[i], x);
    }
}

isn_tensor *isn_integers_rule(isn_lowering *self, isn_node *node) {
    relabel_moved_values(node);
    const bool moves = node->op >= ISN_OP_IDENTITY && node->op <= ISN_OP_GATHER_ND;
    if ((moves || reads_scales(node)) && should_be_int8(self, node))
        return rebuild(node, as_int8);
    const isn_tensor *x = node->inputs[0];
    if (x->type == ISONN_INT16 && x->quant.count == 1 && micro_lacks(node) &&
        has_one_encoding(node) &&
        (!x->data || node->op == ISN_OP_GATHER || node->op == ISN_OP_GATHER_ND))
        return pick_without_int16(node);
    if (!reads_scales(node)) {
        if (rounds_plain_integers(node))
            round_as_tflite(self, node, true);
        return NULL;
    }
    if (isn_op_is_curve(node->op) && isn_type_is_8bit(node->inputs[0]->type))
        return lower_byte_curve(node);
    round_as_tflite(self, node, node->rounding != ISONN_ROUND_DOUBLE && rounds(node));
    isn_arithmetic_attrs *sum =
        node->op == ISN_OP_ADD || node->op == ISN_OP_SUB ? node->attrs : NULL;
    if (sum && sum->round_inputs && node->outputs[0]->type != ISONN_INT16) {
        isn_error_set("rounds its inputs first, which TensorFlow Lite does only in int16");
        isn_add_finding(self->inexact, node);
        sum->round_inputs = false;
    }
    if (check_kernel(node) == ISONN_OK)
        return NULL;
    /* The bias may need its scale to be read as a float. */
    isn_tensor *biased = isn_bias_rule(self, node);
    return biased ? biased : isn_through_float(self, node);
}

/* Convolutions must have a bias. It is a list, and the kernels check an integer one's scales. */
isn_tensor *isn_bias_rule(isn_lowering *self, isn_node *node) {
    if (!isn_op_is_layer(node->op))
        return NULL;
    isn_graph *graph = self->graph;
    isn_tensor *x = node->inputs[0], *weights = node->inputs[1], *bias = isn_node_input(node, 2);
    const size_t scale_count = isn_tensor_is_quantized(x) ? weights->quant.count : 0;
    if (bias ? bias->shape.rank == 1 && bias->quant.count == scale_count
             : node->op == ISN_OP_FULLY_CONNECTED)
        return NULL;
    const isn_shape shape = ISN_SHAPE(isn_tensor_dim(node->outputs[0], -1));
    const isonn_type sums = x->type == ISONN_INT16 ? ISONN_INT64 : ISONN_INT32;
    void *zeros;
    if (!bias)
        bias = isn_emit_blank_constant(graph, isn_type_is_float(x->type) ? x->type : sums, shape,
                                       &zeros);
    isn_tensor *list = isn_graph_add_tensor(graph, bias->type);
    if (scale_count > 0)
        isn_tensor_set_quant(graph, list, weights->quant.scales, NULL, scale_count, 0);
    for (size_t i = 0; i < list->quant.count; i++)
        ((float *)list->quant.scales)[i] *= isn_tensor_scale(x, 0);
    isn_emit_reshape(graph, bias, isn_emit_integers(graph, shape.dim, 1), list);
    isn_tensor *inputs[] = {x, weights, list, isn_node_input(node, 3)};
    return isn_again(node, node->attrs, inputs, inputs[3] ? 4 : 3);
}

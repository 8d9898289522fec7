/* Convolutions and matrix products of 8-bit integers. All reach the IR's integer operators: whole
 * if their scales and zero points are constant, and otherwise for the sums. */
#include "formats/onnx/layers.h"
#include "formats/onnx/operators.h"
#include "formats/onnx/quantized.h"

typedef struct factor {
    isn_tensor *values;
    isn_onnx_encoding encoding;
} factor;

typedef struct product {
    isn_onnx_call *call;
    factor a, b;
    isn_tensor *bias; /* int32; may be NULL */
    bool transpose_a, transpose_b;
    int conv_rank; /* 0 for a matrix product; otherwise `a` has its channels last */
    isn_conv_attrs conv;
} product;

static isn_onnx_product matrices(const product *of, isn_tensor *a, isn_tensor *b) {
    return (isn_onnx_product){a, b, of->transpose_a, of->transpose_b};
}

static isn_tensor *multiply(const product *of, isn_tensor *a, isn_tensor *b, isn_tensor *bias,
                            isn_tensor *output) {
    isn_graph *graph = of->call->graph;
    if (of->conv_rank)
        return isn_emit(graph, ISN_OP_CONV, &of->conv, ISN_TENSORS(a, b, bias), output);
    isn_onnx_product operands = matrices(of, a, b);
    operands.bias = bias;
    operands.output = output;
    return isn_onnx_matmul(graph, operands);
}

static isn_tensor *sums_of(const product *of, isn_tensor *a, isn_tensor *b) {
    return multiply(of, a, b, NULL, isn_graph_add_tensor(of->call->graph, ISONN_INT32));
}

/* Ones in place of a factor, with only as many rows or columns as broadcasting needs. */
static isn_tensor *ones_for(const product *of, isn_tensor *x, bool is_first) {
    isn_graph *graph = of->call->graph;
    isn_tensor *shape = isn_onnx_shape(graph, x), *one = ISN_EMIT_INTEGERS(graph, 1);
    if (!of->conv_rank && x->shape.rank != 1) {
        const bool depth_is_last = is_first ? !of->transpose_a : of->transpose_b;
        /* Weights know the depth even where the other factor does not. */
        isn_tensor *b = of->b.values;
        isn_tensor *depth = isn_emit_dim(graph, b, of->transpose_b || b->shape.rank == 1 ? -1 : -2);
        shape = depth_is_last ? ISN_ONNX_JOIN(graph, one, depth) : ISN_ONNX_JOIN(graph, depth, one);
    }
    return isn_onnx_filled(graph, x->type, 1, shape);
}

/* A scale or zero point of `a`, where a list has one for each row. */
static isn_tensor *by_rows(isn_graph *graph, isn_tensor *values, isonn_type type) {
    values = isn_emit_cast(graph, values, type);
    if (values->shape.rank != 1)
        return values;
    return values->shape.dim[0] == 1 ? isn_onnx_scalar(graph, values)
                                     : isn_emit_unsqueeze(graph, values, 1, NULL);
}

/* The factor carrying its zero point if it can. Otherwise *zero is left for the caller to apply. */
static isn_tensor *carrying_zero(isn_onnx_call *call, const factor *x, bool allows_list,
                                 isn_tensor **zero) {
    const isn_onnx_encoding encoding = {NULL, x->encoding.zero, x->encoding.axis};
    const bool is_fixed =
        isn_onnx_is_fixed(&encoding) && (allows_list || isn_onnx_is_per_tensor(&encoding));
    *zero = is_fixed ? NULL : encoding.zero;
    return isn_onnx_encoded(call, x->values, is_fixed ? &encoding : &(isn_onnx_encoding){0});
}

/* sum((a - a_zero) * b) = sum(a * b) - a_zero * sum(b) */
static isn_tensor *sums_less_zero(const product *of, isn_tensor *a, isn_tensor *a_zero,
                                  isn_tensor *b) {
    isn_graph *graph = of->call->graph;
    isn_tensor *sums = sums_of(of, a, b);
    if (!a_zero)
        return sums;
    isn_tensor *ones = isn_onnx_encoded(of->call, ones_for(of, a, true), &(isn_onnx_encoding){0});
    isn_tensor *excess =
        isn_onnx_multiply(graph, sums_of(of, ones, b), by_rows(graph, a_zero, ISONN_INT32));
    return isn_onnx_binary(graph, ISN_OP_SUB, sums, excess);
}

static bool takes_channels(const product *of) {
    const isn_onnx_product operands = matrices(of, of->a.values, of->b.values);
    return of->conv_rank || isn_onnx_has_weights(&operands);
}

/* sum((a - a_zero) * (b - b_zero)) + bias, as int32. */
static isn_tensor *integer_sums(const product *of) {
    isn_graph *graph = of->call->graph;
    isn_tensor *a_zero, *b_zero;
    isn_tensor *a = carrying_zero(of->call, &of->a, false, &a_zero);
    isn_tensor *b = carrying_zero(of->call, &of->b, takes_channels(of), &b_zero);
    isn_tensor *sums = sums_less_zero(of, a, a_zero, b);
    if (b_zero) {
        isn_tensor *ones =
            isn_onnx_encoded(of->call, ones_for(of, b, false), &(isn_onnx_encoding){0});
        isn_tensor *excess = isn_onnx_multiply(graph, sums_less_zero(of, a, a_zero, ones),
                                               isn_emit_cast(graph, b_zero, ISONN_INT32));
        sums = isn_onnx_binary(graph, ISN_OP_SUB, sums, excess);
    }
    return isn_onnx_add(graph, sums, of->bias ? isn_onnx_plain(graph, of->bias) : NULL);
}

static isn_tensor *product_scale(const product *of) {
    isn_graph *graph = of->call->graph;
    return isn_onnx_multiply(graph, by_rows(graph, of->a.encoding.scale, ISONN_FLOAT32),
                             isn_emit_cast(graph, of->b.encoding.scale, ISONN_FLOAT32));
}

static isn_tensor *scaled_sums(const product *of, isn_tensor *scale) {
    isn_graph *graph = of->call->graph;
    return isn_onnx_multiply(graph, isn_emit_cast(graph, integer_sums(of), ISONN_FLOAT32), scale);
}

static bool is_fixed_per_tensor(const isn_onnx_encoding *encoding) {
    return isn_onnx_is_fixed(encoding) && isn_onnx_is_per_tensor(encoding);
}

static isn_tensor *requantized(const product *of, const isn_onnx_encoding *y, float alpha) {
    isn_onnx_call *call = of->call;
    isn_graph *graph = call->graph;
    const isonn_type type = y->zero ? y->zero->type : of->a.values->type;
    const bool fits = takes_channels(of) ? !of->bias || of->bias->shape.rank == 1
                                         : !of->bias && isn_onnx_is_per_tensor(&of->b.encoding);
    if (fits && alpha == 1 && is_fixed_per_tensor(&of->a.encoding) &&
        isn_onnx_is_fixed(&of->b.encoding) && is_fixed_per_tensor(y)) {
        isn_tensor *a = isn_onnx_encoded(call, of->a.values, &of->a.encoding);
        isn_tensor *b = isn_onnx_encoded(call, of->b.values, &of->b.encoding);
        return multiply(of, a, b, of->bias, isn_onnx_encoded_output(call, type, ISONN_UNKNOWN, y));
    }
    isn_tensor *scale =
        isn_onnx_binary(graph, ISN_OP_DIV, isn_onnx_times(graph, product_scale(of), alpha),
                        by_rows(graph, y->scale, ISONN_FLOAT32));
    return isn_onnx_encode_steps(graph, scaled_sums(of, scale),
                                 y->zero ? by_rows(graph, y->zero, ISONN_FLOAT32) : NULL, type);
}

/* Two factors that are each followed by their scale and zero point. */
static product qlinear_factors(isn_onnx_call *call) {
    return (product){call,
                     {call->inputs[0], isn_onnx_encoding_at(call, 1)},
                     {call->inputs[3], isn_onnx_encoding_at(call, 4)}};
}

/* Two factors, and then their zero points. */
static product integer_factors(isn_onnx_call *call) {
    return (product){call,
                     {call->inputs[0], {NULL, call->inputs[2], -1}},
                     {call->inputs[1], {NULL, call->inputs[3], -1}}};
}

/* The variant says that it is QLinearConv. */
static isonn_status import_conv(isn_onnx_call *call) {
    product of = call->variant ? qlinear_factors(call) : integer_factors(call);
    isn_onnx_window window = isn_onnx_read_window(call);
    ISN_TRY(isn_onnx_read_conv(call, &window, of.b.values, &of.conv, &of.conv_rank));
    ISN_REQUIRE_VALID(isn_onnx_is_per_tensor(&of.a.encoding),
                      "the input must have one scale and zero point");
    isn_graph *graph = call->graph;
    if (of.a.values->quant.count > 1)
        of.a.values = isn_onnx_plain(graph, of.a.values);
    of.a.values = isn_onnx_channels_last(graph, of.a.values, of.conv_rank);
    of.b.encoding.axis = 0;
    of.bias = call->inputs[8];
    const isn_onnx_encoding output = isn_onnx_encoding_at(call, 6);
    isn_tensor *y = call->variant ? requantized(&of, &output, 1) : integer_sums(&of);
    return isn_onnx_return(call, isn_onnx_channels_first(graph, y, of.conv_rank));
}

static isonn_status import_matmul_integer(isn_onnx_call *call) {
    const product of = integer_factors(call);
    return isn_onnx_return(call, integer_sums(&of));
}

static isonn_status import_qlinear_matmul(isn_onnx_call *call) {
    const product of = qlinear_factors(call);
    const isn_onnx_encoding output = isn_onnx_encoding_at(call, 6);
    return isn_onnx_return(call, requantized(&of, &output, 1));
}

static isonn_status import_gemm(isn_onnx_call *call) {
    product of = qlinear_factors(call);
    const float alpha = isn_onnx_float(call, "alpha", 1);
    of.transpose_a = isn_onnx_flag(call, "transA", false);
    of.transpose_b = isn_onnx_flag(call, "transB", false);
    of.b.encoding.axis = of.transpose_b ? 0 : 1;
    of.bias = call->inputs[6];
    const isn_onnx_encoding output = isn_onnx_encoding_at(call, 7);
    return isn_onnx_return(
        call, output.scale
                  ? requantized(&of, &output, alpha)
                  : scaled_sums(&of, isn_onnx_times(call->graph, product_scale(&of), alpha)));
}

static isonn_status real_product(const product *of, isn_tensor *bias, isonn_type type) {
    isn_graph *graph = of->call->graph;
    isn_tensor *y = isn_emit_cast(graph, scaled_sums(of, product_scale(of)), type);
    return isn_onnx_return(of->call, isn_onnx_add(graph, y, bias));
}

static isonn_status import_matmul_to_float(isn_onnx_call *call) {
    isn_tensor *const *inputs = call->inputs;
    const product of = {
        call, {inputs[0], {inputs[2], inputs[4], -1}}, {inputs[1], {inputs[3], inputs[5], -1}}};
    return real_product(&of, inputs[6], inputs[2]->type);
}

static isonn_status import_dynamic_matmul(isn_onnx_call *call) {
    product of = {call, .b = {call->inputs[1], isn_onnx_encoding_at(call, 2)}};
    of.a.values = isn_onnx_quantize_by_range(call->graph, call->inputs[0], &of.a.encoding);
    return real_product(&of, call->inputs[4], ISONN_FLOAT32);
}

const isn_onnx_operator isn_onnx_integer_operators[] = {
    {"ConvInteger", import_conv, 2, 4, false},
    {"MatMulInteger", import_matmul_integer, 2, 4},
    {"QLinearConv", import_conv, 8, 9, true, ISN_ONNX_SEES_SCALES},
    {"QLinearMatMul", import_qlinear_matmul, 8, 8, .flags = ISN_ONNX_SEES_SCALES},
    {"com.microsoft.DynamicQuantizeMatMul", import_dynamic_matmul, 3, 5},
    {"com.microsoft.MatMulIntegerToFloat", import_matmul_to_float, 4, 7},
    {"com.microsoft.QGemm", import_gemm, 6, 9, .flags = ISN_ONNX_SEES_SCALES},
    {0}};

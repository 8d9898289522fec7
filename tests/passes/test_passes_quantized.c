/* The passes on quantized graphs. Only sums of products may move, by one step. */
#include "ir/ops/conv.h"
#include "ir/ops/pool.h"
#include "ir/ops/unary.h"
#include "support/passes.h"

static const isn_clamp_attrs relu = {{0, INFINITY}};
static const float channel_scales[] = {0.01F, 0.002F, 0.005F};

static isn_tensor *bytes(isn_graph *graph, isn_shape shape) {
    return with_scale(graph, open_input(graph, ISONN_INT8, shape, 1), 0.02F, 3);
}

static isn_tensor *real(isn_graph *graph, isn_tensor *x) {
    return APPLY(graph, DEQUANTIZE, NULL, x);
}

static isn_tensor *quantize(isn_graph *graph, isn_tensor *x, float scale, int32_t zero_point) {
    return isn_emit(graph, ISN_OP_QUANTIZE, NULL, &x, 1,
                    scaled_output(graph, ISONN_INT8, scale, zero_point));
}

static isn_tensor *scaled_weights(isn_graph *graph, isn_shape shape, int axis) {
    isn_tensor *weights = random_constant(graph, ISONN_INT8, shape);
    isn_tensor_set_quant(graph, weights, channel_scales, (int32_t[]){0, 2, -1}, 3, axis);
    return real(graph, weights);
}

static void assert_nearly_becomes(isn_graph *graph, isn_tensor *y, const char *operators) {
    isn_graph_add_output(graph, y);
    check_passes_without_memory(graph);
    assert_string_equal(check_passes(graph, (pass_check){.slack = 1}), operators);
}

static void a_convolution_is_fused_through_transposes_and_a_clamp(void **state) {
    isn_graph *graph = *state;
    graph->rounding = ISONN_ROUND_NEAREST_EVEN;
    const isn_conv_attrs attrs = {ISN_DEFAULT_WINDOW, 1, ISN_FILTER_OIHW, .clamp = ISN_NO_CLAMP};
    isn_tensor *y = real(graph, bytes(graph, ISN_SHAPE(2, 8, 5, 5)));
    y = isn_emit_transpose(graph, y, ISN_PERMUTATION(0, 2, 3, 1), NULL);
    y = APPLY(graph, CONV, &attrs, y, scaled_weights(graph, ISN_SHAPE(3, 8, 2, 2), 0),
              FLOAT_WEIGHTS(graph, 3));
    y = APPLY(graph, CLAMP, &relu, isn_emit_transpose(graph, y, ISN_PERMUTATION(0, 3, 1, 2), NULL));
    assert_nearly_becomes(graph, quantize(graph, y, 0.05F, -10), "TRANSPOSE CONV TRANSPOSE");
}

static void transposed_weights_keep_their_scales(void **state) {
    isn_graph *graph = *state;
    graph->rounding = ISONN_ROUND_NEAREST_EVEN;
    isn_tensor *weights = scaled_weights(graph, ISN_SHAPE(3, 30), 0);
    weights = isn_emit_transpose(graph, weights, ISN_PERMUTATION(1, 0), NULL);
    isn_tensor *y =
        APPLY(graph, MATMUL, NULL, real(graph, bytes(graph, ISN_SHAPE(4, 30))), weights);
    assert_nearly_becomes(graph, quantize(graph, y, 0.1F, 0), "FULLY_CONNECTED");
}

static void scales_along_the_sum_stay_in_float(void **state) {
    isn_graph *graph = *state;
    graph->rounding = ISONN_ROUND_NEAREST_EVEN;
    isn_tensor *y = real(graph, bytes(graph, ISN_SHAPE(4, 3)));
    y = APPLY(graph, MATMUL, NULL, y, scaled_weights(graph, ISN_SHAPE(3, 30), 0));
    assert_nearly_becomes(graph, quantize(graph, y, 0.1F, 0),
                          "DEQUANTIZE FULLY_CONNECTED QUANTIZE");
}

static void other_operators_are_fused_exactly(void **state) {
    isn_graph *graph = *state;
    graph->rounding = ISONN_ROUND_NEAREST_EVEN;
    const isn_pool_attrs pool = {ISN_DEFAULT_WINDOW, {2, 2, 1}, .clamp = ISN_NO_CLAMP};
    isn_tensor *a = real(graph, bytes(graph, ISN_SHAPE(2, 5, 5, 8)));
    isn_tensor *y = APPLY(graph, ADD, NULL, a, real(graph, bytes(graph, ISN_SHAPE(2, 5, 5, 8))));
    y = real(graph, quantize(graph, APPLY(graph, CLAMP, &relu, y), 0.03F, -128));
    y = real(graph, quantize(graph, isn_emit_concat(graph, ISN_TENSORS(y, a), 3, NULL), 0.04F, 1));
    assert_becomes(graph, quantize(graph, APPLY(graph, MAX_POOL, &pool, y), 0.04F, 1),
                   "ADD CONCAT MAX_POOL");
}

static void tensorflow_lites_float_islands_stay(void **state) {
    isn_graph *graph = *state;
    isn_tensor *a = real(graph, bytes(graph, ISN_SHAPE(50)));
    isn_tensor *y = APPLY(graph, ADD, NULL, a, real(graph, bytes(graph, ISN_SHAPE(50))));
    assert_becomes(graph, quantize(graph, y, 0.03F, 0), "DEQUANTIZE DEQUANTIZE ADD QUANTIZE");
}

static void tables_are_gathered_before_they_are_scaled(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = FLOAT_INPUT(graph, 2, 5), *ids = isn_graph_add_tensor(graph, ISONN_INT32);
    isn_emit(graph, ISN_OP_CAST, NULL, ISN_TENSORS(APPLY(graph, MUL, NULL, x, SCALAR(graph, 2.9))),
             ids);
    isn_tensor *whole =
        with_scale(graph, random_constant(graph, ISONN_INT8, ISN_SHAPE(3, 40)), 0.5F, 1);
    isn_graph_add_output(graph, isn_emit_gather(graph, real(graph, whole), ids, 0, NULL));
    isn_graph_add_output(
        graph, isn_emit_gather(graph, scaled_weights(graph, ISN_SHAPE(3, 40), 0), ids, 0, NULL));
    assert_becomes(
        graph, isn_emit_gather(graph, scaled_weights(graph, ISN_SHAPE(3, 40), 0), ids, 1, NULL),
        "MUL CAST GATHER DEQUANTIZE GATHER CAST GATHER GATHER SUB MUL GATHER CAST SUB MUL");
}

static void arithmetic_on_one_byte_is_one_table(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = bytes(graph, ISN_SHAPE(3, 400));
    isn_tensor *gate = isn_emit(graph, ISN_OP_LOGISTIC, NULL, &x, 1,
                                scaled_output(graph, ISONN_INT8, 1.0F / 256, -128));
    isn_tensor *y = real(graph, APPLY(graph, MUL, NULL, x, gate));
    y = APPLY(graph, COS, NULL, APPLY(graph, MUL, NULL, y, SCALAR(graph, 3)));
    assert_becomes(graph, quantize(graph, y, 0.01F, 0), "LOOKUP");
}

static void a_clamp_that_rescales_stays(void **state) {
    isn_graph *graph = *state;
    isn_tensor *a = bytes(graph, ISN_SHAPE(99)), *b = bytes(graph, ISN_SHAPE(99));
    isn_tensor *y = APPLY(graph, CLAMP, &relu, APPLY(graph, ADD, NULL, a, b));
    y = APPLY(graph, SUB, NULL, y, b);
    y = isn_emit(graph, ISN_OP_CLAMP, &relu, &y, 1, scaled_output(graph, ISONN_INT8, 0.01F, -128));
    assert_becomes(graph, y, "ADD SUB CLAMP");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(a_convolution_is_fused_through_transposes_and_a_clamp),
        graph_test(transposed_weights_keep_their_scales),
        graph_test(scales_along_the_sum_stay_in_float),
        graph_test(other_operators_are_fused_exactly),
        graph_test(tensorflow_lites_float_islands_stay),
        graph_test(tables_are_gathered_before_they_are_scaled),
        graph_test(arithmetic_on_one_byte_is_one_table),
        graph_test(a_clamp_that_rescales_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

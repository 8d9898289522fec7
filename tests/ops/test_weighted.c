#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "support/constants.h"

#define CONV_ATTRS(...)                                                                            \
    { .window = ISN_DEFAULT_WINDOW, .clamp = ISN_NO_CLAMP, __VA_ARGS__ }

static isn_tensor *floats(isn_graph *graph, isn_shape shape, const double *values, size_t count) {
    return constant_of(graph, ISONN_FLOAT32, shape, values, count);
}

static isn_tensor *unit_scale(isn_graph *graph, isonn_type type, isn_shape shape,
                              const double *values, size_t count) {
    return with_scale(graph, constant_of(graph, type, shape, values, count), 1, 0);
}

static void eight_bits_may_widen_to_sixteen(void **state) {
    isn_graph *graph = *state;
    static const isn_op ops[] = {ISN_OP_FULLY_CONNECTED, ISN_OP_MATMUL, ISN_OP_CONV};
    const isn_shape x_shapes[] = {ISN_SHAPE(1, 2), ISN_SHAPE(1, 2), ISN_SHAPE(1, 1, 2)};
    const isn_shape weight_shapes[] = {ISN_SHAPE(1, 2), ISN_SHAPE(2, 1), ISN_SHAPE(1, 1, 2)};
    for (size_t i = 0; i < ISN_COUNT_OF(ops); i++) {
        isn_tensor *x = unit_scale(graph, ISONN_INT8, x_shapes[i], NUMBERS(-5, 7));
        isn_tensor *weights = unit_scale(graph, ISONN_INT8, weight_shapes[i], NUMBERS(2, -3));
        assert_holds(isn_emit(graph, ops[i], NULL, ISN_TENSORS(x, weights),
                              scaled_output(graph, ISONN_INT16, 1, 0)),
                     -31);
    }
}

static void each_channel_has_its_own_scale_and_zero_point(void **state) {
    isn_graph *graph = *state;
    for (int transposed = 0; transposed < 2; transposed++) {
        isn_tensor *x = unit_scale(graph, ISONN_UINT8, ISN_SHAPE(1, 2), NUMBERS(2, 6));
        isn_tensor *weights = constant_of(graph, ISONN_INT8, ISN_SHAPE(2, 2), NUMBERS(4));
        isn_tensor_set_quant(graph, weights, (float[]){1, 0.25F}, (int32_t[]){0, 1}, 2, transposed);
        const isn_fully_connected_attrs attrs = {.weights_transposed = transposed,
                                                 .clamp = ISN_NO_CLAMP};
        assert_holds(isn_emit(graph, ISN_OP_FULLY_CONNECTED, &attrs, ISN_TENSORS(x, weights), NULL),
                     32, 6);
        assert_holds(isn_emit(graph, ISN_OP_FULLY_CONNECTED, &attrs, ISN_TENSORS(x, weights),
                              isn_graph_add_tensor(graph, ISONN_INT32)),
                     32, 24);
        x = floats(graph, ISN_SHAPE(1, 2), NUMBERS(2, 6));
        assert_holds(isn_emit(graph, ISN_OP_FULLY_CONNECTED, &attrs, ISN_TENSORS(x, weights), NULL),
                     32, 6);
    }
}

static void ties_follow_the_nodes_rounding(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = unit_scale(graph, ISONN_INT8, ISN_SHAPE(3, 1), NUMBERS(10, -10, 14));
    isn_tensor *one = unit_scale(graph, ISONN_INT8, ISN_SHAPE(1, 1), NUMBERS(1));
    isn_tensor *y[3];
    for (graph->rounding = 0; graph->rounding <= ISONN_ROUND_SHIFT; graph->rounding++)
        y[graph->rounding] = isn_emit(graph, ISN_OP_MATMUL, NULL, ISN_TENSORS(x, one),
                                      scaled_output(graph, ISONN_INT8, 4, 0));
    assert_holds(y[ISONN_ROUND_DOUBLE], 3, -3, 4);
    assert_holds(y[ISONN_ROUND_NEAREST_EVEN], 2, -2, 4);
    assert_holds(y[ISONN_ROUND_SHIFT], 3, -2, 4);
}

static void an_even_kernel_is_padded_at_the_end(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = with_scale(
        graph, constant_of(graph, ISONN_INT8, ISN_SHAPE(1, 3, 1), NUMBERS(6, 7, 8)), 1, 5);
    isn_tensor *filter = unit_scale(graph, ISONN_INT8, ISN_SHAPE(1, 2, 1), NUMBERS(1, 10));
    isn_conv_attrs attrs = CONV_ATTRS();
    attrs.window.padding = ISN_PADDING_SAME;
    assert_holds(isn_emit(graph, ISN_OP_CONV, &attrs, ISN_TENSORS(x, filter), NULL), 26, 37, 8);
    attrs.window.padding = ISN_PADDING_SAME_LOWER;
    assert_holds(isn_emit(graph, ISN_OP_CONV, &attrs, ISN_TENSORS(x, filter), NULL), 15, 26, 37);
}

static void every_filter_layout_gives_the_same(void **state) {
    isn_graph *graph = *state;
    /* Weight (o, tap, i) is 1 + 4 o + 2 tap + i. */
    static const double layouts[][8] = {[ISN_FILTER_OHWI] = {1, 2, 3, 4, 5, 6, 7, 8},
                                        [ISN_FILTER_IHWO] = {1, 5, 3, 7, 2, 6, 4, 8},
                                        [ISN_FILTER_OIHW] = {1, 3, 2, 4, 5, 7, 6, 8},
                                        [ISN_FILTER_HWIO] = {1, 5, 2, 6, 3, 7, 4, 8}};
    isn_tensor *x = floats(graph, ISN_SHAPE(1, 2, 2), NUMBERS(1000, 100, 10, 1));
    isn_tensor *grouped =
        floats(graph, ISN_SHAPE(1, 2, 4), NUMBERS(1000, 100, 1, 10, 10, 1, 100, 1000));
    isn_tensor *point = floats(graph, ISN_SHAPE(1, 1, 2), NUMBERS(10, 1));
    for (int layout = 0; layout < 4; layout++) {
        isn_tensor *filter = floats(graph, ISN_SHAPE(2, 2, 2), layouts[layout], 8);
        isn_transpose_conv_attrs attrs = {CONV_ATTRS(.filter_layout = layout)};
        assert_holds(isn_emit(graph, ISN_OP_CONV, &attrs, ISN_TENSORS(x, filter), NULL), 1234,
                     5678);
        assert_holds(isn_emit(graph, ISN_OP_CONV, &attrs, ISN_TENSORS(grouped, filter), NULL), 1234,
                     8765);
        assert_holds(
            isn_emit(graph, ISN_OP_TRANSPOSE_CONV, &attrs, ISN_TENSORS(point, filter), NULL), 15,
            26, 37, 48);
        attrs.conv.groups = 2;
        assert_holds(
            isn_emit(graph, ISN_OP_TRANSPOSE_CONV, &attrs, ISN_TENSORS(point, filter), NULL), 10,
            20, 5, 6, 30, 40, 7, 8);
    }
}

static void a_transposed_convolution_is_cut_or_extended(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = floats(graph, ISN_SHAPE(1, 2, 1), NUMBERS(1, 10));
    isn_tensor *filter = floats(graph, ISN_SHAPE(1, 3, 1), NUMBERS(1, 2, 3));
    isn_transpose_conv_attrs attrs = {CONV_ATTRS(), .output_padding = {1}};
    attrs.conv.window.stride[0] = 2;
    assert_holds(isn_emit(graph, ISN_OP_TRANSPOSE_CONV, &attrs, ISN_TENSORS(x, filter), NULL), 1, 2,
                 13, 20, 30, 0);
    attrs.output_padding[0] = 0;
    attrs.conv.window.padding = ISN_PADDING_SAME;
    assert_holds(isn_emit(graph, ISN_OP_TRANSPOSE_CONV, &attrs, ISN_TENSORS(x, filter), NULL), 1, 2,
                 13, 20);
    attrs.conv.window.padding = ISN_PADDING_SAME_LOWER;
    attrs.size_sets_padding = true;
    isn_tensor *size = ISN_EMIT_INTEGERS(graph, 2);
    assert_holds(
        isn_emit(graph, ISN_OP_TRANSPOSE_CONV, &attrs, ISN_TENSORS(x, filter, NULL, size), NULL),
        13, 20);
}

static void wide_integers_multiply_exactly_and_no_depth_gives_the_bias(void **state) {
    isn_graph *graph = *state;
    isn_tensor *a = constant_of(graph, ISONN_INT64, ISN_SHAPE(1, 2), NUMBERS(0x1p40 + 1, -0x1p40));
    isn_tensor *b = constant_of(graph, ISONN_INT64, ISN_SHAPE(2, 1), NUMBERS(0x1p20 + 1));
    assert_holds(isn_emit(graph, ISN_OP_MATMUL, NULL, ISN_TENSORS(a, b), NULL), 0x1p20 + 1);
    isn_tensor *empty = floats(graph, ISN_SHAPE(2, 0), NUMBERS(0));
    isn_tensor *bias = LIST(graph, ISONN_FLOAT32, 3, 4);
    assert_holds(
        isn_emit(graph, ISN_OP_FULLY_CONNECTED, NULL, ISN_TENSORS(empty, empty, bias), NULL), 3, 4,
        3, 4);
}

static void mismatches_are_explained(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = floats(graph, ISN_SHAPE(1, 2, 24), NUMBERS(0));
    isn_emit(graph, ISN_OP_CONV, NULL,
             ISN_TENSORS(x, floats(graph, ISN_SHAPE(1, 1, 16), NUMBERS(0))), NULL);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL,
                 "filter has 16 input channels, its input has 24");
    isn_emit(graph, ISN_OP_CONV, NULL,
             ISN_TENSORS(x, floats(graph, ISN_SHAPE(1, 5, 24), NUMBERS(0))), NULL);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "the window spans 5 positions");
    isn_emit(graph, ISN_OP_CONV, NULL, ISN_TENSORS(x, x, x), NULL);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "bias has 48 values for 1 output");
    isn_tensor *bytes = constant_of(graph, ISONN_INT8, ISN_SHAPE(2, 2), NUMBERS(0));
    isn_emit(graph, ISN_OP_MATMUL, NULL, ISN_TENSORS(bytes, bytes), NULL);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "need scales");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(eight_bits_may_widen_to_sixteen),
        graph_test(each_channel_has_its_own_scale_and_zero_point),
        graph_test(ties_follow_the_nodes_rounding),
        graph_test(an_even_kernel_is_padded_at_the_end),
        graph_test(every_filter_layout_gives_the_same),
        graph_test(a_transposed_convolution_is_cut_or_extended),
        graph_test(wide_integers_multiply_exactly_and_no_depth_gives_the_bias),
        graph_test(mismatches_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

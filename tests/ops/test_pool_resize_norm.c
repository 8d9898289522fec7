#include "ir/ops/normalize.h"
#include "ir/ops/pool.h"
#include "ir/ops/resize.h"
#include "support/constants.h"

static isn_pool_attrs pool_of(int32_t kernel, int32_t stride, int32_t before, int32_t after) {
    isn_pool_attrs attrs;
    isn_op_default_attrs(ISN_OP_MAX_POOL, &attrs);
    attrs.kernel[0] = kernel;
    attrs.window.stride[0] = stride;
    attrs.window.pad_before[0] = before;
    attrs.window.pad_after[0] = after;
    return attrs;
}

static void ceil_mode_makes_no_window_of_padding_alone(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = constant_of(graph, ISONN_FLOAT32, ISN_SHAPE(1, 3, 1), NUMBERS(-6, -2, -4));
    isn_pool_attrs attrs = pool_of(2, 2, 1, 1);
    attrs.ceil_mode = true;
    assert_holds(isn_emit(graph, ISN_OP_MAX_POOL, &attrs, &x, 1, NULL), -6, -2);
    attrs.count_padding = true;
    assert_holds(isn_emit(graph, ISN_OP_AVERAGE_POOL, &attrs, &x, 1, NULL), -3, -3);
    /* What a last window overhangs is not padding, and is never counted. */
    attrs.window.pad_before[0] = attrs.window.pad_after[0] = 0;
    assert_holds(isn_emit(graph, ISN_OP_MAX_POOL, &attrs, &x, 1, NULL), -2, -4);
    assert_holds(isn_emit(graph, ISN_OP_AVERAGE_POOL, &attrs, &x, 1, NULL), -4, -4);
}

static void integer_averages_round_as_the_node_asks(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = with_scale(
        graph, constant_of(graph, ISONN_INT8, ISN_SHAPE(1, 4, 1), NUMBERS(3, 4, -1, -2)), 1, 1);
    const isn_pool_attrs attrs = pool_of(2, 2, 0, 0);
    assert_holds(isn_emit(graph, ISN_OP_AVERAGE_POOL, &attrs, &x, 1, NULL), 4, -2);
    graph->rounding = ISONN_ROUND_NEAREST_EVEN;
    assert_holds(isn_emit(graph, ISN_OP_AVERAGE_POOL, &attrs, &x, 1, NULL), 3, -1);
}

static void indices_count_in_the_order_asked_for(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = constant_of(graph, ISONN_FLOAT32, ISN_SHAPE(1, 2, 3, 2),
                                NUMBERS(0, 0, 0, 0, 9, 0, 0, 9, 0, 0, 0, 0));
    static const double expected[][2] = {[ISN_POOL_INDEX_ROW_MAJOR] = {2, 9},
                                         [ISN_POOL_INDEX_COLUMN_MAJOR] = {4, 7},
                                         [ISN_POOL_INDEX_WINDOW] = {2, 3}};
    isn_pool_attrs attrs = pool_of(2, 1, 0, 0);
    attrs.kernel[1] = 3;
    for (attrs.index = 0; attrs.index <= ISN_POOL_INDEX_WINDOW; attrs.index++) {
        isn_tensor *y = isn_graph_add_tensor(graph, ISONN_TYPE_NONE);
        isn_tensor *indices = isn_graph_add_tensor(graph, ISONN_TYPE_NONE);
        isn_graph_add_node(graph, ISN_OP_MAX_POOL, &attrs, &x, 1, ISN_TENSORS(y, indices));
        assert_holds(indices, expected[attrs.index][0], expected[attrs.index][1]);
    }
}

static isn_tensor *resize(isn_graph *graph, isn_resize_attrs attrs, isn_tensor *x, int64_t size) {
    attrs.axis_count = 1;
    attrs.axes[0] = x->shape.rank / 2;
    return isn_emit(graph, ISN_OP_RESIZE, &attrs, ISN_TENSORS(x, ISN_EMIT_INTEGERS(graph, size)),
                    NULL);
}

static void nearest_follows_its_coordinates_in_every_type(void **state) {
    isn_graph *graph = *state;
    static const isonn_type types[] = {ISONN_FLOAT32, ISONN_INT8, ISONN_UINT8, ISONN_INT16,
                                       ISONN_INT64};
    for (size_t i = 0; i < ISN_COUNT_OF(types); i++) {
        isn_tensor *x =
            constant_of(graph, types[i], ISN_SHAPE(1, 1, 4, 1), NUMBERS(10, 20, 30, 40));
        isn_resize_attrs attrs = {.coordinates = ISN_COORDINATES_PIXEL_CENTER,
                                  .nearest = ISN_NEAREST_FLOOR};
        assert_holds(resize(graph, attrs, x, 2), 20, 40);
        attrs.coordinates = ISN_COORDINATES_ASYMMETRIC;
        assert_holds(resize(graph, attrs, x, 2), 10, 30);
        attrs = (isn_resize_attrs){.coordinates = ISN_COORDINATES_ALIGN_CORNERS};
        assert_holds(resize(graph, attrs, x, 3), 10, 20, 40);
        attrs.nearest = ISN_NEAREST_ROUND_UP;
        assert_holds(resize(graph, attrs, x, 3), 10, 30, 40);
    }
}

static void filters_weigh_their_taps(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = LIST(graph, ISONN_FLOAT32, 0, 32, 0, 64);
    isn_resize_attrs attrs = {.mode = ISN_RESIZE_LINEAR, .cubic_a = -0.75F};
    assert_holds(resize(graph, attrs, x, 2), 16, 32);
    attrs.antialias = true; /* (1, 3, 3, 1) / 8 */
    assert_holds(resize(graph, attrs, x, 2), 12, 36);
    attrs.exclude_outside = true;
    assert_holds_near(resize(graph, attrs, x, 2), 1e-5, 96.0 / 7, 32);
    attrs =
        (isn_resize_attrs){.mode = ISN_RESIZE_CUBIC, .cubic_a = -0.75F}; /* (-3, 19, 19, -3) / 32 */
    assert_holds(resize(graph, attrs, x, 2), 19, 29);

    attrs = (isn_resize_attrs){
        .mode = ISN_RESIZE_LINEAR, .coordinates = ISN_COORDINATES_CROP, .fill = -1};
    isn_tensor *region = LIST(graph, ISONN_FLOAT32, 0.5, 1.5);
    assert_holds(isn_emit(graph, ISN_OP_RESIZE, &attrs,
                          ISN_TENSORS(x, ISN_EMIT_INTEGERS(graph, 3), NULL, region), NULL),
                 16, 64, -1);
}

/* Coordinates in steps of 2^-10 run past the last input here, and TensorFlow Lite reads there. */
static void a_great_enlargement_stays_inside_its_input(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = constant_of(graph, ISONN_INT8, ISN_SHAPE(1, 1, 3, 1), NUMBERS(0, 10, 20));
    const isn_resize_attrs attrs = {ISN_RESIZE_LINEAR, ISN_COORDINATES_ASYMMETRIC};
    isn_tensor *y = resize(graph, attrs, x, 2000);
    assert_ok(evaluate_graph(graph));
    assert_int_equal(((const int8_t *)y->data)[1999], 20);
}

static void norms_use_their_axes_and_groups(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = constant_of(graph, ISONN_FLOAT16, ISN_SHAPE(1, 2, 2), NUMBERS(1, 7, 7, 1));
    isn_tensor *scale = LIST(graph, ISONN_FLOAT16, 1, 10);
    isn_tensor *outputs[3];
    for (size_t i = 0; i < ISN_COUNT_OF(outputs); i++)
        outputs[i] = isn_graph_add_tensor(graph, ISONN_TYPE_NONE);
    const isn_norm_attrs attrs = {.axis = 1};
    isn_graph_add_node(graph, ISN_OP_LAYER_NORM, &attrs, ISN_TENSORS(x, scale, scale), outputs, 3);
    assert_holds(outputs[0], 0, 20, 2, 0);
    assert_holds(outputs[1], 4);
    assert_holds_near(outputs[2], 1e-6, 1.0 / 3);
    assert_holds_near(isn_emit(graph, ISN_OP_RMS_NORM, &attrs, &x, 1, NULL), 1e-3, 0.2, 1.4, 1.4,
                      0.2);

    x = constant_of(graph, ISONN_FLOAT32, ISN_SHAPE(1, 1, 4), NUMBERS(1, 3, 50, 30));
    assert_holds(isn_emit(graph, ISN_OP_INSTANCE_NORM, &(isn_instance_norm_attrs){.groups = 2},
                          ISN_TENSORS(x, scale), NULL),
                 -1, 1, 10, -10);
}

static void softmax_takes_any_axis_mask_and_scale(void **state) {
    isn_graph *graph = *state;
    const isn_softmax_attrs attrs = {0, 1};
    isn_tensor *x =
        constant_of(graph, ISONN_FLOAT32, ISN_SHAPE(2, 2), NUMBERS(1e30, -INFINITY, 1e30, 0));
    assert_holds(isn_emit(graph, ISN_OP_SOFTMAX, &attrs, &x, 1, NULL), 0.5, 0, 0.5, 1);
    x = with_scale(graph, constant_of(graph, ISONN_INT8, ISN_SHAPE(2, 2), NUMBERS(3, -100, 3, 100)),
                   1, 0);
    assert_holds(isn_emit(graph, ISN_OP_SOFTMAX, &attrs, &x, 1,
                          scaled_output(graph, ISONN_INT8, 0x1p-8F, -128)),
                 0, -128, 0, 127);
    assert_holds(
        isn_emit(graph, ISN_OP_SOFTMAX, &attrs, &x, 1, scaled_output(graph, ISONN_INT8, 0.01F, 0)),
        50, 0, 50, 100);
    /* This sum of exponentials passes Q12.19. */
    x = with_scale(graph, constant_of(graph, ISONN_INT8, ISN_SHAPE(8192), NUMBERS(1)), 1, 0);
    isn_tensor *y = isn_emit(graph, ISN_OP_SOFTMAX, NULL, &x, 1,
                             scaled_output(graph, ISONN_INT16, 0x1p-16F, INT16_MIN));
    assert_ok(evaluate_graph(graph));
    assert_int_equal(((const int16_t *)y->data)[0] - INT16_MIN, 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(ceil_mode_makes_no_window_of_padding_alone),
        graph_test(integer_averages_round_as_the_node_asks),
        graph_test(indices_count_in_the_order_asked_for),
        graph_test(nearest_follows_its_coordinates_in_every_type),
        graph_test(filters_weigh_their_taps),
        graph_test(a_great_enlargement_stays_inside_its_input),
        graph_test(norms_use_their_axes_and_groups),
        graph_test(softmax_takes_any_axis_mask_and_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

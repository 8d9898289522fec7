/* Fourier transforms, attention, suppression and sampling, against values worked out by hand. */
#include "ir/ops/attention.h"
#include "ir/ops/detection.h"
#include "ir/ops/sample.h"
#include "ir/ops/signal.h"
#include "support/passes.h"

#define FLOATS(shape, ...) constant_of(graph, ISONN_FLOAT32, shape, NUMBERS(__VA_ARGS__))
#define CLOSE 1e-5

static double element(const isn_tensor *tensor, int64_t index) {
    return isn_load_real(tensor->type, tensor->data, (size_t)index);
}

static void transforms_equal_their_sums_and_invert(void **state) {
    isn_graph *graph = *state;
    for (int64_t length = 1; length <= 33; length++) {
        isn_tensor *x = random_constant(graph, ISONN_FLOAT64, ISN_SHAPE(length, 1));
        isn_tensor *y = APPLY(graph, DFT, (&(isn_dft_attrs){-2, .one_sided = true}), x);
        isn_tensor *back = APPLY(graph, DFT, (&(isn_dft_attrs){0, true, true}), y,
                                 ISN_EMIT_INTEGERS(graph, length));
        assert_ok(evaluate_graph(graph));
        for (int64_t k = 0; k <= length / 2; k++) {
            double real = 0, imaginary = 0;
            for (int64_t j = 0; j < length; j++) {
                const double angle = -2 * acos(-1) * (double)(j * k) / (double)length;
                real += element(x, j) * cos(angle);
                imaginary += element(x, j) * sin(angle);
            }
            assert_true(hypot(element(y, 2 * k) - real, element(y, 2 * k + 1) - imaginary) < 1e-11);
        }
        for (int64_t j = 0; j < length; j++)
            assert_true(fabs(element(back, j) - element(x, j)) < 1e-12);
    }
}

static void attention_masks_and_shares_heads(void **state) {
    isn_graph *graph = *state;
    isn_tensor *q = FLOATS(ISN_SHAPE(1, 2, 2, 1), 0, 0, 1, 1);
    isn_tensor *k = FLOATS(ISN_SHAPE(1, 1, 2, 1), 0, log(3)), *v = FLOATS(k->shape, 4, 8);
    assert_holds_near(APPLY(graph, ATTENTION, NULL, q, k, v), CLOSE, 6, 6, 7, 7);
    assert_holds_near(APPLY(graph, ATTENTION, (&(isn_attention_attrs){2, true}), q, k, v), CLOSE, 4,
                      6, 4, 7.6);
    isn_tensor *mask = constant_of(graph, ISONN_BOOL, ISN_SHAPE(2, 2), NUMBERS(0, 0, 0, 1));
    assert_holds(APPLY(graph, ATTENTION, NULL, q, k, v, mask), 0, 8, 0, 8);
    APPLY(graph, ATTENTION, NULL, q, k, v, FLOATS(ISN_SHAPE(3), 0));
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "does not broadcast to [1, 2, 2, 2]");
}

static void suppression_takes_the_earlier_of_equals(void **state) {
    isn_graph *graph = *state;
    isn_tensor *boxes = FLOATS(ISN_SHAPE(1, 3, 4), 0, 0, 1, 2, 1, 1, 0, 0, 5, 5, 6, 6), *y[2][3];
    isn_tensor *scores = FLOATS(ISN_SHAPE(1, 1, 3), 1, 1, NAN),
               *limit = ISN_EMIT_INTEGERS(graph, INT64_MAX);
    for (int inclusive = 0; inclusive < 2; inclusive++) {
        for (int i = 0; i < 3; i++)
            y[inclusive][i] = isn_graph_add_tensor(graph, ISONN_TYPE_NONE);
        isn_graph_add_node(graph, ISN_OP_NON_MAX_SUPPRESSION,
                           &(isn_suppression_attrs){.threshold_inclusive = inclusive},
                           ISN_TENSORS(boxes, scores, limit, SCALAR(graph, 0.5)), y[inclusive], 3);
    }
    assert_holds(y[0][0], 0, 0, 0, 0, 0, 1, 0, 0, 0);
    assert_holds(y[0][2], 2);
    assert_holds(y[1][1], 1, 0, 0);
    assert_holds(y[1][2], 1);
}

static void grids_reach_outside_safely(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = FLOATS(ISN_SHAPE(1, 3, 1), 10, 20, 40);
    isn_tensor *grid = FLOATS(ISN_SHAPE(1, 4, 1), 0.5, 1.5, -3, -INFINITY);
    isn_grid_sample_attrs attrs = {.align_corners = true};
    assert_holds(APPLY(graph, GRID_SAMPLE, &attrs, x, grid), 30, 20, 0, 0);
    attrs.outside = ISN_OUTSIDE_BORDER;
    assert_holds(APPLY(graph, GRID_SAMPLE, &attrs, x, grid), 30, 40, 10, 10);
    attrs.outside = ISN_OUTSIDE_REFLECTION;
    assert_holds(APPLY(graph, GRID_SAMPLE, &attrs, x, grid), 30, 30, 40, 10);
}

static void regions_average_their_bins(void **state) {
    isn_graph *graph = *state;
    const isn_roi_align_attrs attrs = {1, 2, .half_pixel = true, .spatial_scale = 1};
    isn_tensor *x = FLOATS(ISN_SHAPE(1, 2, 4, 1), 1, 2, 3, 4, 5, 6, 7, 8);
    isn_tensor *whole = FLOATS(ISN_SHAPE(1, 4), 0, 0, 4, 2), *first = ISN_EMIT_INTEGERS(graph, 0);
    assert_holds(APPLY(graph, ROI_ALIGN, &attrs, x, whole, first), 3.5, 5.5);
    APPLY(graph, ROI_ALIGN, &attrs, x, whole, ISN_EMIT_INTEGERS(graph, 1));
    assert_fails(evaluate_graph(graph), ISONN_ERROR_DATA, "entry 1 of a batch of 1");
    APPLY(graph, ROI_ALIGN, &attrs, x, FLOATS(whole->shape, 0, 0, 1e9, 1), first);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_DATA, "too far");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(transforms_equal_their_sums_and_invert),
        graph_test(attention_masks_and_shares_heads),
        graph_test(suppression_takes_the_earlier_of_equals),
        graph_test(grids_reach_outside_safely),
        graph_test(regions_average_their_bins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

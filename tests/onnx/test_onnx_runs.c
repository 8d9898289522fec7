/* What ONNX models compute, where arithmetic gives the answer. */
#include "runtime/model.h"
#include "support/building.h"
#include "support/onnx_file.h"
#include "support/test.h"

#include <math.h>

static const char *const backends[] = {"reference", "cpu"};

/* The model borrows a buffer, which the next call reuses. It starts `offset` bytes into that. */
static isonn_model *load(const onnx_message *graph, size_t offset) {
    static _Alignas(16) unsigned char buffer[ONNX_MESSAGE_CAPACITY + 16];
    const onnx_message file = onnx_model(graph, 21);
    memcpy(buffer + offset, file.bytes, file.size);
    isonn_model *model;
    assert_ok(isonn_model_load_memory(buffer + offset, file.size, NULL, &model));
    return model;
}

static isonn_execution *execute(isonn_model *model, const char *backend) {
    const isonn_program_options options = {sizeof options, .backend = backend, .threads = 1};
    isonn_program *program;
    assert_ok(isonn_program_create(model, &options, &program));
    isonn_model_release(model);
    return open_execution(program);
}

static void run_on(isonn_execution *execution, const float *x, size_t count) {
    assert_ok(isonn_write_input(execution, 0, x, count * sizeof *x));
    assert_ok(isonn_run(execution));
}

/* Rounding up would give a third window, at position 4 or 6, which holds only padding. */
static void ceil_mode_makes_no_window_of_padding_alone(void **state) {
    (void)state;
    onnx_message graph = {0};
    onnx_add_input(&graph, "x", "1 1 4");
    onnx_add_node(&graph, "MaxPool", "x", "a",
                  "kernel_shape=[2] strides=[2] pads=[0,1] ceil_mode=1");
    onnx_add_node(&graph, "MaxPool", "x", "b",
                  "kernel_shape=[3] strides=[3] pads=[0,2] ceil_mode=1");
    onnx_add_node(&graph, "MaxPool", "x", "c", "kernel_shape=[3] strides=[2] ceil_mode=1");
    onnx_add_node(&graph, "AveragePool", "x", "d",
                  "kernel_shape=[2] strides=[2] pads=[0,1] ceil_mode=1");
    onnx_add_node(&graph, "Concat", "a b c d", "y", "axis=2");
    onnx_add_output(&graph, "y");
    for (size_t i = 0; i < ISN_COUNT_OF(backends); i++) {
        isonn_execution *execution = execute(load(&graph, 0), backends[i]);
        run_on(execution, (const float[]){-1, -2, -3, -4}, 4);
        const float y[] = {-1, -3, -1, -4, -1, -3, -1.5F, -3.5F};
        check_output(execution, 0, y, sizeof y, __FILE__, __LINE__);
        isonn_execution_release(execution);
    }
}

static void symbolic_lengths_change_between_runs(void **state) {
    (void)state;
    onnx_message graph = {0};
    onnx_add_input(&graph, "x", "length");
    onnx_add_node(&graph, "Size", "x", "size", "");
    onnx_add_node(&graph, "CastLike", "size x", "real", "");
    onnx_add_node(&graph, "Mul", "x real", "y", "");
    onnx_add_output(&graph, "y");
    isonn_execution *execution = execute(load(&graph, 0), "cpu");
    static const int64_t lengths[] = {2, 3, 0, 2};
    for (size_t i = 0; i < ISN_COUNT_OF(lengths); i++) {
        const float length = (float)lengths[i], y[] = {length, 2 * length, 3 * length};
        assert_ok(isonn_set_input_shape(execution, 0, 1, &lengths[i]));
        run_on(execution, (const float[]){1, 2, 3}, (size_t)lengths[i]);
        check_output(execution, 0, y, (size_t)lengths[i] * sizeof *y, __FILE__, __LINE__);
    }
    isonn_execution_release(execution);
}

static void weights_stay_in_place_at_any_alignment(void **state) {
    (void)state;
    enum {
        SIDE = 36
    };
    float weights[SIDE * SIDE], x[SIDE] = {[1] = 1, [2] = 1}, y[SIDE];
    for (size_t i = 0; i < ISN_COUNT_OF(weights); i++)
        weights[i] = (float)i;
    for (size_t i = 0; i < SIDE; i++)
        y[i] = weights[SIDE + i] + weights[2 * SIDE + i];
    onnx_message graph = {0};
    onnx_add_input(&graph, "x", "1 36");
    onnx_add_weights(&graph, "w", "36 36", weights, ISN_COUNT_OF(weights));
    onnx_add_node(&graph, "MatMul", "x w", "y", "");
    onnx_add_output(&graph, "y");
    bool was_misaligned = false;
    for (size_t i = 0; i < sizeof(float) * ISN_COUNT_OF(backends); i++) {
        isonn_model *model = load(&graph, i % sizeof(float));
        was_misaligned |= !isn_tensor_is_aligned(model->module->graphs[0]->tensors[0]);
        isonn_execution *execution = execute(model, backends[i / sizeof(float)]);
        run_on(execution, x, SIDE);
        check_output(execution, 0, y, sizeof y, __FILE__, __LINE__);
        isonn_execution_release(execution);
    }
    assert_true(was_misaligned);
}

/* y is the running sum of x's rows or, if `grows`, of ever longer rows, which cannot be stacked. */
static isonn_execution *open_scan(bool grows) {
    onnx_message graph = {0}, body = {0};
    onnx_add_input(&body, "sum", "1");
    onnx_add_input(&body, "row", "1");
    onnx_add_node(&body, "Add", "sum row", "next", "");
    onnx_add_node(&body, "Cast", "next", "count", "to=7");
    onnx_add_node(&body, "ConstantOfShape", "count", "zeros", "");
    onnx_add_output(&body, "next");
    onnx_add_output(&body, grows ? "zeros" : "next");
    onnx_add_input(&graph, "x", "steps 1");
    onnx_add_weights(&graph, "zero", "1", &(const float){0}, 1);
    onnx_message scan = onnx_node("Scan", "zero x", "total y", "num_scan_inputs=1");
    onnx_add_subgraph(&scan, "body", &body);
    onnx_put_message(&graph, ONNX_GRAPH_NODE, &scan);
    onnx_add_output(&graph, "y");
    return execute(load(&graph, 0), "cpu");
}

static void scan_outputs_stack_afresh_in_each_run(void **state) {
    (void)state;
    enum {
        MOST_STEPS = 500
    };
    float ones[MOST_STEPS], sums[MOST_STEPS];
    for (size_t i = 0; i < MOST_STEPS; i++) {
        ones[i] = 1;
        sums[i] = (float)i + 1;
    }
    isonn_execution *execution = open_scan(false);
    static const size_t lengths[] = {3, MOST_STEPS, 0, 2};
    for (size_t i = 0; i < ISN_COUNT_OF(lengths); i++) {
        assert_ok(isonn_set_input_shape(execution, 0, 2, (int64_t[]){(int64_t)lengths[i], 1}));
        run_on(execution, ones, lengths[i]);
        check_output(execution, 0, sums, lengths[i] * sizeof *sums, __FILE__, __LINE__);
    }
    isonn_execution_release(execution);

    execution = open_scan(true);
    assert_ok(isonn_set_input_shape(execution, 0, 2, (int64_t[]){2, 1}));
    assert_ok(isonn_write_input(execution, 0, ones, 2 * sizeof *ones));
    assert_fails(isonn_run(execution), ISONN_ERROR_DATA, "a row of shape [2] does not fit");
    isonn_execution_release(execution);
}

enum {
    DRAWS = 10000
};

/* The mean of a[i] * b[i], or of a[i] alone. */
static double mean_product(const float *a, const float *b) {
    double sum = 0;
    for (size_t i = 0; i < DRAWS; i++)
        sum += b ? (double)a[i] * b[i] : a[i];
    return sum / DRAWS;
}

static void random_draws_are_fresh_and_rightly_spread(void **state) {
    (void)state;
    static const char *const names[] = {"uniform", "normal", "other"};
    onnx_message graph = {0};
    for (size_t i = 0; i < ISN_COUNT_OF(names); i++) {
        onnx_add_node(&graph, i ? "RandomNormal" : "RandomUniform", "", names[i], "shape=[10000]");
        onnx_add_output(&graph, names[i]);
    }
    isonn_execution *execution = execute(load(&graph, 0), "cpu");
    static float uniform[DRAWS], normal[DRAWS], other[DRAWS], later[DRAWS];
    assert_ok(isonn_run(execution));
    assert_ok(isonn_read_output(execution, 0, uniform, sizeof uniform));
    assert_ok(isonn_read_output(execution, 1, normal, sizeof normal));
    assert_ok(isonn_read_output(execution, 2, other, sizeof other));
    assert_ok(isonn_run(execution));
    assert_ok(isonn_read_output(execution, 1, later, sizeof later));
    isonn_execution_release(execution);
    /* Each margin is about four standard errors. */
    assert_true(fabs(mean_product(uniform, NULL) - 1.0 / 2) < 0.012);
    assert_true(fabs(mean_product(uniform, uniform) - 1.0 / 3) < 0.012);
    assert_true(fabs(mean_product(normal, NULL)) < 0.04);
    assert_true(fabs(mean_product(normal, normal) - 1) < 0.06);
    assert_true(fabs(mean_product(normal, other)) < 0.04);
    assert_true(fabs(mean_product(normal, later)) < 0.04);
}

static void multinomial_follows_its_odds(void **state) {
    (void)state;
    onnx_message graph = {0};
    onnx_add_input(&graph, "x", "1 4");
    onnx_add_node(&graph, "Multinomial", "x", "y", "sample_size=10000");
    onnx_add_output(&graph, "y");
    isonn_execution *execution = execute(load(&graph, 0), "cpu");
    run_on(execution, (const float[]){-INFINITY, 0, logf(3), -INFINITY}, 4);
    static int32_t classes[DRAWS];
    assert_ok(isonn_read_output(execution, 0, classes, sizeof classes));
    isonn_execution_release(execution);
    size_t ones = 0;
    for (size_t i = 0; i < DRAWS; i++) {
        assert_in_range(classes[i], 1, 2);
        ones += classes[i] == 1;
    }
    assert_in_range(ones, DRAWS / 4 - 175, DRAWS / 4 + 175);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ceil_mode_makes_no_window_of_padding_alone),
        cmocka_unit_test(symbolic_lengths_change_between_runs),
        cmocka_unit_test(weights_stay_in_place_at_any_alignment),
        cmocka_unit_test(scan_outputs_stack_afresh_in_each_run),
        cmocka_unit_test(random_draws_are_fresh_and_rightly_spread),
        cmocka_unit_test(multinomial_follows_its_odds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

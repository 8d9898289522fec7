#include "support/building.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define BUFFER(...) (&(isonn_buffer){.struct_size = sizeof(isonn_buffer), __VA_ARGS__})

static isonn_execution *open_unary(const char *op, isonn_tensor_spec input) {
    test_builder b = begin_model(NULL);
    input.role = ISONN_ROLE_INPUT;
    APPLY_TO(&b, OUTPUT(&b), op, add_tensor(&b, input));
    return execute_model(&b);
}

static void buffers_are_used_in_place_and_swapped(void **state) {
    (void)state;
    isonn_execution *execution =
        open_unary("NEG", (isonn_tensor_spec){.type = ISONN_FLOAT32, WITH_SHAPE(2)});
    float inputs[2][2] = {{1, 2}, {3, 4}};
    float outputs[2][2] = {{0}};
    for (int i = 0; i < 2; i++) {
        assert_ok(isonn_bind_input(execution, 0, BUFFER(.data = inputs[i], .size = 8)));
        assert_ok(isonn_bind_output(execution, 0, BUFFER(.data = outputs[i], .size = 8)));
        assert_fails(isonn_bind_output(execution, 0, BUFFER(.data = inputs, .size = 7)),
                     ISONN_ERROR_ARGUMENT, "the buffer has 7 bytes, but float32 [2] needs 8");
        assert_ok(isonn_run(execution));
        const void *used;
        assert_ok(isonn_output_data(execution, 0, &used));
        assert_ptr_equal(used, outputs[i]);
    }
    assert_memory_equal(outputs, ((float[]){-1, -2, -3, -4}), sizeof outputs);
    assert_memory_equal(inputs, ((float[]){1, 2, 3, 4}), sizeof inputs);
    assert_ok(isonn_bind_output(execution, 0, NULL));
    assert_fails(isonn_read_output(execution, 0, outputs, 8), ISONN_ERROR_STATE, "no value");
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, float, -3, -4);
    assert_ok(isonn_bind_input(execution, 0, NULL));
    assert_fails(isonn_run(execution), ISONN_ERROR_STATE, "no value");
    isonn_execution_release(execution);
}

static void an_output_can_feed_its_own_input(void **state) {
    (void)state;
    isonn_execution *execution =
        open_unary("TRANSPOSE", (isonn_tensor_spec){.type = ISONN_INT32, WITH_SHAPE(2, 2)});
    int32_t both[] = {1, 2, 3, 4};
    assert_ok(isonn_bind_input(execution, 0, BUFFER(.data = both, .size = sizeof both)));
    assert_ok(isonn_bind_output(execution, 0, BUFFER(.data = both, .size = sizeof both)));
    assert_ok(isonn_run(execution));
    assert_memory_equal(both, ((int32_t[]){1, 3, 2, 4}), sizeof both);
    isonn_execution_release(execution);
}

/* Reversing in place would give 4, 3, 3, 4. */
static isonn_execution *open_reversal(void) {
    test_builder b = begin_model(NULL);
    APPLY_TO(&b, OUTPUT(&b), "GATHER", TENSOR(&b, INPUT, .type = ISONN_INT32, WITH_SHAPE(4)),
             INTEGERS(&b, 3, 2, 1, 0));
    return execute_model(&b);
}

static void an_output_can_be_bound_to_an_inputs_own_memory(void **state) {
    (void)state;
    isonn_execution *execution = open_reversal();
    void *input;
    write_values(execution, 0, int32_t, 1, 2, 3, 4);
    assert_ok(isonn_input_data(execution, 0, &input));
    assert_ok(isonn_bind_output(execution, 0, BUFFER(.data = input, .size = 16)));
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, 4, 3, 2, 1);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, 1, 2, 3, 4);
    isonn_execution_release(execution);
}

static void an_output_can_feed_its_input_through_a_descriptor(void **state) {
    (void)state;
    isonn_execution *execution = open_reversal();
    const int file = memfd_create("tensors", 0);
    for (off_t offset = 4; offset <= 12; offset += 4) {
        int32_t values[] = {1, 2, 3, 4};
        assert_int_equal(ftruncate(file, 32), 0);
        assert_int_equal(pwrite(file, values, sizeof values, 8), sizeof values);
        assert_ok(isonn_bind_input(execution, 0, BUFFER(.descriptor = file, .offset = 8)));
        assert_ok(isonn_bind_output(execution, 0,
                                    BUFFER(.descriptor = file, .offset = (uint64_t)offset)));
        assert_ok(isonn_run(execution));
        assert_int_equal(pread(file, values, sizeof values, offset), sizeof values);
        assert_memory_equal(values, ((int32_t[]){4, 3, 2, 1}), sizeof values);
    }
    close(file);
    isonn_execution_release(execution);
}

static void an_output_is_never_said_to_lie_where_runs_do_not_write(void **state) {
    (void)state;
    isonn_execution *execution = open_reversal();
    int32_t bound[4];
    const void *output;
    write_values(execution, 0, int32_t, 1, 2, 3, 4);
    assert_ok(isonn_run(execution));
    assert_ok(isonn_bind_output(execution, 0, BUFFER(.data = bound, .size = sizeof bound)));
    assert_fails(isonn_output_data(execution, 0, &output), ISONN_ERROR_STATE, "no memory");
    assert_ok(isonn_run(execution));
    assert_ok(isonn_output_data(execution, 0, &output));
    assert_ptr_equal(output, bound);
    isonn_execution_release(execution);
}

static void descriptors_are_mapped(void **state) {
    (void)state;
    isonn_execution *execution =
        open_unary("NEG", (isonn_tensor_spec){.type = ISONN_INT32, WITH_SHAPE(2)});
    const int file = memfd_create("tensors", 0);
    assert_int_equal(ftruncate(file, 9000), 0);
    const int copy = dup(file);
    assert_fails(
        isonn_bind_input(execution, 0, BUFFER(.descriptor = copy, .offset = 8996, .size = 8)),
        ISONN_ERROR_ARGUMENT, "pass the end of its 9000 bytes");
    assert_fails(isonn_bind_input(execution, 0, BUFFER(.size = 8)), ISONN_ERROR_ARGUMENT,
                 "neither");
    assert_ok(
        isonn_bind_input(execution, 0, BUFFER(.descriptor = copy, .offset = 4093, .size = 8)));
    assert_ok(isonn_bind_output(execution, 0, BUFFER(.descriptor = copy, .offset = 8992)));
    close(copy);
    int32_t values[] = {5, -6};
    assert_int_equal(pwrite(file, values, sizeof values, 4093), sizeof values);
    assert_ok(isonn_run(execution));
    assert_int_equal(pread(file, values, sizeof values, 8992), sizeof values);
    assert_true(values[0] == -5 && values[1] == 6);
    close(file);
    isonn_execution_release(execution);
}

static void floats_round_away_and_saturate(void **state) {
    (void)state;
    isonn_execution *execution = open_unary(
        "IDENTITY",
        (isonn_tensor_spec){.type = ISONN_INT8, WITH_SHAPE(8), .scale = 2, .zero_point = 3});
    float reals[] = {1, -1, 0x1.fffffep-1F, 5, 1e30F, -INFINITY, NAN, -3};
    assert_ok(isonn_bind_input(execution, 0,
                               BUFFER(.data = reals, .size = sizeof reals, .type = ISONN_FLOAT32)));
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int8_t, 4, 2, 3, 6, 127, -128, 3, 1);
    assert_fails(isonn_bind_input(execution, 0,
                                  BUFFER(.data = reals, .size = 8, .layout = ISONN_LAYOUT_NCHW)),
                 ISONN_ERROR_ARGUMENT, "a layout needs rank 4");
    assert_fails(isonn_bind_input(execution, 0, BUFFER(.data = reals, .size = 8, .row_stride = 7)),
                 ISONN_ERROR_ARGUMENT, "the row stride is 7 bytes, but a row takes 8");
    isonn_execution_release(execution);
}

/* Encodings that all hold the even numbers from 0 to 100 exactly. */
static const isonn_buffer encodings[] = {
    {.type = ISONN_FLOAT32},
    {.type = ISONN_UINT8, .scale = 0.5F, .zero_point = 7},
    {.type = ISONN_INT8, .scale = 2, .zero_point = -100},
    {.type = ISONN_INT16, .scale = 0.25F},
    {.type = ISONN_FLOAT64},
    {.type = ISONN_INT32, .scale = 2, .zero_point = 1},
};

static void store(const isonn_buffer *buffer, unsigned char *place, int real) {
    const int stored =
        buffer->scale != 0 ? (int)((float)real / buffer->scale) + buffer->zero_point : real;
    const union {
        float f32;
        double f64;
        int64_t integer; /* little-endian */
    } forms[] = {{.f32 = (float)real}, {.f64 = real}, {.integer = stored}};
    const int form = buffer->type == ISONN_FLOAT32 ? 0 : buffer->type == ISONN_FLOAT64 ? 1 : 2;
    memcpy(place, &forms[form], isonn_type_bits(buffer->type) / 8);
}

/* A buffer of random encoding, layout, stride and alignment, that holds one fixed picture. */
static isonn_buffer random_picture(test_random *random, const size_t nhwc[4]) {
    isonn_buffer buffer = encodings[random_int(random, 0, ISN_COUNT_OF(encodings) - 1)];
    const bool is_planar = random_one_in(random, 2);
    const size_t element = isonn_type_bits(buffer.type) / 8;
    const size_t row = nhwc[2] * (is_planar ? 1 : nhwc[3]) * element;
    const size_t stride = row + (size_t)random_int(random, 0, 1) * 5;
    const size_t rows = nhwc[0] * nhwc[1] * (is_planar ? nhwc[3] : 1);
    buffer.struct_size = sizeof buffer;
    buffer.layout = is_planar ? ISONN_LAYOUT_NCHW : ISONN_LAYOUT_NHWC;
    buffer.row_stride = stride == row && random_one_in(random, 2) ? 0 : stride;
    buffer.size = (rows - 1) * stride + row;
    buffer.offset = (uint64_t)random_int(random, 0, 1);
    buffer.data = calloc(buffer.size + (size_t)buffer.offset, 1);
    buffer.rank = 4;
    for (int axis = 0; axis < 4; axis++)
        buffer.shape[axis] = (int64_t)nhwc[is_planar ? (int[]){0, 3, 1, 2}[axis] : axis];
    for (size_t i = 0; i < nhwc[0] * nhwc[1] * nhwc[2] * nhwc[3]; i++) {
        const size_t c = i % nhwc[3];
        const size_t x = i / nhwc[3] % nhwc[2];
        const size_t y = i / nhwc[3] / nhwc[2] % nhwc[1];
        const size_t n = i / nhwc[3] / nhwc[2] / nhwc[1];
        const size_t place = is_planar ? ((n * nhwc[3] + c) * nhwc[1] + y) * stride + x * element
                                       : (n * nhwc[1] + y) * stride + (x * nhwc[3] + c) * element;
        store(&buffer, (unsigned char *)buffer.data + buffer.offset + place, (int)(i * 7 % 51) * 2);
    }
    return buffer;
}

static void pictures_convert_between_any_two_forms(void **state) {
    (void)state;
    test_random random = {3};
    for (size_t kind = 0; kind < ISN_COUNT_OF(encodings); kind++) {
        isonn_execution *execution =
            open_unary("IDENTITY", (isonn_tensor_spec){.type = encodings[kind].type,
                                                       WITH_SHAPE(-1, -1, -1, -1),
                                                       .scale = encodings[kind].scale,
                                                       .zero_point = encodings[kind].zero_point});
        for (int round = 0; round < 100; round++) {
            const size_t nhwc[] = {(size_t)random_int(&random, 1, 2),
                                   (size_t)random_int(&random, 1, 3),
                                   (size_t)random_int(&random, 1, round % 10 ? 70 : 700),
                                   (size_t)random_int(&random, 1, 6)};
            const isonn_buffer input = random_picture(&random, nhwc);
            const isonn_buffer expected = random_picture(&random, nhwc);
            isonn_buffer output = expected;
            output.data = calloc(output.size + (size_t)output.offset, 1);
            assert_ok(isonn_bind_input(execution, 0, &input));
            assert_ok(isonn_bind_output(execution, 0, &output));
            assert_ok(isonn_run(execution));
            assert_memory_equal(output.data, expected.data, output.size + (size_t)output.offset);
            free(input.data);
            free(expected.data);
            free(output.data);
        }
        isonn_execution_release(execution);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_are_used_in_place_and_swapped),
        cmocka_unit_test(an_output_can_feed_its_own_input),
        cmocka_unit_test(an_output_can_be_bound_to_an_inputs_own_memory),
        cmocka_unit_test(an_output_can_feed_its_input_through_a_descriptor),
        cmocka_unit_test(an_output_is_never_said_to_lie_where_runs_do_not_write),
        cmocka_unit_test(descriptors_are_mapped),
        cmocka_unit_test(floats_round_away_and_saturate),
        cmocka_unit_test(pictures_convert_between_any_two_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

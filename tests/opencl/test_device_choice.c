#include "backends/opencl/opencl.h"
#include "support/test.h"

static const isn_opencl_device_info devices[] = {
    {"pthread-znver3", "Portable Computing Language", .kind = "cpu", .is_usable = true},
    {"UHD Graphics 630", "Intel", .kind = "gpu", .shares_host_memory = true, .is_usable = true},
    {"GeForce RTX 4090", "NVIDIA CUDA", .kind = "gpu", .is_usable = true},
    {"Radeon HD 5450", "Clover", "OpenCL 1.1", .kind = "gpu"},
};

static size_t chosen(size_t count, const char *wanted) {
    size_t index = SIZE_MAX;
    assert_ok(isn_opencl_choose_device(devices, count, wanted, &index));
    return index;
}

static void the_default_prefers_a_gpu_with_its_own_memory(void **state) {
    (void)state;
    assert_int_equal(chosen(4, NULL), 2);
    assert_int_equal(chosen(2, NULL), 1);
    assert_int_equal(chosen(1, NULL), 0);
}

static void numbers_kinds_and_names_choose(void **state) {
    (void)state;
    assert_int_equal(chosen(4, "1"), 1);
    assert_int_equal(chosen(4, "CPU"), 0);
    assert_int_equal(chosen(4, "gpu"), 2);
    assert_int_equal(chosen(4, "4090"), 2);
    assert_int_equal(chosen(4, "intel"), 1);
}

static void nothing_else_stands_in(void **state) {
    (void)state;
    size_t index = 0;
    assert_fails(isn_opencl_choose_device(devices, 1, "gpu", &index), ISONN_ERROR_DEVICE,
                 "0: pthread-znver3 (cpu)");
    assert_fails(isn_opencl_choose_device(devices, 4, "4", &index), ISONN_ERROR_DEVICE,
                 "no OpenCL device matches \"4\"");
    assert_fails(isn_opencl_choose_device(devices, 4, "radeon", &index), ISONN_ERROR_DEVICE,
                 "does not compile OpenCL 1.2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_prefers_a_gpu_with_its_own_memory),
        cmocka_unit_test(numbers_kinds_and_names_choose),
        cmocka_unit_test(nothing_else_stands_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

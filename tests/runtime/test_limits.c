/* Models past each limit are refused, and below them memory grows no faster than the model.
 * bench/growth.c times the same models. */
#include "support/building.h"
#include "support/giants.h"

#include <stdlib.h>

enum {
    FACTOR = 10,
    ALLOWED_FACTOR = 15
};

static bool tries_slow_ones;

static void a_model_past_a_limit_is_refused(void **state) {
    (void)state;
    const isonn_model_options options = {sizeof options, .memory_limit = GIANT_MEMORY_LIMIT};
    for (const excessive_model *model = excessive_models; model->name; model++) {
        if (model->is_slow && !tries_slow_ones) {
            print_message("%s: skipped without --slow\n", model->name);
            continue;
        }
        const giant_file file = model->write();
        assert_fails(giant_use(file, &options, true), model->status, model->message);
        free(file.data);
    }
}

static size_t peak_bytes(const growing_model *model, size_t size) {
    test_heap heap;
    const isonn_model_options options = use_heap(&heap);
    const giant_file file = model->write(size);
    assert_ok(giant_use(file, &options, true));
    free(file.data);
    assert_int_equal(heap.blocks, 0);
    return heap.peak_bytes;
}

static void memory_grows_with_the_model(void **state) {
    (void)state;
    for (const growing_model *model = growing_models; model->name; model++) {
        const size_t small = peak_bytes(model, model->small_size / FACTOR);
        assert_in_range(peak_bytes(model, model->small_size), 2 * small, ALLOWED_FACTOR * small);
    }
}

int main(int count, char **arguments) {
    tries_slow_ones = count > 1 && strcmp(arguments[1], "--slow") == 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_past_a_limit_is_refused),
        cmocka_unit_test(memory_grows_with_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

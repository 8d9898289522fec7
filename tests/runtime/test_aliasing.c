/* Random graphs of the operators that share or reuse memory, against plain arithmetic. */
#include "support/building.h"
#include "support/random.h"

enum {
    TENSORS = 24,
    MAX_LENGTH = 256,
    INPUT_LENGTH = 16
};

typedef struct list {
    isonn_tensor tensor;
    int length;
    bool is_output;
    float values[MAX_LENGTH];
} list;

static void join(test_builder *b, const list *x, const list *y, list *result) {
    APPLY_TO(b, result->tensor, "CONCAT", x->tensor, y->tensor);
    result->length = x->length + y->length;
    memcpy(result->values, x->values, (size_t)x->length * sizeof(float));
    memcpy(result->values + x->length, y->values, (size_t)y->length * sizeof(float));
}

static void cut(test_builder *b, const list *x, int begin, int length, list *result) {
    APPLY_TO(b, result->tensor, "SLICE", x->tensor, INTEGERS(b, begin),
             INTEGERS(b, begin + length));
    result->length = length;
    memcpy(result->values, x->values + begin, (size_t)length * sizeof(float));
}

static void add_random_op(test_builder *b, test_random *random, const list *x, const list *y,
                          list *result) {
    const int kind = random_int(random, 0, 5);
    result->length = x->length;
    if (kind == 0 && x->length + y->length <= MAX_LENGTH) {
        join(b, x, y, result);
    } else if (kind == 1) {
        const int length = random_one_in(random, 3) ? 1 : (x->length + 1) / 2;
        cut(b, x, random_int(random, 0, x->length - length), length, result);
    } else if (kind == 2) {
        APPLY_TO(b, result->tensor, "RESHAPE", x->tensor, INTEGERS(b, -1));
        memcpy(result->values, x->values, sizeof x->values);
    } else if (x->length == y->length || y->length == 1) {
        APPLY_TO(b, result->tensor, "SUB", x->tensor, y->tensor);
        for (int i = 0; i < x->length; i++)
            result->values[i] = x->values[i] - y->values[i % y->length];
    } else {
        APPLY_TO(b, result->tensor, "ADD", x->tensor, FLOATS(b, 3));
        for (int i = 0; i < x->length; i++)
            result->values[i] = x->values[i] + 3;
    }
}

static void check_random_graph(test_random *random, const char *backend) {
    static list lists[TENSORS];
    test_builder b = begin_model(NULL);
    lists[0] = (list){TENSOR(&b, INPUT, .type = ISONN_FLOAT32, WITH_SHAPE(-1)), INPUT_LENGTH};
    for (int i = 0; i < INPUT_LENGTH; i++)
        lists[0].values[i] = (float)random_int(random, -9, 9);
    for (int i = 1; i < TENSORS; i++) {
        lists[i].is_output = i == TENSORS - 1 || random_one_in(random, 6);
        lists[i].tensor = lists[i].is_output ? OUTPUT(&b) : TENSOR(&b, TRANSIENT, .name = "t");
        const list *x = &lists[random_int(random, ISN_MAX(i - 3, 0), i - 1)];
        add_random_op(&b, random, x, &lists[random_int(random, 0, i - 1)], &lists[i]);
    }
    isonn_execution *execution =
        open_execution(compile_model(&b, (isonn_program_options){.backend = backend}));
    assert_ok(isonn_set_input_shape(execution, 0, 1, (int64_t[]){INPUT_LENGTH}));
    assert_ok(isonn_write_input(execution, 0, lists[0].values, INPUT_LENGTH * sizeof(float)));
    for (int run = 0; run < 2; run++) {
        assert_ok(isonn_run(execution));
        for (size_t i = 1, output = 0; i < TENSORS; i++)
            if (lists[i].is_output)
                check_output(execution, output++, lists[i].values,
                             (size_t)lists[i].length * sizeof(float), __FILE__, __LINE__);
    }
    isonn_execution_release(execution);
}

static void shared_memory_changes_no_result(void **state) {
    (void)state;
    test_random random = {5};
    for (int round = 0; round < 600; round++)
        check_random_graph(&random, round % 6 ? "cpu" : "reference");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(shared_memory_changes_no_result)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Tests of the public API: shorthand for the builder, and an allocator that counts and fails. */
#ifndef TESTS_SUPPORT_BUILDING_H
#define TESTS_SUPPORT_BUILDING_H

#include "isonn/builder.h"
#include "support/test.h"

#include <stdatomic.h>

/* The first failure is kept, and the calls after it do nothing. */
typedef struct test_builder {
    isonn_builder *builder;
    isonn_status status;
} test_builder;

test_builder begin_model(const isonn_model_options *options);
/* Releases the builder. */
isonn_status end_model(test_builder *test, isonn_model **model);

isonn_tensor add_tensor(test_builder *test, isonn_tensor_spec spec);
void add_op(test_builder *test, isonn_op_spec spec);
size_t add_graph(test_builder *test, const char *signature);
void select_graph(test_builder *test, size_t graph);

#define COUNT_OF_LIST(type, ...) (sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#define WITH_SHAPE(...) .rank = (int)COUNT_OF_LIST(int64_t, __VA_ARGS__), .shape = {__VA_ARGS__}
#define WITH_DATA(type, ...)                                                                       \
    .data = (const type[]){__VA_ARGS__}, .size = sizeof((type[]){__VA_ARGS__})
#define WITH_INPUTS(...)                                                                           \
    .inputs = (const isonn_tensor[]){__VA_ARGS__},                                                 \
    .input_count = COUNT_OF_LIST(isonn_tensor, __VA_ARGS__)
#define WITH_OUTPUTS(...)                                                                          \
    .outputs = (const isonn_tensor[]){__VA_ARGS__},                                                \
    .output_count = COUNT_OF_LIST(isonn_tensor, __VA_ARGS__)
#define WITH_ATTRIBUTES(...)                                                                       \
    .attributes = (const isonn_attribute[]){__VA_ARGS__},                                          \
    .attribute_count = COUNT_OF_LIST(isonn_attribute, __VA_ARGS__)

#define TENSOR(test, kind, ...)                                                                    \
    add_tensor(test, (isonn_tensor_spec){.role = ISONN_ROLE_##kind, __VA_ARGS__})
#define OUTPUT(test) TENSOR(test, OUTPUT, .name = "y")
#define FLOATS(test, ...)                                                                          \
    TENSOR(test, CONSTANT, .type = ISONN_FLOAT32, WITH_SHAPE(COUNT_OF_LIST(float, __VA_ARGS__)),   \
           WITH_DATA(float, __VA_ARGS__))
#define INTEGERS(test, ...)                                                                        \
    TENSOR(test, CONSTANT, .type = ISONN_INT32, WITH_SHAPE(COUNT_OF_LIST(int32_t, __VA_ARGS__)),   \
           WITH_DATA(int32_t, __VA_ARGS__))
#define OP(test, name, ...) add_op(test, (isonn_op_spec){.op = name, __VA_ARGS__})

/* Adds an operator with one output, and returns that. ISONN_NO_TENSOR asks for a transient. */
isonn_tensor apply_op(test_builder *test, isonn_tensor output, isonn_op_spec spec);
#define APPLY_TO(test, output, name, ...)                                                          \
    apply_op(test, output, (isonn_op_spec){.op = name, WITH_INPUTS(__VA_ARGS__)})
#define APPLY(test, name, ...) APPLY_TO(test, ISONN_NO_TENSOR, name, __VA_ARGS__)

/* Each asserts that all goes well, and leaves only its result to release. */
isonn_program *compile_model(test_builder *test, isonn_program_options options);
isonn_execution *open_execution(isonn_program *program);
isonn_execution *execute_model(test_builder *test);

#define write_values(execution, index, type, ...)                                                  \
    assert_ok(                                                                                     \
        isonn_write_input(execution, index, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})))
#define assert_output(execution, index, type, ...)                                                 \
    check_output(execution, index, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), __FILE__, \
                 __LINE__)
void check_output(const isonn_execution *execution, size_t index, const void *expected, size_t size,
                  const char *file, int line);

typedef struct test_heap {
    isonn_allocator allocator;
    atomic_size_t calls, blocks, bytes; /* the last two count what is not yet released */
    atomic_size_t peak_bytes;
    size_t failing_call; /* counted from 1; 0: none fails */
} test_heap;

/* Zeroes the heap, and gives options that use it. */
isonn_model_options use_heap(test_heap *heap);

#endif

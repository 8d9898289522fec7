#include "support/building.h"

#include <stdlib.h>

test_builder begin_model(const isonn_model_options *options) {
    test_builder test;
    test.status = isonn_builder_create(options, &test.builder);
    return test;
}

isonn_status end_model(test_builder *test, isonn_model **model) {
    *model = NULL;
    if (test->status == ISONN_OK)
        test->status = isonn_builder_finish(test->builder, model);
    isonn_builder_release(test->builder);
    return test->status;
}

isonn_tensor add_tensor(test_builder *test, isonn_tensor_spec spec) {
    isonn_tensor tensor = ISONN_NO_TENSOR;
    spec.struct_size = sizeof spec;
    if (test->status == ISONN_OK)
        test->status = isonn_builder_add_tensor(test->builder, &spec, &tensor);
    return tensor;
}

void add_op(test_builder *test, isonn_op_spec spec) {
    spec.struct_size = sizeof spec;
    if (test->status == ISONN_OK)
        test->status = isonn_builder_add_op(test->builder, &spec);
}

size_t add_graph(test_builder *test, const char *signature) {
    size_t graph = 0;
    if (test->status == ISONN_OK)
        test->status = isonn_builder_add_graph(test->builder, signature, &graph);
    return graph;
}

void select_graph(test_builder *test, size_t graph) {
    if (test->status == ISONN_OK)
        test->status = isonn_builder_select_graph(test->builder, graph);
}

isonn_tensor apply_op(test_builder *test, isonn_tensor output, isonn_op_spec spec) {
    if (output == ISONN_NO_TENSOR)
        output = add_tensor(test, (isonn_tensor_spec){.role = ISONN_ROLE_TRANSIENT});
    spec.outputs = &output;
    spec.output_count = 1;
    add_op(test, spec);
    return output;
}

isonn_program *compile_model(test_builder *test, isonn_program_options options) {
    isonn_model *model;
    isonn_program *program;
    options.struct_size = sizeof options;
    options.threads = options.threads ? options.threads : 1;
    assert_ok(end_model(test, &model));
    assert_ok(isonn_program_create(model, &options, &program));
    isonn_model_release(model);
    return program;
}

isonn_execution *open_execution(isonn_program *program) {
    isonn_execution *execution;
    assert_ok(isonn_execution_create(program, NULL, &execution));
    isonn_program_release(program);
    return execution;
}

isonn_execution *execute_model(test_builder *test) {
    return open_execution(compile_model(test, (isonn_program_options){0}));
}

void check_output(const isonn_execution *execution, size_t index, const void *expected, size_t size,
                  const char *file, int line) {
    isonn_tensor_info info = {.struct_size = sizeof info};
    check_status(isonn_output_info(execution, index, &info), ISONN_OK, "", file, line);
    _assert_int_equal(info.bytes, size, file, line);
    void *actual = malloc(size);
    check_status(isonn_read_output(execution, index, actual, size), ISONN_OK, "", file, line);
    _assert_memory_equal(actual, expected, size, file, line);
    free(actual);
}

enum {
    HEADER_BYTES = 64,
    FRESH_BYTE = 0xa5
};

static void *allocate(void *user, size_t size, size_t alignment) {
    test_heap *heap = user;
    if (atomic_fetch_add(&heap->calls, 1) + 1 == heap->failing_call || alignment > HEADER_BYTES)
        return NULL;
    unsigned char *block =
        aligned_alloc(HEADER_BYTES, isn_round_up(size, HEADER_BYTES) + HEADER_BYTES);
    memcpy(block, &size, sizeof size);
    atomic_fetch_add(&heap->blocks, 1);
    const size_t bytes = atomic_fetch_add(&heap->bytes, size) + size;
    if (bytes > heap->peak_bytes)
        heap->peak_bytes = bytes;
    return memset(block + HEADER_BYTES, FRESH_BYTE, size);
}

static void release(void *user, void *memory) {
    test_heap *heap = user;
    unsigned char *block = (unsigned char *)memory - HEADER_BYTES;
    size_t size;
    memcpy(&size, block, sizeof size);
    free(block);
    atomic_fetch_sub(&heap->bytes, size);
    atomic_fetch_sub(&heap->blocks, 1);
}

isonn_model_options use_heap(test_heap *heap) {
    *heap = (test_heap){.allocator = {allocate, release, heap}};
    return (isonn_model_options){.struct_size = sizeof(isonn_model_options),
                                 .allocator = &heap->allocator};
}

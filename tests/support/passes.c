#include "support/passes.h"

#include "ir/infer.h"
#include "ir/print.h"
#include "passes/passes.h"

#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_TOLERANCE 1e-4
#define NAMES_CAPACITY 4096
#define AMPLE_BYTES (1 << 18)
#define BYTES_STEP 208

static void fill(isonn_type type, void *data, size_t count, uint64_t seed) {
    test_random random = {seed};
    for (size_t i = 0; data && i < count; i++) {
        if (isn_type_is_float(type))
            isn_store_real(type, data, i, random_float(&random, -1, 1));
        else
            isn_store_integer(type, data, i,
                              type == ISONN_BOOL ? random_one_in(&random, 2)
                                                 : random_int(&random, INT8_MIN, INT8_MAX));
    }
}

isn_tensor *open_input(isn_graph *graph, isonn_type type, isn_shape shape, unsigned open) {
    isn_tensor *input = isn_graph_add_tensor(graph, type);
    input->declared_shape = isn_region_copy(&graph->region, &shape, sizeof shape);
    input->shape = shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (open >> axis & 1)
            input->shape.dim[axis] = ISONN_UNKNOWN;
    isn_graph_add_input(graph, input);
    return input;
}

isn_tensor *random_constant(isn_graph *graph, isonn_type type, isn_shape shape) {
    void *data;
    isn_tensor *constant = isn_emit_blank_constant(graph, type, shape, &data);
    fill(type, data, isn_tensor_elements(constant), constant->id);
    return constant;
}

isonn_status run_on_seeded_inputs(isn_graph *graph) {
    for (size_t i = 0; i < graph->input_count; i++) {
        isn_tensor *input = graph->inputs[i];
        input->shape = *input->declared_shape;
        void *data = isn_region_buffer(&graph->region, isn_tensor_bytes(input));
        fill(input->type, data, isn_tensor_elements(input), ~(uint64_t)i);
        input->data = data;
    }
    ISN_TRY(isn_infer_graph(graph));
    ISN_FOR_EACH_NODE(node, graph)
        ISN_TRY(isn_node_evaluate(node));
    return ISONN_OK;
}

bool tensors_agree(const isn_tensor *expected, const isn_tensor *actual, pass_check check) {
    if (!isn_shape_equal(&expected->shape, &actual->shape) ||
        !isn_tensor_same_encoding(expected, actual))
        return false;
    const size_t count = isn_tensor_elements(expected);
    double largest = 1, error = 0;
    for (size_t i = 0; i < count; i++) {
        const double a = isn_load_real(expected->type, expected->data, i);
        const double b = isn_load_real(actual->type, actual->data, i);
        if (isnan(a) != isnan(b))
            return false;
        largest = isfinite(a) ? fmax(largest, fabs(a)) : largest;
        error = fmax(error, fabs(a - b));
    }
    const double tolerance = check.tolerance > 0 ? check.tolerance : DEFAULT_TOLERANCE;
    return error <= (isn_type_is_float(expected->type) ? tolerance * largest : (double)check.slack);
}

const char *check_passes(const isn_graph *graph, pass_check check) {
    static char names[NAMES_CAPACITY];
    assert_ok(graph->status);
    isn_module *before = isn_module_clone(graph->module), *after = isn_module_clone(graph->module);
    isn_graph *plain = before->graphs[0], *rewritten = after->graphs[0];
    assert_ok(isn_infer_graph(rewritten));
    isonn_status status = isn_run_passes(after, &(isn_pass_options){.disabled = check.disabled});
    size_t length = 0;
    names[0] = '\0';
    for (const isn_node *node = rewritten->first; node && length < sizeof names; node = node->next)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", length ? " " : "",
                                   node->def->name);
    assert_ok(run_on_seeded_inputs(plain));
    status = status == ISONN_OK ? run_on_seeded_inputs(rewritten) : status;
    bool is_same = status == ISONN_OK && plain->output_count == rewritten->output_count;
    for (size_t i = 0; is_same && i < plain->output_count; i++)
        is_same = tensors_agree(plain->outputs[i], rewritten->outputs[i], check);
    if (!is_same) {
        isn_print_graph(graph, isn_write_to_file, stderr);
        isn_print_graph(rewritten, isn_write_to_file, stderr);
    }
    isn_module_destroy(before);
    isn_module_destroy(after);
    assert_ok(status);
    assert_true(is_same);
    return names;
}

/* Fails after `successes` calls, or once the watched region has little left. */
typedef struct famine {
    size_t successes;
    const isn_region *region;
} famine;

static void *allocate_until_famine(void *user, size_t size, size_t alignment) {
    famine *state = user;
    if (state->region && (state->successes-- == 0 || state->region->remaining < 4 * BYTES_STEP))
        return NULL;
    return aligned_alloc(alignment, isn_round_up(size, alignment));
}

static void release(void *user, void *memory) {
    (void)user;
    free(memory);
}

/* The main graph's region gets just `bytes` more, so that any of its small requests can fail. */
static bool passes_fit(const isn_graph *graph, size_t successes, size_t bytes) {
    static _Alignas(ISN_ALIGNMENT) unsigned char memory[AMPLE_BYTES];
    famine state = {successes};
    isn_module original = *graph->module;
    original.allocator = &(isonn_allocator){allocate_until_famine, release, &state};
    isn_module *module = isn_module_clone(&original);
    isn_region *region = &module->graphs[0]->region;
    region->next = memory;
    region->remaining = bytes;
    state.region = region;
    const isonn_status status = isn_run_passes(module, &(isn_pass_options){0});
    isn_module_destroy(module);
    if (status != ISONN_OK)
        assert_fails(status, ISONN_ERROR_MEMORY, "memory");
    return status == ISONN_OK;
}

void check_passes_without_memory(const isn_graph *graph) {
    size_t successes = 0, bytes = 0;
    while (!passes_fit(graph, successes, AMPLE_BYTES))
        successes++;
    while (!passes_fit(graph, SIZE_MAX, bytes))
        bytes += BYTES_STEP;
    assert_true(successes > 0 && bytes > 0);
}

/* Tests of passes: build a graph on inputs, and compare it before and after. */
#ifndef TESTS_SUPPORT_PASSES_H
#define TESTS_SUPPORT_PASSES_H

#include "ir/compose.h"
#include "support/constants.h"
#include "support/random.h"

/* An input that is fed seeded values of `shape`. The axes in the mask `open` are left open. */
isn_tensor *open_input(isn_graph *graph, isonn_type type, isn_shape shape, unsigned open);
#define FLOAT_INPUT(graph, ...) open_input(graph, ISONN_FLOAT32, ISN_SHAPE(__VA_ARGS__), 0)

/* Floats from -1 to 1, or integers of up to 8 bits. */
isn_tensor *random_constant(isn_graph *graph, isonn_type type, isn_shape shape);
#define FLOAT_WEIGHTS(graph, ...) random_constant(graph, ISONN_FLOAT32, ISN_SHAPE(__VA_ARGS__))

#define APPLY(graph, op, attrs, ...)                                                               \
    isn_emit(graph, ISN_OP_##op, attrs, ISN_TENSORS(__VA_ARGS__), NULL)
#define SCALAR(graph, value) isn_emit_scalar(graph, ISONN_FLOAT32, value)

typedef struct pass_check {
    uint32_t disabled;
    double tolerance; /* of floats, relative to the largest magnitude; 0 means 1e-4 */
    int64_t slack;    /* of integers */
} pass_check;

/* Gives the inputs their declared shapes and seeded values, and computes every node's `data`. */
isonn_status run_on_seeded_inputs(isn_graph *graph);
/* Whether two tensors with `data` have one shape, one encoding and, within the check, one value. */
bool tensors_agree(const isn_tensor *expected, const isn_tensor *actual, pass_check check);

/* Runs the passes on a copy of the graph's module, and fails the test if the outputs then differ.
 * Returns the names of the operators that remain, with spaces between, until the next call. */
const char *check_passes(const isn_graph *graph, pass_check check);

/* Has memory run out at each point of the passes in turn, which they must report. */
void check_passes_without_memory(const isn_graph *graph);

/* Makes `y` an output, does both checks, and compares the remaining operators. */
#define assert_becomes(graph, y, operators)                                                        \
    (isn_graph_add_output(graph, y), check_passes_without_memory(graph),                           \
     assert_string_equal(check_passes(graph, (pass_check){0}), operators))

#endif

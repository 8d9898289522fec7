/* Tests of operators: build a graph from constants, and read what the reference makes of them. */
#ifndef TESTS_SUPPORT_CONSTANTS_H
#define TESTS_SUPPORT_CONSTANTS_H

#include "ir/emit.h"
#include "support/test.h"

#include <math.h>

/* A test whose *state is an empty graph. */
#define graph_test(function) cmocka_unit_test_setup_teardown(function, open_graph, close_graph)
int open_graph(void **state);
int close_graph(void **state);

/* A list of numbers as the two arguments `array, count`. */
#define NUMBERS(...) (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)

/* A constant of stored values, which repeat if the shape holds more. */
isn_tensor *constant_of(isn_graph *graph, isonn_type type, isn_shape shape, const double *values,
                        size_t count);
isn_tensor *list_of(isn_graph *graph, isonn_type type, const double *values, size_t count);
#define LIST(graph, type, ...) list_of(graph, type, NUMBERS(__VA_ARGS__))

/* Each returns the tensor: the one given, or a new one still to be written. */
isn_tensor *with_scale(isn_graph *graph, isn_tensor *tensor, float scale, int32_t zero_point);
isn_tensor *scaled_output(isn_graph *graph, isonn_type type, float scale, int32_t zero_point);

/* Computes every node. Returns the graph's failure if it has one, and clears that. */
isonn_status evaluate_graph(isn_graph *graph);

/* The tensor holds these stored values. NaN equals NaN. */
#define assert_holds(tensor, ...) check_holds(tensor, 0, NUMBERS(__VA_ARGS__), __FILE__, __LINE__)
#define assert_holds_near(tensor, tolerance, ...)                                                  \
    check_holds(tensor, tolerance, NUMBERS(__VA_ARGS__), __FILE__, __LINE__)
void check_holds(const isn_tensor *tensor, double tolerance, const double *expected, size_t count,
                 const char *file, int line);

#define assert_shape_is(tensor, expected)                                                          \
    assert_string_equal(isn_shape_text(&(tensor)->shape).text, expected)

#endif

/* Seeded random graphs of many operators, on float32, int8 or uint8. */
#ifndef TESTS_SUPPORT_RANDOM_GRAPH_H
#define TESTS_SUPPORT_RANDOM_GRAPH_H

#include "ir/graph.h"

/* Fills an empty graph. Its two inputs may have open dimensions, and have a `declared_shape` that
 * works. It may have no output. A large one has tensors that are worth sharing between threads. */
void make_random_graph(isn_graph *graph, uint64_t seed, bool is_large);

#endif

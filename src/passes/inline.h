/* Copies of called graphs in the place of their calls. */
#ifndef ISN_PASSES_INLINE_H
#define ISN_PASSES_INLINE_H

#include "ir/module.h"

/* Builds a copy of `callee` where `graph` is set to build. Returns what stands for each of the
 * callee's outputs, or NULL with the failure in graph->status. */
isn_tensor **isn_inline_graph(isn_graph *graph, const isn_graph *callee,
                              isn_tensor *const *arguments);

/* Replaces each WHILE whose condition follows from constants with its rounds, and leaves the
 * others. A graph that would pass `most_nodes` is an error. No program runs this: only generated
 * code and written files need it. */
isonn_status isn_unroll_loops(isn_graph *graph, size_t most_nodes);

#endif

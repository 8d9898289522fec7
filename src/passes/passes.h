/* Rewrites that leave a module's results as they are: integers bit for bit, floats within their
 * tolerance. Graphs keep their inputs and outputs, in order. */
#ifndef ISN_PASSES_PASSES_H
#define ISN_PASSES_PASSES_H

#include "ir/module.h"

typedef struct isn_pass_options {
    bool keep_tensors; /* only fold constants and drop dead nodes: an observer is watching */
    uint32_t disabled; /* bit i skips pass i, for tests */
} isn_pass_options;

/* The names of the passes, in order; NULL past the last. */
const char *isn_pass_name(size_t index);

/* Runs them all, once, on a program's own clone of a module. Shapes may still be open. */
isonn_status isn_run_passes(isn_module *module, const isn_pass_options *options);

/* Turns each node that can be evaluated into constants, and drops the nodes that nothing needs. For
 * a graph that has just been inferred for new shapes. */
isonn_status isn_fold_graph(isn_graph *graph);

#endif

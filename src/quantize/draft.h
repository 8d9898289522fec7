/* A model on its way to a .tflite file: a module of its own, whose first graph has static shapes.
 */
#ifndef ISN_QUANTIZE_DRAFT_H
#define ISN_QUANTIZE_DRAFT_H

#include "formats/tflite/write.h"
#include "isonn/quantize.h"
#include "quantize/findings.h"
#include "runtime/model.h"

/* Metadata whose name begins so is carried into the file. */
#define ISN_OWN_METADATA "isonn_"

struct isonn_tflite {
    isonn_model *model; /* retained: it owns the allocator */
    isn_region region;
    isn_flat_builder builder;
    isn_bytes bytes;
    isn_findings inexact;
    isonn_quantized_layer *layers;
    size_t layer_count;
};

typedef struct isn_draft {
    isonn_model *model;
    isn_module *rewritten; /* with all the model's graphs, whose constants inlined nodes borrow */
    isn_module *module;    /* a clone of that. A second graph, if any, sets the variables */
    const isn_signature *signature; /* may be NULL */
} isn_draft;

/* Fixes the shapes and runs the passes. With `reads_weights`, quantized weights become floats. */
isonn_status isn_draft_begin(isonn_model *model, const isonn_convert_options *options,
                             bool reads_weights, isn_draft *draft);
/* Also for one that failed to begin, or is zeroed. */
void isn_draft_clear(isn_draft *draft);

/* Lists each node that the writer would refuse. `is_excused`, if given, says which to pass over. */
isonn_status isn_check_writable(isn_graph *graph, bool (*is_excused)(const isn_node *node));

/* Lowers `module`, which is the draft's or a clone of it, and writes it into `tflite`. */
isonn_status isn_draft_write(const isn_draft *draft, isn_module *module, bool allow_inexact,
                             isonn_tflite *tflite);

/* The two halves of a public function that makes one. The second releases it after a failure. */
isonn_status isn_tflite_create(isonn_model *model, isonn_tflite **tflite);
isonn_status isn_tflite_finish(isonn_status status, isonn_model *model, isonn_tflite **tflite);

/* ---- names.c ---- */

/* Names each node's result after the tensor of `original` that has its value. */
isonn_status isn_restore_names(const isn_graph *original, isn_graph *graph);
/* Names the results that have no name after their nodes. */
void isn_invent_names(isn_graph *graph);

#endif

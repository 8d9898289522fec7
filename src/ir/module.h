/* A module: the graphs of one model, its variables, and what keeps its constants alive. */
#ifndef ISN_IR_MODULE_H
#define ISN_IR_MODULE_H

#include "base/mapping.h"
#include "ir/graph.h"

/* Computes one node whose shapes are static. `inputs` has a NULL for each absent input. This is how
 * shape inference and the passes reach the reference back end. */
typedef isonn_status isn_evaluator(const isn_node *node, const void *const *inputs,
                                   void *const *outputs);

/* A way into the model. Its inputs and outputs are its graph's, in the graph's order. */
typedef struct isn_signature {
    const char *name;
    size_t graph;
    const char **input_names, **output_names; /* NULL where the signature gives no name */
} isn_signature;

typedef struct isn_metadata {
    const char *name;
    const void *data;
    size_t size;
} isn_metadata;

/* What one CUSTOM node is. An importer fills the first three fields, and a program the others. */
typedef struct isn_custom {
    const char *name;
    const void *options; /* at any alignment */
    size_t options_size;
    isonn_status (*infer)(isn_node *node); /* NULL: the outputs have their declared shapes */
    const void *implementation;
} isn_custom;

#define ISN_NO_GRAPH SIZE_MAX

struct isn_module {
    const isonn_allocator *allocator;
    isn_evaluator *evaluate;
    const char *source; /* the file's name, for messages */
    const char *format; /* "tflite", "circle", "nnpackage", "onnx" or "built" */
    isn_region region;
    bool is_clone; /* then only its graphs may be changed or added to */

    isn_graph **graphs; /* graphs[0] is the main one */
    size_t graph_count;
    size_t init_graph; /* runs once before the first run, and after a reset; or ISN_NO_GRAPH */

    /* State that outlives a run. Each has a static shape. It starts as its `data` or, with none,
     * filled with its zero point. */
    isn_tensor *variables;
    size_t variable_count;

    isn_custom *customs;
    size_t custom_count;
    isn_signature *signatures;
    size_t signature_count;
    isn_metadata *metadata;
    size_t metadata_count;
    isn_mapping *mappings;
    size_t mapping_count;
    bool copies_files;

    /* Everything wrong that an importer met and stepped over. With any, the module cannot run. */
    const char **problems;
    size_t problem_count;
    isonn_status problem_status; /* of the first */
};

/* These two return NULL when memory runs out. A clone has graphs of its own for passes to rewrite,
 * and borrows all else from the original, which must outlive it. */
isn_module *isn_module_create(const isonn_allocator *allocator, isn_evaluator *evaluate,
                              const char *source);
isn_module *isn_module_clone(const isn_module *module);
void isn_module_destroy(isn_module *module);

isonn_status isn_module_add_graph(isn_module *module, isn_graph **graph);
/* Each copies the struct, and borrows what it points to. */
isonn_status isn_module_add_variable(isn_module *module, const isn_tensor *variable, size_t *index);
isonn_status isn_module_add_custom(isn_module *module, const isn_custom *custom, size_t *index);
isonn_status isn_module_add_signature(isn_module *module, const isn_signature *signature);
isonn_status isn_module_add_metadata(isn_module *module, const isn_metadata *metadata);
/* Takes the mapping over, even if this fails. */
isonn_status isn_module_add_mapping(isn_module *module, isn_mapping mapping);
/* Maps or copies a file, for as long as the module lives. */
isonn_status isn_module_add_file(isn_module *module, const char *path, isn_mapping *mapping);

/* Files this thread's message as a problem, so that the importer can go on and find the rest.
 * Returns ISONN_OK unless the failure is one that nothing can go on from: memory, or a limit. */
isonn_status isn_module_add_problem(isn_module *module, isonn_status status);

/* Says that a constant has been copied or packed, so its file's pages need not stay resident. */
void isn_module_evict(const isn_module *module, const isn_tensor *constant);

#endif

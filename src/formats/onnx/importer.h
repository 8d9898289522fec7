/* The state of one import, and the scopes in which the file's names are looked up. */
#ifndef ISN_FORMATS_ONNX_IMPORTER_H
#define ISN_FORMATS_ONNX_IMPORTER_H

#include "formats/onnx/messages.h"
#include "formats/onnx/names.h"
#include "ir/module.h"

typedef struct isn_onnx_call isn_onnx_call;

typedef struct isn_onnx_importer {
    isn_module *module;
    const char *path; /* NULL for a model in memory */
    isn_region region;
    isn_onnx_decoder decoder; /* into `region` */
    isn_names operators, functions, external_files, problems;
    size_t node_count, expanded_bytes;
    const isn_onnx_call *call; /* the innermost node being imported */
    /* Stands for each value that a problem kept from being made, so that the rest is still checked.
     */
    isn_tensor lost;
} isn_onnx_importer;

/* What the model, or one call of a function, gives to all the nodes within it. */
typedef struct isn_onnx_frame {
    isn_names versions;      /* of each domain, as an int64_t */
    isn_names attributes;    /* the isn_onnx_attribute that each reference stands for */
    isn_names absent_inputs; /* of the function: those that the call leaves out */
    bool is_function;
} isn_onnx_frame;

typedef struct isn_onnx_scope {
    isn_onnx_importer *importer;
    const isn_onnx_frame *frame;
    isn_graph *graph;
    isn_region *region; /* outlives the scope */
    isn_names values;
    struct isn_onnx_scope *parent;
    /* Where `graph` is not the parent's: makes a value of the parent's known here as `name`. */
    isonn_status (*capture)(void *context, isn_bytes name, isn_tensor *outer);
    void *context;
} isn_onnx_scope;

/* Adds an empty graph to the module. */
isonn_status isn_onnx_add_graph(isn_onnx_importer *importer, isn_bytes name, isn_graph **graph);

/* A scope that sees its parent's values, and adds its nodes to `graph`. */
isn_onnx_scope isn_onnx_inner_scope(isn_onnx_scope *parent, isn_graph *graph, isn_region *region);
isonn_status isn_onnx_bind(isn_onnx_scope *scope, isn_bytes name, isn_tensor *value);
/* A name that nothing defines is reported, and gives the lost value. */
isonn_status isn_onnx_look_up(isn_onnx_scope *scope, isn_bytes name, isn_tensor **value);

/* Files this thread's message, under the nodes being imported and `what "name"` if `what` is given.
 * A problem met again is filed once. Returns ISONN_OK unless the import cannot go on. */
isonn_status isn_onnx_report(isn_onnx_importer *importer, isonn_status status, const char *what,
                             isn_bytes name);

/* Reads OperatorSetIdProtos into the frame's versions. */
isonn_status isn_onnx_read_opsets(isn_onnx_importer *importer, isn_onnx_list opsets,
                                  isn_region *region, isn_onnx_frame *frame);
/* The default domain has two names, and this gives the empty one. */
isn_bytes isn_onnx_domain(isn_bytes domain);

/* Counts a part of the file that is read once more, and fails past the limit. */
isonn_status isn_onnx_expand(isn_onnx_importer *importer, size_t bytes);

/* Binds the graph's initializers, but none that the scope already has a value for. */
isonn_status isn_onnx_import_initializers(isn_onnx_scope *scope, const isn_onnx_graph *graph);
isonn_status isn_onnx_import_nodes(isn_onnx_scope *scope, isn_onnx_list nodes);
/* Imports a graph that an attribute holds, once its inputs are bound. Gives its outputs' values. */
isonn_status isn_onnx_import_subgraph(isn_onnx_scope *scope, const isn_onnx_graph *graph,
                                      isn_tensor ***outputs);

/* Makes the model's functions known, and inlines a call. *found is false if there is no such
 * function. */
isonn_status isn_onnx_add_functions(isn_onnx_importer *importer, isn_onnx_list functions);
isonn_status isn_onnx_call_function(isn_onnx_call *call, bool *found);

#endif

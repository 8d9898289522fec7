/* The importer's state: an open file, and one of its subgraphs on its way into a graph. */
#ifndef ISN_FORMATS_TFLITE_MODEL_H
#define ISN_FORMATS_TFLITE_MODEL_H

#include "formats/source.h"
#include "formats/tflite/operator.h"

/* A variable joins the module at its first read or write, which shows its shape. */
typedef struct isn_tflite_variable {
    const char *container, *name;
    bool is_in_module;
    int32_t index;
    struct isn_tflite_variable *next;
} isn_tflite_variable;

/* What a tensor of the file now stands for: a tensor, a handle on a variable, or nothing yet. */
typedef struct isn_tflite_value {
    isn_tensor *tensor;
    isn_tflite_variable *variable;
    bool is_state; /* it is a variable tensor, which operators read and write with no handle */
} isn_tflite_value;

/* It points into itself, and so must not move. */
typedef struct isn_tflite_model {
    isn_module *module;
    isn_region *scratch; /* lasts until the import ends */
    const char *label;   /* names the file in problems, if it is one of several */
    isn_flatbuffer file;
    bool is_circle;
    isn_flat_table root;
    isn_flat_vector opcodes, subgraphs, buffers;
    isn_tflite_variable *variables; /* those with names */
    bool *is_initializer;           /* for each subgraph: the init graph already runs it */
    size_t depth;
    uint64_t work; /* counts what is read, since a small file can list a table many times */
} isn_tflite_model;

typedef struct isn_tflite_scope {
    isn_tflite_model *model;
    isn_graph *graph;
    size_t index;
    isn_flat_table table;
    isn_flat_vector tensors, inputs, outputs;
    isn_tflite_value *values; /* one for each of `tensors` */
    bool keeps_numbers; /* the graph's first tensors are set aside, one for each of the file's */
} isn_tflite_scope;

/* ---- model.c ---- */

isonn_status isn_tflite_open(const isn_source *source, isn_module *module, isn_region *scratch,
                             isn_tflite_model *model);
/* Fails if anything read so far lay outside the file, or if `work` more passes the limit. */
isonn_status isn_tflite_check_file(isn_tflite_model *model, size_t work);
/* A terminated copy, which the module owns. NULL when memory runs out. */
const char *isn_tflite_string(isn_tflite_model *model, isn_flat_table table, int slot);
/* Bytes that lie in a vector or, in a large file, at the offset and size in the two slots given. */
isonn_status isn_tflite_bytes(isn_tflite_model *model, isn_flat_table table, int vector_slot,
                              int offset_slot, int size_slot, isn_flat_vector *bytes);
isonn_status isn_tflite_buffer(isn_tflite_model *model, int32_t index, isn_flat_vector *bytes);

/* ---- tensor.c ---- */

/* A new tensor as the file describes it, without data. Its free dimensions are unknown. */
isonn_status isn_tflite_declare(isn_tflite_scope *scope, int64_t index, isn_tensor **tensor);
bool isn_tflite_is_handle(const isn_tflite_scope *scope, int64_t index);
/* Finds a tensor's value, loading a constant or a variable tensor at its first use, and gives the
 * tensor to compute with: a variable tensor is read, and a handle is NULL. */
isonn_status isn_tflite_read(isn_tflite_scope *scope, int64_t index, isn_tflite_value **value,
                             isn_tensor **tensor);
isonn_status isn_tflite_define_variable(isn_module *module, isn_tflite_variable *variable,
                                        const isn_tensor *like);

/* ---- sparse.c ---- */

/* Gives `tensor`, which has its dense shape, the values that `stored` holds sparsely. */
isonn_status isn_tflite_densify(isn_graph *graph, isn_flat_table sparsity, isn_flat_vector stored,
                                isn_tensor *tensor);

/* ---- subgraph.c ---- */

isonn_status isn_tflite_enter(isn_tflite_model *model, int64_t subgraph, isn_graph *graph,
                              isn_tflite_scope *scope);
/* Gives the subgraph's input `position` a value. */
isonn_status isn_tflite_bind_input(isn_tflite_scope *scope, size_t position,
                                   isn_tflite_value value);
/* Makes the subgraph's input `position` an input of the graph. */
isonn_status isn_tflite_add_input(isn_tflite_scope *scope, size_t position);
/* Adds the subgraph's operators to the graph, filing bad ones as problems. */
isonn_status isn_tflite_add_operators(isn_tflite_scope *scope);
/* The subgraph's output `position`, once its operators are added. */
isonn_status isn_tflite_output(isn_tflite_scope *scope, size_t position, isn_tflite_value *value);

#endif

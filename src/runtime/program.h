/* A program: a rewritten clone of the model's module, its back ends, and the plans made so far. */
#ifndef ISN_RUNTIME_PROGRAM_H
#define ISN_RUNTIME_PROGRAM_H

#include "base/thread.h"
#include "base/thread_pool.h"
#include "plan/backend.h"
#include "runtime/model.h"

typedef struct isn_segment isn_segment;
typedef struct isn_workers isn_workers;

typedef struct isn_counterpart {
    isn_tensor *tensor;
    size_t stamp; /* of the segment, or inlined branch, that it belongs to */
} isn_counterpart;

/* One graph of the program, by the positions of its nodes. */
typedef struct isn_routine {
    const isn_graph *graph;
    const isn_node **nodes;
    size_t *needed_until; /* by tensor id: one past its last reader; SIZE_MAX for an output */
    /* Under the program's mutex: */
    isn_segment **segments;        /* by position: those that begin there, the latest used first */
    isn_counterpart *counterparts; /* by tensor id: its copy in the segment being built */
} isn_routine;

typedef struct isn_pin {
    const char *op;
    isn_backend *backend;
} isn_pin;

struct isonn_program {
    atomic_size_t references;
    isonn_model *model;
    const isonn_allocator *allocator;
    isn_region region;
    isn_module *module;
    isn_routine *routines; /* one for each graph */

    isn_backend **backends; /* the first `preferred_count` are tried in turn; all can be pinned */
    size_t backend_count, preferred_count;
    isn_pin *pins;
    size_t pin_count;
    unsigned flags;
    int threads;
    isn_thread_pool *pool; /* NULL for one thread */
    isn_workers *workers;

    size_t *variable_offsets; /* into an execution's state */
    size_t state_bytes, arena_bytes;

    isn_mutex mutex; /* over the segments, and every call on a back end */
    size_t cached_plans, stamp;
};

isonn_program *isn_program_retain(isonn_program *program);

/* Makes the program's module: the options' shapes and custom operators, checks, and the passes. */
isonn_status isn_program_make_module(isonn_program *program, const isonn_program_options *options);

isonn_status isn_program_open_backends(isonn_program *program,
                                       const isonn_program_options *options);
/* The back end for a static node. Call it under the program's mutex. */
isonn_status isn_program_choose_backend(void *program, const isn_node *node, bool prefer_local,
                                        isn_backend **backend);

/* The shape that an input has until the user sets one. It may be open. */
isn_shape isn_default_shape(const isn_tensor *input);

/* Plans the start of a graph for its default shapes, and gives the bytes that this needs. */
isonn_status isn_program_plan_entry(isonn_program *program, size_t graph, size_t *arena_bytes);

/* Gives a clone of the model's module the options' input shapes. */
isonn_status isn_replace_shapes(const isonn_model *model, isn_module *clone,
                                const isonn_program_options *options);

#endif

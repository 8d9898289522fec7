/* A model: a module, and the allocator and log that serve it and all that is made from it. */
#ifndef ISN_RUNTIME_MODEL_H
#define ISN_RUNTIME_MODEL_H

#include "ir/module.h"
#include "runtime/api.h"

#include <stdatomic.h>

struct isonn_model {
    atomic_size_t references;
    isn_module *module;
    const isonn_allocator *source; /* `users`, or NULL for the C library's */
    isonn_allocator users, limited;
    size_t memory_limit;
    atomic_size_t memory_used;
    isonn_log_callback *log;
    void *log_user;
};

/* A model with an empty module, to import into or to build by hand. `name` serves in messages if
 * the options give none. Only a model that isn_model_check() passes can be compiled. */
isonn_status isn_model_create(const isonn_model_options *options, const char *name,
                              isonn_model **model);
/* A model that owns `module`, even if this fails, and uses its allocator. */
isonn_status isn_model_wrap(isn_module *module, isonn_model **model);

/* Fails, listing them, if the importer met problems. Messages leave the name to the caller. */
isonn_status isn_model_check(const isonn_model *model);

isonn_model *isn_model_retain(isonn_model *model);

void isn_model_log(const isonn_model *model, isonn_log_level level, const char *format, ...)
    ISN_PRINTF(3);
/* If `status` is a failure, puts the model's name in front of the message, and logs it. */
isonn_status isn_model_report(const isonn_model *model, isonn_status status);

/* The graph of a signature, or of NULL the main one. */
isonn_status isn_model_find_graph(const isonn_model *model, const char *signature, size_t *graph);
/* Finds an input or an output of a graph by its own name or by a signature's for it. */
bool isn_model_find_port(const isonn_model *model, size_t graph, bool is_output, const char *name,
                         size_t *index);
/* The layout of an input or an output of the model's own graphs, if it turns out to have rank 4. */
isonn_layout isn_model_layout(const isonn_model *model, const isn_tensor *port);

#endif

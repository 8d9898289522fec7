/* Calling the operators that an application supplies. */
#ifndef ISN_RUNTIME_CUSTOM_H
#define ISN_RUNTIME_CUSTOM_H

#include "ir/module.h"
#include "isonn/isonn.h"

/* Gives each custom node of a cloned module its implementation, or says which have none. */
isonn_status isn_resolve_customs(isn_module *module, const isonn_custom_op *const *ops,
                                 size_t count);

size_t isn_custom_scratch_bytes(const isn_node *node);
isonn_status isn_run_custom(const isn_node *node, const void *const *inputs, void *const *outputs,
                            void *scratch);

#endif

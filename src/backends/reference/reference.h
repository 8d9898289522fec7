/* The reference back end: the plainest loops that state each operator. It is the oracle of the
 * tuned kernels, so it shares no inner loop with them. */
#ifndef ISN_BACKENDS_REFERENCE_REFERENCE_H
#define ISN_BACKENDS_REFERENCE_REFERENCE_H

#include "plan/backend.h"

isonn_status isn_reference_backend_create(const isn_backend_options *options,
                                          isn_backend **backend);

/* An isn_evaluator. */
isonn_status isn_reference_evaluate(const isn_node *node, const void *const *inputs,
                                    void *const *outputs);

#endif

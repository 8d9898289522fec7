/* The nodes that the runtime lowers itself: views, variables and custom operators. */
#ifndef ISN_RUNTIME_BUILTIN_H
#define ISN_RUNTIME_BUILTIN_H

#include "plan/backend.h"

/* It has no state, and needs no destroying. */
isn_backend *isn_builtin_backend(void);

/* The kernel of a step that only shows its node's outputs, its buffers, to an observer. */
int isn_observation(const void *params, const isn_call *call);
isonn_status isn_add_observation(const isn_node *node, isn_schedule *schedule);

#endif

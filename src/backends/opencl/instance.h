/* One execution's use of a plan: its arena, its kernels with their arguments set, and its queue. */
#ifndef ISN_BACKENDS_OPENCL_INSTANCE_H
#define ISN_BACKENDS_OPENCL_INSTANCE_H

#include "backends/opencl/plan.h"

/* These are an isn_instance_type's, whose context is the plan. */
isonn_status isn_cl_instance_open(void *plan, isn_link *link, void **opened);
void isn_cl_instance_close(void *plan, void *opened);

/* An isn_kernel. The parameters are the plan; the buffers are the instance, and then the host
 * memory of each transfer. */
int isn_cl_instance_run(const void *params, const isn_call *call);

#endif

/* An execution's link with devices: the caller's queue, and ports bound to device buffers. */
#ifndef ISN_RUNTIME_DEVICE_H
#define ISN_RUNTIME_DEVICE_H

#include "runtime/execution.h"

/* Once the ports are open. */
isonn_status isn_link_open(isonn_execution *execution);
void isn_link_close(isn_link *link);

/* In a run, if the link has `access`: after the inputs have their
 * host memory, and after the outputs have their values. */
isonn_status isn_link_begin_run(isonn_execution *execution);
isonn_status isn_link_end_run(const isonn_execution *execution);

#endif

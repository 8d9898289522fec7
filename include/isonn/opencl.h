/* For applications that use OpenCL themselves: running on their queue, and in their buffers.
 *
 * This header needs no OpenCL header; the handles are cl_context, cl_device_id, cl_command_queue,
 * cl_mem and cl_event. To have a program use your own context, give a queue of it as the option
 * `device_queue`. Queues must be in order. isonn retains each object for as long as it uses it. */
#ifndef ISONN_OPENCL_H
#define ISONN_OPENCL_H

#include "isonn/isonn.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier): these are Khronos's names. */
struct _cl_context;
struct _cl_device_id;
struct _cl_command_queue;
struct _cl_mem;
struct _cl_event;
/* NOLINTEND(bugprone-reserved-identifier) */

/* The context and the device that the program runs on, borrowed from it. Either may be NULL. */
ISONN_API isonn_status isonn_opencl_context(const isonn_program *program,
                                            struct _cl_context **context,
                                            struct _cl_device_id **device);

/* Later runs go on this queue, after whatever is on it. NULL restores the default: the program's
 * `device_queue`, or without one a queue of the execution's own. */
ISONN_API isonn_status isonn_opencl_set_queue(isonn_execution *execution,
                                              struct _cl_command_queue *queue);

/* As isonn_bind_input() and isonn_bind_output(), for a buffer that holds the tensor densely, in its
 * own type and layout, from `offset` bytes on. If the whole model runs on the device and the offset
 * is a multiple of 16, kernels use the buffer in place. An output bound so is read from its buffer.
 */
ISONN_API isonn_status isonn_opencl_bind_input(isonn_execution *execution, size_t index,
                                               struct _cl_mem *buffer, size_t offset);
ISONN_API isonn_status isonn_opencl_bind_output(isonn_execution *execution, size_t index,
                                                struct _cl_mem *buffer, size_t offset);

/* Puts a run on the caller's queue. If the whole model runs on the device, with every input and
 * output bound to a buffer there, this returns without waiting, and the execution may at once be
 * bound and run again on that queue. Otherwise it waits, as isonn_run() does. Unless `event` is
 * NULL, it receives an event that completes with the run, which the caller releases. As with any
 * command, call clFlush() before polling that event or waiting for it on another queue. */
ISONN_API isonn_status isonn_opencl_enqueue(isonn_execution *execution, struct _cl_event **event);

#ifdef __cplusplus
}
#endif

#endif

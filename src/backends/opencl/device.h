/* An open device: its context, its limits and the programs built for it. Back ends that ask for the
 * same device share one, because a context and a build each take a long time. */
#ifndef ISN_BACKENDS_OPENCL_DEVICE_H
#define ISN_BACKENDS_OPENCL_DEVICE_H

#include "backends/opencl/api.h"
#include "backends/opencl/opencl.h"
#include "base/thread.h"

typedef struct isn_cl_device {
    cl_device_id id;
    cl_context context;
    isn_opencl_device_info info;
    uint64_t max_buffer_bytes, local_bytes;
    size_t max_group_size;
    size_t group_size; /* of the kernels that are not tuned: a power of two */
    bool is_gpu, is_nvidia;
    bool has_fma, has_exact_divide, has_doubles;
    bool has_fast_local_memory; /* of its own, and not a part of global memory */

    isn_mutex mutex; /* guards `programs` */
    struct isn_cl_program *programs;

    bool is_callers_context;
    size_t users;
    struct isn_cl_device *next;
} isn_cl_device;

/* Opens the device of the caller's queue, in its context; or with no queue the one `wanted`. */
isonn_status isn_cl_device_open(const char *wanted, cl_command_queue queue, isn_cl_device **device);
void isn_cl_device_close(isn_cl_device *device);

/* A buffer that starts as a copy of `data` and is read-only; or, with NULL, a writable one. */
isonn_status isn_cl_buffer_create(const isn_cl_device *device, const void *data, size_t bytes,
                                  cl_mem *buffer);

/* Refuses a queue that is out of order, or that belongs to another context or device. */
isonn_status isn_cl_check_queue(const isn_cl_device *device, cl_command_queue queue);

#endif

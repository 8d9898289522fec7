/* The runtime's way to a caller's queues and buffers. */
#include "backends/opencl/backend.h"

static isonn_status hold_queue(const isn_device_access *access, void *queue) {
    const isn_cl_backend *backend = access->backend;
    ISN_TRY(isn_cl_check_queue(backend->device, queue));
    return isn_cl_check(isn_cl.clRetainCommandQueue(queue), "retain the queue");
}

static isonn_status hold_buffer(const isn_device_access *access, void *handle, bool is_output,
                                size_t *bytes) {
    cl_context context = NULL;
    cl_mem_object_type type = 0;
    cl_mem_flags flags = 0;
    ISN_REQUIRE(
        !isn_cl.clGetMemObjectInfo(handle, CL_MEM_CONTEXT, sizeof context, &context, NULL) &&
            !isn_cl.clGetMemObjectInfo(handle, CL_MEM_TYPE, sizeof type, &type, NULL) &&
            !isn_cl.clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL) &&
            !isn_cl.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof *bytes, bytes, NULL) &&
            type == CL_MEM_OBJECT_BUFFER,
        ISONN_ERROR_ARGUMENT, "the OpenCL object is not a buffer");
    ISN_REQUIRE(context == access->context, ISONN_ERROR_ARGUMENT,
                "the OpenCL buffer belongs to another context than the program");
    /* Later layers may read an output. */
    ISN_REQUIRE(!(flags & (CL_MEM_WRITE_ONLY | (is_output ? CL_MEM_READ_ONLY : 0))),
                ISONN_ERROR_ARGUMENT, "kernels must be allowed to %s the OpenCL buffer",
                is_output ? "read and write" : "read");
    return isn_cl_check(isn_cl.clRetainMemObject(handle), "retain the buffer");
}

/* Runs that were left going use the arena that the next queue's runs will. */
static void drop_queue(void *queue) {
    isn_cl.clFinish(queue);
    isn_cl.clReleaseCommandQueue(queue);
}

static void drop_buffer(void *handle) {
    isn_cl.clReleaseMemObject(handle);
}

static isonn_status transfer(const isn_device_buffer *buffer, void *queue, void *host, size_t bytes,
                             bool to_device) {
    cl_command_queue used =
        queue ? queue : ((const isn_cl_backend *)buffer->access->backend)->queue;
    if (!to_device)
        return isn_cl_check(isn_cl.clEnqueueReadBuffer(used, buffer->handle, CL_TRUE,
                                                       buffer->offset, bytes, host, 0, NULL, NULL),
                            "read the buffer");
    /* A blocking write promises only that the host's bytes have been taken. */
    const cl_int code = isn_cl.clEnqueueWriteBuffer(used, buffer->handle, CL_TRUE, buffer->offset,
                                                    bytes, host, 0, NULL, NULL);
    return isn_cl_check(code == CL_SUCCESS ? isn_cl.clFinish(used) : code, "write the buffer");
}

static isonn_status mark(void *queue, void *event) {
    return isn_cl_check(isn_cl.clEnqueueMarkerWithWaitList(queue, 0, NULL, event), "mark a run");
}

isn_device_access isn_cl_access_to(isn_cl_backend *backend) {
    return (isn_device_access){.context = backend->device->context,
                               .device = backend->device->id,
                               .default_queue = backend->options.device_queue,
                               .backend = backend,
                               .hold_queue = hold_queue,
                               .hold_buffer = hold_buffer,
                               .drop_queue = drop_queue,
                               .drop_buffer = drop_buffer,
                               .transfer = transfer,
                               .mark = mark};
}

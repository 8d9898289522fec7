/* Host memory that a separate GPU reads and writes directly, without the driver's extra copy. It is
 * a buffer that stays mapped, and that no kernel uses. */
#include "backends/opencl/backend.h"

#include "base/checked.h"

#include <string.h>

/* Lies just before the memory that is handed out. */
typedef struct header {
    cl_mem buffer; /* NULL if the driver had none to give, and `start` is from the heap */
    void *start;
} header;

static header map_buffer(const isn_cl_backend *backend, size_t size) {
    cl_mem buffer =
        isn_cl.clCreateBuffer(backend->device->context, CL_MEM_ALLOC_HOST_PTR, size, NULL, NULL);
    if (!buffer)
        return (header){0};
    void *start =
        isn_cl.clEnqueueMapBuffer(backend->own_queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                  0, size, 0, NULL, NULL, NULL);
    if (!start)
        isn_cl.clReleaseMemObject(buffer);
    return (header){start ? buffer : NULL, start};
}

static void *allocate(void *user, size_t size, size_t alignment) {
    if (size > SIZE_MAX - alignment - sizeof(header))
        return NULL;
    size += alignment + sizeof(header);
    header own = map_buffer(user, size);
    if (!own.start && !(own.start = isn_allocate(NULL, size)))
        return NULL;
    unsigned char *memory = (unsigned char *)own.start + sizeof own;
    memory += -(uintptr_t)memory % alignment;
    memcpy(memory - sizeof own, &own, sizeof own);
    return memory;
}

static void release(void *user, void *memory) {
    const isn_cl_backend *backend = user;
    header own;
    memcpy(&own, (unsigned char *)memory - sizeof own, sizeof own);
    if (!own.buffer) {
        isn_release(NULL, own.start);
        return;
    }
    isn_cl.clEnqueueUnmapMemObject(backend->own_queue, own.buffer, own.start, 0, NULL, NULL);
    isn_cl.clFinish(backend->own_queue);
    isn_cl.clReleaseMemObject(own.buffer);
}

isonn_allocator isn_cl_pinned_allocator(isn_cl_backend *backend) {
    return (isonn_allocator){allocate, release, backend};
}

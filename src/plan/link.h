/* What ties a device's back end to one execution: the queue and the buffers that the caller has
 * given it. Handles are the device's own, and mean nothing to the runtime. */
#ifndef ISN_PLAN_LINK_H
#define ISN_PLAN_LINK_H

#include "base/shared_memory.h"

typedef struct isn_device_access isn_device_access;

/* A caller's buffer on a device, bound to an input or an output. */
typedef struct isn_device_buffer {
    const isn_device_access *access; /* NULL: none is bound */
    void *handle;
    size_t offset;
    bool is_written; /* by a step, in this run */
} isn_device_buffer;

/* An input or an output. A step knows its own by their host addresses. */
typedef struct isn_link_port {
    void *const *host;
    isn_device_buffer *buffer;
    const isn_shared_memory *mapping;
} isn_link_port;

typedef struct isn_link {
    const isn_device_access *access; /* of the queue */
    void *queue;                     /* NULL: the back end uses one of its own */
    isn_link_port *ports;
    size_t port_count;
    /* One step does this whole run, so it uses the ports' device buffers in place of their host
     * memory, which holds nothing. Otherwise the runtime moves the bytes. */
    bool is_direct;
    bool may_run_on; /* a direct step that touches no host memory need not wait for the device */
} isn_link;

/* What the runtime asks of a back end whose device has buffers and queues. Thread-safe. */
struct isn_device_access {
    void *context, *device; /* the handles that a caller needs to make those */
    void *default_queue;    /* the options' `device_queue` */
    void *backend;
    /* Each checks that the object suits the device, and keeps it alive until it is dropped. */
    isonn_status (*hold_queue)(const isn_device_access *access, void *queue);
    isonn_status (*hold_buffer)(const isn_device_access *access, void *handle, bool is_output,
                                size_t *bytes);
    void (*drop_queue)(void *queue);
    void (*drop_buffer)(void *handle);
    /* Copies after all that is on the queue, which may be NULL, and waits. */
    isonn_status (*transfer)(const isn_device_buffer *buffer, void *queue, void *host, size_t bytes,
                             bool to_device);
    /* An event that completes with all that is now on the queue. */
    isonn_status (*mark)(void *queue, void *event);
};

#endif

#include "backends/opencl/instance.h"

#include "backends/opencl/kernels/params.h"

typedef struct instance {
    const isn_cl_plan *plan;
    const isn_link *link;
    isn_region region;
    cl_command_queue own_queue;
    cl_mem arena;
    cl_kernel *kernels;
    /* By transfer: the caller's buffer in this run, if any; and the one that kernels now use in
     * place of the arena, which the instance holds so that its handle stays its own. */
    isn_device_buffer **callers;
    isn_cl_place *bound;
    bool has_stale_arguments;
} instance;

static isonn_status set_arguments(instance *run) {
    const isn_cl_plan *plan = run->plan;
    for (size_t i = 0; i < plan->launch_count; i++)
        ISN_TRY(isn_cl_set_arguments(plan->backend->device, &plan->launches[i], run->kernels[i],
                                     run->arena, run->bound));
    run->has_stale_arguments = false;
    return ISONN_OK;
}

static isonn_status prepare(instance *run) {
    const isn_cl_plan *plan = run->plan;
    const isn_cl_device *device = plan->backend->device;
    run->kernels = ISN_REGION_NEW(&run->region, cl_kernel, plan->launch_count);
    run->callers = ISN_REGION_NEW(&run->region, isn_device_buffer *, plan->transfer_count);
    run->bound = ISN_REGION_NEW(&run->region, isn_cl_place, plan->transfer_count);
    if (!run->kernels || !run->callers || !run->bound)
        return ISONN_ERROR_MEMORY;
    cl_int code = CL_SUCCESS;
    run->own_queue = isn_cl.clCreateCommandQueue(device->context, device->id, 0, &code);
    ISN_TRY(isn_cl_check(code, "create a queue"));
    ISN_TRY(isn_cl_arena_create(plan, run->own_queue, &run->arena));
    for (size_t i = 0; i < plan->launch_count; i++) {
        const isn_cl_launch *launch = &plan->launches[i];
        run->kernels[i] = isn_cl.clCreateKernel(launch->program, launch->chosen->kernel, &code);
        ISN_TRY(isn_cl_check(code, "create a kernel"));
    }
    return set_arguments(run);
}

isonn_status isn_cl_instance_open(void *plan, isn_link *link, void **opened) {
    const isonn_allocator *allocator = ((const isn_cl_plan *)plan)->backend->options.allocator;
    instance *run = isn_allocate(allocator, sizeof *run);
    if (!run)
        return ISONN_ERROR_MEMORY;
    *run = (instance){plan, link, {.allocator = allocator}};
    const isonn_status status = prepare(run);
    if (status == ISONN_OK)
        *opened = run;
    else
        isn_cl_instance_close(plan, run);
    return status;
}

void isn_cl_instance_close(void *plan, void *opened) {
    (void)plan;
    instance *run = opened;
    for (size_t i = 0; run->kernels && i < run->plan->launch_count && run->kernels[i]; i++)
        isn_cl.clReleaseKernel(run->kernels[i]);
    for (size_t i = 0; run->bound && i < run->plan->transfer_count; i++)
        if (run->bound[i].buffer)
            isn_cl.clReleaseMemObject(run->bound[i].buffer);
    if (run->arena)
        isn_cl.clReleaseMemObject(run->arena);
    if (run->own_queue)
        isn_cl.clReleaseCommandQueue(run->own_queue);
    isn_region_clear(&run->region);
    isn_release(run->region.allocator, run);
}

static isn_device_buffer *callers_buffer(const isn_link *link, const void *host) {
    for (size_t i = 0; link->is_direct && i < link->port_count; i++)
        if (link->ports[i].buffer->access && *link->ports[i].host == host)
            return link->ports[i].buffer;
    return NULL;
}

/* An input that an output will overwrite must be copied first. */
static bool is_overwritten(const instance *run, size_t input) {
    const isn_cl_transfer *transfers = run->plan->transfers;
    const isn_device_buffer *own = run->callers[input];
    for (size_t i = 0; i < run->plan->transfer_count; i++) {
        const isn_device_buffer *other = run->callers[i];
        if (transfers[i].is_output && other && other->handle == own->handle &&
            other->offset < own->offset + transfers[input].value->bytes &&
            own->offset < other->offset + transfers[i].value->bytes)
            return true;
    }
    return false;
}

static isn_cl_place place_in_callers(const instance *run, size_t index) {
    const isn_cl_transfer *transfer = &run->plan->transfers[index];
    const isn_device_buffer *buffer = run->callers[index];
    const bool serves = buffer && buffer->offset % ISN_CL_VECTOR_BYTES == 0 &&
                        transfer->value->is_transferred && transfer->value->transfer == index &&
                        (transfer->is_output || !is_overwritten(run, index));
    return serves ? (isn_cl_place){buffer->handle, buffer->offset} : (isn_cl_place){0};
}

static isonn_status bind(instance *run, void *const *hosts) {
    for (size_t i = 0; i < run->plan->transfer_count; i++)
        run->callers[i] = callers_buffer(run->link, hosts[i]);
    for (size_t i = 0; i < run->plan->transfer_count; i++) {
        const isn_cl_place place = place_in_callers(run, i);
        if (place.buffer == run->bound[i].buffer && place.offset == run->bound[i].offset)
            continue;
        if (place.buffer)
            isn_cl.clRetainMemObject(place.buffer);
        if (run->bound[i].buffer)
            isn_cl.clReleaseMemObject(run->bound[i].buffer);
        run->bound[i] = place;
        run->has_stale_arguments = true;
    }
    return run->has_stale_arguments ? set_arguments(run) : ISONN_OK;
}

static cl_int enqueue_transfer(const instance *run, cl_command_queue queue, size_t index,
                               void *host) {
    const isn_cl_transfer *transfer = &run->plan->transfers[index];
    const isn_cl_place place = isn_cl_place_of(transfer->value, run->arena, run->bound);
    const size_t offset = (size_t)place.offset;
    const size_t bytes = transfer->value->bytes;
    isn_device_buffer *callers = run->callers[index];
    if (!callers && transfer->is_output)
        return isn_cl.clEnqueueReadBuffer(queue, place.buffer, CL_FALSE, offset, bytes, host, 0,
                                          NULL, NULL);
    if (!callers)
        return isn_cl.clEnqueueWriteBuffer(queue, place.buffer, CL_FALSE, offset, bytes, host, 0,
                                           NULL, NULL);
    callers->is_written = transfer->is_output;
    if (place.buffer == callers->handle && offset == callers->offset)
        return CL_SUCCESS;
    if (transfer->is_output)
        return isn_cl.clEnqueueCopyBuffer(queue, place.buffer, callers->handle, offset,
                                          callers->offset, bytes, 0, NULL, NULL);
    return isn_cl.clEnqueueCopyBuffer(queue, callers->handle, place.buffer, callers->offset, offset,
                                      bytes, 0, NULL, NULL);
}

static isonn_status enqueue_transfers(const instance *run, cl_command_queue queue,
                                      void *const *hosts, bool outputs) {
    for (size_t i = 0; i < run->plan->transfer_count; i++)
        if (run->plan->transfers[i].is_output == outputs)
            ISN_TRY(isn_cl_check(enqueue_transfer(run, queue, i, hosts[i]), "move a tensor"));
    return ISONN_OK;
}

static isonn_status enqueue(const instance *run, cl_command_queue queue, void *const *hosts) {
    const isn_cl_plan *plan = run->plan;
    ISN_TRY(enqueue_transfers(run, queue, hosts, false));
    for (size_t i = 0; i < plan->launch_count; i++)
        ISN_TRY(isn_cl_check(isn_cl_enqueue(plan->launches[i].chosen, run->kernels[i], queue, NULL),
                             "launch a kernel"));
    return enqueue_transfers(run, queue, hosts, true);
}

static bool touches_host(const instance *run) {
    for (size_t i = 0; i < run->plan->transfer_count; i++)
        if (!run->callers[i])
            return true;
    return false;
}

/* Waits on an event of this run's own, because other threads may be adding to the queue. */
static isonn_status await(cl_command_queue queue) {
    cl_event done = NULL;
    ISN_TRY(isn_cl_check(isn_cl.clEnqueueMarkerWithWaitList(queue, 0, NULL, &done), "mark a run"));
    const cl_int code = isn_cl.clWaitForEvents(1, &done);
    isn_cl.clReleaseEvent(done);
    return isn_cl_check(code, "finish a run");
}

int isn_cl_instance_run(const void *params, const isn_call *call) {
    (void)params;
    instance *run = call->buffers[0];
    void *const *hosts = call->buffers + 1;
    cl_command_queue queue = run->link->queue ? run->link->queue : run->own_queue;
    isonn_status status = bind(run, hosts);
    if (status == ISONN_OK)
        status = enqueue(run, queue, hosts);
    if (status == ISONN_OK && (!run->link->may_run_on || touches_host(run)))
        status = await(queue);
    /* Nothing may still be using the host's memory once the step is over. */
    if (status != ISONN_OK)
        isn_cl.clFinish(queue);
    return (int)status;
}

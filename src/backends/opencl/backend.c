/* A partition becomes one step, whose slots are the host tensors that cross its boundary. */
#include "backends/opencl/instance.h"
#include "backends/opencl/lower/constants.h"
#include "plan/arena.h"

#include <stdio.h>
#include <string.h>

/* Keeps each tensor on the widest boundary that a device's memory system cares about. */
#define ARENA_ALIGNMENT 256

static isn_support supports(const isn_backend *base, const isn_node *node) {
    const isn_cl_backend *backend = (const isn_cl_backend *)base;
    if (!isn_cl_operator_for(backend, node))
        return ISN_SUPPORT_NONE;
    const bool has_floats =
        isn_type_is_float(node->inputs[0]->type) || isn_type_is_float(node->outputs[0]->type);
    return has_floats ? ISN_SUPPORT_APPROXIMATE : ISN_SUPPORT_EXACT;
}

static isonn_status plan_arena(isn_cl_plan *plan) {
    const isonn_allocator *allocator = plan->backend->options.allocator;
    isn_arena_buffer *buffers = isn_allocate_zeroed(allocator, plan->value_count, sizeof *buffers);
    if (!buffers)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < plan->value_count; i++) {
        const isn_cl_value *value = plan->values[i];
        buffers[i] = (isn_arena_buffer){value->bytes, value->first,
                                        ISN_MIN(value->last, plan->launch_count)};
    }
    const isonn_status status =
        isn_plan_arena(buffers, plan->value_count, &(isn_arena_options){allocator, ARENA_ALIGNMENT},
                       &plan->arena_bytes);
    for (size_t i = 0; i < plan->value_count; i++)
        plan->values[i]->offset = buffers[i].offset;
    plan->arena_bytes = ISN_MAX(plan->arena_bytes, ARENA_ALIGNMENT);
    isn_release(allocator, buffers);
    return status;
}

static void release_plan(void *context) {
    const isn_cl_plan *plan = context;
    for (size_t i = 0; i < plan->constant_count; i++)
        isn_cl.clReleaseMemObject(plan->constants[i]);
}

static isonn_status lower(isn_backend *base, const isn_partition *partition,
                          isn_schedule *schedule) {
    static const isn_instance_type instance_type = {isn_cl_instance_open, isn_cl_instance_close,
                                                    release_plan};
    isn_region *region = isn_schedule_region(schedule);
    isn_cl_plan *plan = ISN_REGION_NEW(region, isn_cl_plan, 1);
    if (!plan)
        return ISONN_ERROR_MEMORY;
    plan->backend = (isn_cl_backend *)base;
    const isn_buffer_id instance = isn_schedule_instance(schedule, &instance_type, plan);
    if (instance == ISN_NO_BUFFER)
        return ISONN_ERROR_MEMORY;
    ISN_TRY(isn_cl_lower_partition(plan->backend, partition, region, plan));
    ISN_TRY(plan_arena(plan));
    ISN_TRY(isn_cl_choose_variants(plan));

    isn_slot *slots = ISN_REGION_NEW(region, isn_slot, 1 + plan->transfer_count);
    if (!slots)
        return ISONN_ERROR_MEMORY;
    slots[0] = (isn_slot){instance, ISN_READ};
    for (size_t i = 0; i < plan->transfer_count; i++)
        slots[1 + i] = (isn_slot){isn_schedule_tensor(schedule, plan->transfers[i].tensor),
                                  plan->transfers[i].is_output ? ISN_WRITE : ISN_READ};
    return isn_schedule_add_step(schedule, &(isn_step){.name = "opencl",
                                                       .node = partition->nodes[0],
                                                       .fused_nodes = partition->node_count - 1,
                                                       .nodes = partition->nodes,
                                                       .kernel = isn_cl_instance_run,
                                                       .params = plan,
                                                       .slots = slots,
                                                       .slot_count = 1 + plan->transfer_count,
                                                       .rows = 1});
}

static void destroy(isn_backend *base) {
    isn_cl_backend *backend = (isn_cl_backend *)base;
    isn_cl_release_constants(backend);
    if (backend->queue)
        isn_cl.clReleaseCommandQueue(backend->queue);
    if (backend->own_queue)
        isn_cl.clReleaseCommandQueue(backend->own_queue);
    if (backend->device)
        isn_cl_device_close(backend->device);
    isn_release(backend->options.allocator, backend->tensor_states);
    isn_release(backend->options.allocator, backend);
}

static void read_tuning(isn_cl_backend *backend) {
    const char *setting = isn_environment("ISONN_OPENCL_TUNING");
    if (!setting)
        setting = backend->device->is_gpu ? "on" : "off";
    backend->tuning = !strcmp(setting, "off")   ? ISN_CL_TUNE_NOTHING
                      : !strcmp(setting, "on")  ? ISN_CL_TUNE_SAME_BITS
                      : !strcmp(setting, "all") ? ISN_CL_TUNE_EVERYTHING
                                                : ISN_CL_TUNE_BY_NAME;
    (void)snprintf(backend->tuning_name, sizeof backend->tuning_name, "%s", setting);
    backend->specializes = backend->device->is_gpu || backend->tuning != ISN_CL_TUNE_NOTHING;
}

static isonn_status open_device(isn_cl_backend *backend) {
    cl_command_queue callers = backend->options.device_queue;
    ISN_REQUIRE(!callers || !backend->options.device, ISONN_ERROR_ARGUMENT,
                "`device` and `device_queue` are both given");
    ISN_TRY(isn_cl_device_open(backend->options.device, callers, &backend->device));
    const isn_cl_device *device = backend->device;
    cl_int code = CL_SUCCESS;
    backend->own_queue = isn_cl.clCreateCommandQueue(device->context, device->id, 0, &code);
    ISN_TRY(isn_cl_check(code, "create a queue"));
    cl_command_queue queue = callers ? callers : backend->own_queue;
    ISN_TRY(isn_cl_check(isn_cl.clRetainCommandQueue(queue), "retain the queue"));
    backend->queue = queue;
    return ISONN_OK;
}

isonn_status isn_opencl_backend_create(const isn_backend_options *options, isn_backend **created) {
    isn_cl_backend *backend = isn_allocate_zeroed(options->allocator, 1, sizeof *backend);
    if (!backend)
        return ISONN_ERROR_MEMORY;
    backend->base = (isn_backend){.name = "opencl",
                                  .is_remote = true,
                                  .access = &backend->access,
                                  .supports = supports,
                                  .lower = lower,
                                  .destroy = destroy};
    backend->options = *options;
    backend->region.allocator = options->allocator;
    const isonn_status status = open_device(backend);
    if (status != ISONN_OK) {
        destroy(&backend->base);
        return status;
    }
    backend->access = isn_cl_access_to(backend);
    backend->pinned = isn_cl_pinned_allocator(backend);
    if (!backend->device->info.shares_host_memory && !options->allocator)
        backend->base.arena_allocator = &backend->pinned;
    isn_cl_cache_locate(&backend->cache);
    read_tuning(backend);
    *created = &backend->base;
    return ISONN_OK;
}

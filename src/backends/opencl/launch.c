#include "backends/opencl/plan.h"

#include <stdio.h>

isonn_status isn_cl_build_variant(isn_cl_backend *backend, const isn_cl_launch *launch,
                                  const isn_cl_variant *variant, cl_program *program) {
    char options[ISN_CL_OPTIONS_CAPACITY];
    (void)snprintf(options, sizeof options, "%s%s", launch->options, variant->options);
    return isn_cl_program_for(backend->device, &backend->cache, variant->kernel, options, program);
}

isonn_status isn_cl_arena_create(const isn_cl_plan *plan, cl_command_queue queue, cl_mem *arena) {
    ISN_TRY(isn_cl_buffer_create(plan->backend->device, NULL, plan->arena_bytes, arena));
    const cl_uint zero = 0;
    const cl_int code = isn_cl.clEnqueueFillBuffer(queue, *arena, &zero, sizeof zero, 0,
                                                   plan->arena_bytes, 0, NULL, NULL);
    return isn_cl_check(code == CL_SUCCESS ? isn_cl.clFinish(queue) : code, "allocate the arena");
}

isn_cl_place isn_cl_place_of(const isn_cl_value *value, cl_mem arena, const isn_cl_place *bound) {
    if (value->constant)
        return (isn_cl_place){value->constant, 0};
    if (value->is_transferred && bound && bound[value->transfer].buffer)
        return bound[value->transfer];
    return (isn_cl_place){arena, value->offset};
}

isonn_status isn_cl_set_arguments(const isn_cl_device *device, const isn_cl_launch *launch,
                                  cl_kernel kernel, cl_mem arena, const isn_cl_place *bound) {
    /* Not every driver takes a null buffer. NVIDIA's does, and spends time on any other. */
    const isn_cl_place absent = {device->is_nvidia ? NULL : arena};
    cl_int code = isn_cl.clSetKernelArg(kernel, 0, launch->params_size, launch->params);
    for (cl_uint i = 0; i < launch->operand_count && code == CL_SUCCESS; i++) {
        const isn_cl_place place =
            launch->operands[i] ? isn_cl_place_of(launch->operands[i], arena, bound) : absent;
        code = isn_cl.clSetKernelArg(kernel, 1 + 2 * i, sizeof place.buffer, &place.buffer);
        if (code == CL_SUCCESS)
            code = isn_cl.clSetKernelArg(kernel, 2 + 2 * i, sizeof place.offset, &place.offset);
    }
    return isn_cl_check(code, "set a kernel's arguments");
}

cl_int isn_cl_enqueue(const isn_cl_variant *variant, cl_kernel kernel, cl_command_queue queue,
                      cl_event *event) {
    const size_t all[] = {variant->groups[0] * variant->group_size, variant->groups[1]};
    const size_t group[] = {variant->group_size, 1};
    return isn_cl.clEnqueueNDRangeKernel(queue, kernel, 2, NULL, all, group, 0, NULL, event);
}

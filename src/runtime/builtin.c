#include "runtime/builtin.h"

#include "base/error.h"
#include "ir/ops/control.h"
#include "runtime/custom.h"

#include <string.h>

/* A row is a byte. */
static int copy_bytes(const void *params, const isn_call *call) {
    (void)params;
    memcpy((char *)call->buffers[1] + call->begin, (const char *)call->buffers[0] + call->begin,
           call->end - call->begin);
    return ISN_KERNEL_OK;
}

static isonn_status add_copy(const isn_node *node, isn_schedule *schedule, isn_buffer_id from,
                             isn_buffer_id to) {
    const isn_slot slots[] = {{from, ISN_READ}, {to, ISN_WRITE}};
    const isn_tensor *tensor = node->output_count ? node->outputs[0] : node->inputs[0];
    return isn_schedule_add_step(schedule, &(isn_step){.name = "copy",
                                                       .node = node,
                                                       .kernel = copy_bytes,
                                                       .slots = slots,
                                                       .slot_count = 2,
                                                       .rows = isn_tensor_bytes(tensor)});
}

static int run_custom(const void *params, const isn_call *call) {
    const isn_node *node = params;
    return (int)isn_run_custom(node, (const void *const *)call->buffers,
                               call->buffers + node->input_count, call->scratch);
}

int isn_observation(const void *params, const isn_call *call) {
    (void)params;
    (void)call;
    return ISN_KERNEL_OK;
}

/* Adds a step whose buffers are the node's first `input_count` inputs, and then its outputs. */
static isonn_status add_node_step(isn_schedule *schedule, isn_step step, size_t input_count,
                                  isn_access output_access) {
    const isn_node *node = step.node;
    step.slot_count = input_count + node->output_count;
    isn_slot *slots = ISN_REGION_NEW(isn_schedule_region(schedule), isn_slot, step.slot_count);
    if (!slots)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < input_count; i++)
        slots[i] = (isn_slot){isn_schedule_tensor(schedule, node->inputs[i]), ISN_READ};
    for (size_t i = 0; i < node->output_count; i++)
        slots[input_count + i] =
            (isn_slot){isn_schedule_tensor(schedule, node->outputs[i]), output_access};
    step.slots = slots;
    step.params = node;
    step.rows = 1;
    return isn_schedule_add_step(schedule, &step);
}

isonn_status isn_add_observation(const isn_node *node, isn_schedule *schedule) {
    const isn_step step = {.name = "observe", .node = node, .kernel = isn_observation};
    return add_node_step(schedule, step, 0, ISN_READ);
}

static isn_buffer_id variable_buffer(const isn_node *node, isn_schedule *schedule) {
    const isn_variable_attrs *attrs = node->attrs;
    return isn_schedule_variable(schedule, (size_t)attrs->variable);
}

static isonn_status lower_node(const isn_node *node, isn_schedule *schedule) {
    if (node->op == ISN_OP_CUSTOM) {
        const isn_step step = {.name = "custom",
                               .node = node,
                               .kernel = run_custom,
                               .scratch_bytes = isn_custom_scratch_bytes(node)};
        return add_node_step(schedule, step, node->input_count, ISN_WRITE);
    }
    if (node->def->flags & ISN_OP_IS_VIEW &&
        isn_schedule_alias(schedule, node->outputs[0], node->inputs[0], 0))
        return ISONN_OK;
    const isn_buffer_id from = node->op == ISN_OP_READ_VARIABLE
                                   ? variable_buffer(node, schedule)
                                   : isn_schedule_tensor(schedule, node->inputs[0]);
    const isn_buffer_id to = node->op == ISN_OP_ASSIGN_VARIABLE
                                 ? variable_buffer(node, schedule)
                                 : isn_schedule_tensor(schedule, node->outputs[0]);
    return add_copy(node, schedule, from, to);
}

static isonn_status lower(isn_backend *backend, const isn_partition *partition,
                          isn_schedule *schedule) {
    (void)backend;
    for (size_t i = 0; i < partition->node_count; i++)
        ISN_TRY(lower_node(partition->nodes[i], schedule));
    return ISONN_OK;
}

static isn_support supports(const isn_backend *backend, const isn_node *node) {
    (void)backend;
    const bool is_own = node->def->flags & ISN_OP_IS_VIEW || node->op == ISN_OP_READ_VARIABLE ||
                        node->op == ISN_OP_ASSIGN_VARIABLE || node->op == ISN_OP_CUSTOM;
    return is_own ? ISN_SUPPORT_EXACT : ISN_SUPPORT_NONE;
}

static void destroy(isn_backend *backend) {
    (void)backend;
}

isn_backend *isn_builtin_backend(void) {
    static isn_backend builtin = {
        .name = "runtime", .supports = supports, .lower = lower, .destroy = destroy};
    return &builtin;
}

#include "backends/reference/reference.h"

#include "backends/reference/ops.h"
#include "base/checked.h"
#include "base/error.h"

static const isn_reference_op *const groups[] = {
    isn_reference_attention_ops, isn_reference_binary_ops,    isn_reference_conv_ops,
    isn_reference_convert_ops,   isn_reference_detection_ops, isn_reference_index_ops,
    isn_reference_matmul_ops,    isn_reference_move_ops,      isn_reference_normalize_ops,
    isn_reference_pool_ops,      isn_reference_q_format_ops,  isn_reference_random_ops,
    isn_reference_recurrent_ops, isn_reference_reduce_ops,    isn_reference_reshape_ops,
    isn_reference_resize_ops,    isn_reference_sample_ops,    isn_reference_signal_ops,
    isn_reference_unary_ops,
};

typedef struct reference_backend {
    isn_backend base;
    const isonn_allocator *allocator;
} reference_backend;

typedef struct step_params {
    const isn_reference_op *op;
    const isn_node *node;
} step_params;

static const isn_reference_op *find_op(isn_op op) {
    for (size_t group = 0; group < ISN_COUNT_OF(groups); group++)
        for (const isn_reference_op *row = groups[group]; row->run; row++)
            if (row->op == op)
                return row;
    return NULL;
}

/* An empty tensor's other axes may be billions long, and loops over those would do nothing. */
static bool has_results(const isn_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (isn_tensor_elements(node->outputs[i]) > 0)
            return true;
    return false;
}

static size_t scratch_bytes(const isn_reference_op *op, const isn_node *node) {
    return op->scratch_bytes && has_results(node) ? op->scratch_bytes(node) : 0;
}

isonn_status isn_reference_evaluate(const isn_node *node, const void *const *inputs,
                                    void *const *outputs) {
    const isn_reference_op *op = find_op(node->op);
    ISN_REQUIRE_SUPPORTED(op, "%s cannot be evaluated alone", node->def->name);
    if (!has_results(node))
        return ISONN_OK;
    const isonn_allocator *allocator = node->graph->region.allocator;
    const size_t bytes = scratch_bytes(op, node);
    void *scratch = bytes ? isn_allocate(allocator, bytes) : NULL;
    if (bytes && !scratch)
        return ISONN_ERROR_MEMORY;
    const isonn_status status = op->run(&(isn_reference_call){node, inputs, outputs, scratch});
    isn_release(allocator, scratch);
    return status;
}

static int run_step(const void *params, const isn_call *call) {
    const step_params *step = params;
    return (int)step->op->run(&(isn_reference_call){step->node, (const void *const *)call->buffers,
                                                    call->buffers + step->node->input_count,
                                                    call->scratch});
}

static isonn_status lower_node(const isn_node *node, isn_schedule *schedule) {
    isn_region *region = isn_schedule_region(schedule);
    const size_t slot_count = node->input_count + node->output_count;
    step_params *params = ISN_REGION_NEW(region, step_params, 1);
    isn_slot *slots = ISN_REGION_NEW(region, isn_slot, slot_count);
    if (!params || !slots)
        return ISONN_ERROR_MEMORY;
    *params = (step_params){find_op(node->op), node};
    for (size_t i = 0; i < slot_count; i++) {
        const bool is_input = i < node->input_count;
        const isn_tensor *tensor =
            is_input ? node->inputs[i] : node->outputs[i - node->input_count];
        slots[i].buffer = isn_schedule_tensor(schedule, tensor);
        slots[i].access = is_input ? ISN_READ : ISN_WRITE;
    }
    return isn_schedule_add_step(schedule,
                                 &(isn_step){.name = "reference",
                                             .node = node,
                                             .kernel = run_step,
                                             .params = params,
                                             .slots = slots,
                                             .slot_count = slot_count,
                                             .rows = has_results(node),
                                             .scratch_bytes = scratch_bytes(params->op, node)});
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
    return find_op(node->op) ? ISN_SUPPORT_EXACT : ISN_SUPPORT_NONE;
}

static void destroy(isn_backend *backend) {
    isn_release(((reference_backend *)backend)->allocator, backend);
}

isonn_status isn_reference_backend_create(const isn_backend_options *options,
                                          isn_backend **backend) {
    reference_backend *reference = isn_allocate(options->allocator, sizeof *reference);
    if (!reference)
        return ISONN_ERROR_MEMORY;
    *reference = (reference_backend){
        {.name = "reference", .supports = supports, .lower = lower, .destroy = destroy},
        options->allocator};
    *backend = &reference->base;
    return ISONN_OK;
}

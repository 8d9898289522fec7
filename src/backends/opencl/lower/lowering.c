#include "backends/opencl/lower/lowering.h"

#include "backends/opencl/lower/constants.h"
#include "backends/opencl/lower/operators.h"
#include "base/half.h"

#include <stdio.h>
#include <string.h>

bool isn_cl_keep(isn_cl_lowering *lowering, isonn_status status) {
    if (lowering->status == ISONN_OK)
        lowering->status = status;
    return lowering->status == ISONN_OK;
}

static void *require(isn_cl_lowering *lowering, void *memory) {
    isn_cl_keep(lowering, memory ? ISONN_OK : ISONN_ERROR_MEMORY);
    return memory;
}

void *isn_cl_allocate(isn_cl_lowering *lowering, size_t count, size_t size) {
    if (lowering->status != ISONN_OK)
        return NULL;
    return require(lowering,
                   isn_allocate_zeroed(lowering->backend->options.allocator, count, size));
}

void isn_cl_release(isn_cl_lowering *lowering, void *memory) {
    isn_release(lowering->backend->options.allocator, memory);
}

int isn_cl_format(const isn_cl_backend *backend, isonn_type type) {
    switch (type) {
    case ISONN_FLOAT32: return backend->narrows ? ISN_CL_HALF : ISN_CL_FLOAT;
    case ISONN_FLOAT16: return ISN_CL_HALF;
    case ISONN_INT8:
    case ISONN_UINT8: return ISN_CL_BYTE;
    case ISONN_INT16: return ISN_CL_SHORT;
    case ISONN_INT32: return ISN_CL_INT;
    case ISONN_INT64: return ISN_CL_LONG;
    case ISONN_BOOL: return ISN_CL_BOOL;
    default: return ISN_CL_NO_FORMAT;
    }
}

static bool is_narrowed(const isn_cl_backend *backend, isonn_type type) {
    return type == ISONN_FLOAT32 && backend->narrows;
}

size_t isn_cl_element_bytes(const isn_cl_backend *backend, isonn_type type) {
    return isn_type_size(is_narrowed(backend, type) ? ISONN_FLOAT16 : type);
}

isn_cl_value *isn_cl_temporary(isn_cl_lowering *lowering, size_t bytes) {
    isn_cl_plan *plan = lowering->plan;
    if (lowering->status != ISONN_OK)
        return NULL;
    isn_cl_value *value = require(lowering, ISN_REGION_NEW(lowering->region, isn_cl_value, 1));
    isn_cl_value **values = require(
        lowering, isn_region_grow(lowering->region, plan->values, plan->value_count, sizeof value));
    if (!value || !values)
        return NULL;
    *value =
        (isn_cl_value){.bytes = bytes, .first = plan->launch_count, .last = plan->launch_count};
    plan->values = values;
    return values[plan->value_count++] = value;
}

static isn_cl_value *temporary_for(isn_cl_lowering *lowering, const isn_tensor *tensor) {
    return isn_cl_temporary(lowering, isn_tensor_elements(tensor) *
                                          isn_cl_element_bytes(lowering->backend, tensor->type));
}

void isn_cl_assign(isn_cl_lowering *lowering, const isn_tensor *tensor, isn_cl_value *value) {
    *isn_cl_state(lowering, tensor) = (isn_cl_tensor_state){.value = value};
}

isn_cl_value *isn_cl_output(isn_cl_lowering *lowering, const isn_tensor *tensor) {
    isn_cl_assign(lowering, tensor, temporary_for(lowering, tensor));
    return isn_cl_state(lowering, tensor)->value;
}

/* Inputs arrive before the first launch, and outputs leave after the last. */
static void add_transfer(isn_cl_lowering *lowering, const isn_tensor *tensor, isn_cl_value *value,
                         bool is_output) {
    isn_cl_plan *plan = lowering->plan;
    if (lowering->status != ISONN_OK)
        return;
    isn_cl_transfer *transfers =
        require(lowering, isn_region_grow(lowering->region, plan->transfers, plan->transfer_count,
                                          sizeof *transfers));
    if (!transfers)
        return;
    plan->transfers = transfers;
    if (!value->is_transferred && !value->constant) {
        value->is_transferred = true;
        value->transfer = plan->transfer_count;
    }
    if (is_output)
        value->last = SIZE_MAX;
    else
        value->first = 0;
    transfers[plan->transfer_count++] = (isn_cl_transfer){tensor, value, is_output};
}

static isn_cl_value *import(isn_cl_lowering *lowering, const isn_tensor *tensor) {
    isn_cl_value *arrived = isn_cl_temporary(lowering, isn_tensor_bytes(tensor));
    add_transfer(lowering, tensor, arrived, false);
    if (!is_narrowed(lowering->backend, tensor->type))
        return arrived;
    isn_cl_value *narrow = temporary_for(lowering, tensor);
    isn_cl_cast(lowering, isn_tensor_elements(tensor), ISN_CL_FLOAT, arrived, ISN_CL_HALF, narrow);
    return narrow;
}

static void export(isn_cl_lowering *lowering, const isn_tensor *tensor) {
    isn_cl_value *value = isn_cl_state(lowering, tensor)->value;
    if (is_narrowed(lowering->backend, tensor->type)) {
        isn_cl_value *wide = isn_cl_temporary(lowering, isn_tensor_bytes(tensor));
        isn_cl_cast(lowering, isn_tensor_elements(tensor), ISN_CL_HALF, value, ISN_CL_FLOAT, wide);
        value = wide;
    }
    add_transfer(lowering, tensor, value, true);
}

isn_cl_value *isn_cl_input(isn_cl_lowering *lowering, const isn_tensor *tensor) {
    if (!tensor)
        return NULL;
    isn_cl_tensor_state *state = isn_cl_state(lowering, tensor);
    if (!state->value)
        state->value =
            tensor->data ? isn_cl_upload_tensor(lowering, tensor) : import(lowering, tensor);
    return state->value;
}

const isn_node *isn_cl_sole_user(const isn_cl_lowering *lowering, const isn_tensor *tensor) {
    return lowering->partition->escapes[tensor->id] ? NULL : isn_tensor_sole_user(tensor);
}

void isn_cl_add_launch(isn_cl_lowering *lowering, int format, const void *params, size_t size,
                       isn_cl_value *const *operands, size_t operand_count) {
    isn_cl_plan *plan = lowering->plan;
    lowering->launch = &lowering->placeholder;
    if (lowering->status != ISONN_OK)
        return;
    const void *copy = require(lowering, isn_region_copy(lowering->region, params, size));
    isn_cl_launch *launches =
        require(lowering, isn_region_grow(lowering->region, plan->launches, plan->launch_count,
                                          sizeof *launches));
    if (!copy || !launches)
        return;
    plan->launches = launches;
    isn_cl_launch *launch = lowering->launch = &launches[plan->launch_count];
    *launch = (isn_cl_launch){.node = lowering->node,
                              .params = copy,
                              .params_size = size,
                              .operand_count = operand_count};
    for (size_t i = 0; i < operand_count; i++) {
        launch->operands[i] = operands[i];
        if (operands[i])
            operands[i]->last = ISN_MAX(operands[i]->last, plan->launch_count);
    }
    plan->launch_count++;
    isn_cl_define(lowering, "FORMAT", format);
}

void isn_cl_define(isn_cl_lowering *lowering, const char *macro, int value) {
    char *options = lowering->launch->options;
    const size_t length = strlen(options);
    (void)snprintf(options + length, sizeof lowering->launch->options - length, " -D%s=%d", macro,
                   value);
}

void isn_cl_specialize(isn_cl_lowering *lowering, const char *macro, int value) {
    if (lowering->backend->specializes)
        isn_cl_define(lowering, macro, value);
}

void isn_cl_add_variant(isn_cl_lowering *lowering, const isn_cl_variant *variant) {
    isn_cl_launch *launch = lowering->launch;
    if (lowering->status != ISONN_OK)
        return;
    isn_cl_variant *variants =
        require(lowering, isn_region_grow(lowering->region, launch->variants, launch->variant_count,
                                          sizeof *variants));
    if (!variants)
        return;
    launch->variants = variants;
    variants[launch->variant_count++] = *variant;
}

void isn_cl_run_items(isn_cl_lowering *lowering, const char *kernel, size_t count, size_t repeats) {
    const size_t group_size = lowering->backend->device->group_size;
    isn_cl_add_variant(lowering,
                       &(isn_cl_variant){.kernel = kernel,
                                         .groups = {isn_divide_up(count, group_size), repeats},
                                         .group_size = group_size});
}

isn_cl_divider isn_cl_divide_by(size_t divisor) {
    uint32_t shift = 0;
    while (UINT64_C(1) << shift < divisor)
        shift++;
    const uint64_t excess = (UINT64_C(1) << shift) - divisor;
    return (isn_cl_divider){(uint32_t)divisor, (uint32_t)((excess << 32) / divisor + 1), shift};
}

isn_cl_rescale isn_cl_rescale_of(const isn_rescale *rescale, bool is_wide) {
    if (rescale->rounding == ISONN_ROUND_NEAREST_EVEN)
        return (isn_cl_rescale){ISN_CL_ROUND_EVEN, (int32_t)isn_float_bits(rescale->factor), 0};
    if (rescale->rounding == ISONN_ROUND_DOUBLE && !is_wide)
        return (isn_cl_rescale){ISN_CL_ROUND_TWICE, rescale->multiplier, rescale->exponent};
    if (rescale->rounding == ISONN_ROUND_SHIFT && rescale->multiplier == 1 << 30)
        return (isn_cl_rescale){ISN_CL_ROUND_ONCE, 1, rescale->exponent - 1};
    const int64_t cut = ISN_MIN(((int64_t)rescale->multiplier + (1 << 15)) >> 16, INT16_MAX);
    return (isn_cl_rescale){ISN_CL_ROUND_ONCE, (int32_t)cut, rescale->exponent - 15};
}

isn_cl_encoding isn_cl_encoding_of(const isn_tensor *tensor, isn_clamp clamp,
                                   isonn_rounding rounding) {
    if (!isn_type_is_integer(tensor->type) || isn_type_bits(tensor->type) > 32)
        return (isn_cl_encoding){.scale = 1};
    const isn_int_range range = isn_clamp_quantized(clamp, tensor, rounding);
    return (isn_cl_encoding){isn_tensor_scale(tensor, 0), isn_tensor_zero_point(tensor, 0),
                             (int32_t)range.min, (int32_t)range.max, isn_cl_flip_of(tensor->type)};
}

static isonn_status reserve_states(isn_cl_backend *backend, size_t count) {
    if (count <= backend->tensor_capacity)
        return ISONN_OK;
    isn_release(backend->options.allocator, backend->tensor_states);
    backend->tensor_states =
        isn_allocate_zeroed(backend->options.allocator, count, sizeof *backend->tensor_states);
    backend->tensor_capacity = backend->tensor_states ? count : 0;
    return backend->tensor_states ? ISONN_OK : ISONN_ERROR_MEMORY;
}

static void clear_states(isn_cl_lowering *lowering, const isn_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            isn_cl_assign(lowering, node->inputs[i], NULL);
    for (size_t i = 0; i < node->output_count; i++)
        isn_cl_assign(lowering, node->outputs[i], NULL);
}

/* A node whose output is no longer pending has been fused into an earlier one. */
static void lower_node(isn_cl_lowering *lowering, const isn_node *node) {
    lowering->node = node;
    if (isn_cl_state(lowering, node->outputs[0])->is_pending)
        isn_cl_operator_for(lowering->backend, node)->lower(lowering, node);
    for (size_t i = 0; i < node->output_count; i++)
        if (lowering->partition->escapes[node->outputs[i]->id])
            export(lowering, node->outputs[i]);
    if (lowering->status != ISONN_OK)
        isn_fail_at_node(lowering->status, node);
}

/* Halves would only cost an integer network its exact bits, and conversions alone their range. */
static bool gains_from_halves(const isn_partition *partition) {
    bool has_real_work = false;
    bool has_integer_layer = false;
    for (size_t i = 0; i < partition->node_count; i++) {
        const isn_node *node = partition->nodes[i];
        const bool is_real =
            isn_type_is_float(node->inputs[0]->type) && isn_type_is_float(node->outputs[0]->type);
        const bool is_layer = isn_cl_is_layer(node);
        if (is_real && is_layer)
            return true;
        has_real_work |= is_real && !(node->def->flags & ISN_OP_IS_VIEW);
        has_integer_layer |= is_layer;
    }
    return has_real_work && !has_integer_layer;
}

isonn_status isn_cl_lower_partition(isn_cl_backend *backend, const isn_partition *partition,
                                    isn_region *region, isn_cl_plan *plan) {
    ISN_TRY(reserve_states(backend, partition->graph->tensor_count));
    isn_cl_lowering lowering = {backend, partition, region, plan};
    backend->narrows = backend->options.allow_float16 && gains_from_halves(partition);
    for (size_t i = 0; i < partition->node_count; i++)
        for (size_t j = 0; j < partition->nodes[i]->output_count; j++)
            isn_cl_state(&lowering, partition->nodes[i]->outputs[j])->is_pending = true;
    for (size_t i = 0; i < partition->node_count && lowering.status == ISONN_OK; i++)
        lower_node(&lowering, partition->nodes[i]);
    for (size_t i = 0; i < partition->node_count; i++)
        clear_states(&lowering, partition->nodes[i]);
    backend->narrows = false;
    return lowering.status;
}

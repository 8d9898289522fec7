/* Pools, and the reductions, which are pools with one window. */
#include "ir/ops/pool.h"

#include "backends/cpu/int16.h"
#include "backends/cpu/lines.h"
#include "backends/cpu/requant.h"
#include "ir/ops/reduce.h"
#include "kernels/pool.h"

enum {
    MOST_AVERAGED_BYTES = 1 << 15,
    MOST_SUMMED_BYTES = 1 << 23
};

static isonn_status add_step_between(isn_lowering *lowering, isn_slot input, isn_slot output,
                                     size_t batch, isn_pool_params *params) {
    const isn_vector_kernels *vectors = lowering->cpu->vectors;
    const isn_node *node = lowering->node;
    const bool is_float = !isn_cpu_is_q8(node->inputs[0]);
    isn_step step = {.name = is_float ? "pool_f32" : "pool_q8",
                     .kernel = is_float ? vectors->pool_f32 : vectors->pool_q8,
                     .params = params,
                     ISN_SLOTS(input, output)};
    params->input_flip = isn_cpu_flip(node->inputs[0], false);
    isn_cpu_share_lines(lowering, batch, (double)vectors->lanes, 1, &params->layout, &step);
    return isn_cpu_add_step(lowering, &step, sizeof *params);
}

/* The largest of int16 values is found among the same values as floats. */
static isonn_status add_pool_step(isn_lowering *lowering, size_t batch, isn_pool_params *params) {
    const isn_tensor *x = lowering->node->inputs[0];
    const isn_tensor *y = lowering->node->outputs[0];
    if (!isn_cpu_is_q16(x))
        return add_step_between(lowering, isn_cpu_read(lowering, x), isn_cpu_write(lowering, y),
                                batch, params);
    const isn_slot input = isn_cpu_temporary(lowering, isn_tensor_elements(x) * sizeof(float));
    const isn_slot output = isn_cpu_temporary(lowering, isn_tensor_elements(y) * sizeof(float));
    ISN_TRY(isn_cpu_convert_q16(lowering, isn_cpu_read(lowering, x), input, isn_tensor_elements(x),
                                (isn_convert_q16_params){1, true}));
    ISN_TRY(add_step_between(lowering, isn_cpu_reread(input), output, batch, params));
    return isn_cpu_convert_q16(lowering, isn_cpu_reread(output), isn_cpu_write(lowering, y),
                               isn_tensor_elements(y), (isn_convert_q16_params){1, false});
}

static bool every_window_has_a_tap(isn_window_axis whole) {
    const isn_axis axis = isn_cpu_axis(whole);
    for (int32_t i = 0; i < axis.output; i++) {
        const isn_tap_span taps = isn_taps_inside(&axis, i);
        if (taps.begin == taps.end)
            return false;
    }
    return true;
}

static bool stays_inside(isn_window_axis axis, int32_t before, int32_t after) {
    const int64_t end =
        (int64_t)(axis.output - 1) * axis.stride + (axis.kernel - 1) * axis.dilation;
    return axis.pad_before <= before && end - axis.pad_before < (int64_t)axis.input + after;
}

static bool supports_pool(const isn_node *node) {
    const isn_pool_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0];
    const isn_window_geometry window = isn_pool_geometry_of(node);
    if (node->output_count > 1 || x->shape.rank > 4 || isn_pool_dwarfs_input(node) ||
        !every_window_has_a_tap(window.height) || !every_window_has_a_tap(window.width) ||
        !isn_tensor_same_encoding(x, node->outputs[0]))
        return false;
    if (node->op == ISN_OP_MAX_POOL)
        return isn_cpu_is_f32(x) || isn_cpu_is_q8(x) || isn_cpu_is_q16(x);
    if (isn_cpu_is_f32(x))
        return !attrs->count_padding ||
               (stays_inside(window.height, INT32_MAX, window.height.pad_after) &&
                stays_inside(window.width, INT32_MAX, window.width.pad_after));
    return isn_cpu_is_q8(x) && node->rounding == ISONN_ROUND_DOUBLE &&
           (int64_t)window.height.kernel * window.width.kernel <= MOST_AVERAGED_BYTES &&
           (!attrs->count_padding ||
            (stays_inside(window.height, 0, 0) && stays_inside(window.width, 0, 0)));
}

static isonn_status lower_pool(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_pool_attrs *attrs = node->attrs;
    const isn_window_geometry window = isn_pool_geometry_of(node);
    isn_pool_params params = {.layout = {isn_cpu_axis(window.height), isn_cpu_axis(window.width),
                                         (size_t)window.input_channels},
                              .function =
                                  node->op == ISN_OP_MAX_POOL ? ISN_POOL_MAX : ISN_POOL_AVERAGE,
                              .min = attrs->clamp.min,
                              .max = attrs->clamp.max};
    if (isn_cpu_is_q16(node->inputs[0])) {
        const isn_int_range range =
            isn_clamp_quantized(attrs->clamp, node->outputs[0], node->rounding);
        params.min = (float)range.min;
        params.max = (float)range.max;
    } else if (isn_cpu_is_q8(node->inputs[0])) {
        isn_output_range *range = &params.requant.range;
        *range = isn_cpu_output_range(node->outputs[0], attrs->clamp, node->rounding);
        range->zero_point = (int16_t)-range->flip;
    } else if (params.function == ISN_POOL_AVERAGE && attrs->count_padding) {
        params.function = ISN_POOL_SUM;
        params.scale = 1.0F / ((float)window.height.kernel * (float)window.width.kernel);
    }
    return add_pool_step(lowering, (size_t)window.batch, &params);
}

/* x as [outer, length, inner], reduced along the middle. */
typedef struct reduction {
    size_t outer, length, inner;
} reduction;

/* Returns false if a kept axis lies between two reduced ones. */
static bool find_reduction(const isn_node *node, reduction *found) {
    const isn_shape *shape = &node->inputs[0]->shape;
    const isn_tensor *axes = isn_node_input(node, 1);
    if (axes && !axes->data)
        return false;
    const uint32_t reduced = isn_reduced_axes_of(node);
    *found = (reduction){1, 1, 1};
    for (int axis = 0; axis < shape->rank; axis++) {
        const size_t size = (size_t)shape->dim[axis];
        if (size > 1 && reduced >> axis & 1 && found->inner > 1)
            return false;
        *(reduced >> axis & 1 ? &found->length
          : found->length > 1 ? &found->inner
                              : &found->outer) *= size;
    }
    return true;
}

static bool is_sum(const isn_node *node) {
    return node->op == ISN_OP_SUM || node->op == ISN_OP_MEAN;
}

static bool supports_reduce(const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    reduction found;
    if (!find_reduction(node, &found))
        return false;
    if (isn_cpu_is_f32(x) && isn_cpu_is_f32(y))
        return true;
    if (!isn_cpu_is_q8(x) || !isn_cpu_is_q8(y))
        return false;
    if (!is_sum(node))
        return isn_tensor_same_encoding(x, y);
    if (!isn_tensor_is_quantized(x) || node->rounding == ISONN_ROUND_SHIFT ||
        found.length > MOST_SUMMED_BYTES)
        return false;
    const isn_rescale rescale = isn_reduce_rescale_of(node);
    return rescale.exponent <= 0 || rescale.multiplier >= 1 << 30;
}

static isonn_status lower_rows(isn_lowering *lowering, reduction found, isn_pool_params *pool) {
    const isn_node *node = lowering->node;
    const isn_reduce_rows_params floats = {found.length, pool->function, pool->scale};
    isn_step step = {.name = "reduce_rows_f32",
                     .kernel = lowering->cpu->vectors->reduce_rows_f32,
                     .params = &floats,
                     ISN_SLOTS(isn_cpu_read(lowering, node->inputs[0]),
                               isn_cpu_write(lowering, node->outputs[0])),
                     .rows = found.outer,
                     .grain =
                         isn_cpu_grain(lowering, found.outer, 20 + (double)found.length / 8, 16)};
    if (isn_cpu_is_f32(node->inputs[0]))
        return isn_cpu_add_step(lowering, &step, sizeof floats);
    pool->input_flip = isn_cpu_flip(node->inputs[0], false);
    step.name = "reduce_rows_q8";
    step.kernel = lowering->cpu->vectors->reduce_rows_q8;
    step.params = pool;
    return isn_cpu_add_step(lowering, &step, sizeof *pool);
}

static isonn_status lower_reduce(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_tensor *x = node->inputs[0];
    reduction found = {1, 1, 1};
    find_reduction(node, &found);
    const int32_t length = (int32_t)found.length;
    isn_pool_params params = {
        .layout = {{1, 1, 1, 1, 1, 0}, {length, 1, length, 1, 1, 0}, found.inner},
        .function = is_sum(node)                    ? ISN_POOL_SUM
                    : node->op == ISN_OP_REDUCE_MAX ? ISN_POOL_MAX
                                                    : ISN_POOL_MIN,
        .scale = node->op == ISN_OP_MEAN ? 1.0F / (float)length : 1.0F,
        .min = -INFINITY,
        .max = INFINITY};
    if (isn_cpu_is_q8(x))
        params.requant.range =
            isn_cpu_output_range(node->outputs[0], (isn_clamp)ISN_NO_CLAMP, node->rounding);
    if (isn_cpu_is_q8(x) && is_sum(node)) {
        const isn_rescale rescale = isn_reduce_rescale_of(node);
        params.bias = -length * isn_cpu_zero_point(x, 0, false);
        ISN_TRY(isn_cpu_build_uniform_requant(lowering, &rescale, 1, ISN_NEVER_SPLIT,
                                              params.requant.range, &params.requant));
    }
    return found.inner == 1 ? lower_rows(lowering, found, &params)
                            : add_pool_step(lowering, found.outer, &params);
}

static bool supports_arg(const isn_node *node) {
    const isonn_type indices = node->outputs[0]->type;
    reduction found;
    return (isn_cpu_is_q8(node->inputs[0]) || isn_cpu_is_f32(node->inputs[0])) &&
           (indices == ISONN_INT32 || indices == ISONN_INT64) &&
           !((const isn_arg_attrs *)node->attrs)->last_index && find_reduction(node, &found) &&
           found.length < MOST_SUMMED_BYTES;
}

static isonn_status lower_arg(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_tensor *x = node->inputs[0];
    const bool is_min = node->op == ISN_OP_ARG_MIN;
    reduction found = {1, 1, 1};
    find_reduction(node, &found);
    const isn_arg_columns_params params = {
        {found.length, isn_tensor_bytes(x),
         (uint8_t)(isn_cpu_is_f32(x) ? is_min << 7 : isn_cpu_flip(x, false) ^ -is_min),
         node->outputs[0]->type == ISONN_INT64},
        found.inner,
        isn_cpu_is_f32(x)};
    const bool is_rows = found.inner == 1 && !params.is_float;
    const double cycles =
        8 + (double)found.length * (is_rows ? 0.125 : 3 + (double)found.inner / 4);
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = is_rows ? "arg_max_q8" : "arg_columns",
                    .kernel = is_rows ? lowering->cpu->vectors->arg_max_q8
                                      : lowering->cpu->vectors->arg_columns,
                    .params = &params,
                    ISN_SLOTS(isn_cpu_read(lowering, x), isn_cpu_write(lowering, node->outputs[0])),
                    .rows = found.outer,
                    .grain = isn_cpu_grain(lowering, found.outer, cycles, 1)},
        sizeof params);
}

const isn_cpu_op isn_cpu_pool_ops[] = {
    {ISN_OP_AVERAGE_POOL, supports_pool, lower_pool},
    {ISN_OP_MAX_POOL, supports_pool, lower_pool},
    {ISN_OP_SUM, supports_reduce, lower_reduce},
    {ISN_OP_MEAN, supports_reduce, lower_reduce},
    {ISN_OP_REDUCE_MAX, supports_reduce, lower_reduce},
    {ISN_OP_REDUCE_MIN, supports_reduce, lower_reduce},
    {ISN_OP_ARG_MAX, supports_arg, lower_arg},
    {ISN_OP_ARG_MIN, supports_arg, lower_arg},
    {0},
};

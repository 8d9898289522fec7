/* The middle of an inverted residual network on bytes: a depthwise convolution, the pointwise one
 * that narrows it, and the one that widens that again, as one launch. */
#include "backends/opencl/lower/weighted.h"

#include <stdio.h>

/* Every work group reads both layers' weights. */
#define MAX_WEIGHT_BYTES (400 * 1024)
#define SMALL_GROUP 256
#define LARGE_GROUP 512

static bool can_follow(const isn_cl_lowering *lowering, const isn_node *first, const isn_tensor *x,
                       const isn_node *second) {
    const isn_tensor *y = second->outputs[0];
    if (!isn_cl_is_pointwise(second) || !isn_cl_state(lowering, y)->is_pending ||
        second->inputs[0] != x || second->rounding != first->rounding ||
        !isn_type_is_8bit(y->type) || isn_tensor_dim(y, -1) % 4 != 0)
        return false;
    /* It would do as well to share a launch with an elementwise node. */
    const isn_node *after = isn_cl_sole_user(lowering, y);
    return !after || !(after->def->flags & ISN_OP_IS_ELEMENTWISE || after->op == ISN_OP_LOOKUP);
}

static size_t most_rows(const isn_cl_gemm *first, size_t group_size) {
    const size_t second_vectors = isn_divide_up(first->columns, ISN_CL_VECTOR_BYTES);
    return (ISN_CL_SEPARABLE_VECTORS - group_size) / (first->vectors + 1 + second_vectors + 1);
}

static void add_variants(isn_cl_lowering *lowering, const isn_cl_gemm *first) {
    const isn_cl_device *device = lowering->backend->device;
    for (size_t size = LARGE_GROUP; size >= SMALL_GROUP; size /= 2) {
        if (size > device->max_group_size || most_rows(first, size) == 0)
            continue;
        for (size_t per_unit = 4; per_unit > 0; per_unit /= 2) {
            const size_t share =
                ISN_MIN(isn_divide_up(first->rows, per_unit * device->info.compute_units),
                        most_rows(first, size));
            isn_cl_variant variant = {
                "bottleneck", .groups = {isn_divide_up(first->rows, share), 1}, .group_size = size};
            (void)snprintf(variant.name, sizeof variant.name, "bottleneck-%zu-%zu", size, per_unit);
            (void)snprintf(variant.options, sizeof variant.options,
                           " -DSLICES=1 -DROW_LANES=%zu -DCOLUMN_LANES=1 -DROWS=1 -DQUADS=1", size);
            isn_cl_add_variant(lowering, &variant);
        }
    }
}

static const isn_node *find_second(const isn_cl_lowering *lowering, const isn_node *node,
                                   const isn_cl_gemm *params, const isn_cl_ending *ending) {
    if (!isn_type_is_8bit(node->inputs[0]->type) || !ending->params.is_aligned ||
        !isn_type_is_8bit(ending->result->type) ||
        lowering->backend->device->max_group_size < SMALL_GROUP ||
        most_rows(params, SMALL_GROUP) == 0)
        return NULL;
    ISN_FOR_EACH_USE(use, ending->result)
        if (can_follow(lowering, node, ending->result, use->node) &&
            (size_t)isn_tensor_dim(ending->result, -1) == params->columns &&
            (uint64_t)params->columns *
                    (params->depth + (uint64_t)isn_tensor_dim(use->node->outputs[0], -1)) <=
                MAX_WEIGHT_BYTES)
            return use->node;
    return NULL;
}

bool isn_cl_add_bottleneck(isn_cl_lowering *lowering, const isn_node *node,
                           const isn_cl_product *product, const isn_cl_gemm *params,
                           const isn_cl_ending *ending) {
    const isn_node *next = find_second(lowering, node, params, ending);
    if (!next)
        return false;
    const isn_cl_deferred *depthwise = product->depthwise;
    const isn_cl_product second = isn_cl_conv_product(lowering, next);
    isn_cl_bottleneck all = {{*params, depthwise->params},
                             isn_cl_gemm_of(lowering->backend, next, &second)};
    all.second.finish = isn_cl_finish_of(next, second.clamp, all.second.columns);
    isn_cl_add_launch(
        lowering, ISN_CL_BYTE, &all, sizeof all,
        ISN_CL_OPERANDS(depthwise->x, product->weights.packed, product->weights.channels,
                        ending->addend, ending->table, ending->y, depthwise->weights.packed,
                        depthwise->weights.channels, second.weights.packed, second.weights.channels,
                        isn_cl_output(lowering, next->outputs[0])));
    isn_cl_define_depthwise(lowering, &depthwise->params);
    isn_cl_define_ending(lowering, ending);
    isn_cl_define(lowering, "UNIT_BYTES", ISN_CL_VECTOR_BYTES);
    isn_cl_define(lowering, "HAS_WEIGHT_ZERO",
                  product->weights.has_zero_points || second.weights.has_zero_points);
    lowering->launch->shape_size = offsetof(isn_cl_gemm, x_zero);
    (void)snprintf(lowering->launch->label, sizeof lowering->launch->label,
                   "bottleneck %u x %u x %u x %u", params->rows, params->depth, params->columns,
                   all.second.columns);
    add_variants(lowering, params);
    return true;
}

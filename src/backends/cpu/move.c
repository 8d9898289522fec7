/* The operators that only move elements. */
#include "ir/ops/move.h"

#include "backends/cpu/strided.h"
#include "backends/cpu/unary.h"
#include "ir/ops/index.h"
#include "kernels/copy.h"

/* A box of elements in a buffer: where it starts, and the steps in bytes along its axes. */
typedef struct box {
    isn_slot slot;
    ptrdiff_t strides[ISONN_MAX_RANK];
} box;

static box box_of(isn_slot slot, const isn_tensor *tensor) {
    box whole = {.slot = slot};
    isn_broadcast_strides(tensor, &tensor->shape, whole.strides);
    return whole;
}

static void advance(box *moved, int axis, int64_t positions) {
    moved->slot.offset += (size_t)((ptrdiff_t)positions * moved->strides[axis]);
}

static isn_walk walk_between(const box *source, const box *target, const isn_shape *shape) {
    isn_walk walk = ISN_EMPTY_WALK;
    for (int axis = 0; axis < shape->rank; axis++)
        isn_walk_add_axis(&walk, (size_t)shape->dim[axis], source->strides[axis],
                          target->strides[axis], 0);
    return walk;
}

static isonn_status copy_box(isn_lowering *lowering, const box *source, const box *target,
                             const isn_shape *shape) {
    const isn_walk walk = walk_between(source, target, shape);
    return isn_cpu_copy(lowering, source->slot, target->slot, &walk,
                        isn_type_size(lowering->node->outputs[0]->type));
}

static box input_box(isn_lowering *lowering, size_t index) {
    const isn_tensor *tensor = lowering->node->inputs[index];
    return box_of(isn_cpu_read(lowering, tensor), tensor);
}

static box output_box(isn_lowering *lowering, size_t index) {
    const isn_tensor *tensor = lowering->node->outputs[index];
    return box_of(isn_cpu_write(lowering, tensor), tensor);
}

static isonn_status copy_to_output(isn_lowering *lowering, const box *source) {
    const box target = output_box(lowering, 0);
    return copy_box(lowering, source, &target, &lowering->node->outputs[0]->shape);
}

static bool moves_whole_bytes(const isn_node *node) {
    for (size_t i = 0; i < ISN_MIN(node->input_count, 32); i++)
        if (node->def->shape_inputs >> i & 1 && node->inputs[i] && !node->inputs[i]->data)
            return false;
    return isn_type_bits(node->outputs[0]->type) >= 8;
}

static isonn_status lower_transpose(isn_lowering *lowering) {
    const isn_permutation permutation = isn_transpose_permutation_of(lowering->node);
    const box whole = input_box(lowering, 0);
    box source = whole;
    for (int axis = 0; axis < permutation.rank; axis++)
        source.strides[axis] = whole.strides[permutation.axis[axis]];
    return copy_to_output(lowering, &source);
}

static isonn_status lower_slice(isn_lowering *lowering) {
    const isn_slice_geometry slice = isn_slice_geometry_of(lowering->node);
    box source = input_box(lowering, 0);
    for (int axis = 0; axis < lowering->node->inputs[0]->shape.rank; axis++) {
        advance(&source, axis, slice.start[axis]);
        source.strides[axis] *= (ptrdiff_t)slice.step[axis];
    }
    return copy_to_output(lowering, &source);
}

static isonn_status lower_broadcast(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    box source = {.slot = isn_cpu_read(lowering, node->inputs[0])};
    isn_broadcast_strides(node->inputs[0], &node->outputs[0]->shape, source.strides);
    return copy_to_output(lowering, &source);
}

static isonn_status lower_tile(isn_lowering *lowering) {
    const isn_tensor *x = lowering->node->inputs[0];
    const box source = input_box(lowering, 0);
    const box target = output_box(lowering, 0);
    isn_walk walk = ISN_EMPTY_WALK;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const int64_t size = x->shape.dim[axis];
        isn_walk_add_axis(&walk, (size_t)(lowering->node->outputs[0]->shape.dim[axis] / size), 0,
                          target.strides[axis] * (ptrdiff_t)size, 0);
        isn_walk_add_axis(&walk, (size_t)size, source.strides[axis], target.strides[axis], 0);
    }
    return isn_cpu_copy(lowering, source.slot, target.slot, &walk, isn_type_size(x->type));
}

/* Lets a part that is one run of bytes lie inside the whole, where it needs no copy. */
static bool place_inside(isn_lowering *lowering, const isn_tensor *part, const isn_tensor *whole,
                         size_t offset) {
    return isn_shape_product(&whole->shape, 0, isn_join_axis_of(lowering->node)) == 1 &&
           isn_schedule_alias(lowering->schedule, part, whole, offset);
}

static isonn_status lower_split(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const int axis = isn_join_axis_of(node);
    box source = input_box(lowering, 0);
    for (size_t i = 0; i < node->output_count; i++) {
        const isn_tensor *part = node->outputs[i];
        if (!place_inside(lowering, part, node->inputs[0], source.slot.offset)) {
            const box target = output_box(lowering, i);
            ISN_TRY(copy_box(lowering, &source, &target, &part->shape));
        }
        advance(&source, axis, part->shape.dim[axis]);
    }
    return ISONN_OK;
}

static bool supports_concat(const isn_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (isn_concat_rescales(node, i) &&
            !(isn_cpu_is_q8(node->inputs[i]) && isn_cpu_is_q8(node->outputs[0])))
            return false;
    return moves_whole_bytes(node);
}

static isonn_status rescale_part(isn_lowering *lowering, size_t index, box *source) {
    const isn_tensor *part = lowering->node->inputs[index];
    isn_lookup_params params;
    for (int byte = 0; byte < (int)sizeof params.table; byte++)
        params.table[byte] =
            (uint8_t)isn_concat_rescale(lowering->node, index, isn_cpu_stored_value(part, byte));
    const isn_slot rescaled = isn_cpu_temporary(lowering, isn_tensor_bytes(part));
    ISN_TRY(isn_cpu_lookup(lowering, source->slot, rescaled, isn_tensor_bytes(part), &params));
    source->slot = isn_cpu_reread(rescaled);
    return ISONN_OK;
}

static isonn_status lower_concat(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const int axis = isn_join_axis_of(node);
    box target = output_box(lowering, 0);
    for (size_t i = 0; i < node->input_count; i++) {
        const isn_tensor *part = node->inputs[i];
        const bool rescales = isn_concat_rescales(node, i);
        if (rescales || !place_inside(lowering, part, node->outputs[0], target.slot.offset)) {
            box source = input_box(lowering, i);
            if (rescales)
                ISN_TRY(rescale_part(lowering, i, &source));
            ISN_TRY(copy_box(lowering, &source, &target, &part->shape));
        }
        advance(&target, axis, part->shape.dim[axis]);
    }
    return ISONN_OK;
}

static isn_pad_mode pad_mode_of(const isn_node *node) {
    return ((const isn_pad_attrs *)node->attrs)->mode;
}

static bool supports_pad(const isn_node *node) {
    const isn_tensor *value = isn_node_input(node, 2);
    if (!moves_whole_bytes(node) || (value && !value->data) || node->outputs[0]->quant.count > 1)
        return false;
    const isn_pad_geometry pad = isn_pad_geometry_of(node);
    const isn_pad_mode mode = pad_mode_of(node);
    for (int axis = 0; axis < node->inputs[0]->shape.rank; axis++) {
        const int64_t widest = ISN_MAX(pad.before[axis], pad.after[axis]);
        const bool repeats = widest > 0 && widest >= node->inputs[0]->shape.dim[axis];
        if (pad.before[axis] < 0 || pad.after[axis] < 0 ||
            (repeats && mode != ISN_PAD_CONSTANT && mode != ISN_PAD_EDGE))
            return false;
    }
    return true;
}

/* Copies one axis's two borders from the inside of y, where `inner` and `shape` say what is filled
 * so far, and then counts them in. */
static isonn_status pad_axis(isn_lowering *lowering, const isn_pad_geometry *pad, int axis,
                             box *inner, isn_shape *shape) {
    const isn_pad_mode mode = pad_mode_of(lowering->node);
    const int64_t length = shape->dim[axis];
    const int64_t before = pad->before[axis];
    const int64_t starts[2] = {0, before + length};
    const int64_t counts[2] = {before, pad->after[axis]};
    for (int side = 0; side < 2; side++) {
        if (counts[side] == 0)
            continue;
        box source = *inner;
        box target = *inner;
        source.slot.access = ISN_READ;
        advance(&source, axis, isn_pad_source(mode, starts[side], length, before, counts[1]));
        advance(&target, axis, starts[side] - before);
        source.strides[axis] *= mode == ISN_PAD_EDGE ? 0 : mode == ISN_PAD_WRAP ? 1 : -1;
        shape->dim[axis] = counts[side];
        ISN_TRY(copy_box(lowering, &source, &target, shape));
    }
    advance(inner, axis, -before);
    shape->dim[axis] = before + length + counts[1];
    return ISONN_OK;
}

static isonn_status lower_pad(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_tensor *y = node->outputs[0];
    const isn_pad_geometry pad = isn_pad_geometry_of(node);
    const bool is_constant = pad_mode_of(node) == ISN_PAD_CONSTANT;
    const box source = input_box(lowering, 0);
    box inner = output_box(lowering, 0);
    isn_shape shape = node->inputs[0]->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        advance(&inner, axis, pad.before[axis]);
    if (is_constant) {
        const isn_tensor *value = isn_node_input(node, 2);
        int64_t zero_point = 0;
        if (isn_tensor_is_quantized(y))
            isn_store_integer(y->type, &zero_point, 0, isn_tensor_zero_point(y, 0));
        const isn_walk walk = walk_between(&source, &inner, &shape);
        ISN_TRY(isn_cpu_fill_around(lowering, isn_cpu_write(lowering, y), isn_tensor_bytes(y),
                                    inner.slot.offset, &walk, value ? value->data : &zero_point,
                                    isn_type_size(y->type)));
    }
    ISN_TRY(copy_box(lowering, &source, &inner, &shape));
    for (int axis = shape.rank - 1; axis >= 0 && !is_constant; axis--)
        ISN_TRY(pad_axis(lowering, &pad, axis, &inner, &shape));
    return ISONN_OK;
}

static bool supports_gather(const isn_node *node) {
    const isonn_type indices = node->inputs[1]->type;
    return moves_whole_bytes(node) && (indices == ISONN_INT32 || indices == ISONN_INT64);
}

static isonn_status lower_gather(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_gather_geometry geometry = isn_gather_geometry_of(node);
    const isn_gather_params params = {geometry.outer,
                                      geometry.length,
                                      geometry.count,
                                      geometry.inner * isn_type_size(node->inputs[0]->type),
                                      node->inputs[1]->type == ISONN_INT64,
                                      ((const isn_gather_attrs *)node->attrs)->wrap_negative};
    const size_t rows = geometry.batches * geometry.outer * geometry.count;
    /* The kernel copies bytes, so a misaligned table needs no aligned copy. */
    const isn_tensor *table = node->inputs[0];
    const isn_slot source = isn_tensor_is_aligned(table)
                                ? isn_cpu_read(lowering, table)
                                : isn_cpu_constant(lowering, table->data, isn_tensor_bytes(table));
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = "gather",
                    .kernel = isn_gather_kernel,
                    .params = &params,
                    ISN_SLOTS(source, isn_cpu_read(lowering, node->inputs[1]),
                              isn_cpu_write(lowering, node->outputs[0])),
                    .rows = rows,
                    .grain = isn_cpu_grain(lowering, rows, 4 + (double)params.item_bytes / 8, 1)},
        sizeof params);
}

const isn_cpu_op isn_cpu_move_ops[] = {
    {ISN_OP_TRANSPOSE, moves_whole_bytes, lower_transpose},
    {ISN_OP_SLICE, moves_whole_bytes, lower_slice},
    {ISN_OP_BROADCAST, moves_whole_bytes, lower_broadcast},
    {ISN_OP_TILE, moves_whole_bytes, lower_tile},
    {ISN_OP_SPLIT, moves_whole_bytes, lower_split},
    {ISN_OP_CONCAT, supports_concat, lower_concat},
    {ISN_OP_PAD, supports_pad, lower_pad},
    {ISN_OP_GATHER, supports_gather, lower_gather},
    {0},
};

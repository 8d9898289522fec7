#include "ir/ops/move.h"

#include "backends/reference/copy.h"
#include "backends/reference/ops.h"
#include "base/checked.h"

/* Position p of a box is element offset + sum(p[i] * stride[i]) of a tensor. */
typedef struct placement {
    int64_t offset, stride[ISONN_MAX_RANK];
} placement;

static placement whole(const isn_tensor *tensor) {
    size_t strides[ISONN_MAX_RANK];
    isn_shape_strides(&tensor->shape, strides);
    placement place = {0};
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        place.stride[axis] = (int64_t)strides[axis];
    return place;
}

static size_t element_at(const placement *place, const int64_t *position, int axes) {
    int64_t index = place->offset;
    for (int axis = 0; axis < axes; axis++)
        index += position[axis] * place->stride[axis];
    return (size_t)index;
}

/* Copies as many elements as `box` has, in runs as long as both sides allow. */
static void copy_box(const isn_tensor *box, void *to, placement to_place, const void *from,
                     placement from_place) {
    int axes = box->shape.rank;
    int64_t run = 1, position[ISONN_MAX_RANK] = {0};
    while (axes > 0 && to_place.stride[axes - 1] == run && from_place.stride[axes - 1] == run)
        run *= box->shape.dim[--axes];
    const size_t count = isn_tensor_elements(box);
    for (size_t done = 0; done < count; done += (size_t)run) {
        isn_copy_elements(box->type, to, element_at(&to_place, position, axes), from,
                          element_at(&from_place, position, axes), (size_t)run);
        isn_advance_position(position, &box->shape, axes);
    }
}

static isonn_status read_into_output(const isn_reference_call *call, placement source) {
    const isn_tensor *y = call->node->outputs[0];
    copy_box(y, call->outputs[0], whole(y), call->inputs[0], source);
    return ISONN_OK;
}

static isonn_status run_transpose(const isn_reference_call *call) {
    const isn_permutation permutation = isn_transpose_permutation_of(call->node);
    const placement x = whole(call->node->inputs[0]);
    placement source = {0};
    for (int axis = 0; axis < permutation.rank; axis++)
        source.stride[axis] = x.stride[permutation.axis[axis]];
    return read_into_output(call, source);
}

static isonn_status run_slice(const isn_reference_call *call) {
    const isn_slice_geometry slice = isn_slice_geometry_of(call->node);
    placement source = whole(call->node->inputs[0]);
    for (int axis = 0; axis < call->node->inputs[0]->shape.rank; axis++) {
        source.offset += slice.start[axis] * source.stride[axis];
        source.stride[axis] *= slice.step[axis];
    }
    return read_into_output(call, source);
}

static isonn_status run_broadcast(const isn_reference_call *call) {
    const isn_tensor *x = call->node->inputs[0];
    const int added = call->node->outputs[0]->shape.rank - x->shape.rank;
    const placement own = whole(x);
    placement source = {0};
    for (int axis = 0; axis < x->shape.rank; axis++)
        source.stride[added + axis] = x->shape.dim[axis] == 1 ? 0 : own.stride[axis];
    return read_into_output(call, source);
}

static void rescale_part(const isn_reference_call *call, size_t input, placement target) {
    const isn_tensor *x = call->node->inputs[input];
    const size_t count = isn_tensor_elements(x);
    int64_t position[ISONN_MAX_RANK] = {0};
    for (size_t i = 0; i < count; i++) {
        const int32_t stored = (int32_t)isn_load_integer(x->type, call->inputs[input], i);
        isn_store_integer(x->type, call->outputs[0], element_at(&target, position, x->shape.rank),
                          isn_concat_rescale(call->node, input, stored));
        isn_advance_position(position, &x->shape, x->shape.rank);
    }
}

static isonn_status run_concat(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const int axis = isn_join_axis_of(node);
    placement target = whole(node->outputs[0]);
    for (size_t i = 0; i < node->input_count; i++) {
        const isn_tensor *x = node->inputs[i];
        if (isn_concat_rescales(node, i))
            rescale_part(call, i, target);
        else
            copy_box(x, call->outputs[0], target, call->inputs[i], whole(x));
        target.offset += x->shape.dim[axis] * target.stride[axis];
    }
    return ISONN_OK;
}

static isonn_status run_split(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const int axis = isn_join_axis_of(node);
    placement source = whole(node->inputs[0]);
    for (size_t i = 0; i < node->output_count; i++) {
        const isn_tensor *y = node->outputs[i];
        copy_box(y, call->outputs[i], whole(y), call->inputs[0], source);
        source.offset += y->shape.dim[axis] * source.stride[axis];
    }
    return ISONN_OK;
}

static isonn_status run_update_slice(const isn_reference_call *call) {
    const isn_tensor *x = call->node->inputs[0], *update = call->node->inputs[1];
    placement target = whole(x);
    read_into_output(call, target);
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const int64_t start =
            isn_load_integer(call->node->inputs[2]->type, call->inputs[2], (size_t)axis);
        target.offset += isn_clamp_i64(start, 0, x->shape.dim[axis] - update->shape.dim[axis]) *
                         target.stride[axis];
    }
    copy_box(update, call->outputs[0], target, call->inputs[1], whole(update));
    return ISONN_OK;
}

/* Copies runs over the trailing axes that are not padded. */
static void pad(const isn_reference_call *call, isn_pad_mode mode, const isn_pad_geometry *amounts,
                const void *value) {
    const isn_tensor *x = call->node->inputs[0], *y = call->node->outputs[0];
    const placement source = whole(x);
    int axes = x->shape.rank;
    while (axes > 0 && amounts->before[axes - 1] == 0 && amounts->after[axes - 1] == 0)
        axes--;
    const size_t run = (size_t)isn_shape_product(&y->shape, axes, y->shape.rank);
    int64_t position[ISONN_MAX_RANK] = {0}, from[ISONN_MAX_RANK];
    for (size_t done = 0, count = isn_tensor_elements(y); done < count; done += run) {
        bool is_inside = true;
        for (int axis = 0; axis < axes; axis++) {
            from[axis] = isn_pad_source(mode, position[axis], x->shape.dim[axis],
                                        amounts->before[axis], amounts->after[axis]);
            is_inside &= from[axis] >= 0;
        }
        if (is_inside)
            isn_copy_elements(y->type, call->outputs[0], done, call->inputs[0],
                              element_at(&source, from, axes), run);
        for (size_t i = 0; !is_inside && i < run; i++)
            isn_copy_elements(y->type, call->outputs[0], done + i, value, 0, 1);
        isn_advance_position(position, &y->shape, axes);
    }
}

static isonn_status run_pad(const isn_reference_call *call) {
    const isn_tensor *y = call->node->outputs[0];
    const isn_pad_geometry amounts = isn_pad_geometry_of(call->node);
    const void *value = isn_reference_input(call, 2);
    _Alignas(int64_t) unsigned char zero[sizeof(int64_t)] = {0};
    if (isn_tensor_is_quantized(y))
        isn_store_integer(y->type, zero, 0, isn_tensor_zero_point(y, 0));
    pad(call, ((const isn_pad_attrs *)call->node->attrs)->mode, &amounts, value ? value : zero);
    return ISONN_OK;
}

static isonn_status run_tile(const isn_reference_call *call) {
    const isn_shape *x = &call->node->inputs[0]->shape, *y = &call->node->outputs[0]->shape;
    isn_pad_geometry amounts = {0};
    for (int axis = 0; axis < x->rank; axis++)
        amounts.after[axis] = y->dim[axis] - x->dim[axis];
    pad(call, ISN_PAD_WRAP, &amounts, &(int64_t){0});
    return ISONN_OK;
}

const isn_reference_op isn_reference_move_ops[] = {
    {ISN_OP_TRANSPOSE, run_transpose},
    {ISN_OP_CONCAT, run_concat},
    {ISN_OP_SPLIT, run_split},
    {ISN_OP_SLICE, run_slice},
    {ISN_OP_UPDATE_SLICE, run_update_slice},
    {ISN_OP_PAD, run_pad},
    {ISN_OP_TILE, run_tile},
    {ISN_OP_BROADCAST, run_broadcast},
    {0},
};

#include "codegen/lower.h"
#include "ir/ops/index.h"
#include "ir/ops/move.h"

#define BYTE_VALUES 256
#define TABLE_COST 6

/* A walk over `shape`, from the start of `from` to the start of `to`. */
static isn_micro_walk walk_between(isn_unit *unit, const isn_shape *shape, const isn_tensor *to,
                                   const isn_tensor *from) {
    isn_micro_walk walk = isn_walk_over(shape);
    isn_walk_set_buffer(&walk, 0, isn_place_of(unit, to), &to->shape, isn_type_size(to->type));
    isn_walk_set_buffer(&walk, 1, isn_place_of(unit, from), &from->shape,
                        isn_type_size(from->type));
    return walk;
}

static void start_at(isn_micro_walk *walk, size_t buffer, int axis, int64_t position) {
    walk->places[buffer].offset += (size_t)(position * walk->steps[buffer][axis]);
}

isonn_status isn_lower_transpose(isn_unit *unit) {
    const isn_permutation order = isn_transpose_permutation_of(unit->node);
    isn_add_transpose(unit, unit->node->inputs[0], order.axis,
                      isn_place_of(unit, unit->node->outputs[0]));
    return ISONN_OK;
}

static isonn_status add_rescaled_part(isn_unit *unit, isn_micro_walk walk, size_t input) {
    const isonn_type type = unit->node->inputs[input]->type;
    if (!isn_type_is_8bit(type))
        return ISN_NO_KERNEL("joins %s tensors of unequal scales", isn_type_name(type));
    uint8_t *table = isn_unit_memory(unit, BYTE_VALUES, 1);
    for (int64_t value = isn_type_min(type); table && value <= isn_type_max(type); value++)
        table[(uint8_t)value] = (uint8_t)isn_concat_rescale(unit->node, input, (int32_t)value);
    isn_begin_layer(unit, "copy", "isn_each", "isn_copy_params");
    isn_set(unit, "bytes", 1);
    isn_set_array(unit, "table", ISONN_UINT8, table, BYTE_VALUES);
    isn_add_walk(unit, walk, "isn_table_line", TABLE_COST);
    return ISONN_OK;
}

isonn_status isn_lower_join(isn_unit *unit) {
    const isn_node *node = unit->node;
    const bool joins = node->op == ISN_OP_CONCAT;
    const isn_tensor *whole = joins ? node->outputs[0] : node->inputs[0];
    const int axis = isn_join_axis_of(node);
    int64_t position = 0;
    for (size_t i = 0; i < (joins ? node->input_count : node->output_count); i++) {
        const isn_tensor *part = joins ? node->inputs[i] : node->outputs[i];
        if (isn_tensor_elements(part) == 0)
            continue;
        isn_micro_walk walk =
            walk_between(unit, &part->shape, joins ? whole : part, joins ? part : whole);
        start_at(&walk, joins ? 0 : 1, axis, position);
        position += part->shape.dim[axis];
        if (joins && isn_concat_rescales(node, i))
            ISN_TRY(add_rescaled_part(unit, walk, i));
        else
            isn_add_copy(unit, walk, isn_type_size(part->type));
    }
    return ISONN_OK;
}

isonn_status isn_lower_slice(isn_unit *unit) {
    const isn_tensor *x = unit->node->inputs[0], *y = unit->node->outputs[0];
    const isn_slice_geometry geometry = isn_slice_geometry_of(unit->node);
    isn_micro_walk walk = walk_between(unit, &y->shape, y, x);
    for (int axis = 0; axis < walk.rank; axis++) {
        start_at(&walk, 1, axis, geometry.start[axis]);
        walk.steps[1][axis] *= geometry.step[axis];
    }
    isn_add_copy(unit, walk, isn_type_size(y->type));
    return ISONN_OK;
}

isonn_status isn_lower_update_slice(isn_unit *unit) {
    const isn_tensor *x = unit->node->inputs[0], *update = unit->node->inputs[1];
    const isn_tensor *starts = unit->node->inputs[2], *y = unit->node->outputs[0];
    ISN_REQUIRE_SUPPORTED(starts->data, "its starts must be constants");
    isn_add_plain_copy(unit, isn_place_of(unit, y), isn_place_of(unit, x), isn_tensor_bytes(y));
    if (isn_tensor_elements(update) == 0)
        return ISONN_OK;
    isn_micro_walk walk = walk_between(unit, &update->shape, y, update);
    for (int axis = 0; axis < walk.rank; axis++)
        start_at(&walk, 0, axis,
                 isn_clamp_i64(isn_load_integer(starts->type, starts->data, (size_t)axis), 0,
                               y->shape.dim[axis] - update->shape.dim[axis]));
    isn_add_copy(unit, walk, isn_type_size(y->type));
    return ISONN_OK;
}

isonn_status isn_lower_repeat(isn_unit *unit) {
    const isn_tensor *x = unit->node->inputs[0], *y = unit->node->outputs[0];
    const isn_micro_walk plain = walk_between(unit, &y->shape, y, x);
    isn_micro_walk walk = plain;
    for (int axis = 0; unit->node->op == ISN_OP_TILE && axis < plain.rank; axis++) {
        const int64_t length = x->shape.dim[axis];
        walk.rank = 2 * axis + 2;
        walk.size[2 * axis] = plain.size[axis] / length;
        walk.size[2 * axis + 1] = length;
        walk.steps[0][2 * axis] = plain.steps[0][axis] * length;
        walk.steps[0][2 * axis + 1] = plain.steps[0][axis];
        walk.steps[1][2 * axis] = 0;
        walk.steps[1][2 * axis + 1] = plain.steps[1][axis];
    }
    isn_add_copy(unit, walk, isn_type_size(y->type));
    return ISONN_OK;
}

/* `geometry.length` is the product of the `depth` lengths, and `inner` counts bytes. */
static void begin_gather(isn_unit *unit, isn_gather_geometry geometry, const int64_t *lengths,
                         size_t depth, isonn_type index_type) {
    int32_t *narrow = isn_unit_memory(unit, depth, sizeof *narrow);
    for (size_t i = 0; narrow && i < depth; i++)
        narrow[i] = (int32_t)lengths[i];
    isn_begin_layer(unit, "gather", "isn_gather", "isn_gather_params");
    isn_set(unit, "batches", (int64_t)geometry.batches);
    isn_set(unit, "outer", (int64_t)geometry.outer);
    isn_set(unit, "count", (int64_t)geometry.count);
    isn_set(unit, "depth", (int64_t)depth);
    isn_set(unit, "block_bytes", (int64_t)geometry.inner);
    isn_set(unit, "outer_bytes", (int64_t)(geometry.length * geometry.inner));
    isn_set_array(unit, "lengths", ISONN_INT32, narrow, depth);
    isn_set_text(unit, "index_type", "%s", isn_element_name(index_type));
}

isonn_status isn_lower_gather(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_gather_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0], *indices = node->inputs[1], *y = node->outputs[0];
    const size_t size = isn_type_size(x->type);
    ISN_TRY(isn_require_element(indices));
    if (node->op == ISN_OP_GATHER) {
        isn_gather_geometry geometry = isn_gather_geometry_of(node);
        geometry.inner *= size;
        begin_gather(unit, geometry, &(int64_t){(int64_t)geometry.length}, 1, indices->type);
    } else {
        const int first = attrs->batch_axes, end = first + (int)isn_tensor_dim(indices, -1);
        const isn_gather_geometry geometry = {
            (size_t)isn_shape_product(&x->shape, 0, first), 1,
            (size_t)isn_shape_product(&x->shape, first, end),
            (size_t)isn_shape_product(&x->shape, end, x->shape.rank) * size,
            (size_t)isn_shape_product(&indices->shape, first, indices->shape.rank - 1)};
        begin_gather(unit, geometry, x->shape.dim + first, (size_t)(end - first), indices->type);
    }
    isn_set(unit, "wraps", attrs->wrap_negative);
    isn_add_step(unit, (isn_micro_step){.task = {.cost = isn_tensor_bytes(y)},
                                        .places = {isn_place_of(unit, y), isn_place_of(unit, x),
                                                   isn_place_of(unit, indices)}});
    return ISONN_OK;
}

void isn_add_axis_gathers(isn_unit *unit, isn_source_position *source) {
    const isn_tensor *x = unit->node->inputs[0], *y = unit->node->outputs[0];
    const size_t size = isn_type_size(x->type);
    isn_place place = isn_place_of(unit, x);
    for (int axis = x->shape.rank; axis-- > 0;) {
        const isn_gather_geometry geometry = {
            1, (size_t)isn_shape_product(&x->shape, 0, axis), (size_t)x->shape.dim[axis],
            (size_t)isn_shape_product(&y->shape, axis + 1, y->shape.rank) * size,
            (size_t)y->shape.dim[axis]};
        int32_t *indices = isn_unit_memory(unit, geometry.count, sizeof *indices);
        bool changes = geometry.count != geometry.length;
        for (size_t i = 0; indices && i < geometry.count; i++) {
            indices[i] = (int32_t)source(unit->node, axis, (int64_t)i);
            changes |= indices[i] != (int32_t)i;
        }
        if (!changes)
            continue;
        const size_t bytes = geometry.outer * geometry.count * geometry.inner;
        const isn_place next = isn_new_buffer(unit, bytes);
        begin_gather(unit, geometry, &x->shape.dim[axis], 1, ISONN_INT32);
        isn_add_step(unit,
                     (isn_micro_step){.task = {.cost = bytes},
                                      .places = {next, place,
                                                 isn_new_constant(unit, "indices", ISONN_INT32,
                                                                  indices, geometry.count)}});
        place = next;
    }
    if (place.space == ISN_IN_STATE)
        isn_add_plain_copy(unit, isn_place_of(unit, y), place, isn_tensor_bytes(y));
    else
        unit->places[y->id] = place;
}

static int64_t padded_position(const isn_node *node, int axis, int64_t position) {
    const isn_pad_geometry geometry = isn_pad_geometry_of(node);
    return isn_pad_source(((const isn_pad_attrs *)node->attrs)->mode, position,
                          node->inputs[0]->shape.dim[axis], geometry.before[axis],
                          geometry.after[axis]);
}

isonn_status isn_lower_pad(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0], *value = isn_node_input(node, 2);
    const size_t size = isn_type_size(y->type);
    if (((const isn_pad_attrs *)node->attrs)->mode != ISN_PAD_CONSTANT) {
        isn_add_axis_gathers(unit, padded_position);
        return ISONN_OK;
    }
    if (!value || isn_tensor_elements(value) == 0) {
        isn_add_fill(unit, isn_place_of(unit, y), y->type, isn_tensor_elements(y),
                     isn_tensor_zero_point(y, 0));
    } else {
        isn_micro_walk fill = isn_walk_over(&y->shape);
        isn_walk_set_buffer(&fill, 0, isn_place_of(unit, y), &y->shape, size);
        fill.places[1] = isn_place_of(unit, value);
        isn_add_copy(unit, fill, size);
    }
    const isn_pad_geometry geometry = isn_pad_geometry_of(node);
    isn_micro_walk walk = walk_between(unit, &x->shape, y, x);
    for (int axis = 0; axis < walk.rank; axis++) {
        const int64_t before = geometry.before[axis];
        walk.size[axis] += ISN_MIN(before, 0) + ISN_MIN(geometry.after[axis], 0);
        if (walk.size[axis] <= 0)
            return ISONN_OK;
        start_at(&walk, before < 0 ? 1 : 0, axis, before < 0 ? -before : before);
    }
    isn_add_copy(unit, walk, size);
    return ISONN_OK;
}

#include "codegen/walk.h"

#include <inttypes.h>
#include <string.h>

#define AXIS_BYTES 20
#define COPY_COST 8

isn_micro_walk isn_walk_over(const isn_shape *shape) {
    isn_micro_walk walk = {.rank = shape->rank};
    memcpy(walk.size, shape->dim, (size_t)shape->rank * sizeof *walk.size);
    return walk;
}

void isn_walk_set_buffer(isn_micro_walk *walk, size_t buffer, isn_place place,
                         const isn_shape *shape, size_t element_bytes) {
    int64_t step = (int64_t)element_bytes;
    walk->places[buffer] = place;
    for (int back = 1; back <= shape->rank; back++) {
        const int64_t size = shape->dim[shape->rank - back];
        walk->steps[buffer][walk->rank - back] = size == 1 ? 0 : step;
        step *= size;
    }
}

isn_micro_walk isn_walk_of_node(isn_unit *unit, size_t count) {
    isn_micro_walk walk = isn_walk_over(&unit->node->outputs[0]->shape);
    for (size_t i = 0; i <= count; i++) {
        const isn_tensor *tensor = i ? unit->node->inputs[i - 1] : unit->node->outputs[0];
        isn_walk_set_buffer(&walk, i, isn_place_of(unit, tensor), &tensor->shape,
                            isn_type_size(tensor->type));
    }
    return walk;
}

static bool continues(const isn_micro_walk *walk, size_t buffer, int outer, int inner) {
    return walk->steps[buffer][outer] == walk->steps[buffer][inner] * walk->size[inner];
}

/* Drops axes of size 1, and merges those that every buffer runs straight through. Returns the size
 * of the first axis as it was, or 1 if it was alone. */
static size_t simplify(isn_micro_walk *walk) {
    int rank = 0, kept = 0;
    int64_t first = 1;
    for (int axis = 0; axis < walk->rank; axis++) {
        if (walk->size[axis] == 1)
            continue;
        first = kept++ ? first : walk->size[axis];
        bool merges = rank > 0;
        for (size_t i = 0; merges && i < ISN_ROW_OPERANDS; i++)
            merges = continues(walk, i, rank - 1, axis);
        rank -= merges;
        walk->size[rank] = walk->size[axis] * (merges ? walk->size[rank] : 1);
        for (size_t i = 0; i < ISN_ROW_OPERANDS; i++)
            walk->steps[i][rank] = walk->steps[i][axis];
        rank++;
    }
    walk->rank = ISN_MAX(rank, 1);
    if (rank == 0)
        walk->size[0] = 1;
    return kept > 1 ? (size_t)first : 1;
}

static bool is_in_order(const isn_micro_walk *walk, size_t buffer) {
    for (int axis = 1; axis < walk->rank; axis++)
        if (!continues(walk, buffer, axis - 1, axis))
            return false;
    return walk->steps[buffer][walk->rank - 1] > 0;
}

void isn_add_walk(isn_unit *unit, isn_micro_walk walk, const char *line, uint64_t cost) {
    isn_micro_step step = {.task = {.rows = simplify(&walk), .is_pointwise = true, .cost = cost}};
    for (size_t i = 0; i < ISN_ROW_OPERANDS; i++)
        if (walk.steps[i][0] != 0 && !is_in_order(&walk, i))
            step.task.rows = 1;
    step.row_size = (size_t)walk.size[0] / step.task.rows;
    for (size_t i = 0; i < ISN_ROW_OPERANDS; i++) {
        step.places[i] = walk.places[i];
        if (is_in_order(&walk, i))
            step.task.operands[i] =
                isn_by_rows(step.task.rows, step.row_size * (size_t)walk.steps[i][0]);
    }
    for (int axis = 0; axis < walk.rank; axis++)
        step.task.cost *= (uint64_t)walk.size[axis];
    isn_add_step(unit, step);
    if (!line)
        return;
    isn_set_text(unit, "walk.line", "%s", line);
    isn_set(unit, "walk.rank", walk.rank);
    isn_begin_items(unit, "walk.axes", "isn_walk_axis");
    for (int axis = 0; axis < walk.rank; axis++)
        isn_add_item(unit, AXIS_BYTES,
                     "%" PRId64 ", {%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 "}",
                     walk.size[axis], walk.steps[0][axis], walk.steps[1][axis], walk.steps[2][axis],
                     walk.steps[3][axis]);
    isn_end_items(unit);
}

void isn_add_plain_copy(isn_unit *unit, isn_place to, isn_place from, size_t bytes) {
    if (bytes == 0)
        return;
    isn_begin_layer(unit, "bytes", "isn_move", NULL);
    isn_add_step(
        unit, (isn_micro_step){.task = {.operands = {isn_by_rows(1, bytes), isn_by_rows(1, bytes)},
                                        .is_pointwise = true,
                                        .cost = bytes},
                               .places = {to, from},
                               .row_size = bytes});
}

void isn_add_copy(isn_unit *unit, isn_micro_walk walk, size_t element_bytes) {
    int64_t block = (int64_t)element_bytes;
    simplify(&walk);
    const int last = walk.rank - 1;
    if (walk.size[last] == 1 || (walk.steps[0][last] == block && walk.steps[1][last] == block))
        block *= walk.size[--walk.rank];
    if (walk.rank == 0) {
        isn_add_plain_copy(unit, walk.places[0], walk.places[1], (size_t)block);
        return;
    }
    isn_begin_layer(unit, "copy", "isn_each", "isn_copy_params");
    isn_set(unit, "bytes", block);
    isn_add_walk(unit, walk, "isn_copy_line", COPY_COST + (uint64_t)block);
}

void isn_add_fill(isn_unit *unit, isn_place to, isonn_type type, size_t count, int64_t stored) {
    const size_t size = isn_type_size(type);
    if (size == 1 || stored == 0) {
        isn_begin_layer(unit, "bytes", "isn_set", "isn_set_params");
        isn_set(unit, "value", (int8_t)stored);
        isn_add_step(unit, (isn_micro_step){.places = {to}, .row_size = count * size});
        return;
    }
    int64_t *value = isn_unit_memory(unit, 1, sizeof *value);
    if (!value)
        return;
    isn_store_integer(type, value, 0, stored);
    const isn_micro_walk walk = {1,
                                 {(int64_t)count},
                                 {{(int64_t)size}},
                                 {to, isn_new_constant(unit, "value", type, value, 1)}};
    isn_add_copy(unit, walk, size);
}

void isn_add_transpose(isn_unit *unit, const isn_tensor *tensor, const int *order, isn_place to) {
    const size_t size = isn_type_size(tensor->type);
    size_t strides[ISONN_MAX_RANK];
    isn_shape_strides(&tensor->shape, strides);
    isn_shape shape = tensor->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dim[axis] = tensor->shape.dim[order[axis]];
    isn_micro_walk walk = isn_walk_over(&shape);
    isn_walk_set_buffer(&walk, 0, to, &shape, size);
    walk.places[1] = isn_place_of(unit, tensor);
    for (int axis = 0; axis < shape.rank; axis++)
        walk.steps[1][axis] = (int64_t)(strides[order[axis]] * size);
    isn_add_copy(unit, walk, size);
}

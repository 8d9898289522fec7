/* A sparse tensor is a tree with one level for each axis, and one more for each axis that is cut
 * into blocks. A level lists either all of its indices or, compressed, some of them. */
#include "formats/tflite/model.h"

#include <string.h>

#define MAX_LEVELS (2 * ISONN_MAX_RANK)

typedef struct sparse_level {
    bool is_compressed;
    size_t size, stride; /* of its index, in the dense tensor */
    isn_flat_vector segments, indices;
} sparse_level;

typedef struct sparse_walk {
    sparse_level levels[MAX_LEVELS];
    size_t level_count;
    isonn_type type;
    const unsigned char *stored;
    size_t stored_count, next;
    unsigned char *dense;
} sparse_walk;

static isn_flat_vector index_vector(isn_flat_table level, int tag_slot, int slot) {
    const int32_t tag = isn_flat_int8(level, tag_slot, 0);
    const size_t size = tag == ISN_TFL_INDEX_UINT8 ? 1 : tag == ISN_TFL_INDEX_UINT16 ? 2 : 4;
    return isn_flat_array(isn_flat_child(level, slot), 0, size);
}

static isonn_status read_levels(isn_flat_table sparsity, const isn_shape *shape,
                                sparse_walk *walk) {
    const isn_flat_vector order =
        isn_flat_array(sparsity, ISN_TFL_SPARSITY_TRAVERSAL_ORDER, sizeof(int32_t));
    const isn_flat_vector blocked =
        isn_flat_array(sparsity, ISN_TFL_SPARSITY_BLOCK_MAP, sizeof(int32_t));
    const isn_flat_vector levels = isn_flat_tables(sparsity, ISN_TFL_SPARSITY_DIM_METADATA);
    const size_t rank = (size_t)shape->rank;
    ISN_REQUIRE_VALID(blocked.count <= rank && order.count == rank + blocked.count &&
                          levels.count == order.count,
                      "its sparse levels do not fit rank %zu", rank);
    size_t sizes[MAX_LEVELS];
    size_t strides[MAX_LEVELS];
    bool is_taken[MAX_LEVELS] = {false};
    isn_shape_strides(shape, strides);
    for (size_t axis = 0; axis < rank; axis++)
        sizes[axis] = (size_t)shape->dim[axis];
    /* Blocks come last, and their sizes are needed first. */
    for (size_t i = order.count; i-- > 0;) {
        const isn_flat_table table = isn_flat_table_at(levels, i);
        const uint64_t axis = isn_flat_unsigned_at(order, i);
        ISN_REQUIRE_VALID(axis < order.count && !is_taken[axis] && (axis < rank) == (i < rank),
                          "its sparse traversal order is not valid");
        is_taken[axis] = true;
        if (axis >= rank) {
            const uint64_t cut = isn_flat_unsigned_at(blocked, (size_t)axis - rank);
            const int32_t block = isn_flat_int32(table, ISN_TFL_DIMENSION_DENSE_SIZE, 0);
            ISN_REQUIRE_VALID(cut < rank && block > 0 && sizes[cut] % (size_t)block == 0,
                              "its sparse blocks do not divide its shape");
            sizes[axis] = (size_t)block;
            strides[axis] = strides[cut];
            sizes[cut] /= (size_t)block;
            strides[cut] *= (size_t)block;
        }
        walk->levels[i] = (sparse_level){isn_flat_int8(table, ISN_TFL_DIMENSION_FORMAT, 0) ==
                                             ISN_TFL_FORMAT_SPARSE_CSR,
                                         sizes[axis], strides[axis],
                                         index_vector(table, ISN_TFL_DIMENSION_ARRAY_SEGMENTS_TAG,
                                                      ISN_TFL_DIMENSION_ARRAY_SEGMENTS),
                                         index_vector(table, ISN_TFL_DIMENSION_ARRAY_INDICES_TAG,
                                                      ISN_TFL_DIMENSION_ARRAY_INDICES)};
    }
    walk->level_count = order.count;
    return ISONN_OK;
}

static isonn_status copy_value(sparse_walk *walk, size_t offset) {
    ISN_REQUIRE_VALID(walk->next < walk->stored_count, "has fewer values than sparse indices");
    const size_t size = isn_type_size(walk->type);
    if (size == 1)
        isn_store_integer(walk->type, walk->dense, offset,
                          isn_load_integer(walk->type, walk->stored, walk->next));
    else
        memcpy(walk->dense + offset * size, walk->stored + walk->next * size, size);
    walk->next++;
    return ISONN_OK;
}

/* Copies what lies below entry `parent` of the level above `depth`. */
static isonn_status visit(sparse_walk *walk, size_t depth, size_t parent, size_t offset) {
    if (depth == walk->level_count)
        return copy_value(walk, offset);
    const sparse_level *level = &walk->levels[depth];
    if (!level->is_compressed) {
        for (size_t i = 0; i < level->size; i++)
            ISN_TRY(visit(walk, depth + 1, parent * level->size + i, offset + i * level->stride));
        return ISONN_OK;
    }
    ISN_REQUIRE_VALID(parent + 1 < level->segments.count, "has too few sparse segments");
    const size_t begin = (size_t)isn_flat_unsigned_at(level->segments, parent);
    const size_t end = (size_t)isn_flat_unsigned_at(level->segments, parent + 1);
    ISN_REQUIRE_VALID(begin <= end && end <= level->indices.count && end - begin <= level->size,
                      "a sparse segment is out of range");
    for (size_t i = begin; i < end; i++) {
        const size_t index = (size_t)isn_flat_unsigned_at(level->indices, i);
        ISN_REQUIRE_VALID(index < level->size, "sparse index %zu is outside an axis of %zu", index,
                          level->size);
        ISN_TRY(visit(walk, depth + 1, i, offset + index * level->stride));
    }
    return ISONN_OK;
}

isonn_status isn_tflite_densify(isn_graph *graph, isn_flat_table sparsity, isn_flat_vector stored,
                                isn_tensor *tensor) {
    ISN_TRY(isn_tensor_check(tensor));
    sparse_walk walk = {.type = tensor->type,
                        .stored = stored.data,
                        .stored_count =
                            (size_t)((uint64_t)stored.count * 8 / isn_type_bits(tensor->type))};
    ISN_TRY(read_levels(sparsity, &tensor->shape, &walk));
    walk.dense = isn_region_array(&graph->region, isn_tensor_bytes(tensor), 1);
    if (!walk.dense)
        return ISONN_ERROR_MEMORY;
    if (isn_tensor_elements(tensor) > 0)
        ISN_TRY(visit(&walk, 0, 0, 0));
    tensor->data = walk.dense;
    return ISONN_OK;
}

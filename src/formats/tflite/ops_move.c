#include "base/checked.h"
#include "formats/tflite/operator.h"
#include "ir/compose.h"
#include "ir/ops/convert.h"

/* A strided slice has an entry for each axis, old or new, and one for an ellipsis. */
#define MAX_SLICE_ENTRIES (ISONN_MAX_RANK + 1)
#define MAX_BLOCK_AXES 3

static isn_tensor *combine(isn_graph *graph, isn_op op, isn_tensor *a, isn_tensor *b) {
    return isn_emit(graph, op, NULL, ISN_TENSORS(a, b), NULL);
}

/* One entry of a list, as an int64 list. */
static isn_tensor *entry(isn_graph *graph, isn_tensor *list, int index) {
    if (list->data && !list->producer && isn_type_is_integer(list->type) &&
        (size_t)index < isn_tensor_elements(list))
        return ISN_EMIT_INTEGERS(graph, isn_load_integer(list->type, list->data, (size_t)index));
    return isn_emit_slice(graph, isn_emit_list(graph, list), 0, index, index + 1, NULL);
}

/* How many entries a list has, which the file must say if inference cannot. */
static isonn_status count_entries(const isn_tensor *list, const char *role, int limit, int *count) {
    const isn_shape *shape = isn_shape_is_static(&list->shape) || !list->declared_shape
                                 ? &list->shape
                                 : list->declared_shape;
    const int64_t length = isn_shape_product(shape, 0, shape->rank);
    ISN_REQUIRE_SUPPORTED(length != ISONN_UNKNOWN && length <= limit,
                          "%s must have a fixed length of at most %d, but has shape %s", role,
                          limit, isn_shape_text(shape).text);
    *count = (int)length;
    return ISONN_OK;
}

static isonn_status import_transpose(isn_tflite_op *op) {
    int64_t axes[ISONN_MAX_RANK];
    size_t rank;
    ISN_TRY(isn_tensor_integers(op->inputs[1], "the permutation", axes, ISONN_MAX_RANK, &rank));
    isn_permutation permutation = {(int)rank};
    for (size_t i = 0; i < rank; i++)
        permutation.axis[i] = isn_saturate_i32(axes[i]);
    ISN_REQUIRE_VALID(rank > 0 || op->inputs[0]->shape.rank <= 0, "the permutation is empty");
    isn_emit_transpose(op->graph, op->inputs[0], permutation, op->outputs[0]);
    return ISONN_OK;
}

static isonn_status import_concatenation(isn_tflite_op *op) {
    ISN_REQUIRE_SUPPORTED(!isn_tflite_flag(op, ISN_TFL_CONCATENATION_ACTIVATION),
                          "a fused activation is not supported");
    const isn_join_attrs attrs = {isn_tflite_int(op, ISN_TFL_CONCATENATION_AXIS)};
    if (op->inputs[0]->shape.rank != 0 || attrs.axis != 0)
        return isn_tflite_emit(op, &attrs);
    /* Scalars join into a list. */
    for (size_t i = 0; i < op->input_count; i++)
        op->inputs[i] = isn_emit_unsqueeze(op->graph, op->inputs[i], 0, NULL);
    return isn_tflite_emit(op, &attrs);
}

static isonn_status import_pack(isn_tflite_op *op) {
    const isn_join_attrs attrs = {isn_tflite_int(op, ISN_TFL_PACK_AXIS)};
    for (size_t i = 0; i < op->input_count; i++)
        op->inputs[i] = isn_emit_unsqueeze(op->graph, op->inputs[i], attrs.axis, NULL);
    return isn_tflite_emit(op, &attrs);
}

static isonn_status import_unpack(isn_tflite_op *op) {
    const isn_join_attrs attrs = {isn_tflite_int(op, ISN_TFL_UNPACK_AXIS)};
    isn_tensor **parts = ISN_REGION_NEW(&op->graph->region, isn_tensor *, op->output_count);
    if (!parts)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < op->output_count; i++)
        parts[i] = isn_emit_tensor_like(op->graph, op->outputs[i]);
    isn_graph_add_node(op->graph, ISN_OP_SPLIT, &attrs, op->inputs, 1, parts, op->output_count);
    for (size_t i = 0; i < op->output_count; i++)
        isn_emit_squeeze(op->graph, parts[i], attrs.axis, op->outputs[i]);
    return ISONN_OK;
}

/* SPLIT is (axis, x), and SPLIT_V (x, sizes, axis). */
static isonn_status import_split(isn_tflite_op *op) {
    const bool has_sizes = op->builtin->code == ISN_TFL_SPLIT_V;
    int64_t axis;
    size_t count;
    ISN_TRY(isn_tensor_integers(op->inputs[has_sizes ? 2 : 0], "the axis", &axis, 1, &count));
    ISN_REQUIRE_VALID(count == 1, "the axis is empty");
    isn_graph_add_node(op->graph, ISN_OP_SPLIT, &(isn_join_attrs){isn_saturate_i32(axis)},
                       op->inputs + !has_sizes, has_sizes ? 2 : 1, op->outputs, op->output_count);
    return ISONN_OK;
}

static isonn_status import_slice(isn_tflite_op *op) {
    return isn_tflite_emit(op, &(isn_slice_attrs){.takes_lengths = true});
}

typedef struct slice_entry {
    isn_tensor *start, *end, *step;
} slice_entry;

static bool has_bit(const isn_tflite_op *op, int mask_slot, int index) {
    return (uint32_t)isn_tflite_int(op, mask_slot) >> index & 1;
}

/* `negative` where `sign` is below 0, and `otherwise` elsewhere. */
static isn_tensor *by_sign(isn_graph *graph, isn_tensor *sign, isn_tensor *negative,
                           isn_tensor *otherwise) {
    isn_tensor *is_negative = combine(graph, ISN_OP_LESS, sign, ISN_EMIT_INTEGERS(graph, 0));
    return isn_emit(graph, ISN_OP_SELECT, NULL, ISN_TENSORS(is_negative, negative, otherwise),
                    NULL);
}

static slice_entry read_slice_entry(isn_tflite_op *op, isn_tensor *x, int index, int axis) {
    isn_graph *graph = op->graph;
    isn_tensor *first = ISN_EMIT_INTEGERS(graph, INT64_MIN);
    isn_tensor *last = ISN_EMIT_INTEGERS(graph, INT64_MAX);
    slice_entry slice = {.step = entry(graph, op->inputs[3], index)};
    slice.start =
        has_bit(op, ISN_TFL_STRIDED_SLICE_BEGIN_MASK, index)
            ? by_sign(graph, slice.step, ISN_EMIT_INTEGERS(graph, -1), ISN_EMIT_INTEGERS(graph, 0))
            : entry(graph, op->inputs[1], index);
    if (has_bit(op, ISN_TFL_STRIDED_SLICE_SHRINK_AXIS_MASK, index)) {
        slice.step = ISN_EMIT_INTEGERS(graph, 1);
        isn_tensor *next = combine(graph, ISN_OP_ADD, slice.start, slice.step);
        slice.end = by_sign(graph, slice.start, by_sign(graph, next, next, last), next);
    } else if (has_bit(op, ISN_TFL_STRIDED_SLICE_END_MASK, index)) {
        slice.end = by_sign(graph, slice.step, first, last);
    } else {
        slice.end = entry(graph, op->inputs[2], index);
        if (isn_tflite_flag(op, ISN_TFL_STRIDED_SLICE_OFFSET)) {
            isn_tensor *wrapped =
                combine(graph, ISN_OP_ADD, slice.start, isn_emit_dim(graph, x, axis));
            slice.end = combine(graph, ISN_OP_ADD, slice.end,
                                by_sign(graph, slice.start, wrapped, slice.start));
        }
    }
    return slice;
}

/* New axes are added first and shrunk ones dropped last, so that between them each entry has an
 * axis of its own. Entries after the ellipsis count theirs from the end. */
static isonn_status import_strided_slice(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    int count, indices[MAX_SLICE_ENTRIES];
    ISN_TRY(count_entries(op->inputs[1], "the list of starts", MAX_SLICE_ENTRIES, &count));
    int64_t added[MAX_SLICE_ENTRIES], sliced[MAX_SLICE_ENTRIES], dropped[MAX_SLICE_ENTRIES];
    size_t added_count = 0, sliced_count = 0, dropped_count = 0;
    for (int i = 0, shift = 0; i < count; i++) {
        if (has_bit(op, ISN_TFL_STRIDED_SLICE_ELLIPSIS_MASK, i)) {
            ISN_REQUIRE_VALID(shift == 0, "there is more than one ellipsis");
            shift = count;
        } else if (has_bit(op, ISN_TFL_STRIDED_SLICE_NEW_AXIS_MASK, i)) {
            added[added_count++] = i - shift;
        } else {
            indices[sliced_count] = i;
            sliced[sliced_count++] = i - shift;
            if (has_bit(op, ISN_TFL_STRIDED_SLICE_SHRINK_AXIS_MASK, i))
                dropped[dropped_count++] = i - shift;
        }
    }
    isn_tensor *x = op->inputs[0];
    if (added_count > 0)
        x = combine(graph, ISN_OP_UNSQUEEZE, x, isn_emit_integers(graph, added, added_count));
    if (sliced_count == 0) {
        isn_emit(graph, ISN_OP_IDENTITY, NULL, &x, 1, op->outputs[0]);
        return ISONN_OK;
    }
    isn_tensor *columns[3][MAX_SLICE_ENTRIES], *lists[3];
    for (size_t i = 0; i < sliced_count; i++) {
        const slice_entry slice = read_slice_entry(op, x, indices[i], (int)sliced[i]);
        columns[0][i] = slice.start;
        columns[1][i] = slice.end;
        columns[2][i] = slice.step;
    }
    for (size_t i = 0; i < ISN_COUNT_OF(lists); i++)
        lists[i] = isn_emit_concat(graph, columns[i], sliced_count, 0, NULL);
    isn_tensor *axes = isn_emit_integers(graph, sliced, sliced_count);
    x = isn_emit(graph, ISN_OP_SLICE, NULL, ISN_TENSORS(x, lists[0], lists[1], axes, lists[2]),
                 dropped_count ? NULL : op->outputs[0]);
    if (dropped_count > 0)
        isn_emit(graph, ISN_OP_SQUEEZE, NULL,
                 ISN_TENSORS(x, isn_emit_integers(graph, dropped, dropped_count)), op->outputs[0]);
    return ISONN_OK;
}

static isonn_status import_reverse(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    isn_tensor *axes = isn_emit_list(graph, op->inputs[1]);
    isn_tensor *count = isn_emit_dim(graph, axes, 0);
    isn_tensor *back = isn_emit_fill(graph, ISN_EMIT_INTEGERS(graph, -1), count, NULL);
    isn_tensor *ends = isn_emit_fill(graph, ISN_EMIT_INTEGERS(graph, INT64_MIN), count, NULL);
    isn_emit(graph, ISN_OP_SLICE, NULL, ISN_TENSORS(op->inputs[0], back, ends, axes, back),
             op->outputs[0]);
    return ISONN_OK;
}

static isonn_status import_mirror_pad(isn_tflite_op *op) {
    const int mode = isn_flat_int8(op->options, ISN_TFL_MIRROR_PAD_MODE, ISN_TFL_MIRROR_REFLECT);
    ISN_REQUIRE_VALID(mode == ISN_TFL_MIRROR_REFLECT || mode == ISN_TFL_MIRROR_SYMMETRIC,
                      "mode %d is unknown", mode);
    return isn_tflite_emit(
        op, &(isn_pad_attrs){mode == ISN_TFL_MIRROR_REFLECT ? ISN_PAD_REFLECT : ISN_PAD_SYMMETRIC});
}

static isonn_status import_fill(isn_tflite_op *op) {
    isn_emit_fill(op->graph, op->inputs[1], op->inputs[0], op->outputs[0]);
    return ISONN_OK;
}

static isonn_status import_depth_to_space(isn_tflite_op *op) {
    isn_emit_depth_to_space(op->graph, op->inputs[0],
                            isn_tflite_int(op, ISN_TFL_DEPTH_TO_SPACE_BLOCK_SIZE), false,
                            op->outputs[0]);
    return ISONN_OK;
}

static isonn_status import_space_to_depth(isn_tflite_op *op) {
    isn_emit_space_to_depth(op->graph, op->inputs[0],
                            isn_tflite_int(op, ISN_TFL_SPACE_TO_DEPTH_BLOCK_SIZE), op->outputs[0]);
    return ISONN_OK;
}

/* The axes of [batch, spatial..., channels] that have blocks. */
static isonn_status read_block_axes(isn_tflite_op *op, int *count, isn_tensor **axes) {
    ISN_TRY(count_entries(op->inputs[1], "the block shape", MAX_BLOCK_AXES, count));
    ISN_REQUIRE_VALID(isn_dim_compatible(op->inputs[0]->shape.rank, *count + 2),
                      "%d block sizes do not suit shape %s", *count,
                      isn_shape_text(&op->inputs[0]->shape).text);
    *axes = isn_emit_integers(op->graph, (const int64_t[]){1, 2, 3}, (size_t)*count);
    return ISONN_OK;
}

static isn_tensor *reshape_to_parts(isn_graph *graph, isn_tensor *x, isn_tensor *const *parts,
                                    int count, isn_tensor *output) {
    return isn_emit_reshape(graph, x, isn_emit_concat(graph, parts, (size_t)count, 0, NULL),
                            output);
}

/* [batch, outer 1, block 1, ..., channels] becomes [block 1, ..., batch, outer 1, ..., channels].
 */
static isonn_status import_space_to_batch(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    int count;
    isn_tensor *axes, *split[ISONN_MAX_RANK], *joined[ISONN_MAX_RANK];
    ISN_TRY(read_block_axes(op, &count, &axes));
    isn_tensor *x =
        isn_emit(graph, ISN_OP_PAD, NULL, ISN_TENSORS(op->inputs[0], op->inputs[2], NULL, axes),
                 isn_emit_tensor_like(graph, op->outputs[0]));
    isn_permutation order = {2 * count + 2};
    split[0] = joined[0] = isn_emit_dim(graph, x, 0);
    for (int i = 0; i < count; i++) {
        isn_tensor *block = split[2 * i + 2] = entry(graph, op->inputs[1], i);
        split[2 * i + 1] = joined[i + 1] =
            combine(graph, ISN_OP_DIV, isn_emit_dim(graph, x, i + 1), block);
        joined[0] = combine(graph, ISN_OP_MUL, joined[0], block);
        order.axis[i] = 2 * i + 2;
        order.axis[count + 1 + i] = 2 * i + 1;
    }
    split[2 * count + 1] = joined[count + 1] = isn_emit_dim(graph, x, -1);
    order.axis[2 * count + 1] = 2 * count + 1;
    x = isn_emit_transpose(graph, reshape_to_parts(graph, x, split, order.rank, NULL), order, NULL);
    reshape_to_parts(graph, x, joined, count + 2, op->outputs[0]);
    return ISONN_OK;
}

static isonn_status import_batch_to_space(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    int count;
    isn_tensor *x = op->inputs[0], *axes, *split[ISONN_MAX_RANK], *joined[ISONN_MAX_RANK];
    ISN_TRY(read_block_axes(op, &count, &axes));
    isn_permutation order = {2 * count + 2, {count}};
    isn_tensor *batch = isn_emit_dim(graph, x, 0);
    for (int i = 0; i < count; i++) {
        split[i] = entry(graph, op->inputs[1], i);
        split[count + 1 + i] = isn_emit_dim(graph, x, i + 1);
        joined[i + 1] = combine(graph, ISN_OP_MUL, split[count + 1 + i], split[i]);
        batch = combine(graph, ISN_OP_DIV, batch, split[i]);
        order.axis[2 * i + 1] = count + 1 + i;
        order.axis[2 * i + 2] = i;
    }
    split[count] = joined[0] = batch;
    split[2 * count + 1] = joined[count + 1] = isn_emit_dim(graph, x, -1);
    order.axis[2 * count + 1] = 2 * count + 1;
    x = isn_emit_transpose(graph, reshape_to_parts(graph, x, split, order.rank, NULL), order, NULL);
    x = reshape_to_parts(graph, x, joined, count + 2, NULL);
    isn_tensor *amounts = isn_emit(graph, ISN_OP_NEG, NULL, &op->inputs[2], 1, NULL);
    isn_emit(graph, ISN_OP_PAD, NULL, ISN_TENSORS(x, amounts, NULL, axes), op->outputs[0]);
    return ISONN_OK;
}

/* Along each axis, every element gains a gap after it, and the last gap is cropped. */
static isonn_status import_dilate(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    int rank;
    ISN_TRY(count_entries(op->inputs[1], "the list of dilations", ISONN_MAX_RANK - 1, &rank));
    ISN_REQUIRE_VALID(isn_dim_compatible(op->inputs[0]->shape.rank, rank),
                      "%d dilations are given for %d axes", rank, op->inputs[0]->shape.rank);
    isn_tensor *x = op->inputs[0], *zero = ISN_EMIT_INTEGERS(graph, 0);
    for (int axis = 0; axis < rank; axis++) {
        isn_tensor *dilation = entry(graph, op->inputs[1], axis);
        isn_tensor *gap = combine(graph, ISN_OP_SUB, dilation, ISN_EMIT_INTEGERS(graph, 1));
        isn_tensor *dims[3] = {isn_emit_dims(graph, x, 0, axis)};
        dims[1] = combine(graph, ISN_OP_MUL, isn_emit_dim(graph, x, axis), dilation);
        dims[2] = isn_emit_dims(graph, x, axis + 1, INT64_MAX);
        isn_tensor *grow = isn_emit_concat(graph, ISN_TENSORS(zero, gap), 0, NULL);
        isn_tensor *crop = combine(graph, ISN_OP_SUB, zero, grow);
        x = isn_emit_unsqueeze(graph, x, axis + 1, NULL);
        x = isn_emit(graph, ISN_OP_PAD, NULL,
                     ISN_TENSORS(x, grow, op->inputs[2], ISN_EMIT_INTEGERS(graph, axis + 1)), NULL);
        x = reshape_to_parts(graph, x, dims, 3, NULL);
        x = isn_emit(graph, ISN_OP_PAD, NULL,
                     ISN_TENSORS(x, crop, NULL, ISN_EMIT_INTEGERS(graph, axis)), NULL);
    }
    isn_emit(graph, ISN_OP_IDENTITY, NULL, &x, 1, op->outputs[0]);
    return ISONN_OK;
}

#define PLAIN ISN_TFL_NO_OPTIONS, isn_tflite_import_plain

const isn_tflite_builtin isn_tflite_move_ops[] = {
    {ISN_TFL_TRANSPOSE, 9, 2, 2, 1, ISN_TFL_NO_OPTIONS, import_transpose, .types = "any"},
    {ISN_TFL_CONCATENATION, 7, 1, ISN_ANY_COUNT, 1, ISN_TFL_OPTIONS_CONCATENATION,
     import_concatenation, ISN_OP_CONCAT, "any"},
    {ISN_TFL_PACK, 5, 1, ISN_ANY_COUNT, 1, ISN_TFL_OPTIONS_PACK, import_pack, ISN_OP_CONCAT, "any"},
    {ISN_TFL_UNPACK, 6, 1, 1, ISN_ANY_COUNT, ISN_TFL_OPTIONS_UNPACK, import_unpack, .types = "any"},
    {ISN_TFL_SPLIT, 5, 2, 2, ISN_ANY_COUNT, ISN_TFL_OPTIONS_SPLIT, import_split, .types = "any"},
    {ISN_TFL_SPLIT_V, 3, 3, 3, ISN_ANY_COUNT, ISN_TFL_OPTIONS_SPLIT_V, import_split,
     .types = "any"},
    {ISN_TFL_SLICE, 8, 3, 3, 1, ISN_TFL_NO_OPTIONS, import_slice, ISN_OP_SLICE, "any"},
    {ISN_TFL_STRIDED_SLICE, 8, 4, 4, 1, ISN_TFL_OPTIONS_STRIDED_SLICE, import_strided_slice,
     .types = "any"},
    {ISN_TFL_REVERSE_V2, 4, 2, 2, 1, ISN_TFL_NO_OPTIONS, import_reverse, .types = "any"},
    {ISN_TFL_DYNAMIC_UPDATE_SLICE, 6, 3, 3, 1, PLAIN, ISN_OP_UPDATE_SLICE, "any"},
    {ISN_TFL_PAD, 6, 2, 3, 1, PLAIN, ISN_OP_PAD, "any"},
    {ISN_TFL_PADV2, 6, 2, 3, 1, PLAIN, ISN_OP_PAD, "any"},
    {ISN_TFL_MIRROR_PAD, 3, 2, 2, 1, ISN_TFL_OPTIONS_MIRROR_PAD, import_mirror_pad, ISN_OP_PAD,
     "any"},
    {ISN_TFL_TILE, 3, 2, 2, 1, PLAIN, ISN_OP_TILE, "any"},
    {ISN_TFL_BROADCAST_TO, 4, 2, 2, 1, PLAIN, ISN_OP_BROADCAST, "any"},
    {ISN_TFL_FILL, 5, 2, 2, 1, ISN_TFL_NO_OPTIONS, import_fill, .types = "any"},
    {ISN_TFL_DEPTH_TO_SPACE, 2, 1, 1, 1, ISN_TFL_OPTIONS_DEPTH_TO_SPACE, import_depth_to_space,
     .types = "any"},
    {ISN_TFL_SPACE_TO_DEPTH, 2, 1, 1, 1, ISN_TFL_OPTIONS_SPACE_TO_DEPTH, import_space_to_depth,
     .types = "any"},
    {ISN_TFL_SPACE_TO_BATCH_ND, 4, 3, 3, 1, ISN_TFL_NO_OPTIONS, import_space_to_batch,
     .types = "any"},
    {ISN_TFL_BATCH_TO_SPACE_ND, 4, 3, 3, 1, ISN_TFL_NO_OPTIONS, import_batch_to_space,
     .types = "any"},
    {ISN_TFL_DILATE, 1, 3, 3, 1, ISN_TFL_NO_OPTIONS, import_dilate, .types = "any"},
    {0},
};

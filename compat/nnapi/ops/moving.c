/* Operations that move elements, and leave their values alone. */
#include "custom.h"

#include <stdlib.h>
#include <string.h>

/* x, and a list that sets the shape of the result. */
static void lower_listed(isnn_op *op) {
    isnn_emit(op, op->target, NULL, ISNN_OF(isnn_in(op, 0), isnn_shaping(op, 1)), isnn_out(op, 0));
}

static void lower_squeeze(isnn_op *op) {
    const isonn_tensor axes = isnn_optional(op, 1) ? isnn_shaping(op, 1) : ISONN_NO_TENSOR;
    isnn_give(op, isnn_emit(op, "SQUEEZE", NULL, ISNN_OF(isnn_in(op, 0), axes), ISNN_NEW),
              isnn_out(op, 0));
}

static void lower_transpose(isnn_op *op) {
    const isonn_tensor x = isnn_in(op, 0);
    const int rank = isnn_rank(op, x);
    int32_t axes[ISONN_MAX_RANK];
    for (int i = 0; i < rank; i++)
        axes[i] = rank - 1 - i;
    if (isnn_optional(op, 1))
        isnn_ints(op, 1, axes, (size_t)rank);
    isnn_transpose(op, x, axes, (size_t)rank, isnn_out(op, 0));
}

static void lower_join(isnn_op *op) {
    const bool packs = op->code == ANEURALNETWORKS_PACK;
    const size_t count = op->operation->inputs.count - 1;
    const int32_t axis = isnn_int(op, packs ? 0 : count);
    isonn_tensor *parts = isnn_tensor_array(op, count);
    for (size_t i = 0; parts && i < count; i++) {
        parts[i] = isnn_in(op, i + packs);
        if (packs)
            parts[i] =
                isnn_emit(op, "UNSQUEEZE", NULL, ISNN_OF(parts[i], ISNN_LIST(op, axis)), ISNN_NEW);
    }
    isnn_emit(op, "CONCAT", ISNN_WITH({"axis", 1, {axis}}), parts, count, isnn_out(op, 0));
    free(parts);
}

static void lower_split(isnn_op *op) {
    const isonn_tensor x = isnn_in(op, 0);
    const int32_t axis = isnn_int(op, 1);
    const uint32_t count = op->operation->outputs.count;
    isnn_require(op, (uint32_t)isnn_int(op, 2) == count && isnn_dim(op, x, axis) % count == 0,
                 "the axis must divide evenly among the outputs");
    isonn_tensor *parts = isnn_tensor_array(op, count);
    for (size_t i = 0; parts && i < count; i++)
        parts[i] = isnn_out(op, i);
    isnn_emit_several(op, "SPLIT", ISNN_WITH({"axis", 1, {axis}}), ISNN_OF(x), parts, count);
    free(parts);
}

static void lower_slice(isnn_op *op) {
    isnn_emit(op, "SLICE", ISNN_WITH({"takes_lengths", 1, {true}}),
              ISNN_OF(isnn_in(op, 0), isnn_in(op, 1), isnn_shaping(op, 2)), isnn_out(op, 0));
}

/* A strided slice's starts (input 1) or ends (2), where a masked one reaches as far as it can. */
static isonn_tensor masked_bounds(isnn_op *op, size_t index, size_t rank) {
    const uint32_t mask = (uint32_t)isnn_int(op, index + 3);
    if (mask == 0)
        return isnn_shaping(op, index);
    int32_t given[ISONN_MAX_RANK], strides[ISONN_MAX_RANK];
    isnn_ints(op, index, given, rank);
    isnn_ints(op, 3, strides, rank);
    int64_t bounds[ISONN_MAX_RANK];
    for (size_t i = 0; i < rank; i++)
        bounds[i] = !(mask >> i & 1)                   ? given[i]
                    : (strides[i] > 0) == (index == 1) ? INT32_MIN
                                                       : INT32_MAX;
    return isnn_constant_list(op, bounds, rank);
}

static void lower_strided_slice(isnn_op *op) {
    const isonn_tensor x = isnn_in(op, 0);
    const size_t rank = (size_t)isnn_rank(op, x);
    const isonn_tensor inputs[] = {x, masked_bounds(op, 1, rank), masked_bounds(op, 2, rank),
                                   ISONN_NO_TENSOR, isnn_shaping(op, 3)};
    isonn_tensor y = isnn_emit(op, "SLICE", NULL, inputs, 5, ISNN_NEW);
    const uint32_t shrinks = (uint32_t)isnn_int(op, 6);
    for (size_t axis = rank; axis-- > 0;) {
        if (!(shrinks >> axis & 1))
            continue;
        int32_t strides[ISONN_MAX_RANK];
        isnn_ints(op, 3, strides, rank);
        isnn_require(op, strides[axis] > 0, "an axis that shrinks needs a positive stride");
        y = isnn_emit(op, "SQUEEZE", NULL, ISNN_OF(y, ISNN_LIST(op, (int64_t)axis)), ISNN_NEW);
    }
    isnn_give(op, y, isnn_out(op, 0));
}

static void lower_reverse(isnn_op *op) {
    const isonn_tensor back = ISNN_LIST(op, -1);
    isnn_emit(op, "SLICE", NULL,
              ISNN_OF(isnn_in(op, 0), back, ISNN_LIST(op, INT32_MIN), isnn_shaping(op, 1), back),
              isnn_out(op, 0));
}

static void lower_pad(isnn_op *op) {
    const isonn_tensor x = isnn_in(op, 0);
    isonn_tensor value = ISONN_NO_TENSOR;
    const char *mode = "constant";
    if (op->code == ANEURALNETWORKS_PAD_V2)
        value = isnn_emit(op, "CAST", NULL, ISNN_OF(isnn_in(op, 2)), isnn_like(op, x));
    if (op->code == ANEURALNETWORKS_MIRROR_PAD) {
        const int32_t repeats_edge = isnn_int(op, 2);
        isnn_require(op, repeats_edge == 0 || repeats_edge == 1, "there is no such padding mode");
        mode = repeats_edge ? "symmetric" : "reflect";
    }
    isnn_emit(op, "PAD", ISNN_WITH({"mode", .choice = mode}),
              ISNN_OF(x, isnn_shaping(op, 1), value), isnn_out(op, 0));
}

static void lower_gather(isnn_op *op) {
    isnn_emit(op, "GATHER", ISNN_WITH({"axis", 1, {isnn_int(op, 1)}}),
              ISNN_OF(isnn_in(op, 0), isnn_in(op, 2)), isnn_out(op, 0));
}

static void lower_embedding_lookup(isnn_op *op) {
    isnn_emit(op, "GATHER", NULL, ISNN_OF(isnn_in(op, 1), isnn_in(op, 0)), isnn_out(op, 0));
}

static void lower_fill(isnn_op *op) {
    isnn_emit(op, "BROADCAST", NULL, ISNN_OF(isnn_in(op, 1), isnn_shaping(op, 0)), isnn_out(op, 0));
}

static void lower_rank(isnn_op *op) {
    const isonn_tensor shape = isnn_emit(op, "SHAPE", NULL, ISNN_OF(isnn_in(op, 0)), ISNN_NEW);
    const isonn_tensor rank =
        isnn_emit(op, "SHAPE", NULL, ISNN_OF(shape), isnn_new(op, ISONN_INT32, 0));
    isnn_emit(op, "SQUEEZE", NULL, ISNN_OF(rank), isnn_out(op, 0));
}

/* The size of each of `count` equal parts. */
static int64_t divide(isnn_op *op, int64_t size, int64_t count) {
    const bool divides = count > 0 && size % count == 0;
    isnn_require(op, divides, "a dimension does not divide into its blocks or groups");
    return divides ? size / count : 0;
}

static void lower_channel_shuffle(isnn_op *op) {
    const isonn_tensor x = isnn_in(op, 0);
    const int32_t groups = isnn_int(op, 1);
    const int rank = isnn_rank(op, x), axis = isnn_axis(op, x, isnn_int(op, 2));
    int64_t shape[ISONN_MAX_RANK] = {0}, inner = 1;
    for (int i = 0; i < rank; i++) {
        shape[i] = i == 0 && axis > 0 ? -1 : isnn_dim(op, x, i);
        inner *= i > axis ? shape[i] : 1;
    }
    const isonn_tensor grouped = isnn_reshape(
        op, x, ISNN_ARRAY(int64_t, -1, groups, divide(op, shape[axis], groups), inner), ISNN_NEW);
    isnn_reshape(op, isnn_transpose(op, grouped, ISNN_ARRAY(int32_t, 0, 2, 1, 3), ISNN_NEW), shape,
                 (size_t)rank, isnn_out(op, 0));
}

/* A picture that is read as `split`, has those axes put in `order`, and is then read as `joined`.
 */
typedef struct regrouping {
    int64_t split[6];
    int32_t order[6];
    int64_t joined[4];
} regrouping;

static void regroup(isnn_op *op, isonn_tensor x, regrouping plan, bool is_nchw) {
    const isonn_tensor moved =
        isnn_transpose(op, isnn_reshape(op, x, plan.split, 6, ISNN_NEW), plan.order, 6, ISNN_NEW);
    isnn_picture_out(op, "RESHAPE", NULL, ISNN_OF(moved, isnn_constant_list(op, plan.joined, 4)),
                     is_nchw);
}

static void lower_depth_to_space(isnn_op *op) {
    const bool is_nchw = isnn_flag(op, 2);
    const isonn_tensor x = isnn_picture_in(op, 0, is_nchw);
    const int64_t block = isnn_int(op, 1), height = isnn_dim(op, x, 1), width = isnn_dim(op, x, 2);
    const int64_t depth = divide(op, divide(op, isnn_dim(op, x, 3), block), block);
    regroup(op, x,
            (regrouping){{-1, height, width, block, block, depth},
                         {0, 1, 3, 2, 4, 5},
                         {-1, height * block, width * block, depth}},
            is_nchw);
}

static void lower_space_to_depth(isnn_op *op) {
    const bool is_nchw = isnn_flag(op, 2);
    const isonn_tensor x = isnn_picture_in(op, 0, is_nchw);
    const int64_t block = isnn_int(op, 1), height = divide(op, isnn_dim(op, x, 1), block);
    const int64_t width = divide(op, isnn_dim(op, x, 2), block), depth = isnn_dim(op, x, 3);
    regroup(op, x,
            (regrouping){{-1, height, block, width, block, depth},
                         {0, 1, 3, 2, 4, 5},
                         {-1, height, width, depth * block * block}},
            is_nchw);
}

static void lower_batch_to_space(isnn_op *op) {
    const bool is_nchw = isnn_flag(op, 2);
    const isonn_tensor x = isnn_picture_in(op, 0, is_nchw);
    int32_t block[2];
    isnn_ints(op, 1, block, 2);
    isnn_require(op, block[0] > 0 && block[1] > 0, "a block's sides must be positive");
    const int64_t height = isnn_dim(op, x, 1), width = isnn_dim(op, x, 2),
                  depth = isnn_dim(op, x, 3);
    regroup(op, x,
            (regrouping){{block[0], block[1], -1, height, width, depth},
                         {2, 3, 0, 4, 1, 5},
                         {-1, height * block[0], width * block[1], depth}},
            is_nchw);
}

static void lower_space_to_batch(isnn_op *op) {
    const bool is_nchw = isnn_flag(op, 3);
    const isonn_tensor x = isnn_emit(op, "PAD", NULL,
                                     ISNN_OF(isnn_picture_in(op, 0, is_nchw), isnn_shaping(op, 2),
                                             ISONN_NO_TENSOR, ISNN_LIST(op, 1, 2)),
                                     ISNN_NEW);
    int32_t block[2];
    isnn_ints(op, 1, block, 2);
    const int64_t height = divide(op, isnn_dim(op, x, 1), block[0]);
    const int64_t width = divide(op, isnn_dim(op, x, 2), block[1]), depth = isnn_dim(op, x, 3);
    regroup(op, x,
            (regrouping){{-1, height, block[0], width, block[1], depth},
                         {2, 4, 0, 1, 3, 5},
                         {-1, height, width, depth}},
            is_nchw);
}

static int compare_keys(const void *a, const void *b) {
    const int32_t first = *(const int32_t *)a, second = *(const int32_t *)b;
    return (first > second) - (first < second);
}

/* (lookups [k], ascending keys [n]) -> places [k], where n stands for a miss. */
static isonn_status infer_places(void *user, isonn_custom_call *call) {
    (void)user;
    ISNN_EXPECT(call, isnn_has_shape(call->inputs[0], 1, ISNN_ANY) &&
                          isnn_has_shape(call->inputs[1], 1, ISNN_ANY));
    isnn_set_shape(call->outputs[0], ISNN_ARRAY(int64_t, call->inputs[0]->shape[0]));
    return ISONN_OK;
}

static isonn_status find_places(void *user, isonn_custom_call *call) {
    (void)user;
    const int32_t *lookups = call->inputs[0]->data, *keys = call->inputs[1]->data;
    const int64_t count = call->inputs[1]->shape[0];
    int32_t *places = call->outputs[0]->data;
    for (int64_t i = 0; i < call->inputs[0]->shape[0]; i++) {
        const int32_t *found =
            bsearch(&lookups[i], keys, (size_t)count, sizeof *keys, compare_keys);
        places[i] = (int32_t)(found ? found - keys : count);
    }
    return ISONN_OK;
}

const isonn_custom_op isnn_find_keys = {sizeof(isonn_custom_op), "FIND_KEYS", infer_places,
                                        find_places};

/* A miss picks one more row, of stored zeros. */
static void lower_hashtable_lookup(isnn_op *op) {
    const isonn_tensor keys = isnn_in(op, 1), values = isnn_in(op, 2);
    const int64_t count = isnn_dim(op, keys, 0);
    isnn_require(op, isnn_dim(op, values, 0) == count, "each key needs one value");
    isonn_tensor places;
    isnn_emit_custom(op, &isnn_find_keys, NULL, 0, ISNN_OF(isnn_in(op, 0), keys), "i", &places);
    const isonn_tensor zero =
        isnn_emit(op, "CAST", NULL, ISNN_OF(isnn_constant_int(op, 0)), isnn_like(op, values));
    const isonn_tensor rows = isnn_emit(
        op, "PAD", NULL, ISNN_OF(values, ISNN_LIST(op, 0, 1), zero, ISNN_LIST(op, 0)), ISNN_NEW);
    isnn_emit(op, "GATHER", NULL, ISNN_OF(rows, places), isnn_out(op, 0));
    const isonn_tensor hits = isnn_emit(
        op, "LESS", NULL, ISNN_OF(places, isnn_constant_int(op, (int32_t)count)), ISNN_NEW);
    isnn_emit(op, "CAST", NULL, ISNN_OF(hits), isnn_out(op, 1));
}

const isnn_definition isnn_moving_ops[] = {
    {ANEURALNETWORKS_RESHAPE, ISNN_NUMBERS | ISNN_4D, "TI>S", lower_listed, "RESHAPE"},
    {ANEURALNETWORKS_EXPAND_DIMS, ISNN_NUMBERS, "Ti>S", lower_listed, "UNSQUEEZE"},
    {ANEURALNETWORKS_TILE, ISNN_NUMBERS, "TI>S", lower_listed, "TILE"},
    {ANEURALNETWORKS_SQUEEZE, ISNN_NUMBERS | ISNN_4D, "T|I>S", lower_squeeze},
    {ANEURALNETWORKS_TRANSPOSE, ISNN_NUMBERS | ISNN_4D, "T|I>S", lower_transpose},
    {ANEURALNETWORKS_CONCATENATION, ISNN_NUMBERS | ISNN_4D, "T*i>T", lower_join},
    {ANEURALNETWORKS_PACK, ISNN_NUMBERS, "iT|S*>S", lower_join},
    {ANEURALNETWORKS_SPLIT, ISNN_NUMBERS, "Tii>S*", lower_split},
    {ANEURALNETWORKS_SLICE, ISNN_NUMBERS, "TII>S", lower_slice},
    {ANEURALNETWORKS_STRIDED_SLICE, ISNN_NUMBERS | ISNN_4D, "T3I3i>S", lower_strided_slice},
    {ANEURALNETWORKS_REVERSE, ISNN_NUMBERS, "TI>S", lower_reverse},
    {ANEURALNETWORKS_PAD, ISNN_REALS | ISNN_4D, "TI>S", lower_pad},
    {ANEURALNETWORKS_PAD_V2, ISNN_REALS | ISNN_4D, "TIv>S", lower_pad},
    {ANEURALNETWORKS_MIRROR_PAD, ISNN_NUMBERS, "TIi>S", lower_pad},
    {ANEURALNETWORKS_GATHER, ISNN_NUMBERS, "TiI>S", lower_gather},
    {ANEURALNETWORKS_EMBEDDING_LOOKUP, ISNN_NUMBERS, "IT>S", lower_embedding_lookup},
    {ANEURALNETWORKS_HASHTABLE_LOOKUP, ISNN_NUMBERS, "IIT>SQ", lower_hashtable_lookup},
    {ANEURALNETWORKS_FILL, ISNN_FLOATS | ISNN_INTS, "I.>T", lower_fill},
    {ANEURALNETWORKS_RANK, ISNN_ANY_TENSOR, "T>i", lower_rank},
    {ANEURALNETWORKS_CHANNEL_SHUFFLE, ISNN_REALS | ISNN_4D, "Tii>S", lower_channel_shuffle},
    {ANEURALNETWORKS_DEPTH_TO_SPACE, ISNN_REALS, "Ti|b>S", lower_depth_to_space},
    {ANEURALNETWORKS_SPACE_TO_DEPTH, ISNN_REALS, "Ti|b>S", lower_space_to_depth},
    {ANEURALNETWORKS_BATCH_TO_SPACE_ND, ISNN_REALS, "TI|b>S", lower_batch_to_space},
    {ANEURALNETWORKS_SPACE_TO_BATCH_ND, ISNN_REALS, "TII|b>S", lower_space_to_batch},
    {0},
};

#include "ir/ops/move.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"
#include "ir/list.h"
#include "ir/ops/groups.h"
#include "ir/ops/moved.h"

#include <inttypes.h>
#include <math.h>

static isonn_status check_output(const isn_node *node) {
    return isn_check_moved_type(node->outputs[0], "the output", node->inputs[0]);
}

static isonn_status read_permutation(const isn_node *node, isn_permutation *permutation) {
    const isn_transpose_attrs *attrs = node->attrs;
    const int input_rank = node->inputs[0]->shape.rank;
    const int rank = attrs->rank ? attrs->rank : input_rank;
    *permutation = (isn_permutation){ISONN_UNKNOWN};
    ISN_REQUIRE_VALID(attrs->rank >= 0 && attrs->rank <= ISONN_MAX_RANK &&
                          isn_dim_compatible(rank, input_rank),
                      "the permutation has %d axes, but the input has %d", rank, input_rank);
    isn_list axes = {.count = rank};
    for (int i = 0; i < rank; i++)
        axes.value[i] = attrs->rank ? attrs->permutation[i] : rank - 1 - i;
    ISN_TRY(isn_list_resolve_axes(&axes, rank));
    permutation->rank = rank;
    for (int i = 0; i < rank; i++)
        permutation->axis[i] = (int)axes.value[i];
    return ISONN_OK;
}

isn_permutation isn_transpose_permutation_of(const isn_node *node) {
    isn_permutation permutation;
    (void)read_permutation(node, &permutation);
    return permutation;
}

static void default_transpose_type(isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    isn_tensor *y = node->outputs[0];
    if (y->type != ISONN_TYPE_NONE)
        return;
    isn_default_moved_type(y, x);
    const isn_permutation permutation = isn_transpose_permutation_of(node);
    for (int axis = 0; x->quant.count > 1 && axis < permutation.rank; axis++)
        if (permutation.axis[axis] == x->quant.axis)
            y->quant = (isn_quant){x->quant.count, axis, x->quant.scales, x->quant.zero_points};
}

static isonn_status infer_transpose(isn_node *node) {
    const isn_shape *from = &node->inputs[0]->shape;
    isn_permutation permutation;
    ISN_TRY(read_permutation(node, &permutation));
    node->outputs[0]->shape = isn_shape_unknown(permutation.rank);
    for (int axis = 0; axis < from->rank; axis++)
        node->outputs[0]->shape.dim[axis] = from->dim[permutation.axis[axis]];
    return check_output(node);
}

int isn_join_axis_of(const isn_node *node) {
    return isn_shape_axis(&node->inputs[0]->shape, ((const isn_join_attrs *)node->attrs)->axis);
}

bool isn_concat_rescales(const isn_node *node, size_t input) {
    const isn_tensor *x = node->inputs[input], *y = node->outputs[0];
    return isn_tensor_is_quantized(x) && isn_tensor_is_quantized(y) &&
           !isn_tensor_same_encoding(x, y);
}

int32_t isn_concat_rescale(const isn_node *node, size_t input, int32_t stored) {
    const isn_tensor *x = node->inputs[input], *y = node->outputs[0];
    const float scale = isn_tensor_scale(x, 0), output_scale = isn_tensor_scale(y, 0);
    const int32_t zero_point = isn_tensor_zero_point(x, 0);
    float steps;
    if (node->rounding == ISONN_ROUND_NEAREST_EVEN) {
        steps = rintf((float)(stored - zero_point) * scale / output_scale);
    } else if (node->rounding == ISONN_ROUND_SHIFT) {
        steps = floorf((float)(stored - zero_point) * (scale / output_scale) + 0.5F);
    } else {
        const float ratio = scale * (1.0F / output_scale);
        steps = roundf((float)stored * ratio + (float)-zero_point * ratio);
    }
    const float value = steps + (float)isn_tensor_zero_point(y, 0);
    return (int32_t)fminf(fmaxf(value, (float)isn_type_min(y->type)), (float)isn_type_max(y->type));
}

static isonn_status check_concat_input(const isn_node *node, size_t index) {
    const isn_tensor *x = node->inputs[index], *y = node->outputs[0];
    ISN_REQUIRE_VALID(x->type == y->type, "input %zu is %s, but the output is %s", index,
                      isn_type_name(x->type), isn_type_name(y->type));
    ISN_REQUIRE_SUPPORTED(
        !isn_concat_rescales(node, index) ||
            (x->quant.count == 1 && y->quant.count == 1 && isn_type_bits(y->type) <= 16),
        "input %zu needs rescaling, which takes one scale and at most 16 bits", index);
    return ISONN_OK;
}

static isonn_status infer_concat(isn_node *node) {
    const isn_shape *first = &node->inputs[0]->shape;
    int joined;
    ISN_TRY(isn_resolve_axis(((const isn_join_attrs *)node->attrs)->axis, first->rank, &joined));
    isn_shape shape = *first;
    shape.dim[joined] = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        ISN_TRY(check_concat_input(node, i));
        const isn_shape *part = &node->inputs[i]->shape;
        for (int axis = 0; axis < shape.rank; axis++) {
            const int64_t dim = part->dim[axis], total = shape.dim[axis];
            ISN_REQUIRE_VALID(part->rank == shape.rank &&
                                  (axis == joined || isn_dim_compatible(dim, total)),
                              "input %zu has shape %s, which does not join %s along axis %d", i,
                              isn_shape_text(part).text, isn_shape_text(first).text, joined);
            if (axis != joined)
                shape.dim[axis] = isn_dim_merge(total, dim);
            else
                shape.dim[axis] = dim < 0 || total < 0 ? ISONN_UNKNOWN : total + dim;
        }
    }
    node->outputs[0]->shape = shape;
    return ISONN_OK;
}

static isonn_status split_evenly(isn_node *node, int axis, int64_t length) {
    const int64_t count = (int64_t)node->output_count;
    const int64_t part = (int64_t)isn_divide_up((size_t)length, ISN_MAX(node->output_count, 1));
    ISN_REQUIRE_VALID(part * (count - 1) <= length,
                      "a length of %" PRId64 " cannot be split into %" PRId64 " parts", length,
                      count);
    for (int64_t i = 0; i < count; i++)
        node->outputs[i]->shape.dim[axis] = i + 1 < count ? part : length - part * i;
    return ISONN_OK;
}

static isonn_status split_by_sizes(isn_node *node, int axis, int64_t length) {
    const isn_tensor *sizes = node->inputs[1];
    ISN_TRY(isn_check_integer_type(sizes, "the sizes"));
    if (!isn_shape_is_static(&sizes->shape))
        return ISONN_OK;
    ISN_REQUIRE_VALID(isn_tensor_elements(sizes) == node->output_count,
                      "%zu sizes are given for %zu outputs", isn_tensor_elements(sizes),
                      node->output_count);
    isn_tensor *free_part = NULL;
    int64_t total = 0;
    bool is_complete = length != ISONN_UNKNOWN;
    for (size_t i = 0; i < node->output_count; i++) {
        int64_t size;
        if (!isn_tensor_known_integer(sizes, i, &size)) {
            is_complete = false;
            continue;
        }
        ISN_REQUIRE_VALID((size >= 0 || (size == -1 && !free_part)) && size <= ISN_MAX_ELEMENTS,
                          "size %zu is %" PRId64, i, size);
        free_part = size < 0 ? node->outputs[i] : free_part;
        total += ISN_MAX(size, 0);
        node->outputs[i]->shape.dim[axis] = size;
    }
    if (!is_complete)
        return ISONN_OK;
    ISN_REQUIRE_VALID(free_part ? total <= length : total == length,
                      "the sizes add up to %" PRId64 ", but axis %d has length %" PRId64, total,
                      axis, length);
    if (free_part)
        free_part->shape.dim[axis] = length - total;
    return ISONN_OK;
}

static isonn_status infer_split(isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    int axis;
    ISN_TRY(isn_resolve_axis(((const isn_join_attrs *)node->attrs)->axis, x->shape.rank, &axis));
    for (size_t i = 0; i < node->output_count; i++) {
        ISN_TRY(isn_check_moved_type(node->outputs[i], "an output", x));
        node->outputs[i]->shape = x->shape;
        node->outputs[i]->shape.dim[axis] = ISONN_UNKNOWN;
    }
    const int64_t length = x->shape.dim[axis];
    if (isn_node_input(node, 1))
        return split_by_sizes(node, axis, length);
    return length == ISONN_UNKNOWN ? ISONN_OK : split_evenly(node, axis, length);
}

/* An optional list of `count` axes, by default the first ones. */
static isonn_status read_axes(const isn_tensor *tensor, int count, int rank, isn_list *axes) {
    ISN_TRY(isn_list_read(tensor, "the list of axes", rank, axes));
    if (!tensor) {
        *axes = (isn_list){.count = count, .is_complete = count != ISONN_UNKNOWN};
        for (int i = 0; i < count; i++)
            axes->value[i] = i;
    }
    ISN_REQUIRE_VALID(isn_dim_compatible(axes->count, count), "%d axes are given for %d positions",
                      axes->count, count);
    return axes->is_complete ? isn_list_resolve_axes(axes, rank) : ISONN_OK;
}

/* Returns how many positions there are. */
static int64_t resolve_slice_axis(int64_t length, int64_t *start, int64_t end, int64_t *step) {
    *step = isn_clamp_i64(*step, -INT64_C(1) - ISN_MAX_ELEMENTS, ISN_MAX_ELEMENTS);
    const int64_t low = *step > 0 ? 0 : -1, high = length + low;
    *start = isn_clamp_i64(*start < 0 ? *start + length : *start, low, high);
    end = isn_clamp_i64(end < 0 ? end + length : end, low, high);
    const int64_t span = *step > 0 ? end - *start : *start - end;
    const int64_t count = span > 0 ? (span - 1) / (*step > 0 ? *step : -*step) + 1 : 0;
    *start = count > 0 ? *start : 0;
    *step = count > 1 ? *step : 1;
    return count;
}

/* Turns the length that a slice wants, in *end, into the position where it ends. */
static isonn_status fit_slice(const isn_node *node, int64_t length, int64_t start, int64_t *end) {
    const isn_tensor *starts = node->inputs[1];
    ISN_REQUIRE(start >= 0 && start <= length && *end >= -1 && *end <= length - start,
                starts->producer || starts->is_input ? ISONN_ERROR_DATA : ISONN_ERROR_MODEL,
                "%" PRId64 " positions from %" PRId64 " do not fit in a length of %" PRId64, *end,
                start, length);
    *end = *end < 0 ? length : start + *end;
    return ISONN_OK;
}

static isonn_status resolve_slice(const isn_node *node, isn_slice_geometry *slice,
                                  isn_shape *shape) {
    *shape = node->inputs[0]->shape;
    *slice = (isn_slice_geometry){.step = {1, 1, 1, 1, 1, 1, 1, 1}};
    const isn_tensor *step_list = isn_node_input(node, 4);
    isn_list starts, ends, axes, steps;
    ISN_TRY(isn_list_read(node->inputs[1], "the list of starts", shape->rank, &starts));
    ISN_TRY(isn_list_read(node->inputs[2], "the list of ends", shape->rank, &ends));
    ISN_TRY(isn_list_read(step_list, "the list of steps", shape->rank, &steps));
    ISN_TRY(read_axes(isn_node_input(node, 3), starts.count, shape->rank, &axes));
    ISN_REQUIRE_VALID(isn_dim_compatible(starts.count, ends.count) &&
                          (!step_list || isn_dim_compatible(starts.count, steps.count)),
                      "the starts, ends and steps differ in number");
    if (!axes.is_complete)
        *shape = isn_shape_unknown(shape->rank);
    for (int i = 0; axes.is_complete && i < axes.count; i++) {
        const int64_t axis = axes.value[i], length = shape->dim[axis];
        const bool step_is_known = !step_list || steps.is_known[i];
        slice->start[axis] = starts.value[i];
        slice->step[axis] = step_list ? steps.value[i] : 1;
        ISN_REQUIRE_VALID(!step_is_known || slice->step[axis] != 0, "a step is 0");
        shape->dim[axis] = ISONN_UNKNOWN;
        if (length == ISONN_UNKNOWN || !starts.is_known[i] || !ends.is_known[i] || !step_is_known)
            continue;
        if (((const isn_slice_attrs *)node->attrs)->takes_lengths)
            ISN_TRY(fit_slice(node, length, starts.value[i], &ends.value[i]));
        shape->dim[axis] =
            resolve_slice_axis(length, &slice->start[axis], ends.value[i], &slice->step[axis]);
    }
    return ISONN_OK;
}

isn_slice_geometry isn_slice_geometry_of(const isn_node *node) {
    isn_slice_geometry slice;
    isn_shape shape;
    (void)resolve_slice(node, &slice, &shape);
    return slice;
}

static isonn_status infer_slice(isn_node *node) {
    isn_slice_geometry slice;
    ISN_TRY(check_output(node));
    return resolve_slice(node, &slice, &node->outputs[0]->shape);
}

static isonn_status infer_update_slice(isn_node *node) {
    const isn_tensor *x = node->inputs[0], *update = node->inputs[1];
    ISN_TRY(check_output(node));
    ISN_TRY(isn_check_moved_type(update, "the update", x));
    isn_list starts;
    ISN_TRY(isn_list_read(node->inputs[2], "the list of starts", x->shape.rank, &starts));
    ISN_REQUIRE_VALID(isn_dim_compatible(starts.count, x->shape.rank),
                      "%d starts are given for %d axes", starts.count, x->shape.rank);
    bool fits = update->shape.rank == x->shape.rank;
    for (int axis = 0; fits && axis < x->shape.rank; axis++)
        fits = x->shape.dim[axis] < 0 || update->shape.dim[axis] <= x->shape.dim[axis];
    ISN_REQUIRE_VALID(fits, "an update of shape %s does not fit in %s",
                      isn_shape_text(&update->shape).text, isn_shape_text(&x->shape).text);
    node->outputs[0]->shape = x->shape;
    return ISONN_OK;
}

static isonn_status pad_axis(const isn_node *node, int64_t before, int64_t after, int64_t *dim) {
    const int64_t limit = ISN_MAX_ELEMENTS;
    ISN_REQUIRE(before >= -limit && before <= limit && after >= -limit && after <= limit,
                ISONN_ERROR_LIMIT, "padding by %" PRId64 " and %" PRId64 " is past the limit",
                before, after);
    if (*dim == ISONN_UNKNOWN)
        return ISONN_OK;
    const int64_t kept = *dim + ISN_MIN(before, 0) + ISN_MIN(after, 0);
    const int64_t padded = *dim + before + after;
    const bool is_constant = ((const isn_pad_attrs *)node->attrs)->mode == ISN_PAD_CONSTANT;
    ISN_REQUIRE_VALID(padded == 0 || (padded > 0 && (is_constant || kept > 0)),
                      "a length of %" PRId64 " cannot be padded by %" PRId64 " and %" PRId64, *dim,
                      before, after);
    *dim = padded;
    return ISONN_OK;
}

static isonn_status resolve_pad(const isn_node *node, isn_pad_geometry *pad, isn_shape *shape) {
    const isn_tensor *table = node->inputs[1], *axis_list = isn_node_input(node, 3);
    const bool is_paired = table->shape.rank == 2;
    *shape = node->inputs[0]->shape;
    *pad = (isn_pad_geometry){0};
    isn_list amounts, axes;
    ISN_TRY(isn_list_read(table, "the padding", 2 * shape->rank, &amounts));
    ISN_TRY(read_axes(axis_list, axis_list ? ISONN_UNKNOWN : shape->rank, shape->rank, &axes));
    ISN_REQUIRE_VALID(
        (is_paired ? isn_dim_compatible(table->shape.dim[1], 2) : table->shape.rank == 1) &&
            (amounts.count < 0 || axes.count < 0 || amounts.count == 2 * axes.count),
        "padding of shape %s does not suit %d axes", isn_shape_text(&table->shape).text,
        axes.count);
    if (!axes.is_complete)
        *shape = isn_shape_unknown(shape->rank);
    for (int i = 0; axes.is_complete && i < axes.count; i++) {
        const int64_t axis = axes.value[i];
        const int first = is_paired ? 2 * i : i, second = is_paired ? first + 1 : i + axes.count;
        pad->before[axis] = amounts.value[first];
        pad->after[axis] = amounts.value[second];
        if (!amounts.is_known[first] || !amounts.is_known[second])
            shape->dim[axis] = ISONN_UNKNOWN;
        ISN_TRY(pad_axis(node, pad->before[axis], pad->after[axis], &shape->dim[axis]));
    }
    return ISONN_OK;
}

isn_pad_geometry isn_pad_geometry_of(const isn_node *node) {
    isn_pad_geometry pad;
    isn_shape shape;
    (void)resolve_pad(node, &pad, &shape);
    return pad;
}

int64_t isn_pad_source(isn_pad_mode mode, int64_t position, int64_t length, int64_t before,
                       int64_t after) {
    const int64_t first = ISN_MAX(-before, 0), kept = length - first + ISN_MIN(after, 0);
    const int64_t offset = position - ISN_MAX(before, 0);
    if (offset >= 0 && offset < kept)
        return first + offset;
    if (mode == ISN_PAD_CONSTANT)
        return -1;
    if (mode == ISN_PAD_EDGE || kept == 1)
        return first + isn_clamp_i64(offset, 0, kept - 1);
    const int64_t period = mode == ISN_PAD_WRAP      ? kept
                           : mode == ISN_PAD_REFLECT ? 2 * kept - 2
                                                     : 2 * kept;
    const int64_t phase = (offset % period + period) % period;
    return first + (phase < kept ? phase : period - phase - (mode == ISN_PAD_SYMMETRIC));
}

static isonn_status infer_pad(isn_node *node) {
    const isn_tensor *value = isn_node_input(node, 2);
    isn_pad_geometry pad;
    ISN_TRY(check_output(node));
    ISN_TRY(isn_check_single(value, "the value to pad with"));
    if (value)
        ISN_TRY(isn_check_moved_type(value, "the value to pad with", node->inputs[0]));
    return resolve_pad(node, &pad, &node->outputs[0]->shape);
}

static isonn_status infer_tile(isn_node *node) {
    const isn_shape *from = &node->inputs[0]->shape;
    isn_shape *to = &node->outputs[0]->shape;
    isn_list repeats;
    ISN_TRY(isn_list_read(node->inputs[1], "the list of repeats", from->rank, &repeats));
    ISN_REQUIRE_VALID(isn_dim_compatible(repeats.count, from->rank),
                      "%d repeats are given for %d axes", repeats.count, from->rank);
    *to = isn_shape_unknown(from->rank);
    for (int axis = 0; axis < from->rank; axis++) {
        const int64_t count = repeats.value[axis];
        ISN_REQUIRE_VALID(count >= 0 && count <= ISN_MAX_ELEMENTS,
                          "axis %d cannot be repeated %" PRId64 " times", axis, count);
        if (repeats.is_known[axis] && from->dim[axis] != ISONN_UNKNOWN)
            to->dim[axis] = from->dim[axis] * count;
    }
    return check_output(node);
}

static isonn_status infer_broadcast(isn_node *node) {
    ISN_TRY(check_output(node));
    isn_list list;
    ISN_TRY(isn_list_read(node->inputs[1], "the shape", ISONN_MAX_RANK, &list));
    if (list.count == ISONN_UNKNOWN)
        return ISONN_OK;
    isn_shape target = isn_shape_unknown(list.count);
    for (int axis = 0; axis < list.count; axis++) {
        ISN_REQUIRE_VALID(list.value[axis] >= 0, "the shape has the dimension %" PRId64,
                          list.value[axis]);
        if (list.is_known[axis])
            target.dim[axis] = list.value[axis];
    }
    return isn_shape_broadcast(&node->inputs[0]->shape, &target, &node->outputs[0]->shape);
}

static const isn_attr_layout transpose_attrs = {
    sizeof(isn_transpose_attrs), &(const isn_transpose_attrs){0},
    (const isn_attr_field[]){ISN_LIST_FIELD(isn_transpose_attrs, permutation), {0}}};

static const isn_attr_layout join_attrs = {
    sizeof(isn_join_attrs), &(const isn_join_attrs){0},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_join_attrs, axis), {0}}};

static const isn_attr_layout slice_attrs = {
    sizeof(isn_slice_attrs), &(const isn_slice_attrs){0},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_slice_attrs, takes_lengths), {0}}};

static const char *const pad_modes[] = {"constant", "reflect", "symmetric", "edge", "wrap", NULL};

static const isn_attr_layout pad_attrs = {
    sizeof(isn_pad_attrs), &(const isn_pad_attrs){0},
    (const isn_attr_field[]){ISN_ENUM_FIELD(isn_pad_attrs, mode, pad_modes), {0}}};

const isn_op_def isn_move_ops[] = {
    {ISN_OP_TRANSPOSE, "TRANSPOSE", 1, 1, 1, 1, &transpose_attrs, infer_transpose,
     ISN_OP_INFERS_ANY_RANK, 0, default_transpose_type},
    {ISN_OP_CONCAT, "CONCAT", 1, ISN_ANY_COUNT, 1, 1, &join_attrs, infer_concat, 0, 0,
     isn_default_moved_types},
    {ISN_OP_SPLIT, "SPLIT", 1, 2, 1, ISN_ANY_COUNT, &join_attrs, infer_split, 0, 1 << 1,
     isn_default_moved_types},
    {ISN_OP_SLICE, "SLICE", 3, 5, 1, 1, &slice_attrs, infer_slice, 0,
     1 << 1 | 1 << 2 | 1 << 3 | 1 << 4, isn_default_moved_types},
    {ISN_OP_UPDATE_SLICE, "UPDATE_SLICE", 3, 3, 1, 1, NULL, infer_update_slice},
    {ISN_OP_PAD, "PAD", 2, 4, 1, 1, &pad_attrs, infer_pad, 0, 1 << 1 | 1 << 3,
     isn_default_moved_types},
    {ISN_OP_TILE, "TILE", 2, 2, 1, 1, NULL, infer_tile, 0, 1 << 1, isn_default_moved_types},
    {ISN_OP_BROADCAST, "BROADCAST", 2, 2, 1, 1, NULL, infer_broadcast, 0, 1 << 1,
     isn_default_moved_types},
    {0},
};

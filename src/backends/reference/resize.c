#include "ir/ops/resize.h"

#include "backends/reference/ops.h"
#include "base/checked.h"

#include <math.h>
#include <string.h>

#define OUTSIDE (-1)

static bool is_outside(const isn_node *node, const isn_resize_axis *axis, float source) {
    return ((const isn_resize_attrs *)node->attrs)->coordinates == ISN_COORDINATES_CROP &&
           !(source >= 0 && source <= (float)(axis->input - 1));
}

static bool is_unchanged(const isn_resize_axis *axis) {
    return axis->input == axis->output && axis->scale == 1 && axis->start == 0 && axis->end == 1;
}

/* As it is stored. */
static double fill_value(const isn_node *node) {
    const isn_tensor *y = node->outputs[0];
    return ((const isn_resize_attrs *)node->attrs)->fill / (double)isn_tensor_scale(y, 0) +
           isn_tensor_zero_point(y, 0);
}

static void store_rounded(const isn_reference_call *call, size_t index, double value) {
    const isonn_type type = call->node->outputs[0]->type;
    isn_store_real(type, call->outputs[0], index, isn_type_is_float(type) ? value : rint(value));
}

/* ---- Nearest ---- */

/* Lists, axis after axis, the input position of each output position. */
static void list_nearest(const isn_node *node, int32_t *sources) {
    for (int i = 0; i < node->outputs[0]->shape.rank; i++) {
        const isn_resize_axis axis = isn_resize_axis_of(node, i);
        for (int32_t position = 0; position < axis.output; position++) {
            const float source = isn_resize_source(node, &axis, position);
            *sources++ = is_unchanged(&axis) ? position
                         : is_outside(node, &axis, source)
                             ? OUTSIDE
                             : isn_resize_nearest_to(node, &axis, source);
        }
    }
}

/* Writes the part of y that has `target` as its index over the axes before `axis`. */
static void copy_nearest(const isn_reference_call *call, const int32_t *sources, int axis,
                         int64_t source, size_t target) {
    const isn_tensor *x = call->node->inputs[0];
    const isn_shape *y = &call->node->outputs[0]->shape;
    if (axis < y->rank) {
        for (size_t i = 0; i < (size_t)y->dim[axis]; i++) {
            const bool is_inside = source != OUTSIDE && sources[i] != OUTSIDE;
            copy_nearest(call, sources + y->dim[axis], axis + 1,
                         is_inside ? source * x->shape.dim[axis] + sources[i] : OUTSIDE,
                         target * (size_t)y->dim[axis] + i);
        }
    } else if (source == OUTSIDE) {
        store_rounded(call, target, fill_value(call->node));
    } else {
        const size_t size = isn_type_size(x->type);
        memcpy((char *)call->outputs[0] + target * size,
               (const char *)call->inputs[0] + (size_t)source * size, size);
    }
}

/* ---- TensorFlow Lite's bilinear interpolation of integers ---- */

static bool is_exact_bilinear(const isn_node *node) {
    const isonn_type type = node->inputs[0]->type;
    return node->rounding == ISONN_ROUND_DOUBLE && isn_resize_is_plain(node) &&
           (isn_type_is_8bit(type) || type == ISONN_INT16);
}

/* The corners are top left, bottom left, top right and bottom right. */
static int64_t blend(isonn_type type, const int64_t corners[4], isn_resize_tap y,
                     isn_resize_tap x) {
    if (type == ISONN_UINT8) {
        const float value = (float)corners[0] * (1 - y.fraction) * (1 - x.fraction) +
                            (float)corners[1] * y.fraction * (1 - x.fraction) +
                            (float)corners[2] * (1 - y.fraction) * x.fraction +
                            (float)corners[3] * y.fraction * x.fraction;
        return isn_clamp_i64((int64_t)(value + 0.5F), 0, UINT8_MAX);
    }
    const int64_t one = 1 << ISN_RESIZE_FRACTION_BITS;
    const int64_t left = corners[0] * (one - y.fixed_fraction) + corners[1] * y.fixed_fraction;
    const int64_t right = corners[2] * (one - y.fixed_fraction) + corners[3] * y.fixed_fraction;
    const int64_t sum = left * (one - x.fixed_fraction) + right * x.fixed_fraction;
    return (sum + (sum > 0 ? one * one : -one * one) / 2) / (one * one);
}

static void resize_bilinear(const isn_reference_call *call) {
    const isonn_type type = call->node->inputs[0]->type;
    const int64_t *from = call->node->inputs[0]->shape.dim;
    const int64_t *to = call->node->outputs[0]->shape.dim;
    isn_resize_tap *rows = call->scratch;
    isn_resize_tap *columns = rows + to[1];
    isn_resize_taps(call->node, 1, rows);
    isn_resize_taps(call->node, 2, columns);
    for (int64_t pixel = 0; pixel < to[0] * to[1] * to[2]; pixel++) {
        const isn_resize_tap y = rows[pixel / to[2] % to[1]];
        const isn_resize_tap x = columns[pixel % to[2]];
        const int64_t first_row = pixel / (to[1] * to[2]) * from[1];
        for (int64_t channel = 0; channel < to[3]; channel++) {
            int64_t corners[4];
            for (int i = 0; i < 4; i++) {
                const int64_t source =
                    (first_row + (i % 2 ? y.high : y.low)) * from[2] + (i / 2 ? x.high : x.low);
                corners[i] =
                    isn_load_integer(type, call->inputs[0], (size_t)(source * to[3] + channel));
            }
            isn_store_integer(type, call->outputs[0], (size_t)(pixel * to[3] + channel),
                              blend(type, corners, y, x));
        }
    }
}

/* ---- Filters, one axis after another ---- */

static double filter_weight(const isn_resize_attrs *attrs, double distance) {
    const double a = attrs->cubic_a;
    const double d = fabs(distance);
    if (attrs->mode == ISN_RESIZE_LINEAR)
        return fmax(1 - d, 0);
    if (d <= 1)
        return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

/* `x` is [axis->input, inner], and `y` the `inner` values of one output position. */
static void filter_position(const isn_node *node, const isn_resize_axis *axis, int32_t position,
                            const double *x, double *y, size_t inner) {
    const isn_resize_attrs *attrs = node->attrs;
    const float source = isn_resize_source(node, axis, position);
    const bool is_filled = is_outside(node, axis, source);
    for (size_t i = 0; i < inner; i++)
        y[i] = is_filled ? fill_value(node) : 0;
    if (is_filled)
        return;
    const double narrowing = attrs->antialias ? fmin(axis->scale, 1) : 1;
    const double reach = (attrs->mode == ISN_RESIZE_LINEAR ? 1 : 2) / narrowing;
    double total = 0;
    for (int64_t tap = (int64_t)ceil(source - reach); (double)tap <= source + reach; tap++) {
        const int64_t inside = isn_clamp_i64(tap, 0, axis->input - 1);
        const double weight = filter_weight(attrs, ((double)tap - source) * narrowing);
        if (weight == 0 || (attrs->exclude_outside && inside != tap))
            continue;
        total += weight;
        for (size_t i = 0; i < inner; i++)
            y[i] += weight * x[(size_t)inside * inner + i];
    }
    for (size_t i = 0; i < inner; i++)
        y[i] /= total;
}

/* Shrinking axes go first, so that no stage is larger than both x and y. */
static size_t largest_stage(const isn_node *node) {
    return ISN_MAX(isn_tensor_elements(node->inputs[0]), isn_tensor_elements(node->outputs[0]));
}

static void resize_filtered(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const isn_tensor *x = node->inputs[0];
    double *values = call->scratch;
    double *next = values + largest_stage(node);
    const size_t input_count = isn_tensor_elements(x);
    for (size_t i = 0; i < input_count; i++)
        values[i] = isn_load_real(x->type, call->inputs[0], i);
    isn_shape shape = x->shape;
    for (int turn = 0; turn < 2 * shape.rank; turn++) {
        const int index = turn % shape.rank;
        const isn_resize_axis axis = isn_resize_axis_of(node, index);
        if (is_unchanged(&axis) || (axis.output > axis.input) != (turn >= shape.rank))
            continue;
        const size_t outer = (size_t)isn_shape_product(&shape, 0, index);
        const size_t inner = (size_t)isn_shape_product(&shape, index + 1, shape.rank);
        for (size_t i = 0; i < outer * (size_t)axis.output; i++)
            filter_position(node, &axis, (int32_t)(i % (size_t)axis.output),
                            values + i / (size_t)axis.output * (size_t)axis.input * inner,
                            next + i * inner, inner);
        shape.dim[index] = axis.output;
        double *spare = values;
        values = next;
        next = spare;
    }
    const size_t output_count = isn_tensor_elements(node->outputs[0]);
    for (size_t i = 0; i < output_count; i++)
        store_rounded(call, i, values[i]);
}

static bool is_nearest(const isn_node *node) {
    return ((const isn_resize_attrs *)node->attrs)->mode == ISN_RESIZE_NEAREST;
}

static isonn_status run_resize(const isn_reference_call *call) {
    if (isn_tensor_elements(call->node->outputs[0]) == 0)
        return ISONN_OK;
    if (is_nearest(call->node)) {
        list_nearest(call->node, call->scratch);
        copy_nearest(call, call->scratch, 0, 0, 0);
    } else if (is_exact_bilinear(call->node)) {
        resize_bilinear(call);
    } else {
        resize_filtered(call);
    }
    return ISONN_OK;
}

static size_t resize_scratch_bytes(const isn_node *node) {
    const isn_shape *y = &node->outputs[0]->shape;
    uint64_t positions = 0;
    for (int axis = 0; axis < y->rank; axis++)
        positions += (uint64_t)y->dim[axis];
    const uint64_t bytes = is_nearest(node) || is_exact_bilinear(node)
                               ? positions * sizeof(isn_resize_tap)
                               : (uint64_t)largest_stage(node) * 2 * sizeof(double);
    return (size_t)ISN_MIN(bytes, (uint64_t)PTRDIFF_MAX);
}

const isn_reference_op isn_reference_resize_ops[] = {
    {ISN_OP_RESIZE, run_resize, resize_scratch_bytes},
    {0},
};

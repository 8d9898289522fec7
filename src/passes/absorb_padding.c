/* Moves a PAD into the window of the convolution or pool after it, and a crop into the window of
 * the convolution before it, where that gives the same bits. */
#include "ir/ops/conv.h"
#include "ir/ops/pool.h"
#include "passes/permute.h"

/* More than any window uses, and small enough that sums of amounts fit a window's fields. */
#define MAX_AMOUNT (1 << 20)

static isn_window *explicit_window(const isn_node *node) {
    isn_window *window = node->op == ISN_OP_CONV ? &((isn_conv_attrs *)node->attrs)->window
                                                 : &((isn_pool_attrs *)node->attrs)->window;
    return window->padding == ISN_PADDING_EXPLICIT ? window : NULL;
}

/* Adds a PAD's amounts, which must all have the given sign and be spatial, to a window. */
static bool add_amounts(const isn_node *pad, int sign, isn_window *window) {
    const isn_tensor *axes = isn_node_input(pad, 3);
    if (!pad->inputs[1]->data || (axes && !axes->data) || !isn_node_keeps_encoding(pad))
        return false;
    const isn_pad_geometry amounts = isn_pad_geometry_of(pad);
    const int last = pad->inputs[0]->shape.rank - 1;
    if (amounts.before[0] || amounts.after[0] || amounts.before[last] || amounts.after[last])
        return false;
    for (int axis = 1; axis < last; axis++) {
        const int64_t before = window->pad_before[axis - 1] + amounts.before[axis];
        const int64_t after = window->pad_after[axis - 1] + amounts.after[axis];
        if (sign * amounts.before[axis] < 0 || sign * amounts.after[axis] < 0 || before < 0 ||
            after < 0 || before > MAX_AMOUNT || after > MAX_AMOUNT)
            return false;
        window->pad_before[axis - 1] = (int32_t)before;
        window->pad_after[axis - 1] = (int32_t)after;
    }
    return true;
}

/* The stored value that a PAD writes, less the zero point; NaN if it is not known. */
static double padding_value(const isn_node *pad) {
    const isn_tensor *value = isn_node_input(pad, 2);
    if (((const isn_pad_attrs *)pad->attrs)->mode != ISN_PAD_CONSTANT || (value && !value->data))
        return NAN;
    return value ? isn_load_real(value->type, value->data, 0) -
                       isn_tensor_zero_point(pad->inputs[0], 0)
                 : 0;
}

/* A bound below the stored values of x, less the zero point. */
static double lowest_value(const isn_tensor *x) {
    const isn_clamp *own = x->producer ? isn_node_clamp(x->producer) : NULL;
    const isn_clamp clamp = own ? *own : (isn_clamp)ISN_NO_CLAMP;
    if (isn_type_is_float(x->type))
        return clamp.min;
    return clamp.min >= 0 ? 0 : (double)(isn_type_min(x->type) - isn_tensor_zero_point(x, 0));
}

/* Padding cannot win a maximum if it is no larger than any value and no window holds it alone. */
static bool maximum_ignores(const isn_node *pool, const isn_node *pad, const isn_window *window) {
    const isn_pool_attrs *attrs = pool->attrs;
    const isn_shape *x = &pad->inputs[0]->shape;
    for (int axis = 0; axis < x->rank - 2; axis++)
        if (window->dilation[axis] != 1 || window->pad_before[axis] >= attrs->kernel[axis] ||
            window->pad_after[axis] >= attrs->kernel[axis] || x->dim[axis + 1] == 0)
            return false;
    return pool->output_count == 1 && padding_value(pad) <= lowest_value(pad->inputs[0]);
}

static bool pads_nothing(const isn_window *window) {
    for (int axis = 0; axis < ISN_SPATIAL_AXES; axis++)
        if (window->pad_before[axis] || window->pad_after[axis])
            return false;
    return true;
}

static bool can_absorb(const isn_node *node, const isn_node *pad, const isn_window *padded) {
    if (node->op == ISN_OP_CONV)
        return padding_value(pad) == 0;
    const isn_pool_attrs *attrs = node->attrs;
    if (attrs->ceil_mode)
        return false;
    if (node->op == ISN_OP_MAX_POOL)
        return maximum_ignores(node, pad, padded);
    return node->inputs[0]->type == ISONN_FLOAT32 && padding_value(pad) == 0 &&
           (attrs->count_padding || pads_nothing(&attrs->window));
}

/* A channels-first network may pad its input before the transpose at its start. */
static void pad_after_transpose(isn_node *node) {
    isn_graph *graph = node->graph;
    const isn_node *transpose = isn_private_producer(node->inputs[0], ISN_OP_TRANSPOSE);
    const isn_node *pad = transpose ? isn_private_producer(transpose->inputs[0], ISN_OP_PAD) : NULL;
    if (!pad || !isn_node_keeps_encoding(transpose))
        return;
    const isn_permutation order = isn_transpose_permutation_of(transpose);
    isn_permuted_node later;
    if (!isn_permute_node(pad, isn_permutation_inverse(order), &later))
        return;
    graph->origin = pad->origin;
    later.inputs[0] = isn_emit_permuted(graph, pad->inputs[0], order);
    const isn_node *moved = isn_try_node(graph, ISN_OP_PAD, later.attrs, later.inputs,
                                         later.input_count, pad->outputs, 1);
    if (moved)
        isn_change_input(node, 0, moved->outputs[0]);
}

static void absorb_before(isn_node *node) {
    pad_after_transpose(node);
    const isn_node *pad = isn_producer(node->inputs[0], ISN_OP_PAD);
    isn_window *window = explicit_window(node);
    if (!pad || !window)
        return;
    isn_window padded = *window;
    if (!add_amounts(pad, 1, &padded) || !can_absorb(node, pad, &padded))
        return;
    *window = padded;
    if (node->op == ISN_OP_AVERAGE_POOL)
        ((isn_pool_attrs *)node->attrs)->count_padding = true;
    isn_change_input(node, 0, pad->inputs[0]);
}

static void absorb_crop(isn_node *pad) {
    const isn_node *conv = isn_private_producer(pad->inputs[0], ISN_OP_CONV);
    if (!conv || !explicit_window(conv) ||
        isn_shape_product(&pad->outputs[0]->shape, 1, pad->outputs[0]->shape.rank) <= 0)
        return;
    isn_conv_attrs attrs = *(const isn_conv_attrs *)conv->attrs;
    for (int axis = 0; axis < ISN_SPATIAL_AXES; axis++)
        if (attrs.window.stride[axis] != 1)
            return;
    if (!add_amounts(pad, -1, &attrs.window))
        return;
    pad->graph->origin = conv->origin;
    pad->graph->rounding = conv->rounding;
    isn_try_replace(pad, ISN_OP_CONV, &attrs, conv->inputs, conv->input_count);
}

static void absorb(isn_node *node, void *context) {
    (void)context;
    if (node->op == ISN_OP_CONV || node->op == ISN_OP_MAX_POOL || node->op == ISN_OP_AVERAGE_POOL)
        absorb_before(node);
    else if (node->op == ISN_OP_PAD)
        absorb_crop(node);
}

isonn_status isn_absorb_padding(isn_graph *graph) {
    return isn_rewrite_graph(graph, absorb, NULL);
}

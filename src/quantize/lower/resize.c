/* A resize that no builtin does is one GATHER, or one matrix product, for each axis. */
#include "ir/ops/resize.h"

#include "formats/tflite/write.h"
#include "ir/infer.h"
#include "ir/ops/matmul.h"
#include "quantize/lower/lower.h"

/* The integer kernel steps in fixed point, and in a great enlargement runs past the input's end. */
static bool drifts(const isn_node *node) {
    const int64_t one = 1 << ISN_RESIZE_FRACTION_BITS;
    for (int index = 1; index <= 2; index++) {
        const isn_resize_axis axis = isn_resize_axis_of(node, index);
        const int64_t step = (one * axis.input + axis.output / 2) / axis.output;
        if ((axis.output - 1) * step >= one * axis.input)
            return true;
    }
    return false;
}

static isn_tensor *nearest_along(const isn_node *node, isn_tensor *x, int index) {
    const isn_resize_axis axis = isn_resize_axis_of(node, index);
    int32_t *positions;
    isn_tensor *list = isn_blank_positions(node->graph, axis.output, &positions);
    for (int32_t i = 0; positions && i < axis.output; i++)
        positions[i] = isn_resize_nearest_to(node, &axis, isn_resize_source(node, &axis, i));
    return isn_gathered(node->graph, x, list, index);
}

/* Resizing the identity matrix gives the weights. */
static isn_tensor *blend_along(const isn_node *node, isn_tensor *x, int index) {
    isn_graph *graph = node->graph;
    const isn_resize_axis axis = isn_resize_axis_of(node, index);
    isn_resize_attrs attrs = *(const isn_resize_attrs *)node->attrs;
    attrs.axis_count = 1;
    attrs.axes[0] = 0;
    void *data;
    isn_tensor *inputs[3] = {
        isn_emit_blank_constant(graph, ISONN_FLOAT32, ISN_SHAPE(axis.input, axis.input), &data)};
    for (size_t i = 0; data && i < (size_t)axis.input; i++)
        ((float *)data)[i * (size_t)axis.input + i] = 1;
    const isn_tensor *sizes = isn_node_input(node, ISN_RESIZE_SIZES);
    if (sizes && isn_tensor_elements(sizes) > 0)
        inputs[ISN_RESIZE_SIZES] = ISN_EMIT_INTEGERS(graph, axis.output);
    else
        inputs[ISN_RESIZE_SCALES] =
            isn_emit_constant(graph, ISONN_FLOAT32, ISN_SHAPE(1), &axis.scale);
    isn_tensor *weights = isn_emit(graph, ISN_OP_RESIZE, &attrs, inputs, 3, NULL);
    if (graph->status == ISONN_OK)
        isn_graph_fail(graph, isn_node_evaluate(weights->producer));
    const isn_fully_connected_attrs product = {.keep_rank = true, .clamp = ISN_NO_CLAMP};
    x = isn_swapped(graph, x, index);
    x = isn_emit(graph, ISN_OP_FULLY_CONNECTED, &product, ISN_TENSORS(x, weights), NULL);
    return isn_swapped(graph, x, index);
}

isn_tensor *isn_resize_rule(isn_lowering *self, isn_node *node) {
    const isn_resize_attrs *attrs = node->attrs;
    const bool is_nearest = attrs->mode == ISN_RESIZE_NEAREST;
    isn_tensor *x = node->inputs[0];
    if (isn_tensor_elements(node->outputs[0]) == 0 || attrs->coordinates == ISN_COORDINATES_CROP ||
        (!is_nearest && attrs->aspect != ISN_ASPECT_STRETCH) ||
        (isn_tflite_check_node(node) == ISONN_OK &&
         (is_nearest || self->target == ISONN_FLOAT32 || !drifts(node))))
        return NULL;
    if (!is_nearest && x->type != ISONN_FLOAT32)
        return isn_tensor_is_quantized(x) ? isn_through_float(self, node) : NULL;
    for (int index = 0; index < node->inputs[0]->shape.rank; index++) {
        const isn_resize_axis axis = isn_resize_axis_of(node, index);
        if (axis.input != axis.output || axis.scale != 1)
            x = is_nearest || axis.input == 1 ? nearest_along(node, x, index)
                                              : blend_along(node, x, index);
    }
    return x;
}

/* Where only strided 1x1 convolutions read a residual sum, as between the stages of a ResNet, the
 * pixels that they skip are not computed: the stride moves up into the convolutions before it. */
#include "ir/ops/conv.h"
#include "passes/rewrite.h"

enum {
    /* More than any residual branch has, or any window uses. */
    MOST_LAYERS = 4,
    LARGEST_STRIDE = 1 << 10
};

static bool is_static_picture(const isn_tensor *tensor) {
    return tensor->shape.rank == 4 && isn_shape_is_static(&tensor->shape) &&
           isn_tensor_elements(tensor) > 0;
}

/* A dynamic-range convolution takes its scale from all of its input, so it must keep all. */
static bool is_plain_conv(const isn_node *node) {
    if (!node || node->op != ISN_OP_CONV)
        return false;
    const isn_conv_attrs *attrs = node->attrs;
    return is_static_picture(node->inputs[0]) && is_static_picture(node->inputs[1]) &&
           attrs->input_quantization == ISN_INPUT_STAYS_FLOAT &&
           attrs->window.stride[0] <= LARGEST_STRIDE && attrs->window.stride[1] <= LARGEST_STRIDE;
}

static bool reads_single_pixels(const isn_node *conv) {
    const isn_window_geometry window = isn_conv_geometry_of(conv).window;
    return window.height.kernel == 1 && window.width.kernel == 1 &&
           (window.height.pad_before | window.height.pad_after | window.width.pad_before |
            window.width.pad_after) == 0;
}

static int32_t *strides_of(const isn_node *conv) {
    return ((isn_conv_attrs *)conv->attrs)->window.stride;
}

/* Every stride[0]-th line and stride[1]-th column of x. */
static isn_tensor *emit_thinned(isn_graph *graph, isn_tensor *x, const int32_t stride[2]) {
    const isn_node *layers[MOST_LAYERS];
    size_t count = 0;
    for (const isn_node *conv = isn_private_producer(x, ISN_OP_CONV);
         count < MOST_LAYERS && is_plain_conv(conv);
         conv = isn_private_producer(conv->inputs[0], ISN_OP_CONV)) {
        layers[count++] = conv;
        if (!reads_single_pixels(conv) || strides_of(conv)[0] > 1 || strides_of(conv)[1] > 1)
            break;
    }
    if (count == 0)
        return isn_emit(graph, ISN_OP_SLICE, NULL,
                        ISN_TENSORS(x, ISN_EMIT_INTEGERS(graph, 0, 0),
                                    ISN_EMIT_INTEGERS(graph, INT64_MAX, INT64_MAX),
                                    ISN_EMIT_INTEGERS(graph, 1, 2),
                                    ISN_EMIT_INTEGERS(graph, stride[0], stride[1])),
                        isn_emit_tensor_like(graph, x));
    isn_tensor *y = layers[count - 1]->inputs[0];
    for (size_t i = count; i-- > 0;) {
        const isn_node *conv = layers[i];
        isn_conv_attrs attrs = *(const isn_conv_attrs *)conv->attrs;
        const isn_window_geometry window = isn_conv_geometry_of(conv).window;
        for (int axis = 0; axis < 2 && i + 1 == count; axis++) {
            const isn_window_axis *own = axis == 0 ? &window.height : &window.width;
            attrs.window.padding = ISN_PADDING_EXPLICIT;
            attrs.window.pad_before[axis] = own->pad_before;
            attrs.window.pad_after[axis] = own->pad_after;
            attrs.window.stride[axis] *= stride[axis];
        }
        graph->origin = conv->origin;
        graph->rounding = conv->rounding;
        isn_tensor *const inputs[] = {y, conv->inputs[1], isn_node_input(conv, 2)};
        y = isn_emit(graph, ISN_OP_CONV, &attrs, inputs, conv->input_count,
                     isn_emit_tensor_like(graph, conv->outputs[0]));
    }
    return y;
}

static bool find_stride(const isn_tensor *sum, int32_t stride[2]) {
    ISN_FOR_EACH_USE(use, sum) {
        const isn_node *conv = use->node;
        if (!is_plain_conv(conv) || conv->inputs[1] == sum || !reads_single_pixels(conv))
            return false;
        const int32_t *own = strides_of(conv);
        if (use != sum->uses && (own[0] != stride[0] || own[1] != stride[1]))
            return false;
        stride[0] = own[0];
        stride[1] = own[1];
    }
    return stride[0] * stride[1] > 1;
}

static void hoist(isn_node *add, void *context) {
    (void)context;
    isn_graph *graph = add->graph;
    isn_tensor *sum = add->outputs[0];
    int32_t stride[2] = {1, 1};
    if (add->op != ISN_OP_ADD || sum->is_output || !is_static_picture(sum) ||
        !isn_shape_equal(&add->inputs[0]->shape, &add->inputs[1]->shape) ||
        add->inputs[0]->quant.count > 1 || add->inputs[1]->quant.count > 1 ||
        !(is_plain_conv(isn_private_producer(add->inputs[0], ISN_OP_CONV)) ||
          is_plain_conv(isn_private_producer(add->inputs[1], ISN_OP_CONV))) ||
        !find_stride(sum, stride))
        return;
    isn_tensor *thinned[2];
    for (int i = 0; i < 2; i++) {
        thinned[i] = emit_thinned(graph, add->inputs[i], stride);
        isn_graph_build_before(graph, add);
    }
    isn_tensor *y =
        isn_emit(graph, ISN_OP_ADD, add->attrs, thinned, 2, isn_emit_tensor_like(graph, sum));
    if (graph->status != ISONN_OK)
        return;
    ISN_FOR_EACH_USE(use, sum)
        strides_of(use->node)[0] = strides_of(use->node)[1] = 1;
    isn_tensor_redirect_uses(sum, y);
    isn_drop_if_unused(add);
}

isonn_status isn_hoist_strides(isn_graph *graph) {
    return isn_rewrite_graph(graph, hoist, NULL);
}

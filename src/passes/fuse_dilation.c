/* TensorFlow spells a dilated convolution as a plain one between SPACE_TO_BATCH and BATCH_TO_SPACE,
 * each of which is a RESHAPE, a TRANSPOSE and a RESHAPE here. This turns it back. */
#include "ir/ops/conv.h"
#include "passes/rewrite.h"

/* A RESHAPE of `input` to `split`, a TRANSPOSE, and a RESHAPE. */
typedef struct shuffle {
    isn_tensor *input;
    const isn_shape *split;
    isn_permutation order;
} shuffle;

static bool match_shuffle(const isn_node *join, shuffle *found) {
    const isn_node *transpose =
        join ? isn_private_producer(join->inputs[0], ISN_OP_TRANSPOSE) : NULL;
    const isn_node *split =
        transpose ? isn_private_producer(transpose->inputs[0], ISN_OP_RESHAPE) : NULL;
    if (!split || !isn_tensor_same_encoding(split->inputs[0], join->outputs[0]))
        return false;
    *found = (shuffle){split->inputs[0], &split->outputs[0]->shape,
                       isn_transpose_permutation_of(transpose)};
    return true;
}

static bool is_product(int64_t whole, int64_t outer, int64_t block) {
    return outer > 0 && block > 0 && whole == outer * block;
}

/* Checks spatial axis `i` of `count`, and returns its block size, or 0. The batch follows from the
 * other dimensions, and so may be open. */
static int64_t block_size(const shuffle *in, const isn_node *conv, const shuffle *out,
                          const isn_shape *result, int count, int i) {
    const int64_t rows = in->split->dim[2 * i + 1], block = in->split->dim[2 * i + 2];
    const int64_t result_rows = out->split->dim[count + 1 + i];
    const bool is_gathered = in->order.axis[i] == 2 * i + 2 &&
                             in->order.axis[count + 1 + i] == 2 * i + 1 &&
                             is_product(in->input->shape.dim[i + 1], rows, block) &&
                             conv->inputs[0]->shape.dim[i + 1] == rows;
    const bool is_scattered = out->order.axis[2 * i + 1] == count + 1 + i &&
                              out->order.axis[2 * i + 2] == i && out->split->dim[i] == block &&
                              conv->outputs[0]->shape.dim[i + 1] == result_rows &&
                              is_product(result->dim[i + 1], result_rows, block);
    return is_gathered && is_scattered ? block : 0;
}

static bool keeps_channels(const shuffle *moved, const isn_tensor *result, int count) {
    const int last = 2 * count + 1;
    const int64_t channels = isn_tensor_dim(result, -1);
    return moved->order.rank == last + 1 && moved->order.axis[last] == last &&
           moved->input->shape.rank == count + 2 && result->shape.rank == count + 2 &&
           channels > 0 && moved->split->dim[last] == channels &&
           isn_tensor_dim(moved->input, -1) == channels;
}

static void fuse(isn_node *node, void *context) {
    (void)context;
    shuffle in, out;
    if (node->op != ISN_OP_RESHAPE || !match_shuffle(node, &out))
        return;
    const isn_node *conv = isn_private_producer(out.input, ISN_OP_CONV);
    if (!conv || !match_shuffle(isn_private_producer(conv->inputs[0], ISN_OP_RESHAPE), &in))
        return;
    const int count = conv->inputs[0]->shape.rank - 2;
    isn_conv_attrs attrs = *(const isn_conv_attrs *)conv->attrs;
    isn_window *window = &attrs.window;
    if (!keeps_channels(&in, conv->inputs[0], count) ||
        !keeps_channels(&out, node->outputs[0], count) || window->padding != ISN_PADDING_EXPLICIT ||
        attrs.input_quantization != ISN_INPUT_STAYS_FLOAT)
        return;
    for (int i = 0; i < count; i++) {
        const int64_t block = block_size(&in, conv, &out, &node->outputs[0]->shape, count, i);
        if (block == 0 || window->stride[i] != 1 || window->dilation[i] != 1 ||
            window->pad_before[i] != 0 || window->pad_after[i] != 0)
            return;
        window->dilation[i] = (int32_t)block;
    }
    node->graph->origin = conv->origin;
    node->graph->rounding = conv->rounding;
    isn_try_replace(node, ISN_OP_CONV, &attrs,
                    ISN_TENSORS(in.input, conv->inputs[1], isn_node_input(conv, 2)));
}

isonn_status isn_fuse_dilation(isn_graph *graph) {
    return isn_rewrite_graph(graph, fuse, NULL);
}

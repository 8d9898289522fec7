/* FULLY_CONNECTED and MATMUL as layers, and ATTENTION. */
#include "ir/ops/matmul.h"

#include "backends/cpu/layer.h"
#include "backends/cpu/strided.h"
#include "ir/ops/attention.h"
#include "kernels/attention.h"

static size_t channels_of(const isn_node *node) {
    return (size_t)isn_tensor_dim(node->outputs[0], -1);
}

static bool supports_fully_connected(const isn_node *node) {
    return isn_layer_is_supported(node, channels_of(node));
}

static isonn_status lower_fully_connected(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_fully_connected_attrs *attrs = node->attrs;
    const size_t channels = channels_of(node);
    isn_layer layer = isn_matrix_layer(node, isn_tensor_elements(node->outputs[0]) / channels,
                                       isn_tensor_elements(node->inputs[1]) / channels, channels,
                                       attrs->weights_transposed);
    layer.clamp = attrs->clamp;
    layer.input_quantization = attrs->input_quantization;
    isn_layer_connect(lowering, &layer, true);
    return isn_lower_product(lowering, &layer);
}

static bool supports_matmul(const isn_node *node) {
    const isn_matmul_attrs *attrs = node->attrs;
    return node->inputs[0]->shape.rank >= 2 && node->inputs[1]->shape.rank >= 2 &&
           isn_layer_is_supported(node, channels_of(node)) &&
           (attrs->input_quantization == ISN_INPUT_STAYS_FLOAT || node->inputs[1]->shape.rank == 2);
}

/* For each matrix of the output, where the operand's matrix starts, in elements. */
static const size_t *matrix_offsets(isn_lowering *lowering, const isn_tensor *operand,
                                    size_t count) {
    const isn_shape *shape = &lowering->node->outputs[0]->shape;
    ptrdiff_t strides[ISONN_MAX_RANK];
    isn_broadcast_strides(operand, shape, strides);
    size_t *offsets = ISN_REGION_NEW(lowering->region, size_t, count);
    for (size_t i = 0; offsets && i < count; i++) {
        size_t rest = i;
        for (int axis = shape->rank - 3; axis >= 0; axis--) {
            offsets[i] += rest % (size_t)shape->dim[axis] * (size_t)strides[axis] /
                          isn_type_size(operand->type);
            rest /= (size_t)shape->dim[axis];
        }
    }
    return offsets;
}

static isonn_status transpose_input(isn_lowering *lowering, isn_layer *layer, size_t rows) {
    const ptrdiff_t element = (ptrdiff_t)isn_type_size(layer->node->inputs[0]->type);
    const size_t depth = layer->pixel_elements;
    const ptrdiff_t matrix = (ptrdiff_t)(rows * depth) * element;
    const isn_slot transposed =
        isn_cpu_temporary(lowering, layer->input_elements * (size_t)element);
    isn_walk walk = ISN_EMPTY_WALK;
    isn_walk_add_axis(&walk, layer->input_elements / (rows * depth), matrix, matrix, 0);
    isn_walk_add_axis(&walk, rows, element, (ptrdiff_t)depth * element, 0);
    isn_walk_add_axis(&walk, depth, (ptrdiff_t)rows * element, element, 0);
    ISN_TRY(isn_cpu_copy(lowering, layer->input, transposed, &walk, (size_t)element));
    layer->input = isn_cpu_reread(transposed);
    return ISONN_OK;
}

static isonn_status lower_matmul(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_matmul_attrs *attrs = node->attrs;
    const isn_tensor *b = node->inputs[1];
    const size_t channels = channels_of(node);
    const size_t rows = (size_t)isn_tensor_dim(node->outputs[0], -2);
    const size_t depth = (size_t)isn_tensor_dim(b, attrs->transpose_b ? -1 : -2);
    const size_t count = isn_tensor_elements(node->outputs[0]) / (rows * channels);
    const bool has_one_b = isn_tensor_elements(b) == depth * channels;
    isn_layer layer = isn_matrix_layer(node, has_one_b ? count * rows : rows, depth, channels,
                                       !attrs->transpose_b);
    layer.input_quantization = attrs->input_quantization;
    if (!has_one_b) {
        layer.input_elements = isn_tensor_elements(node->inputs[0]);
        layer.groups_are_batches = true;
        layer.view.groups = count;
        layer.view.group_offsets = matrix_offsets(lowering, b, count);
        layer.group_inputs = matrix_offsets(lowering, node->inputs[0], count);
        if (!layer.view.group_offsets || !layer.group_inputs)
            return ISONN_ERROR_MEMORY;
    }
    isn_layer_connect(lowering, &layer, true);
    if (attrs->transpose_a)
        ISN_TRY(transpose_input(lowering, &layer, rows));
    return isn_lower_product(lowering, &layer);
}

static bool supports_attention(const isn_node *node) {
    const isn_attention_geometry geometry = isn_attention_geometry_of(node);
    return isn_cpu_is_f32(node->inputs[0]) &&
           (!isn_node_input(node, 3) || geometry.mask.column == 1 || geometry.keys == 1);
}

static isn_head_strides head_strides(isn_attention_strides strides) {
    return (isn_head_strides){strides.batch, strides.head, strides.row};
}

static isonn_status lower_attention(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_tensor *mask = isn_node_input(node, 3);
    const isn_attention_geometry geometry = isn_attention_geometry_of(node);
    const isn_attention_params params = {.heads = geometry.heads,
                                         .heads_per_key = geometry.heads / geometry.key_heads,
                                         .queries = geometry.queries,
                                         .keys = geometry.keys,
                                         .depth = geometry.depth,
                                         .value_depth = geometry.value_depth,
                                         .q = head_strides(geometry.q),
                                         .k = head_strides(geometry.k),
                                         .v = head_strides(geometry.v),
                                         .y = head_strides(geometry.y),
                                         .mask = head_strides(geometry.mask),
                                         .scale = geometry.scale,
                                         .mask_is_bool = mask && mask->type == ISONN_BOOL,
                                         .is_causal =
                                             ((const isn_attention_attrs *)node->attrs)->causal};
    const size_t heads = geometry.batch * geometry.heads;
    const size_t rows = heads * geometry.queries;
    const double cycles = (double)geometry.keys *
                          (double)(geometry.depth + geometry.value_depth + 32) /
                          (2.0 * (double)lowering->cpu->vectors->lanes);
    /* A piece packs its head's keys, so heads are only split when there are few of them. */
    const size_t multiple = heads >= 2 * (size_t)lowering->cpu->options.threads
                                ? geometry.queries
                                : ISN_ATTENTION_QUERIES;
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = "attention_f32",
                    .kernel = lowering->cpu->vectors->attention_f32,
                    .params = &params,
                    ISN_SLOTS(isn_cpu_read(lowering, node->inputs[0]),
                              isn_cpu_read(lowering, node->inputs[1]),
                              isn_cpu_read(lowering, node->inputs[2]), isn_cpu_read(lowering, mask),
                              isn_cpu_write(lowering, node->outputs[0])),
                    .rows = rows,
                    .grain = isn_cpu_grain(lowering, rows, cycles, multiple),
                    .scratch_bytes = isn_attention_scratch_of(&params).floats * sizeof(float)},
        sizeof params);
}

const isn_cpu_op isn_cpu_matmul_ops[] = {
    {ISN_OP_FULLY_CONNECTED, supports_fully_connected, lower_fully_connected},
    {ISN_OP_MATMUL, supports_matmul, lower_matmul},
    {ISN_OP_ATTENTION, supports_attention, lower_attention},
    {0},
};

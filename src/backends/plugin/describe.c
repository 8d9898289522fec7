#include "backends/plugin/describe.h"

#include "ir/ops/conv.h"
#include "ir/ops/pool.h"

#define SAME(a, b) ((int)(a) == (int)(b))
_Static_assert(SAME(ISONN_PLUGIN_FLOAT32, ISONN_FLOAT32) && SAME(ISONN_PLUGIN_INT8, ISONN_INT8) &&
                   SAME(ISONN_PLUGIN_COMPLEX64, ISONN_COMPLEX64) &&
                   SAME(ISONN_PLUGIN_ROUND_SHIFT, ISONN_ROUND_SHIFT),
               "plugin.h repeats the numbers of types.h");

typedef struct describer {
    isn_region *region;
    const isonn_plugin_tensor **seen; /* NULL for a lone node */
    const bool *is_lasting;
    size_t tensor_count;
    bool is_out_of_memory;
} describer;

static void *new_array(describer *d, size_t count, size_t size) {
    void *array = isn_region_array(d->region, count, size);
    d->is_out_of_memory |= !array;
    return array;
}

static const isonn_plugin_tensor *describe_tensor(describer *d, const isn_tensor *tensor) {
    if (!tensor || (d->seen && d->seen[tensor->id]))
        return tensor ? d->seen[tensor->id] : NULL;
    isonn_plugin_tensor *described = new_array(d, 1, sizeof *described);
    if (!described)
        return NULL;
    *described = (isonn_plugin_tensor){.id = d->tensor_count++,
                                       .name = tensor->name,
                                       .type = (int32_t)tensor->type,
                                       .rank = tensor->shape.rank,
                                       .shape = tensor->shape.dim,
                                       .bytes = isn_tensor_bytes(tensor),
                                       .scale_count = tensor->quant.count,
                                       .scale_axis = tensor->quant.axis,
                                       .scales = tensor->quant.scales,
                                       .zero_points = tensor->quant.zero_points,
                                       .data = tensor->data,
                                       .is_lasting = d->is_lasting && d->is_lasting[tensor->id]};
    if (d->seen)
        d->seen[tensor->id] = described;
    return described;
}

static const isonn_plugin_tensor **describe_tensors(describer *d, isn_tensor *const *tensors,
                                                    size_t count) {
    const isonn_plugin_tensor **described = new_array(d, count, sizeof *described);
    for (size_t i = 0; described && i < count; i++)
        described[i] = describe_tensor(d, tensors[i]);
    return described;
}

static const char *word_of(const char *const *choices, int32_t value) {
    for (int32_t i = 0; choices && choices[i]; i++)
        if (i == value)
            return choices[i];
    return NULL;
}

static void describe_attributes(describer *d, const isn_node *node, isonn_plugin_node *described) {
    const isn_attr_field *fields = node->def->attrs ? node->def->attrs->fields : NULL;
    while (fields && fields[described->attribute_count].name)
        described->attribute_count++;
    isonn_plugin_attribute *attributes =
        new_array(d, described->attribute_count, sizeof *attributes);
    for (size_t i = 0; attributes && fields && i < described->attribute_count; i++) {
        const void *values = (const char *)node->attrs + fields[i].offset;
        attributes[i] =
            (isonn_plugin_attribute){fields[i].name, isn_attr_length(&fields[i], values)};
        if (fields[i].kind == ISN_ATTR_FLOAT) {
            attributes[i].reals = values;
        } else {
            attributes[i].integers = values;
            attributes[i].word = word_of(fields[i].choices, attributes[i].integers[0]);
        }
    }
    described->attributes = attributes;
}

static const isonn_plugin_window *describe_window(describer *d, const isn_node *node) {
    isn_conv_geometry geometry = {0};
    if (node->op == ISN_OP_CONV || node->op == ISN_OP_TRANSPOSE_CONV)
        geometry = isn_conv_geometry_of(node);
    else if (node->op == ISN_OP_AVERAGE_POOL || node->op == ISN_OP_MAX_POOL ||
             node->op == ISN_OP_L2_POOL)
        geometry.window = isn_pool_geometry_of(node);
    else
        return NULL;
    isonn_plugin_window *window = new_array(d, 1, sizeof *window);
    if (!window)
        return NULL;
    *window = (isonn_plugin_window){.groups = geometry.groups,
                                    .output_stride = geometry.output_stride,
                                    .tap_stride = geometry.tap_stride,
                                    .input_stride = geometry.input_stride};
    const isn_window_axis axes[] = {geometry.window.depth, geometry.window.height,
                                    geometry.window.width};
    for (int i = 0; i < ISN_SPATIAL_AXES; i++) {
        window->input[i] = axes[i].input;
        window->output[i] = axes[i].output;
        window->kernel[i] = axes[i].kernel;
        window->stride[i] = axes[i].stride;
        window->dilation[i] = axes[i].dilation;
        window->pad_before[i] = axes[i].pad_before;
        window->pad_after[i] = axes[i].pad_after;
    }
    return window;
}

static const isonn_plugin_node *describe_node(describer *d, const isn_node *node) {
    isonn_plugin_node *described = new_array(d, 1, sizeof *described);
    if (!described)
        return NULL;
    *described = (isonn_plugin_node){.op = node->def->name,
                                     .name = node->origin.name ? node->origin.name : "",
                                     .rounding = (int32_t)node->rounding,
                                     .input_count = node->input_count,
                                     .output_count = node->output_count,
                                     .host_node = node};
    described->inputs = describe_tensors(d, node->inputs, node->input_count);
    described->outputs = describe_tensors(d, node->outputs, node->output_count);
    described->window = describe_window(d, node);
    describe_attributes(d, node, described);
    return d->is_out_of_memory ? NULL : described;
}

const isonn_plugin_node *isn_describe_node(isn_region *region, const isn_node *node) {
    return describe_node(&(describer){region}, node);
}

/* Every tensor that a node reads or writes could be on the boundary. */
static size_t count_mentions(const isn_partition *partition) {
    size_t count = 0;
    for (size_t i = 0; i < partition->node_count; i++)
        count += partition->nodes[i]->input_count + partition->nodes[i]->output_count;
    return count;
}

/* A tensor that is new when a node reads it has come from outside. */
static void describe_nodes(describer *d, const isn_partition *partition,
                           const isonn_plugin_node **nodes, const isonn_plugin_tensor **boundary,
                           isn_described_subgraph *result) {
    size_t count = 0;
    for (size_t i = 0; i < partition->node_count; i++) {
        const isn_node *node = partition->nodes[i];
        for (size_t j = 0; j < node->input_count && !d->is_out_of_memory; j++) {
            const isn_tensor *input = node->inputs[j];
            if (!input || input->data || d->seen[input->id])
                continue;
            result->boundary[count] = input;
            boundary[count++] = describe_tensor(d, input);
        }
        nodes[i] = describe_node(d, node);
    }
    const size_t inputs = count;
    for (size_t i = 0; i < partition->node_count && !d->is_out_of_memory; i++) {
        for (size_t j = 0; j < partition->nodes[i]->output_count; j++) {
            const isn_tensor *output = partition->nodes[i]->outputs[j];
            if (!partition->escapes[output->id])
                continue;
            result->boundary[count] = output;
            boundary[count++] = d->seen[output->id];
        }
    }
    result->subgraph = (isonn_plugin_subgraph){partition->node_count, inputs, count - inputs,
                                               d->tensor_count,       nodes,  boundary,
                                               boundary + inputs};
}

static void forget(const isonn_plugin_tensor **seen, isn_tensor *const *tensors, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tensors[i])
            seen[tensors[i]->id] = NULL;
}

const isn_described_subgraph *isn_describe_partition(isn_region *region,
                                                     const isn_partition *partition,
                                                     const isonn_plugin_tensor **seen) {
    describer d = {region, seen, partition->is_lasting};
    const size_t mentions = count_mentions(partition);
    isn_described_subgraph *result = new_array(&d, 1, sizeof *result);
    const isonn_plugin_node **nodes = new_array(&d, partition->node_count, sizeof *nodes);
    const isonn_plugin_tensor **boundary = new_array(&d, mentions, sizeof *boundary);
    const isn_tensor **tensors = new_array(&d, mentions, sizeof *tensors);
    if (!result || !nodes || !boundary || !tensors)
        return NULL;
    result->boundary = tensors;
    describe_nodes(&d, partition, nodes, boundary, result);
    for (size_t i = 0; i < partition->node_count; i++) {
        forget(seen, partition->nodes[i]->inputs, partition->nodes[i]->input_count);
        forget(seen, partition->nodes[i]->outputs, partition->nodes[i]->output_count);
    }
    return d.is_out_of_memory ? NULL : result;
}

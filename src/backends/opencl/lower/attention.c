#include "ir/ops/attention.h"

#include "backends/opencl/lower/operators.h"

#define GROUP_SIZE (ISN_CL_ATTENTION_QUERIES * ISN_CL_ATTENTION_SPAN / 16)
#define LOCAL_BYTES (28 * 1024)

static bool accepts(const isn_cl_backend *backend, const isn_node *node) {
    return isn_cl_is_real(isn_cl_format(backend, node->inputs[0]->type)) &&
           backend->device->max_group_size >= GROUP_SIZE &&
           backend->device->local_bytes >= LOCAL_BYTES;
}

static isn_cl_attention_strides strides_of(isn_attention_strides strides) {
    return (isn_cl_attention_strides){(uint32_t)strides.batch, (uint32_t)strides.head,
                                      (uint32_t)strides.row};
}

static void lower(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_attention_geometry shape = isn_attention_geometry_of(node);
    const isn_tensor *mask = isn_node_input(node, 3);
    const size_t query_blocks = isn_divide_up(shape.queries, ISN_CL_ATTENTION_QUERIES);
    const isn_cl_attention params = {
        .queries = (uint32_t)shape.queries,
        .keys = (uint32_t)shape.keys,
        .depth = (uint32_t)shape.depth,
        .value_depth = (uint32_t)shape.value_depth,
        .query_blocks = isn_cl_divide_by(query_blocks),
        .heads = isn_cl_divide_by(shape.heads),
        .sharing = isn_cl_divide_by(shape.heads / shape.key_heads),
        .q = strides_of(shape.q),
        .k = strides_of(shape.k),
        .v = strides_of(shape.v),
        .y = strides_of(shape.y),
        .mask = strides_of(shape.mask),
        .mask_column = (uint32_t)shape.mask.column,
        .has_mask = mask != NULL,
        .mask_format = mask ? isn_cl_format(lowering->backend, mask->type) : ISN_CL_NO_FORMAT,
        .is_causal = ((const isn_attention_attrs *)node->attrs)->causal,
        .scale = shape.scale};
    isn_tensor *const *x = node->inputs;
    isn_cl_add_launch(lowering, isn_cl_format(lowering->backend, x[0]->type), &params,
                      sizeof params,
                      ISN_CL_OPERANDS(isn_cl_input(lowering, x[0]), isn_cl_input(lowering, x[1]),
                                      isn_cl_input(lowering, x[2]), isn_cl_input(lowering, mask),
                                      isn_cl_output(lowering, node->outputs[0])));
    const isn_cl_variant variant = {
        "attention",
        .groups = {shape.batch * shape.heads * query_blocks,
                   isn_divide_up(shape.value_depth, ISN_CL_ATTENTION_SPAN)},
        .group_size = GROUP_SIZE};
    isn_cl_add_variant(lowering, &variant);
}

const isn_cl_operator isn_cl_attending = {accepts, lower};

/* FULLY_CONNECTED and MATMUL. */
#include "ir/ops/matmul.h"

#include "backends/opencl/lower/operators.h"
#include "backends/opencl/lower/path.h"
#include "backends/opencl/lower/weighted.h"

/* Weights that broadcast along only some of the leading axes are spread out on the device. */
static bool packs_on_host(const isn_node *node, const isn_matrices *m) {
    return node->inputs[1]->data && (m->b_count == 1 || m->b_count == m->count);
}

static bool accepts(const isn_cl_backend *backend, const isn_node *node) {
    const isn_matrices m = isn_matrices_of(node);
    const double depth = (double)m.depth + ISN_CL_WEIGHT_VECTORS * ISN_CL_VECTOR_BYTES;
    const double b_size = (double)(m.b_count == 1 ? 1 : m.count) * depth *
                          (double)(m.columns + ISN_CL_WEIGHT_COLUMNS);
    const double a_size = (double)m.count * (double)m.rows * (double)m.depth;
    return isn_cl_accepts_weighted(backend, node, packs_on_host(node, &m)) &&
           ISN_MAX(a_size, b_size) <= ISN_CL_MAX_ELEMENTS;
}

/* A MATMUL's input with one matrix for each of y's, and with its last two axes swapped if asked. */
static isn_cl_value *spread(isn_cl_lowering *lowering, const isn_node *node, const isn_tensor *x,
                            bool transposes) {
    const isn_tensor *y = node->outputs[0];
    const int64_t height = isn_tensor_dim(x, -2);
    const int64_t width = isn_tensor_dim(x, -1);
    isn_cl_path path = {0};
    isn_cl_path_add(&path, transposes ? (isn_cl_path_axis){height, {width}}
                                      : (isn_cl_path_axis){width, {1}});
    isn_cl_path_add(&path, transposes ? (isn_cl_path_axis){width, {1}}
                                      : (isn_cl_path_axis){height, {width}});
    int64_t stride = height * width;
    for (int axis = -3; axis >= -y->shape.rank; axis--) {
        const int64_t size = -axis <= x->shape.rank ? isn_tensor_dim(x, axis) : 1;
        isn_cl_path_add(&path,
                        (isn_cl_path_axis){isn_tensor_dim(y, axis), {size > 1 ? stride : 0}});
        stride *= size;
    }
    return isn_cl_gather(lowering, isn_cl_input(lowering, x), path,
                         isn_cl_element_bytes(lowering->backend, x->type));
}

static isn_cl_weights pack(isn_cl_lowering *lowering, const isn_node *node, const isn_matrices *m) {
    const isn_tensor *b = node->inputs[1];
    const isn_cl_filter filter = {
        .format = (size_t)isn_cl_format(lowering->backend, node->inputs[0]->type),
        .groups = m->b_count == 1 ? 1 : m->count,
        .columns = m->columns,
        .channels = m->depth,
        .height.taps = 1,
        .width.taps = 1,
        .group_stride = m->depth * m->columns,
        .column_stride = m->transpose_b ? m->depth : 1,
        .channel_stride = m->transpose_b ? 1 : m->columns};
    if (packs_on_host(node, m))
        return isn_cl_pack_known(lowering, node, &filter);
    return isn_cl_pack_on_device(lowering, node, &filter,
                                 m->b_count == 1 ? isn_cl_input(lowering, b)
                                                 : spread(lowering, node, b, false));
}

static void lower(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_tensor *a = node->inputs[0];
    const isn_matrices m = isn_matrices_of(node);
    const size_t groups = m.b_count == 1 ? 1 : m.count;
    const size_t rows = m.count * m.rows / groups;
    isn_cl_product product = isn_cl_dense_product(groups, rows, m.columns, m.depth);
    product.x = node->op == ISN_OP_MATMUL ? spread(lowering, node, a, m.transpose_a)
                                          : isn_cl_input(lowering, a);
    product.weights = pack(lowering, node, &m);
    product.clamp = m.clamp;
    if (m.input_quantization != ISN_INPUT_STAYS_FLOAT)
        product.x = isn_cl_round_to_steps(lowering, isn_cl_format(lowering->backend, a->type),
                                          product.x, groups * rows, m.depth,
                                          m.input_quantization == ISN_INPUT_ASYMMETRIC);
    isn_cl_add_product(lowering, node, &product);
}

const isn_cl_operator isn_cl_matmul = {accepts, lower};

/* GATHER with known indices. Others stay on the CPU, which can report one that is out of range. */
#include "backends/opencl/lower/constants.h"
#include "backends/opencl/lower/operators.h"
#include "backends/opencl/lower/path.h"
#include "ir/ops/index.h"

static int64_t index_at(const isn_node *node, int64_t length, size_t position) {
    const isn_tensor *indices = node->inputs[1];
    const int64_t index = isn_load_integer(indices->type, indices->data, position);
    const bool wraps = index < 0 && indices->type != ISONN_UINT64 &&
                       ((const isn_gather_attrs *)node->attrs)->wrap_negative;
    return wraps ? index + length : index;
}

static bool accepts(const isn_cl_backend *backend, const isn_node *node) {
    (void)backend;
    if (!node->inputs[1]->data || isn_type_bits(node->inputs[0]->type) % 8 != 0)
        return false;
    const isn_gather_geometry shape = isn_gather_geometry_of(node);
    for (size_t i = 0; i < shape.batches * shape.count; i++)
        if ((uint64_t)index_at(node, (int64_t)shape.length, i) >= shape.length)
            return false;
    return true;
}

static void lower(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_gather_geometry shape = isn_gather_geometry_of(node);
    const size_t count = shape.batches * shape.count;
    uint32_t *rows = isn_cl_allocate(lowering, count, sizeof *rows);
    for (size_t i = 0; rows && i < count; i++)
        rows[i] = (uint32_t)index_at(node, (int64_t)shape.length, i);
    isn_cl_value *indices = isn_cl_upload(lowering, rows, count * sizeof *rows);
    isn_cl_release(lowering, rows);

    const size_t row_bytes =
        shape.inner * isn_cl_element_bytes(lowering->backend, node->inputs[0]->type);
    const size_t block_bytes = isn_cl_widest_block(row_bytes);
    const size_t inner = row_bytes / block_bytes;
    const isn_cl_gather_rows params = {(uint32_t)(count * shape.outer * inner),
                                       (uint32_t)shape.length, isn_cl_divide_by(shape.outer),
                                       isn_cl_divide_by(shape.count), isn_cl_divide_by(inner)};
    isn_cl_add_launch(lowering, ISN_CL_BYTE, &params, sizeof params,
                      ISN_CL_OPERANDS(isn_cl_input(lowering, node->inputs[0]), indices,
                                      isn_cl_output(lowering, node->outputs[0])));
    isn_cl_define(lowering, "BLOCK_BYTES", (int)block_bytes);
    isn_cl_run_items(lowering, "gather", params.blocks, 1);
}

const isn_cl_operator isn_cl_gathering = {accepts, lower};

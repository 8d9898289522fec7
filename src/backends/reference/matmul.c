#include "ir/ops/matmul.h"

#include "backends/reference/weighted.h"

/* Where one pair of matrices and their product start. */
typedef struct offsets {
    size_t a, b, y;
} offsets;

static isn_strided row_of_a(const isn_matrices *p, offsets at, size_t row) {
    return (isn_strided){at.a + (p->transpose_a ? row : row * p->depth), 1, 0, p->depth,
                         p->transpose_a ? p->rows : 1};
}

static isn_strided column_of_b(const isn_matrices *p, offsets at, size_t column) {
    return (isn_strided){at.b + (p->transpose_b ? column * p->depth : column), 1, 0, p->depth,
                         p->transpose_b ? 1 : p->columns};
}

static void multiply_weighted(const isn_reference_call *call, const isn_matrices *p, offsets at) {
    isn_weighted_sums sums;
    double *a = isn_weighted_begin(&sums, call, p->depth, p->input_quantization, p->clamp);
    double *scales = a + p->rows * p->depth;
    for (size_t row = 0; row < p->rows; row++) {
        const isn_strided part = row_of_a(p, at, row);
        const isn_dynamic_range range =
            isn_weighted_range(&sums, part.offset, p->depth, part.column_stride);
        isn_weighted_load_input(&sums, part, range, a + row * p->depth);
        scales[row] = range.scale;
    }
    for (size_t column = 0; column < p->columns; column += ISN_TILE_CHANNELS) {
        isn_weighted_load_tile(&sums, column, p->columns, column_of_b(p, at, column),
                               p->transpose_b ? p->depth : 1);
        for (size_t row = 0; row < p->rows; row++) {
            double totals[ISN_TILE_CHANNELS] = {0};
            isn_weighted_accumulate(totals, a + row * p->depth, sums.weights, p->depth);
            isn_weighted_store(&sums, totals, (float)scales[row], at.y + row * p->columns + column);
        }
    }
}

static void multiply_integers(const isn_reference_call *call, const isn_matrices *p, offsets at) {
    const isonn_type type = call->node->outputs[0]->type;
    for (size_t i = 0; i < p->rows * p->columns; i++) {
        const isn_strided a = row_of_a(p, at, i / p->columns);
        const isn_strided b = column_of_b(p, at, i % p->columns);
        uint64_t total = 0;
        for (size_t k = 0; k < p->depth; k++)
            total +=
                (uint64_t)isn_load_integer(type, call->inputs[0], a.offset + k * a.column_stride) *
                (uint64_t)isn_load_integer(type, call->inputs[1], b.offset + k * b.column_stride);
        isn_store_integer(type, call->outputs[0], at.y + i, (int64_t)total);
    }
}

/* Which of an input's matrices broadcasting pairs with matrix `index` of y. */
static size_t matrix_of(const isn_tensor *input, const isn_tensor *y, size_t index) {
    size_t matrix = 0;
    size_t stride = 1;
    for (int axis = -3; axis >= -input->shape.rank; axis--) {
        const size_t size = (size_t)isn_tensor_dim(input, axis);
        matrix += index % size * stride;
        stride *= size;
        index /= (size_t)isn_tensor_dim(y, axis);
    }
    return matrix;
}

static isonn_status run_product(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const isn_tensor *y = node->outputs[0];
    const isn_matrices p = isn_matrices_of(node);
    offsets at = {0};
    for (size_t index = 0; at.y < isn_tensor_elements(y); index++) {
        if (node->op == ISN_OP_MATMUL) {
            at.a = matrix_of(node->inputs[0], y, index) * p.rows * p.depth;
            at.b = matrix_of(node->inputs[1], y, index) * p.depth * p.columns;
        }
        (isn_matmul_is_plain_integer(node) ? multiply_integers : multiply_weighted)(call, &p, at);
        at.y += p.rows * p.columns;
    }
    return ISONN_OK;
}

static size_t product_scratch_bytes(const isn_node *node) {
    const isn_matrices p = isn_matrices_of(node);
    return isn_weighted_scratch_bytes(p.depth, p.rows * p.depth + p.rows);
}

const isn_reference_op isn_reference_matmul_ops[] = {
    {ISN_OP_FULLY_CONNECTED, run_product, product_scratch_bytes},
    {ISN_OP_MATMUL, run_product, product_scratch_bytes},
    {0},
};

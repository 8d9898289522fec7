#include "ir/ops/matmul.h"

#include "backends/reference/weighted.h"

/* y [rows, columns] = a [rows, depth] * b [depth, columns], for one pair of matrices. */
typedef struct product {
    size_t rows, depth, columns;
    bool transpose_a, transpose_b;
    int32_t input_quantization;
    isn_clamp clamp;
    size_t a_offset, b_offset, y_offset;
} product;

static product product_of(const isn_node *node) {
    const isn_tensor *y = node->outputs[0];
    product p = {.rows = (size_t)isn_shape_product(&y->shape, 0, y->shape.rank - 1),
                 .columns = (size_t)isn_tensor_dim(y, -1),
                 .clamp = ISN_NO_CLAMP};
    if (node->op == ISN_OP_FULLY_CONNECTED) {
        const isn_fully_connected_attrs *attrs = node->attrs;
        p.transpose_b = !attrs->weights_transposed;
        p.input_quantization = attrs->input_quantization;
        p.clamp = attrs->clamp;
    } else {
        const isn_matmul_attrs *attrs = node->attrs;
        p.rows = (size_t)isn_tensor_dim(y, -2);
        p.transpose_a = attrs->transpose_a;
        p.transpose_b = attrs->transpose_b;
        p.input_quantization = attrs->input_quantization;
    }
    p.depth = (size_t)isn_tensor_dim(node->inputs[1], p.transpose_b ? -1 : -2);
    return p;
}

static isn_strided row_of_a(const product *p, size_t row) {
    return (isn_strided){p->a_offset + (p->transpose_a ? row : row * p->depth), 1, 0, p->depth,
                         p->transpose_a ? p->rows : 1};
}

static isn_strided column_of_b(const product *p, size_t column) {
    return (isn_strided){p->b_offset + (p->transpose_b ? column * p->depth : column), 1, 0,
                         p->depth, p->transpose_b ? 1 : p->columns};
}

static void multiply_weighted(const isn_reference_call *call, const product *p) {
    isn_weighted_sums sums;
    double *a = isn_weighted_begin(&sums, call, p->depth, p->input_quantization, p->clamp);
    double *scales = a + p->rows * p->depth;
    for (size_t row = 0; row < p->rows; row++) {
        const isn_strided part = row_of_a(p, row);
        const isn_dynamic_range range =
            isn_weighted_range(&sums, part.offset, p->depth, part.column_stride);
        isn_weighted_load_input(&sums, part, range, a + row * p->depth);
        scales[row] = range.scale;
    }
    for (size_t column = 0; column < p->columns; column += ISN_TILE_CHANNELS) {
        isn_weighted_load_tile(&sums, column, p->columns, column_of_b(p, column),
                               p->transpose_b ? p->depth : 1);
        for (size_t row = 0; row < p->rows; row++) {
            double totals[ISN_TILE_CHANNELS] = {0};
            isn_weighted_accumulate(totals, a + row * p->depth, sums.weights, p->depth);
            isn_weighted_store(&sums, totals, (float)scales[row],
                               p->y_offset + row * p->columns + column);
        }
    }
}

static void multiply_integers(const isn_reference_call *call, const product *p) {
    const isonn_type type = call->node->outputs[0]->type;
    for (size_t i = 0; i < p->rows * p->columns; i++) {
        const isn_strided a = row_of_a(p, i / p->columns);
        const isn_strided b = column_of_b(p, i % p->columns);
        uint64_t total = 0;
        for (size_t k = 0; k < p->depth; k++)
            total +=
                (uint64_t)isn_load_integer(type, call->inputs[0], a.offset + k * a.column_stride) *
                (uint64_t)isn_load_integer(type, call->inputs[1], b.offset + k * b.column_stride);
        isn_store_integer(type, call->outputs[0], p->y_offset + i, (int64_t)total);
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
    product p = product_of(node);
    for (size_t index = 0; p.y_offset < isn_tensor_elements(y); index++) {
        if (node->op == ISN_OP_MATMUL) {
            p.a_offset = matrix_of(node->inputs[0], y, index) * p.rows * p.depth;
            p.b_offset = matrix_of(node->inputs[1], y, index) * p.depth * p.columns;
        }
        (isn_matmul_is_plain_integer(node) ? multiply_integers : multiply_weighted)(call, &p);
        p.y_offset += p.rows * p.columns;
    }
    return ISONN_OK;
}

static size_t product_scratch_bytes(const isn_node *node) {
    const product p = product_of(node);
    return isn_weighted_scratch_bytes(p.depth, p.rows * p.depth + p.rows);
}

const isn_reference_op isn_reference_matmul_ops[] = {
    {ISN_OP_FULLY_CONNECTED, run_product, product_scratch_bytes},
    {ISN_OP_MATMUL, run_product, product_scratch_bytes},
    {0},
};

#include "ir/ops/matmul.h"

#include "base/error.h"
#include "ir/graph.h"
#include "ir/ops/groups.h"

#include <inttypes.h>

static isonn_status infer_fully_connected(isn_node *node) {
    const isn_fully_connected_attrs *attrs = node->attrs;
    const isn_shape *x = &node->inputs[0]->shape;
    const isn_shape *weights = &node->inputs[1]->shape;
    ISN_TRY(isn_clamp_check(attrs->clamp));
    ISN_REQUIRE_VALID(weights->rank == 2, "the weights %s are not a matrix",
                      isn_shape_text(weights).text);
    const int channel_axis = attrs->weights_transposed != 0;
    const int64_t outputs = weights->dim[channel_axis];
    const int64_t depth = weights->dim[1 - channel_axis];
    const bool ends_in_depth = x->rank > 0 && isn_dim_compatible(x->dim[x->rank - 1], depth);
    const int64_t elements = isn_shape_product(x, 0, x->rank);
    const bool divides =
        depth == ISONN_UNKNOWN || elements == ISONN_UNKNOWN || (depth > 0 && elements % depth == 0);
    ISN_REQUIRE_VALID(ends_in_depth || (divides && !attrs->keep_rank && depth != 0),
                      "the weights take rows of %" PRId64 " values, its input is %s", depth,
                      isn_shape_text(x).text);
    isn_shape *y = &node->outputs[0]->shape;
    if (attrs->keep_rank)
        *y = *x;
    else if (depth == 0)
        *y = ISN_SHAPE(isn_shape_product(x, 0, x->rank - 1), 0);
    else if (depth == ISONN_UNKNOWN || elements == ISONN_UNKNOWN)
        *y = isn_shape_unknown(2);
    else
        *y = ISN_SHAPE(elements / depth, 0);
    y->dim[y->rank - 1] = outputs;
    return isn_weighted_check(node, channel_axis, outputs, attrs->input_quantization);
}

bool isn_matmul_is_plain_integer(const isn_node *node) {
    const isonn_type type = node->inputs[0]->type;
    return node->op == ISN_OP_MATMUL && isn_type_is_integer(type) && isn_type_bits(type) >= 32 &&
           node->inputs[1]->type == type && node->outputs[0]->type == type;
}

static isonn_status infer_matmul(isn_node *node) {
    const isn_matmul_attrs *attrs = node->attrs;
    isn_shape a = node->inputs[0]->shape;
    isn_shape b = node->inputs[1]->shape;
    ISN_REQUIRE_VALID(a.rank >= 2 && b.rank >= 2, "its inputs %s and %s must be matrices",
                      isn_shape_text(&a).text, isn_shape_text(&b).text);
    const int row_axis = a.rank - (attrs->transpose_a ? 1 : 2);
    const int column_axis = b.rank - (attrs->transpose_b ? 2 : 1);
    const int64_t rows = a.dim[row_axis];
    const int64_t columns = b.dim[column_axis];
    ISN_REQUIRE_VALID(isn_dim_compatible(a.dim[a.rank - (attrs->transpose_a ? 2 : 1)],
                                         b.dim[b.rank - (attrs->transpose_b ? 1 : 2)]),
                      "the inner sizes of %s and %s differ", isn_shape_text(&a).text,
                      isn_shape_text(&b).text);
    a.rank -= 2;
    b.rank -= 2;
    isn_shape *y = &node->outputs[0]->shape;
    ISN_TRY(isn_shape_broadcast(&a, &b, y));
    y->dim[y->rank++] = rows;
    y->dim[y->rank++] = columns;
    if (isn_matmul_is_plain_integer(node))
        return ISONN_OK;
    return isn_weighted_check(node, column_axis, columns, attrs->input_quantization);
}

isn_matrices isn_matrices_of(const isn_node *node) {
    const isn_tensor *b = node->inputs[1];
    const isn_tensor *y = node->outputs[0];
    isn_matrices m = {.count = 1, .b_count = 1, .clamp = ISN_NO_CLAMP};
    if (node->op == ISN_OP_FULLY_CONNECTED) {
        const isn_fully_connected_attrs *attrs = node->attrs;
        m.rows = (size_t)isn_shape_product(&y->shape, 0, y->shape.rank - 1);
        m.transpose_b = !attrs->weights_transposed;
        m.input_quantization = attrs->input_quantization;
        m.clamp = attrs->clamp;
    } else {
        const isn_matmul_attrs *attrs = node->attrs;
        m.count = (size_t)isn_shape_product(&y->shape, 0, y->shape.rank - 2);
        m.b_count = (size_t)isn_shape_product(&b->shape, 0, b->shape.rank - 2);
        m.rows = (size_t)isn_tensor_dim(y, -2);
        m.transpose_a = attrs->transpose_a;
        m.transpose_b = attrs->transpose_b;
        m.input_quantization = attrs->input_quantization;
    }
    m.depth = (size_t)isn_tensor_dim(b, m.transpose_b ? -1 : -2);
    m.columns = (size_t)isn_tensor_dim(y, -1);
    return m;
}

static const isn_fully_connected_attrs fully_connected_defaults = {.clamp = ISN_NO_CLAMP};
static const isn_attr_field fully_connected_fields[] = {
    ISN_INT_FIELD(isn_fully_connected_attrs, keep_rank),
    ISN_INT_FIELD(isn_fully_connected_attrs, weights_transposed),
    ISN_ENUM_FIELD(isn_fully_connected_attrs, input_quantization, isn_input_quantization_names),
    ISN_CLAMP_FIELD(isn_fully_connected_attrs),
    {0}};
static const isn_attr_layout fully_connected_layout = {
    sizeof fully_connected_defaults, &fully_connected_defaults, fully_connected_fields};

static const isn_matmul_attrs matmul_defaults = {0};
static const isn_attr_field matmul_fields[] = {
    ISN_INT_FIELD(isn_matmul_attrs, transpose_a),
    ISN_INT_FIELD(isn_matmul_attrs, transpose_b),
    ISN_ENUM_FIELD(isn_matmul_attrs, input_quantization, isn_input_quantization_names),
    {0}};
static const isn_attr_layout matmul_layout = {sizeof matmul_defaults, &matmul_defaults,
                                              matmul_fields};

const isn_op_def isn_matmul_ops[] = {
    {ISN_OP_FULLY_CONNECTED, "FULLY_CONNECTED", 2, 3, 1, 1, &fully_connected_layout,
     infer_fully_connected},
    {ISN_OP_MATMUL, "MATMUL", 2, 2, 1, 1, &matmul_layout, infer_matmul},
    {0},
};

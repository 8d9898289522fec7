#include "ir/ops/signal.h"

#include "base/error.h"
#include "ir/list.h"
#include "ir/ops/groups.h"
#include "ir/ops/moved.h"

#include <inttypes.h>

/* The transform's length, if it is known. */
static bool find_length(const isn_node *node, int axis, int64_t *length) {
    const isn_dft_attrs *attrs = node->attrs;
    if (isn_node_input(node, 1))
        return isn_tensor_known_integer(node->inputs[1], 0, length);
    const int64_t own = node->inputs[0]->shape.dim[axis];
    *length = attrs->inverse && attrs->one_sided ? 2 * (own - 1) : own;
    return own != ISONN_UNKNOWN;
}

static isonn_status infer_dft(isn_node *node) {
    const isn_dft_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0], *given_length = isn_node_input(node, 1);
    isn_tensor *y = node->outputs[0];
    int axis;
    ISN_TRY(isn_require_kind(x, "the input", ISN_FLOATS));
    ISN_TRY(isn_check_moved_type(y, "the output", x));
    ISN_TRY(isn_resolve_axis(attrs->axis, x->shape.rank, &axis));
    ISN_REQUIRE_VALID(axis < x->shape.rank - 1, "the last axis cannot be transformed");
    const bool halves = attrs->one_sided && !attrs->inverse;
    const int64_t parts = isn_tensor_dim(x, -1);
    ISN_REQUIRE_VALID(isn_dim_compatible(parts, 1) || (parts == 2 && !halves),
                      "the last axis of shape %s must have length 1%s",
                      isn_shape_text(&x->shape).text, halves ? "" : " or 2");
    ISN_TRY(isn_check_single(given_length, "the length"));
    if (given_length)
        ISN_TRY(isn_check_integer_type(given_length, "the length"));
    y->shape = x->shape;
    y->shape.dim[axis] = ISONN_UNKNOWN;
    y->shape.dim[y->shape.rank - 1] = attrs->one_sided && attrs->inverse ? 1 : 2;
    int64_t length;
    if (!find_length(node, axis, &length))
        return ISONN_OK;
    ISN_REQUIRE_VALID(length > 0, "the length is %" PRId64, length);
    ISN_REQUIRE(length <= ISN_MAX_DFT_LENGTH, ISONN_ERROR_LIMIT,
                "the length %" PRId64 " is past the limit of %d", length, ISN_MAX_DFT_LENGTH);
    y->shape.dim[axis] = halves ? length / 2 + 1 : length;
    return ISONN_OK;
}

isn_dft_geometry isn_dft_geometry_of(const isn_node *node) {
    const isn_shape *x = &node->inputs[0]->shape, *y = &node->outputs[0]->shape;
    const int given_axis = ((const isn_dft_attrs *)node->attrs)->axis, last = x->rank - 1;
    const int axis = isn_shape_axis(x, given_axis);
    int64_t length = 0;
    find_length(node, axis, &length);
    return (isn_dft_geometry){.outer = (size_t)isn_shape_product(x, 0, axis),
                              .inner = (size_t)isn_shape_product(x, axis + 1, last),
                              .length = (size_t)length,
                              .input_length = (size_t)x->dim[axis],
                              .output_length = (size_t)y->dim[axis],
                              .input_parts = (size_t)x->dim[last],
                              .output_parts = (size_t)y->dim[last]};
}

static const isn_attr_layout dft_attrs = {
    sizeof(isn_dft_attrs), &(const isn_dft_attrs){.axis = -2},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_dft_attrs, axis),
                             ISN_INT_FIELD(isn_dft_attrs, inverse),
                             ISN_INT_FIELD(isn_dft_attrs, one_sided),
                             {0}}};

const isn_op_def isn_signal_ops[] = {
    {ISN_OP_DFT, "DFT", 1, 2, 1, 1, &dft_attrs, infer_dft, 0, 1 << 1},
    {0},
};

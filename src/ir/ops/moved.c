#include "ir/ops/moved.h"

#include "base/error.h"

void isn_default_moved_type(isn_tensor *output, const isn_tensor *x) {
    if (output->type != ISONN_TYPE_NONE)
        return;
    output->type = x->type;
    if (x->quant.count == 1)
        output->quant = x->quant;
}

void isn_default_moved_types(isn_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        isn_default_moved_type(node->outputs[i], node->inputs[0]);
}

isonn_status isn_check_moved_type(const isn_tensor *tensor, const char *role, const isn_tensor *x) {
    return isn_require_same_type(tensor, role, x, "the input");
}

isonn_status isn_check_integer_type(const isn_tensor *tensor, const char *role) {
    ISN_REQUIRE_VALID(isn_type_is_integer(tensor->type), "%s must be integers, not %s", role,
                      isn_type_name(tensor->type));
    return ISONN_OK;
}

isonn_status isn_check_shape_is(const isn_tensor *tensor, const char *role, isn_shape expected) {
    ISN_REQUIRE_VALID(isn_shape_compatible(&tensor->shape, &expected),
                      "%s must have shape %s, not %s", role, isn_shape_text(&expected).text,
                      isn_shape_text(&tensor->shape).text);
    return ISONN_OK;
}

isonn_status isn_check_single(const isn_tensor *tensor, const char *role) {
    ISN_REQUIRE_VALID(
        !tensor || isn_dim_compatible(isn_shape_product(&tensor->shape, 0, tensor->shape.rank), 1),
        "%s must be one number, but has shape %s", role, isn_shape_text(&tensor->shape).text);
    return ISONN_OK;
}

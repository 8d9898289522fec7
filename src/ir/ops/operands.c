#include "ir/ops/operands.h"

#include "base/error.h"

static bool is_narrow_integer(isonn_type type) {
    return isn_type_is_8bit(type) || type == ISONN_INT16 || type == ISONN_UINT16;
}

static unsigned kind_of(const isn_tensor *tensor) {
    if (isn_tensor_is_quantized(tensor))
        return is_narrow_integer(tensor->type) && tensor->quant.count == 1 ? ISN_QUANTIZED : 0;
    if (isn_type_is_float(tensor->type))
        return ISN_FLOATS;
    if (isn_type_is_integer(tensor->type))
        return isn_type_bits(tensor->type) >= 8 ? ISN_INTEGERS : 0;
    return tensor->type == ISONN_BOOL        ? ISN_BOOLS
           : tensor->type == ISONN_COMPLEX64 ? ISN_COMPLEX
                                             : 0;
}

static isonn_status refuse(const isn_tensor *tensor, const char *role) {
    const char *manner = tensor->quant.count > 1 ? " quantized per axis"
                         : tensor->quant.count   ? " with a scale"
                                                 : "";
    return ISN_FAIL(ISONN_ERROR_UNSUPPORTED, "%s cannot be %s%s", role, isn_type_name(tensor->type),
                    manner);
}

isonn_status isn_require_kind(const isn_tensor *tensor, const char *role, unsigned kinds) {
    return kind_of(tensor) & kinds ? ISONN_OK : refuse(tensor, role);
}

isonn_status isn_require_same_type(const isn_tensor *tensor, const char *role,
                                   const isn_tensor *other, const char *other_role) {
    ISN_REQUIRE_VALID(tensor->type == other->type, "%s is %s, but %s is %s", role,
                      isn_type_name(tensor->type), other_role, isn_type_name(other->type));
    return ISONN_OK;
}

isonn_status isn_require_narrow_integers(const isn_tensor *tensor, const char *role) {
    if (!is_narrow_integer(tensor->type) || tensor->quant.count > 1)
        return ISN_FAIL_AT(refuse(tensor, role), "in quantized arithmetic");
    return ISONN_OK;
}

void isn_default_output_type(isn_node *node, size_t index, isonn_type type) {
    if (index < node->output_count && node->outputs[index]->type == ISONN_TYPE_NONE)
        node->outputs[index]->type = type;
}

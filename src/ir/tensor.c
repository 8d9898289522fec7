#include "ir/tensor.h"

#include "base/error.h"

#include <inttypes.h>
#include <math.h>

bool isn_tensor_same_encoding(const isn_tensor *a, const isn_tensor *b) {
    if (a->type != b->type || a->quant.count != b->quant.count)
        return false;
    for (size_t i = 0; i < a->quant.count; i++)
        if (a->quant.scales[i] != b->quant.scales[i] ||
            a->quant.zero_points[i] != b->quant.zero_points[i])
            return false;
    return a->quant.count <= 1 || a->quant.axis == b->quant.axis;
}

isn_node *isn_tensor_sole_user(const isn_tensor *tensor) {
    return tensor->uses && !tensor->uses->next && !tensor->is_output ? tensor->uses->node : NULL;
}

isonn_status isn_tensor_integers(const isn_tensor *tensor, const char *role, int64_t *values,
                                 size_t capacity, size_t *count) {
    ISN_REQUIRE_VALID(isn_type_is_integer(tensor->type), "%s must be integers, not %s", role,
                      isn_type_name(tensor->type));
    ISN_REQUIRE_SUPPORTED(tensor->data, "%s must be constant", role);
    *count = isn_tensor_elements(tensor);
    ISN_REQUIRE_VALID(*count <= capacity, "%s has %zu values, and may have at most %zu", role,
                      *count, capacity);
    for (size_t i = 0; i < *count; i++)
        values[i] = isn_load_integer(tensor->type, tensor->data, i);
    return ISONN_OK;
}

static isonn_status check_quantization(const isn_tensor *tensor) {
    const isn_quant *quant = &tensor->quant;
    ISN_REQUIRE_VALID(isn_type_is_integer(tensor->type), "%s cannot be quantized",
                      isn_type_name(tensor->type));
    if (quant->count > 1 && tensor->shape.rank != ISONN_UNKNOWN) {
        ISN_REQUIRE_VALID(quant->axis >= 0 && quant->axis < tensor->shape.rank,
                          "the quantized axis %d is outside rank %d", quant->axis,
                          tensor->shape.rank);
        const int64_t channels = tensor->shape.dim[quant->axis];
        ISN_REQUIRE_VALID(isn_dim_compatible(channels, (int64_t)quant->count),
                          "%zu scales are given for %" PRId64 " channels", quant->count, channels);
    }
    for (size_t i = 0; i < quant->count; i++) {
        /* Converters write a scale of 0 for a channel of weights, or a bias, that is all zeros. */
        const float scale = quant->scales[i];
        ISN_REQUIRE_VALID(isfinite(scale) &&
                              (scale > 0 || (scale == 0 && !tensor->producer && !tensor->is_input)),
                          "scale %g is not a positive number", scale);
        const int32_t zero_point = quant->zero_points[i];
        ISN_REQUIRE_VALID(
            zero_point >= isn_type_min(tensor->type) && zero_point <= isn_type_max(tensor->type),
            "zero point %" PRId32 " is outside %s", zero_point, isn_type_name(tensor->type));
    }
    return ISONN_OK;
}

static isonn_status check_tensor(const isn_tensor *tensor) {
    ISN_REQUIRE_VALID(tensor->type > ISONN_TYPE_NONE && tensor->type < ISN_TYPE_COUNT,
                      "has no valid type");
    ISN_TRY(isn_shape_check(&tensor->shape));
    if (isn_shape_is_static(&tensor->shape))
        ISN_REQUIRE(isn_tensor_elements(tensor) <= PTRDIFF_MAX / isn_type_size(tensor->type),
                    ISONN_ERROR_LIMIT, "shape %s is too large for this address space",
                    isn_shape_text(&tensor->shape).text);
    return isn_tensor_is_quantized(tensor) ? check_quantization(tensor) : ISONN_OK;
}

isonn_status isn_tensor_check(const isn_tensor *tensor) {
    const isonn_status status = check_tensor(tensor);
    if (status == ISONN_OK || !tensor->name[0])
        return status;
    return ISN_FAIL_AT(status, "tensor \"%s\"", tensor->name);
}

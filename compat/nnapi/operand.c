#include "operand.h"

#include <math.h>
#include <string.h>

typedef enum form {
    SCALAR,
    PLAIN,
    MAY_HAVE_SCALE,
    QUANTIZED
} form;

static const struct {
    isonn_type element;
    form form;
    int32_t least_zero_point, most_zero_point;
} kinds[] = {
    [ANEURALNETWORKS_FLOAT32] = {ISONN_FLOAT32, SCALAR},
    [ANEURALNETWORKS_FLOAT16] = {ISONN_FLOAT16, SCALAR},
    [ANEURALNETWORKS_INT32] = {ISONN_INT32, SCALAR},
    [ANEURALNETWORKS_UINT32] = {ISONN_UINT32, SCALAR},
    [ANEURALNETWORKS_BOOL] = {ISONN_BOOL, SCALAR},
    [ANEURALNETWORKS_MODEL] = {ISONN_TYPE_NONE, SCALAR},
    [ANEURALNETWORKS_TENSOR_FLOAT32] = {ISONN_FLOAT32, PLAIN},
    [ANEURALNETWORKS_TENSOR_FLOAT16] = {ISONN_FLOAT16, PLAIN},
    [ANEURALNETWORKS_TENSOR_BOOL8] = {ISONN_BOOL, PLAIN},
    [ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL] = {ISONN_INT8, PLAIN},
    [ANEURALNETWORKS_TENSOR_INT32] = {ISONN_INT32, MAY_HAVE_SCALE},
    [ANEURALNETWORKS_TENSOR_QUANT8_SYMM] = {ISONN_INT8, QUANTIZED},
    [ANEURALNETWORKS_TENSOR_QUANT16_SYMM] = {ISONN_INT16, QUANTIZED},
    [ANEURALNETWORKS_TENSOR_QUANT8_ASYMM] = {ISONN_UINT8, QUANTIZED, 0, UINT8_MAX},
    [ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED] = {ISONN_INT8, QUANTIZED, INT8_MIN, INT8_MAX},
    [ANEURALNETWORKS_TENSOR_QUANT16_ASYMM] = {ISONN_UINT16, QUANTIZED, 0, UINT16_MAX},
};

int isnn_read_shape(uint32_t rank, const uint32_t *dimensions, isonn_shape *shape) {
    ISNN_REQUIRE_DATA(rank <= ISONN_MAX_RANK, "rank %u is past the limit of %d", rank,
                      ISONN_MAX_RANK);
    ISNN_REQUIRE_DATA(dimensions || rank == 0, "a shape of rank %u has no dimensions", rank);
    *shape = (isonn_shape){.rank = rank ? (int)rank : ISONN_UNKNOWN};
    double elements = 1;
    for (uint32_t axis = 0; axis < rank; axis++) {
        shape->dim[axis] = dimensions[axis] ? (int64_t)dimensions[axis] : ISONN_UNKNOWN;
        elements *= dimensions[axis] ? dimensions[axis] : 1;
    }
    ISNN_REQUIRE_DATA(elements <= INT32_MAX, "%g elements are too many for a tensor", elements);
    return 0;
}

int isnn_read_type(const ANeuralNetworksOperandType *given, isnn_type *type) {
    const int32_t code = given->type;
    ISNN_REQUIRE_DATA((size_t)code < sizeof kinds / sizeof *kinds, "there is no operand type %d",
                      code);
    *type = (isnn_type){.code = code, .scale = given->scale, .zero_point = given->zeroPoint};
    const form kind = kinds[code].form;
    const bool scale_fits =
        given->scale == 0 ? kind != QUANTIZED
                          : kind >= MAY_HAVE_SCALE && given->scale > 0 && isfinite(given->scale);
    ISNN_REQUIRE_DATA(scale_fits && given->zeroPoint >= kinds[code].least_zero_point &&
                          given->zeroPoint <= kinds[code].most_zero_point,
                      "operand type %d cannot have scale %g and zero point %d", code, given->scale,
                      given->zeroPoint);
    if (kind == SCALAR) {
        ISNN_REQUIRE_DATA(given->dimensionCount == 0, "a scalar has no dimensions");
        return 0;
    }
    ISNN_TRY(isnn_read_shape(given->dimensionCount, given->dimensions, &type->shape));
    ISNN_REQUIRE_DATA(isnn_bytes(code, &type->shape) <= UINT32_MAX,
                      "an operand must be under 4 GiB");
    return 0;
}

isonn_type isnn_element_type(int32_t code) {
    return kinds[code].element;
}

bool isnn_same_encoding(const isnn_type *a, const isnn_type *b) {
    if (a->code != b->code || a->scale != b->scale || a->zero_point != b->zero_point)
        return false;
    if (!a->channel_scales || !b->channel_scales)
        return true;
    const int64_t count = a->shape.dim[a->channel_axis];
    return a->channel_axis == b->channel_axis && count == b->shape.dim[b->channel_axis] &&
           memcmp(a->channel_scales, b->channel_scales, (size_t)count * sizeof(float)) == 0;
}

size_t isnn_bytes(int32_t code, const isonn_shape *shape) {
    if (!isnn_shape_is_known(shape))
        return 0;
    double bytes = (double)isonn_type_bits(kinds[code].element) / 8;
    for (int axis = 0; axis < shape->rank; axis++)
        bytes *= (double)shape->dim[axis];
    return bytes < (double)SIZE_MAX ? (size_t)bytes : SIZE_MAX;
}

bool isnn_shape_is_known(const isonn_shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dim[axis] == ISONN_UNKNOWN)
            return false;
    return shape->rank != ISONN_UNKNOWN;
}

isonn_shape isnn_shape_of_info(const isonn_tensor_info *info) {
    isonn_shape shape = {.rank = info->rank};
    memcpy(shape.dim, info->shape, sizeof shape.dim);
    return shape;
}

bool isnn_merge_shape(isonn_shape *shape, const isonn_shape *other) {
    if (other->rank == ISONN_UNKNOWN)
        return true;
    isonn_shape merged = *other;
    if (shape->rank != ISONN_UNKNOWN && shape->rank != other->rank)
        return false;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (merged.dim[axis] == ISONN_UNKNOWN)
            merged.dim[axis] = shape->dim[axis];
        else if (shape->dim[axis] != ISONN_UNKNOWN && shape->dim[axis] != merged.dim[axis])
            return false;
    }
    *shape = merged;
    return true;
}

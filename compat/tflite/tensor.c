/* TfLiteTensor: keeping its fields true, and the calls that read them. */
#include "objects.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 64,
    NO_BUFFER_HANDLE = -1
};

static const struct {
    const char *name;
    isonn_type ours;
} types[] = {
    [kTfLiteNoType] = {"NOTYPE", ISONN_TYPE_NONE},
    [kTfLiteFloat32] = {"FLOAT32", ISONN_FLOAT32},
    [kTfLiteInt32] = {"INT32", ISONN_INT32},
    [kTfLiteUInt8] = {"UINT8", ISONN_UINT8},
    [kTfLiteInt64] = {"INT64", ISONN_INT64},
    [kTfLiteString] = {"STRING", ISONN_TYPE_NONE},
    [kTfLiteBool] = {"BOOL", ISONN_BOOL},
    [kTfLiteInt16] = {"INT16", ISONN_INT16},
    [kTfLiteComplex64] = {"COMPLEX64", ISONN_COMPLEX64},
    [kTfLiteInt8] = {"INT8", ISONN_INT8},
    [kTfLiteFloat16] = {"FLOAT16", ISONN_FLOAT16},
    [kTfLiteFloat64] = {"FLOAT64", ISONN_FLOAT64},
    [kTfLiteComplex128] = {"COMPLEX128", ISONN_TYPE_NONE},
    [kTfLiteUInt64] = {"UINT64", ISONN_UINT64},
    [kTfLiteResource] = {"RESOURCE", ISONN_TYPE_NONE},
    [kTfLiteVariant] = {"VARIANT", ISONN_TYPE_NONE},
    [kTfLiteUInt32] = {"UINT32", ISONN_UINT32},
    [kTfLiteUInt16] = {"UINT16", ISONN_UINT16},
    [kTfLiteInt4] = {"INT4", ISONN_INT4},
    [kTfLiteBFloat16] = {"BFLOAT16", ISONN_BFLOAT16},
};

#define TYPE_COUNT (sizeof types / sizeof *types)

const char *TfLiteTypeGetName(TfLiteType type) {
    return (size_t)type < TYPE_COUNT ? types[type].name : "Unknown type";
}

static TfLiteType type_of(isonn_type ours) {
    for (size_t i = 0; i < TYPE_COUNT; i++)
        if (types[i].ours == ours)
            return (TfLiteType)i;
    return kTfLiteNoType;
}

TfLiteIntArray *TfLiteIntArrayCreate(int size) {
    TfLiteIntArray *array = size < 0 ? NULL : calloc((size_t)size + 1, sizeof(int));
    if (array)
        array->size = size;
    return array;
}

void TfLiteIntArrayFree(TfLiteIntArray *array) {
    free(array);
}

static bool copy_quantization(TfLiteTensor *tensor, const isonn_tensor_info *info) {
    const size_t count = info->scale_count;
    TfLiteAffineQuantization *affine = calloc(1, sizeof *affine);
    tensor->quantization = (TfLiteQuantization){1, affine};
    if (!affine)
        return false;
    *affine = (TfLiteAffineQuantization){malloc(sizeof(TfLiteFloatArray) + count * sizeof(float)),
                                         TfLiteIntArrayCreate((int)count), info->scale_axis};
    if (!affine->scale || !affine->zero_point)
        return false;
    affine->scale->size = (int)count;
    memcpy(affine->scale->data, info->scales, count * sizeof(float));
    memcpy(affine->zero_point->data, info->zero_points, count * sizeof(int));
    if (count == 1)
        tensor->params = (TfLiteQuantizationParams){info->scales[0], info->zero_points[0]};
    return true;
}

/* A dimension that is unknown is given as `unknown`. */
static void copy_shape(TfLiteIntArray *dims, const isonn_tensor_info *info, int unknown) {
    dims->size = info->rank < 0 ? 0 : info->rank;
    for (int axis = 0; axis < dims->size; axis++)
        dims->data[axis] = info->shape[axis] < 0 ? unknown : (int)info->shape[axis];
}

bool tfl_tensor_open(tfl_tensor *tensor, const isonn_tensor_info *declared) {
    TfLiteIntArray *dims = TfLiteIntArrayCreate(ISONN_MAX_RANK);
    TfLiteIntArray *signature = TfLiteIntArrayCreate(ISONN_MAX_RANK);
    const bool is_constant = declared->role == ISONN_ROLE_CONSTANT;
    const bool is_variable = declared->role == ISONN_ROLE_VARIABLE;
    tensor->number = declared->number;
    tensor->visible = (TfLiteTensor){.type = type_of(declared->type),
                                     .data = is_constant ? declared->data : NULL,
                                     .dims = dims,
                                     .allocation_type = is_constant   ? kTfLiteMmapRo
                                                        : is_variable ? kTfLiteArenaRwPersistent
                                                                      : kTfLiteArenaRw,
                                     .bytes = declared->bytes,
                                     .name = declared->name,
                                     .buffer_handle = NO_BUFFER_HANDLE,
                                     .is_variable = is_variable,
                                     .dims_signature = signature};
    if (!dims || !signature)
        return false;
    copy_shape(dims, declared, 1);
    copy_shape(signature, declared, -1);
    return declared->scale_count == 0 || copy_quantization(&tensor->visible, declared);
}

void tfl_tensor_set_shape(tfl_tensor *tensor, const isonn_tensor_info *info) {
    bool is_open = info->rank < 0;
    for (int axis = 0; axis < info->rank; axis++)
        is_open |= info->shape[axis] < 0;
    if (is_open) {
        tensor->visible.allocation_type = kTfLiteDynamic;
        return;
    }
    copy_shape(tensor->visible.dims, info, 1);
    tensor->visible.bytes = info->bytes;
}

TfLiteStatus tfl_tensor_reserve(tfl_tensor *tensor, tfl_reporter reporter) {
    TfLiteTensor *visible = &tensor->visible;
    if (visible->data && visible->bytes <= tensor->capacity)
        return kTfLiteOk;
    if (visible->allocation_type == kTfLiteCustom)
        return tfl_fail(reporter, "the custom allocation of \"%s\" has %zu bytes, and needs %zu",
                        visible->name, tensor->capacity, visible->bytes);
    const size_t capacity = (visible->bytes / ALIGNMENT + 1) * ALIGNMENT;
    void *memory = aligned_alloc(ALIGNMENT, capacity);
    if (!memory)
        return tfl_fail(reporter, "out of memory for the %zu bytes of \"%s\"", visible->bytes,
                        visible->name);
    free(tensor->memory);
    visible->data = tensor->memory = memset(memory, 0, capacity);
    tensor->capacity = capacity;
    return kTfLiteOk;
}

void tfl_tensor_close(tfl_tensor *tensor) {
    TfLiteAffineQuantization *affine = tensor->visible.quantization.params;
    if (affine) {
        free(affine->scale);
        free(affine->zero_point);
    }
    free(affine);
    free(tensor->visible.dims);
    free((void *)tensor->visible.dims_signature);
    free(tensor->memory);
}

TfLiteType TfLiteTensorType(const TfLiteTensor *tensor) {
    return tensor->type;
}

int32_t TfLiteTensorNumDims(const TfLiteTensor *tensor) {
    return tensor->dims ? tensor->dims->size : -1;
}

int32_t TfLiteTensorDim(const TfLiteTensor *tensor, int32_t axis) {
    return axis >= 0 && axis < TfLiteTensorNumDims(tensor) ? tensor->dims->data[axis] : -1;
}

size_t TfLiteTensorByteSize(const TfLiteTensor *tensor) {
    return tensor->bytes;
}

void *TfLiteTensorData(const TfLiteTensor *tensor) {
    return tensor->data;
}

const char *TfLiteTensorName(const TfLiteTensor *tensor) {
    return tensor->name;
}

TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor *tensor) {
    return tensor->params;
}

static TfLiteStatus copy_whole(const TfLiteTensor *tensor, void *target, const void *source,
                               size_t size) {
    if (size != tensor->bytes || (size > 0 && (!target || !source)))
        return kTfLiteError;
    if (size > 0)
        memcpy(target, source, size);
    return kTfLiteOk;
}

TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor *tensor, const void *data, size_t size) {
    return tensor->allocation_type == kTfLiteMmapRo ? kTfLiteError
                                                    : copy_whole(tensor, tensor->data, data, size);
}

TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor *tensor, void *data, size_t size) {
    return copy_whole(tensor, data, tensor->data, size);
}

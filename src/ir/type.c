#include "ir/type.h"

#include "base/half.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    uint8_t bits;
    int64_t min, max; /* both 0 unless the type is an integer or bool */
} types[ISN_TYPE_COUNT] = {
    [ISONN_TYPE_NONE] = {"no type", 0, 0, 0},
    [ISONN_FLOAT32] = {"float32", 32, 0, 0},
    [ISONN_FLOAT16] = {"float16", 16, 0, 0},
    [ISONN_FLOAT64] = {"float64", 64, 0, 0},
    [ISONN_BFLOAT16] = {"bfloat16", 16, 0, 0},
    [ISONN_INT8] = {"int8", 8, INT8_MIN, INT8_MAX},
    [ISONN_UINT8] = {"uint8", 8, 0, UINT8_MAX},
    [ISONN_INT16] = {"int16", 16, INT16_MIN, INT16_MAX},
    [ISONN_UINT16] = {"uint16", 16, 0, UINT16_MAX},
    [ISONN_INT32] = {"int32", 32, INT32_MIN, INT32_MAX},
    [ISONN_UINT32] = {"uint32", 32, 0, UINT32_MAX},
    [ISONN_INT64] = {"int64", 64, INT64_MIN, INT64_MAX},
    [ISONN_UINT64] = {"uint64", 64, 0, INT64_MAX},
    [ISONN_BOOL] = {"bool", 8, 0, 1},
    [ISONN_INT4] = {"int4", 4, -8, 7},
    [ISONN_UINT4] = {"uint4", 4, 0, 15},
    [ISONN_COMPLEX64] = {"complex64", 64, 0, 0},
};

const char *isn_type_name(isonn_type type) {
    return (unsigned)type < ISN_TYPE_COUNT ? types[type].name : "an unknown type";
}

size_t isn_type_bits(isonn_type type) {
    return types[type].bits;
}

bool isn_type_is_float(isonn_type type) {
    return type >= ISONN_FLOAT32 && type <= ISONN_BFLOAT16;
}

bool isn_type_is_integer(isonn_type type) {
    return types[type].max > 1;
}

int64_t isn_type_min(isonn_type type) {
    return types[type].min;
}

int64_t isn_type_max(isonn_type type) {
    return types[type].max;
}

/* Element `index` of `data`, at any alignment. */
#define LOAD(type)                                                                                 \
    (*(type *)memcpy(&(type){0}, (const char *)data + index * sizeof(type), sizeof(type)))

static int load_nibble(const void *data, size_t index) {
    return ((const uint8_t *)data)[index / 2] >> (index % 2 * 4) & 15;
}

int64_t isn_load_integer(isonn_type type, const void *data, size_t index) {
    switch (type) {
    case ISONN_INT8: return ((const int8_t *)data)[index];
    case ISONN_UINT8: return ((const uint8_t *)data)[index];
    case ISONN_INT16: return LOAD(int16_t);
    case ISONN_UINT16: return LOAD(uint16_t);
    case ISONN_INT32: return LOAD(int32_t);
    case ISONN_UINT32: return LOAD(uint32_t);
    case ISONN_BOOL: return ((const uint8_t *)data)[index] != 0;
    case ISONN_INT4: return (load_nibble(data, index) ^ 8) - 8;
    case ISONN_UINT4: return load_nibble(data, index);
    default: return LOAD(int64_t);
    }
}

void isn_store_integer(isonn_type type, void *data, size_t index, int64_t value) {
    uint8_t *bytes = data;
    switch (types[type].bits) {
    case 4: {
        const unsigned shift = index % 2 * 4;
        const unsigned other = bytes[index / 2] & (0xf0U >> shift);
        bytes[index / 2] = (uint8_t)(other | ((unsigned)value & 15U) << shift);
        break;
    }
    case 8: bytes[index] = type == ISONN_BOOL ? value != 0 : (uint8_t)value; break;
    case 16: ((uint16_t *)data)[index] = (uint16_t)value; break;
    case 32: ((uint32_t *)data)[index] = (uint32_t)value; break;
    default: ((int64_t *)data)[index] = value; break;
    }
}

double isn_load_real(isonn_type type, const void *data, size_t index) {
    switch (type) {
    case ISONN_FLOAT32: return LOAD(float);
    case ISONN_FLOAT64: return LOAD(double);
    case ISONN_FLOAT16: return isn_float_from_half(LOAD(uint16_t));
    case ISONN_BFLOAT16: return isn_float_from_bfloat(LOAD(uint16_t));
    case ISONN_UINT64: return (double)LOAD(uint64_t);
    default: return (double)isn_load_integer(type, data, index);
    }
}

static int64_t saturate_real(isonn_type type, double value) {
    if (isnan(value))
        return 0;
    if (value <= (double)types[type].min)
        return types[type].min;
    if (type == ISONN_UINT64)
        return (int64_t)(value >= 0x1p64 ? UINT64_MAX : (uint64_t)value);
    return value >= (double)types[type].max ? types[type].max : (int64_t)value;
}

void isn_store_real(isonn_type type, void *data, size_t index, double value) {
    switch (type) {
    case ISONN_FLOAT32: ((float *)data)[index] = (float)value; break;
    case ISONN_FLOAT64: ((double *)data)[index] = value; break;
    case ISONN_FLOAT16: ((uint16_t *)data)[index] = isn_half_from_float((float)value); break;
    case ISONN_BFLOAT16: ((uint16_t *)data)[index] = isn_bfloat_from_float((float)value); break;
    case ISONN_BOOL: ((uint8_t *)data)[index] = value != 0; break;
    default: isn_store_integer(type, data, index, saturate_real(type, value)); break;
    }
}

#include "cli/data/array.h"

#include <math.h>
#include <string.h>

isonn_status cli_array_create(isonn_type type, const isn_shape *shape, cli_array *array) {
    *array = (cli_array){.type = type, .shape = *shape};
    ISN_TRY(isn_shape_check(shape));
    const size_t elements = cli_array_elements(array);
    array->data = array->buffer = isn_allocate_zeroed(NULL, elements, isn_type_size(type));
    array->bytes = (size_t)(((uint64_t)elements * isn_type_bits(type) + 7) / 8);
    return array->buffer ? ISONN_OK : ISN_OUT_OF_MEMORY();
}

void cli_array_release(cli_array *array) {
    isn_release(NULL, array->buffer);
    isn_unmap(&array->mapping);
    *array = (cli_array){0};
}

static void release_array(void *array) {
    cli_array_release(array);
}

isonn_status cli_new_arrays(cli_call *call, size_t count, cli_array **arrays) {
    *arrays = ISN_REGION_NEW(&call->region, cli_array, count);
    if (!*arrays)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++)
        ISN_TRY(cli_defer(call, release_array, &(*arrays)[i]));
    return ISONN_OK;
}

isn_shape cli_info_shape(const isonn_tensor_info *info) {
    isn_shape shape = {info->rank};
    memcpy(shape.dim, info->shape, sizeof shape.dim);
    return shape;
}

isonn_tensor_info cli_array_info(const cli_array *array) {
    isonn_tensor_info info = {
        .struct_size = sizeof info,
        .name = "",
        .type = array->type,
        .rank = array->shape.rank,
        .bytes = array->bytes,
        .scale_count = array->quant.count,
        .scale_axis = array->quant.axis,
        .scales = array->quant.scales,
        .zero_points = array->quant.zero_points,
    };
    memcpy(info.shape, array->shape.dim, sizeof info.shape);
    return info;
}

cli_array cli_array_view(const isonn_tensor_info *info, const void *data) {
    return (cli_array){
        .type = info->type,
        .shape = cli_info_shape(info),
        .quant = {info->scale_count, info->scale_axis, info->scales, info->zero_points},
        .data = data,
        .bytes = info->bytes,
    };
}

cli_array cli_array_entry(const cli_array *array, size_t index) {
    cli_array entry = {.type = array->type, .shape = {array->shape.rank - 1}};
    memcpy(entry.shape.dim, array->shape.dim + 1, (size_t)entry.shape.rank * sizeof(int64_t));
    entry.quant = array->quant;
    entry.quant.axis--;
    entry.bytes = array->bytes / (size_t)array->shape.dim[0];
    entry.data = (const char *)array->data + index * entry.bytes;
    return entry;
}

static size_t channel_of(const cli_array *array, size_t index) {
    const isn_quant *quant = &array->quant;
    if (quant->count <= 1)
        return 0;
    const int64_t inner = isn_shape_product(&array->shape, quant->axis + 1, array->shape.rank);
    return index / (size_t)inner % quant->count;
}

double cli_array_real(const cli_array *array, size_t index) {
    if (array->type == ISONN_COMPLEX64) {
        const float *parts = (const float *)array->data + 2 * index;
        return hypotf(parts[0], parts[1]);
    }
    const double stored = isn_load_real(array->type, array->data, index);
    if (array->quant.count == 0)
        return stored;
    const size_t channel = channel_of(array, index);
    return (stored - array->quant.zero_points[channel]) * array->quant.scales[channel];
}

static isonn_status store_number(cli_array *array, size_t index, double value) {
    const isonn_type type = array->type;
    const double low = isn_type_is_float(type) ? 0 : (double)isn_type_min(type);
    const double high = isn_type_is_float(type) ? 0 : (double)isn_type_max(type);
    if (array->quant.count > 0) {
        CLI_REQUIRE_INPUT(!isnan(value), "value %zu is NaN, which cannot be quantized", index);
        const size_t channel = channel_of(array, index);
        const double steps = roundf((float)value / array->quant.scales[channel]);
        value = fmin(fmax(steps + array->quant.zero_points[channel], low), high);
    } else if (!isn_type_is_float(type)) {
        CLI_REQUIRE_INPUT(value == floor(value) && value >= low && value <= high,
                          "value %zu is %.9g, which %s cannot hold", index, value,
                          isn_type_name(type));
    }
    isn_store_real(type, array->buffer, index, value);
    return ISONN_OK;
}

isonn_status cli_array_convert(const cli_array *array, isonn_type type, const isn_quant *quant,
                               cli_array *result) {
    ISN_TRY(cli_array_create(type, &array->shape, result));
    CLI_REQUIRE_INPUT(type != ISONN_COMPLEX64 && array->type != ISONN_COMPLEX64,
                      "%s cannot be converted to %s", isn_type_name(array->type),
                      isn_type_name(type));
    if (quant && !isn_type_is_float(type))
        result->quant = *quant;
    const size_t elements = cli_array_elements(array);
    for (size_t i = 0; i < elements; i++)
        ISN_TRY(store_number(result, i, cli_array_real(array, i)));
    return ISONN_OK;
}

isonn_status cli_array_require_finite(const cli_array *array) {
    const size_t elements = isn_type_is_float(array->type) ? cli_array_elements(array) : 0;
    for (size_t i = 0; i < elements; i++) {
        const double value = isn_load_real(array->type, array->data, i);
        CLI_REQUIRE_INPUT(isfinite(value), "value %zu is %s", i, isnan(value) ? "NaN" : "infinite");
    }
    return ISONN_OK;
}

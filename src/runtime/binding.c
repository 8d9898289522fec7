#include "runtime/binding.h"

#include "base/checked.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    PICTURE_RANK = 4
};

static isn_raster raster_of(const isn_tensor *tensor) {
    return (isn_raster){.type = tensor->type,
                        .scale = isn_tensor_scale(tensor, 0),
                        .zero_point = isn_tensor_zero_point(tensor, 0)};
}

static bool is_convertible(isonn_type type) {
    return isonn_type_bits(type) >= 8 && type != ISONN_COMPLEX64;
}

static isonn_status read_encoding(const isonn_buffer *buffer, const isn_tensor *tensor,
                                  isn_binding *binding) {
    const isn_raster own = raster_of(tensor);
    isn_raster *raster = &binding->raster;
    *raster = own;
    ISN_REQUIRE_ARGUMENT(!buffer->type || isonn_type_bits(buffer->type), "there is no type %d",
                         (int)buffer->type);
    if (buffer->type && buffer->type != tensor->type)
        *raster = (isn_raster){.type = buffer->type, .scale = 1};
    if (buffer->scale != 0 || buffer->zero_point != 0) {
        ISN_REQUIRE_ARGUMENT(isn_type_is_integer(raster->type), "%s cannot have a scale",
                             isn_type_name(raster->type));
        ISN_REQUIRE_ARGUMENT(isfinite(buffer->scale) && buffer->scale > 0,
                             "scale %g is not a positive number", buffer->scale);
        ISN_REQUIRE_ARGUMENT(buffer->zero_point >= isn_type_min(raster->type) &&
                                 buffer->zero_point <= isn_type_max(raster->type),
                             "zero point %" PRId32 " is outside %s", buffer->zero_point,
                             isn_type_name(raster->type));
        raster->scale = buffer->scale;
        raster->zero_point = buffer->zero_point;
    }
    binding->converts = !isn_raster_same_encoding(raster, &own);
    ISN_REQUIRE_SUPPORTED(!binding->converts ||
                              (is_convertible(raster->type) && is_convertible(own.type)),
                          "%s cannot be converted to or from %s", isn_type_name(own.type),
                          isn_type_name(raster->type));
    ISN_REQUIRE_SUPPORTED(!binding->converts || tensor->quant.count <= 1,
                          "a tensor that is quantized per axis cannot be converted");
    return ISONN_OK;
}

static isonn_status read_arrangement(const isonn_buffer *buffer, isonn_layout layout,
                                     isn_binding *binding) {
    ISN_REQUIRE_ARGUMENT((unsigned)buffer->layout <= ISONN_LAYOUT_NCHW, "there is no layout %d",
                         (int)buffer->layout);
    binding->layout = buffer->layout;
    binding->transposes = buffer->layout && buffer->layout != layout;
    binding->raster.is_planar = (buffer->layout ? buffer->layout : layout) == ISONN_LAYOUT_NCHW;
    binding->raster.row_stride = buffer->row_stride;
    ISN_REQUIRE_SUPPORTED(isn_type_bits(binding->raster.type) >= 8 ||
                              !(binding->transposes || buffer->row_stride),
                          "4-bit elements cannot be rearranged");
    binding->shape = isn_shape_unknown(ISONN_UNKNOWN);
    if (buffer->rank == 0)
        return ISONN_OK;
    ISN_TRY(isn_read_shape(buffer->rank, buffer->shape, false, &binding->shape));
    const int64_t *dim = buffer->shape;
    if (binding->transposes && buffer->rank == PICTURE_RANK)
        binding->shape = binding->raster.is_planar ? ISN_SHAPE(dim[0], dim[2], dim[3], dim[1])
                                                   : ISN_SHAPE(dim[0], dim[3], dim[1], dim[2]);
    return ISONN_OK;
}

isonn_status isn_binding_open(const isonn_buffer *buffer, const isn_tensor *tensor,
                              isonn_layout layout, bool is_output, isn_binding *binding) {
    isonn_buffer own;
    ISN_TRY(ISN_READ_STRUCT(buffer, &own));
    *binding = (isn_binding){.is_bound = true, .size = own.size};
    ISN_TRY(read_encoding(&own, tensor, binding));
    ISN_TRY(read_arrangement(&own, layout, binding));
    ISN_REQUIRE_ARGUMENT(own.data || own.descriptor > 0,
                         "the buffer has neither `data` nor a descriptor");
    if (own.data) {
        binding->raster.data = (unsigned char *)own.data + own.offset;
        return ISONN_OK;
    }
    ISN_TRY(
        isn_shared_memory_map(own.descriptor, own.offset, own.size, is_output, &binding->mapping));
    binding->raster.data = binding->mapping.data;
    binding->size = binding->mapping.size;
    return ISONN_OK;
}

void isn_binding_close(isn_binding *binding) {
    isn_shared_memory_unmap(&binding->mapping);
    if (binding->device.access)
        binding->device.access->drop_buffer(binding->device.handle);
    binding->device.access = NULL;
    binding->is_bound = false;
}

static bool tensor_is_planar(const isn_binding *binding) {
    return binding->raster.is_planar != binding->transposes;
}

/* A tensor of another rank than 4 is one plane. */
static isn_extent extent_of(const isn_binding *binding, const isn_shape *shape) {
    const int64_t *dim = shape->dim;
    if (shape->rank == PICTURE_RANK && tensor_is_planar(binding))
        return (isn_extent){(size_t)dim[0], (size_t)dim[2], (size_t)dim[3], (size_t)dim[1]};
    if (shape->rank == PICTURE_RANK)
        return (isn_extent){(size_t)dim[0], (size_t)dim[1], (size_t)dim[2], (size_t)dim[3]};
    const int last = ISN_MAX(shape->rank - 1, 0);
    return (isn_extent){1, (size_t)isn_shape_product(shape, 0, last),
                        (size_t)isn_shape_product(shape, last, shape->rank), 1};
}

static uint64_t row_bytes(const isn_raster *raster, const isn_extent *extent) {
    return (uint64_t)extent->width * (raster->is_planar ? 1 : extent->channels) *
           isn_type_size(raster->type);
}

isonn_status isn_binding_check(const isn_binding *binding, const isn_shape *shape) {
    const isn_raster *raster = &binding->raster;
    ISN_REQUIRE_ARGUMENT(!binding->layout || shape->rank == PICTURE_RANK,
                         "a layout needs rank 4, but the shape is %s", isn_shape_text(shape).text);
    ISN_REQUIRE_ARGUMENT(isn_shape_compatible(&binding->shape, shape),
                         "has shape %s, but the buffer is for %s", isn_shape_text(shape).text,
                         isn_shape_text(&binding->shape).text);
    size_t needed = isn_bytes_of(raster->type, shape);
    if (raster->row_stride && needed > 0 && needed < SIZE_MAX) {
        const isn_extent extent = extent_of(binding, shape);
        const size_t row = (size_t)row_bytes(raster, &extent);
        ISN_REQUIRE_ARGUMENT(raster->row_stride >= row,
                             "the row stride is %zu bytes, but a row takes %zu", raster->row_stride,
                             row);
        if (!isn_mul_size(needed / row - 1, raster->row_stride, &needed) ||
            !isn_add_size(needed, row, &needed))
            needed = SIZE_MAX;
    }
    ISN_REQUIRE_ARGUMENT(binding->size >= needed && needed < SIZE_MAX,
                         "the buffer has %zu bytes, but %s %s needs %zu", binding->size,
                         isn_type_name(raster->type), isn_shape_text(shape).text, needed);
    return ISONN_OK;
}

bool isn_binding_is_direct(const isn_binding *binding, const isn_shape *shape) {
    const isn_raster *raster = &binding->raster;
    if (!binding->is_bound || binding->device.access || binding->converts || binding->transposes ||
        (uintptr_t)raster->data & (isn_type_size(raster->type) - 1))
        return false;
    if (!raster->row_stride || !shape)
        return !raster->row_stride;
    const isn_extent extent = extent_of(binding, shape);
    return raster->row_stride == row_bytes(raster, &extent);
}

void isn_binding_transfer(const isn_binding *binding, const isn_tensor *tensor,
                          const isn_shape *shape, void *memory, bool is_output) {
    isn_raster callers = binding->raster;
    if (binding->device.access)
        return;
    if (!binding->converts && !binding->transposes && !callers.row_stride) {
        memmove(is_output ? callers.data : memory, is_output ? memory : callers.data,
                isn_bytes_of(tensor->type, shape));
        return;
    }
    const isn_extent extent = extent_of(binding, shape);
    isn_raster own = raster_of(tensor);
    own.data = memory;
    own.is_planar = tensor_is_planar(binding);
    own.row_stride = (size_t)row_bytes(&own, &extent);
    if (!callers.row_stride)
        callers.row_stride = (size_t)row_bytes(&callers, &extent);
    isn_convert(is_output ? &own : &callers, is_output ? &callers : &own, &extent);
}

/* What all public functions share: checking arguments, and structs that grow between releases. */
#ifndef ISN_RUNTIME_API_H
#define ISN_RUNTIME_API_H

#include "base/error.h"
#include "ir/tensor.h"
#include "isonn/isonn.h"

#define ISN_REQUIRE_ARGUMENT(condition, ...)                                                       \
    ISN_REQUIRE(condition, ISONN_ERROR_ARGUMENT, __VA_ARGS__)
#define ISN_REQUIRE_POINTER(pointer) ISN_REQUIRE_ARGUMENT(pointer, "`%s` is NULL", #pointer)

/* Copies the caller's struct, or NULL, into ours. Fields that the caller's lacks become zero. */
isonn_status isn_read_struct(const void *given, void *own, size_t own_size, const char *name);
/* Fills as much of the caller's struct as it has. */
isonn_status isn_write_struct(const void *own, size_t own_size, void *given, const char *name);

#define ISN_READ_STRUCT(given, own) isn_read_struct(given, own, sizeof *(own), #given)
#define ISN_WRITE_STRUCT(own, given) isn_write_struct(own, sizeof *(own), given, #given)

/* A caller's shape, checked. Unknowns pass only if `may_be_open`. */
isonn_status isn_read_shape(int rank, const int64_t *dims, bool may_be_open, isn_shape *shape);

static inline bool isn_tensor_is_constant(const isn_tensor *tensor) {
    return tensor->data && !tensor->producer && !tensor->is_input;
}

/* For a checked, static shape. SIZE_MAX if the address space is too small. */
static inline size_t isn_bytes_of(isonn_type type, const isn_shape *shape) {
    const uint64_t elements = (uint64_t)isn_shape_product(shape, 0, shape->rank);
    const uint64_t bytes = (elements * isn_type_bits(type) + 7) / 8;
    return bytes <= PTRDIFF_MAX ? (size_t)bytes : SIZE_MAX;
}

/* The tensor as if it had `shape`, without a layout. */
isonn_tensor_info isn_describe(const isn_tensor *tensor, const isn_shape *shape);

#endif

#include "runtime/api.h"

#include "base/checked.h"

#include <string.h>

enum {
    LARGEST_STRUCT_BYTES = 4096
};

const char *isonn_version(void) {
    return ISN_VERSION;
}

const char *isonn_error_message(void) {
    return isn_error_message();
}

static bool is_type(isonn_type type) {
    return type > ISONN_TYPE_NONE && type < ISN_TYPE_COUNT;
}

const char *isonn_type_name(isonn_type type) {
    return is_type(type) ? isn_type_name(type) : "none";
}

size_t isonn_type_bits(isonn_type type) {
    return is_type(type) ? isn_type_bits(type) : 0;
}

static isonn_status struct_size_of(const void *given, const char *name, size_t *size) {
    memcpy(size, given, sizeof *size);
    /* The size of a pointer is refused too: that slip would leave every field unread. */
    ISN_REQUIRE_ARGUMENT(*size > sizeof(void *) && *size <= LARGEST_STRUCT_BYTES,
                         "`%s` has a struct_size of %zu: set it to the struct's sizeof", name,
                         *size);
    return ISONN_OK;
}

isonn_status isn_read_struct(const void *given, void *own, size_t own_size, const char *name) {
    memset(own, 0, own_size);
    if (!given)
        return ISONN_OK;
    size_t size;
    ISN_TRY(struct_size_of(given, name, &size));
    for (size_t i = own_size; i < size; i++)
        ISN_REQUIRE_SUPPORTED(((const unsigned char *)given)[i] == 0,
                              "`%s` sets a field that isonn " ISN_VERSION " does not have", name);
    memcpy(own, given, ISN_MIN(size, own_size));
    return ISONN_OK;
}

isonn_status isn_write_struct(const void *own, size_t own_size, void *given, const char *name) {
    ISN_REQUIRE_ARGUMENT(given, "`%s` is NULL", name);
    size_t size;
    ISN_TRY(struct_size_of(given, name, &size));
    memset(given, 0, size);
    memcpy(given, own, ISN_MIN(size, own_size));
    memcpy(given, &size, sizeof size);
    return ISONN_OK;
}

isonn_status isn_read_shape(int rank, const int64_t *dims, bool may_be_open, isn_shape *shape) {
    const int lowest = may_be_open ? ISONN_UNKNOWN : 0;
    ISN_REQUIRE_ARGUMENT(rank >= lowest && rank <= ISONN_MAX_RANK, "rank %d is not from 0 to %d",
                         rank, ISONN_MAX_RANK);
    ISN_REQUIRE_ARGUMENT(dims || rank <= 0, "`shape` is NULL");
    *shape = (isn_shape){.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        ISN_REQUIRE_ARGUMENT(dims[axis] >= lowest, "dimension %d is negative", axis);
        shape->dim[axis] = dims[axis];
    }
    return isn_shape_check(shape);
}

static isonn_role role_of(const isn_tensor *tensor) {
    if (tensor->is_input)
        return ISONN_ROLE_INPUT;
    if (tensor->is_output)
        return ISONN_ROLE_OUTPUT;
    return isn_tensor_is_constant(tensor) ? ISONN_ROLE_CONSTANT : ISONN_ROLE_TRANSIENT;
}

isonn_tensor_info isn_describe(const isn_tensor *tensor, const isn_shape *shape) {
    isonn_tensor_info info = {.struct_size = sizeof info,
                              .name = tensor->name,
                              .type = tensor->type,
                              .rank = shape->rank,
                              .scale_count = tensor->quant.count,
                              .scale_axis = tensor->quant.axis,
                              .scales = tensor->quant.scales,
                              .zero_points = tensor->quant.zero_points,
                              .role = role_of(tensor),
                              .number = tensor->id,
                              .data = (void *)tensor->data};
    for (int axis = 0; axis < shape->rank; axis++)
        info.shape[axis] = shape->dim[axis];
    if (is_type(tensor->type) && isn_shape_is_static(shape))
        info.bytes = isn_bytes_of(tensor->type, shape);
    if (tensor->stated) {
        info.stated_rank = tensor->stated->shape.rank;
        info.stated_shape = tensor->stated->shape.dim;
        info.stated_names = tensor->stated->names;
    } else if ((tensor->is_input || tensor->is_output) && tensor->declared_shape &&
               tensor->declared_shape->rank != ISONN_UNKNOWN) {
        static const char *const no_names[ISONN_MAX_RANK];
        info.stated_rank = tensor->declared_shape->rank;
        info.stated_shape = tensor->declared_shape->dim;
        info.stated_names = no_names;
    }
    return info;
}

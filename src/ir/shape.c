#include "ir/shape.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"

#include <inttypes.h>
#include <stdio.h>

isn_shape isn_shape_unknown(int rank) {
    isn_shape shape = {.rank = rank};
    for (int axis = 0; axis < rank; axis++)
        shape.dim[axis] = ISONN_UNKNOWN;
    return shape;
}

bool isn_shape_is_static(const isn_shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dim[axis] < 0)
            return false;
    return shape->rank >= 0;
}

bool isn_shape_equal(const isn_shape *a, const isn_shape *b) {
    if (a->rank != b->rank)
        return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->dim[axis] != b->dim[axis])
            return false;
    return true;
}

bool isn_shape_compatible(const isn_shape *a, const isn_shape *b) {
    if (a->rank != b->rank)
        return a->rank == ISONN_UNKNOWN || b->rank == ISONN_UNKNOWN;
    for (int axis = 0; axis < a->rank; axis++)
        if (!isn_dim_compatible(a->dim[axis], b->dim[axis]))
            return false;
    return true;
}

isonn_status isn_shape_check(const isn_shape *shape) {
    ISN_REQUIRE(shape->rank >= ISONN_UNKNOWN && shape->rank <= ISONN_MAX_RANK, ISONN_ERROR_LIMIT,
                "rank %d is past the limit of %d", shape->rank, ISONN_MAX_RANK);
    int64_t elements = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t dim = shape->dim[axis];
        ISN_REQUIRE_VALID(dim >= ISONN_UNKNOWN, "shape %s has a negative dimension",
                          isn_shape_text(shape).text);
        const bool fits = isn_mul_i64(elements, ISN_MAX(dim, 1), &elements);
        ISN_REQUIRE(fits && elements <= ISN_MAX_ELEMENTS, ISONN_ERROR_LIMIT,
                    "shape %s is past the limit of %d elements", isn_shape_text(shape).text,
                    ISN_MAX_ELEMENTS);
    }
    return ISONN_OK;
}

int64_t isn_shape_product(const isn_shape *shape, int begin, int end) {
    if (shape->rank == ISONN_UNKNOWN)
        return ISONN_UNKNOWN;
    int64_t product = 1;
    for (int axis = begin; axis < end; axis++) {
        if (shape->dim[axis] == ISONN_UNKNOWN)
            return ISONN_UNKNOWN;
        product *= shape->dim[axis];
    }
    return product;
}

void isn_shape_strides(const isn_shape *shape, size_t strides[ISONN_MAX_RANK]) {
    size_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride *= (size_t)shape->dim[axis];
    }
}

isonn_status isn_shape_broadcast(const isn_shape *a, const isn_shape *b, isn_shape *result) {
    isn_shape merged = {.rank = ISN_MAX(a->rank, b->rank)};
    for (int back = 1; back <= merged.rank; back++) {
        const int64_t x = back <= a->rank ? a->dim[a->rank - back] : 1;
        const int64_t y = back <= b->rank ? b->dim[b->rank - back] : 1;
        ISN_REQUIRE_VALID(x == 1 || y == 1 || isn_dim_compatible(x, y),
                          "shapes %s and %s do not broadcast", isn_shape_text(a).text,
                          isn_shape_text(b).text);
        merged.dim[merged.rank - back] = x == 1 ? y : y == 1 ? x : ISN_MAX(x, y);
    }
    *result = merged;
    return ISONN_OK;
}

isonn_status isn_resolve_axis(int64_t axis, int rank, int *resolved) {
    ISN_REQUIRE_VALID(axis >= -rank && axis < rank, "axis %" PRId64 " is outside rank %d", axis,
                      rank);
    *resolved = (int)(axis < 0 ? axis + rank : axis);
    return ISONN_OK;
}

isn_shape_string isn_shape_text(const isn_shape *shape) {
    if (shape->rank == ISONN_UNKNOWN)
        return (isn_shape_string){"[...]"};
    isn_shape_string string = {"["};
    size_t length = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        const char *separator = axis ? ", " : "";
        char *end = string.text + length;
        const size_t room = sizeof string.text - length;
        length += (size_t)(shape->dim[axis] == ISONN_UNKNOWN
                               ? snprintf(end, room, "%s?", separator)
                               : snprintf(end, room, "%s%" PRId64, separator, shape->dim[axis]));
    }
    string.text[length] = ']';
    return string;
}

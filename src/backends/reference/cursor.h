/* Visits the positions of a shape in C order, keeping an offset into a strided array. */
#ifndef ISN_BACKENDS_REFERENCE_CURSOR_H
#define ISN_BACKENDS_REFERENCE_CURSOR_H

#include "ir/shape.h"

typedef struct isn_cursor {
    int rank;
    size_t offset;
    struct {
        size_t size, stride, position;
    } axes[ISONN_MAX_RANK];
} isn_cursor;

static inline void isn_cursor_add_axis(isn_cursor *cursor, int64_t size, size_t stride) {
    cursor->axes[cursor->rank].size = (size_t)size;
    cursor->axes[cursor->rank++].stride = stride;
}

/* Over the elements of `shape` as they are repeated to fill `result`. */
static inline isn_cursor isn_cursor_broadcast(const isn_shape *shape, const isn_shape *result) {
    size_t strides[ISONN_MAX_RANK];
    isn_shape_strides(shape, strides);
    isn_cursor cursor = {0};
    for (int axis = 0; axis < result->rank; axis++) {
        const int own = axis - (result->rank - shape->rank);
        isn_cursor_add_axis(&cursor, result->dim[axis],
                            own < 0 || shape->dim[own] == 1 ? 0 : strides[own]);
    }
    return cursor;
}

/* Over the axes of `shape` whose bits are set in `mask`. */
static inline isn_cursor isn_cursor_along(const isn_shape *shape, uint32_t mask) {
    size_t strides[ISONN_MAX_RANK];
    isn_shape_strides(shape, strides);
    isn_cursor cursor = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (mask >> axis & 1)
            isn_cursor_add_axis(&cursor, shape->dim[axis], strides[axis]);
    return cursor;
}

/* Returns the offset, and moves on. After the last position comes the first. */
static inline size_t isn_cursor_next(isn_cursor *cursor) {
    const size_t offset = cursor->offset;
    for (int axis = cursor->rank - 1; axis >= 0; axis--) {
        cursor->offset += cursor->axes[axis].stride;
        if (++cursor->axes[axis].position < cursor->axes[axis].size)
            break;
        cursor->offset -= cursor->axes[axis].position * cursor->axes[axis].stride;
        cursor->axes[axis].position = 0;
    }
    return offset;
}

#endif

/* Copying elements of any type, and walking the positions of a shape. */
#ifndef ISN_BACKENDS_REFERENCE_COPY_H
#define ISN_BACKENDS_REFERENCE_COPY_H

#include "ir/tensor.h"

#include <string.h>

static inline void isn_copy_elements(isonn_type type, void *to, size_t to_index, const void *from,
                                     size_t from_index, size_t count) {
    const size_t size = isn_type_bits(type) / 8;
    if (size > 0 && count > 0)
        memcpy((char *)to + to_index * size, (const char *)from + from_index * size, count * size);
    for (size_t i = 0; size == 0 && i < count; i++)
        isn_store_integer(type, to, to_index + i, isn_load_integer(type, from, from_index + i));
}

/* Moves on, in C order, over the first `axes` axes. */
static inline void isn_advance_position(int64_t *position, const isn_shape *shape, int axes) {
    for (int axis = axes - 1; axis >= 0 && ++position[axis] == shape->dim[axis]; axis--)
        position[axis] = 0;
}

#endif

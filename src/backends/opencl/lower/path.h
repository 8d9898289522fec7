/* A regular path through up to three tensors at once, from which a kernel's walk is made. */
#ifndef ISN_BACKENDS_OPENCL_LOWER_PATH_H
#define ISN_BACKENDS_OPENCL_LOWER_PATH_H

#include "backends/opencl/lower/lowering.h"

#define ISN_CL_PATH_TENSORS 3

typedef struct isn_cl_path_axis {
    int64_t size, stride[ISN_CL_PATH_TENSORS];
} isn_cl_path_axis;

/* Zeroed, it visits one position. Axis 0 is the innermost. */
typedef struct isn_cl_path {
    int rank;
    isn_cl_path_axis axes[ISN_CL_MAX_RANK];
    int64_t start[ISN_CL_PATH_TENSORS];
} isn_cl_path;

/* Adds an axis outside the others, merging it with the last if the two are one run. */
void isn_cl_path_add(isn_cl_path *path, isn_cl_path_axis axis);

/* The path over `shape` of tensors that broadcast to it. NULL ones stay at position 0. */
isn_cl_path isn_cl_broadcast_path(const isn_shape *shape, const isn_tensor *first,
                                  const isn_tensor *second, const isn_tensor *third);

isn_cl_walk isn_cl_walk_of(const isn_cl_path *path);

/* The largest block that a kernel may move, of those that divide `bytes`. */
static inline size_t isn_cl_widest_block(size_t bytes) {
    bytes |= ISN_CL_VECTOR_BYTES;
    return bytes & -bytes;
}

/* A dense copy of x, whose shape is `shape`, in which axis i is x's axis order[i]. If that changes
 * nothing, x itself. */
isn_cl_value *isn_cl_permute(isn_cl_lowering *lowering, isn_cl_value *x, const isn_shape *shape,
                             const int *order, size_t element_bytes);

/* A dense copy of what the path visits in x, its first tensor. If that changes nothing, x itself.
 */
isn_cl_value *isn_cl_gather(isn_cl_lowering *lowering, isn_cl_value *x, isn_cl_path path,
                            size_t element_bytes);

/* The parameters of a kernel whose inputs broadcast, at the widest width that they allow. */
isn_cl_elementwise isn_cl_elementwise_of(const isn_shape *shape, const isn_tensor *first,
                                         const isn_tensor *second, const isn_tensor *third);

#endif

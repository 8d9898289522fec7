/* Building walks, and the steps that copy along them. */
#ifndef ISN_BACKENDS_CPU_STRIDED_H
#define ISN_BACKENDS_CPU_STRIDED_H

#include "backends/cpu/lowering.h"
#include "kernels/walk.h"

/* A walk over one position. */
#define ISN_EMPTY_WALK ((isn_walk){.rank = 1, .axis = {{.size = 1}}})

/* Adds an axis inside the others, merging it with the last if the two run on in every array. */
void isn_walk_add_axis(isn_walk *walk, size_t size, ptrdiff_t first, ptrdiff_t second,
                       ptrdiff_t third);

/* The steps in bytes along each axis of `shape` through a tensor that broadcasts to it. */
void isn_broadcast_strides(const isn_tensor *tensor, const isn_shape *shape,
                           ptrdiff_t strides[ISONN_MAX_RANK]);

/* Copies an element of `element_bytes` at each position, from the walk's first array to its second.
 */
isonn_status isn_cpu_copy(isn_lowering *lowering, isn_slot source, isn_slot target,
                          const isn_walk *walk, size_t element_bytes);

/* Fills with copies of one element all of `bytes` bytes but those that a copy along the walk, from
 * offset `first` on, would write. */
isonn_status isn_cpu_fill_around(isn_lowering *lowering, isn_slot target, size_t bytes,
                                 size_t first, const isn_walk *walk, const void *element,
                                 size_t element_bytes);

#endif

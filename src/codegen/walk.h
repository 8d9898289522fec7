/* Layers that visit strided buffers together, by kernels/micro/walk.h. */
#ifndef ISN_CODEGEN_WALK_H
#define ISN_CODEGEN_WALK_H

#include "codegen/unit.h"

#define ISN_MICRO_WALK_AXES (2 * ISONN_MAX_RANK)

/* Buffer 0 is the output. Steps are in bytes. */
typedef struct isn_micro_walk {
    int rank;
    int64_t size[ISN_MICRO_WALK_AXES], steps[ISN_ROW_OPERANDS][ISN_MICRO_WALK_AXES];
    isn_place places[ISN_ROW_OPERANDS];
} isn_micro_walk;

/* A walk over a shape, with no buffers yet. */
isn_micro_walk isn_walk_over(const isn_shape *shape);
/* Gives a buffer the steps of an array of that shape, broadcast against the walk's last axes. */
void isn_walk_set_buffer(isn_micro_walk *walk, size_t buffer, isn_place place,
                         const isn_shape *shape, size_t element_bytes);
/* The node's output, then its first `count` inputs. Call it once the layer has begun. */
isn_micro_walk isn_walk_of_node(isn_unit *unit, size_t count);

/* Adds the step and, unless `line` is NULL, sets `walk`. `cost` is that of one position. */
void isn_add_walk(isn_unit *unit, isn_micro_walk walk, const char *line, uint64_t cost);

/* A layer that copies elements from buffer 1 to buffer 0. */
void isn_add_copy(isn_unit *unit, isn_micro_walk walk, size_t element_bytes);
void isn_add_plain_copy(isn_unit *unit, isn_place to, isn_place from, size_t bytes);
/* A layer that fills `count` elements with copies of one. */
void isn_add_fill(isn_unit *unit, isn_place to, isonn_type type, size_t count, int64_t stored);
/* Copies a tensor to `to`, with axis i of the copy being its axis order[i]. */
void isn_add_transpose(isn_unit *unit, const isn_tensor *tensor, const int *order, isn_place to);

#endif

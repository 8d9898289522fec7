/* Shapes, in which the rank or any dimension may be ISONN_UNKNOWN. */
#ifndef ISN_IR_SHAPE_H
#define ISN_IR_SHAPE_H

#include "isonn/types.h"

#include <stdbool.h>

typedef struct isn_shape {
    int rank;
    int64_t dim[ISONN_MAX_RANK];
} isn_shape;

/* A shape literal of rank 1 or more. */
#define ISN_SHAPE(...)                                                                             \
    ((isn_shape){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})

/* A shape whose dimensions are all unknown. `rank` may be unknown too. */
isn_shape isn_shape_unknown(int rank);
bool isn_shape_is_static(const isn_shape *shape);
bool isn_shape_equal(const isn_shape *a, const isn_shape *b);
/* Whether the two could be equal once their unknowns are known. */
bool isn_shape_compatible(const isn_shape *a, const isn_shape *b);

static inline bool isn_dim_compatible(int64_t a, int64_t b) {
    return a == b || a == ISONN_UNKNOWN || b == ISONN_UNKNOWN;
}

/* Refuses a shape past the limits. Its nonzero dimensions then multiply without overflow. */
isonn_status isn_shape_check(const isn_shape *shape);
/* The product of the dimensions [begin, end) of a checked shape, or ISONN_UNKNOWN. */
int64_t isn_shape_product(const isn_shape *shape, int begin, int end);
/* The steps, in elements, between neighbours along each axis of a static shape. */
void isn_shape_strides(const isn_shape *shape, size_t strides[ISONN_MAX_RANK]);

/* numpy's rule. Both ranks are known. `result` may be one of the arguments. */
isonn_status isn_shape_broadcast(const isn_shape *a, const isn_shape *b, isn_shape *result);
/* Counts a negative axis, which the verifier has checked, from the end. */
static inline int isn_shape_axis(const isn_shape *shape, int axis) {
    return axis < 0 ? axis + shape->rank : axis;
}
/* Counts a negative axis from the end, and refuses one outside [-rank, rank). */
isonn_status isn_resolve_axis(int64_t axis, int rank, int *resolved);

/* For messages: isn_shape_text(&shape).text is "[1, ?, 3]". */
typedef struct isn_shape_string {
    char text[ISONN_MAX_RANK * 22 + 3];
} isn_shape_string;
isn_shape_string isn_shape_text(const isn_shape *shape);

#endif

/* A value in a graph: written once, by its producer, or a constant or an input of the graph. */
#ifndef ISN_IR_TENSOR_H
#define ISN_IR_TENSOR_H

#include "ir/shape.h"
#include "ir/type.h"

typedef struct isn_node isn_node;

/* A stored integer q means scales[i] * (q - zero_points[i]), where i is its position along `axis`,
 * or 0 if `count` is 1. The arrays are never changed, so tensors share them. */
typedef struct isn_quant {
    size_t count; /* 0: the tensor is not quantized */
    int axis;
    const float *scales;
    const int32_t *zero_points;
} isn_quant;

/* One input of one node, linked with the other uses of the same tensor. */
typedef struct isn_use {
    isn_node *node;
    struct isn_use *previous, *next;
} isn_use;

/* What a file says of a port's shape. It is only passed on to the user. */
typedef struct isn_stated_shape {
    isn_shape shape;
    const char *names[ISONN_MAX_RANK];
} isn_stated_shape;

typedef struct isn_tensor {
    const char *name; /* never NULL */
    size_t id;        /* its place in graph->tensors, for side tables; a clone keeps it */
    isonn_type type;
    isn_quant quant;
    isn_shape shape;
    /* For a graph input, the shape to assume until the user sets one. For the output of an operator
     * that cannot infer shapes, the shape that the file declares. May be NULL. */
    const isn_shape *declared_shape;
    /* The value if it is known, in C order and aligned to its type: a constant has no producer,
     * and shape inference also works out the small results of some nodes.
     * Filters, weights and gathered tables stay in their file even if it misaligns them, so read
     * those with memcpy() or isn_load_real(). */
    const void *data;
    const isn_stated_shape *stated; /* may be NULL */
    isn_node *producer;
    isn_use *uses;
    bool is_input, is_output; /* of its graph */
} isn_tensor;

#define ISN_FOR_EACH_USE(use, tensor)                                                              \
    for (isn_use * (use) = (tensor)->uses; (use); (use) = (use)->next)

/* These need a static shape. */
static inline size_t isn_tensor_elements(const isn_tensor *tensor) {
    return (size_t)isn_shape_product(&tensor->shape, 0, tensor->shape.rank);
}

static inline size_t isn_tensor_bytes(const isn_tensor *tensor) {
    return (size_t)(((uint64_t)isn_tensor_elements(tensor) * isn_type_bits(tensor->type) + 7) / 8);
}

/* A negative axis counts from the end. */
static inline int64_t isn_tensor_dim(const isn_tensor *tensor, int axis) {
    return tensor->shape.dim[isn_shape_axis(&tensor->shape, axis)];
}

static inline bool isn_tensor_is_aligned(const isn_tensor *tensor) {
    return (uintptr_t)tensor->data % isn_type_size(tensor->type) == 0;
}

static inline bool isn_tensor_is_quantized(const isn_tensor *tensor) {
    return tensor->quant.count > 0;
}

/* A tensor that is not quantized has scale 1 and zero point 0. */
static inline float isn_tensor_scale(const isn_tensor *tensor, size_t channel) {
    const isn_quant *quant = &tensor->quant;
    return quant->count ? quant->scales[quant->count > 1 ? channel : 0] : 1.0F;
}

static inline int32_t isn_tensor_zero_point(const isn_tensor *tensor, size_t channel) {
    const isn_quant *quant = &tensor->quant;
    return quant->count ? quant->zero_points[quant->count > 1 ? channel : 0] : 0;
}

/* Whether equal bits mean equal values in the two: the same type and quantization. */
bool isn_tensor_same_encoding(const isn_tensor *a, const isn_tensor *b);

/* The node that alone reads the tensor, once; NULL if there is none or the graph outputs it. */
isn_node *isn_tensor_sole_user(const isn_tensor *tensor);

/* Reads a known integer tensor of at most `capacity` elements. `role` names it in messages. */
isonn_status isn_tensor_integers(const isn_tensor *tensor, const char *role, int64_t *values,
                                 size_t capacity, size_t *count);

/* Checks the type, the limits on shape and bytes, and the quantization. */
isonn_status isn_tensor_check(const isn_tensor *tensor);

#endif

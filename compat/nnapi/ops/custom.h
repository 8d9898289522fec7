/* The operations that isonn has no operator for run as custom ones, in float32 and int32. */
#ifndef ISONN_COMPAT_NNAPI_OPS_CUSTOM_H
#define ISONN_COMPAT_NNAPI_OPS_CUSTOM_H

#include "op.h"

extern const isonn_custom_op isnn_find_keys, isnn_roi_align, isnn_roi_pool, isnn_keypoints,
    isnn_transform_boxes, isnn_limit_boxes, isnn_propose_boxes, isnn_detect_boxes;

/* Widens the inputs, and makes an output for each letter of `types`: 'f' for float32, 'i' for
 * int32. The operator's `infer` shapes them now, so it must pass unknown dimensions on. */
void isnn_emit_custom(isnn_op *op, const isonn_custom_op *custom, const void *options,
                      size_t options_size, const isonn_tensor *inputs, size_t input_count,
                      const char *types, isonn_tensor *outputs);

/* ---- For callbacks ---- */

#define ISNN_ANY ((const int64_t[]){ISONN_UNKNOWN, ISONN_UNKNOWN, ISONN_UNKNOWN, ISONN_UNKNOWN})
#define ISNN_IS(tensor, ...)                                                                       \
    isnn_has_shape(tensor, sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t),               \
                   (const int64_t[]){__VA_ARGS__})

#define ISNN_FAIL_UNLESS(call, condition, status, message)                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            (call)->error = message;                                                               \
            return status;                                                                         \
        }                                                                                          \
    } while (0)
#define ISNN_EXPECT(call, condition)                                                               \
    ISNN_FAIL_UNLESS(call, condition, ISONN_ERROR_MODEL, "the inputs' shapes do not fit together")

/* Whether the tensor can have that shape, in which any dimension may be unknown. */
bool isnn_has_shape(const isonn_tensor_info *tensor, size_t rank, const int64_t *dims);
void isnn_set_shape(isonn_tensor_info *tensor, const int64_t *dims, size_t rank);
/* The product, which is unknown if either is. */
int64_t isnn_times(int64_t a, int64_t b);

#endif

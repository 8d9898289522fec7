/* Checks on the tensors that callers describe. */
#ifndef ISN_VISION_TENSOR_H
#define ISN_VISION_TENSOR_H

#include "ir/tensor.h"
#include "isonn/vision.h"

/* Gives `info` as a tensor with a static shape, a real type of whole bytes and sound quantization.
 */
isonn_status isn_vision_tensor(const isonn_tensor_info *info, isn_tensor *tensor);

typedef struct isn_picture_axes {
    int height, width;
    int channel; /* -1: there is no such axis, and so one channel */
} isn_picture_axes;

/* Reads a shape of rank 2 to 4 as one picture. Its sides and its batch may be unknown. */
isonn_status isn_find_picture_axes(const isn_shape *shape, isonn_layout layout,
                                   isn_picture_axes *axes);

#endif

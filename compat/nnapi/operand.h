/* The types of operands. */
#ifndef ISONN_COMPAT_NNAPI_OPERAND_H
#define ISONN_COMPAT_NNAPI_OPERAND_H

#include "result.h"

#include <isonn/isonn.h>

typedef struct isnn_type {
    int32_t code;
    isonn_shape shape; /* what the interface leaves open with 0 is ISONN_UNKNOWN */
    float scale;
    int32_t zero_point;
    float *channel_scales; /* owned by the model */
    int channel_axis;
} isnn_type;

int isnn_read_type(const ANeuralNetworksOperandType *given, isnn_type *type);
/* A rank of 0 is read as open. */
int isnn_read_shape(uint32_t rank, const uint32_t *dimensions, isonn_shape *shape);

isonn_type isnn_element_type(int32_t code);
/* Whether they agree in all but their shapes. */
bool isnn_same_encoding(const isnn_type *a, const isnn_type *b);
/* 0 while the shape is open. */
size_t isnn_bytes(int32_t code, const isonn_shape *shape);

bool isnn_shape_is_known(const isonn_shape *shape);
isonn_shape isnn_shape_of_info(const isonn_tensor_info *info);
/* Fills what is open in `shape` from `other`. If they disagree, returns false and changes nothing.
 */
bool isnn_merge_shape(isonn_shape *shape, const isonn_shape *other);

#endif

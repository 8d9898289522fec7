/* NNoM's tensors, as a Lambda layer or a callback handles them. */
#ifndef ISN_NNOM_TENSOR_H
#define ISN_NNOM_TENSOR_H

#include "nnom.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Has room for the dimensions and Q formats, but not for the data. */
nnom_tensor_t *new_tensor(nnom_qtype_t type, uint32_t rank, uint32_t channels);
void delete_tensor(nnom_tensor_t *tensor);

/* These three return the tensor that they changed, or NULL. */
nnom_tensor_t *tensor_set_attr_v(nnom_tensor_t *tensor, nnom_qformat_param_t dec_bit,
                                 nnom_qformat_param_t offset, const nnom_shape_data_t *dim,
                                 uint32_t rank, uint8_t bitwidth);
nnom_tensor_t *tensor_set_attr(nnom_tensor_t *tensor, const nnom_qformat_param_t *dec_bits,
                               const nnom_qformat_param_t *offsets, const nnom_shape_data_t *dim,
                               uint32_t rank, uint8_t bitwidth);
/* The two must agree in rank and in the kind of Q format. */
nnom_tensor_t *tensor_cpy_attr(nnom_tensor_t *to, const nnom_tensor_t *from);

size_t tensor_size(const nnom_tensor_t *tensor);
size_t tensor_size_byte(const nnom_tensor_t *tensor);
size_t tensor_get_num_channel(const nnom_tensor_t *tensor);

void tensor_hwc2chw_q7(nnom_tensor_t *to, const nnom_tensor_t *from);
void tensor_chw2hwc_q7(nnom_tensor_t *to, const nnom_tensor_t *from);
void hwc2chw_q7(nnom_3d_shape_t size, const q7_t *from, q7_t *to);
void chw2hwc_q7(nnom_3d_shape_t size, const q7_t *from, q7_t *to);

#ifdef __cplusplus
}
#endif

#endif

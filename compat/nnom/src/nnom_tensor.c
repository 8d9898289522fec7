#include "nnom_internal.h"

nnom_3d_shape_t shape(size_t h, size_t w, size_t c) {
    if ((h | w | c) > UINT16_MAX)
        isn_nnom_fail(NN_LENGTH_ERROR, "a size is past the limit of 65535");
    return (nnom_3d_shape_t){(uint16_t)h, (uint16_t)w, (uint16_t)c};
}

nnom_3d_shape_t kernel(size_t h, size_t w) {
    return shape(h, w, 1);
}

nnom_3d_shape_t stride(size_t h, size_t w) {
    return shape(h, w, 1);
}

nnom_3d_shape_t dilation(size_t h, size_t w) {
    return shape(h, w, 1);
}

nnom_border_t border(size_t top, size_t bottom, size_t left, size_t right) {
    const nnom_3d_shape_t before = shape(top, left, 1), after = shape(bottom, right, 1);
    return (nnom_border_t){before.h, after.h, before.w, after.w};
}

size_t shape_size(const nnom_3d_shape_t *size) {
    return size ? (size_t)size->h * size->w * size->c : 0;
}

nnom_tensor_t *new_tensor(nnom_qtype_t type, uint32_t rank, uint32_t channels) {
    if ((unsigned)type > NNOM_QTYPE_PER_AXIS || rank > UINT8_MAX || channels > UINT16_MAX)
        return NULL;
    const size_t formats = type == NNOM_QTYPE_PER_AXIS && channels > 1 ? channels : 1;
    nnom_tensor_t *tensor = nnom_mem(sizeof *tensor + 2 * formats * sizeof *tensor->q_dec +
                                     MAX(rank, 2) * sizeof *tensor->dim);
    if (!tensor)
        return NULL;
    tensor->q_dec = (nnom_qformat_param_t *)(tensor + 1);
    tensor->q_offset = tensor->q_dec + formats;
    tensor->dim = (nnom_shape_data_t *)(tensor->q_offset + formats);
    tensor->qtype = type;
    tensor->num_dim = (uint8_t)rank;
    tensor->bitwidth = 8;
    return tensor;
}

void delete_tensor(nnom_tensor_t *tensor) {
    if (tensor)
        nnom_free(tensor);
}

nnom_tensor_t *tensor_set_attr_v(nnom_tensor_t *tensor, nnom_qformat_param_t dec_bit,
                                 nnom_qformat_param_t offset, const nnom_shape_data_t *dim,
                                 uint32_t rank, uint8_t bitwidth) {
    if (!tensor)
        return NULL;
    for (uint32_t i = 0; i < rank; i++)
        tensor->dim[i] = dim[i];
    tensor->num_dim = (uint8_t)rank;
    tensor->bitwidth = bitwidth;
    tensor->q_dec[0] = dec_bit;
    tensor->q_offset[0] = offset;
    return tensor;
}

nnom_tensor_t *tensor_set_attr(nnom_tensor_t *tensor, const nnom_qformat_param_t *dec_bits,
                               const nnom_qformat_param_t *offsets, const nnom_shape_data_t *dim,
                               uint32_t rank, uint8_t bitwidth) {
    if (!tensor_set_attr_v(tensor, dec_bits[0], offsets[0], dim, rank, bitwidth))
        return NULL;
    const size_t count = tensor->qtype == NNOM_QTYPE_PER_AXIS ? tensor_get_num_channel(tensor) : 1;
    for (size_t i = 1; i < count; i++) {
        tensor->q_dec[i] = dec_bits[i];
        tensor->q_offset[i] = offsets[i];
    }
    return tensor;
}

nnom_tensor_t *tensor_cpy_attr(nnom_tensor_t *to, const nnom_tensor_t *from) {
    if (!to || !from || to->qtype != from->qtype || to->num_dim != from->num_dim)
        return NULL;
    return tensor_set_attr(to, from->q_dec, from->q_offset, from->dim, from->num_dim,
                           from->bitwidth);
}

size_t tensor_size(const nnom_tensor_t *tensor) {
    size_t size = tensor && tensor->dim && tensor->num_dim;
    for (int i = 0; size && i < tensor->num_dim; i++)
        size *= tensor->dim[i];
    return size;
}

size_t tensor_size_byte(const nnom_tensor_t *tensor) {
    return tensor ? tensor_size(tensor) * ((tensor->bitwidth + 7U) / 8) : 0;
}

size_t tensor_get_num_channel(const nnom_tensor_t *tensor) {
    return tensor && tensor->dim && tensor->num_dim ? tensor->dim[tensor->num_dim - 1] : 0;
}

isn_nnom_view isn_nnom_view_of(const nnom_tensor_t *tensor) {
    const int rank = tensor->num_dim;
    const int32_t h = rank > 2 ? tensor->dim[rank - 3] : 1;
    const int32_t w = rank > 1 ? tensor->dim[rank - 2] : 1, c = tensor->dim[rank - 1];
    if (ISN_NNOM_CHW && rank == 3)
        return (isn_nnom_view){h, w, c, 1, h * w, true, tensor->p_data};
    return (isn_nnom_view){h, w, c, c, 1, false, tensor->p_data};
}

static void transpose(size_t rows, size_t columns, const int8_t *from, int8_t *to) {
    for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < rows; row++)
            *to++ = from[row * columns + column];
}

void hwc2chw_q7(nnom_3d_shape_t size, const q7_t *from, q7_t *to) {
    transpose((size_t)size.h * size.w, size.c, from, to);
}

void chw2hwc_q7(nnom_3d_shape_t size, const q7_t *from, q7_t *to) {
    transpose(size.c, (size_t)size.h * size.w, from, to);
}

void tensor_hwc2chw_q7(nnom_tensor_t *to, const nnom_tensor_t *from) {
    const isn_nnom_view x = isn_nnom_view_of(from);
    transpose((size_t)x.h * x.w, (size_t)x.c, x.data, to->p_data);
}

void tensor_chw2hwc_q7(nnom_tensor_t *to, const nnom_tensor_t *from) {
    const isn_nnom_view x = isn_nnom_view_of(from);
    transpose((size_t)x.c, (size_t)x.h * x.w, x.data, to->p_data);
}

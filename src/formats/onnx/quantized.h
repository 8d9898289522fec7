/* ONNX passes scales and zero points as tensors. Constant ones become part of the tensor that they
 * describe, which takes it to the integer operators. Others are applied by arithmetic. */
#ifndef ISN_FORMATS_ONNX_QUANTIZED_H
#define ISN_FORMATS_ONNX_QUANTIZED_H

#include "formats/onnx/call.h"

typedef struct isn_onnx_encoding {
    isn_tensor *scale, *zero; /* NULL: 1, and 0 */
    int32_t axis;             /* along which lists of them lie */
    int32_t block_size;       /* 0: each position along the axis has its own */
} isn_onnx_encoding;

/* The per-tensor encoding in inputs `index` and `index` + 1. */
static inline isn_onnx_encoding isn_onnx_encoding_at(const isn_onnx_call *call, size_t index) {
    return (isn_onnx_encoding){call->inputs[index], call->inputs[index + 1], .axis = -1};
}

/* Whether a tensor can carry it. */
bool isn_onnx_is_fixed(const isn_onnx_encoding *encoding);
bool isn_onnx_is_per_tensor(const isn_onnx_encoding *encoding);
/* For a fixed encoding: x carrying it, and a new tensor of the given rank that will. */
isn_tensor *isn_onnx_encoded(isn_onnx_call *call, isn_tensor *x, const isn_onnx_encoding *encoding);
isn_tensor *isn_onnx_encoded_output(isn_onnx_call *call, isonn_type type, int rank,
                                    const isn_onnx_encoding *encoding);

/* For any encoding. `type` is the result's. */
isn_tensor *isn_onnx_dequantize(isn_onnx_call *call, isn_tensor *x,
                                const isn_onnx_encoding *encoding, isonn_type type);
isn_tensor *isn_onnx_quantize(isn_onnx_call *call, isn_tensor *x, const isn_onnx_encoding *encoding,
                              isonn_type type);
/* Rounds a number of steps, adds the zero point, which may be NULL, and saturates. */
isn_tensor *isn_onnx_encode_steps(isn_graph *graph, isn_tensor *steps, isn_tensor *zero,
                                  isonn_type type);
/* DynamicQuantizeLinear: x as uint8, and the encoding that its range gives. */
isn_tensor *isn_onnx_quantize_by_range(isn_graph *graph, isn_tensor *x,
                                       isn_onnx_encoding *encoding);

#endif

/* The operators that the importer knows, in groups. Each group's rows end with a zeroed one. */
#ifndef ISN_FORMATS_ONNX_OPERATORS_H
#define ISN_FORMATS_ONNX_OPERATORS_H

#include "formats/onnx/call.h"

extern const isn_onnx_operator isn_onnx_activation_operators[];
extern const isn_onnx_operator isn_onnx_attention_operators[];
extern const isn_onnx_operator isn_onnx_constant_operators[];
extern const isn_onnx_operator isn_onnx_control_operators[];
extern const isn_onnx_operator isn_onnx_conv_operators[];
extern const isn_onnx_operator isn_onnx_einsum_operators[];
extern const isn_onnx_operator isn_onnx_elementwise_operators[];
extern const isn_onnx_operator isn_onnx_image_operators[];
extern const isn_onnx_operator isn_onnx_index_operators[];
extern const isn_onnx_operator isn_onnx_integer_operators[];
extern const isn_onnx_operator isn_onnx_loss_operators[];
extern const isn_onnx_operator isn_onnx_matmul_operators[];
extern const isn_onnx_operator isn_onnx_microsoft_operators[];
extern const isn_onnx_operator isn_onnx_normalize_operators[];
extern const isn_onnx_operator isn_onnx_pool_operators[];
extern const isn_onnx_operator isn_onnx_qlinear_operators[];
extern const isn_onnx_operator isn_onnx_quantize_operators[];
extern const isn_onnx_operator isn_onnx_random_operators[];
extern const isn_onnx_operator isn_onnx_recurrent_operators[];
extern const isn_onnx_operator isn_onnx_reduce_operators[];
extern const isn_onnx_operator isn_onnx_sequence_operators[];
extern const isn_onnx_operator isn_onnx_shape_operators[];
extern const isn_onnx_operator isn_onnx_signal_operators[];

/* Operators that fused ones begin with. */
isonn_status isn_onnx_import_conv(isn_onnx_call *call);
isonn_status isn_onnx_import_gemm(isn_onnx_call *call);

/* Fills importer->operators. */
isonn_status isn_onnx_add_operators(isn_onnx_importer *importer);

#endif

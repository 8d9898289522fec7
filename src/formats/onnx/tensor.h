/* ONNX's element types and stored tensors. */
#ifndef ISN_FORMATS_ONNX_TENSOR_H
#define ISN_FORMATS_ONNX_TENSOR_H

#include "formats/onnx/importer.h"

/* Refuses by name a TensorProto.DataType that the IR lacks. */
isonn_status isn_onnx_element_type(int64_t data_type, isonn_type *type);

/* Each adds a TensorProto's or a SparseTensorProto's value to the graph. *name is set even after
 * a failure, if it could be read. Raw data stays in the file. */
isonn_status isn_onnx_read_tensor(isn_onnx_importer *importer, isn_graph *graph, isn_bytes message,
                                  isn_bytes *name, isn_tensor **tensor);
isonn_status isn_onnx_read_sparse_tensor(isn_onnx_importer *importer, isn_graph *graph,
                                         isn_bytes message, isn_bytes *name, isn_tensor **tensor);

/* The format puts data at any offset. Once a graph is complete, this copies each misaligned
 * constant that is read as anything but weights. */
isonn_status isn_onnx_align_constants(isn_graph *graph);

/* Where a tensor's external_data entries say that it is. */
typedef struct isn_onnx_external {
    isn_bytes location, offset, length; /* as text */
} isn_onnx_external;

/* Maps the file, which must lie in the model's folder. Without a length, takes `expected_size`. */
isonn_status isn_onnx_external_data(isn_onnx_importer *importer, const isn_onnx_external *external,
                                    size_t expected_size, isn_bytes *data);

#endif

#include "formats/tflite/weights.h"

isn_input_quantization isn_tflite_dynamic_range(isn_graph *graph, const isn_tensor *x,
                                                isn_tensor **weights, bool is_asymmetric) {
    const isn_tensor *stored = *weights;
    if (x->type != ISONN_FLOAT32 || !isn_tensor_is_quantized(stored))
        return ISN_INPUT_STAYS_FLOAT;
    if (stored->type == ISONN_UINT8 && stored->data) {
        *weights = isn_graph_add_tensor(graph, ISONN_INT8);
        (*weights)->name = stored->name;
        (*weights)->shape = stored->shape;
        isn_tensor_set_quant(graph, *weights, stored->quant.scales, NULL, stored->quant.count,
                             stored->quant.axis);
        isn_tensor_borrow_data(graph, *weights, stored->data, isn_tensor_bytes(stored));
    }
    return is_asymmetric ? ISN_INPUT_ASYMMETRIC : ISN_INPUT_SYMMETRIC;
}

isn_tensor *isn_tflite_bias(isn_tflite_op *op, const isn_tensor *x, const isn_tensor *weights,
                            isn_tensor *bias, int type_slot) {
    if (bias || x->type != ISONN_INT16 || weights->shape.rank < 1 ||
        isn_flat_int8(op->options, type_slot, 0) != ISN_TFL_TYPE_INT32)
        return bias;
    void *zeros;
    return isn_emit_blank_constant(op->graph, ISONN_INT32, ISN_SHAPE(weights->shape.dim[0]),
                                   &zeros);
}

#include "formats/tflite/stored.h"

#include "ir/ops/convert.h"

static bool loses_scale(const isn_tensor *tensor, size_t least_bits) {
    return tensor && isn_tensor_is_quantized(tensor) && isn_type_bits(tensor->type) >= least_bits;
}

static isonn_status emit_without_scales(isn_tflite_op *op, const void *attrs, size_t least_bits) {
    for (size_t i = 0; i < op->input_count; i++)
        if (loses_scale(op->inputs[i], least_bits))
            op->inputs[i] = isn_emit_cast(op->graph, op->inputs[i], op->inputs[i]->type);
    isn_tensor *output = op->outputs[0];
    if (!loses_scale(output, least_bits))
        return isn_tflite_emit(op, attrs);
    op->outputs[0] = isn_graph_add_tensor(op->graph, output->type);
    isn_tflite_emit(op, attrs);
    op->outputs[0] = isn_emit(op->graph, ISN_OP_CAST, NULL, op->outputs, 1, output);
    return op->graph->status;
}

isonn_status isn_tflite_emit_numbers(isn_tflite_op *op, const void *attrs) {
    return emit_without_scales(op, attrs, 32);
}

isonn_status isn_tflite_import_stored(isn_tflite_op *op) {
    return emit_without_scales(op, NULL, 0);
}

isonn_status isn_tflite_import_numbers(isn_tflite_op *op) {
    return isn_tflite_emit_numbers(op, NULL);
}

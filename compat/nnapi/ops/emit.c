/* Adding isonn's operators and tensors. */
#include "op.h"

#include <stdlib.h>

void isnn_emit_several(isnn_op *op, const char *name, const isonn_attribute *attributes,
                       const isonn_tensor *inputs, size_t input_count, const isonn_tensor *outputs,
                       size_t output_count) {
    size_t count = 0;
    while (attributes && attributes[count].name)
        count++;
    isnn_add_op(op->lowering, (isonn_op_spec){.op = name,
                                              .inputs = inputs,
                                              .input_count = input_count,
                                              .outputs = outputs,
                                              .output_count = output_count,
                                              .attributes = attributes,
                                              .attribute_count = count});
}

isonn_tensor isnn_emit(isnn_op *op, const char *name, const isonn_attribute *attributes,
                       const isonn_tensor *inputs, size_t count, isonn_tensor output) {
    if (output == ISNN_NEW)
        output = isnn_new(op, ISONN_TYPE_NONE, 0);
    isnn_emit_several(op, name, attributes, inputs, count, &output, 1);
    return output;
}

isonn_tensor isnn_new(isnn_op *op, isonn_type type, float scale) {
    return isnn_add_tensor(op->lowering, (isonn_tensor_spec){.type = type, .scale = scale}, NULL);
}

isonn_tensor isnn_like(isnn_op *op, isonn_tensor x) {
    const isonn_tensor_info info = isnn_tensor_info(op->lowering, x);
    isonn_tensor_spec spec = {.type = info.type};
    if (info.scale_count == 1) {
        spec.scale = info.scales[0];
        spec.zero_point = info.zero_points[0];
    }
    return isnn_add_tensor(op->lowering, spec, NULL);
}

isonn_tensor isnn_constant_list(isnn_op *op, const int64_t *values, size_t count) {
    const isonn_tensor_spec spec = {.role = ISONN_ROLE_CONSTANT,
                                    .type = ISONN_INT64,
                                    .data = values,
                                    .size = count * sizeof *values};
    return isnn_add_tensor(op->lowering, spec, &(isonn_shape){1, {(int64_t)count}});
}

isonn_tensor isnn_constant_int(isnn_op *op, int32_t value) {
    const isonn_tensor_spec spec = {
        .role = ISONN_ROLE_CONSTANT, .type = ISONN_INT32, .data = &value, .size = sizeof value};
    return isnn_add_tensor(op->lowering, spec, NULL);
}

isonn_tensor isnn_reshape(isnn_op *op, isonn_tensor x, const int64_t *dims, size_t rank,
                          isonn_tensor y) {
    return isnn_emit(op, "RESHAPE", NULL, ISNN_OF(x, isnn_constant_list(op, dims, rank)), y);
}

isonn_tensor isnn_transpose(isnn_op *op, isonn_tensor x, const int32_t *axes, size_t rank,
                            isonn_tensor y) {
    isonn_attribute permutation = {"permutation", rank};
    for (size_t i = 0; i < rank; i++)
        permutation.values[i] = axes[i];
    return isnn_emit(op, "TRANSPOSE", ISNN_WITH(permutation), ISNN_OF(x), y);
}

void isnn_give(isnn_op *op, isonn_tensor x, isonn_tensor y) {
    if (isnn_rank(op, x) == 0)
        isnn_reshape(op, x, ISNN_ARRAY(int64_t, 1), y);
    else
        isnn_emit(op, "IDENTITY", NULL, ISNN_OF(x), y);
}

isonn_tensor isnn_widen(isnn_op *op, isonn_tensor x) {
    const isonn_tensor_info info = isnn_tensor_info(op->lowering, x);
    if (!info.scale_count && info.type != ISONN_FLOAT16)
        return x;
    return isnn_emit(op, info.scale_count ? "DEQUANTIZE" : "CAST", NULL, ISNN_OF(x),
                     isnn_new(op, ISONN_FLOAT32, 0));
}

isonn_tensor isnn_narrow(isnn_op *op, isonn_tensor x, isonn_tensor y) {
    const isonn_tensor_info info = isnn_tensor_info(op->lowering, y);
    return isnn_emit(op,
                     info.scale_count             ? "QUANTIZE"
                     : info.type == ISONN_FLOAT16 ? "CAST"
                                                  : "IDENTITY",
                     NULL, ISNN_OF(x), y);
}

isonn_tensor isnn_picture_in(isnn_op *op, size_t index, bool is_nchw) {
    const isonn_tensor x = isnn_in(op, index);
    isnn_require(op, isnn_rank(op, x) == 4, "a picture must have rank 4");
    return is_nchw ? isnn_transpose(op, x, ISNN_ARRAY(int32_t, 0, 2, 3, 1), ISNN_NEW) : x;
}

void isnn_picture_out(isnn_op *op, const char *name, const isonn_attribute *attributes,
                      const isonn_tensor *inputs, size_t count, bool is_nchw) {
    const isonn_tensor y = isnn_out(op, 0);
    const isonn_tensor nhwc =
        isnn_emit(op, name, attributes, inputs, count, is_nchw ? isnn_like(op, y) : y);
    if (is_nchw)
        isnn_transpose(op, nhwc, ISNN_ARRAY(int32_t, 0, 3, 1, 2), y);
}

isonn_tensor *isnn_tensor_array(isnn_op *op, size_t count) {
    isonn_tensor *tensors = op->lowering->result ? NULL : calloc(count + 1, sizeof *tensors);
    if (!tensors && !op->lowering->result)
        op->lowering->result = ANEURALNETWORKS_OUT_OF_MEMORY;
    return tensors;
}

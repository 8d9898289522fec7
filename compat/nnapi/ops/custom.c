#include "custom.h"

#include <string.h>

enum {
    MOST_INPUTS = 4,
    MOST_OUTPUTS = 5
};

const isonn_custom_op *const isnn_custom_ops[ISNN_CUSTOM_OP_COUNT] = {
    &isnn_find_keys,       &isnn_roi_align,   &isnn_roi_pool,      &isnn_keypoints,
    &isnn_transform_boxes, &isnn_limit_boxes, &isnn_propose_boxes, &isnn_detect_boxes};

void isnn_emit_custom(isnn_op *op, const isonn_custom_op *custom, const void *options,
                      size_t options_size, const isonn_tensor *inputs, size_t input_count,
                      const char *types, isonn_tensor *outputs) {
    isonn_tensor widened[MOST_INPUTS];
    isonn_tensor_info given[MOST_INPUTS], results[MOST_OUTPUTS] = {0};
    const isonn_tensor_info *input_infos[MOST_INPUTS];
    isonn_tensor_info *output_infos[MOST_OUTPUTS];
    for (size_t i = 0; i < input_count; i++) {
        widened[i] = isnn_widen(op, inputs[i]);
        (void)isnn_rank(op, widened[i]);
        given[i] = isnn_tensor_info(op->lowering, widened[i]);
        input_infos[i] = &given[i];
    }
    const size_t output_count = strlen(types);
    for (size_t i = 0; i < output_count; i++)
        output_infos[i] = &results[i];
    isonn_custom_call call = {sizeof call,  0,           options,     options_size, input_count,
                              output_count, input_infos, output_infos};
    if (!op->lowering->result && custom->infer(NULL, &call) != ISONN_OK)
        isnn_require(op, false, call.error);
    for (size_t i = 0; i < output_count; i++) {
        const isonn_shape shape = isnn_shape_of_info(&results[i]);
        outputs[i] = isnn_add_tensor(
            op->lowering,
            (isonn_tensor_spec){.type = types[i] == 'f' ? ISONN_FLOAT32 : ISONN_INT32}, &shape);
    }
    isnn_add_op(op->lowering, (isonn_op_spec){.op = custom->name,
                                              .inputs = widened,
                                              .input_count = input_count,
                                              .outputs = outputs,
                                              .output_count = output_count,
                                              .is_custom = true,
                                              .custom_options = options,
                                              .custom_options_size = options_size});
}

bool isnn_has_shape(const isonn_tensor_info *tensor, size_t rank, const int64_t *dims) {
    isonn_shape expected = {.rank = (int)rank};
    memcpy(expected.dim, dims, rank * sizeof *dims);
    const isonn_shape shape = isnn_shape_of_info(tensor);
    return isnn_merge_shape(&expected, &shape);
}

void isnn_set_shape(isonn_tensor_info *tensor, const int64_t *dims, size_t rank) {
    tensor->rank = (int)rank;
    memcpy(tensor->shape, dims, rank * sizeof *dims);
}

int64_t isnn_times(int64_t a, int64_t b) {
    return a == ISONN_UNKNOWN || b == ISONN_UNKNOWN ? ISONN_UNKNOWN : a * b;
}

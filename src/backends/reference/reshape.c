#include "backends/reference/copy.h"
#include "backends/reference/ops.h"

static isonn_status run_view(const isn_reference_call *call) {
    const isn_tensor *y = call->node->outputs[0];
    if (call->outputs[0] != call->inputs[0])
        isn_copy_elements(y->type, call->outputs[0], 0, call->inputs[0], 0, isn_tensor_elements(y));
    return ISONN_OK;
}

static isonn_status run_shape(const isn_reference_call *call) {
    const isn_shape *shape = &call->node->inputs[0]->shape;
    for (int axis = 0; axis < shape->rank; axis++)
        isn_store_integer(call->node->outputs[0]->type, call->outputs[0], (size_t)axis,
                          shape->dim[axis]);
    return ISONN_OK;
}

static isonn_status run_range(const isn_reference_call *call) {
    const isonn_type type = call->node->outputs[0]->type;
    const void *start = call->inputs[0], *delta = call->inputs[2];
    const size_t count = isn_tensor_elements(call->node->outputs[0]);
    for (size_t i = 0; i < count; i++) {
        if (isn_type_is_float(type))
            isn_store_real(type, call->outputs[0], i,
                           isn_load_real(type, start, 0) +
                               (double)i * isn_load_real(type, delta, 0));
        else
            isn_store_integer(type, call->outputs[0], i,
                              (int64_t)((uint64_t)isn_load_integer(type, start, 0) +
                                        i * (uint64_t)isn_load_integer(type, delta, 0)));
    }
    return ISONN_OK;
}

const isn_reference_op isn_reference_reshape_ops[] = {
    {ISN_OP_IDENTITY, run_view},
    {ISN_OP_RESHAPE, run_view},
    {ISN_OP_SQUEEZE, run_view},
    {ISN_OP_UNSQUEEZE, run_view},
    {ISN_OP_SHAPE, run_shape},
    {ISN_OP_RANGE, run_range},
    {0},
};

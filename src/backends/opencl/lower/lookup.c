/* Elementwise operators on bytes, and unary ones on int16, as tables that the reference fills. That
 * makes them exact in every rounding mode. */
#include "backends/opencl/lower/constants.h"
#include "backends/opencl/lower/operators.h"
#include "backends/opencl/lower/path.h"

#define SHORT_VALUES 65536

bool isn_cl_indexes_table(const isn_node *node, size_t input) {
    if (input >= node->input_count || node->op == ISN_OP_LOOKUP)
        return input == 0;
    const isn_tensor *own = node->inputs[input];
    const isn_tensor *other = node->inputs[node->input_count - 1 - input];
    const bool is_scalar = own->data && isn_tensor_elements(own) == 1;
    return !is_scalar || (input == 0 && other->data && isn_tensor_elements(other) == 1);
}

static bool can_fail(isn_op op) {
    return op == ISN_OP_DIV || op == ISN_OP_MOD || op == ISN_OP_FLOOR_DIV ||
           op == ISN_OP_FLOOR_MOD || op == ISN_OP_POW;
}

static bool accepts(const isn_cl_backend *backend, const isn_node *node) {
    (void)backend;
    const isn_tensor *y = node->outputs[0];
    const bool is_short = y->type == ISONN_INT16;
    if (!(node->def->flags & ISN_OP_IS_ELEMENTWISE || node->op == ISN_OP_LOOKUP) ||
        node->def->flags & ISN_OP_IS_VIEW || can_fail(node->op) || node->input_count > 2 ||
        y->quant.count > 1 || !(is_short || isn_type_bits(y->type) == 8))
        return false;
    for (size_t i = 0; i < node->input_count; i++) {
        const isn_tensor *x = node->inputs[i];
        const bool is_as_wide = is_short ? x->type == ISONN_INT16 : isn_type_bits(x->type) == 8;
        if (x->quant.count > 1 || (isn_cl_indexes_table(node, i) ? !is_as_wide : !x->data))
            return false;
    }
    return !is_short || !isn_cl_indexes_table(node, 0) || !isn_cl_indexes_table(node, 1);
}

uint8_t *isn_cl_tabulate(isn_cl_lowering *lowering, const isn_node *node, size_t *bytes) {
    const size_t size = isn_type_size(node->outputs[0]->type);
    const int64_t count = size == 1 ? ISN_CL_BYTE_VALUES : SHORT_VALUES;
    const bool is_square = isn_cl_indexes_table(node, 0) && isn_cl_indexes_table(node, 1);
    *bytes = (size_t)(is_square ? count * count : count) * size;
    uint8_t *values = isn_cl_allocate(lowering, (size_t)count, size);
    uint8_t *table = isn_cl_allocate(lowering, *bytes, 1);
    for (int64_t i = 0; values && i < count; i++)
        isn_store_integer(size == 1 ? ISONN_UINT8 : ISONN_UINT16, values, (size_t)i, i);

    isn_tensor tensors[3] = {*node->inputs[0], *node->inputs[node->input_count - 1],
                             *node->outputs[0]};
    const void *data[2] = {tensors[0].data, tensors[1].data};
    for (size_t i = 0; i < node->input_count; i++) {
        if (isn_cl_indexes_table(node, i)) {
            tensors[i].shape = is_square && i == 1 ? ISN_SHAPE(count, 1) : ISN_SHAPE(1, count);
            tensors[i].data = data[i] = values;
        } else if (node->op != ISN_OP_LOOKUP) {
            tensors[i].shape = ISN_SHAPE(1, 1);
        }
    }
    tensors[2].shape = ISN_SHAPE(is_square ? count : 1, count);
    isn_node every_case = *node;
    every_case.inputs = (isn_tensor *[]){&tensors[0], &tensors[1]};
    every_case.outputs = (isn_tensor *[]){&tensors[2]};
    if (table)
        isn_cl_keep(lowering,
                    lowering->backend->options.evaluate(&every_case, data, (void *[]){table}));
    isn_cl_release(lowering, values);
    return table;
}

static void lower(isn_cl_lowering *lowering, const isn_node *node) {
    const size_t first = isn_cl_indexes_table(node, 0) ? 0 : 1;
    const isn_tensor *second = first == 0 && isn_cl_indexes_table(node, 1) ? node->inputs[1] : NULL;
    const isn_tensor *y = node->outputs[0];
    size_t bytes = 0;
    uint8_t *entries = isn_cl_tabulate(lowering, node, &bytes);
    isn_cl_value *table = isn_cl_upload(lowering, entries, bytes);
    isn_cl_release(lowering, entries);
    const isn_cl_elementwise params =
        isn_cl_elementwise_of(&y->shape, node->inputs[first], second, NULL);
    isn_cl_add_launch(
        lowering, y->type == ISONN_INT16 ? ISN_CL_SHORT : ISN_CL_BYTE, &params, sizeof params,
        ISN_CL_OPERANDS(isn_cl_input(lowering, node->inputs[first]), isn_cl_input(lowering, second),
                        table, isn_cl_output(lowering, y)));
    isn_cl_specialize(lowering, "WIDTH", params.width);
    isn_cl_run_items(lowering, "lookup", params.walk.count, 1);
}

const isn_cl_operator isn_cl_lookup = {accepts, lower};

/* Softmax and layer normalization, along the last axes. */
#include "ir/ops/normalize.h"

#include "backends/cpu/lowering.h"
#include "ir/ops/softmax.h"
#include "kernels/normalize.h"

_Static_assert(ISN_SOFTMAX_Q8_SUM_BITS == ISN_SOFTMAX_SUM_BITS, "the kernel sums as the IR says");

static int first_axis(const isn_node *node, int32_t axis) {
    return isn_shape_axis(&node->inputs[0]->shape, axis);
}

static size_t elements_from(const isn_node *node, int axis) {
    const isn_shape *shape = &node->inputs[0]->shape;
    return (size_t)isn_shape_product(shape, axis, shape->rank);
}

static bool is_float(const isn_node *node) {
    return isn_cpu_is_f32(node->inputs[0]) && isn_cpu_is_f32(node->outputs[0]) &&
           node->inputs[0]->shape.rank > 0;
}

static bool supports_softmax(const isn_node *node) {
    const isn_softmax_attrs *attrs = node->attrs;
    const bool is_bytes = node->op == ISN_OP_SOFTMAX &&
                          node->inputs[0]->type == node->outputs[0]->type &&
                          isn_softmax_form_of(node) == ISN_SOFTMAX_8BIT;
    return (is_bytes || (is_float(node) && attrs->beta > 0)) &&
           elements_from(node, first_axis(node, attrs->axis) + 1) == 1;
}

static isonn_status lower_softmax(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_softmax_attrs *attrs = node->attrs;
    const isn_tensor *y = node->outputs[0];
    const size_t length = elements_from(node, first_axis(node, attrs->axis));
    const isn_softmax_params floats = {length, attrs->beta, node->op == ISN_OP_LOG_SOFTMAX};
    isn_step step = {
        .name = "softmax_f32",
        .kernel = lowering->cpu->vectors->softmax_f32,
        .params = &floats,
        ISN_SLOTS(isn_cpu_read_in_place(lowering, node->inputs[0], y), isn_cpu_write(lowering, y)),
        .rows = isn_tensor_elements(y) / length};
    step.grain =
        isn_cpu_grain(lowering, step.rows, 40 + (is_float(node) ? 1.5 : 6) * (double)length, 1);
    if (is_float(node))
        return isn_cpu_add_step(lowering, &step, sizeof floats);
    isn_softmax_q8_params bytes = {.length = length, .flip = isn_cpu_flip(y, false)};
    isn_softmax_exponentials(node, bytes.exponentials);
    step.name = "softmax_q8";
    step.kernel = lowering->cpu->vectors->softmax_q8;
    step.params = &bytes;
    return isn_cpu_add_step(lowering, &step, sizeof bytes);
}

static int norm_axis(const isn_node *node) {
    return first_axis(node, ((const isn_norm_attrs *)node->attrs)->axis);
}

/* Whether a scale or bias is absent, or has one float for each value of a row. */
static bool spans_row(const isn_node *node, size_t input) {
    const isn_tensor *tensor = isn_node_input(node, input);
    const int leading =
        tensor ? tensor->shape.rank - (node->inputs[0]->shape.rank - norm_axis(node)) : 0;
    return !tensor ||
           (isn_cpu_is_f32(tensor) && isn_shape_product(&tensor->shape, 0, leading) == 1 &&
            isn_tensor_elements(tensor) == elements_from(node, norm_axis(node)));
}

static bool supports_norm(const isn_node *node) {
    return is_float(node) && node->output_count == 1 && spans_row(node, 1) && spans_row(node, 2);
}

static isonn_status lower_norm(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_tensor *y = node->outputs[0];
    const isn_layer_norm_params params = {elements_from(node, norm_axis(node)),
                                          ((const isn_norm_attrs *)node->attrs)->epsilon,
                                          node->op == ISN_OP_LAYER_NORM};
    const size_t rows = isn_tensor_elements(y) / params.length;
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = "layer_norm_f32",
                    .kernel = lowering->cpu->vectors->layer_norm_f32,
                    .params = &params,
                    ISN_SLOTS(isn_cpu_read_in_place(lowering, node->inputs[0], y),
                              isn_cpu_read(lowering, isn_node_input(node, 1)),
                              isn_cpu_read(lowering, isn_node_input(node, 2)),
                              isn_cpu_write(lowering, y)),
                    .rows = rows,
                    .grain = isn_cpu_grain(lowering, rows, 80 + 0.7 * (double)params.length, 1)},
        sizeof params);
}

const isn_cpu_op isn_cpu_normalize_ops[] = {
    {ISN_OP_SOFTMAX, supports_softmax, lower_softmax},
    {ISN_OP_LOG_SOFTMAX, supports_softmax, lower_softmax},
    {ISN_OP_LAYER_NORM, supports_norm, lower_norm},
    {ISN_OP_RMS_NORM, supports_norm, lower_norm},
    {0},
};

/* IF and WHILE, whose submodels become graphs. */
#include "op.h"

#include <stdlib.h>

/* Whether the operands of two lists have the same types, as far as the first list goes. */
static bool agree(const ANeuralNetworksModel *a, isnn_list first, const ANeuralNetworksModel *b,
                  isnn_list second) {
    for (size_t i = 0; i < first.count; i++) {
        if (i == second.count)
            return false;
        const isnn_type *one = &isnn_listed(a, first, i)->type,
                        *other = &isnn_listed(b, second, i)->type;
        isonn_shape shape = one->shape;
        if (!isnn_same_encoding(one, other) || !isnn_merge_shape(&shape, &other->shape))
            return false;
    }
    return true;
}

/* The submodel in that input, if it takes `passed`. */
static const ANeuralNetworksModel *find_submodel(isnn_op *op, size_t index, isnn_list passed) {
    const ANeuralNetworksModel *submodel =
        isnn_listed(op->scope->model, op->operation->inputs, index)->value;
    const bool fits = submodel->inputs.count == passed.count &&
                      agree(op->scope->model, passed, submodel, submodel->inputs);
    isnn_require(op, fits, "a submodel's inputs are not those that it is given");
    return submodel;
}

static isnn_list inputs_from(const isnn_op *op, uint32_t first) {
    return (isnn_list){op->operation->inputs.operands + first, op->operation->inputs.count - first};
}

static double lower_branch(isnn_op *op, size_t index) {
    const isnn_list passed = inputs_from(op, 3), results = op->operation->outputs;
    const ANeuralNetworksModel *branch = find_submodel(op, index, passed);
    isnn_require(op,
                 branch->outputs.count == results.count &&
                     agree(op->scope->model, results, branch, branch->outputs),
                 "a branch's outputs are not those of its operation");
    return (double)isnn_lower_submodel(
        (isnn_scope){.model = branch, .caller = op->scope, .passed = passed.operands}, false);
}

static void lower_if(isnn_op *op) {
    const size_t input_count = op->operation->inputs.count - 2,
                 output_count = op->operation->outputs.count;
    isonn_tensor *tensors = isnn_tensor_array(op, input_count + output_count);
    if (!tensors)
        return;
    for (size_t i = 0; i < input_count + output_count; i++)
        tensors[i] =
            i < input_count ? isnn_in(op, i == 0 ? 0 : i + 2) : isnn_out(op, i - input_count);
    isnn_emit_several(op, "IF",
                      ISNN_WITH({"then_graph", 1, {lower_branch(op, 1)}},
                                {"else_graph", 1, {lower_branch(op, 2)}}),
                      tensors, input_count, tensors + input_count, output_count);
    free(tensors);
}

/* isonn's loop carries all its values round, and gives them all as results. */
static void lower_while(isnn_op *op) {
    const isnn_list passed = inputs_from(op, 2), results = op->operation->outputs;
    const ANeuralNetworksModel *condition = find_submodel(op, 0, passed),
                               *body = find_submodel(op, 1, passed);
    isnn_require(op,
                 agree(body, body->outputs, body, body->inputs) &&
                     agree(op->scope->model, results, body, body->outputs),
                 "a loop's outputs are not the first of its inputs");
    isonn_tensor *tensors = isnn_tensor_array(op, 2 * (size_t)passed.count);
    if (!tensors)
        return;
    for (size_t i = 0; i < passed.count; i++) {
        tensors[i] = isnn_in(op, i + 2);
        tensors[passed.count + i] = i < results.count ? isnn_out(op, i) : isnn_like(op, tensors[i]);
    }
    isnn_scope inner = {.model = condition,
                        .caller = op->scope,
                        .passed = passed.operands,
                        .varying = body->outputs.count};
    const double condition_graph = (double)isnn_lower_submodel(inner, false);
    inner.model = body;
    const double body_graph = (double)isnn_lower_submodel(inner, true);
    isnn_emit_several(
        op, "WHILE",
        ISNN_WITH({"condition_graph", 1, {condition_graph}}, {"body_graph", 1, {body_graph}}),
        tensors, passed.count, tensors + passed.count, passed.count);
    op->lowering->has_loop = true;
    free(tensors);
}

const isnn_definition isnn_control_ops[] = {
    {ANEURALNETWORKS_IF, 0, "Bmm.*>.*", lower_if},
    {ANEURALNETWORKS_WHILE, 0, "mm.*>.*", lower_while},
    {0},
};

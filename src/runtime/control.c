/* Running IF and WHILE. */
#include "ir/ops/control.h"
#include "runtime/machine.h"

static isonn_status pass_argument(isn_machine *machine, isn_frame *callee, size_t index,
                                  const isn_value *argument) {
    const isn_tensor *input = callee->routine->graph->inputs[index];
    ISN_REQUIRE_VALID(isn_shape_compatible(&input->shape, &argument->shape),
                      "value %zu has shape %s, but the called graph takes %s", index,
                      isn_shape_text(&argument->shape).text, isn_shape_text(&input->shape).text);
    isn_value *value;
    ISN_TRY(isn_frame_value(machine, callee, input, &value));
    isn_value_borrow(value, argument);
    return ISONN_OK;
}

static isonn_status result_of(isn_machine *machine, isn_frame *callee, size_t index,
                              isn_value **value) {
    return isn_frame_value(machine, callee, callee->routine->graph->outputs[index], value);
}

/* The callee's memory may serve another call before the caller is done with this result. */
static isonn_status take_result(isn_machine *machine, isn_frame *frame, const isn_tensor *output,
                                const isn_value *result) {
    isn_value *value;
    ISN_TRY(isn_frame_value(machine, frame, output, &value));
    if (result->certainty == ISN_LASTING)
        isn_value_borrow(value, result);
    else
        ISN_TRY(isn_value_copy(value, &machine->supply, result));
    return ISONN_OK;
}

static isonn_status read_condition(const isn_value *value, bool *holds) {
    ISN_REQUIRE(value->bytes == 1, ISONN_ERROR_DATA, "the condition has shape %s, not one value",
                isn_shape_text(&value->shape).text);
    *holds = *(const uint8_t *)value->data != 0;
    return ISONN_OK;
}

static isonn_status run_if(isn_machine *machine, isn_frame *frame, const isn_node *node) {
    const isn_if_attrs *attrs = node->attrs;
    isn_value *value;
    bool holds;
    ISN_TRY(isn_frame_value(machine, frame, node->inputs[0], &value));
    ISN_TRY(read_condition(value, &holds));
    isn_frame *branch;
    ISN_TRY(isn_machine_frame(machine, (size_t)(holds ? attrs->then_graph : attrs->else_graph),
                              &branch));
    for (size_t i = 1; i < node->input_count; i++) {
        ISN_TRY(isn_frame_value(machine, frame, node->inputs[i], &value));
        ISN_TRY(pass_argument(machine, branch, i - 1, value));
    }
    ISN_TRY(isn_machine_run(machine, branch));
    for (size_t i = 0; i < node->output_count; i++) {
        ISN_TRY(result_of(machine, branch, i, &value));
        ISN_TRY(take_result(machine, frame, node->outputs[i], value));
    }
    return ISONN_OK;
}

static bool is_invariant(const isn_graph *body, size_t index) {
    const isn_tensor *output = body->outputs[index];
    if (output->producer && output->producer->op == ISN_OP_IDENTITY)
        output = output->producer->inputs[0];
    return output == body->inputs[index];
}

static isonn_status call(isn_machine *machine, isn_frame *callee, const isn_value *arguments) {
    for (size_t i = 0; i < callee->routine->graph->input_count; i++)
        ISN_TRY(pass_argument(machine, callee, i, &arguments[i]));
    return isn_machine_run(machine, callee);
}

static isn_value *stack_of(const isn_frame *body, size_t index) {
    return &body->carried[(ISN_CARRIED_SETS - 1) * body->routine->graph->input_count + index];
}

static isonn_status push_row(isn_machine *machine, isn_value *stack, const isn_value *row,
                             int64_t round) {
    isn_shape before;
    ISN_TRY(isn_stack_shape(&row->shape, round, &before));
    ISN_REQUIRE(round == 0 || isn_shape_equal(&stack->shape, &before), ISONN_ERROR_DATA,
                "a row of shape %s does not fit the stack %s", isn_shape_text(&row->shape).text,
                isn_shape_text(&stack->shape).text);
    stack->bytes = round ? stack->bytes : 0;
    ISN_TRY(isn_stack_shape(&row->shape, round + 1, &stack->shape));
    return isn_value_append(stack, &machine->supply, row);
}

static isonn_status run_round(isn_machine *machine, isn_frame *body, const isn_value *current,
                              isn_value *next, size_t first_stack, int64_t round) {
    const isn_graph *graph = body->routine->graph;
    ISN_TRY(call(machine, body, current));
    for (size_t i = 0; i < graph->output_count; i++) {
        isn_value *result;
        ISN_TRY(result_of(machine, body, i, &result));
        if (i >= first_stack)
            ISN_TRY(push_row(machine, stack_of(body, i), result, round));
        if (i >= first_stack || is_invariant(graph, i))
            isn_value_borrow(&next[i], &current[i]);
        else
            ISN_TRY(isn_value_copy(&next[i], &machine->supply, result));
    }
    return ISONN_OK;
}

static isonn_status run_while(isn_machine *machine, isn_frame *frame, const isn_node *node) {
    const isn_while_attrs *attrs = node->attrs;
    isn_frame *condition;
    isn_frame *body;
    ISN_TRY(isn_machine_frame(machine, (size_t)attrs->condition_graph, &condition));
    ISN_TRY(isn_machine_frame(machine, (size_t)attrs->body_graph, &body));
    const size_t count = node->input_count;
    const size_t first_stack = count - (size_t)attrs->stack_count;
    if (!body->carried &&
        !(body->carried = ISN_REGION_NEW(&machine->region, isn_value, ISN_CARRIED_SETS * count)))
        return ISONN_ERROR_MEMORY;
    isn_value *current = body->carried;
    isn_value *value;
    for (size_t i = 0; i < count; i++) {
        ISN_TRY(isn_frame_value(machine, frame, node->inputs[i], &value));
        isn_value_borrow(&current[i], value);
        /* Or the first round would get a plan of its own. */
        if (!is_invariant(body->routine->graph, i))
            current[i].certainty = ISN_VARYING;
    }
    int64_t round = 0;
    for (;; round++) {
        bool holds;
        ISN_TRY(call(machine, condition, current));
        ISN_TRY(result_of(machine, condition, 0, &value));
        ISN_TRY(read_condition(value, &holds));
        if (!holds)
            break;
        isn_value *next = current == body->carried ? body->carried + count : body->carried;
        ISN_TRY(run_round(machine, body, current, next, first_stack, round));
        current = next;
    }
    for (size_t i = 0; i < count; i++)
        ISN_TRY(take_result(machine, frame, node->outputs[i],
                            i >= first_stack && round > 0 ? stack_of(body, i) : &current[i]));
    return ISONN_OK;
}

isonn_status isn_run_call(isn_machine *machine, isn_frame *frame, const isn_node *node) {
    return node->op == ISN_OP_IF ? run_if(machine, frame, node) : run_while(machine, frame, node);
}

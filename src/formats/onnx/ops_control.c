/* If, Loop and Scan. What a subgraph reads of the graphs around it becomes more inputs. */
#include "formats/onnx/loop.h"
#include "formats/onnx/operators.h"
#include "formats/onnx/sequence.h"
#include "ir/ops/control.h"

typedef struct subgraph {
    isn_onnx_graph message;
    isn_onnx_scope boundary; /* holds what it has captured */
    isn_onnx_scope scope;
    isn_tensor **outputs;
} subgraph;

static isonn_status decode(isn_onnx_call *call, const isn_onnx_attribute *attribute,
                           subgraph *sub) {
    const isn_onnx_decoder decoder = {&call->region, call->scope->importer->decoder.file};
    return isn_onnx_decode_graph(&decoder, attribute->bytes, &sub->message);
}

static void open_scopes(isn_onnx_call *call, subgraph *sub, isn_graph *graph,
                        isonn_status (*capture)(void *, isn_bytes, isn_tensor *), void *context) {
    sub->boundary = isn_onnx_inner_scope(call->scope, graph, &call->region);
    sub->boundary.capture = capture;
    sub->boundary.context = context;
    sub->scope = isn_onnx_inner_scope(&sub->boundary, graph, &call->region);
}

static isonn_status read_info(const subgraph *sub, isn_bytes message, isn_onnx_value_info *info) {
    const isn_onnx_decoder decoder = {sub->scope.region, sub->scope.importer->decoder.file};
    return isn_onnx_decode_value_info(&decoder, message, info);
}

static isonn_status bind_input(subgraph *sub, size_t index, isn_tensor *value) {
    isn_onnx_value_info info;
    ISN_TRY(sub->scope.graph->status);
    ISN_TRY(read_info(sub, sub->message.inputs.items[index], &info));
    return isn_onnx_bind(&sub->scope, info.name, value);
}

/* If an output is lost, so are the node's. */
static isonn_status import_body(isn_onnx_call *call, subgraph *sub) {
    ISN_TRY(isn_onnx_import_subgraph(&sub->scope, &sub->message, &sub->outputs));
    for (size_t i = 0; i < sub->message.outputs.count; i++)
        call->is_reported |= sub->outputs[i] == &sub->scope.importer->lost;
    return ISONN_OK;
}

static isonn_status check_is_tensor(const isn_tensor *value) {
    ISN_REQUIRE_SUPPORTED(!value || !isn_onnx_is_sequence(value),
                          "a sequence is not supported here");
    return ISONN_OK;
}

static isonn_status stop_if_lost(isn_onnx_call *call) {
    return call->is_reported ? isn_graph_fail(call->graph, ISONN_ERROR_MODEL) : call->graph->status;
}

static isonn_status capture_nothing(void *context, isn_bytes name, isn_tensor *outer) {
    (void)outer;
    isn_onnx_scope *boundary = context;
    return isn_onnx_bind(boundary, name, &boundary->importer->lost);
}

/* Walks the subgraph of a node that has failed, for the sake of its own problems. */
static isonn_status check_only(isn_onnx_call *call, const isn_onnx_attribute *attribute) {
    isn_onnx_importer *importer = call->scope->importer;
    const isonn_status failure = call->graph->status;
    if (!call->is_reported)
        return failure;
    subgraph sub;
    isn_graph *graph;
    ISN_TRY(decode(call, attribute, &sub));
    ISN_TRY(isn_onnx_add_graph(importer, sub.message.name, &graph));
    open_scopes(call, &sub, graph, capture_nothing, &sub.boundary);
    for (size_t i = 0; i < sub.message.inputs.count; i++)
        ISN_TRY(bind_input(&sub, i, &importer->lost));
    call->graph->status = ISONN_OK;
    const isonn_status status = isn_onnx_import_subgraph(&sub.scope, &sub.message, &sub.outputs);
    call->graph->status = failure;
    return status;
}

/* ---- If ---- */

typedef struct choice {
    isn_onnx_call *call;
    subgraph branches[2];
    isn_tensor **arguments; /* the condition first */
    size_t argument_count;
} choice;

static isonn_status add_argument(choice *fork, isn_tensor *argument) {
    fork->arguments = isn_region_grow(&fork->call->region, fork->arguments, fork->argument_count,
                                      sizeof(isn_tensor *));
    if (!fork->arguments)
        return ISONN_ERROR_MEMORY;
    fork->arguments[fork->argument_count++] = isn_onnx_plain(fork->call->graph, argument);
    return fork->call->graph->status;
}

static isonn_status capture_for_both(void *context, isn_bytes name, isn_tensor *outer) {
    choice *fork = context;
    for (size_t i = 0; i < 2; i++) {
        isn_onnx_scope *boundary = &fork->branches[i].boundary;
        ISN_TRY(isn_onnx_bind(boundary, name, isn_onnx_add_parameter(boundary->graph, outer)));
        ISN_TRY(boundary->graph->status);
    }
    return add_argument(fork, outer);
}

static isonn_status inline_branch(isn_onnx_call *call, subgraph *branch) {
    open_scopes(call, branch, call->graph, NULL, NULL);
    ISN_TRY(import_body(call, branch));
    for (size_t i = 0; i < call->output_count; i++)
        call->outputs[i] = branch->outputs[i];
    return stop_if_lost(call);
}

static isonn_status call_branches(isn_onnx_call *call, choice *fork) {
    const int32_t first = (int32_t)call->graph->module->graph_count;
    ISN_TRY(add_argument(fork, call->inputs[0]));
    for (size_t i = 0; i < 2; i++) {
        isn_graph *graph;
        ISN_TRY(isn_onnx_add_graph(call->scope->importer, fork->branches[i].message.name, &graph));
        open_scopes(call, &fork->branches[i], graph, capture_for_both, fork);
    }
    for (size_t i = 0; i < 2; i++)
        ISN_TRY(import_body(call, &fork->branches[i]));
    ISN_TRY(stop_if_lost(call));
    for (size_t output = 0; output < call->output_count; output++) {
        const isonn_type type = fork->branches[0].outputs[output]->type;
        ISN_REQUIRE_VALID(type == fork->branches[1].outputs[output]->type,
                          "the branches give output %zu different types", output);
        for (size_t i = 0; i < 2; i++) {
            ISN_TRY(check_is_tensor(fork->branches[i].outputs[output]));
            isn_onnx_add_result(fork->branches[i].scope.graph, fork->branches[i].outputs[output]);
            ISN_TRY(fork->branches[i].scope.graph->status);
        }
        call->outputs[output] = isn_graph_add_tensor(call->graph, type);
    }
    isn_graph_add_node(call->graph, ISN_OP_IF, &(isn_if_attrs){first, first + 1}, fork->arguments,
                       fork->argument_count, call->outputs, call->output_count);
    return call->graph->status;
}

static isonn_status import_if(isn_onnx_call *call) {
    const isn_onnx_attribute *attributes[2];
    attributes[0] = isn_onnx_required(call, "then_branch", ISN_ONNX_GRAPH);
    attributes[1] = isn_onnx_required(call, "else_branch", ISN_ONNX_GRAPH);
    if (call->graph->status != ISONN_OK) {
        ISN_TRY(check_only(call, attributes[0]));
        return check_only(call, attributes[1]);
    }
    choice fork = {.call = call};
    for (size_t i = 0; i < 2; i++) {
        ISN_TRY(decode(call, attributes[i], &fork.branches[i]));
        ISN_REQUIRE_VALID(fork.branches[i].message.outputs.count == call->output_count,
                          "has %zu outputs, but a branch has %zu", call->output_count,
                          fork.branches[i].message.outputs.count);
    }
    const isn_tensor *condition = call->inputs[0];
    if (condition->data && condition->type == ISONN_BOOL && isn_tensor_elements(condition) == 1)
        return inline_branch(call,
                             &fork.branches[!isn_load_integer(ISONN_BOOL, condition->data, 0)]);
    return call_branches(call, &fork);
}

/* ---- Loop and Scan ---- */

/* A Loop's first inputs are its limit and its condition. */
#define LOOP_CONTROLS 2

typedef struct iteration {
    isn_onnx_loop loop;
    isn_onnx_loop *batch_loop; /* around `loop`, in a Scan of opset 8 */
    subgraph body;
    isn_tensor **states; /* of a Loop: first as it receives them, then as its body does */
    size_t state_count;
} iteration;

static isonn_status capture_for_loop(void *context, isn_bytes name, isn_tensor *outer) {
    iteration *each = context;
    if (each->batch_loop)
        outer = isn_onnx_loop_carry(each->batch_loop, outer);
    isn_tensor *inner = isn_onnx_loop_carry(&each->loop, outer);
    ISN_TRY(each->loop.body->status);
    return isn_onnx_bind(&each->body.boundary, name, inner);
}

static bool carries_sequence(const iteration *each, size_t state) {
    return each->states && state < each->state_count && isn_onnx_is_sequence(each->states[state]);
}

/* Takes the body's outputs from `first` on as the states and then the stacks, and ends the loop. */
static isonn_status finish(iteration *each, size_t first, isn_tensor **results) {
    isn_onnx_loop *loop = &each->loop;
    const size_t count = each->body.message.outputs.count - first, first_stack = loop->count;
    for (size_t i = 0, state = ISN_ONNX_LOOP_FIRST_VALUE; i < count; i++) {
        isn_tensor *output = each->body.outputs[first + i];
        if (carries_sequence(each, i))
            ISN_TRY(isn_onnx_appended(each->states[i], output, &output));
        ISN_TRY(check_is_tensor(output));
        isn_onnx_value_info info;
        ISN_TRY(read_info(&each->body, each->body.message.outputs.items[first + i], &info));
        if (i < each->state_count && !carries_sequence(each, i))
            loop->values[state++].next = output;
        else
            ISN_TRY(isn_onnx_loop_stack(loop, output, &info.shape));
    }
    ISN_TRY(isn_onnx_loop_end(loop));
    for (size_t i = 0, state = ISN_ONNX_LOOP_FIRST_VALUE, stack = first_stack; i < count; i++) {
        const bool is_state = i < each->state_count && !carries_sequence(each, i);
        results[i] = loop->values[is_state ? state++ : stack++].result;
        if (carries_sequence(each, i))
            ISN_TRY(isn_onnx_stacked_sequence(loop->call, results[i], &results[i]));
    }
    return ISONN_OK;
}

static isonn_status check_counts(const isn_onnx_call *call, const iteration *each,
                                 size_t input_count, size_t extra_outputs) {
    const isn_onnx_graph *body = &each->body.message;
    for (size_t i = call->input_count - (input_count - LOOP_CONTROLS * extra_outputs);
         i < call->input_count; i++)
        ISN_REQUIRE_VALID(call->inputs[i], "input %zu is missing", i);
    ISN_REQUIRE_VALID(body->inputs.count == input_count, "its body has %zu inputs, not %zu",
                      body->inputs.count, input_count);
    ISN_REQUIRE_VALID(body->outputs.count == call->output_count + extra_outputs &&
                          call->output_count >= each->state_count,
                      "has %zu outputs and %zu states, but its body has %zu outputs",
                      call->output_count, each->state_count, body->outputs.count);
    return ISONN_OK;
}

/* A Loop's state may change its dimensions from step to step. */
static isonn_status open_state(iteration *each, size_t index) {
    isn_tensor **state = &each->states[index];
    const size_t input = index + LOOP_CONTROLS;
    if (isn_onnx_is_sequence(*state)) {
        ISN_TRY(isn_onnx_open_sequence(each->loop.call, *state, state));
        return bind_input(&each->body, input, *state);
    }
    isn_onnx_value_info info;
    ISN_TRY(read_info(&each->body, each->body.message.inputs.items[input], &info));
    *state = isn_onnx_loop_carry(&each->loop, *state);
    const int rank = (*state)->shape.rank;
    (*state)->shape =
        isn_shape_unknown(isn_dim_compatible(rank, info.shape.rank) ? rank : ISONN_UNKNOWN);
    return bind_input(&each->body, input, *state);
}

static isonn_status import_loop(isn_onnx_call *call) {
    const isn_onnx_attribute *attribute = isn_onnx_required(call, "body", ISN_ONNX_GRAPH);
    if (call->graph->status != ISONN_OK)
        return check_only(call, attribute);
    iteration each = {.states = call->inputs + LOOP_CONTROLS,
                      .state_count = ISN_MAX(call->input_count, LOOP_CONTROLS) - LOOP_CONTROLS};
    for (size_t i = 0; i < LOOP_CONTROLS; i++)
        ISN_TRY(check_is_tensor(call->inputs[i]));
    isn_onnx_loop *loop = &each.loop;
    ISN_TRY(decode(call, attribute, &each.body));
    ISN_TRY(check_counts(call, &each, each.state_count + LOOP_CONTROLS, 1));
    ISN_TRY(isn_onnx_loop_begin(loop, call, call->graph, call->inputs[0], call->inputs[1]));
    open_scopes(call, &each.body, loop->body, capture_for_loop, &each);
    ISN_TRY(bind_input(&each.body, 0, loop->step));
    ISN_TRY(bind_input(&each.body, 1, loop->values[ISN_ONNX_LOOP_GOES_ON].current));
    for (size_t i = 0; i < each.state_count; i++)
        ISN_TRY(open_state(&each, i));
    ISN_TRY(import_body(call, &each.body));
    ISN_TRY(stop_if_lost(call));
    ISN_TRY(check_is_tensor(each.body.outputs[0]));
    loop->values[ISN_ONNX_LOOP_GOES_ON].next = isn_onnx_scalar(loop->body, each.body.outputs[0]);
    return finish(&each, 1, call->outputs);
}

typedef struct scan {
    size_t scanned_count;
    const isn_onnx_attribute *input_axes, *input_directions, *output_axes, *output_directions;
} scan;

static int32_t entry(const isn_onnx_attribute *list, size_t index) {
    return index < list->count ? isn_saturate_i32(list->integers[index]) : 0;
}

static isonn_status arrange_stacks(isn_graph *graph, const scan *attrs, isn_tensor **stacks,
                                   size_t count) {
    for (size_t i = 0; i < count; i++) {
        const int rank = stacks[i]->shape.rank;
        int axis = entry(attrs->output_axes, i);
        ISN_REQUIRE_SUPPORTED(
            axis == 0 || rank != ISONN_UNKNOWN,
            "the rank of a scan output with an axis must be known when the model loads");
        if (axis != 0)
            ISN_TRY(isn_resolve_axis(axis, rank, &axis));
        if (entry(attrs->output_directions, i))
            stacks[i] =
                isn_onnx_slice(graph, stacks[i], 0, ISN_EMIT_INTEGERS(graph, -1),
                               ISN_EMIT_INTEGERS(graph, INT64_MIN), ISN_EMIT_INTEGERS(graph, -1));
        stacks[i] = isn_onnx_move_axis(graph, stacks[i], rank, 0, axis);
    }
    return graph->status;
}

/* `inputs` are the states and then the scanned tensors. They and the outputs are in `graph`. */
static isonn_status run_scan(isn_onnx_call *call, iteration *each, const scan *attrs,
                             isn_graph *graph, isn_tensor *const *inputs) {
    isn_onnx_loop *loop = &each->loop;
    const size_t states = each->state_count;
    isn_tensor *length = isn_emit_dim(graph, inputs[states], entry(attrs->input_axes, 0));
    ISN_TRY(isn_onnx_loop_begin(loop, call, graph, length, NULL));
    open_scopes(call, &each->body, loop->body, capture_for_loop, each);
    for (size_t i = 0; i < states; i++)
        ISN_TRY(bind_input(&each->body, i, isn_onnx_loop_carry(loop, inputs[i])));
    for (size_t i = 0; i < attrs->scanned_count; i++)
        ISN_TRY(bind_input(&each->body, states + i,
                           isn_onnx_loop_scan(loop, inputs[states + i], entry(attrs->input_axes, i),
                                              entry(attrs->input_directions, i))));
    ISN_TRY(import_body(call, &each->body));
    ISN_TRY(stop_if_lost(call));
    ISN_TRY(finish(each, 0, call->outputs));
    return arrange_stacks(graph, attrs, call->outputs + states, call->output_count - states);
}

/* In opset 8 every tensor has a batch axis first, and input 0 would hold each entry's length. */
static isonn_status run_batched_scan(isn_onnx_call *call, iteration *each, const scan *attrs) {
    ISN_REQUIRE_SUPPORTED(!call->inputs[0], "the input sequence_lens is not supported");
    isn_onnx_loop batch;
    isn_tensor *length = isn_emit_dim(call->graph, call->inputs[1], 0);
    ISN_TRY(isn_onnx_loop_begin(&batch, call, call->graph, length, NULL));
    for (size_t i = 1; i < call->input_count; i++)
        call->inputs[i] = isn_onnx_loop_scan(&batch, call->inputs[i], 0, false);
    each->batch_loop = &batch;
    const isonn_status status = run_scan(call, each, attrs, batch.body, call->inputs + 1);
    each->batch_loop = NULL;
    ISN_TRY(status);
    const size_t first_stack = batch.count;
    for (size_t i = 0; i < call->output_count; i++)
        ISN_TRY(isn_onnx_loop_stack(&batch, call->outputs[i], &call->outputs[i]->shape));
    ISN_TRY(isn_onnx_loop_end(&batch));
    for (size_t i = 0; i < call->output_count; i++)
        call->outputs[i] = batch.values[first_stack + i].result;
    return ISONN_OK;
}

static isonn_status import_scan(isn_onnx_call *call) {
    const bool is_batched = call->version < 9;
    scan attrs = {.scanned_count = (size_t)isn_onnx_positive(call, "num_scan_inputs")};
    attrs.input_axes = isn_onnx_list_of(call, "scan_input_axes", ISN_ONNX_INTS);
    attrs.input_directions =
        isn_onnx_list_of(call, is_batched ? "directions" : "scan_input_directions", ISN_ONNX_INTS);
    attrs.output_axes = isn_onnx_list_of(call, "scan_output_axes", ISN_ONNX_INTS);
    attrs.output_directions = isn_onnx_list_of(call, "scan_output_directions", ISN_ONNX_INTS);
    const isn_onnx_attribute *attribute = isn_onnx_required(call, "body", ISN_ONNX_GRAPH);
    if (call->graph->status != ISONN_OK)
        return check_only(call, attribute);
    ISN_REQUIRE_VALID(attrs.scanned_count + is_batched <= call->input_count,
                      "has fewer inputs than num_scan_inputs");
    iteration each = {.state_count = call->input_count - is_batched - attrs.scanned_count};
    ISN_TRY(decode(call, attribute, &each.body));
    ISN_TRY(check_counts(call, &each, each.state_count + attrs.scanned_count, 0));
    return is_batched ? run_batched_scan(call, &each, &attrs)
                      : run_scan(call, &each, &attrs, call->graph, call->inputs);
}

const isn_onnx_operator isn_onnx_control_operators[] = {
    {"If", import_if, 1, 1},
    {"Loop", import_loop, 0, ISN_ANY_COUNT, .flags = ISN_ONNX_SEES_SEQUENCES},
    {"Scan", import_scan, 0, ISN_ANY_COUNT},
    {0}};

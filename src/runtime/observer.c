#include "runtime/builtin.h"
#include "runtime/execution.h"

/* Adds up the steps of a node until its observation step comes. */
static isonn_status watch_step(void *context, const isn_step_event *event) {
    isonn_execution *execution = context;
    if (event->step->step.kernel != isn_observation) {
        execution->node_ns += event->nanoseconds;
        return ISONN_OK;
    }
    const isn_node *node = event->step->step.node;
    const size_t count = node->output_count;
    ISN_TRY(isn_store_reserve(&execution->observed, &execution->machine.supply,
                              count * (sizeof(isonn_tensor_info) + sizeof(isonn_tensor_info *))));
    isonn_tensor_info *infos = execution->observed.memory;
    const isonn_tensor_info **outputs = (const isonn_tensor_info **)(infos + count);
    for (size_t i = 0; i < count; i++) {
        infos[i] = isn_describe(node->outputs[i], &node->outputs[i]->shape);
        infos[i].data = event->buffers[i];
        infos[i].role = ISONN_ROLE_TRANSIENT;
        if (event->segment)
            infos[i].number = event->segment->source_ids[node->outputs[i]->id];
        outputs[i] = &infos[i];
    }
    const isn_origin *origin = &node->origin;
    const isonn_node_event seen = {.struct_size = sizeof seen,
                                   .index = origin->index,
                                   .op = origin->op_name ? origin->op_name : node->def->name,
                                   .name = origin->name ? origin->name : "",
                                   .backend = event->step->backend,
                                   .nanoseconds = execution->node_ns,
                                   .output_count = count,
                                   .outputs = outputs};
    execution->node_ns = 0;
    const isonn_status status = execution->observer(execution->observer_user, &seen);
    ISN_REQUIRE(status == ISONN_OK, status == ISONN_PENDING ? ISONN_ERROR_CANCELLED : status,
                "the observer stopped the run after node %zu (%s)", seen.index, seen.op);
    return ISONN_OK;
}

isonn_status isonn_set_observer(isonn_execution *execution, isonn_observer *observer, void *user) {
    ISN_TRY(isn_execution_check_idle(execution));
    if (observer && !(execution->machine.program->flags & ISONN_OBSERVABLE))
        return isn_execution_report(
            execution, ISN_FAIL(ISONN_ERROR_STATE, "the program lacks the flag ISONN_OBSERVABLE"));
    execution->observer = observer;
    execution->observer_user = user;
    isn_execution_watch(execution, observer ? watch_step : NULL, execution);
    return ISONN_OK;
}

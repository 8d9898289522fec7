/* Running a node whose output shapes only its data can tell. Inference and the reference are shown
 * a probe: a private copy of the node, whose tensors have this run's shapes and bytes. */
#include "runtime/builtin.h"
#include "runtime/custom.h"
#include "runtime/machine.h"

typedef struct probe {
    isn_node node;
    isn_graph graph;
    void **data; /* of the inputs, and then the outputs */
    /* Lends the machine's scratch memory to one borrower at a time. */
    isonn_allocator allocator;
    isn_machine *machine;
    bool is_scratch_lent;
} probe;

static void *lend_scratch(void *user, size_t size, size_t alignment) {
    (void)alignment;
    probe *lender = user;
    isn_machine *machine = lender->machine;
    if (lender->is_scratch_lent)
        return isn_allocate(machine->supply.allocator, size);
    lender->is_scratch_lent =
        isn_store_reserve(&machine->scratch, &machine->supply, size) == ISONN_OK;
    return lender->is_scratch_lent ? machine->scratch.memory : NULL;
}

static void take_scratch_back(void *user, void *memory) {
    probe *lender = user;
    if (memory == lender->machine->scratch.memory)
        lender->is_scratch_lent = false;
    else
        isn_release(lender->machine->supply.allocator, memory);
}

static isonn_status open_probe(isn_machine *machine, isn_frame *frame, const isn_node *node,
                               probe *opened) {
    const size_t count = node->input_count + node->output_count;
    ISN_TRY(isn_store_reserve(&machine->probe, &machine->supply,
                              count * (sizeof(isn_tensor) + 2 * sizeof(void *))));
    isn_tensor *tensors = machine->probe.memory;
    isn_tensor **pointers = (isn_tensor **)(tensors + count);
    *opened = (probe){*node,
                      {.module = node->graph->module, .region.allocator = &opened->allocator},
                      (void **)(pointers + count),
                      {lend_scratch, take_scratch_back, opened},
                      machine};
    opened->node.graph = &opened->graph;
    opened->node.inputs = pointers;
    opened->node.outputs = pointers + node->input_count;
    for (size_t i = 0; i < count; i++) {
        const isn_tensor *source =
            i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
        pointers[i] = source ? &tensors[i] : NULL;
        opened->data[i] = NULL;
        if (!source)
            continue;
        isn_value *value;
        ISN_TRY(isn_frame_value(machine, frame, source, &value));
        tensors[i] = *source;
        tensors[i].shape = value->shape;
        tensors[i].data = opened->data[i] = value->data;
    }
    return ISONN_OK;
}

static isonn_status measure(probe *work, const isn_frame *frame) {
    isn_node *node = &work->node;
    for (size_t i = 0; i < node->output_count; i++) {
        node->outputs[i]->shape = isn_shape_unknown(ISONN_UNKNOWN);
        node->outputs[i]->data = NULL;
    }
    ISN_TRY(node->def->infer(node));
    for (size_t i = 0; i < node->output_count; i++) {
        const isn_tensor *output = node->outputs[i];
        ISN_TRY(isn_tensor_check(output));
        ISN_REQUIRE_SUPPORTED(isn_shape_is_static(&output->shape),
                              "nothing tells the shape of output %zu", i);
        isn_value *value = frame->values[output->id];
        ISN_TRY(isn_value_reserve(value, &work->machine->supply, &output->shape,
                                  isn_tensor_bytes(output)));
        work->data[node->input_count + i] = value->data;
    }
    return ISONN_OK;
}

static isonn_status evaluate(probe *work) {
    const isn_node *node = &work->node;
    const void *const *inputs = (const void *const *)work->data;
    void *const *outputs = work->data + node->input_count;
    if (node->op != ISN_OP_CUSTOM)
        return work->graph.module->evaluate(node, inputs, outputs);
    void *scratch = isn_allocate(&work->allocator, isn_custom_scratch_bytes(node));
    if (!scratch)
        return ISONN_ERROR_MEMORY;
    const isonn_status status = isn_run_custom(node, inputs, outputs, scratch);
    isn_release(&work->allocator, scratch);
    return status;
}

static isonn_status report(const probe *work, const char *backend, uint64_t nanoseconds) {
    const isn_machine *machine = work->machine;
    isn_scheduled_step step = {{.name = "unplanned", .node = &work->node}, backend, ISN_NO_BUFFER};
    void *const *outputs = work->data + work->node.input_count;
    ISN_TRY(machine->watcher(machine->watcher_context,
                             &(isn_step_event){&step, NULL, outputs, nanoseconds}));
    if (!(machine->program->flags & ISONN_OBSERVABLE))
        return ISONN_OK;
    step.step = (isn_step){.name = "observe", .node = &work->node, .kernel = isn_observation};
    return machine->watcher(machine->watcher_context, &(isn_step_event){&step, NULL, outputs, 0});
}

isonn_status isn_run_unplanned(isn_machine *machine, isn_frame *frame, const isn_node *node) {
    probe work;
    const char *builtin = isn_builtin_backend()->name;
    if (node->op == ISN_OP_IF || node->op == ISN_OP_WHILE) {
        ISN_TRY(isn_run_call(machine, frame, node));
        if (!machine->watcher)
            return ISONN_OK;
        ISN_TRY(open_probe(machine, frame, node, &work));
        return report(&work, builtin, 0); /* its steps have been timed one by one */
    }
    ISN_TRY(isn_machine_may_go_on(machine));
    const uint64_t start_ns = machine->watcher ? isn_clock_ns() : 0;
    ISN_TRY(open_probe(machine, frame, node, &work));
    isonn_status status = measure(&work, frame);
    if (status == ISONN_OK)
        status = evaluate(&work);
    isn_region_clear(&work.graph.region);
    if (status != ISONN_OK || !machine->watcher)
        return status;
    return report(&work, node->op == ISN_OP_CUSTOM ? builtin : "reference",
                  isn_clock_ns() - start_ns);
}

#include "runtime/program.h"

#include "base/checked.h"
#include "base/processor.h"
#include "runtime/segment.h"
#include "runtime/workers.h"

enum {
    DEFAULT_CACHED_PLANS = 16,
    ALL_FLAGS = 2 * ISONN_OBSERVABLE - 1
};

static isonn_status index_routine(isn_region *region, const isn_graph *graph,
                                  isn_routine *routine) {
    *routine = (isn_routine){graph, ISN_REGION_NEW(region, const isn_node *, graph->node_count),
                             ISN_REGION_NEW(region, size_t, graph->tensor_count),
                             ISN_REGION_NEW(region, isn_segment *, graph->node_count),
                             ISN_REGION_NEW(region, isn_counterpart, graph->tensor_count)};
    if (!routine->nodes || !routine->needed_until || !routine->segments || !routine->counterparts)
        return ISONN_ERROR_MEMORY;
    size_t position = 0;
    ISN_FOR_EACH_NODE(node, graph) {
        routine->nodes[position++] = node;
        for (size_t i = 0; i < node->input_count; i++)
            if (node->inputs[i])
                routine->needed_until[node->inputs[i]->id] = position;
    }
    for (size_t i = 0; i < graph->output_count; i++)
        routine->needed_until[graph->outputs[i]->id] = SIZE_MAX;
    return ISONN_OK;
}

static isonn_status index_module(isonn_program *program) {
    const isn_module *module = program->module;
    program->routines = ISN_REGION_NEW(&program->region, isn_routine, module->graph_count);
    program->variable_offsets = ISN_REGION_NEW(&program->region, size_t, module->variable_count);
    if (!program->routines || !program->variable_offsets)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < module->graph_count; i++)
        ISN_TRY(index_routine(&program->region, module->graphs[i], &program->routines[i]));
    for (size_t i = 0; i < module->variable_count; i++) {
        program->variable_offsets[i] = program->state_bytes;
        const size_t bytes = isn_round_up(isn_tensor_bytes(&module->variables[i]), ISN_ALIGNMENT);
        ISN_REQUIRE(bytes <= PTRDIFF_MAX - program->state_bytes, ISONN_ERROR_LIMIT,
                    "the variables are too large for this address space");
        program->state_bytes += bytes;
    }
    return ISONN_OK;
}

isn_shape isn_default_shape(const isn_tensor *input) {
    const isn_shape *declared = input->declared_shape;
    const bool serves = declared && isn_shape_is_static(declared) &&
                        isn_shape_compatible(declared, &input->shape) &&
                        isn_shape_check(declared) == ISONN_OK;
    return serves ? *declared : input->shape;
}

static void count_bytes(size_t *total, size_t bytes) {
    if (bytes > PTRDIFF_MAX || !isn_add_size(*total, isn_round_up(bytes, ISN_ALIGNMENT), total))
        *total = SIZE_MAX;
}

static isonn_status plan_entry(isonn_program *program, isn_routine *routine, isn_region *region,
                               size_t *arena_bytes) {
    const isn_graph *graph = routine->graph;
    isn_value **values = ISN_REGION_NEW(region, isn_value *, graph->tensor_count);
    isn_value *inputs = ISN_REGION_NEW(region, isn_value, graph->input_count);
    if (!values || !inputs)
        return ISONN_ERROR_MEMORY;
    bool is_fixed = true;
    bool is_shaped = true;
    for (size_t i = 0; i < graph->input_count; i++) {
        const isn_tensor *input = graph->inputs[i];
        values[input->id] = &inputs[i];
        inputs[i].shape = isn_default_shape(input);
        is_fixed &= isn_shape_is_static(&input->shape);
        is_shaped &= isn_shape_is_static(&inputs[i].shape);
        if (isn_shape_is_static(&inputs[i].shape))
            count_bytes(arena_bytes, isn_bytes_of(input->type, &inputs[i].shape));
    }
    if (!is_shaped || graph->node_count == 0)
        return ISONN_OK;
    isn_segment *segment;
    const isonn_status status = isn_segment_acquire(program, routine, 0, values, &segment);
    /* Files declare 1 for each free dimension, whether or not the graph can work with that. */
    if (status != ISONN_OK)
        return !is_fixed && status == ISONN_ERROR_MODEL ? ISONN_OK : status;
    if (segment && segment->schedule) {
        count_bytes(arena_bytes, segment->schedule->arena_bytes);
        for (size_t i = 0; i < segment->result_count; i++)
            count_bytes(arena_bytes, segment->results[i].bytes);
    }
    isn_segment_release(program, segment);
    return ISONN_OK;
}

isonn_status isn_program_plan_entry(isonn_program *program, size_t graph, size_t *arena_bytes) {
    isn_region region = {.allocator = program->allocator};
    *arena_bytes = 0;
    const isonn_status status =
        plan_entry(program, &program->routines[graph], &region, arena_bytes);
    isn_region_clear(&region);
    count_bytes(arena_bytes, ISN_ALIGNMENT); /* for aligning a caller's arena */
    return status;
}

static isonn_status check_options(const isonn_program_options *options) {
    ISN_REQUIRE_ARGUMENT(options->threads >= 0 && options->threads <= ISN_MAX_THREADS,
                         "the thread count %d is not from 1 to %d", options->threads,
                         ISN_MAX_THREADS);
    ISN_REQUIRE_ARGUMENT(!(options->flags & ~(unsigned)ALL_FLAGS), "the flags 0x%x are not known",
                         options->flags & ~(unsigned)ALL_FLAGS);
    ISN_REQUIRE_ARGUMENT(options->cores || !options->core_count, "`cores` is NULL");
    ISN_REQUIRE_ARGUMENT(options->plugins || !options->plugin_count, "`plugins` is NULL");
    ISN_REQUIRE_ARGUMENT(options->pins || !options->pin_count, "`pins` is NULL");
    ISN_REQUIRE_ARGUMENT(options->custom_ops || !options->custom_op_count, "`custom_ops` is NULL");
    ISN_REQUIRE_ARGUMENT(options->input_shapes || !options->input_shape_count,
                         "`input_shapes` is NULL");
    for (size_t i = 0; i < options->core_count; i++)
        ISN_REQUIRE_ARGUMENT(isn_processor_is_usable(options->cores[i]),
                             "core %d is not available to this process", options->cores[i]);
    return ISONN_OK;
}

static isonn_status compile(isonn_program *program, const isonn_program_options *options) {
    ISN_TRY(check_options(options));
    ISN_TRY(isn_model_check(program->model));
    const size_t cores = options->core_count ? options->core_count : (size_t)isn_usable_cores();
    program->threads =
        options->threads ? options->threads : (int)ISN_MIN(cores, (size_t)ISN_MAX_THREADS);
    program->flags = options->flags;
    program->cached_plans = options->cached_plans ? options->cached_plans : DEFAULT_CACHED_PLANS;
    ISN_TRY(isn_program_open_backends(program, options));
    ISN_TRY(isn_program_make_module(program, options));
    ISN_TRY(index_module(program));
    ISN_TRY(isn_program_plan_entry(program, 0, &program->arena_bytes));
    ISN_TRY(isn_workers_create(program, options, &program->workers));
    if (program->threads == 1)
        return ISONN_OK;
    const isn_thread_pool_options pool_options = {
        program->threads, options->flags & ISONN_NEVER_SPIN, options->cores, options->core_count};
    return isn_thread_pool_create(program->allocator, &pool_options, &program->pool);
}

isonn_status isonn_program_create(isonn_model *model, const isonn_program_options *options,
                                  isonn_program **program) {
    ISN_REQUIRE_POINTER(program);
    *program = NULL;
    ISN_REQUIRE_POINTER(model);
    isonn_program_options own;
    ISN_TRY(ISN_READ_STRUCT(options, &own));
    isonn_program *created = isn_allocate_zeroed(model->module->allocator, 1, sizeof *created);
    if (!created)
        return isn_model_report(model, ISONN_ERROR_MEMORY);
    atomic_init(&created->references, 1);
    created->model = isn_model_retain(model);
    created->allocator = created->region.allocator = model->module->allocator;
    isn_mutex_init(&created->mutex);
    const isonn_status status = isn_model_report(model, compile(created, &own));
    if (status == ISONN_OK)
        *program = created;
    else
        isonn_program_release(created);
    return status;
}

isonn_program *isn_program_retain(isonn_program *program) {
    atomic_fetch_add(&program->references, 1);
    return program;
}

void isonn_program_release(isonn_program *program) {
    if (!program || atomic_fetch_sub(&program->references, 1) != 1)
        return;
    isn_workers_destroy(program->workers);
    isn_thread_pool_destroy(program->pool);
    for (size_t i = 0; program->routines && i < program->module->graph_count; i++)
        isn_routine_forget_segments(&program->routines[i]);
    for (size_t i = 0; i < program->backend_count; i++)
        program->backends[i]->destroy(program->backends[i]);
    isn_module_destroy(program->module);
    isn_region_clear(&program->region);
    isn_mutex_destroy(&program->mutex);
    isonn_model *model = program->model;
    isn_release(program->allocator, program);
    isonn_model_release(model);
}

size_t isonn_program_arena_size(const isonn_program *program) {
    return program ? program->arena_bytes : 0;
}

#include "codegen/code.h"
#include "codegen/lower.h"
#include "codegen/state.h"
#include "ir/infer.h"
#include "passes/inline.h"
#include "passes/passes.h"
#include "runtime/program.h"

#include <stdio.h>
#include <string.h>

#define MOST_FOLDING_ROUNDS 8
#define MOST_UNROLLED_NODES (2 * ISN_MICRO_MAX_STEPS)
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const isn_target targets[] = {
    {"portable", "kernels/micro/portable.h", ISN_PLAIN_C, 4, 64, 40, 80},
    {"cortex-m4", "kernels/cortex_m/dsp.h", ISN_ARM_DSP, 4, 14, 12, 12},
    {"cortex-m55", "kernels/cortex_m/helium.h", ISN_ARM_HELIUM, 8, 2, 5, 3},
};

static isonn_status choose_target(const char *name, const isn_target **target) {
    for (*target = targets; *target < targets + ISN_COUNT_OF(targets); (*target)++)
        if (!name || strcmp((*target)->name, name) == 0)
            return ISONN_OK;
    return ISN_FAIL(ISONN_ERROR_ARGUMENT,
                    "there is no target \"%s\": choose portable, cortex-m4 or cortex-m55",
                    isn_name_token(name).text);
}

isonn_status isn_check_code_name(const char *name) {
    /* A header of such a name would hide the C library's. */
    static const char *const taken[] = {"limits", "math",  "stdbool", "stddef",
                                        "stdint", "stdio", "stdlib",  "string"};
    const size_t length = strlen(name);
    ISN_REQUIRE_ARGUMENT(
        strspn(name, LETTERS) > 0 && length <= ISN_LONGEST_CODE_NAME &&
            strspn(name, LETTERS "0123456789_") == length,
        "the name \"%s\" must be a letter, then letters, digits or underscores, at "
        "most %d in all",
        isn_name_token(name).text, ISN_LONGEST_CODE_NAME);
    bool is_taken = (strncmp(name, "isn", 3) == 0 || strncmp(name, "ISN", 3) == 0) &&
                    (length == 3 || name[3] == '_');
    for (size_t i = 0; i < ISN_COUNT_OF(taken); i++)
        is_taken |= strcmp(name, taken[i]) == 0;
    ISN_REQUIRE_ARGUMENT(!is_taken, "the name \"%s\" is reserved", name);
    return ISONN_OK;
}

static isonn_status set_name(isonn_code *code, const char *name) {
    static const char *const endings[] = {".h", ".c", "_weights.c"};
    ISN_TRY(isn_check_code_name(name));
    for (size_t i = 0; name[i]; i++) {
        code->name[i] = name[i];
        code->macro[i] = (char)(name[i] >= 'a' ? name[i] - 'a' + 'A' : name[i]);
    }
    code->unit.name = code->name;
    for (size_t i = 0; i < ISN_CODE_FILES; i++) {
        snprintf(code->names[i].text, sizeof code->names[i].text, "%s%s", name, endings[i]);
        code->file_names[i] = code->names[i].text;
    }
    return ISONN_OK;
}

/* Converters leave the batch size free as a matter of course, so its default serves. */
static void fix_batch_sizes(isn_graph *graph) {
    for (size_t i = 0; i < graph->input_count; i++) {
        isn_tensor *input = graph->inputs[i];
        const isn_shape *declared = input->declared_shape;
        if (input->shape.rank > 0 && input->shape.dim[0] == ISONN_UNKNOWN && declared &&
            declared->rank == input->shape.rank)
            input->shape.dim[0] = declared->dim[0];
    }
}

/* Folding makes shapes known, which lets more be folded. */
static isonn_status settle(isn_graph *graph) {
    for (int round = 0; round < MOST_FOLDING_ROUNDS; round++) {
        const size_t before = graph->node_count;
        ISN_TRY(isn_infer_graph(graph));
        ISN_TRY(isn_fold_graph(graph));
        if (graph->node_count == before)
            break;
    }
    return isn_infer_graph(graph);
}

/* The parts that these passes would fuse have kernels, and the wholes have none. */
static isn_pass_options pass_options(void) {
    isn_pass_options options = {0};
    const char *name;
    for (size_t i = 0; (name = isn_pass_name(i)); i++)
        if (strcmp(name, "fuse_attention") == 0 || strcmp(name, "fuse_group_norms") == 0)
            options.disabled |= 1U << i;
    return options;
}

static isonn_status prepare_graph(isonn_code *code, const isonn_program_options *options) {
    isn_unit *unit = &code->unit;
    size_t index;
    ISN_TRY(isn_model_check(code->model));
    ISN_TRY(isn_model_find_graph(code->model, options->shaped_signature, &index));
    const isn_graph *original = code->model->module->graphs[index];
    ISN_TRY(original->status);
    unit->module = isn_module_clone(code->model->module);
    code->layouts = isn_unit_memory(unit, original->input_count, sizeof *code->layouts);
    if (!unit->module || !code->layouts)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < original->input_count; i++)
        code->layouts[i] = isn_model_layout(code->model, original->inputs[i]);
    isn_graph *graph = unit->module->graphs[index];
    unit->graph = graph;
    ISN_TRY(isn_replace_shapes(code->model, unit->module, options));
    fix_batch_sizes(graph);
    for (size_t i = 0; i < unit->module->graph_count; i++)
        ISN_TRY(isn_infer_graph(unit->module->graphs[i]));
    ISN_TRY(isn_unroll_loops(graph, MOST_UNROLLED_NODES));
    const isn_pass_options passes = pass_options();
    ISN_TRY(isn_run_passes(unit->module, &passes));
    if (unit->module->init_graph != ISN_NO_GRAPH)
        ISN_TRY(settle(unit->module->graphs[unit->module->init_graph]));
    return settle(graph);
}

static isonn_status plan_memory(isonn_code *code, size_t ram_bytes) {
    isn_unit *unit = &code->unit;
    const size_t state_bytes = isn_round_up(unit->state_bytes, ISN_ARENA_ALIGNMENT);
    isn_row_task *tasks = isn_unit_memory(unit, unit->step_count, sizeof *tasks);
    if (!tasks)
        return unit->status;
    uint64_t total = 0;
    for (size_t i = 0; i < unit->buffer_count; i++)
        total += unit->buffers[i].bytes;
    ISN_REQUIRE(total <= SIZE_MAX / 4, ISONN_ERROR_LIMIT, "its tensors are too large to plan");
    for (size_t i = 0; i < unit->step_count; i++)
        tasks[i] = unit->steps[i].task;
    const size_t usable = ram_bytes / ISN_ARENA_ALIGNMENT * ISN_ARENA_ALIGNMENT;
    const isn_row_problem problem = {tasks,
                                     unit->buffers,
                                     unit->step_count,
                                     unit->buffer_count,
                                     ISN_MICRO_ALIGNMENT,
                                     unit->target->move_cost,
                                     usable > state_bytes ? usable - state_bytes : ram_bytes > 0};
    ISN_TRY(isn_plan_rows(&problem, &unit->region, &unit->plan));
    code->scratch_bytes = isn_round_up(ISN_MAX(unit->plan.arena_bytes, 1), ISN_ARENA_ALIGNMENT);
    code->arena_bytes = code->scratch_bytes + state_bytes;
    ISN_REQUIRE(code->arena_bytes <= ISN_MICRO_MAX_BYTES, ISONN_ERROR_LIMIT,
                "its arena of %zu bytes is past the limit of %d", code->arena_bytes,
                ISN_MICRO_MAX_BYTES);
    ISN_REQUIRE(ram_bytes == 0 || code->arena_bytes <= ram_bytes, ISONN_ERROR_LIMIT,
                "no plan fits in %zu bytes of RAM: the least is %zu", ram_bytes, code->arena_bytes);
    return ISONN_OK;
}

static isonn_status print_files(isonn_code *code) {
    isn_print_report(code);
    isn_print_header(code);
    isn_print_source(code);
    isn_print_weights(code);
    bool has_failed = code->report.has_failed;
    for (size_t i = 0; i < ISN_CODE_FILES; i++) {
        has_failed |= code->texts[i].has_failed;
        code->file_texts[i] = code->texts[i].data;
    }
    return has_failed ? ISN_OUT_OF_MEMORY() : code->unit.status;
}

static isonn_status compile(isonn_code *code, const isonn_code_options *options) {
    isn_unit *unit = &code->unit;
    ISN_TRY(set_name(code, options->name ? options->name : "net"));
    ISN_TRY(choose_target(options->target, &unit->target));
    const isonn_program_options reference = {.struct_size = sizeof reference,
                                             .backend = "reference",
                                             .threads = 1,
                                             .input_shapes = options->input_shapes,
                                             .input_shape_count = options->input_shape_count,
                                             .shaped_signature = options->signature};
    ISN_TRY(prepare_graph(code, &reference));
    const char *const sources[] = {"kernels/micro/steps.h", "kernels/micro/ports.h",
                                   unit->target->source, "kernels/micro/bytes.h"};
    for (size_t i = 0; i < ISN_COUNT_OF(sources); i++)
        isn_unit_needs(unit, sources[i]);
    ISN_TRY(isn_lay_out_state(unit));
    ISN_TRY(isn_lower_graph(unit));
    isn_share_parameters(unit);
    ISN_TRY(plan_memory(code, options->ram_bytes));
    unit->node = NULL;
    if (options->self_test)
        ISN_TRY(isn_prepare_self_test(code, &reference));
    if (options->audio)
        ISN_TRY(isn_print_audio(code, options->audio));
    return print_files(code);
}

isonn_status isonn_compile(isonn_model *model, const isonn_code_options *options,
                           isonn_code **code) {
    ISN_REQUIRE_POINTER(code);
    *code = NULL;
    ISN_REQUIRE_POINTER(model);
    isonn_code_options own;
    ISN_TRY(ISN_READ_STRUCT(options, &own));
    const isonn_allocator *allocator = model->module->allocator;
    isonn_code *made = isn_allocate_zeroed(allocator, 1, sizeof *made);
    if (!made)
        return isn_model_report(model, ISONN_ERROR_MEMORY);
    made->model = isn_model_retain(model);
    made->unit.region.allocator = made->report.allocator = allocator;
    made->audio_header.allocator = made->audio_source.allocator = allocator;
    for (size_t i = 0; i < ISN_CODE_FILES; i++)
        made->texts[i].allocator = allocator;
    const isonn_status status = compile(made, &own);
    if (status == ISONN_OK)
        *code = made;
    else
        isonn_code_release(made);
    return isn_model_report(model, status);
}

isonn_status isonn_code_describe(const isonn_code *code, isonn_code_info *info) {
    ISN_REQUIRE_POINTER(code);
    const isonn_code_info own = {sizeof own,           code->arena_bytes, code->unit.state_bytes,
                                 code->constant_bytes, ISN_CODE_FILES,    code->file_names,
                                 code->file_texts,     code->report.data};
    return ISN_WRITE_STRUCT(&own, info);
}

void isonn_code_release(isonn_code *code) {
    if (!code)
        return;
    isonn_model *model = code->model;
    for (size_t i = 0; i < ISN_CODE_FILES; i++)
        isn_text_clear(&code->texts[i]);
    isn_text_clear(&code->report);
    isn_text_clear(&code->audio_header);
    isn_text_clear(&code->audio_source);
    isn_unit_clear(&code->unit);
    isn_module_destroy(code->unit.module);
    isn_release(model->module->allocator, code);
    isonn_model_release(model);
}

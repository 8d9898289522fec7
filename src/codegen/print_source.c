#include "codegen/code.h"
#include "codegen/fields.h"
#include "codegen/paste.h"

#include <string.h>

static void print_layers(const isonn_code *code, isn_text *text) {
    const isn_unit *unit = &code->unit;
    isn_text_print(text, "\n/* ======== The model ======== */\n\n");
    for (size_t i = 0; i < unit->array_count; i++)
        isn_text_print(text, "extern const %s %s[%zu];\n", isn_c_type(unit->arrays[i].type),
                       isn_array_name(unit, i).text, ISN_MAX(unit->arrays[i].count, 1));
    for (size_t i = 0; i < unit->layer_count; i++) {
        const isn_layer *layer = &unit->layers[i];
        if (!layer->params_type || layer->params_owner != i)
            continue;
        isn_text_print(text, "\n/* %s \"%s\" */\nstatic const %s %s_layer%zu = {\n%s};\n",
                       isn_name_token(isn_operator_name(layer->node)).text,
                       isn_name_token(isn_node_name(layer->node)).text, layer->params_type,
                       unit->name, i, layer->fields.data);
    }
}

/* Constants are numbered in the order in which the calls name them. */
static void print_call(const isn_unit *unit, const isn_row_call *call, isn_text *text,
                       isn_text *constants, size_t *constant_count) {
    const isn_micro_step *step = &unit->steps[call->task];
    const isn_layer *layer = &unit->layers[step->layer];
    if (call->is_move) {
        isn_text_print(text, "    {isn_move, NULL, %zu, 0, %zu, 0, {%zu, %zu}},\n", step->layer,
                       call->end, call->offsets[0], call->offsets[1]);
        return;
    }
    isn_text_print(text, "    {%s, ", layer->kernel);
    if (layer->params_type)
        isn_text_print(text, "&%s_layer%zu", unit->name, layer->params_owner);
    isn_text_print(text, "%s, %zu, %zu, %zu, %zu, {", layer->params_type ? "" : "NULL", step->layer,
                   call->begin * step->row_size, call->end * step->row_size,
                   step->task.scratch_bytes ? call->scratch : 0);
    for (size_t i = 0; i < step->task.operand_count; i++) {
        const isn_place place = step->places[i];
        isn_text_print(text, "%s", i ? ", " : "");
        if (place.space == ISN_IN_ARENA) {
            isn_text_print(text, "%zu", call->offsets[i]);
        } else if (place.space == ISN_IN_STATE) {
            isn_text_print(text, "ISN_STATE(%zu)", call->offsets[i]);
        } else {
            isn_text_print(text, "ISN_CONSTANT(%zu)", (*constant_count)++);
            isn_text_print(constants, "    (const char *)%s + %zu,\n",
                           isn_array_name(unit, place.index).text, call->offsets[i]);
        }
    }
    isn_text_print(text, "}},\n");
}

static void print_steps(const isn_unit *unit, isn_text *text) {
    isn_text constants = {text->allocator};
    size_t constant_count = 0;
    isn_text_print(text,
                   "\n/* kernel, parameters, layer, first row, end row, scratch, buffers */\n"
                   "static const isn_step %s_steps[] = {\n",
                   unit->name);
    for (size_t i = 0; i < unit->plan.call_count; i++)
        print_call(unit, &unit->plan.calls[i], text, &constants, &constant_count);
    isn_text_print(text,
                   "    {NULL, NULL, 0, 0, 0, 0, {0}},\n};\n\n"
                   "static const void *const %s_constants[] = {\n%s    NULL,\n};\n",
                   unit->name, constants.data ? constants.data : "");
    text->has_failed |= constants.has_failed;
    isn_text_clear(&constants);
}

static void print_ports(const isonn_code *code, isn_text *text, bool are_outputs) {
    const isn_unit *unit = &code->unit;
    const isn_graph *graph = unit->graph;
    isn_text_print(text, "\nstatic const isn_port %s_%s[] = {\n", unit->name,
                   are_outputs ? "outputs" : "inputs");
    const size_t count = are_outputs ? graph->output_count : graph->input_count;
    for (size_t i = 0; i < count; i++) {
        const isn_tensor *tensor = are_outputs ? graph->outputs[i] : graph->inputs[i];
        const isn_place place = are_outputs ? unit->outputs[i] : unit->inputs[i];
        const bool is_picture = !are_outputs && tensor->shape.rank == 4;
        const bool is_planar = is_picture && code->layouts[i] == ISONN_LAYOUT_NCHW;
        const int64_t *dim = tensor->shape.dim;
        isn_text_print(text, "    {%zu, %zu, %zu, %s, %d, %d, %d},\n",
                       unit->buffers[place.index].offset + place.offset,
                       isn_tensor_elements(tensor), isn_type_size(tensor->type),
                       isn_element_name(tensor->type),
                       is_picture ? (int)(dim[2] * dim[is_planar ? 3 : 1]) : 0,
                       is_picture ? (int)dim[is_planar ? 1 : 3] : 0, is_planar);
    }
    isn_text_print(text, "%s};\n", count ? "" : "    {0, 0, 0, 0, 0, 0, 0},\n");
}

static void print_reset(const isonn_code *code, isn_text *text) {
    const isn_unit *unit = &code->unit;
    isn_print_named(code, text, "\nvoid $_reset_state(void *state) {\n    (void)state;\n");
    for (size_t i = 0; i < unit->module->variable_count; i++) {
        const isn_place initial = unit->initial_state[i];
        const size_t bytes = isn_tensor_bytes(&unit->module->variables[i]);
        if (initial.space == ISN_IN_CONSTANT)
            isn_text_print(text, "    isn_copy((char *)state + %zu, %s, %zu);\n",
                           unit->variable_offsets[i], isn_array_name(unit, initial.index).text,
                           bytes);
        else
            isn_text_print(text, "    isn_fill((char *)state + %zu, %d, %zu);\n",
                           unit->variable_offsets[i], (int8_t)initial.index, bytes);
    }
    isn_text_print(text, "}\n");
}

static const char functions[] =
    "\nint $_run_apart(void *scratch, void *state) {\n"
    "    for (const isn_step *step = $_steps; step->kernel; step++) {\n"
    "#ifdef @_PROFILE\n        $_layer_begin((int)step->layer);\n#endif\n"
    "        const int status = isn_run_step(step, $_constants, scratch, state);\n"
    "#ifdef @_PROFILE\n        $_layer_end((int)step->layer);\n#endif\n"
    "        if (status != ISN_KERNEL_OK)\n            return status;\n"
    "    }\n    return 0;\n}\n\n"
    "void $_init(void *arena) {\n    $_reset_state((char *)arena + @_SCRATCH_BYTES);\n}\n\n"
    "int $_run(void *arena) {\n"
    "    return $_run_apart(arena, (char *)arena + @_SCRATCH_BYTES);\n}\n\n"
    "void *$_input(void *arena, int i) {\n"
    "    return i >= 0 && i < @_INPUT_COUNT ? (char *)arena + $_inputs[i].offset : NULL;\n}\n\n"
    "const void *$_output(void *arena, int j) {\n"
    "    return j >= 0 && j < @_OUTPUT_COUNT ? (char *)arena + $_outputs[j].offset : NULL;\n}\n\n"
    "int $_load_hwc(void *arena, int i, const void *values) {\n"
    "    return $_input(arena, i) ? isn_load_pictures(&$_inputs[i], arena, values, 0) : "
    "-1;\n}\n\n"
    "int $_load_chw(void *arena, int i, const void *values) {\n"
    "    return $_input(arena, i) ? isn_load_pictures(&$_inputs[i], arena, values, 1) : -1;\n}\n";

static void print_layer_names(const isonn_code *code, isn_text *text) {
    isn_print_named(code, text, "\n#ifdef @_PROFILE\nconst char *const $_layer_names[] = {\n");
    for (size_t i = 0; i < code->unit.layer_count; i++)
        isn_text_print(text, "    \"%s\",\n",
                       isn_name_token(isn_operator_name(code->unit.layers[i].node)).text);
    isn_text_print(text, "    NULL,\n};\n#endif\n");
}

static void print_self_test(const isonn_code *code, isn_text *text) {
    const isn_graph *graph = code->unit.graph;
    isn_print_named(code, text,
                    "\nint $_self_test(void *arena) {\n    uint32_t seed = 0;\n"
                    "    int status = 0;\n    $_init(arena);\n");
    isn_text_print(text, "    for (int run = 0; run < %d && status == 0; run++) {\n",
                   code->test_runs);
    isn_print_named(code, text,
                    "        for (int i = 0; i < @_INPUT_COUNT; i++)\n"
                    "            isn_fill_with_noise(&$_inputs[i], arena, &seed);\n"
                    "        status = $_run(arena);\n    }\n    $_init(arena);\n"
                    "    if (status != 0)\n        return status;\n");
    for (size_t i = 0; i < graph->output_count; i++) {
        const isn_expectation *expected = &code->expectations[i];
        const bool is_real = graph->outputs[i]->type == ISONN_FLOAT32;
        isn_text_print(text,
                       "    if (!isn_%s_match(&%s_outputs[%zu], arena, %s, %s))\n"
                       "        return %zu;\n",
                       is_real ? "reals" : "integers", code->name, i,
                       isn_array_name(&code->unit, expected->array).text,
                       is_real ? isn_float_token(expected->tolerance).text
                               : isn_integer_token((int64_t)expected->tolerance).text,
                       i + 1);
    }
    isn_text_print(text, "    return 0;\n}\n");
}

static bool names_infinity(const isn_unit *unit) {
    for (size_t i = 0; i < unit->layer_count; i++) {
        const char *fields = unit->layers[i].fields.data;
        if (fields && (strstr(fields, "INFINITY") || strstr(fields, "NAN")))
            return true;
    }
    return false;
}

void isn_print_source(isonn_code *code) {
    isn_text *text = &code->texts[ISN_SOURCE_FILE];
    isn_print_banner(code, text, "The network's kernels, its layers, and the steps that run them.");
    isn_print_named(code, text, "#include \"$.h\"\n\n");
    if (names_infinity(&code->unit))
        isn_text_print(text, "#include <math.h>\n\n");
    isn_print_named(code, text,
                    "#ifndef ISN_PRIVATE\n#define ISN_PRIVATE(name) "
                    "$_private_##name\n#endif\n\n#if defined(__GNUC__)\n"
                    "#pragma GCC diagnostic ignored \"-Wunused-function\"\n#endif\n");
    isn_paste_sources(text, code->unit.sources, code->unit.source_count);
    print_layers(code, text);
    print_steps(&code->unit, text);
    print_ports(code, text, false);
    print_ports(code, text, true);
    print_reset(code, text);
    isn_print_named(code, text, functions);
    print_layer_names(code, text);
    isn_text_add(text, code->audio_source.data, code->audio_source.size);
    if (code->expectations)
        print_self_test(code, text);
}

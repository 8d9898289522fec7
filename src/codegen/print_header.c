#include "codegen/code.h"

#include <inttypes.h>
#include <string.h>

void isn_print_banner(const isonn_code *code, isn_text *text, const char *what) {
    const char *source = code->unit.module->source, *slash = strrchr(source, '/');
    isn_text_print(text, "/* %s\n * Made by isonn %s from \"%s\", for the target %s. */\n", what,
                   isonn_version(), isn_name_token(slash ? slash + 1 : source).text,
                   code->unit.target->name);
}

void isn_print_named(const isonn_code *code, isn_text *text, const char *pattern) {
    while (*pattern) {
        const size_t plain = strcspn(pattern, "$@");
        isn_text_add(text, pattern, plain);
        pattern += plain;
        if (*pattern)
            isn_text_print(text, "%s", *pattern++ == '$' ? code->name : code->macro);
    }
}

const char *isn_c_type(isonn_type type) {
    switch (type) {
    case ISONN_INT8: return "int8_t";
    case ISONN_INT16: return "int16_t";
    case ISONN_UINT16: return "uint16_t";
    case ISONN_INT32: return "int32_t";
    case ISONN_INT64: return "int64_t";
    case ISONN_FLOAT32: return "float";
    case ISONN_FLOAT64: return "double";
    default: return "uint8_t";
    }
}

static void print_port(isonn_code *code, const isn_tensor *tensor, bool is_output, size_t index) {
    isn_text *text = &code->texts[ISN_HEADER_FILE];
    const char *kind = is_output ? "OUTPUT" : "INPUT", *word = is_output ? "output" : "input";
    const char *macro = code->macro;
    isn_text_print(text, "\n/* \"%s\": %s %s */\n", isn_name_token(tensor->name).text,
                   isn_type_name(tensor->type), isn_shape_text(&tensor->shape).text);
    isn_text_print(text, "typedef %s %s_%s%zu_t;\n", isn_c_type(tensor->type), code->name, word,
                   index);
    isn_text_print(text, "#define %s_%s%zu_BYTES %zu\n", macro, kind, index,
                   isn_tensor_bytes(tensor));
    isn_text_print(text, "#define %s_%s%zu_ELEMENTS %zu\n", macro, kind, index,
                   isn_tensor_elements(tensor));
    isn_text_print(text, "#define %s_%s%zu_RANK %d\n", macro, kind, index, tensor->shape.rank);
    isn_text_print(text, "#define %s_%s%zu_SHAPE {%s", macro, kind, index,
                   tensor->shape.rank ? "" : "1");
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        isn_text_print(text, "%s%" PRId64, axis ? ", " : "", tensor->shape.dim[axis]);
    isn_text_print(text, "}\n");
    if (tensor->quant.count > 1)
        return;
    isn_text_print(text, "#define %s_%s%zu_SCALE %s\n", macro, kind, index,
                   isn_float_token(isn_tensor_scale(tensor, 0)).text);
    isn_text_print(text, "#define %s_%s%zu_ZERO_POINT (%d)\n", macro, kind, index,
                   (int)isn_tensor_zero_point(tensor, 0));
}

static const char functions[] =
    "\n/* Resets the state. Call it before the first run. */\n"
    "void $_init(void *arena);\n"
    "/* Returns 0, or -1 for an index out of range and -2 for a division by zero. A run\n"
    " * overwrites the inputs, and writing an input may overwrite the outputs. */\n"
    "int $_run(void *arena);\n"
    "/* Each returns NULL if there is no such tensor. */\n"
    "void *$_input(void *arena, int i);\n"
    "const void *$_output(void *arena, int j);\n\n"
    "/* Fill an input of rank 4 from values of its type, in the order height, width, channels or\n"
    " * channels, height, width. They return 0, or -1 for any other input. */\n"
    "int $_load_hwc(void *arena, int i, const void *values);\n"
    "int $_load_chw(void *arena, int i, const void *values);\n\n"
    "/* The same with the state apart, so that models can share their scratch memory. Inputs and\n"
    " * outputs lie in the scratch. Both are aligned to 16. */\n"
    "void $_reset_state(void *state);\n"
    "int $_run_apart(void *scratch, void *state);\n\n"
    "#ifdef @_PROFILE\n"
    "/* The firmware supplies these. A layer that runs by rows begins and ends many times. */\n"
    "void $_layer_begin(int layer);\n"
    "void $_layer_end(int layer);\n"
    "extern const char *const $_layer_names[];\n"
    "#endif\n";

void isn_print_header(isonn_code *code) {
    const isn_unit *unit = &code->unit;
    const isn_graph *graph = unit->graph;
    const char *macro = code->macro;
    isn_text *text = &code->texts[ISN_HEADER_FILE];
    isn_print_banner(code, text, "A neural network in plain C.");
    isn_print_named(
        code, text,
        "#ifndef ISONN_MODEL_@_H\n#define ISONN_MODEL_@_H\n\n#include <stddef.h>\n#include "
        "<stdint.h>\n\n"
        "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
        "/* All the memory of a run, besides its stack: scratch memory, then state. The "
        "arena is\n * aligned to 16. */\n");
    isn_text_print(text, "#define %s_ARENA_BYTES %zu\n", macro, code->arena_bytes);
    isn_text_print(text, "#define %s_SCRATCH_BYTES %zu\n", macro, code->scratch_bytes);
    isn_text_print(text, "#define %s_STATE_BYTES %zu\n\n", macro, unit->state_bytes);
    isn_text_print(text, "#define %s_INPUT_COUNT %zu\n", macro, graph->input_count);
    isn_text_print(text, "#define %s_OUTPUT_COUNT %zu\n", macro, graph->output_count);
    isn_text_print(text, "#define %s_LAYER_COUNT %zu\n", macro, unit->layer_count);
    isn_text_print(text, "\n/* A stored value q means SCALE * (q - ZERO_POINT). */\n");
    for (size_t i = 0; i < graph->input_count; i++)
        print_port(code, graph->inputs[i], false, i);
    for (size_t i = 0; i < graph->output_count; i++)
        print_port(code, graph->outputs[i], true, i);
    isn_print_named(code, text, functions);
    isn_text_add(text, code->audio_header.data, code->audio_header.size);
    if (code->expectations)
        isn_print_named(
            code, text,
            "\n/* Runs the model on noise, and resets its state. Returns 0 if the outputs "
            "are right, else\n * one more than the first wrong one's number, or the "
            "run's failure. */\nint $_self_test(void *arena);\n");
    isn_text_print(text, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
}

/* The audio front end that feeds a model's first input. */
#include "codegen/audio.h"
#include "codegen/code.h"
#include "codegen/fields.h"
#include "runtime/api.h"

static const char declarations[] =
    "/* Fills the state, which is aligned to 4, with silence. Call it first. */\n"
    "void $_audio_reset(void *state);\n"
    "/* Takes samples until they run out or a frame is complete, and sets *used. Returns 1 after "
    "a\n"
    " * frame, else 0. */\n"
    "int $_audio_push(void *state, const int16_t *samples, size_t count, size_t *used);\n"
    "/* Writes the latest @_AUDIO_FRAMES frames, oldest first, to input 0. */\n"
    "void $_audio_load(void *state, void *arena);\n";

static const char definitions[] =
    "};\n\nvoid $_audio_reset(void *state) {\n    isn_audio_reset(&$_front_end, state);\n}\n\n"
    "int $_audio_push(void *state, const int16_t *samples, size_t count, size_t *used) {\n"
    "    return isn_audio_push(&$_front_end, state, samples, count, used);\n}\n\n"
    "void $_audio_load(void *state, void *arena) {\n"
    "    isn_copy($_input(arena, 0), isn_audio_state_in(&$_front_end, state).history,\n"
    "             @_INPUT0_BYTES);\n}\n";

static void print_definitions(isonn_code *code, const isn_audio_design *design,
                              const isn_tensor *input) {
    isn_unit *unit = &code->unit;
    const isn_audio *audio = &design->audio;
    isn_text *text = &code->audio_source;
    const bool is_real = input->type == ISONN_FLOAT32;
    isn_text_print(
        text,
        "\nstatic const isn_audio %s_front_end = {\n    .analyze = %s,\n"
        "    .window = %d,\n    .hop = %d,\n    .half = %d,\n    .bands = %d,\n"
        "    .features = %d,\n    .frames = %d,\n    .element_bytes = %d,\n"
        "    .storage = {%s, %d, %d, %d},\n    .scale = %s,\n",
        code->name, design->analysis, (int)audio->window, (int)audio->hop, (int)audio->half,
        (int)audio->bands, (int)audio->features, (int)audio->frames, (int)audio->element_bytes,
        isn_element_name(input->type), (int)isn_tensor_zero_point(input, 0),
        is_real ? 0 : (int)isn_type_min(input->type), is_real ? 0 : (int)isn_type_max(input->type),
        isn_float_token(isn_tensor_scale(input, 0)).text);
    for (size_t i = 0; i < design->table_count; i++) {
        const isn_audio_table *table = &design->tables[i];
        const isn_place place =
            isn_new_constant(unit, table->name, table->type, table->data, table->count);
        if (!unit->status)
            isn_text_print(text, "    .%s = %s,\n", table->name,
                           isn_array_name(unit, place.index).text);
    }
    isn_print_named(code, text, definitions);
}

isonn_status isn_print_audio(isonn_code *code, const isonn_audio_options *options) {
    isn_unit *unit = &code->unit;
    isn_audio_design design;
    ISN_TRY(isn_design_audio(options, &unit->region, &design));
    ISN_REQUIRE_ARGUMENT(unit->graph->input_count > 0, "it has no input for audio features");
    const isn_tensor *input = unit->graph->inputs[0];
    const size_t count = isn_tensor_elements(input);
    isn_audio *audio = &design.audio;
    ISN_REQUIRE_ARGUMENT(input->type == ISONN_FLOAT32 ||
                             (input->quant.count == 1 && isn_type_bits(input->type) <= 16),
                         "audio features need input 0 to be float32 or quantized, not plain %s",
                         isn_type_name(input->type));
    ISN_REQUIRE_ARGUMENT(count > 0 && count % (size_t)audio->features == 0,
                         "input 0, of shape %s, does not hold whole frames of %d features",
                         isn_shape_text(&input->shape).text, (int)audio->features);
    audio->frames = (int32_t)(count / (size_t)audio->features);
    audio->element_bytes = (int32_t)isn_type_size(input->type);
    isn_unit_needs(unit, design.source);
    print_definitions(code, &design, input);
    const struct {
        const char *name;
        int32_t value;
    } macros[] = {{"SAMPLE_RATE", design.sample_rate},
                  {"WINDOW", audio->window},
                  {"HOP", audio->hop},
                  {"FEATURES", audio->features},
                  {"FRAMES", audio->frames},
                  {"STATE_BYTES", isn_audio_state_bytes(audio)}};
    isn_text_print(&code->audio_header,
                   "\n/* The audio front end. The window and hop count samples. */\n");
    for (size_t i = 0; i < ISN_COUNT_OF(macros); i++)
        isn_text_print(&code->audio_header, "#define %s_AUDIO_%s %d\n", code->macro, macros[i].name,
                       (int)macros[i].value);
    isn_print_named(code, &code->audio_header, declarations);
    return code->audio_header.has_failed || code->audio_source.has_failed ? ISONN_ERROR_MEMORY
                                                                          : unit->status;
}

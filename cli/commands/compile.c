#include "cli/data/features.h"
#include "cli/frame/files.h"
#include "cli/frame/json.h"
#include "cli/model/session.h"
#include "codegen/code.h"

#include <string.h>

static const char *const targets[] = {"portable", "cortex-m4", "cortex-m55"};

static void release_code(void *code) {
    isonn_code_release(code);
}

static isonn_status print_json(isonn_code *code, const isonn_code_info *info) {
    const isn_layer_report *layers = isn_report_layers(&code->unit);
    if (!layers)
        return code->unit.status;
    cli_json json = {stdout};
    cli_json_object(&json, NULL);
    cli_json_integer(&json, "arena_bytes", (int64_t)info->arena_bytes);
    cli_json_integer(&json, "state_bytes", (int64_t)info->state_bytes);
    cli_json_integer(&json, "constant_bytes", (int64_t)info->constant_bytes);
    cli_json_array(&json, "files");
    for (size_t i = 0; i < info->file_count; i++)
        cli_json_text(&json, NULL, info->file_names[i]);
    cli_json_end(&json);
    cli_json_array(&json, "layers");
    for (size_t i = 0; i < code->unit.layer_count; i++) {
        cli_json_object(&json, NULL);
        cli_json_text(&json, "operator", isn_operator_name(layers[i].node));
        cli_json_text(&json, "name", isn_node_name(layers[i].node));
        cli_json_integer(&json, "calls", (int64_t)layers[i].calls);
        cli_json_integer(&json, "ram_bytes", (int64_t)layers[i].ram_bytes);
        cli_json_integer(&json, "flash_bytes", (int64_t)layers[i].flash_bytes);
        cli_json_end(&json);
    }
    cli_json_end(&json);
    cli_json_end(&json);
    return ISONN_OK;
}

static isonn_status write_files(cli_call *call, const isonn_code_info *info) {
    const char *folder = cli_text(call, "output-dir", NULL);
    ISN_TRY(cli_make_folder(call, folder));
    for (size_t i = 0; i < info->file_count; i++) {
        const char *path = cli_format(call, "%s/%s", folder, info->file_names[i]);
        if (!path)
            return ISONN_ERROR_MEMORY;
        ISN_TRY(cli_write_file(call, path, info->file_texts[i], strlen(info->file_texts[i])));
    }
    return ISONN_OK;
}

static isonn_status compile_model(cli_call *call) {
    const char *name = cli_text(call, "name", "net");
    if (isn_check_code_name(name) != ISONN_OK)
        return CLI_BAD_USAGE;
    isonn_audio_options audio;
    ISN_TRY(cli_chosen_audio(call, &audio));
    cli_session session = {0};
    ISN_TRY(cli_load_model(call, call->operands[0], &session));
    const isonn_code_options options = {.struct_size = sizeof options,
                                        .target = targets[cli_choice(call, "target", 0)],
                                        .name = name,
                                        .ram_bytes = (size_t)cli_integer(call, "ram", 0),
                                        .self_test = cli_has(call, "self-test"),
                                        .signature = session.signature,
                                        .audio = audio.features ? &audio : NULL,
                                        .input_shapes = session.shapes,
                                        .input_shape_count =
                                            session.shapes ? session.input_count : 0};
    isonn_code *code;
    ISN_TRY(isonn_compile(session.model, &options, &code));
    ISN_TRY(cli_defer(call, release_code, code));
    isonn_code_info info = {sizeof info};
    ISN_TRY(isonn_code_describe(code, &info));
    ISN_TRY(write_files(call, &info));
    if (cli_has(call, "json"))
        return print_json(code, &info);
    fputs(info.report, stdout);
    return ISONN_OK;
}

static const cli_option options[] = {
    {"output-dir", CLI_FOLDER, "DIR", "Write NAME.h, NAME.c and NAME_weights.c here", 'o',
     .is_required = true},
    {"target", CLI_CHOICE, "portable|cortex-m4|cortex-m55",
     "Any core (the default); DSP instructions, as on the M4, M7 and M33; or Helium"},
    {"name", CLI_TEXT, "NAME", "What the files and their symbols begin with (default: net)"},
    {"ram", CLI_INTEGER, "BYTES", "Find the fastest plan whose arena is at most this large",
     .minimum = 1, .maximum = INT32_MAX},
    {"self-test", CLI_FLAG, NULL, "Add a function that checks the outputs on the device"},
    {0},
};

const cli_command cli_compile_command = {
    .name = "compile",
    .operands = "MODEL",
    .summary = "Compile a model to C for a microcontroller",
    .description = "Writes plain C99 that needs no interpreter, heap or library, and prints each "
                   "layer's RAM and flash. Integer models give the same bits as on this machine.\n"
                   "Shapes must be fixed: --shape sets free ones. Whatever cannot be compiled is "
                   "listed, and then nothing is written.",
    .examples = "isonn compile model.tflite --target cortex-m4 --name net -o firmware/net",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options, cli_model_options, cli_sound_options, cli_json_options},
    .run = compile_model,
};

#include "cli/frame/print.h"
#include "cli/model/metadata.h"
#include "cli/model/written.h"

/* Adds what the user can do about a refusal. */
static isonn_status advise(const cli_session *session, isonn_convert_options options,
                           isonn_status status) {
    char message[ISN_MESSAGE_CAPACITY];
    (void)snprintf(message, sizeof message, "%s", isn_error_message());
    if (status == ISONN_ERROR_ARGUMENT && !session->shapes)
        return ISN_FAIL(status, "%s; give --shape", message);
    isonn_tflite *tflite = NULL;
    const bool may_help = status == ISONN_ERROR_UNSUPPORTED && !options.allow_inexact;
    options.allow_inexact = true;
    const bool helps = may_help && isonn_convert(session->model, &options, &tflite) == ISONN_OK;
    isonn_tflite_release(tflite);
    return ISN_FAIL(status, "%s%s", message,
                    helps ? "\n--allow-inexact writes it with the nearest arithmetic" : "");
}

static isonn_status convert(cli_call *call) {
    cli_session session;
    ISN_TRY(cli_load_source(call, &session));
    ISN_TRY(cli_carry_metadata(call, &session));
    const isonn_convert_options options = {sizeof options, session.signature, session.shapes,
                                           session.shapes ? session.input_count : 0,
                                           cli_has(call, "allow-inexact")};
    isonn_tflite *tflite;
    const isonn_status status = isonn_convert(session.model, &options, &tflite);
    if (status != ISONN_OK)
        return advise(&session, options, status);
    cli_written written;
    ISN_TRY(cli_write_tflite(call, &session, tflite, &written));
    if (!cli_has(call, "json")) {
        cli_print_written(call, &written);
        for (size_t i = 0; i < written.info.inexact_count; i++)
            printf("%s  %s\n", i == 0 ? "not exact:\n" : "",
                   cli_name_text(written.info.inexact[i]).text);
        return ISONN_OK;
    }
    cli_json *json = &(cli_json){stdout};
    cli_json_object(json, NULL);
    cli_json_written(json, call, &written);
    cli_json_array(json, "inexact");
    for (size_t i = 0; i < written.info.inexact_count; i++)
        cli_json_text(json, NULL, written.info.inexact[i]);
    cli_json_end(json);
    cli_json_end(json);
    return ISONN_OK;
}

static const cli_option options[] = {
    {"allow-inexact", CLI_FLAG, NULL,
     "Where .tflite lacks the model's integer arithmetic, write the nearest"},
    {0},
};

const cli_command cli_convert_command = {
    .name = "convert",
    .operands = "MODEL",
    .summary = "Write a model as a standard .tflite file",
    .description =
        "Writes any model that isonn reads with TensorFlow Lite's builtin operators, for fixed "
        "shapes. A free batch size becomes 1, and --shape sets any other free dimension.\n"
        "Integer nodes that would give other bits, such as ONNX's, which round ties to even, are "
        "listed. The file is then written only with --allow-inexact.",
    .examples = "isonn convert model.onnx --shape 1,3,240,320 -o model.tflite",
    .min_operands = 1,
    .max_operands = 1,
    .options = {cli_tflite_options, options, cli_model_options, cli_json_options},
    .run = convert,
};

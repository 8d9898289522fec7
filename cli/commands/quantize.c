#include "base/thread_pool.h"
#include "cli/frame/print.h"
#include "cli/frame/progress.h"
#include "cli/model/calibration.h"
#include "cli/model/metadata.h"
#include "cli/model/micro_gaps.h"
#include "cli/model/written.h"
#include "runtime/model.h"

#include <math.h>
#include <string.h>

#define NAME_WIDTH 44

typedef struct calibration {
    cli_call *call;
    cli_samples *sets;
    cli_array *sample;
    cli_progress progress;
    size_t read_count;
    const char *failure; /* of a sample: it names the file */
} calibration;

static isonn_status read_sample(void *user, size_t sample, size_t index,
                                const isonn_tensor_info *input) {
    calibration *job = user;
    const isonn_status status = cli_read_sample(job->call, &job->sets[index], sample, job->sample);
    if (status != ISONN_OK) {
        job->failure = cli_format(job->call, "%s", isn_error_message());
        return status;
    }
    if (input->bytes > 0)
        memcpy(input->data, job->sample->data, input->bytes);
    if (index == 0)
        cli_progress_show(&job->progress, job->read_count++);
    return ISONN_OK;
}

static isonn_type port_type(const cli_call *call, const char *name) {
    static const isonn_type types[] = {ISONN_TYPE_NONE, ISONN_INT8, ISONN_UINT8, ISONN_INT16,
                                       ISONN_FLOAT32};
    return types[1 + cli_choice(call, name, -1)];
}

static isonn_status choose_options(cli_call *call, isonn_quantize_options *options) {
    const char **layers = ISN_REGION_NEW(&call->region, const char *, call->setting_count + 1);
    if (!layers)
        return ISN_OUT_OF_MEMORY();
    const bool has_percentile = cli_has(call, "percentile");
    *options = (isonn_quantize_options){
        .struct_size = sizeof *options,
        .read_sample = read_sample,
        .activations = cli_choice(call, "activations", 0) ? ISONN_INT16 : ISONN_INT8,
        .input_type = port_type(call, "input-type"),
        .output_type = port_type(call, "output-type"),
        .ranges = (isonn_range_method)cli_choice(
            call, "ranges", has_percentile ? ISONN_RANGE_PERCENTILE : ISONN_RANGE_MIN_MAX),
        .percentile = cli_real(call, "percentile", 0),
        .flags = (cli_has(call, "no-bias-correction") ? ISONN_NO_BIAS_CORRECTION : 0) |
                 (cli_has(call, "dense-per-tensor") ? ISONN_DENSE_PER_TENSOR : 0),
        .float_layers = layers,
        .threads = (int)cli_integer(call, "threads", 0),
    };
    while ((layers[options->float_layer_count] =
                cli_nth_text(call, "keep-float", options->float_layer_count)))
        options->float_layer_count++;
    CLI_REQUIRE_USAGE(!has_percentile || options->ranges == ISONN_RANGE_PERCENTILE,
                      "--percentile goes with --ranges percentile");
    const isonn_type ports[] = {options->input_type, options->output_type};
    for (size_t i = 0; i < ISN_COUNT_OF(ports); i++)
        CLI_REQUIRE_USAGE(!isn_type_is_integer(ports[i]) ||
                              isn_type_bits(ports[i]) == isn_type_bits(options->activations),
                          "--%s-type %s does not go with --activations %s", i ? "output" : "input",
                          isn_type_name(ports[i]), isn_type_name(options->activations));
    return ISONN_OK;
}

static isonn_quantized_layer layer_at(const isonn_tflite *tflite, size_t index) {
    isonn_quantized_layer layer = {sizeof layer};
    (void)isonn_tflite_layer(tflite, index, &layer);
    return layer;
}

static void print_layers(const isonn_tflite *tflite, size_t count) {
    printf("%-16s %-*s %-7s %9s %13s %8s\n", "operator", NAME_WIDTH, "layer", "type", "weights",
           "largest error", "SNR, dB");
    for (size_t i = 0; i < count; i++) {
        const isonn_quantized_layer layer = layer_at(tflite, i);
        printf("%-16s %-*s %-7s %9s %13.3g %8.1f%s%s%s\n", layer.op, NAME_WIDTH,
               cli_short_name_text(layer.name, NAME_WIDTH).text, isn_type_name(layer.type),
               layer.weight_bytes ? cli_bytes_text((double)layer.weight_bytes).text : "",
               layer.largest_error, layer.decibels, layer.is_output ? "  output" : "",
               layer.float_cause ? "  in float: " : "", layer.float_cause ? layer.float_cause : "");
    }
    printf("\n");
}

static void write_layers(cli_json *json, const isonn_tflite *tflite, size_t count) {
    cli_json_array(json, "layers");
    for (size_t i = 0; i < count; i++) {
        const isonn_quantized_layer layer = layer_at(tflite, i);
        cli_json_object(json, NULL);
        cli_json_text(json, "operator", layer.op);
        cli_json_text(json, "name", layer.name);
        cli_json_text(json, "type", isn_type_name(layer.type));
        cli_json_text(json, "float_cause", layer.float_cause);
        cli_json_bool(json, "is_output", layer.is_output);
        cli_json_real(json, "scale", layer.scale);
        cli_json_integer(json, "zero_point", layer.zero_point);
        cli_json_integer(json, "weight_bytes", (int64_t)layer.weight_bytes);
        cli_json_real(json, "largest_error", layer.largest_error);
        cli_json_real(json, "snr_db", layer.decibels);
        cli_json_end(json);
    }
    cli_json_end(json);
}

static isonn_status quantize(cli_call *call) {
    isonn_quantize_options options;
    ISN_TRY(choose_options(call, &options));
    cli_session session;
    calibration job = {call};
    ISN_TRY(cli_load_source(call, &session));
    ISN_TRY(cli_open_calibration(call, &session, &job.sets));
    ISN_TRY(cli_carry_metadata(call, &session));
    ISN_TRY(cli_new_arrays(call, 1, &job.sample));
    options.user = &job;
    options.sample_count =
        ISN_MIN(job.sets->count, (size_t)cli_integer(call, "samples", INT32_MAX));
    options.signature = session.signature;
    options.input_shapes = session.shapes;
    options.input_shape_count = session.input_count;
    job.progress = cli_progress_begin("calibrating", options.sample_count);
    isonn_tflite *tflite;
    const isonn_status status = isonn_quantize(session.model, &options, &tflite);
    if (status != ISONN_OK)
        return job.failure ? ISN_FAIL(status, "%s", job.failure) : status;
    cli_written written;
    ISN_TRY(cli_write_tflite(call, &session, tflite, &written));
    cli_progress_erase();
    cli_note_micro_gaps(written.model->module->graphs[0]);
    if (!cli_has(call, "json")) {
        print_layers(tflite, written.info.layer_count);
        cli_print_written(call, &written);
        return ISONN_OK;
    }
    cli_json *json = &(cli_json){stdout};
    cli_json_object(json, NULL);
    cli_json_written(json, call, &written);
    cli_json_integer(json, "samples", (int64_t)options.sample_count);
    write_layers(json, tflite, written.info.layer_count);
    cli_json_end(json);
    return ISONN_OK;
}

static const cli_option options[] = {
    {"calibration", CLI_FILE, "[NAME=]SAMPLES",
     "An .npy with a leading sample axis, or a folder of pictures, sounds or arrays. Repeat it for "
     "each input",
     .is_required = true},
    {"samples", CLI_INTEGER, "N", "Calibrate on the first N samples only", .minimum = 1,
     .maximum = INT32_MAX},
    {"activations", CLI_CHOICE, "int8|int16", "Their type (default: int8). Weights are int8"},
    {"input-type", CLI_CHOICE, "int8|uint8|int16|float32",
     "What float inputs become (default: as the layers that read them)"},
    {"output-type", CLI_CHOICE, "int8|uint8|int16|float32",
     "What float outputs become (default: as the layers that write them)"},
    {"ranges", CLI_CHOICE, "min-max|percentile|kl",
     "How each tensor's range is chosen (default: min-max)"},
    {"percentile", CLI_REAL, "P",
     "The share of values that each end of a range keeps (default: 99.99)", .minimum = 51,
     .maximum = 100},
    {"keep-float", CLI_TEXT, "LAYER",
     "Leave a layer in float, by its name or operator; * stands for any text. May be repeated"},
    {"no-bias-correction", CLI_FLAG, NULL,
     "Leave in the mean error that rounding the weights causes"},
    {"dense-per-tensor", CLI_FLAG, NULL,
     "Give fully connected weights one scale, for older runtimes"},
    {"threads", CLI_INTEGER, "N", "Threads to use (default: one for each usable core)",
     .minimum = 1, .maximum = ISN_MAX_THREADS},
    {0},
};

const cli_command cli_quantize_command = {
    .name = "quantize",
    .operands = "MODEL",
    .summary = "Quantize a float model to an int8 or int16x8 .tflite file",
    .description =
        "Runs the model on the samples to find each tensor's range, and writes a standard .tflite "
        "file with per-channel int8 weights. A few hundred samples like the real ones are enough.\n"
        "It prints each layer's error against the float model, on 8 of the samples. Where the "
        "signal-to-noise ratio drops sharply, try --keep-float, --ranges or --activations int16.",
    .examples = "isonn quantize model.onnx --calibration samples.npy -o int8.tflite\n"
                "isonn quantize model.tflite --calibration photos --std 255 --input-type float32 "
                "-o int8.tflite",
    .min_operands = 1,
    .max_operands = 1,
    .options = {cli_tflite_options, options, cli_json_options, cli_model_options,
                CLI_INPUT_OPTIONS},
    .run = quantize,
};

#include "cli/data/compare.h"
#include "cli/data/fit.h"
#include "cli/frame/json.h"
#include "cli/frame/print.h"
#include "cli/model/inputs.h"
#include "cli/model/pairing.h"
#include "runtime/model.h"

#include <string.h>
#include <sys/stat.h>

#define NAME_WIDTH 36

typedef struct side {
    cli_session session;
    isonn_program_options options;
    cli_array *inputs, *outputs;
    cli_recording recording;
} side;

typedef struct row {
    const cli_layer *layer; /* of an output, only the name is set, and `node` is its number */
    cli_difference difference;
} row;

typedef struct diff {
    cli_call *call;
    side expected, actual;
    row *layers, *outputs;
    size_t layer_count;
    const row *first, *worst;
} diff;

static bool is_model(const char *path) {
    struct stat found;
    return cli_has_extension(path, "tflite|lite|circle|onnx|zip|nnpkg") ||
           (stat(path, &found) == 0 && S_ISDIR(found.st_mode));
}

/* Gives one side the numbers that the other's inputs hold. */
static isonn_status share_inputs(cli_call *call, const side *from, side *to) {
    ISN_TRY(cli_new_arrays(call, to->session.input_count, &to->inputs));
    for (size_t i = 0; i < to->session.input_count; i++) {
        const isonn_tensor_info *input = &to->session.inputs[i].info;
        const cli_array *source = &from->inputs[i];
        isn_shape shape = cli_info_shape(input);
        shape = isn_shape_compatible(&source->shape, &shape) ? source->shape
                                                             : cli_smallest_shape(input);
        CLI_REQUIRE_INPUT(cli_shapes_correspond(&source->shape, &shape),
                          "input %zu has the shape %s in %s, but %s in %s", i,
                          isn_shape_text(&source->shape).text, from->session.path,
                          isn_shape_text(&shape).text, to->session.path);
        ISN_TRY(cli_rearrange(source, &shape, &to->inputs[i]));
        const isonn_status status = cli_fit_type(input, true, &to->inputs[i]);
        if (status != ISONN_OK)
            return ISN_FAIL_AT(status, "%s: input %zu", to->session.path, i);
    }
    return ISONN_OK;
}

static isonn_status load_sides(diff *job) {
    cli_call *call = job->call;
    const size_t models = call->operand_count > 1 && is_model(call->operands[1]) ? 2 : 1;
    side *expected = &job->expected;
    side *actual = &job->actual;
    expected->options = actual->options = cli_chosen_program_options(call);
    expected->options.backend =
        cli_text(call, "against", models == 1 ? "reference" : actual->options.backend);
    expected->options.isa = cli_text(call, "against-isa", expected->options.isa);
    ISN_TRY(cli_load_model(call, call->operands[0], &expected->session));
    actual->session = expected->session;
    if (models == 2)
        ISN_TRY(cli_load_model(call, call->operands[1], &actual->session));
    const cli_session *a = &expected->session;
    const cli_session *b = &actual->session;
    CLI_REQUIRE_INPUT(a->input_count == b->input_count && a->output_count == b->output_count,
                      "%s has %zu inputs and %zu outputs, but %s has %zu and %zu", a->path,
                      a->input_count, a->output_count, b->path, b->input_count, b->output_count);

    /* A quantized file remembers how pixels were scaled for the model that it came from. */
    for (size_t i = 0; i < a->input_count; i++)
        if (b->inputs[i].was_calibrated_so && a->inputs[i].normalization.std[0] == 0)
            a->inputs[i].normalization = b->inputs[i].normalization;

    /* Noise must stay within what a quantized input can hold. */
    const bool is_led_by_actual = call->operand_count == models && b->input_count > 0 &&
                                  b->inputs->info.scale_count > a->inputs->info.scale_count;
    side *leader = is_led_by_actual ? actual : expected;
    cli_inputs inputs;
    ISN_TRY(cli_gather_inputs(call, &leader->session, call->operands + models,
                              call->operand_count - models, CLI_FILES_OR_RANDOM, &inputs));
    expected->inputs = actual->inputs = inputs.arrays;
    return models == 1 ? ISONN_OK
                       : share_inputs(call, leader, is_led_by_actual ? expected : actual);
}

/* Watching layers turns fusion off, so the outputs come from a second, ordinary run. */
static isonn_status run_side(cli_call *call, side *one) {
    cli_session *session = &one->session;
    one->recording.call = call;
    ISN_TRY(cli_compile_observed(call, &one->options, cli_record_layer, &one->recording, session));
    ISN_TRY(cli_feed_all(session, one->inputs));
    ISN_TRY(isonn_run(session->execution));
    ISN_TRY(cli_compile_model(call, &one->options, session));
    ISN_TRY(cli_feed_all(session, one->inputs));
    ISN_TRY(isonn_run(session->execution));
    ISN_TRY(cli_new_arrays(call, session->output_count, &one->outputs));
    for (size_t i = 0; i < session->output_count; i++)
        ISN_TRY(cli_fetch(session, i, &one->outputs[i]));
    return ISONN_OK;
}

static isonn_status compare_layers(diff *job) {
    const cli_recording *actual = &job->actual.recording;
    const bool has_one_format = strcmp(job->expected.session.model->module->format,
                                       job->actual.session.model->module->format) == 0;
    const cli_layer **partners = NULL;
    ISN_TRY(cli_pair_layers(&job->expected.recording, actual, &partners));
    job->layers = ISN_REGION_NEW(&job->call->region, row, actual->count);
    if (!job->layers)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < actual->count; i++) {
        if (!partners[i])
            continue;
        row *entry = &job->layers[job->layer_count++];
        entry->layer = &actual->layers[i];
        if (has_one_format)
            cli_compare(&partners[i]->array, &entry->layer->array, &entry->difference);
        else
            entry->difference = cli_compare_any_layout(&partners[i]->array, &entry->layer->array);
        if (entry->difference.differing == 0)
            continue;
        job->first = job->first ? job->first : entry;
        if (!job->worst || cli_decibels(&entry->difference) < cli_decibels(&job->worst->difference))
            job->worst = entry;
    }
    return ISONN_OK;
}

static isonn_status compare_outputs(diff *job) {
    const cli_session *session = &job->actual.session;
    job->outputs = ISN_REGION_NEW(&job->call->region, row, session->output_count);
    cli_layer *layers = ISN_REGION_NEW(&job->call->region, cli_layer, session->output_count);
    if (!job->outputs || !layers)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < session->output_count; i++) {
        const cli_array *expected = &job->expected.outputs[i];
        const cli_array *actual = &job->actual.outputs[i];
        CLI_REQUIRE_INPUT(cli_shapes_correspond(&expected->shape, &actual->shape),
                          "output %zu has the shape %s on one side, but %s on the other", i,
                          isn_shape_text(&expected->shape).text,
                          isn_shape_text(&actual->shape).text);
        layers[i] = (cli_layer){i, "output", session->outputs[i].name};
        job->outputs[i].layer = &layers[i];
        cli_compare(expected, actual, &job->outputs[i].difference);
    }
    return ISONN_OK;
}

static void print_row(const row *entry) {
    const cli_difference *difference = &entry->difference;
    printf("%6zu  %-22s %9zu/%-9zu", entry->layer->node, cli_name_text(entry->layer->op).text,
           difference->differing, difference->count);
    if (difference->differing > 0)
        printf(" %10.3g %7.1f", difference->largest_error, cli_decibels(difference));
    else
        printf(" %10s %7s", "same", "");
    printf("  %s\n", cli_short_name_text(entry->layer->name, NAME_WIDTH).text);
}

static void print_report(const diff *job) {
    printf("%s on %s, against %s on %s\n\n", cli_name_text(job->actual.session.path).text,
           job->actual.options.backend, cli_name_text(job->expected.session.path).text,
           job->expected.options.backend);
    printf("%6s  %-22s %-19s %10s %7s  %s\n", "node", "operator", "   differ/of", "max error",
           "SNR dB", "name");
    for (size_t i = 0; i < job->layer_count; i++)
        print_row(&job->layers[i]);
    size_t differing = 0;
    for (size_t i = 0; i < job->actual.session.output_count; i++) {
        print_row(&job->outputs[i]);
        differing += job->outputs[i].difference.differing > 0;
    }
    printf("\n%zu of %zu layers have a partner", job->layer_count, job->actual.recording.count);
    if (job->first) {
        const row *first = job->first;
        printf("\nfirst difference: node %zu (%s \"%s\"), value %zu is %.9g, not %.9g\n",
               first->layer->node, cli_name_text(first->layer->op).text,
               cli_name_text(first->layer->name).text, first->difference.first,
               first->difference.first_actual, first->difference.first_expected);
        printf("lowest SNR: node %zu (%s), %.1f dB\n", job->worst->layer->node,
               cli_name_text(job->worst->layer->op).text, cli_decibels(&job->worst->difference));
    } else {
        printf(", and none differs\n");
    }
    printf("%s\n", differing ? "the outputs differ" : "the outputs are identical");
}

static void write_row(cli_json *json, const char *key, const row *entry, bool is_output) {
    if (!entry) {
        cli_json_text(json, key, NULL);
        return;
    }
    const cli_difference *difference = &entry->difference;
    cli_json_object(json, key);
    if (!is_output) {
        cli_json_integer(json, "node", (int64_t)entry->layer->node);
        cli_json_text(json, "op", entry->layer->op);
    }
    cli_json_text(json, "name", entry->layer->name);
    cli_json_integer(json, "values", (int64_t)difference->count);
    cli_json_integer(json, "differing", (int64_t)difference->differing);
    cli_json_real(json, "max_error", difference->largest_error);
    cli_json_real(json, "snr_db", cli_decibels(difference));
    if (difference->differing > 0) {
        cli_json_integer(json, "first_index", (int64_t)difference->first);
        cli_json_real(json, "expected", difference->first_expected);
        cli_json_real(json, "actual", difference->first_actual);
    }
    cli_json_end(json);
}

static void write_report(const diff *job) {
    cli_json *json = &(cli_json){stdout};
    bool is_identical = !job->first;
    cli_json_object(json, NULL);
    cli_json_array(json, "layers");
    for (size_t i = 0; i < job->layer_count; i++)
        write_row(json, NULL, &job->layers[i], false);
    cli_json_end(json);
    cli_json_array(json, "outputs");
    for (size_t i = 0; i < job->actual.session.output_count; i++) {
        write_row(json, NULL, &job->outputs[i], true);
        is_identical = is_identical && job->outputs[i].difference.differing == 0;
    }
    cli_json_end(json);
    cli_json_integer(json, "unpaired_layers",
                     (int64_t)(job->actual.recording.count - job->layer_count));
    write_row(json, "first_difference", job->first, false);
    write_row(json, "lowest_snr", job->worst, false);
    cli_json_bool(json, "identical", is_identical);
    cli_json_end(json);
}

static isonn_status compare_sides(cli_call *call) {
    diff job = {call};
    ISN_TRY(load_sides(&job));
    ISN_TRY(run_side(call, &job.expected));
    ISN_TRY(run_side(call, &job.actual));
    ISN_TRY(compare_layers(&job));
    ISN_TRY(compare_outputs(&job));
    if (cli_has(call, "json"))
        write_report(&job);
    else
        print_report(&job);
    return ISONN_OK;
}

static const cli_option options[] = {
    {"against", CLI_TEXT, "BACKEND",
     "The back end that gives the expected values (default: reference; for two models, --backend)"},
    {"against-isa", CLI_TEXT, "NAME", "The CPU tier that gives them"},
    {0},
};

const cli_command cli_diff_command = {
    .name = "diff",
    .operands = "MODEL [OTHER_MODEL] [INPUT...]",
    .summary = "Compare two models, or two back ends, layer by layer",
    .description =
        "Runs both on the same inputs, and prints for each layer how many values differ, the "
        "largest error and the signal-to-noise ratio, and then the first difference. Quantized "
        "values are compared as the real numbers that they stand for.\n"
        "With one model, --backend is compared with the reference. With two, the first gives the "
        "expected values, and files are read as its inputs. An input without a file gets seeded "
        "noise. The exit status is 0 even if they differ.",
    .examples =
        "isonn diff float.tflite int8.tflite cat.jpg\nisonn diff model.tflite --backend opencl",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {options, cli_json_options, cli_program_options, cli_model_options,
                CLI_INPUT_OPTIONS},
    .run = compare_sides,
};

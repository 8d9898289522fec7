#include "cli/results/results.h"

#include "cli/data/picture.h"
#include "cli/frame/print.h"
#include "cli/model/describe.h"
#include "cli/model/metadata.h"

#include <math.h>

#define SHOWN_VALUES 10

const cli_option cli_result_options[] = {
    {"labels", CLI_FILE, "FILE",
     "The names of the classes, one to a line (default: those packed in the model)"},
    {"top", CLI_INTEGER, "K", "Print the K best classes (default with labels: 5)", .minimum = 1,
     .maximum = INT32_MAX},
    {"output", CLI_TEXT, "NAME",
     "The output, by name or number, that holds the classes, the mask or YOLO's boxes (default: "
     "0)"},
    {"detect", CLI_CHOICE, "ssd|yolov5|yolov8|yolov10",
     "Read the outputs as boxes. An SSD that chooses its own boxes needs no option"},
    {"anchors", CLI_FILE, "FILE",
     "For an SSD whose boxes are offsets: an .npy or a table of center y, center x, height, width"},
    {"x-first", CLI_FLAG, NULL, "An SSD's boxes and anchors have x before y"},
    {"min-score", CLI_REAL, "S", "The lowest score of a box (default: 0.5)", .maximum = 1},
    {"max-overlap", CLI_REAL, "IOU",
     "Drop a box that overlaps a better one of its class by more (default: 0.45)", .maximum = 1},
    {"mask", CLI_FILE, "FILE.png",
     "Save each pixel's class as a palette PNG of the picture's size"},
    {"draw", CLI_FILE, "FILE.png", "Save the picture with the boxes or the mask drawn on it"},
    {0},
};

static void print_values(const cli_array *output) {
    const size_t count = cli_array_elements(output);
    double low = INFINITY;
    double high = -INFINITY;
    size_t highest = 0;
    printf(" ");
    for (size_t i = 0; i < count; i++) {
        const double value = cli_array_real(output, i);
        if (i < SHOWN_VALUES)
            printf(value == floor(value) ? " %.15g" : " %g", value);
        highest = value > high ? i : highest;
        high = value > high ? value : high;
        low = value < low ? value : low;
    }
    if (count > SHOWN_VALUES)
        printf(" ...\n  from %g to %g, the largest at %zu", low, high, highest);
    printf("\n");
}

static void print_outputs(const cli_results *results) {
    for (size_t i = 0; i < results->session->output_count; i++) {
        const cli_array *output = &results->outputs[i];
        printf("output %zu \"%s\": %s %s\n", i,
               cli_name_text(results->session->outputs[i].name).text, isn_type_name(output->type),
               isn_shape_text(&output->shape).text);
        print_values(output);
    }
}

static void write_outputs(const cli_results *results) {
    cli_json *json = results->json;
    cli_json_array(json, "outputs");
    for (size_t i = 0; i < results->session->output_count; i++) {
        const cli_array *output = &results->outputs[i];
        isonn_tensor_info info = cli_array_info(output);
        info.name = results->session->outputs[i].name;
        cli_json_object(json, NULL);
        cli_describe_tensor(json, &info);
        cli_json_array(json, "values");
        const size_t count = cli_array_elements(output);
        const bool are_whole = !isn_type_is_float(output->type) && output->quant.count == 0 &&
                               output->type != ISONN_COMPLEX64;
        for (size_t k = 0; k < count; k++) {
            if (are_whole)
                cli_json_integer(json, NULL, isn_load_integer(output->type, output->data, k));
            else
                cli_json_real(json, NULL, cli_array_real(output, k));
        }
        cli_json_end(json);
        cli_json_end(json);
    }
    cli_json_end(json);
}

static isonn_status show_meaning(const cli_results *results) {
    const cli_call *call = results->call;
    if (cli_has_detections(results) && !cli_has(call, "mask"))
        return cli_show_detections(results);
    if (cli_has(call, "mask") || cli_has(call, "draw"))
        return cli_show_mask(results);
    const bool is_asked = cli_has(call, "top") || cli_has(call, "labels");
    if (is_asked ||
        (cli_has_labels(call, results->session, results->chosen) &&
         results->outputs[results->chosen].shape.rank <= 2 && !cli_has(call, "output-dir")))
        return cli_show_classes(results);
    if (!results->json)
        print_outputs(results);
    return ISONN_OK;
}

static isonn_status show(cli_results *results) {
    cli_call *call = results->call;
    if (results->session->output_count == 0)
        return ISONN_OK;
    ISN_TRY(cli_choose_output(call, results->session, &results->chosen));
    if (!cli_has(call, "draw"))
        return show_meaning(results);
    CLI_REQUIRE_USAGE(results->picture_path, "--draw needs an input that is a picture");
    ISN_TRY(cli_new_arrays(call, 1, &results->canvas));
    ISN_TRY(cli_read_picture(results->picture_path, results->canvas));
    ISN_TRY(show_meaning(results));
    return cli_write_png(call, cli_text(call, "draw", NULL), results->canvas, NULL);
}

isonn_status cli_show_results(cli_results *results) {
    static const char *const picture_options[] = {"draw", "mask"};
    for (size_t i = 0; i < ISN_COUNT_OF(picture_options); i++)
        CLI_REQUIRE_USAGE(
            !cli_has_extension(cli_text(results->call, picture_options[i], ""), "jpg|jpeg|bmp"),
            "--%s writes a PNG, so name its file .png", picture_options[i]);
    if (!cli_has(results->call, "json"))
        return show(results);
    /* The object opens only once there is something to say, so a failure prints none of it. */
    cli_json json = {stdout};
    results->json = &json;
    const isonn_status status = show(results);
    if (status == ISONN_OK) {
        if (json.depth == 0)
            cli_json_object(&json, NULL);
        write_outputs(results);
        cli_json_end(&json);
    }
    results->json = NULL;
    return status;
}

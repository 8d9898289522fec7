/* Works out which output is which from their shapes, and shows the boxes. */
#include "cli/frame/print.h"
#include "cli/model/metadata.h"
#include "cli/results/draw.h"
#include "cli/results/results.h"
#include "vision/tensor.h"

#include <math.h>

#define DEFAULT_MIN_SCORE 0.5
#define DEFAULT_MAX_OVERLAP 0.45
#define MAX_CANDIDATES 10000
#define BOX_VALUES 4
/* Coordinates that are fractions of the input stay below this. */
#define LARGEST_FRACTION 4

enum detector {
    SSD,
    YOLO_V5,
    YOLO_V8,
    YOLO_V10
};

typedef struct detections {
    isonn_box *boxes;
    size_t count;
    float min_score;
    bool are_chosen;     /* the model has suppressed overlaps itself */
    size_t class_count;  /* 0 if unknown */
    size_t class_output; /* the one that packed labels would belong to */
} detections;

/* The outputs of a detector that chooses its own boxes. */
typedef struct chosen_outputs {
    size_t boxes, classes, scores, count;
} chosen_outputs;

static int64_t last_dim(const cli_array *array) {
    return array->shape.rank > 0 ? array->shape.dim[array->shape.rank - 1] : 1;
}

static bool is_box_list(const cli_array *array) {
    return array->shape.rank >= 3 && array->shape.dim[0] == 1 && last_dim(array) == BOX_VALUES;
}

static bool holds_classes(const cli_array *array) {
    for (size_t i = 0; i < cli_array_elements(array); i++)
        if (cli_array_real(array, i) < 0 ||
            cli_array_real(array, i) != floor(cli_array_real(array, i)))
            return false;
    return true;
}

static bool find_chosen_outputs(const cli_results *results, chosen_outputs *found) {
    enum {
        OUTPUTS = 4
    };
    if (results->session->output_count != OUTPUTS)
        return false;
    const cli_array *outputs = results->outputs;
    size_t lists[OUTPUTS];
    size_t list_count = 0;
    found->boxes = found->count = OUTPUTS;
    for (size_t i = 0; i < OUTPUTS; i++) {
        if (is_box_list(&outputs[i]))
            found->boxes = i;
        else if (outputs[i].shape.rank == 2)
            lists[list_count++] = i;
        else if (cli_array_elements(&outputs[i]) == 1)
            found->count = i;
    }
    if (list_count != 2 || found->boxes == OUTPUTS || found->count == OUTPUTS)
        return false;
    /* TensorFlow 1 exports boxes, classes, scores; TensorFlow 2 puts the scores first. */
    size_t place = found->boxes != 0;
    place ^= !holds_classes(&outputs[lists[place]]);
    found->classes = lists[place];
    found->scores = lists[1 - place];
    const size_t rows = cli_array_elements(&outputs[found->boxes]) / BOX_VALUES;
    return cli_array_elements(&outputs[lists[0]]) == rows &&
           cli_array_elements(&outputs[lists[1]]) == rows && holds_classes(&outputs[lists[place]]);
}

bool cli_has_detections(const cli_results *results) {
    chosen_outputs found;
    const cli_call *call = results->call;
    const bool wants_files_only = cli_has(call, "output-dir") && !results->picture_path;
    return cli_has(call, "detect") || cli_has(call, "anchors") ||
           (!wants_files_only && find_chosen_outputs(results, &found));
}

static bool exceeds(const cli_array *array, double low, double high) {
    const size_t count = cli_array_elements(array);
    for (size_t i = 0; i < count; i++)
        if (cli_array_real(array, i) < low || cli_array_real(array, i) > high)
            return true;
    return false;
}

static isonn_status decode_ssd(const cli_results *results, detections *found) {
    cli_call *call = results->call;
    const cli_array *outputs = results->outputs;
    isonn_tensor_info infos[4];
    isonn_tensor_view views[4] = {{0}};
    for (size_t i = 0; i < ISN_MIN(results->session->output_count, ISN_COUNT_OF(infos)); i++) {
        infos[i] = cli_array_info(&outputs[i]);
        views[i] = (isonn_tensor_view){&infos[i], outputs[i].data};
    }
    isonn_ssd_outputs ssd = {sizeof ssd};
    chosen_outputs chosen;
    found->are_chosen = find_chosen_outputs(results, &chosen);
    if (found->are_chosen) {
        ssd = (isonn_ssd_outputs){sizeof ssd, views[chosen.boxes], views[chosen.scores],
                                  views[chosen.classes], views[chosen.count]};
        found->class_output = chosen.classes;
        return isonn_decode_ssd(&ssd, found->min_score, found->boxes, MAX_CANDIDATES,
                                &found->count);
    }
    CLI_REQUIRE_INPUT(results->session->output_count == 2 &&
                          (is_box_list(&outputs[0]) || is_box_list(&outputs[1])),
                      "is not an SSD: it has neither boxes [1, n, 4] and scores, nor boxes, "
                      "classes, scores and a count");
    const size_t scores = found->class_output = is_box_list(&outputs[0]);
    ssd.boxes = views[1 - scores];
    ssd.scores = views[scores];
    found->class_count = outputs[scores].shape.rank > 2 ? (size_t)last_dim(&outputs[scores]) : 1;
    ssd.has_background = found->class_count > 1;
    ssd.has_logits = exceeds(&outputs[scores], 0, 1);
    ssd.x_first = cli_has(call, "x-first");
    if (cli_has(call, "anchors")) {
        cli_array *anchors = NULL;
        ISN_TRY(cli_new_arrays(call, 1, &anchors));
        ISN_TRY(cli_read_numbers(call, cli_text(call, "anchors", NULL), anchors));
        infos[2] = cli_array_info(anchors);
        ssd.anchors = (isonn_tensor_view){&infos[2], anchors->data};
    } else {
        CLI_REQUIRE_INPUT(!exceeds(&outputs[1 - scores], -LARGEST_FRACTION / 2.0, LARGEST_FRACTION),
                          "its boxes are not corners in fractions of the input; give --anchors");
    }
    return isonn_decode_ssd(&ssd, found->min_score, found->boxes, MAX_CANDIDATES, &found->count);
}

static isonn_status decode_yolo(const cli_results *results, enum detector kind, detections *found) {
    const cli_array *output = &results->outputs[results->chosen];
    CLI_REQUIRE_INPUT(output->shape.rank >= 2, "output %zu has the shape %s, which is not YOLO's",
                      results->chosen, isn_shape_text(&output->shape).text);
    /* There are always more boxes than values to a box. */
    const int64_t rows = output->shape.dim[output->shape.rank - 2];
    const bool has_values_first = kind != YOLO_V10 && rows < last_dim(output);
    const isonn_tensor_info info = cli_array_info(output);
    isonn_yolo_output yolo = {
        .struct_size = sizeof yolo,
        .tensor = {&info, output->data},
        .version = kind == YOLO_V5   ? ISONN_YOLO_V5
                   : kind == YOLO_V8 ? ISONN_YOLO_V8
                                     : ISONN_YOLO_V10,
        .is_transposed = has_values_first != (kind == YOLO_V8),
    };
    ISN_TRY(
        isonn_decode_yolo(&yolo, found->min_score, found->boxes, MAX_CANDIDATES, &found->count));
    found->are_chosen = kind == YOLO_V10;
    found->class_output = results->chosen;
    if (kind != YOLO_V10)
        found->class_count =
            (size_t)ISN_MIN(rows, last_dim(output)) - BOX_VALUES - (kind == YOLO_V5);
    if (found->count == 0 || !results->picture_input ||
        fmaxf(found->boxes->right, found->boxes->bottom) < LARGEST_FRACTION)
        return ISONN_OK;
    isn_picture_axes axes;
    const isn_shape *shape = &results->picture_input->shape;
    ISN_TRY(isn_find_picture_axes(shape, ISONN_LAYOUT_NONE, &axes));
    yolo.input_width = (int)shape->dim[axes.width];
    yolo.input_height = (int)shape->dim[axes.height];
    return isonn_decode_yolo(&yolo, found->min_score, found->boxes, MAX_CANDIDATES, &found->count);
}

static void show_box(const cli_results *results, const isonn_box *box, size_t number,
                     const char *label) {
    cli_json *json = results->json;
    if (!json) {
        const int decimals = results->picture_path ? 0 : 3;
        printf("%3zu %7.4f %7.*f %7.*f %7.*f %7.*f  %s\n", number, box->score, decimals, box->left,
               decimals, box->top, decimals, box->right, decimals, box->bottom,
               cli_class_text(label, (size_t)box->class_index).text);
        return;
    }
    cli_json_object(json, NULL);
    cli_json_integer(json, "class", box->class_index);
    cli_json_text(json, "label", label);
    cli_json_real(json, "score", box->score);
    cli_json_real(json, "left", box->left);
    cli_json_real(json, "top", box->top);
    cli_json_real(json, "right", box->right);
    cli_json_real(json, "bottom", box->bottom);
    cli_json_end(json);
}

static isonn_status find_boxes(const cli_results *results, detections *found) {
    const cli_call *call = results->call;
    const enum detector kind = (enum detector)cli_choice(call, "detect", SSD);
    ISN_TRY(kind == SSD ? decode_ssd(results, found) : decode_yolo(results, kind, found));
    if (!found->are_chosen || cli_has(call, "max-overlap"))
        found->count =
            isonn_suppress_boxes(found->boxes, found->count,
                                 (float)cli_real(call, "max-overlap", DEFAULT_MAX_OVERLAP), 0);
    return results->picture_path ? isonn_map_boxes(&results->map, found->boxes, found->count)
                                 : ISONN_OK;
}

isonn_status cli_show_detections(const cli_results *results) {
    cli_call *call = results->call;
    detections found = {
        .boxes = ISN_REGION_NEW(&call->region, isonn_box, MAX_CANDIDATES),
        .min_score = (float)cli_real(call, "min-score", DEFAULT_MIN_SCORE),
    };
    if (!found.boxes)
        return ISN_OUT_OF_MEMORY();
    const isonn_status status = find_boxes(results, &found);
    if (status != ISONN_OK)
        return ISN_FAIL_AT(status, "%s", results->session->path);
    cli_labels labels;
    ISN_TRY(
        cli_find_labels(call, results->session, found.class_output, found.class_count, &labels));
    if (results->json) {
        cli_json_object(results->json, NULL);
        cli_json_array(results->json, "boxes");
    } else if (found.count == 0) {
        printf("no box scores %g or more\n", found.min_score);
    } else {
        printf("%3s %7s %7s %7s %7s %7s\n", "box", "score", "left", "top", "right", "bottom");
    }
    for (size_t i = 0; i < found.count; i++)
        show_box(results, &found.boxes[i], i + 1,
                 cli_label(&labels, (size_t)found.boxes[i].class_index));
    if (results->json)
        cli_json_end(results->json);
    for (size_t i = found.count; results->canvas && i > 0; i--)
        cli_draw_box(results->canvas, &found.boxes[i - 1], i);
    return ISONN_OK;
}

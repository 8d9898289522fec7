/* The class of each pixel, from a segmentation model's output. */
#include "cli/data/picture.h"
#include "cli/frame/print.h"
#include "cli/model/metadata.h"
#include "cli/results/draw.h"
#include "cli/results/results.h"

#include <math.h>

#define MASK_CLASSES 256

/* An output as a grid of cells, each with one class, one score, or a score for each class. */
typedef struct grid {
    const cli_array *output;
    size_t height, width, channels;
    size_t cell_step, channel_step;
} grid;

static isonn_status find_grid(const cli_results *results, grid *found) {
    const cli_array *output = &results->outputs[results->chosen];
    const isn_shape *shape = &output->shape;
    const int first = shape->rank > 2 && shape->dim[0] == 1;
    const int rank = shape->rank - first;
    const int64_t *dim = shape->dim + first;
    CLI_REQUIRE_INPUT((rank == 2 || rank == 3) && output->bytes > 0 &&
                          (shape->rank > 2 || shape->dim[0] > 1),
                      "%s: output %zu has the shape %s, which holds neither a mask nor boxes that "
                      "can be read without --detect",
                      results->session->path, results->chosen, isn_shape_text(shape).text);
    const bool is_channels_first = rank == 3 && dim[0] < dim[2];
    const size_t height = (size_t)dim[is_channels_first];
    const size_t width = (size_t)dim[is_channels_first + 1];
    const size_t channels = cli_array_elements(output) / (height * width);
    *found = (grid){output,
                    height,
                    width,
                    channels,
                    is_channels_first ? 1 : channels,
                    is_channels_first ? height * width : 1};
    return ISONN_OK;
}

static size_t best_channel(const grid *cells, size_t cell) {
    size_t best = 0;
    double best_score = -INFINITY;
    for (size_t c = 0; c < cells->channels; c++) {
        const double score =
            cli_array_real(cells->output, cell * cells->cell_step + c * cells->channel_step);
        best = score > best_score ? c : best;
        best_score = fmax(score, best_score);
    }
    return best;
}

static isonn_status classify_cells(const grid *cells, cli_array *mask) {
    const cli_array *output = cells->output;
    ISN_TRY(cli_array_create(ISONN_UINT8, &ISN_SHAPE((int64_t)cells->height, (int64_t)cells->width),
                             mask));
    const bool holds_scores = isn_type_is_float(output->type) || output->quant.count > 0;
    double threshold = 0.5;
    for (size_t i = 0; i < mask->bytes && cells->channels == 1; i++)
        threshold = cli_array_real(output, i) < 0 ? 0 : threshold; /* they are logits */
    for (size_t i = 0; i < mask->bytes; i++) {
        const double value = cells->channels > 1 ? (double)best_channel(cells, i)
                             : holds_scores      ? cli_array_real(output, i) > threshold
                                                 : cli_array_real(output, i);
        ISN_REQUIRE(value >= 0 && value < MASK_CLASSES, ISONN_ERROR_LIMIT,
                    "a mask holds the classes 0 to %d, but pixel %zu has %g", MASK_CLASSES - 1, i,
                    value);
        ((uint8_t *)mask->buffer)[i] = (uint8_t)value;
    }
    return ISONN_OK;
}

/* The cell under a pixel's center, or -1. The command never rotates what it maps. */
static int64_t cell_under(const isonn_frame_map *map, int axis, int64_t pixel, int64_t cells) {
    const double fraction = ((double)pixel + 0.5 - map->m[axis][2]) / map->m[axis][axis];
    return fraction >= 0 && fraction < 1 ? (int64_t)(fraction * (double)cells) : -1;
}

static isonn_status spread_over_picture(const isonn_frame_map *map, const cli_array *cells,
                                        cli_array *mask) {
    ISN_TRY(cli_array_create(ISONN_UINT8, &ISN_SHAPE(map->crop.height, map->crop.width), mask));
    uint8_t *pixel = mask->buffer;
    for (int64_t y = 0; y < map->crop.height; y++) {
        const int64_t row = cell_under(map, 1, y, cells->shape.dim[0]);
        for (int64_t x = 0; x < map->crop.width; x++, pixel++) {
            const int64_t column = cell_under(map, 0, x, cells->shape.dim[1]);
            if (row >= 0 && column >= 0)
                *pixel = ((const uint8_t *)cells->data)[row * cells->shape.dim[1] + column];
        }
    }
    return ISONN_OK;
}

static void tint(cli_array *picture, const cli_array *mask, const uint8_t *palette) {
    const uint8_t *classes = mask->data;
    uint8_t *levels = picture->buffer;
    for (size_t i = 0; i < ISN_MIN(3 * mask->bytes, picture->bytes); i++)
        if (classes[i / 3] != 0)
            levels[i] = (uint8_t)((levels[i] + palette[3 * classes[i / 3] + i % 3]) / 2);
}

static void show_shares(cli_json *json, const cli_array *mask, const cli_labels *labels) {
    size_t counts[MASK_CLASSES] = {0};
    for (size_t i = 0; i < mask->bytes; i++)
        counts[((const uint8_t *)mask->data)[i]]++;
    if (json) {
        cli_json_object(json, NULL);
        cli_json_array(json, "mask");
    }
    for (size_t index = 0; index < MASK_CLASSES; index++) {
        const char *label = cli_label(labels, index);
        if (counts[index] > 0 && json) {
            cli_json_object(json, NULL);
            cli_json_integer(json, "class", (int64_t)index);
            cli_json_text(json, "label", label);
            cli_json_integer(json, "pixels", (int64_t)counts[index]);
            cli_json_end(json);
        } else if (counts[index] > 0) {
            printf("%6.1f%%  %s\n", 100.0 * (double)counts[index] / (double)mask->bytes,
                   cli_class_text(label, index).text);
        }
    }
    if (json)
        cli_json_end(json);
}

isonn_status cli_show_mask(const cli_results *results) {
    cli_call *call = results->call;
    grid cells;
    ISN_TRY(find_grid(results, &cells));
    cli_labels labels;
    ISN_TRY(cli_find_labels(call, results->session, results->chosen,
                            cells.channels > 1 ? cells.channels : 0, &labels));
    cli_array *mask = NULL;
    ISN_TRY(cli_new_arrays(call, 2, &mask));
    ISN_TRY(classify_cells(&cells, mask));
    if (results->picture_path) {
        ISN_TRY(spread_over_picture(&results->map, &mask[0], &mask[1]));
        mask++;
    }
    uint8_t palette[3 * MASK_CLASSES] = {0};
    for (size_t index = 1; index < MASK_CLASSES; index++)
        cli_class_color(index, &palette[3 * index]);
    if (cli_has(call, "mask"))
        ISN_TRY(cli_write_png(call, cli_text(call, "mask", NULL), mask, palette));
    if (results->canvas)
        tint(results->canvas, mask, palette);
    show_shares(results->json, mask, &labels);
    return ISONN_OK;
}

/* Drawing on an RGB picture. */
#ifndef CLI_RESULTS_DRAW_H
#define CLI_RESULTS_DRAW_H

#include "cli/data/array.h"
#include "isonn/vision.h"

/* A bright color, far in hue from those of the neighbouring classes. */
void cli_class_color(size_t index, uint8_t color[3]);

/* The outline of a box that is in pixels, with `number` in its corner. */
void cli_draw_box(cli_array *picture, const isonn_box *box, size_t number);

#endif

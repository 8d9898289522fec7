/* Says what a run's outputs mean: their values, the best classes, boxes, or a mask. */
#ifndef CLI_RESULTS_RESULTS_H
#define CLI_RESULTS_RESULTS_H

#include "cli/frame/json.h"
#include "cli/model/session.h"

extern const cli_option cli_result_options[];

typedef struct cli_results {
    cli_call *call;
    const cli_session *session;
    const cli_array *outputs;
    const cli_array *picture_input; /* the input that was a picture, or NULL */
    const char *picture_path;
    isonn_frame_map map;

    /* Set by cli_show_results(). */
    size_t chosen;     /* the output that --output names */
    cli_json *json;    /* NULL: print text */
    cli_array *canvas; /* the picture, to draw on; NULL without --draw */
} cli_results;

/* Prints text or JSON and writes pictures, as the options ask. */
isonn_status cli_show_results(cli_results *results);

/* Its parts. Each opens the JSON object, and leaves it open. */
isonn_status cli_show_classes(const cli_results *results);
bool cli_has_detections(const cli_results *results);
isonn_status cli_show_detections(const cli_results *results);
isonn_status cli_show_mask(const cli_results *results);

#endif

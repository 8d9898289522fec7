/* Records the layers of two runs, and finds which of one stands for which of the other. */
#ifndef CLI_MODEL_PAIRING_H
#define CLI_MODEL_PAIRING_H

#include "cli/model/layers.h"

/* Set `call`, and zero the rest. The copies belong to the call. */
typedef struct cli_recording {
    cli_call *call;
    cli_layer *layers;
    size_t count;
} cli_recording;

/* A cli_layer_taker, whose context is a recording. */
isonn_status cli_record_layer(void *recording, const cli_layer *layer);

/* For each layer of `actual`, its partner in `expected` or NULL. Partners have corresponding
 * shapes, and the same name or, failing that, the same operator at about the same place. */
isonn_status cli_pair_layers(const cli_recording *expected, const cli_recording *actual,
                             const cli_layer ***partners);

#endif

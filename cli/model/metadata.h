/* What a TensorFlow Lite model's metadata says about its inputs and outputs. Metadata that is
 * absent or damaged says nothing. */
#ifndef CLI_MODEL_METADATA_H
#define CLI_MODEL_METADATA_H

#include "cli/data/labels.h"
#include "cli/model/session.h"

/* Sets the input's normalization. */
void cli_find_normalization(const cli_session *session, size_t index, cli_input *input);
/* Notes in the model how pictures are being scaled, for a quantized file to carry. */
isonn_status cli_record_normalization(cli_call *call, const cli_session *session, size_t index);

/* The labels that --labels names or, without it, those packed in the model for that output. With
 * neither, there are none. */
isonn_status cli_find_labels(cli_call *call, const cli_session *session, size_t output,
                             size_t class_count, cli_labels *labels);
bool cli_has_labels(const cli_call *call, const cli_session *session, size_t output);

/* Copies the pixel scaling and the packed labels to entries that a written file carries. */
isonn_status cli_carry_metadata(cli_call *call, const cli_session *session);

#endif

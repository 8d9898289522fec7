/* Facts about tensors, nodes and graphs that several reports share. */
#ifndef CLI_MODEL_DESCRIBE_H
#define CLI_MODEL_DESCRIBE_H

#include "cli/frame/json.h"
#include "cli/model/session.h"

/* Adds the name, type, shape and any quantization to an open object. */
void cli_describe_tensor(cli_json *json, const isonn_tensor_info *info);

/* The operator's name in the model's file. */
const char *cli_node_operator(const isn_node *node);
/* The node's name or, if it has none, its first output's. */
const char *cli_node_name(const isn_node *node);

/* Those of convolutions, matrix products and recurrent layers. 0 unless its shapes are known. */
double cli_node_multiply_adds(const isn_node *node);

/* A copy of the session's graph in `module`, inferred as far as it goes at the inputs' trial
 * shapes. It belongs to the call. */
isonn_status cli_trial_graph(cli_call *call, const cli_session *session, const isn_module *module,
                             const isn_graph **graph);

#endif

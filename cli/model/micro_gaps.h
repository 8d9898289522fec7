#ifndef CLI_MODEL_MICRO_GAPS_H
#define CLI_MODEL_MICRO_GAPS_H

#include "ir/graph.h"

/* Notes each operator of a written graph for which TensorFlow Lite Micro has no kernel. */
void cli_note_micro_gaps(const isn_graph *graph);

#endif

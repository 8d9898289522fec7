/* The kinds of case that only generated code has kernels, or plans, for. */
#ifndef TESTS_MICRO_GENERATE_KINDS_H
#define TESTS_MICRO_GENERATE_KINDS_H

#include "support/layers.h"

/* Random networks that are deep enough for the row scheduler to work on. */
extern const test_layer_kind chain_kinds[];
/* Q-format operators, the integer SVDF, and a block in int16. */
extern const test_layer_kind micro_layer_kinds[];

#endif

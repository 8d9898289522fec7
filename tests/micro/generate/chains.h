/* Random networks that are deep enough for the row scheduler to work on. */
#ifndef TESTS_MICRO_GENERATE_CHAINS_H
#define TESTS_MICRO_GENERATE_CHAINS_H

#include "support/layers.h"

extern const test_layer_kind chain_kinds[];

#endif

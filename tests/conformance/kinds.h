/* The kinds of random layer that conformance adds to those of support/layers.h. */
#ifndef TESTS_CONFORMANCE_KINDS_H
#define TESTS_CONFORMANCE_KINDS_H

#include "support/layers.h"

/* Chains that a back end may fuse; and the rarer operators and types. Each ends with a zeroed row.
 */
extern const test_layer_kind fused_layer_kinds[], rare_layer_kinds[];

#endif

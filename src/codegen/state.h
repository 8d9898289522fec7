/* Where a model's variables lie in its state, and what they start as. */
#ifndef ISN_CODEGEN_STATE_H
#define ISN_CODEGEN_STATE_H

#include "codegen/unit.h"

/* The module's init graph must have been folded. */
isonn_status isn_lay_out_state(isn_unit *unit);

#endif

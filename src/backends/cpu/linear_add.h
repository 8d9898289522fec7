/* A quantized ADD is three rescales, yet nearly always some one linear form gives the same byte for
 * all 65,536 pairs of inputs. This looks for it. */
#ifndef ISN_BACKENDS_CPU_LINEAR_ADD_H
#define ISN_BACKENDS_CPU_LINEAR_ADD_H

#include "ir/ops/binary.h"
#include "kernels/elementwise.h"

/* Takes the params of ISN_Q8_STAGES, and turns them into ISN_Q8_LINEAR if that is proven equal. */
void isn_try_linear_add(const isn_add_rescales *rescales, isn_binary_q8_params *params);

#endif

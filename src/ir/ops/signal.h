/* DFT (x [..., 1 or 2], length?) -> y [..., 2]: the discrete Fourier transform along one axis, for
 * any float type and any length, in n log n time. The last axis holds a real value, or a real and
 * an imaginary one. x is cut or padded with zeros to `length`, one positive integer that is by
 * default x's own. The inverse divides by the length.
 *
 * With `one_sided`, a real x gives only the first length / 2 + 1 frequencies. The inverse then
 * takes those and gives a real y [..., 1], whose length is by default 2 * (frequencies - 1). */
#ifndef ISN_IR_OPS_SIGNAL_H
#define ISN_IR_OPS_SIGNAL_H

#include "ir/op.h"

#define ISN_MAX_DFT_LENGTH (1 << 23)

typedef struct isn_dft_attrs {
    int32_t axis; /* any but the last; -2, the default, is the one before it */
    int32_t inverse, one_sided;
} isn_dft_attrs;

/* x is [outer, input_length, inner, input_parts], and y is likewise. */
typedef struct isn_dft_geometry {
    size_t outer, inner, length;
    size_t input_length, output_length, input_parts, output_parts;
} isn_dft_geometry;

/* For a verified node with static shapes and a known length. */
isn_dft_geometry isn_dft_geometry_of(const isn_node *node);

#endif

/* Lowers a depthwise layer and its neighbours as one step that runs them band by band. */
#ifndef ISN_BACKENDS_CPU_BANDS_H
#define ISN_BACKENDS_CPU_BANDS_H

#include "backends/cpu/layer.h"
#include "kernels/bands.h"

/* Constant, planar layers of float32 or 8 bits, each of which alone reads the one before. One is
 * depthwise, and any after that one is pointwise. Only the slots at the two ends count. */
typedef struct isn_chain {
    isn_layer layers[ISN_MOST_BAND_LAYERS];
    size_t count, depthwise;
} isn_chain;

/* How many bands suit each picture, or 0 if the layers are better run one by one. */
size_t isn_band_count(const isn_lowering *lowering, const isn_chain *chain);
isonn_status isn_lower_bands(isn_lowering *lowering, isn_chain *chain, size_t band_count);

#endif

/* Making weights safe for dot products that sum each pair of products in 16 bits: see isn_spills.
 */
#ifndef ISN_BACKENDS_CPU_SPILLS_H
#define ISN_BACKENDS_CPU_SPILLS_H

#include "backends/cpu/weights.h"

/* Whether, by a sample of its constant weights, the layer would spill little enough to gain. */
bool isn_layer_spills_little(const isn_cpu *cpu, const isn_layer *layer);

/* Moves weights from the packed panels to packed->spills. */
isonn_status isn_spill_weights(const isn_cpu *cpu, const isn_layer *layer, isn_region *region,
                               isn_packed *packed);

#endif
